"""The `perf` command: load metrics, traces, CPU profiles, heap snapshots and coverage."""

import time
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands import navigate
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.source_location import SourceLocation, format_location

if TYPE_CHECKING:
    from chrome_agent.features.devtools.profiler import Profiler

_DEFAULT_DURATION_S = 3.0
_DURATION_AFTER_RELOAD_S = 0.5
_LIST_KEYS = ("functions", "allocators", "classes", "files")


class PerfRequest(CommandRequest, frozen=True, kw_only=True):
    """Measure the page: load metrics, a trace, a CPU profile, the heap, allocations, or unused code.

    Gives a summary, and writes the whole to a file. All but metrics and heap record for some seconds, or
    from `start` to `stop` while you act. coverage begins by reloading the page.
    """

    action: Annotated[
        Literal["metrics", "trace", "cpu", "heap", "allocations", "coverage"],
        Meta(description="What to measure."),
    ]
    phase: (
        Annotated[Literal["start", "stop"], Meta(description="To record across other commands.")] | None
    ) = None
    seconds: (
        Annotated[float, Meta(ge=0, le=600, description="How long to record: 3, or 0.5 after a reload.")]
        | None
    ) = None
    reload: Annotated[bool, Meta(description="Reload first, to record the page's load.")] = False
    limit: Annotated[int, Meta(ge=1, le=200, description="Most rows in the summary.")] = 10
    filename: Filename | None = None
    out: Out | None = None

    def check(self) -> None:
        if self.action in ("metrics", "heap") and (self.phase or self.seconds is not None):
            raise Failure(
                "bad_request", f"perf {self.action} is taken at one moment.", "Leave out phase and seconds."
            )
        disallowed_keys = {"start": ("seconds", "filename", "out"), "stop": ("seconds", "reload"), None: ()}
        for key in disallowed_keys[self.phase]:
            if getattr(self, key) is not None and getattr(self, key) is not False:
                raise Failure("bad_request", f"{key} does not go with {self.phase}.", "Leave it out.")

    def traits(self) -> Json:
        return {"writes_files": self.phase != "start"}

    def timeout_s(self, timeout: float | None) -> float:
        return (timeout or 60) + (self.seconds or _DEFAULT_DURATION_S)


class FunctionCost(ReplyModel):
    name: str
    self_ms: float
    total_ms: float
    place: SourceLocation | None = None


class Allocator(ReplyModel):
    name: str
    # Still in use, estimated from samples.
    bytes: int
    place: SourceLocation | None = None


class HeapClass(ReplyModel):
    name: str
    count: int
    # The objects' own size, without what they hold on to.
    bytes: int


class FileCoverage(ReplyModel):
    url: str
    type: Literal["js", "css"]
    chars: int
    unused_chars: int


class PerfReply(ReplyModel):
    message: str | None = None
    reloaded: bool = False
    ttfb_ms: int | None = None
    fcp_ms: int | None = None
    lcp_ms: int | None = None
    lcp_element: str | None = None
    cls: float | None = None
    dom_content_loaded_ms: int | None = None
    load_ms: int | None = None
    long_tasks: int | None = None
    longest_task_ms: int | None = None
    blocking_ms: int | None = None
    events: int | None = None
    main_thread_ms: dict[str, int] | None = None
    duration_ms: int | None = None
    script_ms: int | None = None
    functions: list[FunctionCost] | None = None
    bytes: int | None = None
    objects: int | None = None
    detached_elements: int | None = None
    classes: list[HeapClass] | None = None
    allocators: list[Allocator] | None = None
    chars: int | None = None
    unused_chars: int | None = None
    files: list[FileCoverage] | None = None
    truncated: bool = False
    path: str | None = None
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    figures = {k: v for k, v in reply.items() if isinstance(v, int | float) and not isinstance(v, bool)}
    figures |= {f"{kind}_ms": spent for kind, spent in reply.get("main_thread_ms", {}).items()}
    lines = [
        "Reloaded the page." * ("reloaded" in reply),
        reply.get("message", ""),
        " ".join(f"{key}={value}" for key, value in figures.items()),
        f"largest paint: {reply['lcp_element']}" if "lcp_element" in reply else "",
    ]
    for each in reply.get("functions", ()):
        location = f" {format_location(each['place'])}" if "place" in each else ""
        lines.append(f"{each['self_ms']} ms self, {each['total_ms']} total: {each['name']}{location}")
    for each in reply.get("allocators", ()):
        location = f" {format_location(each['place'])}" if "place" in each else ""
        lines.append(f"{each['bytes']} bytes: {each['name']}{location}")
    lines += [
        f"{each['bytes']} bytes in {each['count']}: {each['name']}" for each in reply.get("classes", ())
    ]
    for each in reply.get("files", ()):
        share = each["unused_chars"] / each["chars"]
        lines.append(f"{share:.0%} of {each['chars']} unused: {each['type']} {each['url']}")
    return "\n".join(filter(None, [*lines, "…" * ("truncated" in reply), reply.get("path")]))


@command(
    "perf", CliSpec("perf cpu --reload", ("action", "phase"), show=_show), group="Debug", writes_files=True
)
async def perf(request: PerfRequest, context: CommandContext) -> PerfReply:
    from chrome_agent.features.devtools import metrics
    from chrome_agent.features.devtools.source_resolver import SourceResolver

    page, action = context.page, request.action
    running, resolver = page.feature(DevToolsState).profilers, SourceResolver(page, context.resolve_path)
    profiler = None if action == "metrics" else _get_profiler(request, context)
    # Resolve the path before recording, so that a bad path does not lose a recording.
    path = output_path(
        context, request.filename, request.out, action, profiler.suffix if profiler else ".json"
    )
    reloads = request.reload or (action == "coverage" and request.phase != "stop")
    await (await page.frames.main.document()).collect_secrets()
    if profiler and request.phase != "stop":
        await profiler.open()
        running[action] = profiler
    keep_running = request.phase == "stop"
    try:
        if reloads:
            await navigate.reload(navigate.ReloadRequest(), context)
        if request.phase == "start":
            keep_running = True
            return PerfReply(message=f"Recording; end it with perf {action} stop.", reloaded=reloads)
        if request.phase is None:
            default_seconds = (
                _DURATION_AFTER_RELOAD_S
                if reloads
                else _DEFAULT_DURATION_S * (action in ("trace", "cpu", "allocations"))
            )
            seconds = default_seconds if request.seconds is None else request.seconds
            await page.wait_until(lambda: False, time.monotonic() + seconds)
        keep_running = False
        summary, artifact = await (profiler.stop(resolver) if profiler else metrics.collect_metrics(page))
    finally:
        if profiler and not keep_running:
            running.pop(action).discard()
    write_private(path, artifact)
    for key in set(_LIST_KEYS) & set(summary):
        summary |= {key: summary[key][: request.limit], "truncated": len(summary[key]) > request.limit}
    summary["warnings"] = summary.get("warnings", []) + resolver.warnings()
    return msgspec.convert(summary | {"path": str(path), "reloaded": reloads}, PerfReply)


def _get_profiler(request: PerfRequest, context: CommandContext) -> "Profiler":
    from chrome_agent.features.devtools import allocations, coverage, cpu, heap, trace

    page, action = context.page, request.action
    if page.chrome.record.live:
        raise Failure(
            "unsupported",
            f"perf {action} is not available in live mode: Chrome keeps its profilers from extensions.",
            "Use a browser that chrome-agent launches; perf metrics works here.",
        )
    running = page.feature(DevToolsState).profilers.get(action)
    if request.phase == "stop":
        if running is None:
            raise Failure(
                "not_found",
                f"No perf {action} is recording on this page.",
                f"Run perf {action} start. A recording ends with the engine that began it.",
            )
        return running
    if running:
        raise Failure("busy", f"perf {action} is already recording.", f"Run perf {action} stop.")
    return {
        "trace": trace.TraceProfiler,
        "cpu": cpu.CpuProfiler,
        "heap": heap.HeapProfiler,
        "allocations": allocations.AllocationProfiler,
        "coverage": coverage.CoverageProfiler,
    }[action](page)
