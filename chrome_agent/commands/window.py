"""The `show` and `hide` commands, which restart the browser with or without a window."""

import asyncio
import itertools
import sys
from contextlib import AsyncExitStack, suppress
from typing import NamedTuple

from msgspec.structs import replace

from chrome_agent.browser import session_transfer
from chrome_agent.browser.chrome import Chrome
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.common import NamedPage
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.page.page_manager import PageClaim, PageManager
from chrome_agent.types import Json, ReplyModel

_LEASE_TIMEOUT_S = 5.0
_STORAGE_TIMEOUT_S = 10.0
_RESTART_TIMEOUT_S = 90.0
_BLANK_URL = "about:blank"
_RELOADABLE_SCHEMES = ("http://", "https://", "file://")


class ShowRequest(CommandRequest, frozen=True, kw_only=True):
    """Reopen the browser in a window, so that a person can log in or look.

    Cookies and storage are kept, and each page loads its URL again: what was typed into a form is lost,
    and so are the uids.
    """


class HideRequest(CommandRequest, frozen=True, kw_only=True):
    """Reopen the browser without a window, on the same pages and with the same cookies."""


class WindowReply(ReplyModel):
    message: str
    headed: bool
    pages: list[NamedPage] = []
    warnings: list[str] = []


class _SavedTab(NamedTuple):
    name: str
    target: str
    url: str
    session_storage: session_transfer.OriginStorage | None


def _show(reply: Json, _: Json) -> str:
    return "\n".join(
        [reply["message"], *(f"  {page['name']} {page['url']}" for page in reply.get("pages", ()))]
    )


@command("show", CliSpec("show", show=_show), group="Browser", needs="nothing")
async def show(request: ShowRequest, context: CommandContext) -> WindowReply:
    env = context.client.env
    if sys.platform == "linux" and not (env.get("DISPLAY") or env.get("WAYLAND_DISPLAY")):
        raise Failure(
            "unsupported",
            "There is no display to open a window on; the browser is as it was.",
            "Run show from a desktop session, or set DISPLAY.",
        )
    return await _set_headed(context, headed=True)


@command("hide", CliSpec("hide", show=_show), group="Browser", needs="nothing")
async def hide(request: HideRequest, context: CommandContext) -> WindowReply:
    return await _set_headed(context, headed=False)


async def _set_headed(context: CommandContext, *, headed: bool) -> WindowReply:
    name, state = context.settings.browser, "in a window" if headed else "without a window"
    pages = await context.engine.ensure_browser(context)
    if not pages.chrome.record.launched:
        raise Failure(
            "unsupported",
            f"Browser {name!r} was only attached to, so it is not ours to reopen.",
            "Use a browser that chrome-agent launched.",
        )
    if pages.chrome.record.headed == headed:
        return WindowReply(message=f"Browser {name!r} is already running {state}", headed=headed)
    # During the restart the session cookies exist only in this process, so Ctrl+C must not interrupt it.
    reopen_task = asyncio.ensure_future(_reopen(context, pages, headed))
    try:
        reopened, warnings = await asyncio.shield(reopen_task)
    except asyncio.CancelledError:
        await asyncio.wait([reopen_task])
        raise
    message = f"Browser {name!r} is now running {state}; its pages were loaded again, so inspect for new uids"
    message += ". Run hide when done: closing the window ends the browser" * headed
    return WindowReply(message=message, headed=headed, pages=reopened, warnings=warnings)


async def _reopen(
    context: CommandContext, pages: PageManager, headed: bool
) -> tuple[list[NamedPage], list[str]]:
    failure, options = None, replace(await context.engine.launch_options(context), headed=headed)
    async with asyncio.timeout(_RESTART_TIMEOUT_S), AsyncExitStack() as leases:
        names = pages.names_by_target()
        for name in sorted(names[tab["targetId"]] for tab in await pages.tabs() if tab["targetId"] in names):
            await leases.enter_async_context(
                pages.hold_lease(name, PageClaim(context.client.frontend, 0), _LEASE_TIMEOUT_S)
            )
        tabs, warnings = await _save_tabs(pages)
        try:
            await pages.chrome.reopen(options)
        except Failure as error:
            failure = error
    context.client.frames.clear()
    reopened = []
    for tab in tabs:
        reply = await _restore_tab(context, tab)
        if not reply["ok"]:
            warnings.append(f"Page {tab.name!r} did not load again: {reply['error']}")
        elif tab.url != _BLANK_URL:
            reopened.append(NamedPage(name=tab.name, url=reply["url"]))
    if failure:
        failure.error += "\nThe browser was started again as it was, and its pages were loaded again."
        raise failure
    if page := context.pages.open.get(context.settings.page):
        await context.pages.chrome.root.send("Target.activateTarget", targetId=page.target)
    return reopened, warnings


async def _save_tabs(pages: PageManager) -> tuple[list[_SavedTab], list[str]]:
    """Save the open tabs. A tab that a person opened gets a name, since only named pages load under the policy."""
    names, root = pages.names_by_target(), pages.chrome.root
    unused_names = (f"tab-{n}" for n in itertools.count(1) if f"tab-{n}" not in names.values())
    tabs, warnings = [], []
    for tab in sorted(await pages.tabs(), key=lambda tab: names.get(tab["targetId"], "~")):
        name = names.get(tab["targetId"])
        if tab["url"].startswith(_RELOADABLE_SCHEMES):
            storage = await session_transfer.read_storage(root, tab["targetId"], local=False)
            tabs.append(_SavedTab(name or next(unused_names), tab["targetId"], tab["url"], storage))
        elif name:
            tabs.append(_SavedTab(name, tab["targetId"], _BLANK_URL, None))
            if (url := tab["url"]) not in ("", _BLANK_URL):
                warnings.append(f"Page {name!r} was at a {url.partition(':')[0]}: URL, and is now blank.")
    return tabs, warnings


async def _restore_tab(context: CommandContext, tab: _SavedTab) -> Json:
    """Open a blank page first and restore its state, so that the site's first script finds the tab as it was."""
    pages = await context.engine.ensure_browser(context)
    reply = await context.run({"cmd": "goto", "url": _BLANK_URL, "page": tab.name})
    if not reply["ok"]:
        return reply
    blank = pages.open[tab.name]
    for feature_type in pages.features:
        blank.feature(feature_type).inherit_from(tab.target)
    if tab.url == _BLANK_URL:
        return reply
    if tab.session_storage and tab.session_storage.items:
        await _restore_storage(pages.chrome, blank.target, tab.session_storage)
    reply = await context.run({"cmd": "goto", "url": tab.url, "page": tab.name})
    if page := pages.open.get(tab.name):
        page.session.send("Page.resetNavigationHistory")
    return reply


async def _restore_storage(chrome: Chrome, target: str, storage: session_transfer.OriginStorage) -> None:
    with suppress(CdpError, TimeoutError):
        async with asyncio.timeout(_STORAGE_TIMEOUT_S):
            await session_transfer.write_storage(chrome.root, target, storage, local=False)
