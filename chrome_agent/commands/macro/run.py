"""macro run."""

import dataclasses
from pathlib import Path

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import commands
from chrome_agent.commands.base.run_reports import RunReportWriter
from chrome_agent.commands.macro import preflight
from chrome_agent.commands.macro.models import MacroReply, MacroRequest
from chrome_agent.errors import Failure
from chrome_agent.macros import library, messages
from chrome_agent.macros.format import Macro
from chrome_agent.macros.runner import MacroRunner

# Failures that say nothing about whether a macro still fits its site.
_NOT_COUNTED = ("browser_unavailable", "busy", "denied")


async def run_macro(request: MacroRequest, context: CommandContext, path: Path, macro: Macro) -> MacroReply:
    steps, shown = await preflight.prepare_macro(macro, request.given(), context)
    reports = RunReportWriter(context, request.junit, request.report)
    # A frame that the caller has bound is not the macro's, and the other way round.
    client, settings = dataclasses.replace(context.client, frames={}), context.settings
    done = MacroRunner(
        lambda step: context.engine.run(step, client, context), settings.page, settings.timeout
    )
    await done.run(steps)

    reply = MacroReply(
        **messages.run_reply(macro, done, is_read_command=lambda name: not commands()[name].acts)
    )
    if reply.code not in _NOT_COUNTED:
        try:
            await library.count_run(path, macro, reply.stopped_at)
        except (Failure, OSError) as error:
            reply.warnings.append(f"The run was not counted. {error}")
    if reports:
        rows = messages.step_results(done, steps, shown, context.engine.secrets)
        if (at := reply.stopped_at) is not None:
            rows[at].screenshot = await reports.picture(done.executed[at].page)
        await reports.write(reply, "macro", macro.name, rows, done.executed[-1].page)
    return reply
