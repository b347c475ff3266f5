"""The page's frames, and how far each has got with loading, kept from Chrome's events."""

import asyncio
import time
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.page.page import Page

# A navigation that a page asks for may never start, as with a mailto: link, and no event says so.
_START_GRACE = 0.5
_TAB_GRACE = 3.0


class LoadState(IntEnum):
    COMMITTED = 0
    PARSED = 1
    LOADED = 2


class Frame:
    def __init__(self, page: "Page", id: str, parent: "Frame | None", session: Session) -> None:
        self.page = page
        self.id = id
        self.parent = parent
        self.session = session
        self.url = ""
        self.loader = ""
        self.load_state = LoadState.LOADED
        self.detached = False
        # Its own renderer died, and would answer no call until the frame navigates.
        self.crashed = False
        # Chrome is showing its own error page in place of `url`.
        self.unreachable = False
        # The loader of a document that was too slow to answer.
        self.hung_loader: str | None = None
        # The navigation under way or last begun: where to, when, and its loader until it commits or ends.
        self.pending_url = ""
        self.navigation_started_at = 0.0
        # When it last got a new document, or a new URL for the same one.
        self.committed_at = 0.0
        self.next_loader: str | None = None
        self._requested_at = 0.0
        self._document: Document | None = None
        self._opening = asyncio.Lock()
        self._owner_node: int | None = None

    @property
    def navigating(self) -> bool:
        asked = time.monotonic() - self._requested_at < _START_GRACE
        return not self.detached and (self.next_loader is not None or asked)

    @property
    def is_responsive(self) -> bool:
        """Whether a call to it can be expected back soon."""
        return not (self.unreachable or self.navigating or self.hung_loader == self.loader)

    @property
    def current_document(self) -> Document | None:
        return self._document if self._document and not self._document.gone else None

    def self_and_ancestors(self) -> Iterator["Frame"]:
        """This frame, then each one around it."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent

    async def document(self) -> Document:
        async with self._opening:
            while not (document := self.current_document):
                self.page.raise_if_blocked()
                if self.detached:
                    raise DocumentGone
                if self.crashed:
                    raise frame_crash()
                self._document = document = Document(self)
                try:
                    await document.open()
                except BaseException as error:
                    document.gone = True
                    # Worth another try only if there is a newer document to open.
                    if not isinstance(error, DocumentGone) or document.loader == self.loader:
                        raise
            return document

    def child_for_owner(self, node: int) -> "Frame | None":
        """The frame of an iframe element in this one, among those that have been read."""
        return next((frame for frame in self.page.frames.children(self) if frame._owner_node == node), None)

    async def owner_node(self) -> int:
        """The backend id of its iframe element, in the parent's document."""
        if self._owner_node is None:
            assert self.parent
            try:
                found = await self.parent.session.send("DOM.getFrameOwner", frameId=self.id)
            except CdpError as error:
                raise DocumentGone from error
            self._owner_node = int(found["backendNodeId"])
        return self._owner_node

    def drop_document(self) -> None:
        if self._document:
            self._document.gone = True
        self._document = None

    def navigation_requested(self, url: str) -> None:
        self.pending_url = url
        self.navigation_started_at = self._requested_at = time.monotonic()

    def navigation_ended(self) -> None:
        self.next_loader = None
        self._requested_at = 0.0


class FrameManager:
    def __init__(self, page: "Page") -> None:
        self._page = page
        # A tab's main frame has its target's id.
        self.main = Frame(page, page.target, None, page.session)
        self._frames = {self.main.id: self.main}
        self._new_tab_requested_at = 0.0

    def __iter__(self) -> Iterator[Frame]:
        """Parents before their children."""
        return iter(list(self._frames.values()))

    def get(self, id: str) -> Frame | None:
        return self._frames.get(id)

    def children(self, frame: Frame) -> list[Frame]:
        return [each for each in self._frames.values() if each.parent is frame]

    def attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        handlers = {
            "Page.frameAttached": lambda event: self._ensure_frame(
                session, event["frameId"], event["parentFrameId"]
            ),
            "Page.frameNavigated": lambda event: self._on_frame_navigated(session, event),
            "Page.frameDetached": self._on_frame_detached,
            "Page.fileChooserOpened": self._page.dialogs.chooser_opened,
        }
        for name, handler in handlers.items():
            session.on(name, handler)
        session.on("*", self._on_page_event)
        enabled = session.send("Page.enable", enableFileChooserOpenedEvent=True)
        tree = session.send("Page.getFrameTree")

        def learn(done: "asyncio.Future[Json]") -> None:
            if not done.cancelled() and not done.exception():
                self._add_frame_tree(session, done.result()["frameTree"])

        tree.add_done_callback(learn)
        return [enabled, tree, session.send("Page.setLifecycleEventsEnabled", enabled=True)]

    def take_new_tab_request(self) -> bool:
        """Whether a link here has just asked for a new tab. One opened by a middle click names no opener."""
        asked, self._new_tab_requested_at = self._new_tab_requested_at, 0.0
        return time.monotonic() - asked < _TAB_GRACE

    def navigation_ended(self, loader: str) -> None:
        """Its request failed or turned into a download."""
        for frame in self._frames.values():
            if frame.next_loader == loader:
                frame.navigation_ended()

    def _ensure_frame(self, session: Session, id: str, parent_id: str | None) -> Frame | None:
        frame = self._frames.get(id)
        if frame is None and (parent := self._frames.get(parent_id or "")):
            frame = self._frames[id] = Frame(self._page, id, parent, session)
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
        frame.url = info.get("unreachableUrl") or info["url"] + info.get("urlFragment", "")

    def _on_frame_navigated(self, session: Session, event: Json) -> None:
        info, restored = event["frame"], event.get("type") == "BackForwardCacheRestore"
        if frame := self._ensure_frame(session, info["id"], info.get("parentId")):
            for child in self.children(frame):
                self._remove(child)
            self._update_frame(frame, info)
            frame.drop_document()
            frame.committed_at = time.monotonic()
            frame.load_state = LoadState.LOADED if restored else LoadState.COMMITTED
            if restored or frame.next_loader in (None, frame.loader):
                frame.navigation_ended()

    def _on_frame_detached(self, event: Json) -> None:
        # A swap moves the frame to another process, whose session tells the rest.
        if (frame := self._frames.get(event["frameId"])) and event.get("reason") != "swap":
            self._remove(frame)

    def _remove(self, frame: Frame) -> None:
        for child in self.children(frame):
            self._remove(child)
        frame.detached = True
        frame.drop_document()
        del self._frames[frame.id]

    def _on_page_event(self, message: Json) -> None:
        method, event = message["method"], message["params"]
        if not method.startswith("Page."):
            return
        self._page.wake_waiters()
        frame = self._frames.get(event.get("frameId", ""))
        if frame is None:
            return
        if method == "Page.frameRequestedNavigation" and event["disposition"] == "currentTab":
            if event["url"].startswith(("http", "file:", "about:", "blob:")):
                frame.navigation_requested(event["url"])
        elif method == "Page.frameRequestedNavigation" and event["disposition"] in ("newTab", "newWindow"):
            self._new_tab_requested_at = time.monotonic()
            self._page.last_window_request = (self._new_tab_requested_at, event["url"])
        elif method == "Page.frameStartedNavigating" and "ameDocument" not in event["navigationType"]:
            frame.navigation_requested(event["url"])
            frame.next_loader = event["loaderId"]
        elif method == "Page.navigatedWithinDocument":
            frame.url, frame.committed_at = event["url"], time.monotonic()
            if frame.next_loader is None and frame.pending_url == frame.url:
                frame.navigation_ended()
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


def frame_crash() -> Failure:
    return Failure(
        "page_crashed", "A frame's renderer crashed or was killed.", "Run reload to bring it back."
    )
