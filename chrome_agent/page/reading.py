"""The whole page as one tree, frames grafted in."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document
from chrome_agent.page.frame_manager import Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json

T = TypeVar("T")
# Asks the probe what has changed; its argument says that everything is to be read.
Drain = Callable[[Document, bool], Awaitable[Json]]

# A frame that hangs must not take the page with it.
_FRAME_PATIENCE = 2.0


def drain(document: Document, everything: bool) -> Awaitable[Json]:
    return document.call("drain", document.mirror.reader, everything)


async def drain_with(document: Document, name: str, *args: object) -> Json:
    """A call that may drain as well, to save a round trip. If it answers `drained`, `read` must be given that."""
    mirror = document.mirror
    exact, mirror.in_sync = mirror.in_sync, False
    answer: Json = await document.call(name, *args, exact and mirror.reader)
    if "drained" not in answer:
        mirror.in_sync = exact
    return answer


async def read(
    frame: Frame,
    *,
    everything: bool = False,
    ask: Drain = drain,
    drained: Json | None = None,
    behind: Callable[[], object] | None = None,
) -> SnapshotNode:
    """Bring the mirrors of `frame` and the frames in it up to date. With `everything`, trust none of them.

    `behind` is as for `Mirror.read_part`, of the frame's own document.
    """
    document = await frame.document()
    if drained is None or drained["document"] != document.token:
        drained = await _ask(document, everything, ask)
    return await _read(document, drained, everything, ask, behind)


async def seen(frame: Frame, *, everything: bool = False) -> SnapshotNode:
    """As `read`, with the visible text that the page keeps out of the tree. Verdicts do without it."""

    async def ask(document: Document, everything: bool) -> Json:
        drained, unspoken = await asyncio.gather(drain(document, everything), document.call("unspoken"))
        return {**drained, "unspoken": unspoken}

    return await read(frame, everything=everything, ask=ask)


async def text(frame: Frame, *, viewport: bool = False) -> str:
    """The rendered text of a frame, then of those in it, without secrets."""

    async def own(each: Frame) -> str:
        found = await (await each.document()).call("text", None, viewport)
        each.page.secrets.add(found["secrets"])
        return str(found["text"])

    inner = [each for each in frame.page.frames if each is not frame and frame in each.self_and_ancestors()]
    texts = await asyncio.gather(
        own(frame), *(guarded(each, own(each)) for each in inner if not each.unreachable)
    )
    return frame.page.secrets.scrub("\n".join(filter(None, texts)))


async def guarded(frame: Frame, work: Awaitable[T]) -> T | None:
    """The result of a small call to a frame; for one inside the page, None if it does not answer."""
    if frame.parent is None:
        return await work
    try:
        async with asyncio.timeout(None if frame.session is frame.page.session else _FRAME_PATIENCE):
            return await work
    except (Failure, CdpError, TimeoutError) as error:
        frame.hung_loader = frame.loader if isinstance(error, TimeoutError) else frame.hung_loader
        frame.page.raise_if_blocked()
        return None


async def _ask(document: Document, everything: bool, ask: Drain) -> Json:
    everything, document.mirror.in_sync = everything or not document.mirror.in_sync, False
    return await ask(document, everything)


async def _read(
    document: Document,
    drained: Json,
    everything: bool,
    ask: Drain,
    behind: Callable[[], object] | None = None,
) -> SnapshotNode:
    document.page.secrets.add(drained["secrets"])
    document.cache_handles(drained["fields"])
    try:
        if drained["part"] is None:
            # The page works out what acts as a button while Chrome is still sending its tree.
            _, clickable = await asyncio.gather(document.mirror.read_all(drained), _clickable(document))
            drained = drained | clickable
        else:
            await document.mirror.read_changes(drained, behind)
    except CdpError as error:
        raise DocumentGone from error
    document.mirror.in_sync = True
    document.snapshot.apply_probe_data(drained)
    if document.gone or document.mirror.root != document.node:
        raise DocumentGone
    inner = {}
    if children := document.page.frames.children(document.frame):
        found = await asyncio.gather(*(_read_inner(document, child, everything, ask) for child in children))
        inner = dict(filter(None, found))
    root = document.snapshot.build(document.uids, inner)
    blocks = drained.get("unspoken")
    return document.snapshot.with_hidden_text(document.uids, blocks) if blocks else root


async def _clickable(document: Document) -> Json:
    """A coroutine, so that its call is written after that for the tree."""
    found: Json = await document.call("clickable")
    return found


async def _read_inner(
    outer: Document, frame: Frame, everything: bool, ask: Drain
) -> tuple[int, SnapshotNode | None] | None:
    owner = await guarded(frame, frame.owner_node())
    if owner is None or owner not in outer.mirror.nodes or outer.mirror.nodes[owner].ignored:
        return None
    document = None if frame.unreachable else await guarded(frame, frame.document())
    drained = await guarded(frame, _ask(document, everything, ask)) if document else None
    if not document or not drained:
        return owner, None
    try:
        return owner, await _read(document, drained, everything, ask)
    except Failure:
        frame.page.raise_if_blocked()
        return owner, None
