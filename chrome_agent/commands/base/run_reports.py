"""`junit` and `report`: the files that a batch or a macro run leaves for CI."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext, absolute_path
from chrome_agent.errors import Code, Failure
from chrome_agent.macros.run_trace import CommandTrace, RunTrace
from chrome_agent.page.page import Page
from chrome_agent.store.files import write_private
from chrome_agent.store.home import private_folder
from chrome_agent.types import Json, ReplyModel

if TYPE_CHECKING:
    from chrome_agent.macros.run_result import RunResult, StepResult

Junit = Annotated[str, Meta(description="Write the run to this file as JUnit XML.")]
HtmlReport = Annotated[str, Meta(description="Write the run to this file as one HTML page.")]

# How many steps have the page examined, by whether they failed or are only in doubt.
_MAX_EXAMINED = {True: 10, False: 5}
_CUT_OFF = "The run was interrupted, or its process was killed, before it had finished."


class RunReply(ReplyModel, kw_only=True):
    ok: bool
    # The zero-based index of the step at which the run stopped.
    stopped_at: int | None = None
    # `code`, `error` and `hint` come from the first step that failed.
    code: Code | None = None
    error: str | None = None
    hint: str | None = None
    # The path of each report file that was written.
    junit: str | None = None
    report: str | None = None
    warnings: list[str] = []


class RunReportWriter:
    """Writes a run's report files. Create it before the first step, so that an unwritable path fails early.

    A run inside a reported one has a writer too, which hands its steps to the outer run.
    """

    def __init__(
        self,
        context: CommandContext,
        junit: str | None,
        report: str | None,
        kind: Literal["batch", "macro"],
        name: str,
    ) -> None:
        self._context, self._kind, self._name = context, kind, name
        self._started, self._started_monotonic = time.time(), time.monotonic()
        self._paths = {
            key: self._writable_path(path)
            for key, path in (("junit", junit), ("report", report))
            if path is not None
        }
        if len(set(self._paths.values())) < len(self._paths):
            raise Failure("bad_request", "junit and report are the same file.", "Give each its own.")
        outer = context.enclosing_trace
        self._trace, self._is_needed = outer or RunTrace(), bool(outer or self._paths)
        self._trace.takes_pictures |= report is not None
        self._commands_seen = len(self._trace.commands)
        if self._is_needed:
            context.run_trace = self._trace

    def __bool__(self) -> bool:
        return self._is_needed

    @contextmanager
    def running(self, steps_so_far: "Callable[[], list[StepResult]]") -> Iterator[None]:
        """Around the steps. Until they end the files say that the run is unfinished, in case the process is killed."""
        self._write_unfinished(list)
        try:
            yield
        except BaseException:
            self._write_unfinished(steps_so_far)
            raise

    def take_command(self) -> CommandTrace | None:
        """The last action among the page commands since the previous call, or else the last of them."""
        commands, self._commands_seen = self._trace.commands[self._commands_seen :], len(self._trace.commands)
        return next(reversed([each for each in commands if each.acts] or commands), None)

    async def add_step(
        self, step: "StepResult", command: CommandTrace | None, *, examine: bool = True
    ) -> None:
        """Call this when a step has ended. With `examine`, the page must still be as the step left it."""
        from chrome_agent.macros import cause
        from chrome_agent.macros.run_result import blame_earlier_step

        trace = self._trace
        step.children, trace.inner_steps = trace.inner_steps, []
        if command and not step.children:
            step.trace, trace.steps[command] = command, step
        examined = [step] if examine else []
        for earlier in [trace.steps[each] for each in dict.fromkeys(trace.corrected) if each in trace.steps]:
            trace.corrected = [each for each in trace.corrected if each is not earlier.trace]
            while earlier.trace.late:
                earlier.correct(earlier.trace.late.pop(0))
            if earlier is not step:
                examined.insert(0, earlier)
                only_carries = (
                    step.reply.get("ok") and step.guards is None and not cause.is_doubtful(step.reply)
                )
                if step.state == "failed" and only_carries and earlier.needs_review:
                    blame_earlier_step(step, earlier)
        for each in examined:
            if each.trace and (each.has_failed or each.needs_review):
                await self._examine(each, each.trace)

    async def write(self, reply: RunReply, steps: "list[StepResult]") -> None:
        """Write the report files. The steps have already run, so a write error only adds a warning to `reply`."""
        from chrome_agent.commands.base.page_evidence import take_picture
        from chrome_agent.macros.run_result import walk_steps

        self._trace.inner_steps = steps
        if not self._paths:
            return
        run = self._result(steps)
        last = next((step for _, step in reversed(list(walk_steps(steps))) if step.trace), None)
        if last and last.trace and not last.evidence and (page := self._readable_page(last.trace.page)):
            run.final_picture = await take_picture(page)
        written = _write_files(run, self._paths, reply.warnings)
        reply.junit, reply.report = written.get("junit"), written.get("report")

    async def _examine(self, step: "StepResult", command: CommandTrace) -> None:
        from chrome_agent.commands.base.page_evidence import examine

        failed = step.has_failed
        if self._trace.examined[failed] < _MAX_EXAMINED[failed] and (
            page := self._readable_page(command.page)
        ):
            self._trace.examined[failed] += 1
            step.evidence = await examine(page, step.reply, command, self._trace.last_action(command))

    def _readable_page(self, name: str) -> Page | None:
        """The page, if the run wants pictures, still holds the page and may read it."""
        context = outermost = self._context
        while outermost.parent:
            outermost = outermost.parent
        pages = context.engine.browsers.get(context.settings.browser)
        if self._trace.takes_pictures and pages and (pages, name) in outermost.leased_pages:
            with suppress(Failure, KeyError):
                context.engine.check_page(context, pages.open[name])
                return pages.open[name]
        return None

    def _write_unfinished(self, steps_so_far: "Callable[[], list[StepResult]]") -> None:
        if not self._paths:
            return
        from chrome_agent.macros.run_result import StepResult

        cut_off = StepResult(request={"cmd": self._kind}, state="error", kind="interrupted", problem=_CUT_OFF)
        run = self._result([*steps_so_far(), cut_off])
        run.ending = "unfinished"
        _write_files(run, self._paths, [])

    def _result(self, steps: "list[StepResult]") -> "RunResult":
        from chrome_agent.macros.run_result import RunResult, scrub_step

        for step in steps:
            scrub_step(step, self._context.engine.secrets)
        seconds = time.monotonic() - self._started_monotonic
        return RunResult(
            kind=self._kind, name=self._name, started=_timestamp(self._started), seconds=seconds, steps=steps
        )

    def _writable_path(self, name: str) -> Path:
        path = self._context.resolve_path(name)
        if path.exists() and not path.is_file():
            raise Failure("bad_request", f"{path} is not a file. Nothing was run.", "Give a file's path.")
        if not os.access(private_folder(path.parent), os.W_OK):
            raise Failure("io", f"{path.parent} cannot be written to. Nothing was run.", "Give another path.")
        return path


def write_refusal(context: CommandContext, request: Json, reply: Json) -> dict[str, str]:
    """Write the files of a run that was refused before its first step, and return their paths by key.

    `request` may be malformed. Without these files, those of an earlier run would pass for this one's.
    """
    from chrome_agent.macros.run_result import RunResult, step_result

    kind = request.get("cmd")
    if kind != "batch" and (kind, request.get("action")) != ("macro", "run"):
        return {}
    paths = {key: path for key in ("junit", "report") if (path := _refusal_path(context, request.get(key)))}
    name = request.get("name") if kind == "macro" else request.get("task") or context.settings.task
    step = step_result(reply, None, 0)
    step.request, step.state = {"cmd": kind}, "error"
    run = RunResult(
        kind="macro" if kind == "macro" else "batch",
        name=(Path(name).stem if kind == "macro" else name) if isinstance(name, str) else str(kind),
        started=_timestamp(time.time()),
        seconds=0,
        steps=[step],
        ending="refused",
    )
    return _write_files(run, paths, [])


def _refusal_path(context: CommandContext, name: object) -> Path | None:
    # In `batch --report steps.json`, the input has slipped into the flag's place.
    if not isinstance(name, str) or name.lower().endswith((".json", ".jsonl")):
        return None
    with suppress(Failure, OSError):
        path = absolute_path(name, context.client.cwd)
        try:
            context.engine.check_path(context, path)
        except Failure as failure:
            # While the policy itself cannot be read, only an earlier report of ours is replaced.
            if failure.code == "denied" or not (path.is_file() and _is_earlier_report(path)):
                return None
        return path if path.is_file() or not path.exists() else None
    return None


def _is_earlier_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(400)
    return b"\n<testsuites name=" in start or b'content="chrome-agent' in start


def _write_files(run: "RunResult", paths: dict[str, Path], warnings: list[str]) -> dict[str, str]:
    from chrome_agent.macros.junit import render_junit
    from chrome_agent.macros.report import render_html

    written = {}
    for key, path in paths.items():
        try:
            write_private(path, render_junit(run) if key == "junit" else render_html(run))
            written[key] = str(path)
        except Failure as failure:
            warnings.append(failure.error)
    return written


def _timestamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
