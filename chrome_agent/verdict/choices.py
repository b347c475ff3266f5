"""Which option a caller means, and which options a widget shows as chosen."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from chrome_agent.errors import Failure
from chrome_agent.snapshot.node import normalize_name

By = Literal["value", "label"] | None
# An option has `value`, `label` and `disabled`, and may have `short`, the first line of its label.
Option = Mapping[str, Any]
_MAX_LISTED = 40


def find_option(options: Sequence[Option], requested: str, by: By) -> int | None:
    """The index of the option with this value or label."""
    by_value = [
        index for index, option in enumerate(options) if by != "label" and option["value"] == requested
    ]
    by_label = [
        index for index, option in enumerate(options) if by != "value" and option["label"] == requested
    ]
    if by_value and by_label and not set(by_value) & set(by_label):
        raise Failure(
            "ambiguous",
            f"{requested!r} is the value of the option {options[by_value[0]]['label']!r} and the label of another.",
            "Say which with by: `value` or `label`.",
        )
    found = [index for index in by_value if index in by_label] or by_value or by_label
    for key in ("label", "short") if by != "value" else ():
        found = found or [
            index
            for index, each in enumerate(options)
            if key in each and normalize_name(each[key]) == normalize_name(requested)
        ]
    usable = [index for index in found if not options[index]["disabled"]]
    if found and not usable:
        raise Failure("not_actionable", f"The option {requested!r} is disabled.", "Choose another.")
    labels = list(dict.fromkeys(options[index]["label"] for index in usable))
    if not by_value and len({normalize_name(label) for label in labels}) > 1:
        raise Failure("ambiguous", f"{len(labels)} options begin with {requested!r}.", _options_hint(labels))
    return usable[0] if usable else None


def require_option(options: Sequence[Option], requested: str, by: By) -> int:
    index = find_option(options, requested, by)
    if index is None:
        raise option_not_found(requested, [option["label"] for option in options])
    return index


def option_not_found(requested: str, labels: Sequence[str]) -> Failure:
    hint = _options_hint(labels) if labels else "The list is empty, or did not open."
    return Failure("not_found", f"There is no option {requested[:200]!r}.", hint)


def labels_in_text(text: str, labels: Iterable[str]) -> list[str]:
    """The labels that occur in `text` as whole words. "Pro Max" does not also mention "Pro"."""
    rest, found = " ".join(text.split()).casefold(), []
    for label in sorted(set(filter(None, labels)), key=len, reverse=True):
        if (word := label.casefold()) in rest:
            rest, count = re.subn(rf"(?<![\w+#]){re.escape(word)}(?![\w+#])", "\0", rest)
            found += [label] if count else []
    return found


def _options_hint(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - _MAX_LISTED} more" if len(labels) > _MAX_LISTED else ""
    return f"The options are {', '.join(repr(label[:100]) for label in labels[:_MAX_LISTED])}{more}."
