"""Cuts a result down to what is worth reading in a reply, and says what was cut."""

from itertools import islice
from typing import Any

from chrome_agent.types import Json

# For each entry that the limit allows: characters of one text, and of the whole result.
_TEXT_PER_ENTRY = 160
_TOTAL_PER_ENTRY = 1000
_MIN_ENTRIES = 50


def shorten(result: Json, limit: int, max_chars: int | None = None) -> tuple[Json, dict[str, int]]:
    """The result, and the full length of each list, object or text that was cut, by its path."""
    truncated = {key: count for key, count in result.get("counts", {}).items() if count > limit}
    scale = max(limit, _MIN_ENTRIES)
    budget, text_chars = max_chars or scale * _TOTAL_PER_ENTRY, max_chars or scale * _TEXT_PER_ENTRY

    def cut(value: Any, path: str) -> Any:
        nonlocal budget
        budget -= 8
        kept: Any
        if isinstance(value, str):
            kept = value[:text_chars]
            budget -= len(kept)
        elif isinstance(value, list):
            kept = [cut(each, f"{path}.{index}") for index, each in enumerate(value[:limit]) if budget > 0]
        elif isinstance(value, dict):
            budget -= sum(map(len, islice(value, scale)))
            kept = {
                key[:_TEXT_PER_ENTRY]: cut(each, f"{path}.{key[:40]}".lstrip("."))
                for key, each in islice(value.items(), scale * 4)
                # Past the budget, an object is finished only if that is cheap.
                if budget > -text_chars or not path
            }
        else:
            return value
        if len(kept) < len(value):
            truncated.setdefault(path, len(value))
        return kept

    return cut(result, ""), truncated
