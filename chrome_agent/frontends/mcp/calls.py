"""Runs MCP tool calls on the engine, and returns text and sometimes an image."""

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
from chrome_agent.frontends.mcp.tools import CONTINUATION_TOOL, ToolSpec
from chrome_agent.frontends.reply_text import render_reply
from chrome_agent.policy.policy_sources import ClientLimits, confine
from chrome_agent.types import Json

_MAX_RESULT_CHARS = 20_000
# Reserved for the notice that says how to get the rest of a truncated result.
_NOTICE_CHARS = 200
# The largest image that, in base64, is within the limit of model APIs.
_MAX_IMAGE_BYTES = 3_750_000
_IMAGE_SIGNATURES = ((b"\x89PNG", "image/png"), (b"\xff\xd8\xff", "image/jpeg"), (b"RIFF", "image/webp"))
_MAX_CLIENTS = 256
_MAX_REMAINDERS = 16


class ToolResult(NamedTuple):
    text: str
    is_error: bool
    # The media type and the base64 data.
    image: tuple[str, str] | None = None


class TruncatedResults:
    """Truncates long results, and stores the remainders of a client's last few."""

    def __init__(self) -> None:
        self._remainders: dict[str, str] = {}

    def truncate(self, text: str) -> str:
        if len(text) <= _MAX_RESULT_CHARS:
            return text
        budget = _MAX_RESULT_CHARS - _NOTICE_CHARS
        end = text.rfind("\n", budget // 2, budget) + 1 or budget
        cursor = secrets.token_hex(6)
        self._remainders[cursor] = text[end:]
        if len(self._remainders) > _MAX_REMAINDERS:
            del self._remainders[next(iter(self._remainders))]
        return (
            f"{text[:end]}\n[Cut; {len(text) - end:,} more characters. "
            f'For the rest, call {CONTINUATION_TOOL} with {{"more":"{cursor}"}}; nothing is run again.]'
        )

    def next_chunk(self, cursor: object) -> str:
        if not isinstance(cursor, str) or cursor not in self._remainders:
            raise Failure("not_found", "That answer is no longer kept.", "Read the page again.")
        return self.truncate(self._remainders[cursor])


class ToolRunner:
    def __init__(self, settings: Settings, specs: list[ToolSpec]) -> None:
        self.engine = Engine()
        self._settings = settings
        self._tool_names = {spec.command.name for spec in specs}
        self._allows_cdp = any(spec.command.exposes_cdp for spec in specs)
        self._clients: dict[str | None, Client] = {}
        self._running: set[asyncio.Task[Json]] = set()

    async def call(self, session: str | None, command: Command, arguments: Json) -> ToolResult:
        """Cancelling abandons the command, and frees its page."""
        client = self._client_for(session)
        truncated = client.state(TruncatedResults)
        try:
            self._check_call(command, arguments)
            if command.name == CONTINUATION_TOOL and (cursor := arguments.pop("more", None)):
                return ToolResult(truncated.next_chunk(cursor), False)
        except Failure as failure:
            return ToolResult(render_reply(failure.reply()), True)
        if command.name == "inspect" and arguments.get("max_chars") is None:
            # inspect has its own paging, which keeps the closing lines that truncation would cut off.
            arguments["max_chars"] = _MAX_RESULT_CHARS - 5 * _NOTICE_CHARS
        reply = await self._run({**arguments, "cmd": command.name}, client)
        text, image = render_reply(reply, command, arguments), None
        if reply["ok"] and command.repeatable and command.writes_files and "path" in reply:
            image, remark = _load_image(Path(reply["path"]))
            text += remark
        return ToolResult(truncated.truncate(text), not reply["ok"], image)

    async def close(self) -> None:
        for task in self._running:
            _cancel_once(task)
        if self._running:
            await asyncio.wait(self._running, timeout=2)
        await self.engine.close()

    async def _run(self, request: Json, client: Client) -> Json:
        # The SDK cancels again at every await, which would cut short the engine's cleanup.
        task = asyncio.create_task(self.engine.run(request, client))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            return await asyncio.shield(task)
        finally:
            _cancel_once(task)

    def _check_call(self, command: Command, arguments: Json) -> None:
        # cdp is left to the policy, which also sees it inside a batch.
        if command.name not in self._tool_names and not command.exposes_cdp:
            raise Failure(
                "unsupported",
                f"This server does not offer {command.name}.",
                f"The user can start it with --tools {command.name}.",
            )
        if "cmd" in arguments:
            raise Failure(
                "bad_request", f"{command.name} has no key `cmd`.", "The tool's name is the command."
            )

    def _client_for(self, session: str | None) -> Client:
        client = self._clients.pop(session, None)
        if client is None:
            client = Client("mcp", self._settings, linger=LEASE_LINGER_S)
            confine(client.state(ClientLimits), client.cwd, cdp=self._allows_cdp)
        self._clients[session] = client
        if len(self._clients) > _MAX_CLIENTS:
            del self._clients[next(iter(self._clients))]
        return client


def _cancel_once(task: asyncio.Task[Json]) -> None:
    if not task.cancelling():
        task.cancel()


def _load_image(path: Path) -> tuple[tuple[str, str] | None, str]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_IMAGE_BYTES + 1)
    except OSError:
        return None, ""
    # The caller chose the file's name, so the format is detected from the content.
    media_type = next(
        (media_type for signature, media_type in _IMAGE_SIGNATURES if data.startswith(signature)), None
    )
    if media_type and len(data) > _MAX_IMAGE_BYTES:
        return None, "\nThe picture is too large to attach: give max_width, or format jpeg."
    return (media_type, base64.b64encode(data).decode()) if media_type else None, ""
