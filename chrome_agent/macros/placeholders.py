"""`{{name}}` in a request's strings: finding them, and putting values in so that they stay data."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Literal
from urllib.parse import quote

from chrome_agent.errors import Failure
from chrome_agent.types import Json

NAME = r"\w[\w.-]*"
PLACEHOLDER = re.compile(rf"\{{\{{({NAME})\}}\}}")
# `{{!name}}` stands for the text `{{name}}`.
_PLACEHOLDER_OR_ESCAPE = re.compile(rf"\{{\{{(!*)({NAME})\}}\}}")
# Prefixes of a value that says where to fetch a secret, instead of being the secret.
SOURCE_PREFIXES = ("env:", "bitwarden:")

Language = Literal["text", "css", "url", "url_part", "regex", "url_regex", "text_pattern", "script", "fixed"]
_BY_KEY: dict[str, Language] = {
    **dict.fromkeys(("selector", "submit", "gone", "frame", "exists"), "css"),
    **dict.fromkeys(("expression", "js", "condition", "functionDeclaration", "scriptSource"), "script"),
    **dict.fromkeys(("shows", "heading", "dialog_closed", "known_errors"), "text_pattern"),
    "url": "url",
    "matches": "regex",
    "url_matches": "url_regex",
    "cmd": "fixed",
    "what": "fixed",
}
_BY_COMMAND: dict[tuple[str, str], Language] = {
    ("goto", "wait_for"): "css",
    ("frame", "target"): "css",
    ("extract", "next"): "css",
    ("cdp", "source"): "script",
}


def placeholder_for(name: str) -> str:
    return "{{" + name + "}}"


def escape_placeholders(text: str) -> str:
    """Escape any `{{name}}` in `text`, so that `substitute` returns the original text."""
    return _PLACEHOLDER_OR_ESCAPE.sub(r"{{!\1\2}}", text) if "{{" in text else text


def map_plain_text(text: str, transform: Callable[[str], str]) -> str:
    """`text` with `transform` applied to what lies between its placeholders."""
    parts = PLACEHOLDER.split(text)
    return "".join(
        placeholder_for(part) if index % 2 else transform(part) for index, part in enumerate(parts)
    )


def map_strings(request: Json, transform: Callable[[str, str, Language], object]) -> Json:
    """A copy in which each string value has gone through `transform(text, its key, its language)`."""

    def walk(value: Any, key: str, language: Language) -> Any:
        if isinstance(value, str):
            return transform(value, key, language)
        if isinstance(value, list | tuple):
            return [walk(each, key, language) for each in value]
        if isinstance(value, dict):
            if key == "expect":
                return {name: walk(each, name, _expect_language(name, each)) for name, each in value.items()}
            # A script's arguments are data, whatever their keys are called.
            patterns: dict[str, Language] = {"name": "regex"} if value.get("match") == "regex" else {}
            return {
                name: walk(each, key, "text")
                if key == "args"
                else walk(each, name, patterns.get(name) or _language(request, name))
                for name, each in value.items()
            }
        return value

    copy: Json = walk(request, "", "text")
    return copy


def used_names(request: Json) -> list[str]:
    """The request's placeholder names, in order. Refuses a placeholder where a value would become code."""
    names: list[str] = []

    def collect(text: str, key: str, language: Language) -> str:
        found = PLACEHOLDER.findall(text)
        if found and (language == "script" or (language == "url" and _is_script(text))):
            raise Failure(
                "bad_request",
                f"{placeholder_for(found[0])} is inside a script, where a value would run as code.",
                f'Give eval "args": {{"{found[0]}": "{placeholder_for(found[0])}"}} and read args.{found[0]}.',
            )
        if found and language == "fixed":
            raise Failure("bad_request", f"`{key}` cannot be a parameter.", "Write it out.")
        names.extend(found)
        return text

    map_strings(request, collect)
    return list(dict.fromkeys(names))


def substitute(request: Json, values: Mapping[str, str], secret_names: Collection[str] = ()) -> Json:
    """`request` with `values` substituted in one pass. A field that uses one of `secret_names` is marked secret."""
    sourced = {name for name in secret_names if values.get(name, "").startswith(SOURCE_PREFIXES)}

    def fill(text: str, key: str, language: Language) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1]:
                return "{{" + match[0][3:]
            if match[2] in sourced and key != "value_from":
                raise Failure(
                    "bad_request",
                    f"{match[2]} names a source, which can only be the whole value of a field that is filled.",
                    "Give the value itself, or make the step a fill.",
                )
            return _escape_value(values[match[2]], language, text[: match.start()], whole=match[0] == text)

        result = _PLACEHOLDER_OR_ESCAPE.sub(value, text)
        if language == "url" and _is_script(result) and PLACEHOLDER.search(text):
            raise Failure("bad_request", "A parameter makes the URL a script.", "Give an http or https URL.")
        return result

    request = map_strings(request, lambda text, *_: text)
    for field, key in typed_fields(request):
        names = PLACEHOLDER.findall(field[key])
        if key in ("value", "password") and sourced & set(names) and PLACEHOLDER.fullmatch(field[key]):
            field["value_from"] = field.pop(key)
        elif key not in ("key", "password") and any(name in secret_names for name in names):
            field["secret"] = True
    return map_strings(request, fill)


def typed_fields(request: Json) -> Iterator[tuple[Json, str]]:
    """Each object of the request that holds text to be typed into the page, and the key of that text."""
    key = {"fill": "value", "type": "text", "press": "key", "auth": "password"}.get(str(request.get("cmd")))
    for field in [request] if key else form_fields(request):
        if isinstance(field.get(key or "value"), str):
            yield field, key or "value"


def form_fields(request: Json) -> list[Json]:
    fields = request.get("pairs") or request.get("fields")
    return [each for each in fields if isinstance(each, dict)] if isinstance(fields, list) else []


def _language(request: Json, key: str) -> Language:
    if key == "pattern":
        key = str(request.get("what"))
    return _BY_COMMAND.get((str(request.get("cmd")), key)) or _BY_KEY.get(key, "text")


def _expect_language(key: str, value: object) -> Language:
    if key == "gone":
        # It takes text or a selector.
        return "css" if re.search(r"^[\w-]*[#.][\w{]|\[[\w-]+\W?=", str(value)) else "text"
    return "url_part" if key == "url" else _BY_KEY.get(key, "text")


def _is_script(url: str) -> bool:
    return re.sub(r"[\0- ]", "", url).lower().startswith("javascript:")


def _escape_value(value: str, language: Language, before: str, *, whole: bool) -> str:
    if language == "regex":
        return re.escape(value)
    if language == "text_pattern":
        # Spacing does not count in a match, so a space keeps the value from being read as a gap.
        return value.replace("{{:", "{{ :")
    if language == "url_regex":
        # Browsers and sites differ in what they percent-encode.
        return "".join(
            each
            if each.isascii() and each.isalnum()
            else f"(?:{re.escape(each)}|(?i:%{each.encode().hex('%')}){'|[+]' * (each == ' ')})"
            for each in value
        )
    if language == "url_part":
        # Sites differ in how they write punctuation and spaces in a URL, so those are left open.
        return quote(re.sub(r"[^\w.\x80-\U0010ffff-]+", "*", value), safe="*")
    if language == "css" and not whole:
        # A hexadecimal escape means the same inside quotes and in a name, which cannot start with a digit.
        # With six digits, the probe knows it in XPath and in bare text too.
        leading = r"^\d|" if before.endswith(("#", ".", "=")) else ""
        return re.sub(rf"{leading}[^\w-]", lambda match: f"\\{ord(match[0]):06x} ", value)
    # A value at the start of a URL is its base, such as an origin, and is not escaped.
    if language == "url" and before:
        if value in (".", "..") and before.endswith("/") and "?" not in before:
            raise Failure("bad_request", f"{value!r} would change the URL's folder.", "Give another value.")
        return quote(value, safe=":" if before.endswith("://") else "")
    return value
