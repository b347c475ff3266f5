"""`macro run`: running a macro's steps, counting the run and writing its reports."""

import dataclasses
from pathlib import Path

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import commands
from chrome_agent.commands.base.run_reports import RunReportWriter
from chrome_agent.commands.macro import preflight
from chrome_agent.commands.macro.models import MacroReply, MacroRequest
from chrome_agent.errors import Failure
from chrome_agent.macros import library, messages, repair
from chrome_agent.macros.format import Macro
from chrome_agent.macros.run_result import StepResult
from chrome_agent.macros.run_trace import CommandTrace
from chrome_agent.macros.runner import MacroRunner
from chrome_agent.types import Json

# Failures that say nothing about whether a macro still fits its site.
_UNCOUNTED_CODES = ("browser_unavailable", "busy", "denied")


async def run_macro(request: MacroRequest, context: CommandContext, path: Path, macro: Macro) -> MacroReply:
    steps, redacted_requests, values = await preflight.prepare_macro(macro, request.vars_as_text(), context)
    reports = RunReportWriter(context, request.junit, request.report, "macro", macro.name)
    # The macro gets its own frame selection, so that it neither uses nor changes the caller's.
    client, settings = dataclasses.replace(context.client, frames={}), context.settings
    traces: dict[int, CommandTrace] = {}

    async def send(step: Json) -> Json:
        reply = await context.engine.run(step, client, context)
        if reports and (command := reports.take_command()):
            traces[len(runner.executed) - 1] = command
        return reply

    def step_results() -> list[StepResult]:
        return messages.step_results(runner, steps, redacted_requests, context.engine.secrets)

    runner = MacroRunner(
        send,
        settings.page,
        settings.timeout,
        macro.version or 1,
        repair=bool(request.repair),
        scrub=context.engine.secrets.scrub,
    )
    with reports.running(lambda: step_results()[: max(len(runner.executed) - 1, 0)]):
        await runner.run(steps, macro.steps)

    reply = MacroReply(
        **messages.run_reply(macro, runner, is_read_command=lambda name: not commands()[name].acts)
    )
    if repaired := repair.repaired_steps(runner.executed):
        try:
            edited = repair.apply_repairs(macro, runner.executed, values, context.engine.secrets.scrub)
            await library.replace(path, macro, edited)
            macro, reply.repaired, reply.path = edited, repaired, str(path)
        except (Failure, OSError) as error:
            reply.warnings.append(f"The repair was not saved. {error}")
    if reply.code not in _UNCOUNTED_CODES:
        try:
            await library.count_run(path, macro, reply.stopped_at)
        except (Failure, OSError) as error:
            reply.warnings.append(f"The run was not counted. {error}")
    if reports:
        results = step_results()
        for index, result in enumerate(results):
            is_last_word = index == (len(results) - 1 if reply.stopped_at is None else reply.stopped_at)
            await reports.add_step(result, traces.get(index), examine=is_last_word)
        await reports.write(reply, results)
    return reply
