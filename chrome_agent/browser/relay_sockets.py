"""The private relay's I/O: NUL-ended messages on non-blocking sockets, under one poll loop.

Every message of every command crosses it, and asyncio's loop costs several times as much for each.
"""

import select
import socket
import sys
from collections.abc import Callable

from chrome_agent.cdp.framing import MessageSplitter

assert sys.platform != "win32"

# Larger buffers are mapped and unmapped by the allocator on every read.
_READ_BYTES = 64 << 10


class SocketLoop:
    def __init__(self) -> None:
        self.poll = select.poll()
        self.handlers: dict[int, Callable[[int], object]] = {}
        # What one turn sends to a socket is written together at its end.
        self.unflushed: list[MessageSocket] = []

    def watch(self, sock: socket.socket, handler: Callable[[int], object]) -> None:
        sock.setblocking(False)
        self.handlers[sock.fileno()] = handler
        self.poll.register(sock, select.POLLIN)

    def turn(self, timeout_ms: int) -> None:
        while self.unflushed:
            self.unflushed.pop().flush()
        for descriptor, events in self.poll.poll(timeout_ms):
            if handler := self.handlers.get(descriptor):
                handler(events)


class MessageSocket:
    def __init__(
        self,
        loop: SocketLoop,
        sock: socket.socket,
        on_message: Callable[[bytes], None],
        on_close: Callable[[], object],
    ) -> None:
        self._loop, self._socket, self._on_message, self._on_close = loop, sock, on_message, on_close
        self._splitter = MessageSplitter()
        self._awaits_room = False
        self.closed = False
        # What was sent, and the other end has not yet taken.
        self.backlog = bytearray()
        loop.watch(sock, self._on_ready)

    def send(self, message: bytes) -> None:
        if not self.backlog:
            self._loop.unflushed.append(self)
        self.backlog += message
        self.backlog.append(0)

    def flush(self) -> None:
        if self.closed:
            return
        try:
            del self.backlog[: self._socket.send(self.backlog)]
        except BlockingIOError:
            pass
        except OSError:
            # The other end has gone. Its last messages are still read, and then the socket is closed.
            self.backlog = bytearray()
        if self._awaits_room != bool(self.backlog):
            self._awaits_room = not self._awaits_room
            self._loop.poll.modify(self._socket, select.POLLIN | select.POLLOUT * self._awaits_room)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._loop.poll.unregister(self._socket)
            del self._loop.handlers[self._socket.fileno()]
            self._socket.close()
            self._on_close()

    def _on_ready(self, events: int) -> None:
        if events & select.POLLOUT:
            self.flush()
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self.close()
            return
        for message in self._splitter.feed(data):
            self._on_message(message)
