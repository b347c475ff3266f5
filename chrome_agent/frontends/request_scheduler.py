"""Running one caller's requests side by side, without changing what they mean."""

import asyncio

from chrome_agent.commands.base.context import Client, EngineApi
from chrome_agent.engine.decode import find_command
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# They end or restart every page, so they wait for all that came before, and all that follows waits for them.
_BARRIERS = ("close", "show", "hide")
# They concern no page, and a slow one must not delay them.
_AT_ONCE = ("status", "browsers", "logs", "doctor", "pause", "resume")


class RequestScheduler:
    """The requests for one page run in the order given; those for different pages do not wait for each other."""

    def __init__(self, engine: EngineApi) -> None:
        self._engine = engine
        self._last: dict[str, asyncio.Future[None]] = {}
        self._barrier: asyncio.Future[None] | None = None

    async def run(self, request: object, client: Client) -> Json:
        name, done = _command(request), asyncio.get_running_loop().create_future()
        pages = set() if name in (None, *_AT_ONCE) else _pages(request, client.settings.page)
        barrier = name in _BARRIERS or _holds_barrier(request)
        before = {each for page, each in self._last.items() if barrier or page in pages}
        if self._barrier and pages:
            before.add(self._barrier)
        self._last |= dict.fromkeys(pages, done)
        if barrier:
            self._barrier = done
        try:
            if before:
                await asyncio.wait(before)
            return await self._engine.run(request, client)
        finally:
            done.set_result(None)
            self._last = {page: each for page, each in self._last.items() if each is not done}
            if self._barrier is done:
                self._barrier = None


def _command(request: object) -> str | None:
    try:
        return find_command(request["cmd"]).name if isinstance(request, dict) else None
    except (Failure, KeyError, AttributeError):
        return None


def _steps(request: object) -> list[object]:
    steps = request.get("commands") if isinstance(request, dict) else None
    return steps if isinstance(steps, list) else []


def _pages(request: object, default: str) -> set[str]:
    page = request.get("page") if isinstance(request, dict) else None
    page = page if isinstance(page, str) else default
    return {each for step in _steps(request) for each in _pages(step, page)} or {page}


def _holds_barrier(request: object) -> bool:
    return any(_command(step) in _BARRIERS or _holds_barrier(step) for step in _steps(request))
