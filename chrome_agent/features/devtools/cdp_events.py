"""Protocol events that a caller has subscribed to, in a bounded buffer."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import orjson

from chrome_agent.cdp.connection import Listener, Session
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.page.page import Page

MAX_EVENTS = 1000
_MAX_BYTES = 8 << 20


class BufferedEvent(NamedTuple):
    cursor: int
    method: str
    params: Json
    size: int


class CdpEventBuffer(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        # Domains that the caller has had enabled on the tab.
        self.enabled: set[str] = set()
        self.patterns: dict[Session, list[str]] = {}
        self.buffer: deque[BufferedEvent] = deque()
        # The cursor of the newest event, and of the last one polled.
        self.newest = 0
        self.polled = 0
        self._bytes = 0
        self._listeners: dict[Session, Listener] = {}
        self._ignored: tuple[str, ...] = ()

    def record_call(self, method: str) -> None:
        """Track which domains the caller's own protocol calls enable and disable."""
        domain, _, name = method.partition(".")
        if name == "enable":
            self.enabled.add(domain)
        elif name == "disable":
            self.enabled.discard(domain)

    def listen(self, session: Session, patterns: list[str]) -> None:
        """Buffer the session's events that match `patterns`, which replace its earlier ones."""
        if session in self._listeners:
            session.off("*", self._listeners.pop(session))
            del self.patterns[session]
        if patterns:
            self.patterns[session] = patterns
            self._listeners[session] = partial(self._on_event, patterns)
            session.on("*", self._listeners[session])

    @contextmanager
    def ignoring(self, domains: tuple[str, ...]) -> Iterator[None]:
        """Drop the events of these domains, while Chrome replays old ones for another command."""
        self._ignored = domains
        try:
            yield
        finally:
            self._ignored = ()

    def dispose(self) -> None:
        for session in list(self.patterns):
            self.listen(session, [])

    def _on_event(self, patterns: list[str], event: Json) -> None:
        method = event["method"]
        if method.partition(".")[0] in self._ignored or not any(
            fnmatchcase(method, each) for each in patterns
        ):
            return
        self.newest += 1
        self.buffer.append(BufferedEvent(self.newest, method, event["params"], len(orjson.dumps(event))))
        self._bytes += self.buffer[-1].size
        while len(self.buffer) > MAX_EVENTS or (self._bytes > _MAX_BYTES and len(self.buffer) > 1):
            self._bytes -= self.buffer.popleft().size
        self.page.wake_waiters()
