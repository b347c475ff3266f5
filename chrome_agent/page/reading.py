"""Reading a page as one snapshot, with the snapshots of its frames inside it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import StatusQuery
from chrome_agent.page.frame import Document, Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.node import SnapshotNode

if TYPE_CHECKING:
    from chrome_agent.injected import results

T = TypeVar("T")
# Asks a document's probe what has changed since the last read. The flag says that all of it will be read.
Drain = Callable[[Document, bool], "Awaitable[results.DrainedChanges]"]
# A cross-site frame that hangs must not hold up the whole page.
_FRAME_TIMEOUT_S = 2.0
# The probe sends all of a document that is smaller than about this.
_MIN_DEFERRED_ELEMENTS = 500


def _drain(document: Document, full_read: bool) -> "Awaitable[results.DrainedChanges]":
    return document.probe.drain(document.mirror.reader, everything=full_read)


async def status_with_changes(document: Document, watch: int, query: StatusQuery) -> "results.WatchStatus":
    """An action's status, and the document's changes if it is idle. Those must then be passed to `read`."""
    mirror = document.mirror
    in_sync, mirror.in_sync = mirror.in_sync, False
    status = await document.probe.watch_status(watch, query, mirror.reader if in_sync else None)
    if "drained" not in status:
        mirror.in_sync = in_sync
    return status


async def read(
    frame: Frame,
    *,
    full_read: bool = False,
    ask: Drain = _drain,
    drained: "results.DrainedChanges | None" = None,
    after_first_batch: Callable[[], object] | None = None,
    hidden_text: bool = False,
    partial: bool = False,
    from_chrome: bool = False,
) -> SnapshotNode:
    """The snapshot of `frame` and the frames in it. With `full_read`, no mirror is trusted.

    `drained` is what the frame's probe has already reported as changed.
    `after_first_batch` is as for `AXMirror.read_changes`.
    `hidden_text` adds the visible text that the page keeps out of the accessibility tree. Verdicts do without it.
    `partial` lets a long main document have stand-ins for the stretches that nothing has touched or asked for.
    `from_chrome` reads all of Chrome's own tree, with the nodes that no snapshot shows.
    """
    document = await frame.document()
    reader = _Reader(full_read or from_chrome, ask, hidden_text, partial, from_chrome)
    if drained is not None and drained["document"] == document.token:
        return await reader.read(document, (drained, []), after_first_batch)
    return await reader.read(document, await reader.ask(document), after_first_batch)


async def read_visible(frame: Frame, *, from_chrome: bool = False) -> SnapshotNode:
    """The snapshot that `inspect` shows."""
    return await read(frame, from_chrome=from_chrome, hidden_text=True)


async def text(frame: Frame, *, viewport: bool = False) -> str:
    """The rendered text of a frame, then of those in it, without secrets."""

    async def own_text(each: Frame) -> str:
        found = await (await each.document()).probe.text(viewport_only=viewport)
        each.tab.secrets.add(found["secrets"])
        return found["text"]

    inner = [
        each
        for each in frame.page_frames.values()
        if each is not frame and frame in each.self_and_ancestors()
    ]
    texts = await asyncio.gather(
        own_text(frame), *(guarded(each, own_text(each)) for each in inner if not each.unreachable)
    )
    return frame.tab.secrets.scrub("\n".join(filter(None, texts)))


async def guarded(frame: Frame, work: Awaitable[T]) -> T | None:
    """The result of a small call to a frame. A child frame that fails or does not answer gives None."""
    if frame.parent is None:
        return await work
    try:
        async with asyncio.timeout(None if frame.session is frame.tab.session else _FRAME_TIMEOUT_S):
            return await work
    except (Failure, CdpError, TimeoutError) as error:
        if isinstance(error, TimeoutError):
            frame.hung_loader = frame.loader
        frame.tab.raise_if_blocked()
        return None


_ProbeAnswers = tuple["results.DrainedChanges", "list[results.UnspokenBlock]"]


@dataclass
class _Reader:
    """One read, with the options that apply to every frame in it."""

    _full_read: bool
    _drain: Drain
    _hidden_text: bool
    _partial: bool
    _from_chrome: bool

    async def ask(self, document: Document) -> _ProbeAnswers:
        mirror = document.mirror
        full_read, mirror.in_sync = self._full_read or not mirror.in_sync, False
        partial = self._partial and not document.frame.parent
        if self._from_chrome:
            document.probe.wish_tree({"chrome": True})
        elif not mirror.nodes:
            if partial:
                document.probe.wish_tree({"defer": True})
            is_small = (document.elements_at_load or _MIN_DEFERRED_ELEMENTS) < _MIN_DEFERRED_ELEMENTS
            if document.tracked and (not partial or is_small):
                document.probe_tree.describe_document(document.node)
        elif mirror.deferred and not partial:
            document.probe.wish_tree({"whole": True})
        if not self._hidden_text:
            return await self._drain(document, full_read), []
        drained, blocks = await asyncio.gather(
            self._drain(document, full_read), document.probe.unspoken_text()
        )
        return drained, blocks

    async def read(
        self,
        document: Document,
        answers: _ProbeAnswers,
        after_first_batch: Callable[[], object] | None = None,
    ) -> SnapshotNode:
        drained, blocks = answers
        try:
            while not await _update_mirror(document, drained, after_first_batch):
                drained = await _drain(document, True)
        except CdpError as error:
            raise DocumentGone from error
        document.mirror.in_sync = True
        document.snapshot.apply_probe_data(drained)
        if document.gone or document.mirror.root != document.node:
            raise DocumentGone
        inner = {}
        if children := document.frame.children:
            inner = dict(
                filter(None, await asyncio.gather(*(self._read_child(document, child) for child in children)))
            )
        root = document.snapshot.build(document.uids, inner)
        return document.snapshot.with_hidden_text(document.uids, blocks) if blocks else root

    async def _read_child(self, outer: Document, frame: Frame) -> tuple[int, SnapshotNode | None] | None:
        """The frame's iframe node and its snapshot, which is None if unreadable. None for a hidden frame."""
        owner = await guarded(frame, frame.owner_node())
        if owner is None or owner not in outer.mirror.nodes or outer.mirror.nodes[owner].ignored:
            return None
        document = None if frame.unreachable else await guarded(frame, frame.document())
        answers = await guarded(frame, self.ask(document)) if document else None
        if not document or not answers:
            return owner, None
        try:
            return owner, await self.read(document, answers)
        except Failure:
            frame.tab.raise_if_blocked()
            return owner, None


async def _update_mirror(
    document: Document, drained: "results.DrainedChanges", after_first_batch: Callable[[], object] | None
) -> bool:
    """False if the probe must be drained again."""
    document.tab.secrets.add(drained["secrets"])
    document.cache_handles(drained["fields"])
    if tree := drained["tree"]:
        if not await document.probe_tree.apply(tree, document.node):
            return False
        if tree["root"] is not None:
            return True
    document.probe_tree.hand_over_to_chrome()
    if drained["part"] is None:
        # The probe works out what acts as a button while Chrome is still sending its tree.
        _, found = await asyncio.gather(document.mirror.read_all(drained["heading"]), _clickables(document))
        drained["clickable"], drained["plain"], drained["whole"] = found["clickable"], found["plain"], True
    else:
        await document.mirror.read_changes(drained["part"], drained["heading"], after_first_batch)
    return True


async def _clickables(document: Document) -> "results.Clickables":
    """A coroutine and not a bare call, so that it is written after the call for the tree."""
    return await document.probe.clickables()
