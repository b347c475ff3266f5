"""Redacting credentials in URLs, headers and bodies, recognised by their names."""

import re
from urllib.parse import quote, unquote, unquote_plus

from chrome_agent.secrets.redaction import REDACTED

_CREDENTIAL_SUBSTRING = re.compile(
    r"token(?!s|type|iz)|secret|passw(?:or)?d|passphrase|passcode|credential|cookie|authoriz|authenticat|signature"
    r"|(?:api|access|private|subscription|functions|auth|session)key|sess(?:ion)?id|[cx]srf|cardnumber|saml|assertion"
)
_CREDENTIAL_WORDS = frozenset(
    "auth jwt bearer pwd pass pin otp totp cvv cvc sid session sig verifier".split()  # noqa: SIM905
)
# These names are ordinary data in a body, but nearly always credentials in a URL or a header.
_URL_OR_HEADER_CREDENTIALS = frozenset({"key", "code", "ticket"})
# Also matches text that only begins like a JWT, so that the search does not restart inside that text.
_JWT = re.compile(r"\beyJ[\w-]{5,}+(\.[\w-]{5,}+\.[\w-]*)?")
_URL_USERINFO = re.compile(r"(?<=://)[^/?#@\s\"']+@")
_PARAMETER = re.compile(r"(?<=[?&#;])([^=&#;?\s\"'<>]+)=([^&#\s\"<>]+)")
_URL = re.compile(r"\b(?:https?|wss?)://[^\s\"'<>\\]+")
_JSON_MEMBER = re.compile(r'"([^"\\\n]{1,80})"\s*:\s*(?=("(?:[^"\\]++|\\.)*+"|\d++|\[[^\[\]{}]*+\]))')
_ORDINARY_VALUE = re.compile(r"(?:[A-Z]?[a-z]++[-_./ ]?)++|[\d.:-]{0,13}")
_MAX_URL_NESTING = 3


def is_credential(name: str, *, in_body: bool = False) -> bool:
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if _CREDENTIAL_SUBSTRING.search("".join(words)) or _CREDENTIAL_WORDS.intersection(words):
        return True
    return (
        not in_body and bool(words) and (words[-1] == "key" or "".join(words) in _URL_OR_HEADER_CREDENTIALS)
    )


def redact_url(url: str, depth: int = 0) -> str:
    def parameter(match: re.Match[str]) -> str:
        name, value = match[1], match[2]
        if is_credential(unquote_plus(name)):
            return f"{name}={REDACTED}"
        # A value may be a URL, with parameters of its own.
        inner = unquote(value)
        if depth < _MAX_URL_NESTING and (hidden := redact_url(inner, depth + 1)) != inner:
            return f"{name}={hidden if inner == value else quote(hidden, safe='<>')}"
        return match[0]

    return _redact_jwts(_PARAMETER.sub(parameter, _URL_USERINFO.sub(f"{REDACTED}@", url)))


def redact_urls(text: str) -> str:
    return _URL.sub(lambda match: redact_url(match[0]), text)


def redact_header(name: str, value: str) -> str:
    lower = name.lower()
    if lower.startswith("access-control-") or lower in (":authority", "www-authenticate"):
        return value
    return REDACTED if is_credential(name) or value.startswith(("Bearer ", "Basic ")) else redact_url(value)


def tokens_in(name: str, value: str) -> list[str]:
    """The token-like values of a cookie or authorization header, to redact elsewhere. Plain words are skipped."""
    if name.lower() not in ("cookie", "set-cookie", "authorization"):
        return []
    parts = value.split(";")[: 1 if name.lower() == "set-cookie" else None]
    found = (part.partition("=" if "ookie" in name.lower() else " ")[2].strip('" ') for part in parts)
    return [each for each in found if len(each) >= 8 and not _ORDINARY_VALUE.fullmatch(each)]


def redact_body(text: str, mime: str) -> str:
    """Redact a form or JSON by field name. In other bodies, only JWTs and URLs are redacted."""
    if "multipart/" in mime:
        text = "".join(map(_redact_form_part, re.split(r"(\r?\n--)", text)))
    elif "urlencoded" in mime or re.match(r"[\w.%\[\]-]+=\S*\Z", text):
        text = redact_url(f"?{text}")[1:]
    pieces, position = [], 0
    for match in _JSON_MEMBER.finditer(text):
        if match.start() >= position and is_credential(match[1], in_body=True):
            pieces += [text[position : match.end()], f'"{REDACTED}"']
            position = match.end(2)
    return _redact_jwts(redact_urls("".join([*pieces, text[position:]])))


def _redact_form_part(part: str) -> str:
    header_end = re.search(r"\n\r?\n", part)
    name = header_end and re.search('; name="([^"]*)"', part[: header_end.start()])
    return (
        part[: header_end.end()] + REDACTED
        if header_end and name and is_credential(name[1], in_body=True)
        else part
    )


def _redact_jwts(text: str) -> str:
    return _JWT.sub(lambda match: REDACTED if match[1] else match[0], text)
