"""Keeps secrets and credentials out of what is made of a page's traffic."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chrome_agent.secrets.credentials import is_credential, redact_body
from chrome_agent.secrets.redaction import REDACTED, Secrets


@dataclass(frozen=True)
class TrafficRedactor:
    # Values to hide wherever they appear.
    secrets: tuple[Secrets, ...]
    # Whether to hide JWTs too, and values that are named like credentials.
    hide_credentials: bool

    def scrub(self, text: str) -> str:
        for each in self.secrets:
            text = each.scrub(text)
        return text

    def text(self, text: str, content_type: str = "") -> str:
        return self.scrub(redact_body(text, content_type) if self.hide_credentials else text)

    def mask(self, data: bytes) -> bytes:
        """Overwrite secrets with as many asterisks, so that the lengths in a binary format stay valid."""
        for spelling in (form.encode() for each in self.secrets for form in each.variants()):
            data = data.replace(spelling, b"*" * len(spelling))
        return data

    def data(self, value: Any, *, is_form: bool = False) -> Any:
        """Decoded data, redacted. Protobuf fields that have only numbers are judged by their values."""
        if isinstance(value, list):
            return [self.data(each) for each in value]
        if isinstance(value, str):
            return self.text(value)
        if not isinstance(value, dict):
            is_number = type(value) in (int, float)
            return REDACTED if is_number and self.scrub(str(value)) == REDACTED else value
        if value.keys() == {"hex"}:
            with suppress(TypeError, ValueError):
                text = bytes.fromhex(value["hex"]).decode(errors="surrogateescape")
                if (redacted := self.text(text)) != text:
                    return {"hex": redacted.encode(errors="surrogateescape").hex()}
        return {
            self.text(key): REDACTED
            if self.hide_credentials and is_credential(key, in_body=not is_form)
            else self.data(each)
            for key, each in value.items()
        }
