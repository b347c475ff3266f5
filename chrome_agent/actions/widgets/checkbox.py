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
    # Whether the markup says that it is checkable, so that the probe can read its state.
    _native_state: bool

    def __init__(self, target: Target | Field, checked: bool) -> None:
        self._target = target
        self.requested = checked
        self.message_prefix = "Checked" if checked else "Unchecked"

    async def prepare(self, action: Action) -> bool:
        field = await find_field(action, self._target, "check")
        self.element = field.element
        self._native_state = field.kind == "check"
        state = await self._state()
        if state is None:
            raise (
                probe_errors.stale_error(self.element.uid)
                if self._native_state
                else field.wrong_kind_error("check" if self.requested else "uncheck")
            )
        self.before, is_radio = state
        if self.before == self.requested:
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
            return False
        if is_radio and not self.requested:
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
        state = await self._state()
        return state and state[0]

    async def _state(self) -> tuple[ControlValue, bool] | None:
        """Whether it is checked, and whether it is a radio button."""
        if self._native_state:
            state = await self.element.probe.state()
            return None if state is None or state["checked"] is None else (state["checked"], state["radio"])
        # A custom element may give its role and state through ElementInternals, which only Chrome's tree shows.
        session = self.element.document.session
        (node, *_) = (
            await session.send(
                "Accessibility.getPartialAXTree", backendNodeId=self.element.node, fetchRelatives=False
            )
        )["nodes"]
        checked = next(
            (each["value"]["value"] for each in node.get("properties", ()) if each["name"] == "checked"), None
        )
        return checked and (
            {"true": True, "false": False}.get(checked, checked),
            node["role"]["value"] == "radio",
        )
