"""Answering a dialog that was held open."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.widgets.form import FillForm
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.verdict.report import ActionReport


class AnswerDialog(Gesture):
    def __init__(self, accept: bool, text: str | None) -> None:
        self._accept, self._text = accept, text
        self.verb = "Accepted the dialog" if accept else "Dismissed the dialog"

    async def dispatch(self, action: Action) -> None:
        await action.page.dialogs.answer(self._accept, self._text)
        if isinstance(action.gesture, FillForm):
            await action.gesture.continue_after_dialog(action)


async def answer(page_context: PageCommandContext, accept: bool, text: str | None) -> ActionReport:
    """The report is that of the action which the dialog interrupted, if there is one."""
    page = page_context.page
    if not page.dialogs.open:
        raise Failure(
            "not_found", "No dialog is open.", "Dialogs wait for an answer only under --dialog manual."
        )
    page.dialogs.take_unreported()
    gesture = AnswerDialog(accept, text)
    action, page.suspended = page.suspended or Action.without_baseline(page_context, gesture), None
    return await action.resume(page_context, gesture)
