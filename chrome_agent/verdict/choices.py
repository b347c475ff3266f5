"""Which option a caller means, and which options a widget shows as chosen."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from chrome_agent.errors import Failure
from chrome_agent.snapshot.node import tight

By = Literal["value", "label"] | None
# Each has `value`, `label` and `disabled`, and may have `short`, the first line of its label.
Option = Mapping[str, Any]
_LISTED = 40


def match(options: Sequence[Option], wanted: str, by: By) -> int | None:
    """The index of the option with this value or label."""
    by_value = [at for at, option in enumerate(options) if by != "label" and option["value"] == wanted]
    by_label = [at for at, option in enumerate(options) if by != "value" and option["label"] == wanted]
    if by_value and by_label and not set(by_value) & set(by_label):
        raise Failure(
            "ambiguous",
            f"{wanted!r} is the value of the option {options[by_value[0]]['label']!r} and the label of another.",
            "Say which with by: `value` or `label`.",
        )
    found = [at for at in by_value if at in by_label] or by_value or by_label
    for key in ("label", "short") if by != "value" else ():
        found = found or [
            at for at, each in enumerate(options) if key in each and tight(each[key]) == tight(wanted)
        ]
    usable = [at for at in found if not options[at]["disabled"]]
    if found and not usable:
        raise Failure("not_actionable", f"The option {wanted!r} is disabled.", "Choose another.")
    labels = list(dict.fromkeys(options[at]["label"] for at in usable))
    if not by_value and len({tight(label) for label in labels}) > 1:
        raise Failure("ambiguous", f"{len(labels)} options begin with {wanted!r}.", _listing(labels))
    return usable[0] if usable else None


def pick(options: Sequence[Option], wanted: str, by: By) -> int:
    at = match(options, wanted, by)
    if at is None:
        raise missing(wanted, [option["label"] for option in options])
    return at


def missing(wanted: str, labels: Sequence[str]) -> Failure:
    hint = _listing(labels) if labels else "The list is empty, or did not open."
    return Failure("not_found", f"There is no option {wanted[:200]!r}.", hint)


def mentioned(text: str, labels: Iterable[str]) -> list[str]:
    """The labels that stand in `text` as whole words. "Pro Max" does not also mention "Pro"."""
    rest, found = " ".join(text.split()).casefold(), []
    for label in sorted(set(filter(None, labels)), key=len, reverse=True):
        if (word := label.casefold()) in rest:
            rest, count = re.subn(rf"(?<![\w+#]){re.escape(word)}(?![\w+#])", "\0", rest)
            found += [label] if count else []
    return found


def _listing(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - _LISTED} more" if len(labels) > _LISTED else ""
    return f"The options are {', '.join(repr(label[:100]) for label in labels[:_LISTED])}{more}."
