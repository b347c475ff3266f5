"""Choosing among the options of a native <select>."""

from collections.abc import Sequence
from typing import Literal

from chrome_agent.cdp.connection import Json
from chrome_agent.errors import Failure
from chrome_agent.page.action import Action
from chrome_agent.page.gestures.fields import Field, Setting, find_field
from chrome_agent.page.targets import Target, normal
from chrome_agent.verdict.values import Held

By = Literal["value", "label"] | None
_LISTED = 40


class Select(Setting):
    verb = "Selected in"

    def __init__(self, target: Target | Field, wanted: str | list[str], by: By = None) -> None:
        self._target = target
        self._wanted = [wanted] if isinstance(wanted, str) else wanted
        self._single = isinstance(wanted, str)
        self._by = by
        self._said: dict[tuple[str, str], str] = {}
        self._indexes: list[int] = []

    async def prepare(self, action: Action) -> bool:
        field = await find_field(action, self._target)
        self.element = field.element
        if field.kind != "select":
            raise field.wrong_kind("select")
        listed = await self.element.call("options")
        options = listed["options"]
        if len(self._wanted) != 1 and not listed["multiple"]:
            raise Failure("not_actionable", "This list takes exactly one choice.", "Give one value.")
        picked = {pick(options, each, self._by): each for each in self._wanted}
        self._indexes = sorted(picked)
        self._said = {(options[at]["value"], options[at]["label"]): each for at, each in picked.items()}
        self.requested = self._spelled([picked[at] for at in self._indexes])
        chosen = [at for at, option in enumerate(options) if option["selected"]]
        self.before = self._named([(options[at]["value"], options[at]["label"]) for at in chosen])
        if chosen == self._indexes:
            action.evidence.already_satisfied = True
            self.record(action, self.before)
        return chosen != self._indexes

    async def dispatch(self, action: Action) -> None:
        await self.element.call("choose", self._indexes)

    async def held(self) -> Held | None:
        state = await self.element.call("state")
        return state and self._named(list(zip(state["values"], state["labels"], strict=True)))

    def _named(self, chosen: list[tuple[str, str]]) -> Held:
        """An option that was asked for goes by the caller's word for it, any other by its label."""
        asked = set(self._said.values())
        return self._spelled(
            [
                self._said.get((value, label), f"{label} ({value})" if label in asked else label)
                for value, label in chosen
            ]
        )

    def _spelled(self, names: list[str]) -> Held:
        return "".join(names) if self._single and len(names) <= 1 else names


def pick(options: Sequence[Json], wanted: str, by: By) -> int:
    """The index of the option with this value or label. Each has `value`, `label` and `disabled`."""
    by_value = [at for at, option in enumerate(options) if by != "label" and option["value"] == wanted]
    by_label = [at for at, option in enumerate(options) if by != "value" and option["label"] == wanted]
    if by_value and by_label and not set(by_value) & set(by_label):
        raise Failure(
            "ambiguous",
            f"{wanted!r} is the value of the option {options[by_value[0]]['label']!r} and the label of another.",
            "Say which with by: `value` or `label`.",
        )
    loose = [
        at for at, option in enumerate(options) if by != "value" and normal(option["label"]) == normal(wanted)
    ]
    found = [at for at in by_value if at in by_label] or by_value or by_label or loose
    if not found:
        labels = [option["label"] for option in options]
        more = f" and {len(labels) - _LISTED} more" if len(labels) > _LISTED else ""
        raise Failure(
            "not_found",
            f"There is no option {wanted[:200]!r}.",
            f"The options are {', '.join(map(repr, labels[:_LISTED]))}{more}."
            if labels
            else "The list is empty.",
        )
    usable = [at for at in found if not options[at]["disabled"]]
    if not usable:
        raise Failure("not_actionable", f"The option {wanted!r} is disabled.", "Choose another.")
    return usable[0]
