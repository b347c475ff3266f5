"""The `logs` command, which shows or clears the activity log."""

import time
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.snapshot.node import quote
from chrome_agent.store import activity
from chrome_agent.types import Json, ReplyModel


class LogsRequest(CommandRequest, frozen=True, kw_only=True):
    """Show the latest commands of every caller and browser, oldest first. Starts nothing.

    The log never holds typed text, scripts, results, headers or query strings.
    """

    limit: Annotated[int, Meta(ge=1, le=100_000, description="How many to show.")] = 20
    task: Annotated[str, Meta(description="Only those with this task label.")] | None = None
    browser: Annotated[str, Meta(description="Only those of this browser.")] | None = None
    page: Annotated[str, Meta(description="Only those of this page.")] | None = None
    since: Annotated[float, Meta(gt=0, description="Only those of the last so many minutes.")] | None = None
    problems: Annotated[
        bool, Meta(description="Only failures, error pages, and actions whose next is not proceed.")
    ] = False
    search: Annotated[str, Meta(description="Only those that have all these words.")] | None = None
    details: Annotated[bool, Meta(description="Add each problem's request and reply.")] = False
    clear: Annotated[bool, Meta(description="Delete the whole log instead.")] = False

    def check(self) -> None:
        if self.clear and (
            self.task or self.browser or self.page or self.since or self.problems or self.search
        ):
            raise Failure(
                "bad_request", "clear deletes the whole log, and takes no filter.", "Leave the filter out."
            )

    def matches(self, entry: activity.ActivityEntry) -> bool:
        filters = ((self.task, entry.task), (self.browser, entry.browser), (self.page, entry.page))
        if not all(expected in (None, actual) for expected, actual in filters):
            return False
        if self.problems and not entry.is_problem:
            return False
        text = _searchable_text(entry) if self.search else ""
        return all(word in text for word in (self.search or "").casefold().split())


def _searchable_text(entry: activity.ActivityEntry) -> str:
    values = msgspec.structs.astuple(entry)
    return " ".join(
        [*(each for each in values if isinstance(each, str)), str(entry.http_status or "")]
    ).casefold()


class LogsReply(ReplyModel):
    entries: list[activity.ActivityEntry]
    message: str | None = None
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    return "\n".join(map(_format_entry, reply["entries"])) or reply.get("message", "Nothing is logged.")


def _format_entry(entry: Json) -> str:
    outcome = [entry.get("code"), entry.get("verdict"), entry.get("next") and f"next={entry['next']}"]
    outcome += [entry.get("serving"), str(entry.get("http_status", "")), "late" * entry.get("late", False)]
    words = [
        time.strftime("%m-%d %H:%M:%S", time.localtime(entry["ts"])),
        "/".join(filter(None, [entry["browser"], entry.get("page")])),
        entry["cmd"],
        entry.get("target"),
        entry.get("url"),
        "->",
        " ".join(filter(None, outcome)) or ("ok" if entry["ok"] else "failed"),
        f"{entry['ms']} ms",
        entry.get("task") and f"task={quote(entry['task'])}",
        entry.get("message") and f"| {entry['message']}",
        *(
            f"{key}={msgspec.json.encode(entry[key]).decode()}"
            for key in ("request", "reply")
            if key in entry
        ),
    ]
    # Each entry stays on one line, so that a page's text cannot pass for another entry.
    return " ".join(" ".join(filter(None, words)).split())


@command("logs", CliSpec("logs --task checkout --problems", show=_show), group="Browser", needs="nothing")
async def logs(request: LogsRequest, context: CommandContext) -> LogsReply:
    if request.clear:
        activity.ActivityLog().clear()
        return LogsReply(entries=[], message="Cleared the activity log")
    return latest_entries(request)


def latest_entries(request: LogsRequest) -> LogsReply:
    log, days = activity.ActivityLog(), activity.retention_days()
    log.trim(days)
    if not days:
        return LogsReply(entries=[], message="No log is kept, since log_retention_days is 0.")
    damaged: list[Path] = []
    entries = log.read(min(days, request.since / 1440) if request.since else days, damaged)
    found = list(islice(filter(request.matches, entries), request.limit))
    for entry in () if request.details else found:
        entry.request = entry.reply = None
    return LogsReply(
        entries=found[::-1], warnings=[f"Damaged lines of {path} were skipped." for path in damaged]
    )
