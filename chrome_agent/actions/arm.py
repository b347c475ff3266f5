"""Before the input: taking the snapshot to compare with, and telling each document's probe to watch."""

import asyncio
import time
from typing import TYPE_CHECKING

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document, Frame
from chrome_agent.page.reading import read

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Without the tracker, how long a page is watched before acting, to learn what changes by itself.
_SAMPLE_S = 0.35
_MAX_HIDDEN_FRAMES = 12
_HIDDEN_FRAME_TIMEOUT_S = 1.0


async def warm_up(action: Action) -> None:
    """Do the slow work before the target is hit-tested, since the result would go stale meanwhile."""
    document = action.document
    whole = action.page_context.reads_whole_page
    if not document.mirror.in_sync or (whole and document.mirror.deferred):
        await read(action.page.frames.main, partial=not whole)
    while not document.tracked and (left := document.opened_at + _SAMPLE_S - time.monotonic()) > 0:
        await action.page.wait_for_event(left)


async def arm(action: Action, gesture: Gesture) -> None:
    async def arm_and_drain(document: Document, full_read: bool) -> "results.DrainedChanges":
        primary = document is action.document
        armed = await document.probe.arm(
            document.mirror.reader,
            everything=full_read,
            primary=primary,
            hovering=gesture.hovering,
            expectation=gesture.pointer_expectation(action) if primary else None,
        )
        action.watch_ids[document] = armed["id"]
        assert armed["drained"]
        return armed["drained"]

    action.before = await read(action.page.frames.main, ask=arm_and_drain, partial=True)
    if action.document not in action.watch_ids:
        # The target's frame is hidden from the accessibility tree, so the read skipped it.
        action.document.mirror.in_sync = False
        await arm_and_drain(action.document, True)
    shown = {document.frame for document in action.watch_ids}
    hidden = [each for each in action.page.frames if each not in shown and each.is_responsive]
    await asyncio.gather(*(_arm_hidden(action, frame) for frame in hidden[:_MAX_HIDDEN_FRAMES]))


async def _arm_hidden(action: Action, frame: Frame) -> None:
    """Hidden frames are watched too, since a payment or a sign-in is often carried out in one."""
    try:
        async with asyncio.timeout(_HIDDEN_FRAME_TIMEOUT_S):
            if (document := await frame.document()).tracked:
                action.watch_ids[document] = (await document.probe.arm_hidden())["id"]
    except TimeoutError:
        frame.hung_loader = frame.loader
    except (Failure, CdpError):
        action.page.raise_if_blocked()
