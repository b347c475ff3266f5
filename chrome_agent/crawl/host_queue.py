"""Decides which row may start next, given the per-host limit and each host's backoff. No I/O."""

import heapq
import math
import random
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from chrome_agent.crawl.job import CrawlRow
from chrome_agent.errors import Failure
from chrome_agent.urls import full_url, hostname

_INITIAL_BACKOFF_S = 0.5
_MAX_BACKOFF_S = 30.0


@dataclass(order=True)
class QueuedRow:
    """A row that is waiting or running, with its retry state."""

    due: float
    row: CrawlRow = field(compare=False)
    host: str = field(compare=False)
    attempts: int = field(default=0, compare=False)
    # Consecutive attempts that found no browser to run in.
    failed_starts: int = field(default=0, compare=False)
    seconds: float = field(default=0, compare=False)


@dataclass
class _HostState:
    waiting: deque[QueuedRow] = field(default_factory=deque)
    running: int = 0
    next_start_at: float = 0
    throttle_count: int = 0


class HostQueue:
    def __init__(self, per_host: int, delay_s: float) -> None:
        self._per_host, self._delay_s = per_host, delay_s
        self._hosts: dict[str, _HostState] = {}
        self._delayed: list[QueuedRow] = []
        self.waiting = 0

    def add(self, queued: QueuedRow) -> None:
        self.waiting += 1
        if queued.due:
            heapq.heappush(self._delayed, queued)
        else:
            self._host_state(queued.host).waiting.append(queued)

    def take(self, now: float) -> QueuedRow | None:
        while self._delayed and self._delayed[0].due <= now:
            queued = heapq.heappop(self._delayed)
            self._host_state(queued.host).waiting.appendleft(queued)
        found, idle = None, []
        for name, host in self._hosts.items():
            if host.next_start_at > now or host.running >= self._per_host:
                continue
            if host.waiting:
                found = host.waiting.popleft()
                host.running, host.next_start_at, self.waiting = (
                    host.running + 1,
                    now + self._delay_s,
                    self.waiting - 1,
                )
                break
            if not host.running and (not host.throttle_count or now > host.next_start_at + _MAX_BACKOFF_S):
                idle.append(name)
        for name in idle:
            del self._hosts[name]
        return found

    def next_start_time(self) -> float:
        """The earliest time at which `take` can return a row, if no running row ends first."""
        start_times = (
            host.next_start_at
            for host in self._hosts.values()
            if host.waiting and host.running < self._per_host
        )
        return min(min(start_times, default=math.inf), self._delayed[0].due if self._delayed else math.inf)

    def release(self, queued: QueuedRow, *, succeeded: bool) -> None:
        host = self._hosts[queued.host]
        host.running -= 1
        if succeeded:
            host.throttle_count = 0

    def throttle(self, name: str, now: float, retry_after_s: float | None) -> None:
        """Pause a host that asked to slow down: for its Retry-After, or else with exponential backoff."""
        host = self._host_state(name)
        # Rows that were in flight together raise the backoff only once.
        host.throttle_count += now >= host.next_start_at - self._delay_s or not host.throttle_count
        host.next_start_at = max(
            host.next_start_at,
            now + (backoff_s(host.throttle_count) if retry_after_s is None else retry_after_s),
        )

    def _host_state(self, name: str) -> _HostState:
        return self._hosts.setdefault(name, _HostState())


def backoff_s(failures: int) -> float:
    return min(_INITIAL_BACKOFF_S * 2.0 ** min(failures - 1, 16) * random.uniform(1, 1.25), _MAX_BACKOFF_S)


def host_key(url: str | None) -> str:
    try:
        url = full_url(url or "")
        name, port = hostname(url).rstrip("."), urlsplit(url).port
    except (Failure, ValueError):
        return ""
    return name if port in (None, 80, 443) else f"{name}:{port}"


def parse_retry_after(headers: dict[str, str]) -> float | None:
    """Retry-After in seconds. A date is measured from the response's Date header, if there is one."""
    lowercased = {name.lower(): value.partition("\n")[0].strip() for name, value in headers.items()}
    value = lowercased.get("retry-after", "")
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 1e9)
    until = _parse_http_date(value)
    return (
        None
        if until is None
        else max(0, until - (_parse_http_date(lowercased.get("date", "")) or time.time()))
    )


def _parse_http_date(date: str) -> float | None:
    try:
        parsed = parsedate_to_datetime(date)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
