"""Implements --connect auto and --copy-cookies, which both look for the user's own browser."""

import asyncio

import msgspec

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.store import files
from chrome_agent.store.locks import locked
from chrome_agent.types import Json

VERSION = 1


class CookieCopyMark(msgspec.Struct, kw_only=True):
    """Marks a browser run as having its cookies. A second copy would overwrite newer logins and sessions."""

    version: int = VERSION
    endpoint: str


class _PendingNotices(dict[str, list[str]]):
    """Notes and warnings to add to the client's next reply, by reply key."""


class UserBrowserHook(Hook):
    def __init__(self) -> None:
        self._copied_into: set[str] = set()

    async def before_command(self, context: CommandContext) -> None:
        if context.settings.copy_cookies and context.settings.connect:
            raise _attached_browser_error()

    async def before_connect(self, context: CommandContext, options: LaunchOptions) -> LaunchOptions:
        if options.connect != "auto":
            return options
        from chrome_agent.browser.discover import discover

        last = Profile(context.settings.browser).load()
        endpoint = await asyncio.to_thread(discover, context.client.env, last.endpoint if last else None)
        return msgspec.structs.replace(options, connect=endpoint)

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        chrome = context.pages.chrome
        if not context.settings.copy_cookies or chrome.record.endpoint in self._copied_into:
            return
        if not chrome.record.launched:
            raise _attached_browser_error()
        from chrome_agent.browser import user_cookies

        folder, env = chrome.profile.folder, context.client.env
        mark = CookieCopyMark(endpoint=chrome.record.endpoint)
        async with locked(folder / "copied.lock"):
            if files.load_or_none(folder / "copied.json", CookieCopyMark, VERSION) != mark:
                copied = await user_cookies.copy_into(chrome.root, user_cookies.find_source(env), folder, env)
                files.save(folder / "copied.json", mark)
                notices = context.client.state(_PendingNotices)
                notices["notes"] = [f"Cookies copied from {copied.profile}: {copied.copied}."]
                if copied.missed:
                    notices["warnings"] = [f"Cookies that could not be decrypted or set: {copied.missed}."]
        self._copied_into.add(chrome.record.endpoint)

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        if context.settings.copy_cookies:
            notices = context.client.state(_PendingNotices)
            for key in list(notices):
                reply.setdefault(key, []).extend(notices.pop(key))


def _attached_browser_error() -> Failure:
    return Failure(
        "bad_request",
        "--copy-cookies is for a browser that chrome-agent launches; an attached one has its own cookies.",
        "Leave out --copy-cookies, or use another --browser name without --connect.",
    )
