"""Several controls set in one action."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, field_at
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.checkbox import SetChecked
from chrome_agent.actions.widgets.commit import Commit
from chrome_agent.actions.widgets.fill import fill_gesture
from chrome_agent.actions.widgets.select import SelectNativeOption, custom_select_gesture
from chrome_agent.actions.widgets.text_field import Fill
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.frame import Frame
from chrome_agent.page.targets import Target
from chrome_agent.secrets.hosts import HostPattern

_BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1", "checked"), True),
    **dict.fromkeys(("false", "no", "off", "0", "unchecked", ""), False),
}


class FormEntry(NamedTuple):
    target: Target
    value: str | bool | list[str]
    secret: bool = False
    # The hosts that a fetched secret is confined to.
    only_on: Sequence[HostPattern] = ()


class FillForm(Gesture):
    intent = "set_value"
    _frame: Frame

    def __init__(self, entries: Sequence[FormEntry], commit: Commit = "auto") -> None:
        self._commit = commit
        self._entries = entries
        self._steps: list[SetValueGesture] = []
        self._sent_count = 0
        self._stopped = False
        self.message_prefix = f"Filled {len(entries)} field{'s' if len(entries) > 1 else ''}"

    async def prepare(self, action: Action) -> bool:
        """Check every field up to the first choice, since a choice may be what reveals or enables the rest."""
        action.page.secrets.add(str(entry.value) for entry in self._entries if entry.secret)
        self._frame, choice_made = action.page_context.frame, False
        for index, entry in enumerate(self._entries):
            if index and entry.target.within:
                # A field that is waited for may be waiting for those before it.
                break
            try:
                step = await self._gesture_for(action, entry)
                sending = await step.prepare(action)
            except Failure as failure:
                if choice_made and failure.code in ("not_found", "not_actionable"):
                    break
                raise _with_field_number(failure, index, 0) from None
            action.document = action.document if index else step.element.document
            choice_made = choice_made or (sending and not isinstance(step, Fill))
        self._reset(action)
        return True

    async def continue_after_dialog(self, action: Action) -> None:
        """Set the fields that a dialog kept waiting."""
        if len(self._steps) < len(self._entries) and not self._stopped:
            await settle_step(action)
            if not action.document_replaced:
                self._reset(action)
                await self.dispatch(action)

    async def dispatch(self, action: Action) -> None:
        input_state = action.input
        for index in range(len(self._steps), len(self._entries)):
            try:
                step = await self._gesture_for(action, self._entries[index])
                sending = await step.prepare(action)
                # Record the step before dispatching it, since a dialog may interrupt it.
                self._steps.append(step)
                if sending:
                    self._sent_count += 1
                    await step.dispatch(action)
                    if not isinstance(step, Fill) and index + 1 < len(self._entries):
                        await settle_step(action)
            except Failure as failure:
                action.page_context.input_sent = self._sent_count > 0
                raise _with_field_number(failure, index, index) from None
            if (
                input_state.delivery in ("intercepted", "off_target", "not_settled")
                or action.document_replaced
            ):
                # `not_settled` would say that nothing was sent.
                input_state.delivery = (
                    "off_target" if input_state.delivery == "not_settled" else input_state.delivery
                )
                self.message_prefix, self._stopped = (
                    f"Stopped at field {index + 1} of {len(self._entries)}",
                    True,
                )
                break
            self._reset(action)
        input_state.already_satisfied = not self._sent_count and input_state.delivery is None
        input_state.dispatched = self._sent_count > 0

    async def read_back(self, action: Action) -> ReadBack:
        fields = [await step.read_back(action) for step in self._steps]
        outcomes = [field.outcome for field in fields if field.outcome]
        return ReadBack(
            values=tuple(value for field in fields for value in field.values),
            outcome=next((each for each in outcomes if each != "kept"), "kept") if outcomes else None,
            control_gone=any(field.control_gone for field in fields),
        )

    def _reset(self, action: Action) -> None:
        """Clear the last field's result, so that it is not taken for the next one's or the whole form's."""
        action.input.already_satisfied, action.input.delivery, action.input.interceptor = False, None, None
        action.read_back = ReadBack()

    async def _gesture_for(self, action: Action, entry: FormEntry) -> SetValueGesture:
        page_context, value = replace(action.page_context, frame=self._frame), entry.value
        element = await targets.locate(page_context, entry.target, "set")
        field = await field_at(element)
        # Enter may submit the form, so it is kept for the last field.
        commit = "auto" if self._commit == "enter" and entry is not self._entries[-1] else self._commit
        if entry.only_on:
            return await fill_gesture(
                action.page_context, element, str(value), secret=True, only_on=entry.only_on, commit=commit
            )
        if field.kind == "check":
            checked = value if isinstance(value, bool) else _BOOLEAN_WORDS.get(str(value).lower())
            if checked is None:
                raise Failure("bad_request", f"{field.element.uid} is a checkbox.", "Give it true or false.")
            return SetChecked(field, checked)
        text = str(value).lower() if isinstance(value, bool) else value
        if field.kind == "select":
            return SelectNativeOption(field._replace(secret=field.secret or entry.secret), text)
        # Emptying an autocomplete chooses nothing, and a secret is never looked up in a list.
        plain = field.kind == "text" and (text == "" or entry.secret or field.secret)
        if not plain and (
            custom := await custom_select_gesture(element, field, text, None, allow_free_text=True)
        ):
            return custom
        if isinstance(text, list):
            raise field.wrong_kind_error("select")
        return await fill_gesture(
            action.page_context, element, text, secret=entry.secret, only_on=(), commit=commit
        )


def _with_field_number(failure: Failure, index: int, done: int) -> Failure:
    if type(failure) is Failure:
        failure.error = f"Field {index + 1}: {failure.error}" + (
            f" The {done} before it were set." if done else ""
        )
    return failure
