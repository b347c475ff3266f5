"""Taking each row to exactly one result, wherever it is run."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from chrome_agent.crawl.host_queue import HostQueue, QueuedRow, backoff, host_of
from chrome_agent.crawl.job import Attempt, CrawlRow, RowRunner, unknown
from chrome_agent.crawl.journal import Journal
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# Rows read ahead, so that other hosts have work while one is at its limit.
_AHEAD = 5000
_STALLS = 3
_PAUSED = 0.5
_SLOW_DOWN = (429, 503)
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_PASSING_CODES = ("timeout", "page_crashed", "browser_unavailable", "busy", "stale")
_PASSING_ERRORS = (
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
        ledger: Journal,
        limits: CrawlLimits,
        *,
        acts: bool,
        written: Callable[[Json], None],
        say: Callable[[str], None],
    ) -> None:
        self._runner, self._ledger, self._limits = runner, ledger, limits
        self._acts, self._written, self._say = acts, written, say
        self._hosts = HostQueue(limits.per_host, limits.delay)
        # The hosts that asked for a longer wait than we would make, and until when.
        self._shut: dict[str, float] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._failure: BaseException | None = None
        self._stopping = self._paused = False

    def stop(self) -> None:
        """Start no more rows. Macros that are running may finish, unless this is said twice."""
        if self._acts and self._running and not self._stopping:
            self._say("Letting the running rows finish. Interrupt again to leave them unknown.")
        else:
            for task in self._running:
                task.cancel()
        self._stopping = True
        self._changed.set()

    async def run(self, rows: Iterator[CrawlRow]) -> None:
        try:
            while True:
                self._changed.clear()
                opening = math.inf if self._stopping else self._start_more(rows)
                if not self._running and (self._stopping or not self._hosts.waiting):
                    break
                loop, wait = asyncio.get_running_loop(), opening - time.monotonic()
                timer = loop.call_later(min(wait, 60), self._changed.set)
                await self._changed.wait()
                timer.cancel()
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        if self._failure:
            raise self._failure

    def _start_more(self, rows: Iterator[CrawlRow]) -> float:
        """Returns when another row could start by the clock alone."""
        while len(self._running) < self._limits.workers:
            if ticket := self._hosts.take(time.monotonic()):
                task = asyncio.create_task(self._try(ticket))
                self._running.add(task)
                task.add_done_callback(self._ended)
            elif self._hosts.waiting < _AHEAD and (row := next(rows, None)):
                self._admit(row)
            else:
                return self._hosts.next_opening()
        return math.inf

    def _admit(self, row: CrawlRow) -> None:
        if self._ledger.is_done(row):
            return
        ticket = QueuedRow(0, row, host_of(row.shown["url"]))
        if self._ledger.was_begun(row):
            ticket.attempts = 1
            self._finish(ticket, unknown("An earlier run ended while this row was running."))
        elif row.problem:
            self._say(row.problem)
            self._finish(ticket, Failure("bad_request", row.problem, row.hint).reply())
        else:
            self._hosts.add(ticket)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._failure, self._stopping = self._failure or error, True
        self._changed.set()

    async def _try(self, ticket: QueuedRow) -> None:
        if (wait := self._shut.get(ticket.host, 0) - time.monotonic()) > 0:
            self._hosts.ended(ticket, served=False)
            cause = f"{ticket.host} asked to be left alone for another {wait:.0f} s."
            return self._finish(
                ticket, Failure("busy", cause, "Crawl it later, or raise --max-wait.").reply()
            )
        if self._acts:
            await self._ledger.note(ticket.row, begun=True)
        attempt = await self._runner.attempt(ticket.row)
        self._hosts.ended(ticket, served=attempt.outcome["ok"])
        if not attempt.started:
            if self._acts:
                await self._ledger.note(ticket.row, begun=False)
            return self._stall(ticket, attempt.outcome)
        self._paused = False
        ticket.attempts, ticket.stalls = ticket.attempts + 1, 0
        ticket.seconds += attempt.seconds
        patient = self._heed(ticket, attempt)
        if (
            patient
            and not self._acts
            and ticket.attempts <= self._limits.retries
            and _may_pass(attempt.outcome)
        ):
            return self._again(ticket, backoff(ticket.attempts))
        asked = {} if attempt.retry_after is None else {"retry_after": attempt.retry_after}
        return self._finish(ticket, attempt.outcome | asked)

    def _heed(self, ticket: QueuedRow, attempt: Attempt) -> bool:
        """Pause a host that said to slow down. False if it asked for more than we wait."""
        landed, asked, now = attempt.outcome.get("landed", {}), attempt.retry_after, time.monotonic()
        status = landed.get("http_status")
        if status not in _SLOW_DOWN and (asked is None or status not in _PASSING_STATUSES):
            return True
        patient = asked is None or asked <= self._limits.max_wait
        for host in {ticket.host, host_of(landed["final"])}:
            if patient:
                self._hosts.refused(host, now, asked)
            else:
                self._shut[host] = now + (asked or 0)
        return patient

    def _stall(self, ticket: QueuedRow, outcome: Json) -> None:
        """Trouble that is not the row's must not use it up."""
        if outcome.get("paused"):
            if not self._paused:
                self._say("The browser is paused; waiting for resume.")
            self._paused = True
            return self._again(ticket, _PAUSED)
        ticket.stalls += 1
        if ticket.stalls >= _STALLS or outcome["code"] not in _PASSING_CODES:
            raise Failure(outcome["code"], outcome["error"], outcome["hint"])
        return self._again(ticket, backoff(ticket.stalls))

    def _again(self, ticket: QueuedRow, seconds: float) -> None:
        ticket.due = time.monotonic() + seconds
        self._hosts.add(ticket)

    def _finish(self, ticket: QueuedRow, outcome: Json) -> None:
        result = {"line": ticket.row.line, **ticket.row.shown, "ok": outcome["ok"], "landed": None}
        result |= outcome | {"attempts": ticket.attempts, "duration_ms": round(ticket.seconds * 1000)}
        self._ledger.write(result)
        self._written(result)


def _may_pass(outcome: Json) -> bool:
    code = outcome.get("code")
    if code == "http_error":
        return outcome["landed"]["http_status"] in _PASSING_STATUSES
    if code == "navigation_failed":
        return any(sign in outcome.get("net_error", "") for sign in _PASSING_ERRORS)
    return code in _PASSING_CODES
