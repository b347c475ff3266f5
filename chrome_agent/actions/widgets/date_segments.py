"""Filling a date or a time that is drawn as a segment for each of its parts."""

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, focus
from chrome_agent.actions.widgets.commit import Commit, finish_parts
from chrome_agent.page.frame import Element
from chrome_agent.verdict.dates import same_date, split_date
from chrome_agent.verdict.values import ControlValue


class FillDateSegments(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True

    def __init__(self, element: Element, text: str, commit: Commit) -> None:
        self.element, self._commit = element, commit
        self.requested = self._text = text
        self._parts: dict[str, str] = {}
        self._segments: list[Element] = []

    async def prepare(self, action: Action) -> bool:
        found = await self.element.probe.date_segments()
        self._parts = split_date(self._text, [segment["unit"] for segment in found])
        self._segments = [self.element.document.element(segment) for segment in found]
        self.before = await self.current_value() or ""
        await self._segments[0].probe.check_fill("")
        return True

    async def dispatch(self, action: Action) -> None:
        segments = list(zip(self._segments, self._parts.items(), strict=True))
        # The day goes last, since a field may cut it down to the length of the month that it holds so far.
        for segment, (unit, part) in sorted(segments, key=lambda each: each[1][0] == "day"):
            await focus(action, segment, "all" if segment.tag == "input" else "end", False)
            await segment.document.probe.catch_up()
            for character in part[0].lower() if unit == "period" else part:
                await input_events.press(action.page, keys.Chord((), keys.for_character(character)))
                await segment.document.probe.catch_up()
        self.committed = await finish_parts(action, self._commit)

    async def current_value(self) -> ControlValue | None:
        found = await self.element.probe.date_segments()
        shown: dict[str, str] = {
            each["unit"]: each["text"]
            if each["unit"] == "period" or each["text"].isdigit()
            else each["number"] or ""
            for each in found
        }
        if not shown:
            return None
        return (
            self._text
            if same_date(self._parts, shown)
            else " ".join(f"{unit}={part}" for unit, part in shown.items() if part)
        )
