"""The messages of a page's WebSockets and event streams, in one bounded buffer."""

import base64
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

MAX_MESSAGES = 5000
MAX_CHARS = 16 << 20

Direction = Literal["sent", "received"]


class StreamMessage(NamedTuple):
    # The number of the request that carried it, and its place among that request's messages, from 1.
    request: int
    nth: int
    direction: Direction
    # Base64 if binary, as Chrome gives it: most messages are never looked at.
    payload: str
    binary: bool = False
    # On Chrome's clock. None for an event that was read out of a response's body.
    time: float | None = None
    # A server-sent event's type and id.
    event: str = ""
    event_id: str = ""

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.payload) if self.binary else self.payload.encode()


class MessageBuffer:
    def __init__(self) -> None:
        self._messages: deque[StreamMessage] = deque()
        self._chars = 0

    def __iter__(self) -> Iterator[StreamMessage]:
        return iter(self._messages)

    def add(self, message: StreamMessage) -> None:
        if len(message.payload) > MAX_CHARS:
            return
        self._messages.append(message)
        self._chars += len(message.payload)
        while len(self._messages) > MAX_MESSAGES or self._chars > MAX_CHARS:
            self._chars -= len(self._messages.popleft().payload)
