"""The `browsers` command, which lists the named browsers and prunes unused profiles."""

import asyncio
import time
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.browser import disk_usage
from chrome_agent.browser.chrome import Chrome
from chrome_agent.browser.endpoints import takes_one_connection
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.store.locks import Lock
from chrome_agent.supervisor.idle_sweep import last_use
from chrome_agent.types import Json, ReplyModel


class BrowsersRequest(CommandRequest, frozen=True, kw_only=True):
    """List the named browsers, running or not, or prune the profiles of those that are not.

    prune only says what it would delete unless `yes` is given. It spares a browser that is running or
    paused, and one with any cookie or site storage, which may be a login.
    """

    action: Annotated[Literal["list", "prune"], Meta(description="What to do.")] = "list"
    yes: Annotated[bool, Meta(description="prune: really delete.")] = False
    older_than: Annotated[float, Meta(ge=0, description="prune: only those unused for so many days.")] = 0

    def check(self) -> None:
        if self.action == "list" and (self.yes or self.older_than):
            raise Failure("bad_request", "yes and older_than are for prune.", "Run browsers prune.")


class BrowserInfo(ReplyModel):
    name: str
    running: bool
    disk_bytes: int
    # Seconds since 1970.
    last_used: int
    # The profile has a cookie or site storage.
    logged_in: bool
    attached: bool = False
    headed: bool = False
    private: bool = False
    paused: bool = False
    ephemeral: bool = False
    cloned_from: str | None = None
    pid: int | None = None
    uptime_s: int | None = None
    pages: int | None = None
    memory_bytes: int | None = None
    # Why the browser could not be inspected.
    problem: str | None = None


class SparedBrowser(ReplyModel):
    name: str
    reason: str


class BrowsersReply(ReplyModel):
    browsers: list[BrowserInfo] | None = None
    # What prune deleted or, in a dry run, would delete.
    pruned: list[str] | None = None
    spared: list[SparedBrowser] | None = None
    freed_bytes: int | None = None
    dry_run: bool | None = None


def _show(reply: Json, _: Json) -> str:
    if "browsers" in reply:
        return "\n".join(map(_format_browser, reply["browsers"])) or "There are no browsers yet."
    names, size = ", ".join(reply["pruned"]), _format_megabytes(reply["freed_bytes"])
    summary = (
        f"Would delete {names} ({size}); add --yes to do it"
        if reply["dry_run"]
        else f"Deleted {names} ({size})"
    )
    spared = [f"spared {each['name']}: {each['reason']}" for each in reply["spared"]]
    return "\n".join([summary if names else "Nothing to prune", *spared])


def _format_browser(info: Json) -> str:
    facts = ["running" if info["running"] else "stopped"]
    facts += [flag for flag in ("attached", "headed", "paused", "ephemeral") if info.get(flag)]
    if "pages" in info:
        facts += [
            f"up {_format_duration(info['uptime_s'])}",
            f"{info['pages']} page{'s' * (info['pages'] != 1)}",
        ]
    if "memory_bytes" in info:
        facts.append(f"{_format_megabytes(info['memory_bytes'])} memory")
    facts += [
        f"{_format_megabytes(info['disk_bytes'])} disk",
        f"used {_format_duration(time.time() - info['last_used'])} ago",
    ]
    facts += ["has cookies or site data"] * info["logged_in"]
    facts += ["private"] * info.get("private", False) + [info.get("problem", "")]
    return f"{info['name']}: {', '.join(filter(None, facts))}"


def _format_megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def _format_duration(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


@command(
    "browsers", CliSpec("browsers prune --yes", ("action",), show=_show), group="Browser", needs="nothing"
)
async def browsers(request: BrowsersRequest, context: CommandContext) -> BrowsersReply:
    if request.action == "list":
        return BrowsersReply(
            browsers=list(await asyncio.gather(*map(describe_browser, map(Profile, Profile.names()))))
        )
    pruned, spared, freed = [], [], 0
    for profile in map(Profile, Profile.names()):
        lock = Lock(profile.launch_lock)
        try:
            if not lock.try_acquire():
                spared.append(SparedBrowser(name=profile.name, reason="starting or closing"))
                continue
            info = await describe_browser(profile)
            reason = _reason_to_spare(profile, info, request.older_than)
            if not reason and request.yes:
                profile.delete()
                reason = "could not be deleted" if profile.folder.exists() else None
        finally:
            lock.release()
        if reason:
            spared.append(SparedBrowser(name=profile.name, reason=reason))
        else:
            pruned.append(profile.name)
            freed += info.disk_bytes
    return BrowsersReply(pruned=pruned, spared=spared, freed_bytes=freed, dry_run=not request.yes)


def _reason_to_spare(profile: Profile, info: BrowserInfo, days: float) -> str | None:
    from chrome_agent.browser import processes

    if info.running or processes.profile_processes(profile.user_data):
        return "running"
    reasons = {
        info.problem: info.problem,
        "paused": info.paused,
        "has a policy, which only close lifts": (profile.folder / "policy.json").exists(),
        "may be logged in": info.logged_in and not info.ephemeral,
        "used recently": days and time.time() - info.last_used < days * 86_400,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


async def describe_browser(profile: Profile) -> BrowserInfo:
    from chrome_agent.browser import processes

    info = BrowserInfo(
        name=profile.name,
        running=False,
        disk_bytes=await asyncio.to_thread(disk_usage.folder_bytes, profile.folder),
        last_used=int(last_use(profile)),
        logged_in=False,
        paused=profile.pause_marker.exists(),
    )
    try:
        lifetime = profile.lifetime()
        info.ephemeral, info.cloned_from = lifetime.ephemeral, lifetime.cloned_from
        if chrome := await Chrome.find(profile):
            try:
                async with asyncio.timeout(10):
                    await _add_running_details(info, chrome)
            finally:
                chrome.connection.close()
        elif (record := profile.load()) and takes_one_connection(record.endpoint):
            info.attached, info.problem = (
                True,
                "It is remote, and is not asked: a connection may start a browser.",
            )
        elif main := processes.browser_process(profile.user_data):
            info.running, info.pid, info.problem = True, main.pid, "It does not answer."
        else:
            info.logged_in = disk_usage.may_hold_logins(profile)
    except (Failure, TimeoutError) as error:
        info.problem = str(error) or "It does not answer."
    return info


async def _add_running_details(info: BrowserInfo, chrome: Chrome) -> None:
    from chrome_agent.browser import processes

    record = chrome.record
    info.running, info.attached, info.headed = True, not record.launched, record.headed
    info.private = record.private
    info.pid, info.uptime_s, info.pages = record.pid, round(time.time() - record.since), 0
    targets = (await chrome.root.send("Target.getTargets"))["targetInfos"]
    info.pages = sum(target["type"] == "page" and "subtype" not in target for target in targets)
    if record.launched:
        info.logged_in = bool((await chrome.root.send("Storage.getCookies"))["cookies"])
        if main := processes.browser_process(chrome.profile.user_data, record.pid):
            info.memory_bytes = await asyncio.to_thread(processes.memory_bytes, processes.process_tree(main))
