"""Turning the literals of recorded steps into parameters."""

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

from chrome_agent.errors import Failure
from chrome_agent.macros import placeholders
from chrome_agent.macros.format import Param
from chrome_agent.types import Json

_TYPED_KEYS = frozenset(["value", "text", "equals", "contains", "files", "args", "dialog_text"])
_SEARCHED_KEYS = _TYPED_KEYS | {
    "url",
    "name",
    "inside",
    "selector",
    "pattern",
    "wait_for",
    "gone",
    "out",
    "filename",
}
# A shorter literal, such as a quantity, is too likely to turn up by chance.
_MIN_SUBSTRING_CHARS = 3


class Parameterizer:
    def __init__(self, literals: Mapping[str, str], secret_values: Mapping[str, str]) -> None:
        """`secret_values`: what each secret placeholder stood for, where that is still known."""
        for name, text in literals.items():
            if not re.fullmatch(r"\w[\w-]*", name) or not text:
                raise Failure(
                    "bad_request",
                    f"{name[:80]!r} cannot be a parameter, or has no text.",
                    "Name it with letters, digits, _ and -, and give the text that it replaces.",
                )
        if len(set(literals.values())) < len(literals):
            raise Failure("bad_request", "Two parameters replace the same text.", "Keep one of them.")
        self.params: dict[str, Param] = {}
        self._literals = dict(sorted(literals.items(), key=lambda pair: -len(pair[1])))
        self._secret_values = secret_values
        self._renamed: dict[str, str] = {}

    def apply(self, request: Json, secrets: list[str]) -> tuple[Json, dict[str, Param]]:
        """The request with placeholders in place of literals, and the parameters that it uses."""
        used: dict[str, Param] = {}

        def rename(match: re.Match[str]) -> str:
            name = self._secret_name(match[1]) if match[1] in secrets else match[1]
            used[name] = Param(secret=match[1] in secrets)
            return placeholders.placeholder_for(name)

        def parameterize(text: str, key: str, language: str) -> str:
            text = placeholders.PLACEHOLDER.sub(rename, text)
            for name, literal in (
                self._literals.items() if key in _SEARCHED_KEYS and language != "script" else ()
            ):
                replaced = _replace_literal(
                    text,
                    key,
                    language,
                    placeholders.escape_placeholders(literal),
                    placeholders.placeholder_for(name),
                )
                if replaced != text:
                    text, used[name] = replaced, Param(secret=literal in self._secret_values.values())
            return text

        return placeholders.map_strings(request, parameterize), used

    def values_in_use(self) -> dict[str, str]:
        """The text of each parameter that a step has used so far, apart from secrets."""
        return {
            name: text
            for name, text in self._literals.items()
            if name in self.params and not self.params[name].secret
        }

    def check_all_found(self) -> None:
        if missing := [name for name in self._literals if name not in self.params]:
            raise Failure(
                "bad_request",
                f"No step holds the text given for {', '.join(missing)}. Nothing was saved.",
                "Give it as it was typed; macro history lists the commands. A secret needs no naming.",
            )

    def _secret_name(self, recorded: str) -> str:
        if recorded not in self._renamed:
            value = self._secret_values.get(recorded)
            name = next((name for name, text in self._literals.items() if text == value), None)
            base, count = recorded.partition(".")[0], 1
            while name is None:
                candidate = base if count == 1 else f"{base}_{count}"
                if candidate not in self._renamed.values() and candidate not in self._literals:
                    name = candidate
                count += 1
            self._renamed[recorded] = name
        return self._renamed[recorded]


def _replace_literal(text: str, key: str, language: str, literal: str, placeholder: str) -> str:
    short = len(literal) < _MIN_SUBSTRING_CHARS
    if text == literal:
        return placeholder if key in _TYPED_KEYS or not short else text
    if short:
        return text
    head, forms = "", [literal]
    if language == "url":
        if text.startswith(literal) and (literal.endswith("/") or text[len(literal)] in "/?#"):
            return placeholder + text[len(literal) :]
        origin = re.match(r"(\w+://)?([^/?#]*)", text)
        assert origin
        head, text = (
            f"{origin[1] or ''}{placeholder if origin[2] == literal else origin[2]}",
            text[origin.end() :],
        )
    if key == "url":
        forms += [quote(literal, safe=""), quote_plus(literal)]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?!\w)")
    return head + placeholders.map_plain_text(text, lambda part: pattern.sub(lambda _: placeholder, part))
