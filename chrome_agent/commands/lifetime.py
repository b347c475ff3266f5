"""The `status`, `close`, `pause` and `resume` commands, which manage running browsers."""

import asyncio
import time
from typing import Annotated

from msgspec import Meta

from chrome_agent.browser.chrome import Chrome, finish_deleting, shut_down
from chrome_agent.browser.endpoints import takes_one_connection
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.common import MessageReply, NamedPage, show_message
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.page.page_manager import PageManager
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel


class StatusRequest(CommandRequest, frozen=True, kw_only=True):
    """Say which browsers are running, and their pages. Starts nothing."""

    tasks: Annotated[bool, Meta(description="Also count the engine's asyncio tasks, to look for a leak.")] = (
        False
    )


class RunningBrowser(ReplyModel):
    name: str
    # False for a browser that was only attached to.
    launched: bool
    headed: bool
    pid: int | None
    uptime_s: int
    pages: list[NamedPage]
    paused: bool = False
    # It has no debugging port.
    private: bool = False


class StatusReply(ReplyModel):
    browsers: list[RunningBrowser]
    tasks: int | None = None


def _show(reply: Json, _: Json) -> str:
    lines = []
    for each in reply["browsers"]:
        process = f"pid {each['pid']}" if each["launched"] else "attached"
        flags = "".join(f"{flag}, " for flag in ("headed", "paused") if each.get(flag))
        private = ", private" if each.get("private") else ""
        lines.append(f"{each['name']}: {process}, {flags}up {each['uptime_s']} s{private}")
        lines += [f"  {page['name']} {page['url']}" for page in each["pages"]]
    tasks = f"\nEngine tasks: {reply['tasks']}" if "tasks" in reply else ""
    return ("\n".join(lines) or "No browser is running.") + tasks


@command("status", CliSpec("status", show=_show), group="Browser", needs="nothing", repeatable=True)
async def status(request: StatusRequest, context: CommandContext) -> StatusReply:
    running = []
    for name in Profile.names():
        if (pages := _own_remote_browser(context, name)) is not None:
            running.append(await _describe_running(pages))
        elif chrome := await Chrome.find(Profile(name)):
            try:
                running.append(await _describe_running(PageManager(chrome, context.engine.secrets)))
            finally:
                chrome.connection.close()
    return StatusReply(browsers=running, tasks=len(asyncio.all_tasks()) if request.tasks else None)


def _own_remote_browser(context: CommandContext, name: str) -> PageManager | None:
    """This engine's open connection to a browser that takes no second one."""
    pages = context.engine.browsers.get(name)
    is_open = (
        pages and takes_one_connection(pages.chrome.record.endpoint) and not pages.chrome.connection.closed
    )
    return pages if is_open else None


async def _describe_running(pages: PageManager) -> RunningBrowser:
    record, names = pages.chrome.record, pages.names_by_target()
    return RunningBrowser(
        name=pages.chrome.profile.name,
        launched=record.launched,
        headed=record.headed,
        private=record.private,
        pid=record.pid,
        paused=pages.chrome.profile.pause_marker.exists(),
        uptime_s=round(time.time() - record.since),
        pages=[
            NamedPage(name=names[t["targetId"]], url=t["url"])
            for t in await pages.tabs()
            if t["targetId"] in names
        ],
    )


class CloseRequest(CommandRequest, frozen=True, kw_only=True):
    """End the browser. One that was only attached to is left running.

    idle and orphans look at every browser of the state folder instead, and lift no policy.
    """

    purge: Annotated[bool, Meta(description="Also delete its profile: cookies, logins and all.")] = False
    idle: (
        Annotated[float, Meta(ge=0, description="End the browsers and pages unused for this many minutes.")]
        | None
    ) = None
    orphans: Annotated[bool, Meta(description="End the browser processes that no record answers for.")] = (
        False
    )

    def check(self) -> None:
        if self.purge and self.is_sweep:
            raise Failure(
                "bad_request",
                "purge is for one named browser, and does not go with idle or orphans.",
                "Use browsers prune to delete several profiles.",
            )

    @property
    def is_sweep(self) -> bool:
        return self.idle is not None or self.orphans


def closed_named_browser(context: CommandContext, reply: Json) -> bool:
    """Whether the command was a successful `close` of one named browser, which ends its policy and history."""
    return isinstance(context.request, CloseRequest) and not context.request.is_sweep and reply["ok"]


class CloseReply(MessageReply):
    # For idle and orphans: the browsers that were ended, and the pages, as BROWSER/PAGE.
    closed: list[str] | None = None
    closed_pages: list[str] = []


@command("close", CliSpec("close --purge", show=show_message), group="Browser", needs="nothing")
async def close(request: CloseRequest, context: CommandContext) -> CloseReply:
    if request.is_sweep:
        return await _sweep(request)
    name = context.settings.browser
    profile = Profile(name)
    existed = profile.folder.exists()
    record = await shut_down(profile, purge=request.purge)
    if pages := context.engine.browsers.pop(name, None):
        pages.chrome.connection.close()
        if request.purge:
            # The connection held the locks of its pages.
            await finish_deleting(profile)
    if record is None:
        message = f"Browser {name!r} was not running"
    else:
        message = (
            f"Closed browser {name!r}"
            if record.launched
            else f"Detached from {name!r}"
            + ", which is still running" * (not takes_one_connection(record.endpoint))
        )
    if existed and not profile.folder.exists():
        message += "; its profile is deleted"
    elif existed and request.purge:
        raise Failure(
            "io", f"{message}, but not all of {profile.folder} could be deleted.", "Check its permissions."
        )
    elif profile.pause_marker.exists():
        message += "; it stays paused until resume"
    return CloseReply(message=message)


async def _sweep(request: CloseRequest) -> CloseReply:
    from chrome_agent.browser import orphans
    from chrome_agent.supervisor import idle_sweep

    browsers = await orphans.end_orphans() if request.orphans else []
    pages: list[str] = []
    if request.idle is not None:
        for name in Profile.names():
            swept = await idle_sweep.sweep(Profile(name), request.idle * 60)
            browsers += [name] * swept.retired
            pages += [f"{name}/{page}" for page in swept.pages]
    parts = [
        f"{kind} {', '.join(names)}" for kind, names in (("browser", browsers), ("page", pages)) if names
    ]
    message = f"Closed {'; '.join(parts)}" if parts else "Nothing to close"
    return CloseReply(message=message, closed=browsers, closed_pages=pages)


class PauseRequest(CommandRequest, frozen=True, kw_only=True):
    """Refuse new commands on this browser, from every caller, until resume.

    Commands that are running finish, and the pages themselves go on.
    """


class ResumeRequest(CommandRequest, frozen=True, kw_only=True):
    """Let commands reach a paused browser again."""


@command("pause", CliSpec("pause", show=show_message), group="Browser", needs="nothing")
async def pause(request: PauseRequest, context: CommandContext) -> MessageReply:
    profile = Profile(context.settings.browser)
    if not profile.folder.exists():
        raise Failure(
            "not_found", f"There is no browser {profile.name!r}.", "browsers list shows those there are."
        )
    write_private(profile.pause_marker, b"")
    return MessageReply(message=f"Paused browser {profile.name!r}; new commands are refused until resume")


@command("resume", CliSpec("resume", show=show_message), group="Browser", needs="nothing")
async def resume(request: ResumeRequest, context: CommandContext) -> MessageReply:
    profile = Profile(context.settings.browser)
    try:
        profile.pause_marker.unlink()
    except FileNotFoundError:
        return MessageReply(message=f"Browser {profile.name!r} was not paused")
    return MessageReply(message=f"Resumed browser {profile.name!r}")
