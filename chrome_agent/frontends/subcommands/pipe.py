"""The `pipe` subcommand: reads a JSON request from each line of stdin, and writes a line for each reply."""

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
from chrome_agent.frontends.job_control import release_tabs_on_suspend
from chrome_agent.frontends.lines import read_lines
from chrome_agent.frontends.reply_text import json_line
from chrome_agent.frontends.request_scheduler import RequestScheduler
from chrome_agent.frontends.subcommand_registry import Subcommand, on_exit_signal
from chrome_agent.frontends.terminal import read_stdin, write_output
from chrome_agent.types import Json

# The limit is high so that requests queued behind a slow page do not stop those for other pages being read.
_MAX_IN_FLIGHT = 4096
# After a signal, how long the caller has to read the last replies.
_FLUSH_TIMEOUT_S = 1.0
_FORMAT_HINT = (
    'Send each request as one object on one line, not pretty-printed: {"cmd":"goto","url":"example.com"}'
)


class PipeFlags(msgspec.Struct, kw_only=True):
    """Read JSON requests from stdin, one a line, and answer each with one line.

    The browser stays up when input ends.
    """

    record: Annotated[str, Meta(description="Append each request and its reply to this file.")] | None = None
    concurrent: Annotated[bool, Meta(description="Answer requests for different pages as they finish.")] = (
        False
    )


class Pipe:
    """Threads read stdin and write stdout, so that a stalled caller never blocks the browser's event loop."""

    def __init__(self, flags: PipeFlags, settings: Settings) -> None:
        self._flags = flags
        self._engine = Engine()
        self._client = Client("pipe", settings, linger=LEASE_LINGER_S)
        self._run_request = RequestScheduler(self._engine).run if flags.concurrent else self._engine.run
        self._loop = asyncio.get_running_loop()
        self._exit_codes: asyncio.Queue[int] = asyncio.Queue()
        self._max_in_flight = _MAX_IN_FLIGHT if flags.concurrent else 1
        self._slots = threading.Semaphore(self._max_in_flight)
        self._running: set[asyncio.Task[Json]] = set()
        self._requests_read = self._replies_written = 0
        self._ending = False
        self._replies: queue.SimpleQueue[Future[Json]] = queue.SimpleQueue()

    async def run(self) -> int:
        on_exit_signal(self._request_exit)
        release_tabs_on_suspend(self._engine)
        for target in (self._read_requests, self._write_replies):
            threading.Thread(target=target, daemon=True).start()
        try:
            code = await self._exit_codes.get()
            self._ending = True
            for task in self._running:
                task.cancel()
            deadline = time.monotonic() + _FLUSH_TIMEOUT_S
            while code > 128 and self._replies_written < self._requests_read and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
            return code
        finally:
            await self._engine.close()

    def _request_exit(self, code: int) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._exit_codes.put_nowait, code)

    def _read_requests(self) -> None:
        with suppress(OSError, RuntimeError):
            for line in read_lines(read_stdin):
                self._slots.acquire()
                if self._ending:
                    return
                self._requests_read += 1
                asyncio.run_coroutine_threadsafe(self._handle_line(line), self._loop).add_done_callback(
                    self._replies.put
                )
        # Wait for the last reply to be written, which frees the last slot.
        for _ in range(self._max_in_flight):
            self._slots.acquire()
        self._request_exit(0)

    def _write_replies(self) -> None:
        try:
            with suppress(OSError, CancelledError):
                while True:
                    write_output(0, json_line(self._replies.get().result()), b"")
                    self._replies_written += 1
                    self._slots.release()
        finally:
            # Replies can no longer be written, so no more requests may run.
            self._request_exit(1)

    async def _handle_line(self, line: bytes | None) -> Json:
        try:
            if line is None:
                raise json_input.too_long_error("The line")
            request = json_input.parse(line, "The line", _FORMAT_HINT)
        except Failure as failure:
            return failure.reply()
        if self._flags.record and isinstance(request, dict) and request.get("_record") is None:
            request["_record"] = self._flags.record
        task = asyncio.create_task(self._run_request(request, self._client))
        self._running.add(task)
        await asyncio.wait([task])
        self._running.discard(task)
        return _interrupted_reply(request) if task.cancelled() else task.result()


def _interrupted_reply(request: object) -> Json:
    reply = interrupted_error("timeout", "The pipe was told to end before this command had finished.").reply()
    request_id = request.get("id") if isinstance(request, dict) else None
    return reply if request_id is None else {**reply, "id": request_id}


def main(flags: PipeFlags, settings: Settings) -> int:
    async def serve() -> int:
        return await Pipe(flags, settings).run()

    if sys.platform == "win32":
        import msvcrt

        for descriptor in (0, 1):
            msvcrt.setmode(descriptor, os.O_BINARY)
    return asyncio.run(serve())


SUBCOMMAND = Subcommand(PipeFlags, main, "pipe < requests.jsonl", "Automate")
