"""Putting a checkbox, radio button or switch into a state, by clicking it."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, find_field
from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.settle import settle_step
from chrome_agent.errors import Failure
from chrome_agent.page import probe_errors
from chrome_agent.page.targets import Target
from chrome_agent.verdict.values import ControlValue


class SetChecked(SetValueGesture):
    _click: Click

    def __init__(self, target: Target | Field, checked: bool) -> None:
        self._target = target
        self.requested = checked
        self.message_prefix = "Checked" if checked else "Unchecked"

    async def prepare(self, action: Action) -> bool:
        field = await find_field(action, self._target)
        self.element = field.element
        if field.kind != "check":
            raise field.wrong_kind_error("check" if self.requested else "uncheck")
        state = await self.element.probe.state()
        if state is None or state["checked"] is None:
            raise probe_errors.stale_error(self.element.uid)
        self.before = state["checked"]
        if self.before == self.requested:
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
            return False
        if state["radio"] and not self.requested:
            raise Failure(
                "not_actionable", "A radio button cannot be unchecked.", "Check another of its group."
            )
        self._click = Click(self.element)
        return await self._click.prepare(action)

    async def dispatch(self, action: Action) -> None:
        await self._click.dispatch(action)
        if self.before == "mixed" and not action.input.interceptor:
            # From mixed, a click may lead to either state.
            await settle_step(action)
            if await self.current_value() == (not self.requested):
                await self._click.dispatch(action)

    async def current_value(self) -> ControlValue | None:
        state = await self.element.probe.state()
        return state["checked"] if state else None
