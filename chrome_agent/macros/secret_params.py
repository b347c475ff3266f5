"""A request without its secrets. They are found by where they stand, so one too short to search for goes too."""

import re
from collections.abc import Callable
from typing import Any

from chrome_agent.macros import placeholders
from chrome_agent.secrets.redaction import REDACTED, Secrets
from chrome_agent.types import Json

_UNRECORDED_KEYS = ("_record", "id", "headers", "header")
_GENERATED_KEYS = ("uid", "page", "verdict", "next")
_CREDENTIALS = re.compile(r"(://[^\s/?#:@]*:)[^\s/?#]+(?=@)")


class SecretParamNames:
    """A parameter for each secret, named after its field. A second value for `password` is `password.2`."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def name_for(self, field: str, value: str) -> str:
        base = re.sub(r"\W+", "_", field.lower()).strip("_")[:40] or "secret"
        name, count = base, 1
        while self.values.setdefault(name, value) != value:
            count += 1
            name = f"{base}.{count}"
        return name

    def replace_short_secrets(self, text: str, instead: Callable[[str], str]) -> str:
        """Secrets of two or three characters, which replies leave alone, where they stand as a word."""
        for name, value in self.values.items():
            if 1 < len(value) < 4 and value in text:
                word = rf"(?<![\w.])(?:{re.escape(value)})(?!\w|\.\w)"
                parts = re.split(word, text)
                text = instead(name).join(parts) if parts[1:] else text
        return text


def parameterize_secrets(
    request: Json, reply: Json, secrets: Secrets, names: SecretParamNames
) -> tuple[Json, list[str]]:
    """The request with a placeholder for each secret that it typed, and their names.

    Text that was not typed after all is withheld, since nothing says what kind of field it was meant for.
    """
    kept = {key: value for key, value in request.items() if value is not None and key not in _UNRECORDED_KEYS}
    copy = placeholders.map_strings(kept, lambda text, *_: placeholders.escape_placeholders(text))
    hidden: list[str] = []

    def hide(place: Json, key: str, value: str, label: str | None) -> None:
        label = label or place.get("name") or place.get("selector") or ""
        hidden.append(names.name_for(re.sub(r"^.*\[[\w-]+=", "", str(label)), value))
        place[key] = placeholders.placeholder_for(hidden[-1])

    readings = [reply["value"]] if isinstance(reply.get("value"), dict) else reply.get("values") or []
    fields = placeholders.form_fields(kept)
    typed = zip(placeholders.typed_fields(kept), placeholders.typed_fields(copy), strict=True)
    for (field, key), (place, _) in typed:
        value, own = field[key], readings
        if fields:
            at = next(at for at, each in enumerate(fields) if each is field)
            own = readings[at : at + 1] if len(readings) == len(fields) else []
        if not value or (key == "key" and len(value.rpartition("+")[2] or "+") > 1):
            continue
        marked = next((reading for reading in own if reading.get("redacted")), None)
        # With nothing read back, a tab may have carried the keys on into a password field.
        unsure = not own and key != "key" and (secrets.holds(value) or (key == "text" and "\t" in value))
        if (
            field.get("secret")
            or marked
            or unsure
            or (key == "key" and str(reply.get("message")).startswith("Pressed a key"))
        ):
            hide(place, key, value, (marked or {}).get("name") or (None if fields else reply.get("name")))
        elif not own and (not reply.get("ok") or str(reply.get("message")).startswith("Stopped at")):
            place[key] = REDACTED
    if kept.get("what") == "value":
        compared = reply.get("assertion")
        for key in ("equals", "contains", "matches"):
            if kept.get(key) and not compared:
                copy[key] = REDACTED
            elif kept.get(key) and compared and compared.get("expected") == REDACTED:
                same = next((name for name, value in names.values.items() if value == kept[key]), None)
                hide(copy, key, kept[key], same and same.partition(".")[0])
    if kept.get("cmd") in ("assert", "wait"):

        def named(name: str) -> str:
            hidden.append(name)
            return placeholders.placeholder_for(name)

        for key in ("contains", "equals", "text", "pattern") if kept.get("what") != "js" else ():
            if isinstance(copy.get(key), str):
                copy[key] = placeholders.map_plain_text(
                    copy[key], lambda part: names.replace_short_secrets(part, named)
                )
    return copy, hidden


def scrub_request(request: Json, secrets: Secrets) -> Json:
    """A concealed request without the secrets that are known by their text."""

    def scrub(text: str, key: str, _: str) -> str:
        if key in ("cmd", "role", "what"):
            return text
        return placeholders.map_plain_text(text, lambda part: secrets.scrub(redact_url_passwords(part)))

    return placeholders.map_strings(request, scrub)


def scrub_reply(reply: Json, secrets: Secrets, names: SecretParamNames | None = None) -> Json:
    """Also without what `eval` and `cdp` give away, and with `names` the page's echoes of short secrets."""

    def walk(value: Any, whole: bool) -> Any:
        if isinstance(value, str):
            if whole and secrets.holds(value):
                return REDACTED
            value = redact_url_passwords(value)
            return names.replace_short_secrets(value, lambda _: REDACTED) if names else value
        if isinstance(value, list | tuple):
            return [walk(each, whole) for each in value]
        if isinstance(value, dict):
            return {
                key: each if key in _GENERATED_KEYS and not whole else walk(each, whole or key == "result")
                for key, each in value.items()
            }
        return value

    clean: Json = walk(secrets.scrub_all(reply), False)
    return clean


def redact_url_passwords(text: str) -> str:
    return _CREDENTIALS.sub(rf"\1{REDACTED}", text) if "@" in text else text
