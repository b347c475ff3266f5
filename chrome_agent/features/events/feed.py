"""A bounded list of tab events, read by cursor."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from chrome_agent.cdp.connection import Session
from chrome_agent.types import Json

MAX_EVENTS = 1000


@dataclass(eq=False)
class WatchedTab:
    id: str
    url: str
    title: str
    # Its page's name. A new tab gets one only after its first events, so those refer to it here.
    page: str | None = None
    session: Session | None = None


class TabEvent(NamedTuple):
    cursor: int
    time: float
    type: str
    # None for a download that no tab can be found for.
    tab: WatchedTab | None
    details: Json


class EventFeed:
    def __init__(self) -> None:
        self._events: deque[TabEvent] = deque(maxlen=MAX_EVENTS)
        self.newest = 0
        # Where the last read with each filter ended.
        self.read_up_to: dict[object, int] = {}
        self._changed = asyncio.Event()

    def add(self, type: str, tab: WatchedTab | None, details: Json) -> None:
        self.newest += 1
        self._events.append(TabEvent(self.newest, time.time(), type, tab, details))
        self.wake_waiters()

    def after(self, cursor: int) -> list[TabEvent]:
        return [each for each in self._events if each.cursor > cursor]

    def dropped_after(self, cursor: int) -> int:
        return max(self.newest - len(self._events) - cursor, 0)

    def wake_waiters(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_for_change(self) -> None:
        await self._changed.wait()
