"""Waiting until a condition holds in the page, for `wait` and for commands with a `wait_for` key."""

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.page.conditions import POLL_INTERVAL_S, WaitCondition, check_condition
from chrome_agent.page.probe_errors import DocumentGone


async def wait_for_any(
    context: CommandContext, conditions: list[WaitCondition], idle_ms: int = 500
) -> WaitCondition:
    page_context = context.page_context
    observed: dict[str, str] = {}
    while True:
        for condition in conditions:
            try:
                holds, observed[condition.what] = await check_condition(
                    page_context.page,
                    page_context.frame,
                    condition,
                    idle_ms=idle_ms,
                    last_check=page_context.time_left <= POLL_INTERVAL_S,
                )
            except DocumentGone:
                continue
            if holds:
                return condition
        if page_context.time_left <= 0:
            expected = " or ".join(
                pattern if target else f"{what} {pattern!r}" if pattern else what
                for what, pattern, target in conditions
            )
            raise Failure(
                "timeout",
                f"Timed out waiting for {expected}. Instead, {'; '.join(observed.values()) or 'the page kept navigating'}.",
                "Run inspect to see the page, or give a longer timeout.",
                url=page_context.page.frames.main.url,
            )
        await page_context.page.wait_for_event(min(POLL_INTERVAL_S, page_context.time_left))
