"""Runs rows on Dask workers, each with its own WorkerPool. Limits, retries and files stay with the caller."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.crawl.job import Attempt, CrawlJob, CrawlRow, unknown_outcome
from chrome_agent.crawl.worker_pool import WorkerPool
from chrome_agent.engine.replies import as_failure
from chrome_agent.errors import Failure, how_to_install
from chrome_agent.policy import policy_file, policy_sources
from chrome_agent.store import files
from chrome_agent.store.home import home
from chrome_agent.version import __version__

_CONNECT_TIMEOUT_S = 15
# A worker closes a crawl's pool after this long without a row, since the caller may have been killed.
_IDLE_TIMEOUT_S = 120.0


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise Failure("unsupported", "--scheduler needs Dask.", how_to_install("cluster")) from None
    return distributed


class Cluster:
    def __init__(self, job: CrawlJob, address: str) -> None:
        self._job, self._address = job, address
        self._crawl_id = os.urandom(8).hex()
        self._client: Any = None

    async def connect(self, log: Callable[[str], None]) -> int:
        """Returns how many rows the workers can run at once."""
        try:
            self._client = _import_dask().Client(
                self._address, asynchronous=True, set_as_default=False, timeout=_CONNECT_TIMEOUT_S
            )
            await self._client
            if not await self._client.nthreads():
                log("The cluster has no workers; waiting for one.")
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
            future = self._client.submit(_attempt, __version__, self._crawl_id, self._job, row, key, key=key)
            attempt: Attempt = await future
            return attempt
        except _import_dask().KilledWorker:
            cause = "Every worker that took this row died."
            failure = Failure("internal", cause, "See the workers' logs.")
            return Attempt(outcome=unknown_outcome(cause) if self._job.macro else failure.reply())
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
                await asyncio.wait_for(self._client.run(_release, self._crawl_id, on_error="ignore"), 20)
            with suppress(Exception):
                await asyncio.wait_for(self._client.close(), 5)


class _RemoteWorkerPools:
    """A Dask worker's pools, by crawl. They run on their own loop, so that a page never delays a heartbeat."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._start_lock = threading.Lock()
        self._pools: dict[str, WorkerPool] = {}
        self._running_rows: dict[str, int] = {}
        self._idle_timers: dict[str, asyncio.TimerHandle] = {}

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        with self._start_lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            return self._loop

    async def attempt(self, crawl_id: str, job: CrawlJob, row: CrawlRow) -> Attempt:
        try:
            if (
                local_policy := policy_sources.effective_policy(job.settings, job.cwd)
            ) & job.policy != local_policy:
                # Apply the rules from the caller's config or browser, which this machine does not have.
                await policy_file.tighten(Profile(job.settings.browser), job.policy)
            if crawl_id not in self._pools:
                self._pools[crawl_id] = _create_pool(job)
        except (Failure, OSError) as error:
            return Attempt(outcome=as_failure(error).reply(), started=False)
        self._cancel_idle_timer(crawl_id)
        self._running_rows[crawl_id] = self._running_rows.get(crawl_id, 0) + 1
        try:
            return await self._pools[crawl_id].attempt(row)
        finally:
            self._running_rows[crawl_id] -= 1
            if not self._running_rows[crawl_id]:
                del self._running_rows[crawl_id]
                self._idle_timers[crawl_id] = self.loop.call_later(_IDLE_TIMEOUT_S, self.release, crawl_id)

    def release(self, crawl_id: str) -> "asyncio.Future[None]":
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._close(crawl_id), self.loop))

    async def _close(self, crawl_id: str) -> None:
        self._cancel_idle_timer(crawl_id)
        if crawl_id not in self._running_rows and (pool := self._pools.pop(crawl_id, None)):
            await pool.close()

    def _cancel_idle_timer(self, crawl_id: str) -> None:
        if timer := self._idle_timers.pop(crawl_id, None):
            timer.cancel()


_remote_pools = _RemoteWorkerPools()


def _create_pool(job: CrawlJob) -> WorkerPool:
    if job.macro is None:
        return WorkerPool(job)
    data = msgspec.json.encode(job.macro)
    macro_copy = home() / "crawls" / f"{sha256(data).hexdigest()[:16]}.json"
    files.write_private(macro_copy, data)
    return WorkerPool(job, macro_copy)


def _attempt(version: str, crawl_id: str, job: CrawlJob, row: CrawlRow, key: str) -> Attempt:
    """The Dask task, which runs on a worker."""
    if version != __version__:
        failure = Failure(
            "unsupported",
            f"A worker has chrome-agent {__version__}, not {version}.",
            "Install the same on all.",
        )
        return Attempt(outcome=failure.reply(), started=False)
    if job.macro and not _take_permit(key):
        return Attempt(outcome=unknown_outcome("The worker that had this row was lost."))
    return asyncio.run_coroutine_threadsafe(
        _remote_pools.attempt(crawl_id, job, row), _remote_pools.loop
    ).result()


def _issue_permit(key: str, client: Any) -> Any:
    """Call this off the client's loop: an awaited Queue registers twice, and one `close` never frees it."""
    permit = _import_dask().Queue(key, client)
    permit.put(1)
    return permit


def _take_permit(key: str) -> bool:
    permit = _import_dask().Queue(key, _import_dask().get_client())
    try:
        # With batch=True, the scheduler empties the queue atomically, and does not wait if it is empty.
        return bool(permit.get(batch=True))
    finally:
        permit.close()


async def _release(crawl_id: str) -> None:
    await _remote_pools.release(crawl_id)
