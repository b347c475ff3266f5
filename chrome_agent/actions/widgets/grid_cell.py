"""Editing a cell of a data grid: opening its editor, entering the text, and confirming it."""

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, field_at, focus
from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.commit import press_commit_key
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Element
from chrome_agent.verdict.formatting import is_formatted
from chrome_agent.verdict.values import ControlValue


class FillGridCell(SetValueGesture):
    message_prefix = "Filled"
    _double_click: Click

    def __init__(self, element: Element, text: str) -> None:
        self.element = element
        self.requested = self._text = text

    async def prepare(self, action: Action) -> bool:
        self.element = self.element.document.element(await self.element.probe.grid_cell())
        self.before = await self.current_value() or ""
        self._double_click = Click(self.element, count=2)
        return await self._double_click.prepare(action)

    async def dispatch(self, action: Action) -> None:
        await self._double_click.dispatch(action)
        if action.input.interceptor:
            return
        editor = await self._open_editor(action)
        if editor is None:
            await input_events.press(action.page, keys.parse_chord("F2"))
            editor = await self._open_editor(action)
        if editor is None:
            raise Failure(
                "not_actionable",
                f"The cell {self.element.uid} opened no text editor on a double click or F2.",
                "Run inspect: it may be read-only, or have a list to select from.",
            )
        if editor.kind == "native":
            await editor.element.probe.set_value(self._text)
        else:
            await focus(action, editor.element, "all", self.secret)
            await (
                input_events.insert_text(action.page, self._text)
                if self._text
                else input_events.press(action.page, keys.parse_chord("Delete"))
            )
        await press_commit_key(action, "Enter", block_submit=self.element)
        self.committed = True

    async def current_value(self) -> ControlValue | None:
        return await self.element.probe.text_in_place(1)

    def compare(self, actual: ControlValue, *, formatted: bool = False) -> ReadBack:
        return super().compare(actual, formatted=is_formatted(self._text, str(actual)))

    async def _open_editor(self, action: Action) -> Field | None:
        await settle_step(action)
        document = self.element.document
        focused = await document.probe.focused_element()
        field = (
            await field_at(document.element(focused)) if focused and not focused.get("left_behind") else None
        )
        return field if field and field.kind in ("text", "editor", "native") else None
