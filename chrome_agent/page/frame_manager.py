"""The page's frame tree, and how far each frame has loaded, maintained from Chrome's events."""

import asyncio
import time
from collections.abc import Iterator

from chrome_agent.cdp.connection import Session
from chrome_agent.page.frame import Frame, LoadState, ScheduledRefresh
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json

_NEW_TAB_GRACE_S = 3.0


def frame_url(info: Json) -> str:
    """The address of a Page.Frame. For Chrome's error page, the one that could not be reached."""
    return str(info.get("unreachableUrl") or info["url"] + info.get("urlFragment", ""))


class FrameManager:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._frames: dict[str, Frame] = {}
        # A tab's main frame has its target's id.
        self.main = Frame(tab, tab.target, None, tab.session, self._frames)
        self._frames[self.main.id] = self.main
        self._new_tab_requested_at = 0.0

    def __iter__(self) -> Iterator[Frame]:
        """Parents before their children."""
        return iter(list(self._frames.values()))

    def get(self, id: str) -> Frame | None:
        return self._frames.get(id)

    def attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        handlers = {
            "Page.frameAttached": lambda event: self._ensure_frame(
                session, event["frameId"], event["parentFrameId"]
            ),
            "Page.frameNavigated": lambda event: self._on_frame_navigated(session, event),
            "Page.frameDetached": self._on_frame_detached,
            "Page.fileChooserOpened": self._tab.dialogs.on_file_chooser_opened,
        }
        for name, handler in handlers.items():
            session.on(name, handler)
        session.on("*", self._on_page_event)
        enabled = session.send("Page.enable", enableFileChooserOpenedEvent=True)
        tree = session.send("Page.getFrameTree")

        def on_frame_tree(done: "asyncio.Future[Json]") -> None:
            if not done.cancelled() and not done.exception():
                self._add_frame_tree(session, done.result()["frameTree"])

        tree.add_done_callback(on_frame_tree)
        return [enabled, tree, session.send("Page.setLifecycleEventsEnabled", enabled=True)]

    def take_new_tab_request(self) -> bool:
        """Whether a link here has just asked for a new tab. A tab opened by a middle click has no openerId."""
        requested_at, self._new_tab_requested_at = self._new_tab_requested_at, 0.0
        return time.monotonic() - requested_at < _NEW_TAB_GRACE_S

    def navigation_ended(self, loader: str) -> None:
        """End the navigation with this loader, whose request failed or turned into a download."""
        for frame in self._frames.values():
            if frame.next_loader == loader:
                frame.navigation_ended()

    def _ensure_frame(self, session: Session, id: str, parent_id: str | None) -> Frame | None:
        frame = self._frames.get(id)
        if frame is None and (parent := self._frames.get(parent_id or "")):
            frame = self._frames[id] = Frame(self._tab, id, parent, session, self._frames)
        if frame and frame.session is not session:
            frame.session, frame.crashed = session, False
            frame.drop_document()
        return frame

    def _add_frame_tree(self, session: Session, tree: Json) -> None:
        info = tree["frame"]
        frame = self._ensure_frame(session, info["id"], info.get("parentId"))
        if frame and not frame.loader:
            self._update_frame(frame, info)
        for child in tree.get("childFrames", ()):
            self._add_frame_tree(session, child)

    def _update_frame(self, frame: Frame, info: Json) -> None:
        frame.loader, frame.crashed = info["loaderId"], False
        frame.unreachable = "unreachableUrl" in info
        frame.url = frame_url(info)

    def _on_frame_navigated(self, session: Session, event: Json) -> None:
        info, restored = event["frame"], event.get("type") == "BackForwardCacheRestore"
        if frame := self._ensure_frame(session, info["id"], info.get("parentId")):
            for child in frame.children:
                self._remove(child)
            self._update_frame(frame, info)
            if frame is self.main:
                # Otherwise Chrome builds the new document's accessibility tree as it loads, needed or not.
                session.send("Accessibility.disable")
            frame.drop_document()
            frame.committed_at, frame.refresh = time.monotonic(), None
            frame.load_state = LoadState.LOADED if restored else LoadState.COMMITTED
            if restored or frame.next_loader in (None, frame.loader):
                frame.navigation_ended()

    def _on_frame_detached(self, event: Json) -> None:
        # A swap moves the frame to another process, whose session sends its further events.
        if (frame := self._frames.get(event["frameId"])) and event.get("reason") != "swap":
            self._remove(frame)

    def _remove(self, frame: Frame) -> None:
        for child in frame.children:
            self._remove(child)
        frame.detached = True
        frame.drop_document()
        del self._frames[frame.id]

    def _on_page_event(self, message: Json) -> None:
        method, event = message["method"], message["params"]
        if not method.startswith("Page."):
            return
        self._tab.wake_waiters()
        frame = self._frames.get(event.get("frameId", ""))
        if frame is None:
            return
        if method == "Page.frameRequestedNavigation" and event["disposition"] == "currentTab":
            if event["reason"].startswith("formSubmission"):
                frame.form_submitted_at = time.monotonic()
            if event["url"].startswith(("http", "file:", "about:", "blob:")):
                frame.navigation_requested(event["url"])
        elif method == "Page.frameRequestedNavigation" and event["disposition"] in ("newTab", "newWindow"):
            self._new_tab_requested_at = time.monotonic()
            self._tab.last_window_request = (self._new_tab_requested_at, event["url"])
        elif method == "Page.frameStartedNavigating" and "ameDocument" not in event["navigationType"]:
            frame.navigation_requested(event["url"])
            frame.next_loader = event["loaderId"]
        elif method == "Page.navigatedWithinDocument":
            frame.url, frame.committed_at = event["url"], time.monotonic()
            if frame.next_loader is None and frame.pending_url == frame.url:
                frame.navigation_ended()
        elif method == "Page.frameScheduledNavigation" and event["reason"].endswith("Refresh"):
            now = time.monotonic()
            frame.refresh = ScheduledRefresh(event["url"], now, now + event["delay"])
        elif method == "Page.frameClearedScheduledNavigation":
            frame.refresh = None
        elif method == "Page.downloadWillBegin":
            frame.navigation_ended()
        elif method == "Page.frameStoppedLoading":
            frame.load_state = LoadState.LOADED
            if frame.next_loader is not None:
                frame.navigation_ended()
        elif method == "Page.lifecycleEvent" and event["loaderId"] == frame.loader:
            reached = {"DOMContentLoaded": LoadState.PARSED, "load": LoadState.LOADED}.get(
                event["name"], frame.load_state
            )
            frame.load_state = max(frame.load_state, reached)
