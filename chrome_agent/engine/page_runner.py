"""Runs a command's handler while holding the page's lease, under one deadline."""

import asyncio
import time
from typing import Any

import msgspec

from chrome_agent.actions import late
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.expectations import apply_expectation, start_expectation
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.replies import UNKNOWN_VERDICT, as_failure, success_reply
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Frame
from chrome_agent.page.page_manager import PageClaim
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.targets import find_frame
from chrome_agent.types import Json

# Extra time, so that a handler that watches the deadline itself can report a more specific timeout.
_DEADLINE_GRACE_S = 0.3
_LEASE_BETWEEN_STEPS_S = 30.0
_MAX_READ_ATTEMPTS = 20
_TIMEOUT_MESSAGES = {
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
    timeout_s = context.request.timeout_s(settings.timeout)
    claim = PageClaim(client.frontend, client.linger, _LEASE_BETWEEN_STEPS_S if context.parent else 0)
    if context.parent:
        _context_and_ancestors(context)[-1].leased_pages.add((context.pages, settings.page))
    async with context.pages.use_page(
        settings.page, settings, claim, timeout=timeout_s, reopen=command.navigates
    ) as page:
        page_context = PageCommandContext(
            page, page.frames.main, settings, time.monotonic() + timeout_s, command.name, context.envelope.id
        )
        context.page_context = page_context
        try:
            async with asyncio.timeout(timeout_s + _DEADLINE_GRACE_S):
                reply = await apply_expectation(
                    context, success_reply(await _prepare_and_run(context, hooks))
                )
        except asyncio.CancelledError:
            # A navigation or script that nobody waits for any more would hold up the next command.
            await page.recover_from_hang()
            raise
        except Exception as error:
            reply = await _failure_reply(context, error, timeout_s)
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


async def _prepare_and_run(context: CommandContext, hooks: list[Hook]) -> Any:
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
        result = await _run_with_retries(context)
    except Failure:
        if page_context.late_review_deferred:
            await late.review(page_context)
        raise
    # Check again for an earlier action's late effects, which are often what a `wait` was waiting for.
    if (page_context.late_review_deferred or not command.acts) and page_context.time_left > _DEADLINE_GRACE_S:
        await late.review(page_context)
    return result


async def _run_with_retries(context: CommandContext) -> Any:
    """Run the handler, and retry a repeatable command that a navigation interrupts."""
    page_context, command = context.page_context, context.command
    attempts = _MAX_READ_ATTEMPTS if command.repeatable else 1
    while True:
        try:
            page_context.frame = await _resolve_frame(context)
            await start_expectation(context)
            return await command.handler(context.request, context)
        except DocumentGone:
            attempts -= 1
            if not attempts or page_context.input_sent:
                raise
            await page_context.page.wait_for_event(0.02)


async def _resolve_frame(context: CommandContext) -> Frame:
    page, command = context.page, context.command
    requested = next(
        (c.envelope.frame for c in _context_and_ancestors(context) if c.envelope.frame is not None), None
    )
    if command.during_dialog or command.name == "frame":
        return page.frames.main
    bound = context.client.frames.get(page.name)
    if context.envelope.frame is not None or (requested is not None and bound is None):
        return await find_frame(page, page.frames.main, requested or "")
    if bound and (bound.detached or bound.tab is not page):
        del context.client.frames[page.name]
        raise Failure(
            "stale",
            "The bound frame is gone; commands now go to the main frame.",
            "Run frame again, or inspect.",
        )
    return bound or page.frames.main


def _context_and_ancestors(context: CommandContext | None) -> list[CommandContext]:
    return [context, *_context_and_ancestors(context.parent)] if context else []


async def _failure_reply(context: CommandContext, error: Exception, timeout_s: float) -> Json:
    page, failure = context.page, as_failure(error)
    if isinstance(error, TimeoutError):
        pending_url = page.frames.main.next_loader and page.frames.main.pending_url
        cause, hint = _TIMEOUT_MESSAGES[await page.recover_from_hang()]
        if pending_url:
            cause = f"{pending_url[:200]} did not answer, and loading it was stopped"
        cause, hint = context.pages.stall_cause(page) or (cause, hint)
        failure = Failure(
            "timeout", f"{context.command.name} did not finish in {timeout_s:g} s: {cause}.", hint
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
