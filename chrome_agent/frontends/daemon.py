"""The engine that stays behind for CLI verbs, on a private Unix socket."""

import asyncio
import marshal
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from chrome_agent.engine.dispatcher import Engine
from chrome_agent.frontends import cli
from chrome_agent.frontends.daemon_socket import frame, identity

_IDLE = 600.0
_TICK = 1.0
_PACKAGE = str(Path(__file__).parent.parent)


class Daemon:
    def __init__(self, path: str) -> None:
        self._path = path
        self._inode = os.stat(path).st_ino
        self._engine = Engine()
        self._files = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(_PACKAGE)
            for name in names
            if name.endswith((".py", ".js"))
        ]
        self._code = self._code_now()
        self._serving = 0
        self._last_use = time.monotonic()
        self._retiring = False
        self._wake = asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._retire)
        server = await asyncio.start_unix_server(self._converse, sock=listener)
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _TICK)
            self._wake.clear()
            if not self._serving and (self._retiring or self._needless()):
                break
        self._retire()
        server.close()
        await self._engine.close()

    def _needless(self) -> bool:
        idle = time.monotonic() - self._last_use
        live = [pages for pages in self._engine.browsers.values() if not pages.chrome.connection.closed]
        # Only the session that saw a dialog open can answer it.
        asked = any(page.dialogs.open for pages in live for page in pages.open.values())
        return not self._listed() or (not live and idle > _TICK) or (idle > _IDLE and not asked)

    def _listed(self) -> bool:
        try:
            return os.stat(self._path).st_ino == self._inode
        except OSError:
            return False

    def _retire(self) -> None:
        """Take no more requests. Whoever comes next starts another engine."""
        if not self._retiring and self._listed():
            os.unlink(self._path)
        self._retiring = True
        self._wake.set()

    def _code_now(self) -> list[int] | None:
        try:
            return [os.stat(name).st_mtime_ns for name in self._files]
        except OSError:
            return None

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def receive() -> Any:
            return marshal.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4), "big")))

        inbox: asyncio.Queue[bytes | tuple[int, str, str | None]] = asyncio.Queue()

        async def read(name: str, limit: int) -> bytes:
            writer.write(frame(("read", name, limit)))
            if isinstance(answer := await inbox.get(), bytes):
                return answer
            raise OSError(*answer)

        async def listen() -> None:
            # The client's leaving, as on Ctrl+C, cancels its command.
            with suppress(ConnectionError, EOFError):
                while True:
                    inbox.put_nowait(await receive())
            work.cancel()

        self._serving += 1
        try:
            installation, arguments, cwd, env = await receive()
            if installation != identity() or self._code_now() != self._code:
                self._retire()
            if self._retiring:
                return
            writer.write(frame(("taken",)))
            work = asyncio.create_task(cli.run(arguments, cli.Terminal(Path(cwd), env, read), self._engine))
            listening = asyncio.create_task(listen())
            await asyncio.wait([work])
            listening.cancel()
            if not work.cancelled():
                if not self._engine.browsers and self._serving == 1:
                    self._retire()
                writer.write(frame(("done", *work.result())))
                await writer.drain()
        except (ConnectionError, EOFError, ValueError):
            pass
        finally:
            writer.close()
            self._serving -= 1
            self._last_use = time.monotonic()
            if self._retiring:
                self._wake.set()


if __name__ == "__main__":
    inherited = socket.socket(fileno=int(sys.argv[2]))
    inherited.set_inheritable(False)
    os.chdir("/")
    asyncio.run(Daemon(sys.argv[1]).serve(inherited))
