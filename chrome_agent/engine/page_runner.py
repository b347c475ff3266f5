"""Running a handler while it owns a page, under one deadline."""

import asyncio
import time
from typing import Any

import msgspec

from chrome_agent.actions import late
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.replies import UNKNOWN_VERDICT, as_failure, success_reply
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Frame
from chrome_agent.page.page_manager import PageClaim
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.targets import find_frame
from chrome_agent.types import Json

# Lets a handler that watches the deadline itself say what it saw.
_GRACE = 0.3
_BETWEEN_STEPS = 30.0
_REREADS = 20
_TIMEOUTS = {
    "responsive": (
        "it was still waiting for the page",
        "Run inspect to see the page, or give a longer timeout.",
    ),
    "recovered": (
        "the page was stuck, and its script was ended",
        "Run inspect to see the state of the page.",
    ),
    "stuck": ("the page is stuck or very busy", "Give a longer timeout, or run goto to start afresh."),
}


async def run_on_page(context: CommandContext, hooks: list[Hook]) -> Json:
    settings, client, command = context.settings, context.client, context.command
    seconds = context.request.timeout_s(settings.timeout)
    claim = PageClaim(client.frontend, client.linger, _BETWEEN_STEPS if context.parent else 0)
    if context.parent:
        _outwards(context)[-1].leased_pages.add((context.pages, settings.page))
    async with context.pages.use_page(
        settings.page, settings, claim, timeout=seconds, reopen=command.navigates
    ) as page:
        page_context = PageCommandContext(
            page, page.frames.main, settings, time.monotonic() + seconds, command.name, context.envelope.id
        )
        context.page_context = page_context
        try:
            async with asyncio.timeout(seconds + _GRACE):
                reply = success_reply(await _handle(context, hooks))
        except asyncio.CancelledError:
            # A navigation or script that nobody waits for any more would hold up the next command.
            await page.recover_from_hang()
            raise
        except Exception as error:
            reply = await _failed(context, error, seconds)
        finally:
            page.release_objects()
        if page_context.late:
            reply["late"] = msgspec.to_builtins(page_context.late)
        if dialogs := page.dialogs.take_unreported():
            reply["dialogs"] = [*reply.get("dialogs", ()), *msgspec.to_builtins(dialogs)]
        try:
            page.uids.save()
        except Failure as failure:
            reply.setdefault("warnings", []).append(f"These uids may be used again later. {failure.error}")
        return reply


async def _handle(context: CommandContext, hooks: list[Hook]) -> Any:
    page_context, command = context.page_context, context.command
    page = page_context.page
    await page.wait_for_setup()
    for hook in hooks:
        await hook.before_page_handler(context)
    if not command.during_dialog:
        page.raise_if_blocked()
    if not (page.crashed or page.dialogs.open or page.blocked_by):
        await page.prepare(context.settings)
        if not (command.acts and late.defer_review(page_context)):
            await late.review(page_context)
    try:
        result = await _attempt(context)
    except Failure:
        if page_context.late_review_deferred:
            await late.review(page_context)
        raise
    # A wait is often for just this.
    if (page_context.late_review_deferred or not command.acts) and page_context.time_left > _GRACE:
        await late.review(page_context)
    return result


async def _attempt(context: CommandContext) -> Any:
    """A read that a navigation cuts short is made again."""
    page_context, command = context.page_context, context.command
    attempts = _REREADS if command.repeatable else 1
    while True:
        try:
            page_context.frame = await _frame(context)
            return await command.handler(context.request, context)
        except DocumentGone:
            attempts -= 1
            if not attempts or page_context.input_sent:
                raise
            await page_context.page.wait_for_event(0.02)


async def _frame(context: CommandContext) -> Frame:
    page, command = context.page, context.command
    wanted = next((c.envelope.frame for c in _outwards(context) if c.envelope.frame is not None), None)
    if command.during_dialog or command.name == "frame":
        return page.frames.main
    bound = context.client.frames.get(page.name)
    if context.envelope.frame is not None or (wanted is not None and bound is None):
        return await find_frame(page, page.frames.main, wanted or "")
    if bound and (bound.detached or bound.tab is not page):
        del context.client.frames[page.name]
        raise Failure(
            "stale",
            "The bound frame is gone; commands now go to the main frame.",
            "Run frame again, or inspect.",
        )
    return bound or page.frames.main


def _outwards(context: CommandContext | None) -> list[CommandContext]:
    return [context, *_outwards(context.parent)] if context else []


async def _failed(context: CommandContext, error: Exception, seconds: float) -> Json:
    page, failure = context.page, as_failure(error)
    if isinstance(error, TimeoutError):
        heading_for = page.frames.main.next_loader and page.frames.main.pending_url
        cause, hint = _TIMEOUTS[await page.recover_from_hang()]
        if heading_for:
            cause = f"{heading_for[:200]} did not answer, and loading it was stopped"
        cause, hint = context.pages.stall_cause(page) or (cause, hint)
        failure = Failure(
            "timeout", f"{context.command.name} did not finish in {seconds:g} s: {cause}.", hint
        )
    elif not isinstance(error, Failure) or isinstance(error, DocumentGone):
        try:
            page.raise_if_blocked()
        except Failure as reason:
            failure = reason
    reply = failure.reply()
    if context.page_context.input_sent and "verdict" not in reply:
        reply["error"] += " The input may have reached the page."
        reply |= UNKNOWN_VERDICT
        if failure.code in ("not_found", "ambiguous", "not_actionable", "bad_request"):
            # The page could be read; the command stopped part of the way.
            reply["verdict_reason"] = "stopped_midway"
    return reply
