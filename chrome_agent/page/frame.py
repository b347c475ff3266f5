"""A frame, the document that it shows, and an element of that document."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.injected.element_probe import ElementProbe
from chrome_agent.injected.probe import ElementQuery
from chrome_agent.page.execution_context import ExecutionContext
from chrome_agent.page.mirror import AXMirror
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.probe_tree import ProbeTree
from chrome_agent.page.tab import Tab
from chrome_agent.snapshot.builder import SnapshotBuilder
from chrome_agent.snapshot.uids import UidNamespace
from chrome_agent.verdict.evidence import Control

if TYPE_CHECKING:
    from chrome_agent.injected import results

# A navigation that a page asks for may never start, as with a mailto: link, and no event says so.
_NAVIGATION_START_S = 0.5
_MAX_CACHED_HANDLES = 500


class Element(NamedTuple):
    """An element that the probe holds. As an argument of a probe call, it arrives as the element itself."""

    document: "Document"
    # Its backend node id, and the probe's own number for it.
    node: int
    handle: int
    tag: str
    # How many elements the selector that found it matched.
    matches: int = 1
    # The result of the `ElementQuery` that was run on it as it was found, if there was one.
    ahead: Any = None

    @property
    def uid(self) -> str:
        return self.document.uids.uid(self.node)

    @property
    def probe(self) -> ElementProbe:
        return ElementProbe(self, self.document.call, self.document.enqueue_call)

    async def object_id(self, *, main_world: bool = False) -> str:
        """Its remote object, which is valid until the command ends."""
        return await self.document.object_id(self.node, main_world=main_world)


class Document(ExecutionContext):
    uids: UidNamespace
    # The backend node id of the document itself.
    node: int
    # Whether the tracker is installed, so that an action's work can be followed.
    tracked = False
    scripts_disabled = False
    # How many elements it had when it had loaded. None if we did not see it load.
    elements_at_load: int | None = None

    def __init__(self, frame: "Frame") -> None:
        super().__init__(frame.tab, frame.session)
        self.frame = frame
        self.loader = frame.loader
        self.opened_at = time.monotonic()
        self.forget_tree()
        # The probe's handles by backend node id. A hit saves asking Chrome to resolve the node.
        self._handles: dict[int, int] = {}

    def forget_tree(self) -> None:
        self.mirror: AXMirror = AXMirror(self.session, self.frame.id)
        self.probe_tree: ProbeTree = ProbeTree(self.mirror, self.session, self.probe)
        self.snapshot: SnapshotBuilder = SnapshotBuilder(self.mirror)

    async def open(self) -> None:
        try:
            isolate = self.session.send("Runtime.getIsolateId")
            info = await self.connect(self.frame.id)
            if not (info["tracked"] or info["deaf"]):
                # The headless shell makes the page's own world, and so the tracker, only when a script needs it.
                await self.object_id(info["document"], main_world=True)
                info = await self.probe.describe()
            process = (await isolate)["id"]
        except CdpError as error:
            raise self._mark_gone() from error
        self.node, self.tracked, self.scripts_disabled = info["document"], info["tracked"], info["deaf"]
        self.opened_at -= info["age"] / 1000
        self.uids = self.tab.uids.namespace(process, main=self.frame.parent is None)

    def cache_handles(self, described: "Sequence[results.DescribedElement]") -> None:
        if len(self._handles) > _MAX_CACHED_HANDLES:
            self._handles.clear()
        self._handles.update((each["node"], each["handle"]) for each in described)

    def element(
        self,
        described: "results.DescribedElement",
        matches: int = 1,
        ahead: Any = None,
    ) -> Element:
        return Element(self, described["node"], described["handle"], described["tag"], matches, ahead)

    async def collect_secrets(self) -> None:
        """Register the values of the secret fields. Reading the accessibility tree does this by itself."""
        self.tab.secrets.add(await self.probe.secret_values())

    def control(self, node: int) -> Control:
        """A node's uid, role and name, as of the last snapshot."""
        found = self.snapshot.node_for(node, self.uids)
        name = found.name or found.full_name or found.near if found else ""
        return Control(uid=self.uids.uid(node), role=found.role if found else "generic", name=name)

    async def element_for_node(self, node: int, query: ElementQuery | None = None) -> Element | None:
        """The element for a backend node id, if that is in this document."""
        described = await self.probe.recall(self._handles[node], query) if node in self._handles else None
        if not described:
            try:
                object_id = await self.object_id(node)
            except CdpError:
                return None
            described = await self.probe.adopt(object_id, query)
        if not described:
            return None
        if not described.get("stands_for"):
            self.cache_handles([described])
        return self.element(described, ahead=described.get("ahead"))


class LoadState(IntEnum):
    COMMITTED = 0
    PARSED = 1
    LOADED = 2


@dataclass(frozen=True)
class ScheduledRefresh:
    """A navigation that a `<meta>` refresh or a Refresh header has set for later. Times are on the monotonic clock."""

    url: str
    scheduled: float
    due: float


class Frame:
    def __init__(
        self, tab: Tab, id: str, parent: "Frame | None", session: Session, page_frames: Mapping[str, "Frame"]
    ) -> None:
        self.tab = tab
        # Every frame of the page by id, parents before their children. FrameManager keeps it current.
        self.page_frames = page_frames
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
        # The current or last navigation: its URL, when it began, and its loader until it commits or ends.
        self.pending_url = ""
        self.navigation_started_at = 0.0
        self.next_loader: str | None = None
        # When a form was last submitted to it.
        self.form_submitted_at = 0.0
        # When it last got a new document, or a new URL for the same one.
        self.committed_at = 0.0
        self.refresh: ScheduledRefresh | None = None
        self._requested_at = 0.0
        self._document: Document | None = None
        self._opening = asyncio.Lock()
        self._owner_node: int | None = None

    @property
    def navigating(self) -> bool:
        just_requested = time.monotonic() - self._requested_at < _NAVIGATION_START_S
        return not self.detached and (self.next_loader is not None or just_requested)

    @property
    def is_responsive(self) -> bool:
        """Whether a call to the frame can be expected to return soon."""
        return not (self.unreachable or self.navigating or self.hung_loader == self.loader)

    @property
    def current_document(self) -> Document | None:
        return self._document if self._document and not self._document.gone else None

    @property
    def children(self) -> list["Frame"]:
        return [each for each in self.page_frames.values() if each.parent is self]

    @property
    def main_frame(self) -> "Frame":
        return self.page_frames[self.tab.target]

    def self_and_ancestors(self) -> Iterator["Frame"]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent

    async def document(self) -> Document:
        async with self._opening:
            while not (document := self.current_document):
                self.tab.raise_if_blocked()
                if self.detached:
                    raise DocumentGone
                if self.crashed:
                    raise frame_crashed()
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
        """The child frame whose iframe element is `node`, among the children that have been read."""
        return next((frame for frame in self.children if frame._owner_node == node), None)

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


def frame_crashed() -> Failure:
    return Failure(
        "page_crashed", "A frame's renderer crashed or was killed.", "Run reload to bring it back."
    )
