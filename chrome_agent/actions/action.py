"""The state of one action, from its preparation to its last `late` report. `runner.py` has the steps."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from chrome_agent.actions.observations import InputState, PageChanges, ReadBack, WorkStatus
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Document, Element, Frame
from chrome_agent.page.navigation import NavigationResult
from chrome_agent.page.page import Page
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.verdict.evidence import Control, DialogInfo, DownloadInfo, RequestInfo
from chrome_agent.verdict.messages import JudgedMessage

if TYPE_CHECKING:
    from chrome_agent.injected import results


class Action:
    def __init__(self, page_context: PageCommandContext, document: Document) -> None:
        self.page_context = page_context
        self.page = page_context.page
        self.verdicts_on = page_context.options.verdict != "off"
        # Where the input goes. A gesture with no element may set it.
        self.document = document
        # The gesture's element, and its role and name before the input.
        self.element: Element | None = None
        self.control: Control | None = None
        self.page_url = ""
        self.started = self.last_input = time.monotonic()
        # When its reply was made.
        self.answered_at: float | None = None
        self.before: SnapshotNode | None = None
        self.after: SnapshotNode | None = None
        # The probe's id for its watch on this action, in each document.
        self.watch_ids: dict[Document, int] = {}
        self._loaders: dict[str, str] = {}

        # The latest result of each step.
        self.input = InputState()
        self.work = WorkStatus()
        # What came with the last status, if the page was asked nothing more.
        self.last_drained: results.DrainedChanges | None = None
        self.changes: PageChanges | None = None
        self.read_back = ReadBack()
        self.observed_ms = 0
        # How long typed text was watched before its field was left, which is the last input.
        self.observed_before_commit_ms = 0
        self.expectation_met = False
        self.dialogs: list[DialogInfo] = []
        # What kept the page from being read after the input.
        self.interruption: Literal["dialog_open", "closed", "read_failed"] | None = None
        # Set when the document is replaced. `navigation` follows once the new one can be used.
        self.navigated = False
        self.navigation: NavigationResult | None = None
        # The writes that the old document sent before it went.
        self.last_requests: tuple[RequestInfo, ...] | None = None
        # What the new document says, if it is the answer to a form or a write.
        self.new_messages: tuple[JudgedMessage, ...] = ()

    def remember_documents(self) -> None:
        """Note which documents are around the target now, for `replaced_frames` to compare with."""
        self._loaders = {frame.id: frame.loader for frame in self.document.frame.self_and_ancestors()}

    def replaced_frames(self) -> list[Frame]:
        """The target's frame and those around it that have a new document, innermost first."""
        frames = self.document.frame.self_and_ancestors()
        return [frame for frame in frames if frame.loader != self._loaders[frame.id]]

    @property
    def document_replaced(self) -> bool:
        return bool(self.replaced_frames())

    @property
    def navigating(self) -> bool:
        """Whether the document that got the input is being navigated away from."""
        return any(frame.navigating for frame in self.document.frame.self_and_ancestors())

    def watches(self) -> list[tuple[Document, int]]:
        return [(document, id) for document, id in self.watch_ids.items() if not document.gone]

    def stop_watching(self, *, follow_work: bool = False) -> None:
        """With `follow_work`, the probes go on telling this action's work from the rest."""
        for document, id in self.watches():
            with suppress(Failure):
                document.probe.close_watch(id, keep=follow_work)
        if not follow_work:
            self.watch_ids.clear()

    def popups(self) -> list[Page]:
        return [popup for moment, popup in self.page.popups if moment >= self.started]

    def download(self) -> DownloadInfo | None:
        pages = [self.page, *self.popups()]
        return next(
            (each for page in pages for moment, each in page.downloads if moment >= self.started), None
        )

    def take_dialogs(self) -> None:
        """Claim the dialogs that no reply has listed yet, so that this action's report lists them."""
        self.dialogs += self.page.dialogs.take_unreported()

    def stop_clock(self) -> None:
        self.observed_ms = round((time.monotonic() - self.last_input) * 1000)
