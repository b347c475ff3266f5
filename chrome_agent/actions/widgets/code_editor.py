"""Replacing the text of a code editor, such as Monaco, Ace or CodeMirror, by paste; and reading it back by copy."""

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, focus
from chrome_agent.page.frame import Element
from chrome_agent.verdict.values import ControlValue


class FillCodeEditor(SetValueGesture):
    message_prefix = "Filled"

    def __init__(self, element: Element, text: str) -> None:
        self.element = element
        self.requested = self._text = text
        self.before = ""
        self._actual: str | None = None

    async def prepare(self, action: Action) -> bool:
        if (await self.element.probe.check_fill(""))["scrolled"]:
            await self.element.document.probe.wait_for_frames(2)
        return True

    async def dispatch(self, action: Action) -> None:
        await focus(action, self.element, "end", self.secret)
        self.before = await self._select_all(action)
        if not self._text:
            await self._press(action, "Backspace")
        elif not await self.element.probe.paste(self._text):
            await input_events.insert_text(action.page, self._text)
        if action.verdicts_on:
            await self.element.document.probe.catch_up()
            # Reading takes input, so it is done once, here, and not whenever the value is asked for.
            actual = await self._select_all(action)
            # With nothing to select, an editor copies its one empty line.
            self._actual = "" if not self._text and not actual.strip("\r\n\x01") else actual
            await self._press(action, "ArrowRight")

    async def current_value(self) -> ControlValue | None:
        return self._actual

    async def _select_all(self, action: Action) -> str:
        await self._press(action, "ControlOrMeta+a")
        await self.element.document.probe.catch_up()
        return await self.element.probe.copy_selection()

    async def _press(self, action: Action, chord: str) -> None:
        await input_events.press(action.page, keys.parse_chord(chord))
