"""The `console` command, which lists the page's console messages and uncaught errors."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.features.devtools import console as page_console
from chrome_agent.secrets.credentials import redact_url, redact_urls
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.source_location import SourceLocation, format_location

_MAX_MESSAGE_CHARS = 2000
_ALSO_MATCHES_LEVEL = {"error": "exception", "warning": "warn"}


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
    # For an error or a warning, its location in the original source according to a source map.
    original: SourceLocation | None = None


class ConsoleReply(ReplyModel):
    messages: list[ConsoleEntry]
    count: int
    truncated: bool = False


def _show(reply: Json, _: Json) -> str:
    lines = []
    for each in reply["messages"]:
        show_location = "line" in each and each["level"] != "log" and each["url"] not in each["message"]
        location = f" ({each['url']}:{each['line']})" if show_location else ""
        head, newline, rest = each["message"].partition("\n")
        if "original" in each:
            head, location = f"{head} ({format_location(each['original'])})", ""
        # Continuation lines are indented, so that a page's text cannot pass for a separate message.
        lines.append(f"{each['level']}: {head}{newline}{rest}{location}".replace("\n", "\n  "))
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
        matching = [
            each for each in logged if level is None or each.level in (level, _ALSO_MATCHES_LEVEL.get(level))
        ]
        shown = matching[-request.limit :]
        texts = await asyncio.gather(*map(page_console.format_message, shown))
    if request.clear:
        await page_console.clear_messages(page)
    messages = []
    for each, raw_text in zip(shown, texts, strict=True):
        text = redact_urls(page.secrets.scrub(raw_text))
        entry = ConsoleEntry(
            level=each.level,
            message=text[:_MAX_MESSAGE_CHARS] + "…" * (len(text) > _MAX_MESSAGE_CHARS),
            timestamp=int(each.timestamp),
        )
        if each.location.get("url") and "lineNumber" in each.location:
            entry.url, entry.line = (
                redact_url(page.secrets.scrub(each.location["url"]))[:500],
                each.location["lineNumber"] + 1,
            )
            entry.column = each.location["columnNumber"] + 1 if "columnNumber" in each.location else None
        messages.append(entry)
    if problem_indexes := [
        index for index, each in enumerate(shown) if each.level in ("exception", "error", "warn")
    ]:
        from chrome_agent.features.devtools import error_locations

        locations = await error_locations.locate_messages(
            context.page_context, context.resolve_path, [shown[index] for index in problem_indexes]
        )
        for index, location in zip(problem_indexes, locations, strict=True):
            messages[index].original = location if location and location.generated else None
    return ConsoleReply(messages=messages, count=len(matching), truncated=len(matching) > len(shown))
