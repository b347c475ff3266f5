"""Replacing the text of a field or an editor."""

from dataclasses import replace
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, focus
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.commit import (
    Commit,
    close_calendar,
    leave_field,
    listens_to_keys,
    press_commit_key,
)
from chrome_agent.injected.probe import QueuedResult
from chrome_agent.verdict.formatting import is_formatted, is_rich_text
from chrome_agent.verdict.values import ControlValue, classify_value

if TYPE_CHECKING:
    from chrome_agent.injected import results

# A mask is for a short text, and typing a long one key by key would be slow.
_MAX_MASKED_LENGTH = 64
# Beyond these, Chrome takes too long over typed text: its cost grows with the square of the lines.
_MAX_TYPED_LINES = 100
_MAX_TYPED_LENGTH = 50_000


class Fill(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True
    reads_field_state = True

    def __init__(
        self,
        field: Field,
        text: str,
        *,
        secret: bool = False,
        confined: bool = False,
        commit: Commit = "auto",
    ) -> None:
        """A `confined` secret is entered from inside the document, so that no key event carries it elsewhere."""
        self._field, self._confined = field, confined
        self.requested = self._text = text
        self.secret = secret
        self._commit = commit
        self.committed = False
        self._value_at_commit: ControlValue | None = None
        self._held_until_left = False
        self._language = ""
        self._native = False
        self._queued_state: QueuedResult[results.FieldState | None] | None = None

    async def prepare(self, action: Action) -> bool:
        field = self._field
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
        await self._insert(action)
        if self._commit in ("auto", "blur"):
            await self._leave(action)
        elif self._commit != "none":
            await self._retype_if_masked(action)
            # The key may submit the field and empty it, so what it holds now is its answer.
            self._value_at_commit = await self.current_value()
            await press_commit_key(action, "Enter" if self._commit == "enter" else "Tab")
            self.committed = True

    async def _leave(self, action: Action) -> None:
        force = self._commit == "blur"
        expected = None if self.editor or self._native or not action.verdicts_on else self._text
        left = await leave_field(action, self.element, force=force, expected=expected)
        self._held_until_left = expected is not None and left["outcome"] == "left"
        retyped = False
        if left["outcome"] == "differs":
            retyped = await self._retype_if_masked(action)
            left = await leave_field(action, self.element, force=force)
        # Some masks show inserted text, and drop it only when the field is left.
        dropped = left.get("holds") in ("", self.before) and not (retyped or left["calendar"])
        if dropped and await self._retype_if_masked(action):
            left = await leave_field(action, self.element, force=force)
        self.committed = left["outcome"] == "left"
        if not (self.committed and left["calendar"]):
            return
        await close_calendar(action, self.element)
        if (
            action.verdicts_on
            and self._text
            and await self.current_value() in ("", self.before)
            and self.before != self._text
        ):
            # Some pickers drop what was typed unless it is confirmed with Enter.
            await self._insert(action)
            await press_commit_key(action, "Enter", block_submit=self.element)
            await leave_field(action, self.element, force=True)
            await close_calendar(action, self.element)

    async def _retype_if_masked(self, action: Action) -> bool:
        """Type the text key by key if the field did not take it in one piece, and listens to keys. True if it was typed."""
        plain = not (self.editor or self._native or self._confined) and self._text.isprintable()
        if not (plain and action.verdicts_on and 0 < len(self._text) <= _MAX_MASKED_LENGTH):
            return False
        actual = await self.current_value()
        if (
            actual is None
            or actual == self._text
            or self._is_formatted(actual)
            or not (self._is_number_widget() or await listens_to_keys(self.element))
        ):
            return False
        await focus(action, self.element, "all", self.secret)
        await input_events.press(action.page, keys.parse_chord("Delete"))
        await settle_step(action)
        for character in self._text:
            await input_events.press(action.page, keys.Chord((), keys.for_character(character)))
            await self.element.document.probe.catch_up()
        return True

    def _is_number_widget(self) -> bool:
        """Such a field usually works by keys, and a framework listens for them on its root, not on the field."""
        role = self.element.document.control(self.element.node).role
        return role == "spinbutton" and "type=number" not in self._field.description

    async def _insert(self, action: Action) -> None:
        page = action.page
        if self._native:
            await self.element.probe.set_value(self._text)
            return
        await focus(action, self.element, "all", self.secret)
        if self.editor:
            # An editor with a model of its own learns of the selection only from the key.
            await input_events.press(page, keys.parse_chord("ControlOrMeta+a"))
        if self._confined:
            # Some widgets only react to key events. Send dummy keys, so the secret is not exposed in them.
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
            await self.element.probe.insert_text(self._text)
            await input_events.press(page, keys.Chord((), keys.Key("Unidentified")))
        elif len(self._text) > _MAX_TYPED_LENGTH or self._text.count("\n") > _MAX_TYPED_LINES:
            if rest := await self.element.probe.insert_long_text(self._text):
                await input_events.insert_text(page, rest)
            else:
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
        return self._value_of(await (queued.answer() if queued else self.element.probe.state()))

    def _value_of(self, state: "results.FieldState | None") -> ControlValue | None:
        if state:
            self._language = state["language"]
        return state and str(state["value"])

    async def read_back(self, action: Action) -> ReadBack:
        drained = action.last_drained if action.element is self.element else None
        if drained and "field_state" in drained:
            # It is taken out, since a later read is to see what has become of the value.
            actual = self._value_of(drained.pop("field_state"))
        else:
            actual = await self.current_value()
        if not actual and self._commit == "enter":
            actual = self._value_at_commit
        if actual is None:
            return ReadBack(control_gone=True)
        if self.secret and isinstance(actual, str):
            action.page.secrets.add([actual])
        compared = self.compare(actual, formatted=self._is_formatted(actual))
        return replace(compared, held_until_left=self._held_until_left)

    def _is_formatted(self, actual: ControlValue) -> bool:
        if classify_value(self._text, actual, "", editor=self.editor) == "kept":
            return False
        if self.editor:
            return is_rich_text(self._text, str(actual))
        return not self._native and is_formatted(self._text, str(actual), self._language)
