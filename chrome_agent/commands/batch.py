"""The `batch` command, which runs several commands in turn."""

import time
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.commands.base.run_reports import HtmlReport, Junit, RunReply, RunReportWriter
from chrome_agent.errors import Failure
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.strict import find_doubt

if TYPE_CHECKING:
    from chrome_agent.macros.run_result import StepResult

MAX_COMMANDS = 10_000
_FORMAT_HINT = 'Give one JSON array, such as [{"cmd":"goto","url":"example.com"},{"cmd":"inspect"}]; pipe takes JSON lines.'


class BatchRequest(CommandRequest, frozen=True, kw_only=True):
    """Run several commands in turn.

    The batch's own page, timeout and other overrides are the defaults of each. On the command line the
    JSON array comes from a file or stdin.
    """

    commands: Annotated[list[Any], Meta(description="The requests.")]
    stop_on_error: Annotated[bool, Meta(description="Stop at the first reply that is not ok.")] = False
    strict: Annotated[
        bool, Meta(description="Stop, and exit 2, at the first failure or `next` that is not proceed.")
    ] = False
    junit: Junit | None = None
    report: HtmlReport | None = None

    def check(self) -> None:
        if _count_commands(self.commands) > MAX_COMMANDS:
            raise Failure(
                "too_large", f"A batch takes at most {MAX_COMMANDS:,} commands.", "Split it, or use pipe."
            )


class BatchReply(RunReply):
    results: list[Json]
    skipped: int | None = None
    strict: bool = False


class _BatchFlags(ReplyModel):
    file: Annotated[str, Meta(description="The file with the JSON array; by default stdin.")] = "-"


async def _read_commands(values: Json, shell: Shell) -> Json:
    name = values.pop("file", "-")
    if "commands" not in values:
        values["commands"] = json_input.parse((await shell.read(name)).encode(), "The batch", _FORMAT_HINT)
    if not isinstance(values["commands"], list):
        raise Failure("bad_request", "The batch is not a JSON array.", _FORMAT_HINT)
    return values


def _exit_code(reply: Json) -> int:
    if "stopped_at" in reply and reply.get("strict"):
        return 2
    return int("stopped_at" in reply or "results" not in reply)


@command(
    "batch",
    CliSpec(
        "batch steps.json --stop-on-error",
        ("file",),
        flags=_BatchFlags,
        adapt=_read_commands,
        exit_code=_exit_code,
    ),
    group="Automate",
    needs="nothing",
    writes_files=True,
    has_steps=True,
    # Each step's reply has already been redacted by its own command's rules.
    unredacted=("results",),
)
async def batch(request: BatchRequest, context: CommandContext) -> BatchReply:
    reply = BatchReply(ok=True, results=[], strict=_is_strict(context))
    reports = RunReportWriter(
        context, request.junit, request.report, "batch", context.settings.task or "batch"
    )
    step_results: list[StepResult] = []
    with reports.running(
        lambda: _with_requests(step_results, request.commands[: len(step_results)], context)
    ):
        for index, step in enumerate(request.commands):
            started_at = time.monotonic()
            result = await context.run(step)
            reply.results.append(result)
            doubt = find_doubt(result) if reply.strict and result["ok"] else None
            if reports:
                from chrome_agent.macros.run_result import step_result

                step_results.append(step_result(result, doubt, time.monotonic() - started_at))
                await reports.add_step(step_results[-1], reports.take_command())
            if (doubt or not result["ok"]) and reply.ok:
                reply.ok, reply.code, reply.hint = False, result.get("code"), result.get("hint")
                reply.error = f"Command {index} failed: {result.get('error')}"
                if doubt:
                    reply.code, reply.hint = "assertion_failed", doubt.hint
                    reply.error = f"Command {index} is in doubt. {doubt.problem}"
                if request.stop_on_error or reply.strict:
                    reply.stopped_at, reply.skipped = index, len(request.commands) - index - 1
                    break
    if reports:
        await reports.write(reply, _with_requests(step_results, request.commands, context))
    return reply


def _is_strict(context: CommandContext | None) -> bool:
    """A batch inside a strict batch is strict too."""
    if context is None:
        return False
    return (isinstance(context.request, BatchRequest) and context.request.strict) or _is_strict(
        context.parent
    )


def _with_requests(
    step_results: "list[StepResult]", commands: list[Any], context: CommandContext
) -> "list[StepResult]":
    """Add the steps that were skipped, and each step's request now that every secret is known."""
    from chrome_agent.macros.run_result import StepResult, redact_request

    step_results += [StepResult(request={}, state="skipped") for _ in commands[len(step_results) :]]
    for step_result, step in zip(step_results, commands, strict=True):
        step_result.request = redact_request(step, step_result.reply, context.engine.secrets)
    return step_results


def _count_commands(commands: list[Any]) -> int:
    nested = [each.get("commands") for each in commands if isinstance(each, dict)]
    return len(commands) + sum(_count_commands(each) for each in nested if isinstance(each, list))
