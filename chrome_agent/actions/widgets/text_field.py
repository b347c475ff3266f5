"""Replacing the text of a field or an editor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, find_field, focus
from chrome_agent.injected.probe import QueuedResult
from chrome_agent.page.targets import Target
from chrome_agent.secrets import hosts
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results


class Fill(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True

    def __init__(
        self,
        target: Target | Field,
        text: str,
        *,
        secret: bool = False,
        only_on: Sequence[hosts.HostPattern] = (),
    ) -> None:
        self._only_on = only_on
        self._target = target
        self.requested = self._text = text
        self.secret = secret or bool(only_on)
        self._native = False
        self._queued_state: QueuedResult[results.FieldState | None] | None = None

    async def prepare(self, action: Action) -> bool:
        if self.secret:
            action.page.secrets.add([self._text])
        field = await find_field(action, self._target, None if self._only_on else self._text)
        if self._only_on:
            hosts.require_allowed_origin(self._only_on, await field.element.document.probe.origin())
        self.element, self.secret = field.element, self.secret or field.secret
        if self.secret:
            action.page.secrets.add([self._text])
        if field.kind not in ("text", "editor", "native"):
            raise field.wrong_kind_error("fill")
        self.editor, self._native = field.kind == "editor", field.kind == "native"
        if "type=color" in field.description:
            self.requested = self._text.lower()
        checked = field.fill_check or await self.element.probe.check_fill(self._text)
        self.before = checked["before"]
        if checked["scrolled"]:
            # Let the page react to our scrolling before the baseline snapshot is taken.
            await self.element.document.probe.wait_for_frames(2)
        return True

    async def dispatch(self, action: Action) -> None:
        page = action.page
        if self._native:
            await self.element.probe.set_value(self._text)
            return
        await focus(action, self.element, "all", self.secret)
        if self.editor:
            # An editor with a model of its own learns of the selection only from the key.
            await input_events.press(page, keys.parse_chord("ControlOrMeta+a"))
        if self._only_on:
            # Some widgets only react to key events. Send dummy keys, so the secret is not exposed in them.
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
            await self.element.probe.insert_text(self._text)
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
        elif self._text:
            await input_events.insert_text(page, self._text)
        else:
            await input_events.press(page, keys.parse_chord("Delete"))
        if not action.verdicts_on:
            await self.element.document.probe.release_input_guard()

    def enqueue_read_back(self) -> None:
        self._queued_state = self.element.probe.enqueue_state()

    async def current_value(self) -> ControlValue | None:
        queued, self._queued_state = self._queued_state, None
        state = await (queued.answer() if queued else self.element.probe.state())
        return state and str(state["value"])
