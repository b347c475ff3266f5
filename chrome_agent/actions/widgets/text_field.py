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
    verb = "Filled"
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
        self._asked: QueuedResult[results.FieldState | None] | None = None

    async def prepare(self, action: Action) -> bool:
        if self.secret:
            action.page.secrets.add([self._text])
        field = await find_field(action, self._target, None if self._only_on else self._text)
        if self._only_on:
            hosts.require(self._only_on, await field.element.document.probe.origin())
        self.element, self.secret = field.element, self.secret or field.secret
        if self.secret:
            action.page.secrets.add([self._text])
        if field.kind not in ("text", "editor", "native"):
            raise field.wrong_kind("fill")
        self.editor, self._native = field.kind == "editor", field.kind == "native"
        if "type=color" in field.what:
            self.requested = self._text.lower()
        checked = field.checked or await self.element.probe.check_fill(self._text)
        self.before = checked["before"]
        if checked["scrolled"]:
            # What our own scrolling sets off must come before the baseline.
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
            await input_events.press(page, keys.chord("ControlOrMeta+a"))
        if self._only_on:
            # Widgets that wait for keys get some, which say nothing of the text.
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
            await self.element.probe.insert_text(self._text)
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
        elif self._text:
            await input_events.insert(page, self._text)
        else:
            await input_events.press(page, keys.chord("Delete"))
        if not action.verdicts_on:
            await self.element.document.probe.release_input_guard()

    def enqueue_read_back(self) -> None:
        self._asked = self.element.probe.enqueue_state()

    async def current_value(self) -> ControlValue | None:
        asked, self._asked = self._asked, None
        state = await (asked.answer() if asked else self.element.probe.state())
        return state and str(state["value"])
