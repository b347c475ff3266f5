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
        self.stage = LoadState.LOADED
        self.detached = False
        # Its own renderer died, and would answer no call until the frame navigates.
        self.crashed = False
        # Chrome is showing its own error page in place of `url`.
        self.unreachable = False
        # The loader of a document that was too slow to answer.
        self.hung: str | None = None
        # The navigation under way or last begun: where to, when, and its loader until it commits or ends.
        self.heading_for = ""
        self.set_out_at = 0.0
        # When it last got a new document, or a new URL for the same one.
        self.committed_at = 0.0
        self.next_loader: str | None = None
        self._asked_at = 0.0
        self._document: Document | None = None
        self._opening = asyncio.Lock()
        self._owner: int | None = None

    @property
    def navigating(self) -> bool:
        asked = time.monotonic() - self._asked_at < _START_GRACE
        return not self.detached and (self.next_loader is not None or asked)

    @property
    def answers(self) -> bool:
        """Whether a call to it can be expected back soon."""
        return not (self.unreachable or self.navigating or self.hung == self.loader)

    @property
    def known_document(self) -> Document | None:
        return self._document if self._document and not self._document.gone else None

    def lineage(self) -> Iterator["Frame"]:
        """This frame, then each one around it."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent

    async def document(self) -> Document:
        async with self._opening:
            while not (document := self.known_document):
                self.page.check()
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

    def holds(self, node: int) -> "Frame | None":
        """The frame of an iframe element in this one, among those that have been read."""
        return next((frame for frame in self.page.frames.children(self) if frame._owner == node), None)

    async def owner(self) -> int:
        """The backend id of its iframe element, in the parent's document."""
        if self._owner is None:
            assert self.parent
            try:
                found = await self.parent.session.send("DOM.getFrameOwner", frameId=self.id)
            except CdpError as error:
                raise DocumentGone from error
            self._owner = int(found["backendNodeId"])
        return self._owner

    def drop_document(self) -> None:
        if self._document:
            self._document.gone = True
        self._document = None

    def asked(self, url: str) -> None:
        self.heading_for = url
        self.set_out_at = self._asked_at = time.monotonic()

    def ended(self) -> None:
        self.next_loader = None
        self._asked_at = 0.0


class FrameManager:
    def __init__(self, page: "Page") -> None:
        self._page = page
        # A tab's main frame has its target's id.
        self.main = Frame(page, page.target, None, page.session)
        self._frames = {self.main.id: self.main}
        self._tab_asked_at = 0.0

    def __iter__(self) -> Iterator[Frame]:
        """Parents before their children."""
        return iter(list(self._frames.values()))

    def get(self, id: str) -> Frame | None:
        return self._frames.get(id)

    def children(self, frame: Frame) -> list[Frame]:
        return [each for each in self._frames.values() if each.parent is frame]

    def attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        handlers = {
            "Page.frameAttached": lambda event: self._place(
                session, event["frameId"], event["parentFrameId"]
            ),
            "Page.frameNavigated": lambda event: self._committed(session, event),
            "Page.frameDetached": self._detached,
            "Page.fileChooserOpened": self._page.dialogs.chooser_opened,
        }
        for name, handler in handlers.items():
            session.on(name, handler)
        session.on("*", self._progressed)
        enabled = session.send("Page.enable", enableFileChooserOpenedEvent=True)
        tree = session.send("Page.getFrameTree")

        def learn(done: "asyncio.Future[Json]") -> None:
            if not done.cancelled() and not done.exception():
                self._learn(session, done.result()["frameTree"])

        tree.add_done_callback(learn)
        return [enabled, tree, session.send("Page.setLifecycleEventsEnabled", enabled=True)]

    def claim_tab(self) -> bool:
        """Whether a link here has just asked for a new tab. One opened by a middle click names no opener."""
        asked, self._tab_asked_at = self._tab_asked_at, 0.0
        return time.monotonic() - asked < _TAB_GRACE

    def navigation_ended(self, loader: str) -> None:
        """Its request failed or turned into a download."""
        for frame in self._frames.values():
            if frame.next_loader == loader:
                frame.ended()

    def _place(self, session: Session, id: str, parent_id: str | None) -> Frame | None:
        frame = self._frames.get(id)
        if frame is None and (parent := self._frames.get(parent_id or "")):
            frame = self._frames[id] = Frame(self._page, id, parent, session)
        if frame and frame.session is not session:
            frame.session, frame.crashed = session, False
            frame.drop_document()
        return frame

    def _learn(self, session: Session, tree: Json) -> None:
        info = tree["frame"]
        frame = self._place(session, info["id"], info.get("parentId"))
        if frame and not frame.loader:
            self._describe(frame, info)
        for child in tree.get("childFrames", ()):
            self._learn(session, child)

    def _describe(self, frame: Frame, info: Json) -> None:
        frame.loader, frame.crashed = info["loaderId"], False
        frame.unreachable = "unreachableUrl" in info
        frame.url = info.get("unreachableUrl") or info["url"] + info.get("urlFragment", "")

    def _committed(self, session: Session, event: Json) -> None:
        info, restored = event["frame"], event.get("type") == "BackForwardCacheRestore"
        if frame := self._place(session, info["id"], info.get("parentId")):
            for child in self.children(frame):
                self._remove(child)
            self._describe(frame, info)
            frame.drop_document()
            frame.committed_at = time.monotonic()
            frame.stage = LoadState.LOADED if restored else LoadState.COMMITTED
            if restored or frame.next_loader in (None, frame.loader):
                frame.ended()

    def _detached(self, event: Json) -> None:
        # A swap moves the frame to another process, whose session tells the rest.
        if (frame := self._frames.get(event["frameId"])) and event.get("reason") != "swap":
            self._remove(frame)

    def _remove(self, frame: Frame) -> None:
        for child in self.children(frame):
            self._remove(child)
        frame.detached = True
        frame.drop_document()
        del self._frames[frame.id]

    def _progressed(self, message: Json) -> None:
        method, event = message["method"], message["params"]
        if not method.startswith("Page."):
            return
        self._page.signal()
        frame = self._frames.get(event.get("frameId", ""))
        if frame is None:
            return
        if method == "Page.frameRequestedNavigation" and event["disposition"] == "currentTab":
            if event["url"].startswith(("http", "file:", "about:", "blob:")):
                frame.asked(event["url"])
        elif method == "Page.frameRequestedNavigation" and event["disposition"] in ("newTab", "newWindow"):
            self._tab_asked_at = time.monotonic()
            self._page.window_asked = (self._tab_asked_at, event["url"])
        elif method == "Page.frameStartedNavigating" and "ameDocument" not in event["navigationType"]:
            frame.asked(event["url"])
            frame.next_loader = event["loaderId"]
        elif method == "Page.navigatedWithinDocument":
            frame.url, frame.committed_at = event["url"], time.monotonic()
            if frame.next_loader is None and frame.heading_for == frame.url:
                frame.ended()
        elif method == "Page.downloadWillBegin":
            frame.ended()
        elif method == "Page.frameStoppedLoading":
            frame.stage = LoadState.LOADED
            if frame.next_loader is not None:
                frame.ended()
        elif method == "Page.lifecycleEvent" and event["loaderId"] == frame.loader:
            reached = {"DOMContentLoaded": LoadState.PARSED, "load": LoadState.LOADED}.get(
                event["name"], frame.stage
            )
            frame.stage = max(frame.stage, reached)


def frame_crash() -> Failure:
    return Failure(
        "page_crashed", "A frame's renderer crashed or was killed.", "Run reload to bring it back."
    )
