"""Answering a dialog that was held open."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.runner import resume
from chrome_agent.actions.unfinished import UnfinishedActions
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Document
from chrome_agent.verdict.report import ActionReport


class AnswerDialog(Gesture):
    def __init__(self, accept: bool, text: str | None, interrupted: Gesture | None) -> None:
        self._accept, self._text, self._interrupted = accept, text, interrupted
        self.message_prefix = "Accepted the dialog" if accept else "Dismissed the dialog"

    async def dispatch(self, action: Action) -> None:
        await action.page.dialogs.answer(self._accept, self._text)
        if self._interrupted:
            await self._interrupted.continue_after_dialog(action)


async def answer_dialog(page_context: PageCommandContext, accept: bool, text: str | None) -> ActionReport:
    """The report is that of the action which the dialog interrupted, if there is one."""
    page = page_context.page
    if not page.dialogs.open:
        raise Failure(
            "not_found", "No dialog is open.", "Dialogs wait for an answer only under --dialog manual."
        )
    page.dialogs.take_unreported()
    unfinished = page.feature(UnfinishedActions)
    suspended, unfinished.suspended = unfinished.suspended, None
    gesture = AnswerDialog(accept, text, suspended.gesture if suspended else None)
    if suspended:
        suspended.action.page_context = page_context
        return await resume(suspended.action, suspended.gesture, gesture)
    # The page answers no call while the dialog is open, so its last snapshot has to be the baseline.
    action = Action(page_context, page.frames.main.current_document or Document(page.frames.main))
    action.before = action.document.snapshot.root
    action.remember_documents()
    return await resume(action, gesture, gesture)
