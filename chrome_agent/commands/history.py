"""The `history` command, which lists or clears the visited pages."""

import time
from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.snapshot.node import quote
from chrome_agent.store import visits
from chrome_agent.types import Json, ReplyModel


class HistoryRequest(CommandRequest, frozen=True, kw_only=True):
    """List the pages that commands have visited, oldest first."""

    filter: Annotated[str, Meta(description="Only URLs or titles that contain this, in any case.")] | None = (
        None
    )
    limit: Annotated[int, Meta(ge=1, description="Most entries; the latest.")] = 20
    clear: Annotated[bool, Meta(description="Forget every entry.")] = False

    def traits(self) -> Json:
        return {"writes_files": self.clear, "repeatable": not self.clear}


class VisitInfo(ReplyModel):
    # Seconds since the epoch.
    ts: int
    url: str
    title: str
    page: str
    browser: str


class HistoryReply(ReplyModel):
    entries: list[VisitInfo]
    count: int
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    lines = (
        f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(each['ts']))} {each['url']} {quote(each['title'])}"
        + (f" page={each['page']}" if each["page"] != "default" else "")
        for each in reply["entries"]
    )
    return "\n".join(lines) or "No history."


@command(
    "history", CliSpec("history --filter docs", show=_show), group="Look", needs="nothing", writes_files=True
)
async def history(request: HistoryRequest, context: CommandContext) -> HistoryReply:
    if request.clear:
        await visits.clear()
    stored, warnings = await visits.load()
    query, scrub = (request.filter or "").casefold(), context.engine.secrets.scrub
    matching = [each for each in stored if query in scrub(f"{each.url}\n{each.title}").casefold()]
    entries = [
        VisitInfo(ts=each.ts, url=each.url, title=each.title, page=each.page, browser=each.browser)
        for each in matching[-request.limit :]
    ]
    return HistoryReply(entries=entries, count=len(matching), warnings=warnings)
