"""Waiting until a condition holds in the page, for `wait` and for commands with a `wait_for` key."""

import fnmatch
import time
from typing import Literal, NamedTuple

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.page import reading
from chrome_agent.page.evaluation import evaluate
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.delta import truncate
from chrome_agent.urls import without_query

ConditionKind = Literal["text", "url", "selector", "gone", "js", "network-idle"]
_POLL_INTERVAL_S = 0.05


class WaitCondition(NamedTuple):
    what: ConditionKind
    pattern: str = ""


async def wait_for_any(
    context: CommandContext, conditions: list[WaitCondition], idle_ms: int = 500
) -> WaitCondition:
    page_context = context.page_context
    observed: dict[str, str] = {}
    while True:
        for condition in conditions:
            try:
                holds, observed[condition.what] = await _check_condition(context, condition, idle_ms)
            except DocumentGone:
                continue
            if holds:
                return condition
        if page_context.time_left <= 0:
            expected = " or ".join(f"{what} {pattern!r}" if pattern else what for what, pattern in conditions)
            raise Failure(
                "timeout",
                f"Timed out waiting for {expected}. Instead, {'; '.join(observed.values()) or 'the page kept navigating'}.",
                "Run inspect to see the page, or give a longer timeout.",
                url=page_context.page.frames.main.url,
            )
        await page_context.page.wait_for_event(min(_POLL_INTERVAL_S, page_context.time_left))


async def _check_condition(
    context: CommandContext, condition: WaitCondition, idle_ms: int
) -> tuple[bool, str]:
    """Whether the condition holds, and what the page shows, for the timeout message."""
    what, pattern = condition
    page, frame = context.page, context.page_context.frame
    if what == "network-idle":
        in_flight = [without_query(each.url) for each in page.network.in_flight()]
        quiet = time.monotonic() - page.network.last_activity >= idle_ms / 1000
        return (
            quiet and not in_flight,
            f"these were still loading: {', '.join(in_flight[:5])}" if in_flight else "requests kept coming",
        )
    if what == "text":
        text = " ".join((await reading.text(frame)).split())
        return " ".join(pattern.split()) in text, f"the page says {truncate(text, 400)!r}"
    document = await frame.document()
    if what == "url":
        url = page.secrets.scrub((await document.probe.location())["url"])
        glob = "*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*"
        return fnmatch.fnmatchcase(url, glob), f"the URL is {url}"
    if what == "js":
        try:
            value = await evaluate(document, pattern)
        except Failure as failure:
            # The expression may read something that does not exist yet, so keep waiting.
            if failure.code != "page_error" or "SyntaxError" in failure.error:
                raise
            return False, failure.error
        return value not in (None, False, "", "NaN", "-0"), f"it gave {value!r}"
    counts = await document.probe.count(pattern)
    if what == "gone":
        return not counts["shown"], f"{counts['shown']} still shown"
    text = (
        ""
        if counts["all"] or context.page_context.time_left > _POLL_INTERVAL_S
        else " ".join((await reading.text(frame)).split())
    )
    return counts["all"] > 0, f"nothing matches, and the page says {truncate(text, 400)!r}"
