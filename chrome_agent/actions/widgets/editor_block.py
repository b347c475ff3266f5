"""Replacing the text of one paragraph, heading or item of a rich text editor."""

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, field_at, focus
from chrome_agent.page.frame import Element
from chrome_agent.verdict.values import ControlValue


class FillEditorBlock(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True
    editor = True
    _editor: Element

    def __init__(self, element: Element, text: str) -> None:
        self.element = element
        self.requested = self._text = text

    async def prepare(self, action: Action) -> bool:
        self._editor = (await field_at(self.element._replace(ahead=None))).element
        await self._editor.probe.check_fill("")
        self.before = (await self.element.probe.text(viewport_only=False))["text"].strip()
        return True

    async def dispatch(self, action: Action) -> None:
        await focus(action, self._editor, "end", self.secret)
        await self.element.probe.select_block()
        # An editor with a model of its own learns of the selection from an event that comes a task later.
        await self.element.document.probe.wait_for_frames(2)
        if self._text:
            await input_events.insert_text(action.page, self._text)
        elif self.before:
            await input_events.press(action.page, keys.parse_chord("Delete"))

    async def current_value(self) -> ControlValue | None:
        return await self.element.probe.text_in_place(
            len([line for line in self._text.splitlines() if line]) or 1
        )
