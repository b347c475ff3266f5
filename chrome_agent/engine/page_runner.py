"""Running a handler while it owns a page, under one deadline."""

import asyncio
import time
from typing import Any

import msgspec

from chrome_agent.actions import late
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.replies import UNKNOWN, as_failure, succeeded
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame_manager import Frame
from chrome_agent.page.page_manager import PageClaim
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.targets import find_frame
from chrome_agent.types import Json

# Lets a handler that watches the deadline itself say what it saw.
_GRACE = 0.3
_BETWEEN_STEPS = 30.0
_REREADS = 20
_TIMEOUTS = {
    "fine": ("it was still waiting for the page", "Run inspect to see the page, or give a longer timeout."),
    "freed": ("the page was stuck, and its script was ended", "Run inspect to see the state of the page."),
    "stuck": ("the page is stuck or very busy", "Give a longer timeout, or run goto to start afresh."),
}


async def run_on_page(context: CommandContext, hooks: list[Hook]) -> Json:
    settings, client, command = context.settings, context.client, context.command
    seconds = context.request.patience(settings.timeout)
    claim = PageClaim(client.front, client.linger, _BETWEEN_STEPS if context.parent else 0)
    if context.parent:
        _outwards(context)[-1].held.add((context.pages, settings.page))
    async with context.pages.using(
        settings.page, settings, claim, timeout=seconds, reopen=command.navigates
    ) as page:
        turn = PageCommandContext(
            page, page.frames.main, settings, time.monotonic() + seconds, command.name, context.envelope.id
        )
        context.turn = turn
        try:
            async with asyncio.timeout(seconds + _GRACE):
                reply = succeeded(await _handle(context, hooks))
        except asyncio.CancelledError:
            # A navigation or script that nobody waits for any more would hold up the next command.
            await page.free()
            raise
        except Exception as error:
            reply = await _failed(context, error, seconds)
        finally:
            page.release()
        if turn.late:
            reply["late"] = msgspec.to_builtins(turn.late)
        if dialogs := page.dialogs.take():
            reply["dialogs"] = [*reply.get("dialogs", ()), *msgspec.to_builtins(dialogs)]
        try:
            page.uids.save()
        except Failure as failure:
            reply.setdefault("warnings", []).append(f"These uids may be used again later. {failure.error}")
        return reply


async def _handle(context: CommandContext, hooks: list[Hook]) -> Any:
    turn, command = context.turn, context.command
    page = turn.page
    await page.ready()
    for hook in hooks:
        await hook.opened(context)
    if not command.during_dialog:
        page.check()
    if not (page.crashed or page.dialogs.open or page.halted):
        await page.prepare(context.settings)
        if not (command.acts and late.put_off(turn)):
            await late.review(turn)
    try:
        result = await _attempt(context)
    except Failure:
        if turn.review_owed:
            await late.review(turn)
        raise
    # A wait is often for just this.
    if (turn.review_owed or not command.acts) and turn.left > _GRACE:
        await late.review(turn)
    return result


async def _attempt(context: CommandContext) -> Any:
    """A read that a navigation cuts short is made again."""
    turn, command = context.turn, context.command
    attempts = _REREADS if command.repeatable else 1
    while True:
        try:
            turn.frame = await _frame(context)
            return await command.handler(context.request, context)
        except DocumentGone:
            attempts -= 1
            if not attempts or turn.sent:
                raise
            await turn.page.pause(0.02)


async def _frame(context: CommandContext) -> Frame:
    page, command = context.page, context.command
    wanted = next((c.envelope.frame for c in _outwards(context) if c.envelope.frame is not None), None)
    if command.during_dialog or command.name == "frame":
        return page.frames.main
    bound = context.client.frames.get(page.name)
    if context.envelope.frame is not None or (wanted is not None and bound is None):
        return await find_frame(page, page.frames.main, wanted or "")
    if bound and (bound.detached or bound.page is not page):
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
        heading_for = page.frames.main.next_loader and page.frames.main.heading_for
        cause, hint = _TIMEOUTS[await page.free()]
        if heading_for:
            cause = f"{heading_for[:200]} did not answer, and loading it was stopped"
        cause, hint = context.pages.held_up(page) or (cause, hint)
        failure = Failure(
            "timeout", f"{context.command.name} did not finish in {seconds:g} s: {cause}.", hint
        )
    elif not isinstance(error, Failure) or isinstance(error, DocumentGone):
        try:
            page.check()
        except Failure as reason:
            failure = reason
    reply = failure.reply()
    if context.turn.sent and "verdict" not in reply:
        reply["error"] += " The input may have reached the page."
        reply |= UNKNOWN
        if failure.code in ("not_found", "ambiguous", "not_actionable", "bad_request"):
            # The page could be read; the command stopped part of the way.
            reply["verdict_reason"] = "stopped_midway"
    return reply
