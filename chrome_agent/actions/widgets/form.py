"""Several controls set in one action."""

from collections.abc import Sequence
from typing import NamedTuple

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, field_at
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.checkbox import SetChecked
from chrome_agent.actions.widgets.select import SelectNativeOption, custom_selection
from chrome_agent.actions.widgets.text_field import Fill
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.frame import Frame
from chrome_agent.page.targets import Target
from chrome_agent.secrets.hosts import HostPattern

_TRUTH = {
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
    _frame: Frame

    def __init__(self, entries: Sequence[FormEntry]) -> None:
        self._entries = entries
        self._done: list[SetValueGesture] = []
        self._sent = 0
        self._stopped = False
        self.verb = f"Filled {len(entries)} field{'s' if len(entries) > 1 else ''}"

    async def prepare(self, action: Action) -> bool:
        """Check every field up to the first choice, since a choice may be what reveals or enables the rest."""
        action.page.secrets.add(str(entry.value) for entry in self._entries if entry.secret)
        self._frame, chosen = action.page_context.frame, False
        for at, entry in enumerate(self._entries):
            try:
                step = await self._step(action, entry)
                sending = await step.prepare(action)
            except Failure as failure:
                if chosen and failure.code in ("not_found", "not_actionable"):
                    break
                raise _in_field(failure, at, 0) from None
            action.document = action.document if at else step.element.document
            chosen = chosen or (sending and not isinstance(step, Fill))
        self._reset(action)
        return True

    async def continue_after_dialog(self, action: Action) -> None:
        """Set the fields that a dialog kept waiting."""
        if len(self._done) < len(self._entries) and not self._stopped:
            await settle_step(action)
            if not action.document_replaced:
                self._reset(action)
                await self.dispatch(action)

    async def dispatch(self, action: Action) -> None:
        sent = action.input
        for at in range(len(self._done), len(self._entries)):
            try:
                step = await self._step(action, self._entries[at])
                sending = await step.prepare(action)
                # Counted first, since a dialog may cut it short.
                self._done.append(step)
                if sending:
                    self._sent += 1
                    await step.dispatch(action)
                    if not isinstance(step, Fill) and at + 1 < len(self._entries):
                        await settle_step(action)
            except Failure as failure:
                action.page_context.input_sent = self._sent > 0
                raise _in_field(failure, at, at) from None
            if sent.delivery in ("intercepted", "off_target", "not_settled") or action.document_replaced:
                # `not_settled` would say that nothing was sent.
                sent.delivery = "off_target" if sent.delivery == "not_settled" else sent.delivery
                self.verb, self._stopped = f"Stopped at field {at + 1} of {len(self._entries)}", True
                break
            self._reset(action)
        sent.already_satisfied = not self._sent and sent.delivery is None
        sent.dispatched = self._sent > 0

    async def read_back(self, action: Action) -> ReadBack:
        fields = [await step.read_back(action) for step in self._done]
        outcomes = [field.outcome for field in fields if field.outcome]
        return ReadBack(
            values=tuple(value for field in fields for value in field.values),
            outcome=next((each for each in outcomes if each != "kept"), "kept") if outcomes else None,
            control_gone=any(field.control_gone for field in fields),
        )

    def _reset(self, action: Action) -> None:
        """Forget what the last field left, so that it is not taken for the next one's or the whole form's."""
        action.input.already_satisfied, action.input.delivery, action.input.interceptor = False, None, None
        action.read_back = ReadBack()

    async def _step(self, action: Action, entry: FormEntry) -> SetValueGesture:
        element, value = await targets.resolve(self._frame, entry.target), entry.value
        field = await field_at(element)
        if entry.only_on:
            return Fill(field, str(value), only_on=entry.only_on)
        if field.kind == "check":
            wanted = value if isinstance(value, bool) else _TRUTH.get(str(value).lower())
            if wanted is None:
                raise Failure("bad_request", f"{field.element.uid} is a checkbox.", "Give it true or false.")
            return SetChecked(field, wanted)
        text = str(value).lower() if isinstance(value, bool) else value
        if field.kind == "select":
            return SelectNativeOption(field, text)
        # Emptying an autocomplete chooses nothing, and a secret is never looked up in a list.
        plain = field.kind == "text" and (text == "" or entry.secret or field.secret)
        if not plain and (custom := await custom_selection(element, field, text, None, or_text=True)):
            return custom
        if isinstance(text, list):
            raise field.wrong_kind("select")
        return Fill(field, text, secret=entry.secret)


def _in_field(failure: Failure, at: int, done: int) -> Failure:
    if type(failure) is Failure:
        failure.error = f"Field {at + 1}: {failure.error}" + (
            f" The {done} before it were set." if done else ""
        )
    return failure
