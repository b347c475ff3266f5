"""One named tab: its sessions, and everything that is kept about it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from chrome_agent.cdp.connection import CdpError, Session, disconnected
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.page import parts
from chrome_agent.page.dialogs import DialogManager
from chrome_agent.page.frame import OBJECT_GROUP
from chrome_agent.page.frame_manager import FrameManager, frame_crash
from chrome_agent.page.interception import RequestInterceptor
from chrome_agent.page.lease import Lease
from chrome_agent.page.network_manager import NetworkManager
from chrome_agent.page.options import PageOptions
from chrome_agent.page.uid_allocator import UidAllocator
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import DownloadInfo

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action
    from chrome_agent.actions.late import UnfinishedAction
    from chrome_agent.page.page_manager import PageManager

P = TypeVar("P", bound=parts.PageFeature)
log = logging.getLogger(__name__)

# A renderer that takes longer than this over a trivial call is stuck in a script.
_PING = 0.25
_RELEASE_EVERY = 16


class Page:
    def __init__(self, pages: "PageManager", name: str, target: str, session: Session, lease: Lease) -> None:
        self.pages = pages
        self.name = name
        self.target = target
        self.session = session
        self.lease = lease
        self.folder = pages.chrome.profile.page_folder(name)
        self.sessions: list[Session] = []
        self.stealth = False
        self.closed = False
        self.crashed = False
        # Why the page cannot answer for now, such as a debugger's pause.
        self.blocked_by: Callable[[], Failure] | None = None

        self.uids = UidAllocator(self.folder)
        self.secrets: Secrets = pages.secrets
        self.frames = FrameManager(self)
        self.network = NetworkManager(self)
        self.dialogs = DialogManager(self)
        self.interception = RequestInterceptor(self)
        # With the time of each, for the action that may have caused it.
        self.popups: deque[tuple[float, Page]] = deque(maxlen=20)
        self.downloads: deque[tuple[float, DownloadInfo]] = deque(maxlen=20)
        self.last_window_request = (0.0, "")
        # What `diff` compares with.
        self.last_snapshot: SnapshotNode | None = None
        self.unfinished: list[UnfinishedAction] = []
        # The action that a dialog interrupted.
        self.suspended: Action | None = None

        self._commands = 0
        self._screencasting = False
        self._features = {kind: kind(self) for kind in pages.features}
        self._waiters: set[asyncio.Future[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._setup_calls: list[asyncio.Future[Json]] = []

    def feature(self, kind: type[P]) -> P:
        return cast(P, self._features[kind])

    def start(self, *, stealth: bool) -> None:
        """Set the session up. Nothing is awaited, since a new popup answers only once it is resumed."""
        self.stealth = stealth
        self.dialogs.listen(self.session)
        self.session.on("Inspector.targetCrashed", self._crashed)
        self.session.on("Inspector.targetReloadedAfterCrash", lambda _: setattr(self, "crashed", False))
        self._setup_calls = [
            self.session.send("Inspector.enable"),
            # Without this a background tab gets no frames, and input takes seconds.
            self.session.send("Emulation.setFocusEmulationEnabled", enabled=True),
            *self._attach(self.session),
        ]

    def keep_rendering(self) -> None:
        """A tab that is not in front drops to one frame a second, unless something is capturing it."""
        if not self._screencasting:
            self._screencasting = True
            self.session.send("Page.startScreencast", everyNthFrame=2**30, maxWidth=1, maxHeight=1)

    async def wait_for_setup(self) -> None:
        while self._setup_calls and not (self.crashed or self.dialogs.open):
            with suppress(CdpError, Failure):
                await asyncio.shield(self._setup_calls[0])
            self._setup_calls.pop(0)

    async def prepare(self, options: PageOptions) -> None:
        """Before each command."""
        for part in self._features.values():
            await part.prepare(options)

    def reload_stored_state(self) -> None:
        """Another process has used the page, so what is stored about it may be newer than what we hold."""
        self.uids.reload()
        self.unfinished.clear()
        for frame in self.frames:
            frame.drop_document()
        for part in self._features.values():
            part.reload()

    def raise_if_blocked(self) -> None:
        """Raise if the page cannot answer."""
        if self.session.connection.closed:
            raise disconnected()
        if self.closed:
            raise closed(self.name)
        if self.crashed:
            raise _crash()
        if self.dialogs.open:
            raise self.dialogs.blocked_failure()
        if self.blocked_by:
            raise self.blocked_by()

    def wake_waiters(self) -> None:
        """Wake whoever is in `until` or `pause`."""
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def wait_for_event(self, seconds: float) -> None:
        """Sleep until something happens in the page, at most this long."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.add(waiter)
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            self._waiters.discard(waiter)
        self.raise_if_blocked()

    async def wait_until(self, holds: Callable[[], object], deadline: float) -> bool:
        """Wait for a condition that the page's events change. False at the deadline."""
        while not holds():
            self.raise_if_blocked()
            if (left := deadline - time.monotonic()) <= 0:
                return False
            await self.wait_for_event(min(left, 0.1))
        return True

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` beside the commands, until it ends or the page does."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)

    def fail_pending_calls(
        self, failure: Callable[[], Failure], sessions: Iterable[Session] | None = None
    ) -> None:
        """Stop waiting for answers that the page cannot give."""
        for session in sessions or self.sessions:
            session.fail_pending(lambda _: failure())
        self.wake_waiters()

    def release_objects(self) -> None:
        """After each command. Letting go of its remote objects takes a call, so that is done now and then."""
        self._commands += 1
        if not self.crashed and self._commands % _RELEASE_EVERY == 0:
            for session in self.sessions:
                session.send("Runtime.releaseObjectGroup", objectGroup=OBJECT_GROUP)

    async def recover_from_hang(self, patience: float = _PING) -> Literal["fine", "freed", "stuck"]:
        """End any script that has the page stuck. That works only from a session older than the script."""
        if self.closed or self.crashed or self.dialogs.open or self.blocked_by:
            return "fine"
        if self.frames.main.next_loader or self._setup_calls:
            # Chrome holds every call to the page until its navigation ends.
            await asyncio.wait([self.session.send("Page.stopLoading")], timeout=_PING)
        pings = {session: session.send("Runtime.getIsolateId") for session in self.sessions}
        await asyncio.wait(pings.values(), timeout=patience)
        stuck = [session for session, ping in pings.items() if not ping.done()]
        for session in stuck:
            session.send("Runtime.terminateExecution")
        if not stuck:
            return "fine"
        _, silent = await asyncio.wait(pings.values(), timeout=4 * _PING)
        return "stuck" if silent else "freed"

    def dispose(self) -> None:
        """The tab or the connection is gone."""
        self.closed = True
        for task in self._tasks:
            task.cancel()
        for part in self._features.values():
            part.dispose()
        self.wake_waiters()

    def _attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        self.sessions.append(session)
        session.on("Target.attachedToTarget", self._frame_attached)
        session.on("Target.detachedFromTarget", self._frame_detached)
        session.on(
            "Page.windowOpen", lambda event: setattr(self, "window_asked", (time.monotonic(), event["url"]))
        )
        bundles = scripts.bundles()
        install = "Page.addScriptToEvaluateOnNewDocument"
        calls = [
            *self.frames.attach(session),
            *self.network.attach(session),
            *self.interception.attach(session),
            session.send(install, source=bundles.probe, worldName=bundles.world),
            *([] if self.stealth else [session.send(install, source=bundles.tracker)]),
            *(call for part in self._features.values() for call in part.attach(session)),
            session.send(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=True,
                flatten=True,
                # A worker waits for us whether or not we ask for it, so it has to be met too.
                filter=[{"type": "service_worker", "exclude": True}, {}],
            ),
        ]
        session.send("Runtime.runIfWaitingForDebugger")
        return calls

    def _frame_attached(self, event: Json) -> None:
        session = self.session.connection.session(event["sessionId"])
        if event["targetInfo"]["type"] != "iframe":
            for part in self._features.values():
                part.attach_worker(session)
            session.send("Runtime.runIfWaitingForDebugger")
            return
        session.on("Inspector.targetCrashed", lambda _: self._frame_crashed(session))
        calls = self._attach(session)
        if self._setup_calls and not event["waitingForDebugger"]:
            self._setup_calls += calls

    def _frame_crashed(self, session: Session) -> None:
        for frame in self.frames:
            if frame.session is session:
                frame.crashed = True
                frame.drop_document()
        self.fail_pending_calls(frame_crash, [session])

    def _frame_detached(self, event: Json) -> None:
        self.sessions = [session for session in self.sessions if session.id != event["sessionId"]]
        self.wake_waiters()

    def _crashed(self, _: Json) -> None:
        self.crashed = True
        self.dialogs.open = None
        for frame in self.frames:
            frame.drop_document()
            frame.navigation_ended()
        self.fail_pending_calls(_crash)

    def _task_ended(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, CdpError | Failure):
            log.error("a task of page %s failed", self.name, exc_info=error)


def closed(name: str) -> Failure:
    return Failure(
        "not_found", f"Page {name!r} has been closed.", "Run goto to open it again; tabs lists the rest."
    )


def _crash() -> Failure:
    return Failure(
        "page_crashed", "The page's renderer crashed or was killed.", "Run goto or reload to bring it back."
    )
