"""A tool call, run on the engine and answered as text and perhaps a picture."""

import asyncio
import base64
import secrets
from pathlib import Path
from typing import NamedTuple

from chrome_agent.commands.base.context import LEASE_LINGER_S, Client
from chrome_agent.commands.base.declaration import Command
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.errors import Failure
from chrome_agent.frontends.mcp.tools import CONTINUES, ToolSpec
from chrome_agent.frontends.reply_text import render
from chrome_agent.policy.policy_sources import ClientLimits, confine
from chrome_agent.types import Json

_LIMIT = 20_000
# Room for the line that says how to go on.
_MARGIN = 200
# What models' APIs take, once it is base64.
_LARGEST_PICTURE = 3_750_000
_SIGNATURES = ((b"\x89PNG", "image/png"), (b"\xff\xd8\xff", "image/jpeg"), (b"RIFF", "image/webp"))
_MOST_CLIENTS = 256
_MOST_RESTS = 16


class ToolResult(NamedTuple):
    text: str
    failed: bool
    # Its media type and base64.
    picture: tuple[str, str] | None = None


class TruncatedResults:
    """What was cut from a client's last few long answers."""

    def __init__(self) -> None:
        self._kept: dict[str, str] = {}

    def cut(self, text: str) -> str:
        if len(text) <= _LIMIT:
            return text
        room = _LIMIT - _MARGIN
        end = text.rfind("\n", room // 2, room) + 1 or room
        ticket = secrets.token_hex(6)
        self._kept[ticket] = text[end:]
        if len(self._kept) > _MOST_RESTS:
            del self._kept[next(iter(self._kept))]
        return (
            f"{text[:end]}\n[Cut; {len(text) - end:,} more characters. "
            f'For the rest, call {CONTINUES} with {{"more":"{ticket}"}}; nothing is run again.]'
        )

    def resume(self, ticket: object) -> str:
        if not isinstance(ticket, str) or ticket not in self._kept:
            raise Failure("not_found", "That answer is no longer kept.", "Read the page again.")
        return self.cut(self._kept[ticket])


class ToolRunner:
    def __init__(self, settings: Settings, offered: list[ToolSpec]) -> None:
        self._engine = Engine()
        self._settings = settings
        self._offered = {offer.command.name for offer in offered}
        self._cdp = any(offer.command.exposes_cdp for offer in offered)
        self._clients: dict[str | None, Client] = {}
        self._running: set[asyncio.Task[Json]] = set()

    async def call(self, session: str | None, command: Command, arguments: Json) -> ToolResult:
        """Cancelling abandons the command, and frees its page."""
        client = self._client(session)
        rests = client.state(TruncatedResults)
        try:
            self._check(command, arguments)
            if command.name == CONTINUES and (ticket := arguments.pop("more", None)):
                return ToolResult(rests.resume(ticket), False)
        except Failure as failure:
            return ToolResult(render(failure.reply()), True)
        if command.name == "inspect" and arguments.get("max_chars") is None:
            # It pages by itself, and so keeps its closing lines.
            arguments["max_chars"] = _LIMIT - 5 * _MARGIN
        reply = await self._run({**arguments, "cmd": command.name}, client)
        text, picture = render(reply, command, arguments), None
        if reply["ok"] and command.repeatable and command.writes_files and "path" in reply:
            picture, remark = _picture(Path(reply["path"]))
            text += remark
        return ToolResult(rests.cut(text), not reply["ok"], picture)

    async def close(self) -> None:
        for task in self._running:
            _cancel_once(task)
        if self._running:
            await asyncio.wait(self._running, timeout=2)
        await self._engine.close()

    async def _run(self, request: Json, client: Client) -> Json:
        # The SDK cancels again at every await, which would cut short the engine's own tidying up.
        task = asyncio.create_task(self._engine.run(request, client))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            return await asyncio.shield(task)
        finally:
            _cancel_once(task)

    def _check(self, command: Command, arguments: Json) -> None:
        # cdp is left to the policy, which also sees it inside a batch.
        if command.name not in self._offered and not command.exposes_cdp:
            raise Failure(
                "unsupported",
                f"This server does not offer {command.name}.",
                f"The user can start it with --tools {command.name}.",
            )
        if "cmd" in arguments:
            raise Failure(
                "bad_request", f"{command.name} has no key `cmd`.", "The tool's name is the command."
            )

    def _client(self, session: str | None) -> Client:
        client = self._clients.pop(session, None)
        if client is None:
            client = Client("mcp", self._settings, linger=LEASE_LINGER_S)
            confine(client.state(ClientLimits), client.cwd, cdp=self._cdp)
        self._clients[session] = client
        if len(self._clients) > _MOST_CLIENTS:
            del self._clients[next(iter(self._clients))]
        return client


def _cancel_once(task: asyncio.Task[Json]) -> None:
    if not task.cancelling():
        task.cancel()


def _picture(path: Path) -> tuple[tuple[str, str] | None, str]:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_PICTURE + 1)
    except OSError:
        return None, ""
    # The caller chose the file's name, so that says nothing of its format.
    kind = next((kind for start, kind in _SIGNATURES if data.startswith(start)), None)
    if kind and len(data) > _LARGEST_PICTURE:
        return None, "\nThe picture is too large to attach: give max_width, or format jpeg."
    return (kind, base64.b64encode(data).decode()) if kind else None, ""
