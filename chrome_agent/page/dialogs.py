"""alert, confirm, prompt and leave-page prompts: answered by policy, or held for the dialog command."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Literal

import msgspec

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.page.lease import Lease
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import DialogInfo

DialogMode = Literal["accept", "dismiss", "manual"]


class DialogManager:
    def __init__(
        self, session: Session, lease: Lease, on_blocked: Callable[[Callable[[], Failure]], None]
    ) -> None:
        self._session = session
        self._lease = lease
        self._on_blocked = on_blocked
        # Called when an open dialog goes away without our answer.
        self.on_closed_elsewhere: Callable[[], None] = lambda: None
        self.policy: DialogMode = "accept"
        self.text: str | None = None
        self.open: DialogInfo | None = None
        # Dialogs that no reply has listed yet.
        self.unreported: deque[DialogInfo] = deque(maxlen=20)
        # Set during a navigation that will not leave the page, such as a download: its leave-page prompt is accepted.
        self.skip_beforeunload = False
        # `upload` is waiting for a file chooser.
        self.expecting_file_chooser = False
        self._default_prompt = ""

    def listen(self) -> None:
        self._session.on("Page.javascriptDialogOpening", self._on_opening)
        self._session.on("Page.javascriptDialogClosed", self._on_closed)

    def on_file_chooser_opened(self, _: Json) -> None:
        if not self.expecting_file_chooser and self._lease.is_owner:
            message = "The page asked for a file. Use upload on the same target."
            self.unreported.append(DialogInfo(type="file_chooser", message=message, answer="none"))

    def report_declined(self, type: str, message: str) -> None:
        """List a prompt of Chrome's own, such as for a permission, that was declined."""
        declined = DialogInfo(type=type, message=message, answer="dismiss")
        if self._lease.is_owner and declined not in self.unreported:
            self.unreported.append(declined)

    def take_unreported(self) -> list[DialogInfo]:
        dialogs = list(self.unreported)
        self.unreported.clear()
        return dialogs

    def blocked_failure(self) -> Failure:
        assert self.open
        return Failure(
            "dialog_open",
            f"The page is waiting on a dialog ({self.open.type}): {self.open.message!r}",
            "Answer it with dialog accept or dialog dismiss.",
        )

    async def answer(self, accept: bool, text: str | None) -> None:
        dialog, self.open = self.open, None
        assert dialog
        await self._answer(dialog, accept, text)

    def _answer(self, dialog: DialogInfo, accept: bool, text: str | None) -> Awaitable[Json]:
        self.unreported.append(
            DialogInfo(type=dialog.type, message=dialog.message, answer="accept" if accept else "dismiss")
        )
        prompt = self._default_prompt if text is None else text
        return self._session.send("Page.handleJavaScriptDialog", accept=accept, promptText=prompt)

    def _on_opening(self, event: Json) -> None:
        dialog = DialogInfo(type=event["type"], message=event["message"], answer="pending")
        self._default_prompt = event.get("defaultPrompt", "")
        is_owner = self._lease.is_owner
        if self.skip_beforeunload and dialog.type == "beforeunload":
            self._session.send("Page.handleJavaScriptDialog", accept=True)
            return
        if is_owner and self.policy != "manual":
            self._answer(dialog, self.policy == "accept", self.text)
            return
        self.open = dialog
        if is_owner:
            self.unreported.append(dialog)
        self._on_blocked(self.blocked_failure)

    def _on_closed(self, _: Json) -> None:
        if self.open:
            # Somebody else answered it, or the page was navigated away.
            self.open = None
            self.on_closed_elsewhere()


def set_prompt_rules(session: Session, **rules: object) -> "asyncio.Future[Json]":
    """Tell the probe, in this and later documents, which prompts to leave to Chrome."""
    return session.send(
        "Page.addScriptToEvaluateOnNewDocument",
        source=f"{scripts.expression('surroundings/prompt-rules')}({msgspec.json.encode(rules).decode()})",
        worldName=scripts.bundles().world,
        runImmediately=True,
    )
