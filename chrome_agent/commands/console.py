"""console."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.features.devtools import console as page_console
from chrome_agent.secrets.credentials import hide_url, hide_urls
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.source_location import SourceLocation, spelled

_LONGEST = 2000
_ALSO = {"error": "exception", "warning": "warn"}


class ConsoleRequest(CommandRequest, frozen=True, kw_only=True):
    """Give the console messages and uncaught errors of the current document."""

    level: (
        Annotated[
            Literal["debug", "log", "info", "warn", "warning", "error", "exception"],
            Meta(description="Only this level; `error` includes `exception`, the uncaught ones."),
        ]
        | None
    ) = None
    limit: Annotated[int, Meta(ge=1, description="Most messages; the latest.")] = 50
    clear: Annotated[bool, Meta(description="Afterwards, forget every message.")] = False


class ConsoleEntry(ReplyModel):
    level: str
    message: str
    # Milliseconds since the epoch.
    timestamp: int
    url: str | None = None
    line: int | None = None
    column: int | None = None
    # For an error or a warning, where a source map says that it came from.
    original: SourceLocation | None = None


class ConsoleReply(ReplyModel):
    messages: list[ConsoleEntry]
    count: int
    truncated: bool = False


def _show(reply: Json, _: Json) -> str:
    lines = []
    for each in reply["messages"]:
        placed = "line" in each and each["level"] != "log" and each["url"] not in each["message"]
        place = f" ({each['url']}:{each['line']})" if placed else ""
        head, newline, rest = each["message"].partition("\n")
        if "original" in each:
            head, place = f"{head} ({spelled(each['original'])})", ""
        # Indented, so that a page's text cannot pass for a message of its own.
        lines.append(f"{each['level']}: {head}{newline}{rest}{place}".replace("\n", "\n  "))
    lines += [f"… the latest of {reply['count']}"] * ("truncated" in reply)
    return "\n".join(lines) or "No messages."


@command(
    "console",
    CliSpec("console --level error", show=_show),
    group="Look",
    repeatable=True,
    changes_settings=True,
)
async def console(request: ConsoleRequest, context: CommandContext) -> ConsoleReply:
    page, level = context.page, request.level
    await (await page.frames.main.document()).collect_secrets()
    async with page_console.replay_messages(page) as logged:
        wanted = [each for each in logged if level is None or each.level in (level, _ALSO.get(level))]
        shown = wanted[-request.limit :]
        texts = await asyncio.gather(*map(page_console.format_message, shown))
    if request.clear:
        await page_console.clear_messages(page)
    messages = []
    for each, whole in zip(shown, texts, strict=True):
        text = hide_urls(page.secrets.scrub(whole))
        said = ConsoleEntry(
            level=each.level,
            message=text[:_LONGEST] + "…" * (len(text) > _LONGEST),
            timestamp=int(each.timestamp),
        )
        if each.location.get("url") and "lineNumber" in each.location:
            said.url, said.line = (
                hide_url(page.secrets.scrub(each.location["url"]))[:500],
                each.location["lineNumber"] + 1,
            )
            said.column = each.location["columnNumber"] + 1 if "columnNumber" in each.location else None
        messages.append(said)
    if faults := [at for at, each in enumerate(shown) if each.level in ("exception", "error", "warn")]:
        from chrome_agent.features.devtools import error_locations

        places = await error_locations.locate_messages(
            context.page_context, context.resolve_path, [shown[at] for at in faults]
        )
        for at, place in zip(faults, places, strict=True):
            messages[at].original = place if place and place.generated else None
    return ConsoleReply(messages=messages, count=len(wanted), truncated=len(wanted) > len(shown))
