"""Rows tried on Dask workers, each with a station of its own. Limits, retries and files stay with the caller."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.crawl.job import Attempt, CrawlJob, CrawlRow, unknown
from chrome_agent.crawl.worker_pool import WorkerPool
from chrome_agent.engine.replies import as_failure
from chrome_agent.errors import Failure, how_to_install
from chrome_agent.policy import policy_file, policy_sources
from chrome_agent.store import files
from chrome_agent.store.home import home
from chrome_agent.version import __version__

_CONNECTING = 15
# A worker lets go of a crawl that has sent nothing for so long, since its caller may have been killed.
_ABANDONED = 120.0


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise Failure("unsupported", "--scheduler needs Dask.", how_to_install("cluster")) from None
    return distributed


class Cluster:
    def __init__(self, job: CrawlJob, address: str) -> None:
        self._job, self._address = job, address
        self._crawl = os.urandom(8).hex()
        self._client: Any = None

    async def connect(self, say: Callable[[str], None]) -> int:
        """Returns how many rows the workers can run at once."""
        try:
            self._client = _dask().Client(
                self._address, asynchronous=True, set_as_default=False, timeout=_CONNECTING
            )
            await self._client
            if not await self._client.nthreads():
                say("The cluster has no workers; waiting for one.")
                await self._client.wait_for_workers(1)
            return int(sum((await self._client.nthreads()).values()))
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise Failure(
                "io",
                f"No Dask scheduler answered at {self._address}: {error}.",
                "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786.",
            ) from None

    async def attempt(self, row: CrawlRow) -> Attempt:
        key = f"crawl-{os.urandom(16).hex()}"
        future = permit = None
        try:
            if self._job.macro:
                # Dask runs a task again when its worker dies. Only the first run finds the permit.
                permit = await asyncio.to_thread(_issue_permit, key, self._client)
            future = self._client.submit(_attempt, __version__, self._crawl, self._job, row, key, key=key)
            attempt: Attempt = await future
            return attempt
        except _dask().KilledWorker:
            cause = "Every worker that took this row died."
            failure = Failure("internal", cause, "See the workers' logs.")
            return Attempt(outcome=unknown(cause) if self._job.macro else failure.reply())
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise Failure(
                "io",
                f"The cluster could not run a row: {type(error).__name__}: {str(error)[:300]}",
                "Check the scheduler and that each worker has this chrome-agent, then run again with --resume.",
            ) from None
        finally:
            if future is not None:
                future.release()
            if permit is not None:
                with suppress(Exception):
                    permit.close()

    async def close(self) -> None:
        if self._client:
            with suppress(Exception):
                await asyncio.wait_for(self._client.run(_release, self._crawl, on_error="ignore"), 20)
            with suppress(Exception):
                await asyncio.wait_for(self._client.close(), 5)


class _RemoteWorkerPools:
    """A worker's side. They have a loop of their own, so that reading a page never delays a heartbeat."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._open: dict[str, WorkerPool] = {}
        self._running: dict[str, int] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            return self._loop

    async def attempt(self, crawl: str, job: CrawlJob, row: CrawlRow) -> Attempt:
        try:
            if (ours := policy_sources.of_caller(job.settings, job.cwd)) & job.policy != ours:
                # Rules from the caller's config or browser, which this machine would not know of.
                await policy_file.tighten(Profile(job.settings.browser), job.policy)
            if crawl not in self._open:
                self._open[crawl] = _station(job)
        except (Failure, OSError) as error:
            return Attempt(outcome=as_failure(error).reply(), started=False)
        self._forget_timer(crawl)
        self._running[crawl] = self._running.get(crawl, 0) + 1
        try:
            return await self._open[crawl].attempt(row)
        finally:
            self._running[crawl] -= 1
            if not self._running[crawl]:
                del self._running[crawl]
                self._timers[crawl] = self.loop.call_later(_ABANDONED, self.release, crawl)

    def release(self, crawl: str) -> "asyncio.Future[None]":
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._close(crawl), self.loop))

    async def _close(self, crawl: str) -> None:
        self._forget_timer(crawl)
        if crawl not in self._running and (station := self._open.pop(crawl, None)):
            await station.close()

    def _forget_timer(self, crawl: str) -> None:
        if timer := self._timers.pop(crawl, None):
            timer.cancel()


_stations = _RemoteWorkerPools()


def _station(job: CrawlJob) -> WorkerPool:
    if job.macro is None:
        return WorkerPool(job)
    data = msgspec.json.encode(job.macro)
    copy = home() / "crawls" / f"{sha256(data).hexdigest()[:16]}.json"
    files.write_private(copy, data)
    return WorkerPool(job, copy)


def _attempt(version: str, crawl: str, job: CrawlJob, row: CrawlRow, key: str) -> Attempt:
    """The task."""
    if version != __version__:
        failure = Failure(
            "unsupported",
            f"A worker has chrome-agent {__version__}, not {version}.",
            "Install the same on all.",
        )
        return Attempt(outcome=failure.reply(), started=False)
    if job.macro and not _take_permit(key):
        return Attempt(outcome=unknown("The worker that had this row was lost."))
    return asyncio.run_coroutine_threadsafe(_stations.attempt(crawl, job, row), _stations.loop).result()


def _issue_permit(key: str, client: Any) -> Any:
    """Not on the client's loop: a Queue that is awaited registers twice, and one `close` then never frees it."""
    permit = _dask().Queue(key, client)
    permit.put(1)
    return permit


def _take_permit(key: str) -> bool:
    permit = _dask().Queue(key, _dask().get_client())
    try:
        # A batch takes whatever is there, in one step at the scheduler.
        return bool(permit.get(batch=True))
    finally:
        permit.close()


async def _release(crawl: str) -> None:
    await _stations.release(crawl)
