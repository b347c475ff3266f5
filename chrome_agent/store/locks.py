"""Locks between processes. The system drops them when their holder dies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import filelock

from chrome_agent.store.home import private_folder


class Lock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = filelock.FileLock(path, mode=0o600, thread_local=False)

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    def try_acquire(self) -> bool:
        """Take the lock if it is free or already this object's."""
        if not self.held:
            private_folder(self._path.parent)
            try:
                self._lock.acquire(blocking=False)
            except filelock.Timeout:
                return False
        return True

    def release(self) -> None:
        self._lock.release(force=True)

    def delete(self) -> None:
        """Release the lock and remove its file. Nobody may be taking it at the same moment."""
        self.release()
        with suppress(OSError):
            self._path.unlink()


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Wait for the lock without blocking the loop. Cancelling gives up the wait."""
    lock = Lock(path)
    while not lock.try_acquire():
        await asyncio.sleep(0.02)
    try:
        yield
    finally:
        lock.release()
