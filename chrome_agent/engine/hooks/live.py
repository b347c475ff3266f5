"""Implements --connect live and --tab, which drive tabs of the user's own Chrome through the extension."""

import msgspec

from chrome_agent.browser.endpoints import run_id
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.features.live.state import LiveTab
from chrome_agent.page import page_record
from chrome_agent.page.page_manager import PageClaim, PageManager
from chrome_agent.types import Json

_DEFAULT_IDLE_MINUTES = 5
_LEASE_TIMEOUT_S = 5.0


class _ChosenTab:
    """The tab that a client's --tab resolved to, kept so that `active` does not follow the user between tabs."""

    target: str | None = None


class LiveModeHook(Hook):
    async def before_command(self, context: CommandContext) -> None:
        settings = context.settings
        if settings.tab is None or context.command.needs == "nothing":
            return
        if not settings.tab.strip():
            raise Failure(
                "bad_request", "--tab is empty.", "Give `active`, an id, or part of a title or URL."
            )
        if not (
            _is_live_address(settings.connect) if settings.connect else _last_live_browser(settings.browser)
        ):
            raise Failure(
                "bad_request",
                "--tab takes a tab of your own Chrome, so it needs --connect live.",
                "Add --connect live. In any other browser, use tabs adopt.",
            )

    async def before_connect(self, context: CommandContext, options: LaunchOptions) -> LaunchOptions:
        if not options.connect or not _is_live_address(options.connect):
            return options
        from chrome_agent.browser.live import relay

        owner = context.settings.browser
        # A --browser name keeps the same live browser until `close`, so that a reconnect never reaches another one.
        name = await relay.choose_browser(options.connect.partition(":")[2] or _last_live_browser(owner))
        return msgspec.structs.replace(options, connect=f"live://{owner}/{name}")

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        pages, settings = context.pages, context.settings
        if not pages.chrome.record.live:
            return
        for page in list(pages.open.values()):
            if page.feature(LiveTab).revoked:
                await pages.chrome.root.send("Target.detachFromTarget", sessionId=page.session.id)
        needs_page, attached = context.command.needs == "page", settings.page in pages.open
        takes_tab = needs_page and settings.tab is not None and settings.page == context.client.settings.page
        if needs_page and attached and (not takes_tab or context.client.state(_ChosenTab).target):
            return
        await _begin_session(pages, settings.idle_minutes or _DEFAULT_IDLE_MINUTES)
        if takes_tab:
            await _take_tab(context)
        elif needs_page and context.command.navigates:
            await _unbind_unusable_tab(context)

    async def before_page_handler(self, context: CommandContext) -> None:
        if context.pages.chrome.record.live:
            context.page.session.send("Live.use", seconds=context.page_context.time_left)

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if not context.has_browser or not context.pages.chrome.record.live:
            return
        if context.has_page:
            context.page.session.send("Live.use", seconds=0)
        elif context.command.name == "tabs" and reply["ok"] and context.raw.get("action") == "adopt":
            # `tabs adopt` counts as a request to control the tab, so take it from the user.
            await context.pages.chrome.root.send("Live.take", targetId=_bound_target_id(context))


def _is_live_address(connect: str) -> bool:
    return connect.partition(":")[0] == "live"


def _last_live_browser(browser: str) -> str:
    """The extension's name for the browser that `browser` is attached to, if any."""
    last = Profile(browser).load()
    return run_id(last.endpoint) if last and last.live else ""


def _bound_target_id(context: CommandContext) -> str:
    return page_record.load(context.pages.chrome.profile.page_folder(context.settings.page)).target


async def _begin_session(pages: PageManager, minutes: float) -> None:
    from chrome_agent.browser.live import relay

    if (await pages.chrome.root.send("Live.begin", seconds=minutes * 60))["protocol"] != relay.PROTOCOL:
        raise Failure(
            "unsupported",
            "The extension in this browser is from another release of chrome-agent.",
            "Reload it in chrome://extensions, or restart the browser.",
        )


async def _take_tab(context: CommandContext) -> None:
    from chrome_agent.features.live.tabs import find_tab

    pages, name, chosen = context.pages, context.settings.page, context.client.state(_ChosenTab)
    tabs = await pages.tabs()
    if chosen.target is None:
        target = find_tab(tabs, context.settings.tab or "")["targetId"]
    elif (target := chosen.target) != _bound_target_id(context) or all(
        tab["targetId"] != target for tab in tabs
    ):
        return
    async with pages.hold_lease(name, PageClaim(context.client.frontend, 0), _LEASE_TIMEOUT_S):
        if (other := pages.names_by_target().get(target, name)) != name:
            raise Failure("bad_request", f"That tab is already page {other!r}.", f"Use --page {other}.")
        await pages.chrome.root.send("Live.take", targetId=target)
        if _bound_target_id(context) != target:
            pages.bind(name, target)
    chosen.target = target


async def _unbind_unusable_tab(context: CommandContext) -> None:
    """Unbind a tab that went back to the user or became unreachable, so that the page opens a new tab instead."""
    pages, target = context.pages, _bound_target_id(context)
    if target and not (await pages.chrome.root.send("Live.usable", targetId=target))["usable"]:
        async with pages.hold_lease(
            context.settings.page, PageClaim(context.client.frontend, 0), _LEASE_TIMEOUT_S
        ):
            pages.bind(context.settings.page, "")
