"""The first and the last step of a request's `expect`. The action or navigation itself does the waiting."""

import asyncio
from contextlib import suppress

import msgspec

from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.page.expectation import Expectation
from chrome_agent.types import Json

# Navigating away must work even from a page that is stuck.
_OLD_PAGE_TIMEOUT_S = 1.0
_NOT_HELD_HINT = "The command was carried out, so do not repeat it blindly. Read its report, or run inspect."


async def start_expectation(context: CommandContext) -> None:
    """Note whether the expectation holds already. A selector that cannot be read fails here, before any input."""
    page_context = context.page_context
    expect = getattr(context.request, "expect", None)
    if expect is None or page_context.expectation:
        return
    expectation = page_context.expectation = Expectation(expect)
    if not context.command.during_dialog:
        await expectation.start_check_before(page_context.frame)
        return
    try:
        context.page.raise_if_blocked()
        context.engine.check_page(context, context.page)
        async with asyncio.timeout(_OLD_PAGE_TIMEOUT_S):
            await expectation.check_before(page_context.frame)
    except (Failure, CdpError, TimeoutError) as error:
        if isinstance(error, Failure) and error.code == "bad_request":
            raise


async def apply_expectation(context: CommandContext, reply: Json) -> Json:
    """Add `expected` to a reply that is ok, and turn it into a failure if the expectation did not hold."""
    expectation = context.page_context.expectation
    if expectation is None:
        return reply
    if expectation.misses is None:
        with suppress(Failure, CdpError):
            await expectation.check(context.page_context.frame)
    reply["expected"] = msgspec.to_builtins(expectation.result())
    if expectation.held:
        return reply
    if reply.get("next") == "proceed":
        reply["next"] = "inspect"
    misses = "; ".join(expectation.misses or ["the page could not be read"])
    hint = (
        reply["verdict_hint"]
        if reply.get("dispatched") is False and "verdict_hint" in reply
        else _NOT_HELD_HINT
    )
    return reply | Failure("assertion_failed", f"What was expected did not hold: {misses}.", hint).reply()
