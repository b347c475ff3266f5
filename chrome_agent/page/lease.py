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
# A command that is about to end is waited for.
_PATIENCE = 2.0
_JUST_NOW = 0.01
_RUNNING = 10 * 86_400


class LeaseHolder(msgspec.Struct, kw_only=True):
    version: int = VERSION
    token: str
    pid: int
    front: str
    # How long it keeps the page after each command.
    linger: float


class Lease:
    def __init__(self, folder: Path) -> None:
        self._name = folder.name
        self._lock = Lock(folder / "lease.lock")
        self._note = folder / "lease.json"
        self._token = os.urandom(8).hex()
        self._running = False
        self._timer: asyncio.TimerHandle | None = None

    @property
    def ours(self) -> bool:
        """Whether we hold the page, or were the last to."""
        return self._lock.held or ((holder := self.holder()) is not None and holder.token == self._token)

    def holder(self) -> LeaseHolder | None:
        """Who has the page, or had it last."""
        return files.load_or_none(self._note, LeaseHolder, VERSION)

    def last_used_at(self) -> float | None:
        """When a command last ran on the page, which is now if one is running."""
        try:
            stat = self._note.stat()
        except OSError:
            return None
        now = time.time()
        if stat.st_mtime <= now:
            return stat.st_mtime
        if self._lock.held or not self._lock.try_acquire():
            return now
        self._lock.release()
        # Its holder died in the middle of a command.
        return min(stat.st_ctime, now)

    @contextmanager
    def if_free(self) -> Iterator[bool]:
        """Hold the page for a moment without becoming its owner, unless somebody has it."""
        try:
            yield self._lock.try_acquire()
        finally:
            self._lock.release()

    @asynccontextmanager
    async def queued(self, turns: asyncio.Lock, timeout: float) -> AsyncIterator[None]:
        """Callers that share an engine share its lease too, and queue for the page here."""
        try:
            async with asyncio.timeout(timeout if turns.locked() else None):
                await turns.acquire()
        except TimeoutError:
            raise self._busy(self.holder()) from None
        try:
            yield
        finally:
            turns.release()

    async def take(self, front: str, linger: float, timeout: float) -> bool:
        """Returns whether somebody else has had the page since we did."""
        self._stop_timer()
        changed_hands = not self._lock.held and await self._acquire(front, linger, timeout)
        self._running = True
        self._stamp(time.time() + _RUNNING)
        return changed_hands

    async def _acquire(self, front: str, linger: float, timeout: float) -> bool:
        begun = time.monotonic()
        while not self._lock.try_acquire():
            holder = self.holder()
            lingers = holder is not None and holder.linger > 0
            if time.monotonic() - begun >= (min(timeout, _PATIENCE) if lingers else timeout):
                raise self._busy(holder)
            await asyncio.sleep(0.01)
        try:
            if (last := self.holder()) and last.token == self._token:
                return False
            files.save(
                self._note, LeaseHolder(token=self._token, pid=os.getpid(), front=front, linger=linger)
            )
        except (Failure, OSError):
            self.release()
            raise
        return True

    def inherit(self, opener: "Lease") -> None:
        """A popup is answered for by its opener's owner, until somebody takes it."""
        if holder := opener.holder():
            files.save(self._note, msgspec.structs.replace(holder, token=self._token))

    def release(self, after: float = 0) -> None:
        self._stop_timer()
        if self._running:
            self._running = False
            self._stamp(time.time())
        if after and self._lock.held:
            self._timer = asyncio.get_running_loop().call_later(after, self._lock.release)
        else:
            self._lock.release()

    def _stamp(self, moment: float) -> None:
        """The note's time is the page's last use, and lies ahead while a command is running."""
        with suppress(OSError):
            os.utime(self._note, (moment, moment))

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _busy(self, holder: LeaseHolder | None) -> Failure:
        from chrome_agent.browser.processes import is_suspended

        hint = "Use another page name, or try again when the holder is done."
        if holder is None:
            return Failure("busy", f"Page {self._name!r} is held by another process.", hint)
        idle = time.time() - (self.last_used_at() or 0)
        running = idle < _JUST_NOW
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
