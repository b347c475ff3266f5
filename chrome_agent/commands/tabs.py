"""The `tabs` command, which lists, closes, activates and adopts tabs."""

from contextlib import nullcontext
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.page.page_manager import PageClaim
from chrome_agent.types import Json, ReplyModel

_LEASE_TIMEOUT_S = 5.0


class TabsRequest(CommandRequest, frozen=True, kw_only=True):
    """List the browser's tabs, or close, activate or adopt one.

    adopt gives a tab the name in `page`, so that commands can use it.
    """

    action: Annotated[Literal["list", "close", "adopt", "activate"], Meta(description="What to do.")] = "list"
    tab: (
        Annotated[str, Meta(description="A tab's id, page name, or part of its URL; by default `page`.")]
        | None
    ) = None


class TabInfo(ReplyModel):
    id: str
    url: str
    title: str
    page: str | None = None


class TabsReply(ReplyModel):
    tabs: list[TabInfo]
    message: str | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [f"{tab['id'][:8]} {tab.get('page', '-')} {tab['url']} {tab['title']!r}" for tab in reply["tabs"]]
    return "\n".join(filter(None, [reply.get("message"), *lines]))


@command("tabs", CliSpec("tabs list", ("action", "tab"), show=_show), group="Browser", needs="browser")
async def tabs(request: TabsRequest, context: CommandContext) -> TabsReply:
    pages, name = context.pages, context.settings.page
    message = None
    if request.action != "list":
        tab = _find_tab(await _list_tabs(context), request.tab or name, by_name_only=request.tab is None)
        if request.action == "activate":
            await pages.chrome.root.send("Target.activateTarget", targetId=tab.id)
            message = f"Activated {tab.url}"
        elif request.action == "adopt":
            if tab.page not in (None, name):
                raise Failure(
                    "bad_request", f"That tab is already page {tab.page!r}.", "Use it by that name."
                )
            async with pages.hold_lease(name, _claim(context), _LEASE_TIMEOUT_S):
                pages.bind(name, tab.id)
            message = f"Page {name!r} is now {tab.url}"
        else:
            async with (
                pages.hold_lease(tab.page, _claim(context), _LEASE_TIMEOUT_S) if tab.page else nullcontext()
            ):
                await pages.close_tab(tab.id)
            message = f"Closed {tab.url}"
    return TabsReply(tabs=await _list_tabs(context), message=message)


def _claim(context: CommandContext) -> PageClaim:
    return PageClaim(context.client.frontend, 0)


async def _list_tabs(context: CommandContext) -> list[TabInfo]:
    names = context.pages.names_by_target()
    return [
        TabInfo(id=tab["targetId"], url=tab["url"], title=tab["title"], page=names.get(tab["targetId"]))
        for tab in await context.pages.tabs()
    ]


def _find_tab(tabs: list[TabInfo], query: str, *, by_name_only: bool) -> TabInfo:
    found = [tab for tab in tabs if tab.page == query]
    if not found and not by_name_only:
        found = [tab for tab in tabs if tab.id.startswith(query)] or [tab for tab in tabs if query in tab.url]
    if len(found) > 1:
        raise Failure("ambiguous", f"{len(found)} tabs match {query!r}.", "Give an id from tabs list.")
    if not found:
        raise Failure(
            "not_found", f"No tab matches {query!r}.", "Give tab an id or a page name from tabs list."
        )
    return found[0]
