"""The transport interface for DevTools messages, and its usual implementation, a WebSocket."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Protocol, cast

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.http11 import Response
from websockets.uri import parse_uri


class Transport(Protocol):
    """An ordered channel of whole JSON messages."""

    def listen(self, on_message: Callable[[bytes], None], on_close: Callable[[], None]) -> None: ...

    def send(self, message: bytes) -> None: ...

    def close(self) -> None: ...


class HandshakeRefused(ConnectionError):
    """A server answered the WebSocket handshake with another status than 101."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"it answered {status} {reason[:80]}".rstrip())
        self.status = status


class WebSocket(asyncio.BufferedProtocol):
    """The I/O-free core of `websockets` on a plain socket.

    Writes are synchronous, so calls leave in the order they were made, and no proxy variable applies.
    """

    def __init__(self, protocol: ClientProtocol, headers: Sequence[tuple[str, str]] = ()) -> None:
        self._headers = headers
        self._protocol = protocol
        self._opened: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._fragments: list[bytes] = []
        # Otherwise asyncio allocates this much anew for every read, which can fragment a long run's heap.
        self._buffer = memoryview(bytearray(256 << 10))
        self._on_message: Callable[[bytes], None] = lambda _: None
        self._on_close: Callable[[], None] = lambda: None

    @classmethod
    async def open(cls, url: str, headers: Sequence[tuple[str, str]] = ()) -> "WebSocket":
        """Raises OSError when nothing there speaks WebSocket."""
        uri = parse_uri(url)
        _, socket = await asyncio.get_running_loop().create_connection(
            lambda: cls(ClientProtocol(uri, max_size=None), headers),
            uri.host,
            uri.port,
            ssl=uri.secure or None,
        )
        try:
            await socket._opened
        except BaseException:
            socket.close()
            raise
        return socket

    def listen(self, on_message: Callable[[bytes], None], on_close: Callable[[], None]) -> None:
        self._on_message, self._on_close = on_message, on_close

    def send(self, message: bytes) -> None:
        if not self._socket.is_closing():
            self._protocol.send_text(message)
            self._flush()

    def close(self) -> None:
        self._socket.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)
        request = self._protocol.connect()
        for name, value in self._headers:
            if name in request.headers:
                del request.headers[name]
            request.headers[name] = value
        self._protocol.send_request(request)
        self._flush()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._protocol.receive_data(bytes(self._buffer[:nbytes]))
        self._flush()
        for event in self._protocol.events_received():
            if isinstance(event, Response):
                self._settle_handshake(event)
            elif isinstance(event, Frame) and event.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                self._fragments.append(bytes(event.data))
                if event.fin:
                    message, self._fragments = b"".join(self._fragments), []
                    self._on_message(message)
        if self._protocol.close_expected():
            self._socket.close()

    def eof_received(self) -> None:
        # A refusal that gives no length ends with the stream.
        if not self._opened.done():
            self._protocol.receive_eof()
            for event in self._protocol.events_received():
                if isinstance(event, Response):
                    self._settle_handshake(event)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._opened.done():
            self._opened.set_exception(ConnectionError("closed during the WebSocket handshake"))
        self._on_close()

    def _settle_handshake(self, response: Response) -> None:
        if self._opened.done():
            return
        if response.status_code != 101:
            self._opened.set_exception(HandshakeRefused(response.status_code, response.reason_phrase))
        elif self._protocol.handshake_exc:
            self._opened.set_exception(ConnectionError(str(self._protocol.handshake_exc)))
        else:
            self._opened.set_result(None)

    def _flush(self) -> None:
        for chunk in self._protocol.data_to_send():
            if chunk:
                self._socket.write(chunk)
