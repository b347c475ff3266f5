"""Shared code for gestures that set a control: finding the field, focusing it and comparing its value."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import field_query
from chrome_agent.page import targets
from chrome_agent.page.frame import Element
from chrome_agent.page.targets import Target
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.name_matching import Purpose
from chrome_agent.verdict.evidence import ValueCheck
from chrome_agent.verdict.questions import Intent
from chrome_agent.verdict.values import ControlValue, classify_value

if TYPE_CHECKING:
    from chrome_agent.injected import results

_MAX_VALUE_LENGTH = 2000
_COMMAND_FOR = {
    "text": "fill",
    "editor": "fill",
    "native": "fill",
    "select": "select",
    "check": "check or uncheck",
}


class Field(NamedTuple):
    element: Element
    # text, editor, native (date, range and the like), select, check or other
    kind: str
    # A description for messages, such as "<input type=file>".
    description: str
    secret: bool
    # The probe's answer to `checkFill`, if the field was asked for with a value.
    fill_check: "results.FillCheck | None"
    variant: "results.FieldVariant | None"

    def wrong_kind_error(self, command: str) -> Failure:
        right_command = "upload" if "type=file" in self.description else _COMMAND_FOR.get(self.kind)
        return Failure(
            "not_actionable",
            f"{self.element.uid} is a {self.description}, which {command} cannot set.",
            f"Use {right_command}."
            if right_command
            else "Run inspect and aim at the control itself, or use click.",
        )


async def find_field(action: Action, target: Target | Field, purpose: Purpose) -> Field:
    """The control that the target is, labels or wraps."""
    if isinstance(target, Field):
        return target
    return await field_at(await targets.locate(action.page_context, target, purpose, field_query(None)))


async def field_at(element: Element, value: str | None = None) -> Field:
    found = element.ahead or await element.probe.field(value)
    control = element.document.element(found)._replace(matches=element.matches)
    return Field(control, found["kind"], found["what"], found["secret"], found["checked"], found["variant"])


async def focus(action: Action, element: Element, caret: Literal["all", "end"], secret: bool) -> None:
    """Focus comes before any other input, so if the target refuses it, no input has been sent."""
    try:
        await element.probe.focus(caret=caret, secret=secret)
    except Failure as failure:
        if failure.code == "not_actionable" and action.element is element:
            action.page_context.input_sent = False
        raise


class SetValueGesture(Gesture):
    """A gesture that gives one control a value and reads it back."""

    element: Element
    intent: Intent = "set_value"
    secret = False
    editor = False
    # For a fill: whether the control was left or confirmed.
    committed: bool | None = None
    requested: ControlValue
    before: ControlValue

    async def current_value(self) -> ControlValue | None:
        """What the control holds now, or None if it is gone."""
        raise NotImplementedError

    async def read_back(self, action: Action) -> ReadBack:
        actual = await self.current_value()
        return ReadBack(control_gone=True) if actual is None else self.compare(actual)

    def compare(self, actual: ControlValue, *, formatted: bool = False) -> ReadBack:
        """`formatted`: the control holds the requested value in a format of its own."""
        outcome = classify_value(self.requested, actual, self.before, editor=self.editor)
        check = build_value_check(self.element, self.requested, actual, outcome == "kept", self.secret)
        check.formatted, check.committed = formatted and outcome != "kept", self.committed
        return ReadBack((check,), "kept" if formatted else outcome)


def build_value_check(
    element: Element, requested: ControlValue, actual: ControlValue, verbatim: bool, secret: bool
) -> ValueCheck:
    result = ValueCheck(verbatim=verbatim)
    if secret:
        result.redacted, result.requested_length, result.actual_length = (
            True,
            len(str(requested)),
            len(str(actual)),
        )
    else:
        scrub = element.document.tab.secrets.scrub
        result.requested, result.actual = (
            truncate(scrub(each), _MAX_VALUE_LENGTH) if isinstance(each, str) else each
            for each in (requested, actual)
        )
    result.uid, result.name = element.uid, element.document.control(element.node).name or None
    return result
