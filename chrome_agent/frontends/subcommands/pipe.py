"""The pipe: one JSON request a line in, one reply a line out."""

import asyncio
import os
import queue
import sys
import threading
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.context import LEASE_LINGER_S, Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import interrupted_error
from chrome_agent.errors import Failure
from chrome_agent.frontends.lines import read_lines
from chrome_agent.frontends.reply_text import json_line
from chrome_agent.frontends.request_scheduler import RequestScheduler
from chrome_agent.frontends.subcommand_registry import Subcommand, on_signal
from chrome_agent.frontends.terminal import deliver, read_stdin
from chrome_agent.types import Json

# Most may be waiting behind a slow page, which must not keep the lines for other pages unread.
_IN_FLIGHT = 4096
# After a signal, how long a reader has to take the last replies.
_LAST_WORDS = 1.0
_FORM = 'Send each request as one object on one line, not pretty-printed: {"cmd":"goto","url":"example.com"}'


class PipeFlags(msgspec.Struct, kw_only=True):
    """Read JSON requests from stdin, one a line, and answer each with one line.

    The browser stays up when input ends.
    """

    record: Annotated[str, Meta(description="Append each request and its reply to this file.")] | None = None
    concurrent: Annotated[bool, Meta(description="Answer requests for different pages as they finish.")] = (
        False
    )


class Pipe:
    """stdin and stdout are left to threads, so that a stalled peer never stops the browser being served."""

    def __init__(self, flags: PipeFlags, settings: Settings) -> None:
        self._flags = flags
        self._engine = Engine()
        self._client = Client("pipe", settings, linger=LEASE_LINGER_S)
        self._run = RequestScheduler(self._engine).run if flags.concurrent else self._engine.run
        self._loop = asyncio.get_running_loop()
        self._exit: asyncio.Queue[int] = asyncio.Queue()
        self._most = _IN_FLIGHT if flags.concurrent else 1
        self._room = threading.Semaphore(self._most)
        self._running: set[asyncio.Task[Json]] = set()
        self._taken = self._written = 0
        self._ending = False
        self._replies: queue.SimpleQueue[Future[Json]] = queue.SimpleQueue()

    async def run(self) -> int:
        on_signal(self._end)
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()
        try:
            code = await self._exit.get()
            self._ending = True
            for task in self._running:
                task.cancel()
            limit = time.monotonic() + _LAST_WORDS
            while code > 128 and self._written < self._taken and time.monotonic() < limit:
                await asyncio.sleep(0.01)
            return code
        finally:
            await self._engine.close()

    def _end(self, code: int) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._exit.put_nowait, code)

    def _read(self) -> None:
        with suppress(OSError, RuntimeError):
            for line in read_lines(read_stdin):
                self._room.acquire()
                if self._ending:
                    return
                self._taken += 1
                asyncio.run_coroutine_threadsafe(self._answer(line), self._loop).add_done_callback(
                    self._replies.put
                )
        # All the room is back once the last reply is out.
        for _ in range(self._most):
            self._room.acquire()
        self._end(0)

    def _write(self) -> None:
        try:
            with suppress(OSError, CancelledError):
                while True:
                    deliver(0, json_line(self._replies.get().result()), b"")
                    self._written += 1
                    self._room.release()
        finally:
            # No reply would be seen, so nothing more may be done.
            self._end(1)

    async def _answer(self, line: bytes | None) -> Json:
        try:
            if line is None:
                raise json_input.too_long_error("The line")
            request = json_input.parse(line, "The line", _FORM)
        except Failure as failure:
            return failure.reply()
        if self._flags.record and isinstance(request, dict) and request.get("_record") is None:
            request["_record"] = self._flags.record
        task = asyncio.create_task(self._run(request, self._client))
        self._running.add(task)
        await asyncio.wait([task])
        self._running.discard(task)
        return _interrupted(request) if task.cancelled() else task.result()


def _interrupted(request: object) -> Json:
    reply = interrupted_error("timeout", "The pipe was told to end before this command had finished.").reply()
    given = request.get("id") if isinstance(request, dict) else None
    return reply if given is None else {**reply, "id": given}


def main(flags: PipeFlags, settings: Settings) -> int:
    async def serve() -> int:
        return await Pipe(flags, settings).run()

    if sys.platform == "win32":
        import msvcrt

        for descriptor in (0, 1):
            msvcrt.setmode(descriptor, os.O_BINARY)
    return asyncio.run(serve())


SUBCOMMAND = Subcommand(PipeFlags, main, "pipe < requests.jsonl", "Automate")
