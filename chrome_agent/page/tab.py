"""The state of a tab that its frames, dialogs and network tracking share. `Page` adds those to it."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any

from chrome_agent.cdp.connection import CdpError, Session, disconnected_error
from chrome_agent.errors import Failure
from chrome_agent.page.dialogs import DialogManager
from chrome_agent.page.lease import Lease
from chrome_agent.page.uid_allocator import UidAllocator
from chrome_agent.secrets.redaction import Secrets

log = logging.getLogger(__name__)


class Tab:
    def __init__(
        self, name: str, target: str, session: Session, lease: Lease, folder: Path, secrets: Secrets
    ) -> None:
        self.name = name
        self.target = target
        self.session = session
        self.lease = lease
        self.folder = folder
        self.secrets = secrets
        # The tab's own session, then one for each cross-site frame.
        self.sessions: list[Session] = []
        self.closed = False
        self.crashed = False
        # Makes the error for a page that cannot answer for now, as when the debugger has paused it.
        self.blocked_by: Callable[[], Failure] | None = None
        # Under mobile emulation the visual viewport can be offset from the layout viewport.
        self.is_mobile = False
        # When the page last asked for a new window, and for which URL.
        self.last_window_request = (0.0, "")
        self.uids = UidAllocator(folder)
        self.dialogs = DialogManager(session, lease, self.fail_pending_calls)
        self._waiters: set[asyncio.Future[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    def raise_if_blocked(self) -> None:
        """Raise if the page cannot answer."""
        if self.session.connection.closed:
            raise disconnected_error()
        if self.closed:
            raise page_closed(self.name)
        if self.crashed:
            raise page_crashed()
        if self.dialogs.open:
            raise self.dialogs.blocked_failure()
        if self.blocked_by:
            raise self.blocked_by()

    def wake_waiters(self) -> None:
        """Wake every `wait_for_event` and `wait_until`."""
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

    async def wait_until(self, condition: Callable[[], object], deadline: float) -> bool:
        """Wait for a condition that the page's events change. False at the deadline."""
        while not condition():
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

    def dispose(self) -> None:
        """The tab or the connection is gone."""
        self.closed = True
        for task in self._tasks:
            task.cancel()
        self.wake_waiters()

    def _task_ended(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, CdpError | Failure):
            log.error("a task of page %s failed", self.name, exc_info=error)


def page_closed(name: str) -> Failure:
    return Failure(
        "not_found", f"Page {name!r} has been closed.", "Run goto to open it again; tabs lists the rest."
    )


def page_crashed() -> Failure:
    return Failure(
        "page_crashed", "The page's renderer crashed or was killed.", "Run goto or reload to bring it back."
    )
