"""Hiding the credentials that requests carry, by the names that they go under."""

import re
from urllib.parse import quote, unquote, unquote_plus

from chrome_agent.secrets.redaction import REDACTED

_ANYWHERE = re.compile(
    r"token(?!s|type|iz)|secret|passw(?:or)?d|passphrase|passcode|credential|cookie|authoriz|authenticat|signature"
    r"|(?:api|access|private|subscription|functions|auth|session)key|sess(?:ion)?id|[cx]srf|cardnumber|saml|assertion"
)
_WORDS = frozenset("auth jwt bearer pwd pass pin otp totp cvv cvc sid session sig verifier".split())  # noqa: SIM905
# In a body these are ordinary data; in a URL or a header they are seldom anything else.
_IN_TRANSIT = frozenset({"key", "code", "ticket"})
# What only begins like one is matched too, or the search would start again inside it.
_JWT = re.compile(r"\beyJ[\w-]{5,}+(\.[\w-]{5,}+\.[\w-]*)?")
_USER = re.compile(r"(?<=://)[^/?#@\s\"']+@")
_PARAMETER = re.compile(r"(?<=[?&#;])([^=&#;?\s\"'<>]+)=([^&#\s\"<>]+)")
_URL = re.compile(r"\b(?:https?|wss?)://[^\s\"'<>\\]+")
_MEMBER = re.compile(r'"([^"\\\n]{1,80})"\s*:\s*(?=("(?:[^"\\]++|\\.)*+"|\d++|\[[^\[\]{}]*+\]))')
_PLAIN = re.compile(r"(?:[A-Z]?[a-z]++[-_./ ]?)++|[\d.:-]{0,13}")
_NESTING = 3


def is_credential(name: str, *, in_body: bool = False) -> bool:
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if _ANYWHERE.search("".join(words)) or _WORDS.intersection(words):
        return True
    return not in_body and bool(words) and (words[-1] == "key" or "".join(words) in _IN_TRANSIT)


def hide_url(url: str, depth: int = 0) -> str:
    def parameter(match: re.Match[str]) -> str:
        name, value = match[1], match[2]
        if is_credential(unquote_plus(name)):
            return f"{name}={REDACTED}"
        # A value may be a URL, with parameters of its own.
        inner = unquote(value)
        if depth < _NESTING and (hidden := hide_url(inner, depth + 1)) != inner:
            return f"{name}={hidden if inner == value else quote(hidden, safe='<>')}"
        return match[0]

    return _hide_jwts(_PARAMETER.sub(parameter, _USER.sub(f"{REDACTED}@", url)))


def hide_urls(text: str) -> str:
    return _URL.sub(lambda match: hide_url(match[0]), text)


def hide_header(name: str, value: str) -> str:
    lower = name.lower()
    if lower.startswith("access-control-") or lower in (":authority", "www-authenticate"):
        return value
    return REDACTED if is_credential(name) or value.startswith(("Bearer ", "Basic ")) else hide_url(value)


def tokens_in(name: str, value: str) -> list[str]:
    """The values in a header that are worth looking for elsewhere: not words, which cookies also hold."""
    if name.lower() not in ("cookie", "set-cookie", "authorization"):
        return []
    parts = value.split(";")[: 1 if name.lower() == "set-cookie" else None]
    found = (part.partition("=" if "ookie" in name.lower() else " ")[2].strip('" ') for part in parts)
    return [each for each in found if len(each) >= 8 and not _PLAIN.fullmatch(each)]


def hide_body(text: str, mime: str) -> str:
    """For a form or JSON. Anything else loses only what looks like a token, or is in a URL."""
    if "multipart/" in mime:
        text = "".join(map(_hide_form_part, re.split(r"(\r?\n--)", text)))
    elif "urlencoded" in mime or re.match(r"[\w.%\[\]-]+=\S*\Z", text):
        text = hide_url(f"?{text}")[1:]
    pieces, done = [], 0
    for match in _MEMBER.finditer(text):
        if match.start() >= done and is_credential(match[1], in_body=True):
            pieces += [text[done : match.end()], f'"{REDACTED}"']
            done = match.end(2)
    return _hide_jwts(hide_urls("".join([*pieces, text[done:]])))


def _hide_form_part(part: str) -> str:
    gap = re.search(r"\n\r?\n", part)
    name = gap and re.search('; name="([^"]*)"', part[: gap.start()])
    return part[: gap.end()] + REDACTED if gap and name and is_credential(name[1], in_body=True) else part


def _hide_jwts(text: str) -> str:
    return _JWT.sub(lambda match: REDACTED if match[1] else match[0], text)
