"""One owner for a page at a time, across processes."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.store import files
from chrome_agent.store.locks import Lock

VERSION = 1
# How long to wait for a holder that lingers, in case its lease is about to end.
_LINGERING_HOLDER_TIMEOUT_S = 2.0
_RUNNING_THRESHOLD_S = 0.01
# While a command runs, the holder file's mtime is set this far in the future.
_RUNNING_OFFSET_S = 10 * 86_400


class LeaseHolder(msgspec.Struct, kw_only=True):
    version: int = VERSION
    token: str
    pid: int
    front: str
    # Seconds for which the holder keeps the page after each command.
    linger: float


class Lease:
    def __init__(self, folder: Path) -> None:
        self._name = folder.name
        self._lock = Lock(folder / "lease.lock")
        self._holder_file = folder / "lease.json"
        self._token = os.urandom(8).hex()
        self._running = False
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_owner(self) -> bool:
        """Whether we hold the page, or were the last to."""
        return self._lock.held or ((holder := self.holder()) is not None and holder.token == self._token)

    @property
    def in_use(self) -> bool:
        """Whether a command of this engine is running on the page."""
        return self._running

    def holder(self) -> LeaseHolder | None:
        """Who has the page, or had it last."""
        return files.load_or_none(self._holder_file, LeaseHolder, VERSION)

    def last_used_at(self) -> float | None:
        """When a command last ran on the page, which is now if one is running."""
        try:
            stat = self._holder_file.stat()
        except OSError:
            return None
        now = time.time()
        if stat.st_mtime <= now:
            return stat.st_mtime
        if self._lock.held or not self._lock.try_acquire():
            return now
        self._lock.release()
        # The holder died in the middle of a command.
        return min(stat.st_ctime, now)

    @contextmanager
    def hold_if_free(self) -> Iterator[bool]:
        """Hold the page for a moment without becoming its owner, unless somebody has it."""
        try:
            yield self._lock.try_acquire()
        finally:
            self._lock.release()

    @asynccontextmanager
    async def queued(self, queue: asyncio.Lock, timeout_s: float) -> AsyncIterator[None]:
        """Callers that share an engine share its lease too, and queue for the page here."""
        try:
            async with asyncio.timeout(timeout_s if queue.locked() else None):
                await queue.acquire()
        except TimeoutError:
            raise self._busy_error(self.holder()) from None
        try:
            yield
        finally:
            queue.release()

    async def acquire(self, frontend: str, linger_s: float, timeout_s: float) -> bool:
        """Returns whether somebody else has had the page since we did."""
        self._stop_timer()
        owner_changed = not self._lock.held and await self._acquire(frontend, linger_s, timeout_s)
        self._running = True
        self._set_last_used(time.time() + _RUNNING_OFFSET_S)
        return owner_changed

    async def _acquire(self, frontend: str, linger_s: float, timeout_s: float) -> bool:
        started = time.monotonic()
        while not self._lock.try_acquire():
            holder = self.holder()
            lingers = holder is not None and holder.linger > 0
            if time.monotonic() - started >= (
                min(timeout_s, _LINGERING_HOLDER_TIMEOUT_S) if lingers else timeout_s
            ):
                raise self._busy_error(holder)
            await asyncio.sleep(0.01)
        try:
            if (last := self.holder()) and last.token == self._token:
                return False
            files.save(
                self._holder_file,
                LeaseHolder(token=self._token, pid=os.getpid(), front=frontend, linger=linger_s),
            )
        except (Failure, OSError):
            self.release()
            raise
        return True

    def inherit(self, opener: "Lease") -> None:
        """A popup belongs to its opener's owner until somebody acquires it."""
        if holder := opener.holder():
            files.save(self._holder_file, msgspec.structs.replace(holder, token=self._token))

    def release(self, delay_s: float = 0) -> None:
        self._stop_timer()
        if self._running:
            self._running = False
            self._set_last_used(time.time())
        if delay_s and self._lock.held:
            self._timer = asyncio.get_running_loop().call_later(delay_s, self._lock.release)
        else:
            self._lock.release()

    def _set_last_used(self, timestamp: float) -> None:
        """The holder file's mtime is the page's last use, and is in the future while a command is running."""
        with suppress(OSError):
            os.utime(self._holder_file, (timestamp, timestamp))

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _busy_error(self, holder: LeaseHolder | None) -> Failure:
        from chrome_agent.browser.processes import is_suspended

        hint = "Use another page name, or try again when the holder is done."
        if holder is None:
            return Failure("busy", f"Page {self._name!r} is held by another process.", hint)
        idle = time.time() - (self.last_used_at() or 0)
        running = idle < _RUNNING_THRESHOLD_S
        left = round(holder.linger - idle)
        if is_suspended(holder.pid):
            ends = "only once that process, which is suspended, is resumed or ended"
        elif not running and left > 0:
            ends = f"in {left} s unless it uses the page again"
        else:
            ends = f"{left} s after its running command" if left > 0 else "when its running command does"
        return Failure(
            "busy",
            f"Page {self._name!r} is held by {holder.front} (pid {holder.pid}); its lease ends {ends}.",
            hint,
            holder={"front": holder.front, "pid": holder.pid, "lease_ends_in_s": max(left, 0)},
        )
