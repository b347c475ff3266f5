"""Which row may go next, given each host's limit and the pauses that it has asked for. No I/O."""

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

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0


@dataclass(order=True)
class QueuedRow:
    """A row on its way through the crawl."""

    due: float
    row: CrawlRow = field(compare=False)
    host: str = field(compare=False)
    attempts: int = field(default=0, compare=False)
    # Tries in a row that found no browser to run in.
    stalls: int = field(default=0, compare=False)
    seconds: float = field(default=0, compare=False)


@dataclass
class _HostState:
    waiting: deque[QueuedRow] = field(default_factory=deque)
    running: int = 0
    opens: float = 0
    refusals: int = 0


class HostQueue:
    def __init__(self, limit: int, delay: float) -> None:
        self._limit, self._delay = limit, delay
        self._hosts: dict[str, _HostState] = {}
        self._later: list[QueuedRow] = []
        self.waiting = 0

    def add(self, ticket: QueuedRow) -> None:
        self.waiting += 1
        if ticket.due:
            heapq.heappush(self._later, ticket)
        else:
            self._host(ticket.host).waiting.append(ticket)

    def take(self, now: float) -> QueuedRow | None:
        while self._later and self._later[0].due <= now:
            ticket = heapq.heappop(self._later)
            self._host(ticket.host).waiting.appendleft(ticket)
        found, idle = None, []
        for name, host in self._hosts.items():
            if host.opens > now or host.running >= self._limit:
                continue
            if host.waiting:
                found = host.waiting.popleft()
                host.running, host.opens, self.waiting = host.running + 1, now + self._delay, self.waiting - 1
                break
            if not host.running and (not host.refusals or now > host.opens + _LONGEST_PAUSE):
                idle.append(name)
        for name in idle:
            del self._hosts[name]
        return found

    def next_opening(self) -> float:
        """When `take` may give a row without another having ended."""
        hosts = (h.opens for h in self._hosts.values() if h.waiting and h.running < self._limit)
        return min(min(hosts, default=math.inf), self._later[0].due if self._later else math.inf)

    def ended(self, ticket: QueuedRow, *, served: bool) -> None:
        host = self._hosts[ticket.host]
        host.running -= 1
        if served:
            host.refusals = 0

    def refused(self, name: str, now: float, asked: float | None) -> None:
        """The host said to slow down, perhaps for how long."""
        host = self._host(name)
        # Rows that were in flight together are one refusal.
        host.refusals += now >= host.opens - self._delay or not host.refusals
        host.opens = max(host.opens, now + (backoff(host.refusals) if asked is None else asked))

    def _host(self, name: str) -> _HostState:
        return self._hosts.setdefault(name, _HostState())


def backoff(failures: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(failures - 1, 16) * random.uniform(1, 1.25), _LONGEST_PAUSE)


def host_of(url: str | None) -> str:
    try:
        url = full_url(url or "")
        name, port = hostname(url).rstrip("."), urlsplit(url).port
    except (Failure, ValueError):
        return ""
    return name if port in (None, 80, 443) else f"{name}:{port}"


def retry_after(headers: dict[str, str]) -> float | None:
    """A date is measured from the server's own clock, where it gives that."""
    found = {name.lower(): value.partition("\n")[0].strip() for name, value in headers.items()}
    value = found.get("retry-after", "")
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 1e9)
    until = _moment(value)
    return None if until is None else max(0, until - (_moment(found.get("date", "")) or time.time()))


def _moment(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
