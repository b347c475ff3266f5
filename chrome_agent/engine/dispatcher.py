"""Runs every request: decode, check, get the browser and page, run the handler, amend and redact the reply."""

import asyncio
import logging
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from chrome_agent.browser.chrome import Chrome
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import Client, CommandContext
from chrome_agent.commands.base.declaration import Command
from chrome_agent.commands.base.headers import parse_lines
from chrome_agent.commands.base.run_reports import write_refusal
from chrome_agent.engine.decode import decode_request
from chrome_agent.engine.hooks import HOOKS
from chrome_agent.engine.page_runner import run_on_page
from chrome_agent.engine.replies import as_failure, success_reply
from chrome_agent.errors import Failure
from chrome_agent.features.registry import PAGE_FEATURES
from chrome_agent.macros.history import CommandHistory
from chrome_agent.page.page import Page
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets import log_setup
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json

# Separate from the command's timeout, which may be too short for a cold start of the browser.
_LAUNCH_TIMEOUT_S = 45.0
log = logging.getLogger(__name__)


class Engine:
    def __init__(self) -> None:
        self.secrets = Secrets()
        log_setup.log_to_file(self.secrets)
        self.browsers: dict[str, PageManager] = {}
        self.histories: dict[str, CommandHistory] = {}
        self._hooks = [hook_type() for hook_type in HOOKS]
        self._connect_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self, request: object, client: Client, parent: CommandContext | None = None) -> Json:
        """Run a request and return one reply, whatever goes wrong. Cancelling abandons the command midway."""
        level = client.env.get("CHROME_AGENT_LOG", "")
        if not (client.settings.debug or level not in ("", "0")):
            return await self._run(request, client, parent)
        with log_setup.debug_to(client.log_stream or sys.stderr, traffic=level == "cdp"):
            return await self._run(request, client, parent)

    async def _run(self, request: object, client: Client, parent: CommandContext | None) -> Json:
        context = None
        try:
            command, decoded, envelope = decode_request(request)
            assert isinstance(request, dict)
            settings = envelope.apply_to(parent.settings if parent else client.settings)
            context = CommandContext(self, client, parent, request, command, decoded, envelope, settings)
            log.debug("%s: started on %s/%s", command.name, settings.browser, settings.page)
            for hook in self._hooks:
                await hook.before_command(context)
            reply = await self._execute(context)
        except Exception as error:
            reply = as_failure(error).reply()
        finally:
            for pages, name in context.leased_pages if context else ():
                pages.release_page(name, client.linger)
        if context:
            _add_warnings(reply, await _run_hooks((hook.amend_reply for hook in self._hooks), context, reply))
        if isinstance(request, dict) and request.get("id") is not None:
            reply["id"] = request["id"]
        if not reply["ok"] and isinstance(request, dict) and not (context and context.run_trace):
            reply |= self.report_refusal(request, self._redact(reply, context), client, parent)
        final = self._redact(reply, context)
        if context and (
            errors := await _run_hooks((hook.after_command for hook in self._hooks), context, final)
        ):
            _add_warnings(reply, errors)
            final = self._redact(reply, context)
        if context:
            elapsed_ms = (time.monotonic() - context.started_at) * 1000
            log.debug("%s: %s in %.1f ms", context.command.name, final.get("code", "ok"), elapsed_ms)
        return final

    def report_refusal(
        self, request: Json, reply: Json, client: Client, parent: CommandContext | None = None
    ) -> dict[str, str]:
        """If the request asks for a run's report files, write them to say that it was refused. Returns their paths."""
        if "report" not in request and "junit" not in request:
            return {}
        # The request may not decode, and the policy needs a context to judge the paths in.
        stand_in: Json = {"cmd": "batch", "commands": []}
        settings = parent.settings if parent else client.settings
        context = CommandContext(self, client, parent, stand_in, *decode_request(stand_in), settings)
        return write_refusal(context, request, reply)

    def validate(self, request: object) -> Command:
        return decode_request(request)[0]

    async def ensure_browser(self, context: CommandContext) -> PageManager:
        """Connect to the command's browser, launching it if need be, and set `context.pages`."""
        settings = context.settings
        options = _requested_launch_options(context)
        async with self._connect_locks[settings.browser]:
            pages = self.browsers.get(settings.browser)
            address_changed = pages and options.connect and pages.address != options.connect
            fresh = pages is None or pages.chrome.connection.closed or bool(address_changed)
            if pages is None or fresh:
                pages = await self._connect(context)
            pages.chrome.check_flags(options)
            context.pages = pages
            for hook in self._hooks:
                await hook.after_connect(context, fresh=fresh)
        return pages

    async def launch_options(self, context: CommandContext) -> LaunchOptions:
        options = _requested_launch_options(context)
        for hook in self._hooks:
            options = await hook.before_connect(context, options)
        return options

    def check_path(self, context: CommandContext, path: Path) -> None:
        for hook in self._hooks:
            hook.check_path(context, path)

    def check_page(self, context: CommandContext, page: Page) -> None:
        for hook in self._hooks:
            hook.check_page(context, page)

    async def close(self) -> None:
        """Save the command histories and disconnect from the browsers, which keep running."""
        for history in self.histories.values():
            with suppress(Failure, OSError):
                history.save()
        for pages in self.browsers.values():
            pages.chrome.connection.close()
        self.browsers.clear()

    async def _connect(self, context: CommandContext) -> PageManager:
        name, options = context.settings.browser, await self.launch_options(context)
        try:
            async with asyncio.timeout(_LAUNCH_TIMEOUT_S):
                chrome = await Chrome.open(Profile(name), options, revive=context.command.navigates)
        except TimeoutError:
            raise Failure(
                "browser_unavailable",
                f"Browser {name!r} did not answer within {_LAUNCH_TIMEOUT_S:g} s.",
                f"See {Profile(name).log}, or run close and try again.",
            ) from None
        if previous := self.browsers.get(name):
            previous.chrome.connection.close()
        pages = self.browsers[name] = PageManager(
            chrome, self.secrets, PAGE_FEATURES, _connect_address(context)
        )
        return pages

    async def _execute(self, context: CommandContext) -> Json:
        command = context.command
        if command.needs == "nothing":
            return success_reply(await command.handler(context.request, context))
        await self.ensure_browser(context)
        if command.needs == "page":
            return await run_on_page(context, self._hooks)
        async with asyncio.timeout(context.request.timeout_s(context.settings.timeout)):
            return success_reply(await command.handler(context.request, context))

    def _redact(self, reply: Json, context: CommandContext | None) -> Json:
        """Redact secrets. This must come last, so that nothing added to the reply can leak one."""
        if not self.secrets:
            return reply
        exempt_keys = ("id", *(context.command.unredacted if context else ()))
        scrubbed = self.secrets.scrub_reply(
            {key: value for key, value in reply.items() if key not in exempt_keys}
        )
        return {key: scrubbed.get(key, value) for key, value in reply.items()}


async def _run_hooks(
    callbacks: Iterable[Callable[[CommandContext, Json], Awaitable[None]]],
    context: CommandContext,
    reply: Json,
) -> list[str]:
    """Run every callback and collect the errors: the command has run, so its reply must still be sent."""
    errors = []
    for callback in callbacks:
        try:
            await callback(context, reply)
        except Exception as error:
            errors.append(as_failure(error).error)
    return errors


def _add_warnings(reply: Json, warnings: list[str]) -> None:
    if warnings:
        reply.setdefault("warnings", []).extend(warnings)


def _connect_address(context: CommandContext) -> str | None:
    return context.settings.connect or context.client.env.get("CHROME_AGENT_CONNECT", "").strip() or None


def _requested_launch_options(context: CommandContext) -> LaunchOptions:
    settings = context.settings
    connect, header_lines = _connect_address(context), list(settings.connect_header)
    if connect and connect.partition(":")[0] not in ("auto", "live"):
        from_env = context.client.env.get("CHROME_AGENT_CONNECT_HEADERS", "").splitlines()
        header_lines[:0] = filter(None, map(str.strip, from_env))
    elif header_lines:
        raise Failure(
            "bad_request", "--connect-header needs an address in --connect.", "Give the browser's URL."
        )
    if settings.private and connect:
        raise Failure(
            "bad_request",
            "--private is for a browser that chrome-agent launches, and --connect attaches to one that runs.",
            "Leave out one of them. --connect live needs no debugging port either.",
        )
    return LaunchOptions(
        private=settings.private,
        connect=connect,
        connect_headers=tuple(parse_lines(header_lines)),
        headed=settings.headed,
        proxy_server=settings.proxy_server,
        chrome_args=settings.chrome_arg,
        env=context.client.env,
    )
