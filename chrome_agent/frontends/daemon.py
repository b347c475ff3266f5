"""The daemon: keeps an engine running between CLI calls, and serves them on a private Unix socket, or on Windows a port."""

import asyncio
import hmac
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
from chrome_agent.frontends.daemon_port import KEY_BYTES, encode_address
from chrome_agent.frontends.daemon_socket import encode_message, installation_id
from chrome_agent.secrets import log_setup
from chrome_agent.store import files

_IDLE_TIMEOUT_S = 600.0
_POLL_INTERVAL_S = 1.0
_KEY_TIMEOUT_S = 10.0
_PACKAGE_FOLDER = str(Path(__file__).parent.parent)


def _files_to_watch() -> list[str]:
    """The files whose change outdates a daemon. An installer rewrites them all, so one will do unless it is a checkout."""
    if Path(_PACKAGE_FOLDER).parent.name in ("site-packages", "dist-packages"):
        return [__file__]
    return [
        os.path.join(folder, name)
        for folder, _, names in os.walk(_PACKAGE_FOLDER)
        for name in names
        if name.endswith((".py", ".js"))
    ]


class Daemon:
    def __init__(self, path: str, keys: tuple[bytes, bytes] | None = None) -> None:
        # For a port: the key that a client must show, and the one to answer with.
        self._keys = keys
        self._socket_path = path
        self._inode = os.stat(path).st_ino
        self._engine = Engine()
        self._source_files = _files_to_watch()
        self._startup_mtimes = self._source_mtimes()
        self._active_clients = 0
        self._last_use = time.monotonic()
        self._shutting_down = False
        self._wake = asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        if sys.platform == "win32":
            server = await asyncio.start_server(self._admit_client, sock=listener)
        else:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._begin_shutdown)
            server = await asyncio.start_unix_server(self._handle_client, sock=listener)
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _POLL_INTERVAL_S)
            self._wake.clear()
            if not self._active_clients and (self._shutting_down or self._should_exit()):
                break
        self._begin_shutdown()
        server.close()
        await self._engine.close()

    def _should_exit(self) -> bool:
        idle_s = time.monotonic() - self._last_use
        connected = [
            manager for manager in self._engine.browsers.values() if not manager.chrome.connection.closed
        ]
        # Stay up while a dialog is open: only the CDP session that saw it open can answer it.
        dialog_open = any(page.dialogs.open for manager in connected for page in manager.open.values())
        return (
            not self._owns_socket()
            or (not connected and idle_s > _POLL_INTERVAL_S)
            or (idle_s > _IDLE_TIMEOUT_S and not dialog_open)
        )

    def _owns_socket(self) -> bool:
        try:
            return os.stat(self._socket_path).st_ino == self._inode
        except OSError:
            return False

    def _begin_shutdown(self) -> None:
        """Stop accepting requests. The next client finds no socket, and starts another daemon."""
        if not self._shutting_down and self._owns_socket():
            files.retry_while_open(lambda: os.unlink(self._socket_path))
        self._shutting_down = True
        self._wake.set()

    def _source_mtimes(self) -> list[int] | None:
        try:
            return [os.stat(name).st_mtime_ns for name in self._source_files]
        except OSError:
            return None

    async def _admit_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        assert self._keys
        with suppress(ConnectionError, EOFError, TimeoutError):
            if hmac.compare_digest(
                await asyncio.wait_for(reader.readexactly(KEY_BYTES), _KEY_TIMEOUT_S), self._keys[0]
            ):
                writer.write(self._keys[1])
                await self._handle_client(reader, writer)
        writer.close()

    async def _handle_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def receive() -> Any:
            return marshal.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4), "big")))

        read_results: asyncio.Queue[bytes | tuple[int, str, str | None]] = asyncio.Queue()

        async def read(name: str, limit: int) -> bytes:
            writer.write(encode_message(("read", name, limit)))
            if isinstance(result := await read_results.get(), bytes):
                return result
            raise OSError(*result)

        async def receive_until_disconnect() -> None:
            # When the client disconnects, as on Ctrl+C, its command is cancelled.
            with suppress(ConnectionError, EOFError):
                while True:
                    read_results.put_nowait(await receive())
            command_task.cancel()

        self._active_clients += 1
        try:
            installation, arguments, cwd, env = await receive()
            if installation != installation_id() or self._source_mtimes() != self._startup_mtimes:
                self._begin_shutdown()
            if self._shutting_down:
                return
            writer.write(encode_message(("taken",)))
            command_task = asyncio.create_task(
                cli.run_command(arguments, cli.Terminal(Path(cwd), env, read), self._engine)
            )
            receiver = asyncio.create_task(receive_until_disconnect())
            await asyncio.wait([command_task])
            receiver.cancel()
            if not command_task.cancelled():
                if not self._engine.browsers and self._active_clients == 1:
                    self._begin_shutdown()
                writer.write(encode_message(("done", *command_task.result())))
                await writer.drain()
        except (ConnectionError, EOFError, ValueError):
            pass
        finally:
            writer.close()
            self._active_clients -= 1
            self._last_use = time.monotonic()
            if self._shutting_down:
                self._wake.set()


def main(path: str) -> None:
    keys = None
    if sys.platform == "win32":
        listener, keys = (
            socket.create_server(("127.0.0.1", 0)),
            (os.urandom(KEY_BYTES), os.urandom(KEY_BYTES)),
        )
        files.write_private(Path(path), encode_address(listener.getsockname()[1], *keys))
    else:
        listener = socket.socket(fileno=int(sys.argv[2]))
        listener.set_inheritable(False)
    os.chdir("/")
    log_setup.log_to_file(all_loggers=True)
    asyncio.run(Daemon(path, keys).serve(listener))


if __name__ == "__main__":
    main(sys.argv[1])
