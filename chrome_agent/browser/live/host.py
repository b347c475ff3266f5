"""The native host. Chrome starts one for each profile with the extension, and ends it by closing stdin.

It passes messages between the extension and the agents on its private socket, and reads none of them.
"""

import asyncio
import itertools
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from chrome_agent.browser.live import native
from chrome_agent.cdp import codec
from chrome_agent.cdp.local import LocalSocket
from chrome_agent.store.home import checked_name, home, private_folder
from chrome_agent.store.locks import Lock

# How long to wait for the lock of a previous host that is still exiting.
_HANDOVER_TIMEOUT_S = 2.0


def live_folder() -> Path:
    return home() / "live"


class NativeHost:
    def __init__(self, reader: asyncio.StreamReader, chrome: asyncio.WriteTransport) -> None:
        self._reader = reader
        self._chrome = chrome
        self._clients: dict[int, LocalSocket] = {}
        self._chunks: dict[int, list[str]] = {}
        self._client_ids = itertools.count(1)
        self._move_tasks: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        name, lock = await _claim_name(checked_name("browser", (await self._receive())["hello"]))
        path = Path(f"{name}.sock")
        path.unlink(missing_ok=True)
        await asyncio.get_running_loop().create_unix_server(self._accept, path)
        path.chmod(0o600)
        self._chrome.write(native.encode_frame({"ready": True}))
        try:
            while True:
                self._route(await self._receive())
        finally:
            path.unlink(missing_ok=True)
            lock.release()

    async def _receive(self) -> Any:
        (length,) = native.LENGTH.unpack(await self._reader.readexactly(native.LENGTH.size))
        return codec.loads(await self._reader.readexactly(length))

    def _accept(self) -> LocalSocket:
        client_id = next(self._client_ids)

        def forward(message: bytes) -> None:
            for chunk in native.encode_chunks(client_id, message.decode(errors="replace")):
                self._chrome.write(chunk)

        def on_close() -> None:
            del self._clients[client_id]
            self._chunks.pop(client_id, None)
            self._chrome.write(native.encode_frame({"gone": client_id}))

        client = self._clients[client_id] = LocalSocket()
        client.listen(forward, on_close)
        return client

    def _route(self, message: dict[str, Any]) -> None:
        client_id = message["client"]
        if (client := self._clients.get(client_id)) is None:
            return
        if "move" in message:
            self._move_tasks.add(task := asyncio.create_task(_deliver_download(client, message)))
            task.add_done_callback(self._move_tasks.discard)
            return
        self._chunks.setdefault(client_id, []).append(message["text"])
        if not message["more"]:
            client.send("".join(self._chunks.pop(client_id)).encode())


async def _claim_name(requested: str) -> tuple[str, Lock]:
    """Lock a free name. A copied Chrome profile has its original's name, so it gets a numbered one."""
    deadline = asyncio.get_running_loop().time() + _HANDOVER_TIMEOUT_S
    name, copies = requested, itertools.count(2)
    while not (lock := Lock(live_folder() / f"{name}.lock")).try_acquire():
        if asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.05)
        else:
            name = f"{requested}-{next(copies)}"
    return name, lock


async def _deliver_download(client: LocalSocket, message: dict[str, Any]) -> None:
    """Put a finished download where the agent asked for it, and only then say that it is complete."""

    def move() -> Path:
        path = private_folder(Path(message["folder"])) / Path(message["name"]).name
        os.chmod(message["move"], 0o600)
        shutil.move(message["move"], path)
        return path

    try:
        outcome = {"state": "completed", "filePath": str(await asyncio.to_thread(move))}
    except OSError:
        outcome = {"state": "canceled"}
    client.send(orjson.dumps({"method": "Browser.downloadProgress", "params": message["progress"] | outcome}))


async def main() -> None:
    os.umask(0o077)
    # The socket is bound by its bare name, since its full path may be too long.
    os.chdir(private_folder(live_folder()))
    os.chmod(".", 0o700)
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin.buffer)
    chrome, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout.buffer)
    with suppress(asyncio.IncompleteReadError):
        await NativeHost(reader, chrome).serve()


if __name__ == "__main__":
    asyncio.run(main())
