"""Messages over a Unix socket, each ended by a NUL as on Chrome's own debugging pipe."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

from chrome_agent.cdp.framing import MessageSplitter

# The system allows a socket's path about 100 bytes.
_MAX_PATH_BYTES = 100


class LocalSocket(asyncio.BufferedProtocol):
    """A Transport for either end of the socket."""

    def __init__(self) -> None:
        self._splitter = MessageSplitter()
        # Otherwise asyncio allocates this much anew for every read.
        self._buffer = memoryview(bytearray(256 << 10))
        self._on_message: Callable[[bytes], None] = lambda _: None
        self._on_close: Callable[[], None] = lambda: None

    @classmethod
    async def open(cls, path: Path) -> "LocalSocket":
        """Raises OSError when nothing listens there."""
        connect = asyncio.get_running_loop().create_unix_connection
        if len(os.fsencode(path)) < _MAX_PATH_BYTES:
            return (await connect(cls, str(path)))[1]
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            os.symlink(path, short := f"{folder}/socket")
            return (await connect(cls, short))[1]

    def listen(self, on_message: Callable[[bytes], None], on_close: Callable[[], None]) -> None:
        self._on_message, self._on_close = on_message, on_close

    def send(self, message: bytes) -> None:
        if not self._socket.is_closing():
            self._socket.write(message + b"\0")

    def close(self) -> None:
        self._socket.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(bytes(self._buffer[:nbytes]))

    def data_received(self, data: bytes) -> None:
        for message in self._splitter.feed(data):
            self._on_message(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_close()
