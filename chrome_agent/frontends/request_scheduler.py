"""Runs one caller's requests concurrently, keeping their order wherever it matters."""

import asyncio

from chrome_agent.commands.base.context import Client, EngineApi
from chrome_agent.engine.decode import find_command
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# These commands close or restart every page, so they wait for earlier requests, and later ones wait for them.
_BARRIER_COMMANDS = ("close", "show", "hide")
# These commands use no page, so a slow page must not delay them.
_UNQUEUED_COMMANDS = ("status", "browsers", "logs", "doctor", "pause", "resume")


class RequestScheduler:
    """The requests for one page run in the order given; different pages do not wait for each other."""

    def __init__(self, engine: EngineApi) -> None:
        self._engine = engine
        self._last_by_page: dict[str, asyncio.Future[None]] = {}
        self._barrier: asyncio.Future[None] | None = None

    async def run(self, request: object, client: Client) -> Json:
        name, done = _command_name(request), asyncio.get_running_loop().create_future()
        # A wait for events must not hold up the commands that would cause them.
        awaits_events = name == "events" and isinstance(request, dict) and request.get("wait")
        pages = (
            set()
            if awaits_events or name in (None, *_UNQUEUED_COMMANDS)
            else _page_names(request, client.settings.page)
        )
        is_barrier = name in _BARRIER_COMMANDS or _contains_barrier(request)
        predecessors = {each for page, each in self._last_by_page.items() if is_barrier or page in pages}
        if self._barrier and pages:
            predecessors.add(self._barrier)
        self._last_by_page |= dict.fromkeys(pages, done)
        if is_barrier:
            self._barrier = done
        try:
            if predecessors:
                await asyncio.wait(predecessors)
            return await self._engine.run(request, client)
        finally:
            done.set_result(None)
            self._last_by_page = {page: each for page, each in self._last_by_page.items() if each is not done}
            if self._barrier is done:
                self._barrier = None


def _command_name(request: object) -> str | None:
    try:
        return find_command(request["cmd"]).name if isinstance(request, dict) else None
    except (Failure, KeyError, AttributeError):
        return None


def _batch_steps(request: object) -> list[object]:
    steps = request.get("commands") if isinstance(request, dict) else None
    return steps if isinstance(steps, list) else []


def _page_names(request: object, default: str) -> set[str]:
    page = request.get("page") if isinstance(request, dict) else None
    page = page if isinstance(page, str) else default
    return {each for step in _batch_steps(request) for each in _page_names(step, page)} or {page}


def _contains_barrier(request: object) -> bool:
    return any(
        _command_name(step) in _BARRIER_COMMANDS or _contains_barrier(step) for step in _batch_steps(request)
    )
