"""Whether a control kept the value it was given."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

ControlValue = str | bool | list[str]
ValueOutcome = Literal["kept", "reverted", "rewritten"]


def classify_value(
    requested: ControlValue, actual: ControlValue, before: ControlValue, *, editor: bool = False
) -> ValueOutcome:
    if isinstance(requested, str) and isinstance(actual, str) and isinstance(before, str):
        requested, actual, before = (_normalize(text, editor) for text in (requested, actual, before))
    if actual == requested:
        return "kept"
    return "reverted" if actual in (before, "", []) else "rewritten"


def classify_typing(text: str, fields: Sequence[Mapping[str, Any]]) -> tuple[ValueOutcome, list[str]]:
    """The outcome of keys that went to `fields` in turn, and what each should hold.

    A field has `before`, `actual`, its selection as `start` and `end` (None if unknown),
    `editor` and `multiline`.
    """
    outcomes, expected = [], []
    rest = text
    for index, field in enumerate(fields):
        before, actual = field["before"], field["actual"]
        rest = rest.lstrip("\t" if field["multiline"] else "\t\n")
        is_last = index == len(fields) - 1
        field_text = rest if is_last else rest.partition("\t")[0]
        head, tail = _text_around_caret(field, field_text.replace("\t", ""))
        if not is_last:
            # The page may have moved focus on as soon as this field was full.
            accepted = actual[len(head) : len(actual) - len(tail)]
            field_text = accepted if accepted and field_text.startswith(accepted) else field_text
        rest = rest[len(field_text) :]
        expected.append(head + re.sub("\t" if field["multiline"] else "[\t\n]", "", field_text) + tail)
        outcomes.append(classify_value(expected[-1], actual, before, editor=field["editor"]))
    return next((outcome for outcome in outcomes if outcome != "kept"), "kept"), expected


def _text_around_caret(field: Mapping[str, Any], typed: str) -> tuple[str, str]:
    """What stays before and after the typed text."""
    before: str = field["before"]
    if field.get("start") is not None:
        # Selections count UTF-16 units.
        units = before.encode("utf-16-le")
        return units[: 2 * field["start"]].decode("utf-16-le", "ignore"), units[2 * field["end"] :].decode(
            "utf-16-le", "ignore"
        )
    # Chrome does not expose the caret of an editor, or of an email or number field, so accept any position.
    old_text, new_text, typed = (
        _normalize(each, field["editor"]) for each in (before, field["actual"], typed)
    )
    for match in re.finditer(f"(?={re.escape(typed)})", new_text) if typed and new_text != old_text else ():
        head, tail = new_text[: match.start()], new_text[match.start() + len(typed) :]
        if old_text.startswith(head.rstrip("\n")) and old_text.endswith(tail.lstrip("\n")):
            return head, tail
    return before, ""


def _normalize(text: str, editor: bool) -> str:
    text = text.replace("\r\n", "\n")
    if editor:
        # Editors store a line break as one or more blocks, and some spaces as no-break spaces.
        text = re.sub("\n+", "\n", re.sub("[\u200b\ufeff]", "", text).replace("\xa0", " ")).strip("\n")
    return text
