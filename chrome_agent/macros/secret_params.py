"""Removing secrets from recorded requests and replies.

Typed secrets are found by their position in the request, which also catches those too short to search for.
"""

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

    def replace_short_secrets(self, text: str, replacement: Callable[[str], str]) -> str:
        """Replace secrets of two or three characters, which normal redaction skips, where they are a whole word."""
        for name, value in self.values.items():
            if 1 < len(value) < 4 and value in text:
                word = rf"(?<![\w.])(?:{re.escape(value)})(?!\w|\.\w)"
                parts = re.split(word, text)
                text = replacement(name).join(parts) if parts[1:] else text
        return text


def parameterize_secrets(
    request: Json, reply: Json, secrets: Secrets, names: SecretParamNames
) -> tuple[Json, list[str]]:
    """The request with a placeholder for each secret that it typed, and their names.

    Text that the command failed to type is redacted, since the kind of field it was meant for is unknown.
    """
    recorded = {
        key: value for key, value in request.items() if value is not None and key not in _UNRECORDED_KEYS
    }
    copy = placeholders.map_strings(recorded, lambda text, *_: placeholders.escape_placeholders(text))
    secret_names: list[str] = []

    def hide(holder: Json, key: str, value: str, label: str | None) -> None:
        label = label or holder.get("name") or holder.get("selector") or ""
        secret_names.append(names.name_for(re.sub(r"^.*\[[\w-]+=", "", str(label)), value))
        holder[key] = placeholders.placeholder_for(secret_names[-1])

    readings = [reply["value"]] if isinstance(reply.get("value"), dict) else reply.get("values") or []
    fields = placeholders.form_fields(recorded)
    typed = zip(placeholders.typed_fields(recorded), placeholders.typed_fields(copy), strict=True)
    for (field, key), (holder, _) in typed:
        value, own_readings = field[key], readings
        if fields:
            index = next(index for index, each in enumerate(fields) if each is field)
            own_readings = readings[index : index + 1] if len(readings) == len(fields) else []
        if not value or (key == "key" and len(value.rpartition("+")[2] or "+") > 1):
            continue
        redacted_reading = next((reading for reading in own_readings if reading.get("redacted")), None)
        # With nothing read back, a Tab key may have moved the typing into a password field.
        may_be_secret = (
            not own_readings
            and key != "key"
            and (secrets.is_secret(value) or (key == "text" and "\t" in value))
        )
        if (
            field.get("secret")
            or redacted_reading
            or may_be_secret
            or (key == "key" and str(reply.get("message")).startswith("Pressed a key"))
        ):
            hide(
                holder,
                key,
                value,
                (redacted_reading or {}).get("name") or (None if fields else reply.get("name")),
            )
        elif not own_readings and (not reply.get("ok") or str(reply.get("message")).startswith("Stopped at")):
            holder[key] = REDACTED
    if recorded.get("cmd") == "select" and readings and readings[0].get("redacted"):
        if isinstance(recorded["value"], str):
            hide(copy, "value", recorded["value"], reply.get("name"))
        else:
            copy["value"] = REDACTED
    if (
        isinstance(recorded.get("selected"), str)
        and (reply.get("assertion") or {}).get("expected") == REDACTED
    ):
        hide(copy, "selected", recorded["selected"], None)
    if recorded.get("what") == "value":
        assertion = reply.get("assertion")
        for key in ("equals", "contains", "matches"):
            if recorded.get(key) and not assertion:
                copy[key] = REDACTED
            elif recorded.get(key) and assertion and assertion.get("expected") == REDACTED:
                existing_name = next(
                    (name for name, value in names.values.items() if value == recorded[key]), None
                )
                hide(copy, key, recorded[key], existing_name and existing_name.partition(".")[0])

    def use_placeholder(name: str) -> str:
        secret_names.append(name)
        return placeholders.placeholder_for(name)

    is_check = recorded.get("cmd") in ("assert", "wait") and recorded.get("what") != "js"
    checks = [(copy, key) for key in ("contains", "equals", "text", "pattern") if is_check]
    if isinstance(copy.get("expect"), dict):
        checks += [(copy["expect"], key) for key in ("text", "gone", "url")]
    for holder, key in checks:
        if isinstance(holder.get(key), str):
            holder[key] = placeholders.map_plain_text(
                holder[key], lambda part: names.replace_short_secrets(part, use_placeholder)
            )
    return copy, secret_names


def scrub_request(request: Json, secrets: Secrets) -> Json:
    """Redact known secrets and URL passwords in a request that has been through `parameterize_secrets`."""

    def scrub(text: str, key: str, _: str) -> str:
        if key in ("cmd", "role", "what"):
            return text
        return placeholders.map_plain_text(text, lambda part: secrets.scrub(redact_url_passwords(part)))

    return placeholders.map_strings(request, scrub)


def scrub_reply(reply: Json, secrets: Secrets, names: SecretParamNames | None = None) -> Json:
    """Redact secrets, also in the results of `eval` and `cdp`. Given `names`, short secrets are redacted too."""

    def walk(value: Any, in_result: bool) -> Any:
        if isinstance(value, str):
            if in_result and secrets.is_secret(value):
                return REDACTED
            value = redact_url_passwords(value)
            return names.replace_short_secrets(value, lambda _: REDACTED) if names else value
        if isinstance(value, list | tuple):
            return [walk(each, in_result) for each in value]
        if isinstance(value, dict):
            return {
                key: each
                if key in _GENERATED_KEYS and not in_result
                else walk(each, in_result or key == "result")
                for key, each in value.items()
            }
        return value

    clean: Json = walk(secrets.scrub_reply(reply), False)
    return clean


def scrub_text(text: str, secrets: Secrets, names: SecretParamNames) -> str:
    """Redact a page's text, with the short secrets that were typed or fetched."""
    text = names.replace_short_secrets(redact_url_passwords(secrets.scrub(text)), lambda _: REDACTED)
    return re.sub(r"\b\w{2,3}\b", lambda word: REDACTED if secrets.is_secret(word[0]) else word[0], text)


def redact_url_passwords(text: str) -> str:
    return _CREDENTIALS.sub(rf"\1{REDACTED}", text) if "@" in text else text
