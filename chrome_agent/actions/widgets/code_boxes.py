"""Filling a one-time code that has a box for each character."""

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, focus
from chrome_agent.actions.widgets.commit import Commit, finish_parts
from chrome_agent.page.frame import Element
from chrome_agent.verdict.values import ControlValue


class FillCodeBoxes(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True

    def __init__(self, element: Element, code: str, *, secret: bool, confined: bool, commit: Commit) -> None:
        """A `confined` secret is entered from inside the document, so that no key event carries it elsewhere."""
        self.element, self.secret = element, secret
        self.requested = self._code = code
        self._confined, self._commit = confined, commit
        self._boxes: list[Element] = []

    async def prepare(self, action: Action) -> bool:
        found = await self.element.probe.code_boxes(secret=self.secret)
        self._boxes = [self.element.document.element(box) for box in found]
        self.before = "".join(box["value"] for box in found)
        if any(box["secret"] for box in found):
            self.secret = True
            action.page.secrets.add([self._code])
        await self._boxes[0].probe.check_fill("")
        return True

    async def dispatch(self, action: Action) -> None:
        for index, box in enumerate(self._boxes):
            state = await box.probe.state()
            # A page may take the boxes away as soon as the code is whole.
            if state is None or (index >= len(self._code) and not state["value"]):
                continue
            await focus(action, box, "all", self.secret)
            if index >= len(self._code):
                await input_events.press(action.page, keys.parse_chord("Delete"))
            elif self._confined:
                await box.probe.insert_text(self._code[index])
            else:
                await input_events.press(action.page, keys.Chord((), keys.for_character(self._code[index])))
            await box.document.probe.catch_up()
        self.committed = await finish_parts(action, self._commit)

    async def current_value(self) -> ControlValue | None:
        states = [await box.probe.state() for box in self._boxes]
        return "".join(state["value"] for state in states if state) if all(states) else None
