"""The crawl loop: schedules and retries rows, and writes exactly one result for each."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from chrome_agent.crawl.host_queue import HostQueue, QueuedRow, backoff_s, host_key
from chrome_agent.crawl.job import Attempt, CrawlRow, RowRunner, unknown_outcome
from chrome_agent.crawl.journal import Journal
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# Rows read ahead, so that other hosts have work while one is at its limit.
_MAX_READ_AHEAD = 5000
_MAX_FAILED_STARTS = 3
_PAUSED_POLL_INTERVAL_S = 0.5
_THROTTLE_STATUSES = (429, 503)
_TRANSIENT_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_TRANSIENT_CODES = ("timeout", "page_crashed", "browser_unavailable", "busy", "stale")
_TRANSIENT_NET_ERRORS = (
    "ERR_CONNECTION_",
    "ERR_EMPTY_RESPONSE",
    "ERR_TIMED_OUT",
    "ERR_NETWORK_",
    "ERR_INTERNET_DISCONNECTED",
    "ERR_NAME_RESOLUTION_FAILED",
    "ERR_HTTP2_",
    "ERR_SOCKET_",
)


class CrawlLimits(NamedTuple):
    workers: int
    per_host: int
    delay: float
    retries: int
    max_wait: float


class Crawler:
    def __init__(
        self,
        runner: RowRunner,
        journal: Journal,
        limits: CrawlLimits,
        *,
        has_side_effects: bool,
        on_result: Callable[[Json], None],
        log: Callable[[str], None],
    ) -> None:
        self._runner, self._journal, self._limits = runner, journal, limits
        self._has_side_effects, self._on_result, self._log = has_side_effects, on_result, log
        self._hosts = HostQueue(limits.per_host, limits.delay)
        # Hosts whose Retry-After was over --max-wait, and the time at which it ends.
        self._blocked_until: dict[str, float] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._failure: BaseException | None = None
        self._stopping = self._paused = False

    def stop(self) -> None:
        """Start no more rows. Running macros may finish, unless this is called a second time."""
        if self._has_side_effects and self._running and not self._stopping:
            self._log("Letting the running rows finish. Interrupt again to leave them unknown.")
        else:
            for task in self._running:
                task.cancel()
        self._stopping = True
        self._changed.set()

    async def run(self, rows: Iterator[CrawlRow]) -> None:
        try:
            while True:
                self._changed.clear()
                next_start = math.inf if self._stopping else self._start_more(rows)
                if not self._running and (self._stopping or not self._hosts.waiting):
                    break
                loop, wait_s = asyncio.get_running_loop(), next_start - time.monotonic()
                timer = loop.call_later(min(wait_s, 60), self._changed.set)
                await self._changed.wait()
                timer.cancel()
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        if self._failure:
            raise self._failure

    def _start_more(self, rows: Iterator[CrawlRow]) -> float:
        """Start all the rows that may start. Returns when the next could, if no running row ends first."""
        while len(self._running) < self._limits.workers:
            if queued := self._hosts.take(time.monotonic()):
                task = asyncio.create_task(self._run_row(queued))
                self._running.add(task)
                task.add_done_callback(self._on_task_done)
            elif self._hosts.waiting < _MAX_READ_AHEAD and (row := next(rows, None)):
                self._enqueue(row)
            else:
                return self._hosts.next_start_time()
        return math.inf

    def _enqueue(self, row: CrawlRow) -> None:
        if self._journal.is_done(row):
            return
        queued = QueuedRow(0, row, host_key(row.shown["url"]))
        if self._journal.was_started(row):
            queued.attempts = 1
            self._finish(queued, unknown_outcome("An earlier run ended while this row was running."))
        elif row.problem:
            self._log(row.problem)
            self._finish(queued, Failure("bad_request", row.problem, row.hint).reply())
        else:
            self._hosts.add(queued)

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._failure, self._stopping = self._failure or error, True
        self._changed.set()

    async def _run_row(self, queued: QueuedRow) -> None:
        if (wait_s := self._blocked_until.get(queued.host, 0) - time.monotonic()) > 0:
            self._hosts.release(queued, succeeded=False)
            cause = f"{queued.host} asked to be left alone for another {wait_s:.0f} s."
            return self._finish(
                queued, Failure("busy", cause, "Crawl it later, or raise --max-wait.").reply()
            )
        if self._has_side_effects:
            await self._journal.record_start(queued.row, started=True)
        attempt = await self._runner.attempt(queued.row)
        self._hosts.release(queued, succeeded=attempt.outcome["ok"])
        if not attempt.started:
            if self._has_side_effects:
                await self._journal.record_start(queued.row, started=False)
            return self._handle_failed_start(queued, attempt.outcome)
        self._paused = False
        queued.attempts, queued.failed_starts = queued.attempts + 1, 0
        queued.seconds += attempt.seconds
        within_max_wait = self._apply_throttling(queued, attempt)
        if (
            within_max_wait
            and not self._has_side_effects
            and queued.attempts <= self._limits.retries
            and _is_transient(attempt.outcome)
        ):
            return self._requeue(queued, backoff_s(queued.attempts))
        retry_after_field = {} if attempt.retry_after is None else {"retry_after": attempt.retry_after}
        return self._finish(queued, attempt.outcome | retry_after_field)

    def _apply_throttling(self, queued: QueuedRow, attempt: Attempt) -> bool:
        """Pause a host that asked to slow down. Returns False if its Retry-After is over --max-wait."""
        landed, retry_after_s, now = attempt.outcome.get("landed", {}), attempt.retry_after, time.monotonic()
        status = landed.get("http_status")
        if status not in _THROTTLE_STATUSES and (retry_after_s is None or status not in _TRANSIENT_STATUSES):
            return True
        within_max_wait = retry_after_s is None or retry_after_s <= self._limits.max_wait
        for host in {queued.host, host_key(landed["final"])}:
            if within_max_wait:
                self._hosts.throttle(host, now, retry_after_s)
            else:
                self._blocked_until[host] = now + (retry_after_s or 0)
        return within_max_wait

    def _handle_failed_start(self, queued: QueuedRow, outcome: Json) -> None:
        """Requeue a row that could not start, without using up an attempt: the row is not at fault."""
        if outcome.get("paused"):
            if not self._paused:
                self._log("The browser is paused; waiting for resume.")
            self._paused = True
            return self._requeue(queued, _PAUSED_POLL_INTERVAL_S)
        queued.failed_starts += 1
        if queued.failed_starts >= _MAX_FAILED_STARTS or outcome["code"] not in _TRANSIENT_CODES:
            raise Failure(outcome["code"], outcome["error"], outcome["hint"])
        return self._requeue(queued, backoff_s(queued.failed_starts))

    def _requeue(self, queued: QueuedRow, delay_s: float) -> None:
        queued.due = time.monotonic() + delay_s
        self._hosts.add(queued)

    def _finish(self, queued: QueuedRow, outcome: Json) -> None:
        result = {"line": queued.row.line, **queued.row.shown, "ok": outcome["ok"], "landed": None}
        result |= outcome | {"attempts": queued.attempts, "duration_ms": round(queued.seconds * 1000)}
        self._journal.write(result)
        self._on_result(result)


def _is_transient(outcome: Json) -> bool:
    code = outcome.get("code")
    if code == "http_error":
        return outcome["landed"]["http_status"] in _TRANSIENT_STATUSES
    if code == "navigation_failed":
        return any(marker in outcome.get("net_error", "") for marker in _TRANSIENT_NET_ERRORS)
    return code in _TRANSIENT_CODES
