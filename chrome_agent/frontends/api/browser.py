"""Browser and AsyncBrowser, which run the engine in the caller's process."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

import msgspec.inspect as types
import orjson

from chrome_agent.commands.base.context import LEASE_LINGER_S, Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import fields_by_key, find_command, type_variants, unknown_key_error
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import CommonReply
from chrome_agent.errors import Failure
from chrome_agent.frontends.api.methods import AsyncCommands, Commands
from chrome_agent.frontends.api.replies import ChromeAgentError, Reply
from chrome_agent.frontends.arguments import parse_settings
from chrome_agent.frontends.reply_text import json_line

if TYPE_CHECKING:
    from chrome_agent.frontends.api.methods import Flags

T = TypeVar("T")


class AsyncBrowser(AsyncCommands):
    """A named browser, with a method for each command. The keywords are the CLI's global flags.

    Calls on different pages run concurrently. Leaving `async with` lets go of the browser, which goes on
    running unless it is `ephemeral`.
    """

    def __init__(self, **flags: "Unpack[Flags]") -> None:
        try:
            values = {key: value for key, value in to_json(flags).items() if value is not None}
            known = list(fields_by_key(Settings))
            if unknown := [key for key in values if key not in known]:
                raise unknown_key_error("Browser", unknown[0], known, known)
            settings = parse_settings(values, "Browser")
        except Failure as failure:
            raise ChromeAgentError(failure.reply()) from None
        self._client = Client("python", settings, linger=LEASE_LINGER_S)
        self._engine = Engine()

    async def send(self, cmd: str, /, **keys: Any) -> Reply:
        """Run a command by name. Raises ChromeAgentError unless the reply is `ok`."""
        try:
            request = to_json({**keys, "cmd": cmd})
        except Failure as failure:
            raise ChromeAgentError(failure.reply()) from None
        self._client.cwd = Path.cwd()
        reply = orjson.loads(json_line(await self._engine.run(request, self._client)))
        if not reply["ok"]:
            raise ChromeAgentError(reply)
        return Reply(reply, _reply_types(cmd))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._client.settings.ephemeral and self._engine.browsers:
                await self.send("close")
        finally:
            await self._engine.close()


class Browser(Commands):
    """AsyncBrowser without `await`. Its engine runs on a thread of its own, so it works in a notebook too."""

    def __init__(self, **flags: "Unpack[Flags]") -> None:
        self._inner = AsyncBrowser(**flags)
        self._loop_and_thread: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._start_lock = threading.Lock()

    def send(self, cmd: str, /, **keys: Any) -> Reply:
        """Run a command by name. Raises ChromeAgentError unless the reply is `ok`."""
        return self._run_blocking(self._inner.send(cmd, **keys))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._loop_and_thread:
            loop, thread = self._loop_and_thread
            try:
                self._run_blocking(self._inner.__aexit__())
            finally:
                self._loop_and_thread = None
                loop.call_soon_threadsafe(loop.stop)
                thread.join()

    def _run_blocking(self, coroutine: Coroutine[Any, Any, T]) -> T:
        with self._start_lock:
            if self._loop_and_thread is None:
                loop = asyncio.new_event_loop()
                self._loop_and_thread = loop, threading.Thread(target=_run_loop, args=(loop,), daemon=True)
                self._loop_and_thread[1].start()
        future: Future[T] = asyncio.run_coroutine_threadsafe(coroutine, self._loop_and_thread[0])
        try:
            return future.result()
        finally:
            # After Ctrl+C, the command must not keep running in the background.
            future.cancel()


def _run_loop(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def to_json(values: object) -> dict[str, Any]:
    try:
        plain: dict[str, Any] = orjson.loads(orjson.dumps(values, default=os.fspath))
    except TypeError as error:
        raise Failure(
            "bad_request", f"An argument is not JSON: {error}.", "Give text, numbers, lists and dicts."
        ) from None
    return plain


@cache
def _reply_types(cmd: str) -> list[types.StructType]:
    kinds = [
        kind
        for each in (CommonReply, find_command(cmd).reply)
        for kind in type_variants(types.type_info(each))
    ]
    return [kind for kind in kinds if isinstance(kind, types.StructType)]
