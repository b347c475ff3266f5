"""A named page: a tab with its frames, network traffic and features."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, TypeVar, cast

from chrome_agent.browser.chrome import Chrome
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.page.execution_context import OBJECT_GROUP
from chrome_agent.page.frame import frame_crashed
from chrome_agent.page.frame_manager import FrameManager
from chrome_agent.page.interception import RequestInterceptor
from chrome_agent.page.lease import Lease
from chrome_agent.page.network_manager import NetworkManager
from chrome_agent.page.options import PageOptions
from chrome_agent.page.tab import Tab, page_crashed
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import DownloadInfo

# A renderer that takes longer than this over a trivial call is stuck in a script.
_PING_TIMEOUT_S = 0.25
_RELEASE_EVERY = 16


class PageFeature:
    """State that a feature keeps for as long as a page lives. `features/registry.py` lists them all."""

    def __init__(self, page: "Page") -> None:
        self.page = page

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        """Set up the tab's session, or a cross-site frame's, before its scripts run. Send calls; do not await."""
        return ()

    def attach_worker(self, session: Session) -> None:
        """Set up a worker that the page starts, before its script runs. Send calls; do not await."""

    async def prepare(self, options: PageOptions) -> None:
        """Called before each command on the page."""

    def reload(self) -> None:
        """Called when another process has used the page, and may have changed the files in its folder."""

    def inherit_from(self, target: str) -> None:
        """Take over the stored state of the tab `target`, which this one replaces after a browser restart."""

    def dispose(self) -> None:
        """Called when the tab or the connection is gone."""


F = TypeVar("F", bound=PageFeature)


class Page(Tab):
    def __init__(
        self,
        name: str,
        target: str,
        session: Session,
        *,
        chrome: Chrome,
        lease: Lease,
        secrets: Secrets,
        features: Sequence[type[PageFeature]],
        open_pages: Mapping[str, "Page"],
    ) -> None:
        super().__init__(name, target, session, lease, chrome.profile.page_folder(name), secrets)
        self.chrome = chrome
        # Every page that this engine has open in the browser, by name.
        self.open_pages = open_pages
        self.stealth = False
        self.frames = FrameManager(self)
        self.network = NetworkManager(self, self.frames)
        self.interception = RequestInterceptor(self)
        # Each with the time that it began, so that an action can tell which it may have caused.
        self.popups: deque[tuple[float, Page]] = deque(maxlen=20)
        self.downloads: deque[tuple[float, DownloadInfo]] = deque(maxlen=20)
        # The snapshot that `diff` compares with.
        self.last_snapshot: SnapshotNode | None = None
        self._commands = 0
        self._screencasting = False
        self._setup_calls: list[asyncio.Future[Json]] = []
        self._features = {kind: kind(self) for kind in features}

    def feature(self, kind: type[F]) -> F:
        return cast(F, self._features[kind])

    def start(self, *, stealth: bool) -> None:
        """Set the session up. Nothing is awaited, since a new popup answers only once it is resumed."""
        self.stealth = stealth
        self.dialogs.listen()
        self.session.on("Inspector.targetCrashed", self._on_crashed)
        self.session.on("Inspector.targetReloadedAfterCrash", lambda _: setattr(self, "crashed", False))
        self._setup_calls = [
            self.session.send("Inspector.enable"),
            # Without this a background tab gets no frames, and input takes seconds.
            self.session.send("Emulation.setFocusEmulationEnabled", enabled=True),
            *self._attach(self.session),
        ]

    def keep_rendering(self) -> None:
        """Start a screencast that sends no frames. Without one, a background tab drops to a frame a second."""
        if not self._screencasting:
            self._screencasting = True
            self.session.send("Page.startScreencast", everyNthFrame=2**30, maxWidth=1, maxHeight=1)

    async def wait_for_setup(self) -> None:
        while self._setup_calls and not (self.crashed or self.dialogs.open):
            with suppress(CdpError, Failure):
                await asyncio.shield(self._setup_calls[0])
            self._setup_calls.pop(0)

    async def prepare(self, options: PageOptions) -> None:
        """Bring each feature in line with the options of the command that is about to run."""
        for feature in self._features.values():
            await feature.prepare(options)

    def reload_stored_state(self) -> None:
        """Another process has used the page, so what is stored about it may be newer than what we hold."""
        self.uids.reload()
        for frame in self.frames:
            frame.drop_document()
        for feature in self._features.values():
            feature.reload()

    def release_objects(self) -> None:
        """Called after each command. Releasing remote objects takes a call, so it is done only now and then."""
        self._commands += 1
        if not self.crashed and self._commands % _RELEASE_EVERY == 0:
            for session in self.sessions:
                session.send("Runtime.releaseObjectGroup", objectGroup=OBJECT_GROUP)

    async def recover_from_hang(
        self, timeout_s: float = _PING_TIMEOUT_S
    ) -> Literal["responsive", "recovered", "stuck"]:
        """End any script that has the page stuck. That works only from a session older than the script."""
        if self.closed or self.crashed or self.dialogs.open or self.blocked_by:
            return "responsive"
        if self.frames.main.next_loader or self._setup_calls:
            # Chrome holds every call to the page until its navigation ends.
            await asyncio.wait([self.session.send("Page.stopLoading")], timeout=_PING_TIMEOUT_S)
        pings = {session: session.send("Runtime.getIsolateId") for session in self.sessions}
        await asyncio.wait(pings.values(), timeout=timeout_s)
        stuck = [session for session, ping in pings.items() if not ping.done()]
        for session in stuck:
            session.send("Runtime.terminateExecution")
        if not stuck:
            return "responsive"
        _, silent = await asyncio.wait(pings.values(), timeout=4 * _PING_TIMEOUT_S)
        return "stuck" if silent else "recovered"

    def attach_worker(self, session: Session, kind: str) -> None:
        """Set up a worker or a worklet. The caller resumes it."""
        if kind.endswith("worker"):
            self.network.attach(session, worker=kind)
        if kind == "service_worker":
            # A service worker that was stopped waits again each time that it starts.
            session.on(
                "Inspector.targetReloadedAfterCrash",
                lambda _: session.send("Runtime.runIfWaitingForDebugger"),
            )
        for feature in self._features.values():
            feature.attach_worker(session)

    def dispose(self) -> None:
        super().dispose()
        for feature in self._features.values():
            feature.dispose()

    def _attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        self.sessions.append(session)
        session.on("Target.attachedToTarget", self._on_target_attached)
        session.on("Target.detachedFromTarget", self._on_target_detached)
        session.on(
            "Page.windowOpen",
            lambda event: setattr(self, "last_window_request", (time.monotonic(), event["url"])),
        )
        bundles = scripts.bundles()
        install = "Page.addScriptToEvaluateOnNewDocument"
        calls = [
            *self.frames.attach(session),
            *self.network.attach(session),
            *self.interception.attach(session),
            session.send(install, source=bundles.probe, worldName=bundles.world),
            *([] if self.stealth else [session.send(install, source=bundles.tracker)]),
            *(call for feature in self._features.values() for call in feature.attach(session)),
            session.send(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=True,
                flatten=True,
                # Frames, workers, and the service workers of the page's origins.
                filter=[{}],
            ),
        ]
        session.send("Runtime.runIfWaitingForDebugger")
        return calls

    def _on_target_attached(self, event: Json) -> None:
        session = self.session.connection.session(event["sessionId"])
        if (kind := event["targetInfo"]["type"]) != "iframe":
            self.attach_worker(session, kind)
            session.send("Runtime.runIfWaitingForDebugger")
            return
        session.on("Inspector.targetCrashed", lambda _: self._on_frame_crashed(session))
        calls = self._attach(session)
        if self._setup_calls and not event["waitingForDebugger"]:
            self._setup_calls += calls

    def _on_frame_crashed(self, session: Session) -> None:
        for frame in self.frames:
            if frame.session is session:
                frame.crashed = True
                frame.drop_document()
        self.fail_pending_calls(frame_crashed, [session])

    def _on_target_detached(self, event: Json) -> None:
        # The frames inside that one go with it, and may get no event of their own.
        gone = self.session.connection.sessions_under(event["sessionId"])
        self.sessions = [session for session in self.sessions if session.id not in gone]
        self.wake_waiters()

    def _on_crashed(self, _: Json) -> None:
        self.crashed = True
        self.dialogs.open = None
        for frame in self.frames:
            frame.drop_document()
            frame.navigation_ended()
        self.fail_pending_calls(page_crashed)
