"""The one path of every action: resolve, check, arm, dispatch, settle, gather evidence, classify."""

import asyncio
import time
from contextlib import suppress

import msgspec

from chrome_agent.actions import collect, late, requests, settle
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.report_builder import conclude
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page import navigation
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Document
from chrome_agent.page.frame_manager import Frame
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.reading import read
from chrome_agent.snapshot.delta import ChangeCounts, delta, overview
from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Control, DownloadInfo, Evidence, OpenedPage, ValueCheck
from chrome_agent.verdict.report import ActionReport, FocusChange
from chrome_agent.verdict.rules import VerdictRule, classify

# Verdicts that say nothing readable changed. Before one is given, the page is watched longer and read whole.
_NOTHING_SEEN = frozenset(
    (
        "request_sent",
        "dialog_answered",
        "style_only",
        "unattributed_change",
        "delivered_no_change",
        "identical_tree",
    )
)
# Without the tracker, how long a page is watched before acting, to learn what changes by itself.
_SAMPLE = 0.35
# How many hidden frames are followed, and how long each has to answer.
_HIDDEN_FRAMES = 12
_HIDDEN_PATIENCE = 1.0


class Action:
    # Where the input goes. A gesture with no element may set it.
    document: Document

    def __init__(self, page_context: PageCommandContext, gesture: Gesture) -> None:
        self.page_context = page_context
        self.page = page_context.page
        self.gesture = gesture
        self.evidence = Evidence(reporting=page_context.options.verdict != "off")
        self.started = self.last_input = time.monotonic()
        self.before: SnapshotNode | None = None
        self.after: SnapshotNode | None = None
        self.shown: list[Change] = []
        self.counts: ChangeCounts | None = None
        self.values: list[ValueCheck] = []
        self.heard = False
        self.focus: FocusChange | None = None
        self.url: str | None = None
        self.navigation: navigation.NavigationResult | None = None
        self.subject: Control | None = None
        self._watches: dict[Document, int] = {}
        self._loaders: dict[str, str] = {}

    @classmethod
    def without_baseline(cls, page_context: PageCommandContext, gesture: Gesture) -> "Action":
        """For a page that cannot be asked anything until the gesture is done. The last read is the baseline."""
        action, main = cls(page_context, gesture), page_context.page.frames.main
        action.document = main.current_document or Document(main)
        action.before = action.document.snapshot.root
        action._loaders = {main.id: main.loader}
        return action

    async def run(self) -> ActionReport:
        page, gesture = self.page, self.gesture
        self.document = await page.frames.main.document()
        if self.evidence.reporting:
            await self._warm_up()
        sending = await gesture.prepare(self)
        if self.page_context.late_review_deferred:
            await late.review(self.page_context)
        if gesture.element:
            self.document = gesture.element.document
        try:
            if sending and self.evidence.reporting:
                await self._arm()
            if top := page.frames.main.current_document:
                self.page_context.snapshot_before = self.page_context.snapshot_before or top.snapshot.root
            if gesture.element:
                self.subject = self.document.control(gesture.element.node)
            if sending:
                self._loaders = {frame.id: frame.loader for frame in self.document.frame.self_and_ancestors()}
                self.evidence.page_url = self.document.frame.url
                self.started = time.monotonic()
                await self._dispatch_and_observe(gesture)
        except BaseException:
            self.close(keep=False)
            raise
        return conclude(self)

    async def resume(self, page_context: PageCommandContext, answer: Gesture) -> ActionReport:
        """Go on after the dialog that interrupted it, which `answer` closes."""
        self.page_context, self.evidence.dialog_open, self.evidence.dialogs = page_context, False, []
        try:
            await self._dispatch_and_observe(answer)
        except BaseException:
            self.close(keep=False)
            raise
        report = conclude(self)
        report.message = answer.verb
        return report

    @property
    def navigating(self) -> bool:
        """Whether the document that got the input is being navigated away from."""
        return any(frame.navigating for frame in self.document.frame.self_and_ancestors())

    @property
    def document_replaced(self) -> bool:
        return any(
            frame.loader != self._loaders[frame.id] for frame in self.document.frame.self_and_ancestors()
        )

    def watches(self) -> list[tuple[Document, int]]:
        return [(document, id) for document, id in self._watches.items() if not document.gone]

    def popups(self) -> list[Page]:
        return [popup for moment, popup in self.page.popups if moment >= self.started]

    def download(self) -> DownloadInfo | None:
        pages = [self.page, *self.popups()]
        return next(
            (each for page in pages for moment, each in page.downloads if moment >= self.started), None
        )

    async def settle(self) -> None:
        """For a gesture of several steps: wait for what the steps so far have started."""
        self.last_input = time.monotonic()
        await settle.settle(self, patient=False)

    def close(self, *, keep: bool) -> None:
        """Stop watching. With `keep`, the probes go on telling this action's work from the rest."""
        for document, id in self.watches():
            with suppress(Failure):
                document.call("close", id, keep)
        if not keep:
            self._watches.clear()

    def row(self) -> VerdictRule:
        evidence = self.evidence
        evidence.dialogs += self.page.dialogs.take_unreported()
        evidence.download = self.download()
        evidence.opened = [
            OpenedPage(
                page=popup.name,
                url=popup.frames.main.url or self.page.last_window_request[1],
                closed=popup.closed,
            )
            for popup in self.popups()
            # A link to a file opens a tab only to close it again.
            if not (evidence.download and popup.frames.main.url in ("", "about:blank"))
        ]
        alerts = [dialog.message for dialog in evidence.dialogs if dialog.type == "alert"]
        evidence.alerts = list(dict.fromkeys(evidence.alerts + alerts))
        return classify(evidence)

    def delta(self) -> str | None:
        budget, scrub = self.page_context.options.budget, self.page.secrets.scrub
        if self.evidence.navigated:
            return overview(self.after, budget, scrub) if self.after else None
        return None if self.counts is None else delta(self.shown, budget, scrub)

    async def _warm_up(self) -> None:
        """Slow reading comes before aiming, which it would make stale."""
        if not self.document.mirror.in_sync:
            await read(self.page.frames.main)
        while (
            not self.document.tracked and (left := self.document.opened_at + _SAMPLE - time.monotonic()) > 0
        ):
            await self.page.wait_for_event(left)

    async def _arm(self) -> None:
        async def arm(document: Document, everything: bool) -> Json:
            primary = document is self.document
            manner = {"primary": primary, "hovering": self.gesture.hovering}
            expected = self.gesture.pointer_expectation(self) if primary else ()
            armed = await document.call("arm", document.mirror.reader, everything, manner, *expected)
            self._watches[document] = armed["id"]
            drained: Json = armed["drained"]
            return drained

        self.before = await read(self.page.frames.main, ask=arm)
        if self.document not in self._watches:
            # Its frame is hidden from the tree, so the read passed it by.
            self.document.mirror.in_sync = False
            await arm(self.document, True)
        shown = {document.frame for document in self._watches}
        hidden = [each for each in self.page.frames if each not in shown and each.is_responsive]
        await asyncio.gather(*map(self._arm_hidden, hidden[:_HIDDEN_FRAMES]))

    async def _arm_hidden(self, frame: Frame) -> None:
        """A payment or a sign-in is often carried out by a frame that nobody sees."""
        try:
            async with asyncio.timeout(_HIDDEN_PATIENCE):
                if (document := await frame.document()).tracked:
                    self._watches[document] = (await document.call("arm", None, False, {}))["id"]
        except TimeoutError:
            frame.hung_loader = frame.loader
        except (Failure, CdpError):
            self.page.raise_if_blocked()

    async def _dispatch_and_observe(self, gesture: Gesture) -> None:
        page, evidence = self.page, self.evidence
        self.page_context.input_sent = evidence.dispatched = True
        try:
            try:
                await gesture.dispatch(self)
            except (DocumentGone, CdpError):
                # The input itself may be what took the document away.
                await page.wait_until(self._document_left, time.monotonic() + 0.5)
                if not self._document_left():
                    raise
            self.last_input = time.monotonic()
            await self._observe()
        except (Failure, CdpError) as error:
            if page.dialogs.open:
                evidence.dialog_open = True
            elif page.closed and not page.session.connection.closed:
                evidence.closed = True
            elif isinstance(error, DocumentGone | CdpError):
                evidence.unreadable = "read_failed"
            else:
                raise

    def _document_left(self) -> bool:
        return self.navigating or self.document_replaced or self.document.frame.detached

    async def _observe(self) -> None:
        evidence = self.evidence
        patient = False
        while True:
            try:
                drained = None
                if evidence.reporting:
                    drained = await settle.settle(self, patient=patient, draining=not patient)
                else:
                    await self.page.wait_until(lambda: not self.navigating, self.page_context.deadline + 1)
                evidence.observed_ms = round((time.monotonic() - self.last_input) * 1000)
                if self.document_replaced:
                    return await self.read_new_document()
                if not evidence.reporting:
                    return None
                await collect.gather(self, everything=patient, drained=drained, reading_back=True)
                if not self.document.gone:
                    await self.gesture.read_back(self)
                    evidence.unheard |= (
                        self.gesture.fires_input_event
                        and not self.heard
                        and not self.document.scripts_disabled
                    )
            except DocumentGone:
                await self.page.wait_until(self._document_left, time.monotonic() + 0.5)
                if not self._document_left():
                    raise
                continue
            if self.navigating or self.document_replaced:
                continue
            if patient or self.row().reason not in _NOTHING_SEEN:
                return None
            patient = True

    async def read_new_document(self) -> None:
        """The document was replaced: wait for the new one and read it."""
        frame = [
            each for each in self.document.frame.self_and_ancestors() if each.loader != self._loaders[each.id]
        ][-1]
        first = next(
            (
                each
                for each in self.page.network.since(self.started)
                if each.type == "Document" and each.frame == frame.id
            ),
            None,
        )
        requested = first.url + first.request.get("urlFragment", "") if first else frame.url
        evidence = self.evidence
        evidence.navigated, evidence.pending, evidence.unheard = True, [], False
        if self.document.tracked:
            evidence.requests = [each for each in requests.in_window(self) if each.method != "GET"]
        while True:
            self.navigation = await navigation.arrive(frame, requested, self.page_context.deadline)
            try:
                self.after = await read(frame) if evidence.reporting and not self.navigation.error else None
                break
            except DocumentGone:
                await self.page.wait_for_event(0.01)
        self.url = self.page.frames.main.url if frame.parent is None else None
        self.counts = ChangeCounts(added=self.after.size if self.after else 0, document_changed=True)
        evidence.observed_ms = round((time.monotonic() - self.last_input) * 1000)


async def perform(page_context: PageCommandContext, gesture: Gesture) -> ActionReport:
    """Raises `intercepted` when the gesture was held back under `guard` or `refuse`."""
    report = await Action(page_context, gesture).run()
    if report.verdict == "intercepted" and not report.dispatched:
        page_context.input_sent = False
        raise Failure(
            "intercepted",
            "Another element covers the target, so the page got no input.",
            "Get it out of the way (see intercepted_by), then act again.",
            **msgspec.to_builtins(report),
        )
    return report
