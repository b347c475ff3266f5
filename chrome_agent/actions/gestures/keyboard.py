"""Pressing a key, and typing text key by key."""

import re
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import build_value_check, field_at, focus
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.gestures.consumed_keys import ConsumedKeys
from chrome_agent.actions.keys import Chord
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.unfinished import UnfinishedActions
from chrome_agent.injected.probe import key_target_query
from chrome_agent.page import targets
from chrome_agent.page.frame import Document, Element
from chrome_agent.page.targets import Target
from chrome_agent.verdict.formatting import is_formatted, is_rich_text
from chrome_agent.verdict.values import classify_typing, classify_value

if TYPE_CHECKING:
    from chrome_agent.injected import results


class _KeyboardGesture(Gesture):
    sends_keys = True
    fires_input_event = True

    def __init__(self, target: Target | None, secret: bool = False) -> None:
        self._target = target
        self._needs_focus = target is not None
        self._consumed: ConsumedKeys | None = None
        self.secret = secret

    async def prepare(self, action: Action) -> bool:
        if self._target:
            field = await field_at(
                await targets.locate(action.page_context, self._target, "fill", key_target_query())
            )
            self.element = field.element
            self.secret = self.secret or field.secret
            if (field.fill_check or await self.element.probe.check_fill(""))["scrolled"]:
                await self.element.document.probe.wait_for_frames(2)
        else:
            frame, self.element, self._needs_focus = await targets.focused_element(action.page)
            action.document = await frame.document()
            if not self.element:
                return True
            field = await field_at(self.element)
            self.secret = self.secret or field.secret
        if field.variant:
            self._consumed = ConsumedKeys(field.element, terminal=field.variant == "terminal")
        return True

    async def read_back(self, action: Action) -> ReadBack:
        return await self._consumed.read_back() if self._consumed else ReadBack()

    def dispose(self) -> None:
        if self._consumed:
            self._consumed.stop()

    async def _focus(self, action: Action) -> None:
        if self._consumed:
            await self._consumed.start()
        if self._needs_focus and self.element:
            await focus(action, self.element, "end", self.secret)


class Press(_KeyboardGesture):
    def __init__(self, target: Target | None, chord: Chord) -> None:
        super().__init__(target)
        self._chord = chord
        if set(chord.modifiers) - {"Shift"}:
            self.intent = "shortcut"
            self.toggles_format = chord.key.key in ("b", "i", "u")

    async def prepare(self, action: Action) -> bool:
        await super().prepare(action)
        key = self._chord.key
        modifiers = keys.resolve_modifiers(self._chord.modifiers, action.page.chrome.platform)
        hidden = self.secret and len(key.key) == 1
        name = "a key" if hidden else "+".join([*modifiers, "Space" if key.key == " " else key.key])
        self.message_prefix = f"Pressed {name}" + (" on" if self.element else "")
        # The Enter that callers send after a fill has nothing left to do if leaving the field did its job.
        emptied = action.page.feature(UnfinishedActions).emptied_by_commit
        if self.element and self.element.uid == emptied and key.key == "Enter" and not modifiers:
            action.input.already_satisfied = True
        return not action.input.already_satisfied

    async def dispatch(self, action: Action) -> None:
        await self._focus(action)
        await input_events.press(action.page, self._chord)


class TypeText(_KeyboardGesture):
    intent = "set_value"

    def __init__(self, target: Target | None, text: str, *, secret: bool) -> None:
        super().__init__(target, secret)
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._all_fields_secret = secret

    async def prepare(self, action: Action) -> bool:
        await super().prepare(action)
        if self.secret:
            # Without Tab or Enter, text reaches another field only if the page moves focus, so that is secret too.
            self._all_fields_secret |= not {"\t", "\n"} & set(self._text)
            action.page.secrets.add([self._text, *self._text.replace("\t", "\n").split("\n")])
        self.message_prefix = "Typed into" if self.element else "Typed"
        return True

    async def dispatch(self, action: Action) -> None:
        await self._focus(action)
        for character in self._text:
            if action.navigating or action.document_replaced:
                break
            await input_events.press(action.page, Chord((), keys.for_character(character)))
            # Fields that pass focus on, like those of a one-time code, may do so a task later.
            if action.verdicts_on:
                await action.document.probe.catch_up()

    async def read_back(self, action: Action) -> ReadBack:
        if self._consumed:
            return await super().read_back(action)
        document = action.document
        fields = await document.probe.typed_fields(secret=self._all_fields_secret)
        if not fields or any(field["actual"] is None for field in fields):
            return ReadBack(control_gone=bool(fields))
        if all("segment" in field for field in fields):
            return self._read_segments(document, fields)
        outcome, expected = classify_typing(self._text, fields)
        values = []
        for field, expected_text in zip(fields, expected, strict=True):
            actual = field["actual"] or ""
            if field["secret"]:
                action.page.secrets.add([actual, expected_text])
            verbatim = (
                classify_value(expected_text, actual, field["before"], editor=field["editor"]) == "kept"
            )
            values.append(
                build_value_check(
                    Element(document, field["node"], 0, ""), expected_text, actual, verbatim, field["secret"]
                )
            )
            values[-1].formatted = not verbatim and (
                is_rich_text(self._text, actual, field["before"])
                if field["editor"]
                else is_formatted(expected_text, actual)
            )
        return ReadBack(
            tuple(values), "kept" if all(each.verbatim or each.formatted for each in values) else outcome
        )

    def _read_segments(self, document: Document, fields: "list[results.TypedField]") -> ReadBack:
        """The segments of a date share the digits out, and drop or add leading zeros."""
        numbers = [field["segment"] or "" for field in fields]
        kept = all(numbers) and bool(
            re.fullmatch("".join(rf"\D*0*{re.escape(each)}" for each in numbers) + r"\D*", self._text)
        )
        check = build_value_check(
            Element(document, fields[0]["node"], 0, ""), self._text, " ".join(numbers), False, self.secret
        )
        check.formatted = kept
        return ReadBack((check,), "kept" if kept else "rewritten")
