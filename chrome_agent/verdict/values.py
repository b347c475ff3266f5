"""Whether a control kept the value it was given."""

import re
from typing import Literal

Held = str | bool | list[str]


def judge(
    requested: Held, actual: Held, before: Held, *, editor: bool = False
) -> Literal["kept", "reverted", "rewritten"]:
    if isinstance(requested, str) and isinstance(actual, str) and isinstance(before, str):
        requested, actual, before = (_normal(text, editor) for text in (requested, actual, before))
    if actual == requested:
        return "kept"
    return "reverted" if actual in (before, "", []) else "rewritten"


def _normal(text: str, editor: bool) -> str:
    text = text.replace("\r\n", "\n")
    if editor:
        # Editors store a line break as one or more blocks, and some spaces as no-break spaces.
        text = re.sub("\n+", "\n", re.sub("[\u200b\ufeff]", "", text).replace("\xa0", " ")).strip("\n")
    return text
