"""Waiting until a condition holds in the page, for `wait` and for commands with a `wait_for` key."""

import fnmatch
import time
from typing import Literal, NamedTuple

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.page import reading
from chrome_agent.page.evaluation import evaluate
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.delta import cut
from chrome_agent.urls import without_query

ConditionKind = Literal["text", "url", "selector", "gone", "js", "network-idle"]
_POLL = 0.05


class WaitCondition(NamedTuple):
    what: ConditionKind
    pattern: str = ""


async def wait_for_any(
    context: CommandContext, conditions: list[WaitCondition], idle_ms: int = 500
) -> WaitCondition:
    page_context = context.page_context
    showed: dict[str, str] = {}
    while True:
        for condition in conditions:
            try:
                holds, showed[condition.what] = await _test(context, condition, idle_ms)
            except DocumentGone:
                continue
            if holds:
                return condition
        if page_context.time_left <= 0:
            wanted = " or ".join(f"{what} {pattern!r}" if pattern else what for what, pattern in conditions)
            raise Failure(
                "timeout",
                f"Timed out waiting for {wanted}. Instead, {'; '.join(showed.values()) or 'the page kept navigating'}.",
                "Run inspect to see the page, or give a longer timeout.",
                url=page_context.page.frames.main.url,
            )
        await page_context.page.wait_for_event(min(_POLL, page_context.time_left))


async def _test(context: CommandContext, condition: WaitCondition, idle_ms: int) -> tuple[bool, str]:
    """Whether it holds, and what the page shows."""
    what, pattern = condition
    page, frame = context.page, context.page_context.frame
    if what == "network-idle":
        busy = [without_query(each.url) for each in page.network.in_flight()]
        quiet = time.monotonic() - page.network.last_activity >= idle_ms / 1000
        return (
            quiet and not busy,
            f"these were still loading: {', '.join(busy[:5])}" if busy else "requests kept coming",
        )
    if what == "text":
        text = " ".join((await reading.text(frame)).split())
        return " ".join(pattern.split()) in text, f"the page says {cut(text, 400)!r}"
    document = await frame.document()
    if what == "url":
        url = page.secrets.scrub((await document.call("whereabouts"))["url"])
        glob = "*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*"
        return fnmatch.fnmatchcase(url, glob), f"the URL is {url}"
    if what == "js":
        try:
            value = await evaluate(document, pattern)
        except Failure as failure:
            # What it reads may not exist yet.
            if failure.code != "page_error" or "SyntaxError" in failure.error:
                raise
            return False, failure.error
        return value not in (None, False, "", "NaN", "-0"), f"it gave {value!r}"
    found = await document.call("count", pattern)
    if what == "gone":
        return not found["shown"], f"{found['shown']} still shown"
    text = (
        ""
        if found["all"] or context.page_context.time_left > _POLL
        else " ".join((await reading.text(frame)).split())
    )
    return found["all"] > 0, f"nothing matches, and the page says {cut(text, 400)!r}"
