"""Values that must not be shown, and their removal from text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import orjson

from chrome_agent.secrets.reply_shape import FOREIGN, OWN, REPLY, Shape

REDACTED = "<redacted>"
_MIN_LENGTH = 4
# Up to this many spellings are searched for with one pattern. More would make it slow to compile and to run.
_MAX_PATTERN_FORMS = 600
_UID = r"(?<![^\s])uid=(?:f\d+)?n\d+ "


class Secrets:
    """Nothing is ever forgotten."""

    def __init__(self) -> None:
        self._values: dict[str, None] = {}
        # Secrets too short to be looked for inside other text.
        self._short: set[str] = set()
        self._forms: set[str] = set()
        self._forms_by_start: defaultdict[str, list[str]] = defaultdict(list)
        self._pattern: re.Pattern[str] | None = None

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def variants(self) -> list[str]:
        """Every way in which a secret may be echoed, longest first."""
        return _longest_first(self._forms)

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) < _MIN_LENGTH:
                self._short.add(value)
            elif value not in self._values:
                self._values[value] = None
                self._pattern = None
                for form in _variants(value) - self._forms:
                    if len(form) >= _MIN_LENGTH:
                        self._forms.add(form)
                        self._forms_by_start[form[:_MIN_LENGTH]].append(form)

    def is_secret(self, text: str) -> bool:
        """Whether all of `text` is a secret, however short."""
        return bool(text) and (text in self._short or text in self._values)

    def scrub(self, text: str) -> str:
        """Call this before truncating, which could leave half a secret."""
        if not self._values:
            return text
        if len(self._forms) <= _MAX_PATTERN_FORMS:
            pattern = self._pattern = self._pattern or _compile(self._forms)
        elif present := self._forms_in(text):
            pattern = _compile(present)
        else:
            return text
        return pattern.sub(lambda match: REDACTED if match[1] else match[0], text)

    def scrub_all(self, data: Any) -> Any:
        """A copy of `data` with every string value scrubbed."""
        return self._scrub_tree(data, None) if self._values else data

    def scrub_reply(self, reply: Any) -> Any:
        """As `scrub_all`, except for the identifiers that the engine itself put in the reply."""
        return self._scrub_tree(reply, REPLY) if self._values else reply

    def _scrub_tree(self, data: Any, shape: Shape | None) -> Any:
        if isinstance(data, str):
            return data if shape is OWN else self.scrub(data)
        if isinstance(data, list | tuple):
            return [self._scrub_tree(each, shape) for each in data]
        if isinstance(data, dict):
            if shape is FOREIGN:
                return {self.scrub(str(key)): self._scrub_tree(value, shape) for key, value in data.items()}
            return {
                key: self._scrub_tree(value, shape.get(key) if shape else None) for key, value in data.items()
            }
        if shape is FOREIGN and type(data) in (int, float) and str(data) in self._forms:
            return REDACTED
        return data

    def _forms_in(self, text: str) -> list[str]:
        starts = {text[index : index + _MIN_LENGTH] for index in range(len(text) - _MIN_LENGTH + 1)}
        return [form for start in starts for form in self._forms_by_start.get(start, ()) if form in text]


def _longest_first(forms: Iterable[str]) -> list[str]:
    return sorted(forms, key=lambda form: (-len(form), form))


def _compile(forms: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"({'|'.join(map(re.escape, _longest_first(forms)))})|{REDACTED}|{_UID}")


def _variants(value: str) -> set[str]:
    """The forms that `value` may take in a page, a URL or our own quoting."""
    plain = {value, value.upper(), " ".join(value.split())}
    if re.fullmatch(r"[\d -]{12,}", value):
        digits = re.sub(r"\D", "", value)
        plain |= {digits, *(separator.join(re.findall(".{1,4}", digits)) for separator in " -")}
    if re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", iban := value.replace(" ", "").upper()):
        plain |= {iban, " ".join(re.findall(".{1,4}", iban))}
    if expiry := re.fullmatch(r"(\d\d) ?/ ?(\d\d|\d{4})", value):
        plain |= {separator.join(expiry.groups()) for separator in ("/", " / ")}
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
