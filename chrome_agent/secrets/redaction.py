"""Values that must not be shown, and their removal from text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import orjson

REDACTED = "<redacted>"
_MIN_LENGTH = 4
_MAX_SECRETS = 200
# These keys hold our own identifiers, which must stay intact even if a secret happens to match one.
_UNSCRUBBED_KEYS = frozenset(
    "cmd code comparator delivery from id kind next page path "  # noqa: SIM905
    "role serving to uid value_from verdict verdict_reason".split()
)


class Secrets:
    def __init__(self) -> None:
        self._values: dict[str, None] = {}
        # Secrets too short to be looked for inside other text.
        self._short: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def variants(self) -> list[str]:
        """Every way in which a secret may be echoed, longest first."""
        forms = {form for value in self._values for form in _variants(value) if len(form) >= _MIN_LENGTH}
        return sorted(forms, key=lambda form: (-len(form), form))

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) < _MIN_LENGTH:
                self._short.add(value)
            elif value not in self._values:
                self._values[value] = None
                self._pattern = None
        while len(self._values) > _MAX_SECRETS:
            del self._values[next(iter(self._values))]

    def is_secret(self, text: str) -> bool:
        """Whether all of `text` is a secret, however short."""
        return bool(text) and (text in self._short or text in self._values)

    def scrub(self, text: str) -> str:
        """Call this before truncating, which could leave half a secret."""
        if not self._values:
            return text
        if self._pattern is None:
            alternatives = "|".join(map(re.escape, self.variants()))
            self._pattern = re.compile(rf"({alternatives})|{REDACTED}|(?<![^\s])uid=(?:f\d+)?n\d+ ")
        return self._pattern.sub(lambda match: REDACTED if match[1] else match[0], text)

    def scrub_all(self, data: Any) -> Any:
        """A copy of a reply or request with every string scrubbed."""
        if not self._values:
            return data
        if isinstance(data, str):
            return self.scrub(data)
        if isinstance(data, list | tuple):
            return [self.scrub_all(each) for each in data]
        if isinstance(data, dict):
            return {
                key: value if key in _UNSCRUBBED_KEYS and isinstance(value, str) else self.scrub_all(value)
                for key, value in data.items()
            }
        return data


def _variants(value: str) -> set[str]:
    """The forms that `value` may take in a page, a URL or our own quoting."""
    plain = {value, value.upper(), " ".join(value.split())}
    if re.fullmatch(r"[\d -]{12,}", value):
        digits = re.sub(r"\D", "", value)
        plain |= {digits, *(separator.join(re.findall(".{1,4}", digits)) for separator in " -")}
    if re.fullmatch(r"[\dA-Z]{4,10}", value):
        # A one-time code is drawn one character a box.
        plain |= {separator.join(value) for separator in (" ", "\n", "\t")}
    encoded = {
        quote(value, safe=""),
        quote(value, safe="!'()*"),
        quote(value, safe="!#$&'()*+,/:;=?@"),
        quote(value, safe="!$%&()*+,/:;=?@[\\]^`{|}"),
        quote_plus(value),
        quote_plus(value, safe="*").replace("~", "%7E"),
    }
    encoded |= {re.sub("%..", lambda match: match[0].lower(), form) for form in encoded}
    return plain | encoded | {orjson.dumps(form).decode()[1:-1] for form in plain} | {repr(value)[1:-1]}
