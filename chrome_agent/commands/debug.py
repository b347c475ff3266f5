"""The `debug` command: breakpoints, stepping, and inspection of a paused page."""

import re
import time
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import orjson
from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.source_location import SourceLocation, format_location

if TYPE_CHECKING:
    from chrome_agent.features.devtools.debugger import Debugger

_LOCATION_PATTERN = r"(.+?):([1-9]\d{0,8})(?::([1-9]\d{0,8}))?"
# The keys that each action takes. The first is what the CLI's second word means.
_KEYS_BY_ACTION = {
    "break": ("location", "condition", "exceptions", "request", "event"),
    "until": ("location",),
    "watch": ("expression", "remove"),
    "skip": ("pattern", "remove"),
    "step": ("how",),
    "eval": ("expression", "depth"),
    "stack": ("depth", "wait"),
    "clear": ("breakpoint",),
    "resume": (),
}
_MAX_STACK_FRAMES = 20
_REPLY_RESERVE_S = 0.3


class DebugRequest(CommandRequest, frozen=True, kw_only=True):
    """Set breakpoints, and look into or step through a paused page.

    While it is paused, other commands on the page fail as `busy` and say where. `break` with no location
    stops only at `debugger` statements. `clear` removes one breakpoint, or ends debugging and resumes.
    `until` runs to a line. `watch` adds an expression to show at each pause. `skip` steps over library files.
    """

    action: Annotated[
        Literal["break", "resume", "step", "until", "stack", "eval", "watch", "skip", "clear"],
        Meta(description="What to do."),
    ]
    location: (
        Annotated[str, Meta(description="break, until: FILE:LINE[:COLUMN], in a script or an original file.")]
        | None
    ) = None
    condition: Annotated[str, Meta(description="break: only when this script is true.")] | None = None
    exceptions: (
        Annotated[Literal["uncaught", "all", "none"], Meta(description="break: where these are thrown.")]
        | None
    ) = None
    how: Annotated[Literal["over", "into", "out"], Meta(description="step: over, unless given.")] | None = (
        None
    )
    expression: Annotated[str, Meta(description="eval, watch: run in the paused function.")] | None = None
    depth: Annotated[int, Meta(ge=0, description="stack, eval: the call frame; 0 is innermost.")] | None = (
        None
    )
    wait: Annotated[float, Meta(ge=0, le=600, description="stack: seconds to wait for a pause.")] | None = (
        None
    )
    breakpoint: Annotated[int, Meta(description="clear: only the one with this number.")] | None = None
    request: (
        Annotated[str, Meta(min_length=1, description="break: where a fetch or XHR has this in its URL.")]
        | None
    ) = None
    event: (
        Annotated[str, Meta(min_length=1, description="break: in listeners for this event, like click.")]
        | None
    ) = None
    pattern: (
        Annotated[str, Meta(min_length=1, description="skip: part of a URL or path; else, node_modules.")]
        | None
    ) = None
    remove: Annotated[bool, Meta(description="watch, skip: remove this one, or all.")] = False

    def check(self) -> None:
        for key in self.__struct_fields__[1:]:
            value = getattr(self, key)
            if value is not None and value is not False and key not in _KEYS_BY_ACTION[self.action]:
                raise Failure("bad_request", f"{key} does not go with debug {self.action}.", "Leave it out.")
        if self.action == "eval" and not self.expression:
            raise Failure("bad_request", "debug eval needs an expression.", "Give one, like items.length.")
        needs_location = self.action == "until" or (self.location, self.condition) != (None, None)
        if needs_location and not re.fullmatch(_LOCATION_PATTERN, self.location or ""):
            raise Failure(
                "bad_request", "A breakpoint needs a location as FILE:LINE.", "Give one like src/cart.ts:12."
            )

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + (self.wait or 0)


class BreakpointInfo(SourceLocation, kw_only=True):
    number: int
    condition: str | None = None


class TriggerInfo(ReplyModel):
    number: int
    request: str | None = None
    event: str | None = None


class StackFrameInfo(SourceLocation, kw_only=True):
    function: str


class DebugReply(ReplyModel):
    # `breakpoint`, `request`, `event`, `step`, `until`, `exception` or `debugger`, while the page is paused.
    reason: str | None = None
    paused: SourceLocation | None = None
    # The request's URL or the event's type.
    trigger: str | None = None
    thrown: str | None = None
    source: str | None = None
    stack: list[StackFrameInfo] = []
    more_frames: int = 0
    variables: dict[str, str] = {}
    # A value in brackets is an error. While the page runs there are no values.
    watches: dict[str, str | None] = {}
    result: Any | msgspec.UnsetType = msgspec.UNSET
    breakpoints: list[BreakpointInfo] = []
    # The breakpoints on requests and events.
    triggers: list[TriggerInfo] = []
    skipped: list[str] = []
    exceptions: str = "none"
    message: str | None = None
    warnings: list[str] = []


class _DebugFlags(ReplyModel):
    what: (
        Annotated[str, Meta(description="The location, kind of step, expression, pattern, depth or number.")]
        | None
    ) = None


async def _adapt_cli_args(values: Json, _: Shell) -> Json:
    if (word := values.pop("what", None)) is not None:
        keys = _KEYS_BY_ACTION.get(values.get("action", ""))
        if not keys or keys[0] in values:
            raise Failure("bad_request", f"{word[:80]!r} is one word too many.", "See debug --help.")
        values[keys[0]] = int(word) if keys[0] in ("depth", "breakpoint") and word.isdecimal() else word
    return values


def _show(reply: Json, _: Json) -> str:
    if "result" in reply:
        return orjson.dumps(reply["result"]).decode()
    lines = [reply.get("message", "")]
    if "paused" in reply:
        lines += [
            f"Paused at {format_location(reply['paused'])} ({reply['reason']})",
            reply.get("trigger", ""),
            reply.get("thrown", ""),
        ]
    lines += [f"> {reply['source']}"] if "source" in reply else []
    lines += [f"  {name} = {value}" for name, value in reply.get("variables", {}).items()]
    for expression, value in reply.get("watches", {}).items():
        lines.append(f"watch {expression}" + ("" if value is None else f" = {value}"))
    lines += [
        f"#{index} {each['function']} {format_location(each)}"
        for index, each in enumerate(reply.get("stack", ()))
    ]
    lines += [f"… {reply['more_frames']} more"] if "more_frames" in reply else []
    for each in reply.get("breakpoints", ()):
        condition = f" if {each['condition']}" if "condition" in each else ""
        lines.append(f"breakpoint {each['number']} at {format_location(each)}{condition}")
    for each in reply.get("triggers", ()):
        kind = "request" if "request" in each else "event"
        lines.append(f"breakpoint {each['number']} on {kind} {each[kind]}")
    lines += [f"Skips {', '.join(reply['skipped'])}."] if "skipped" in reply else []
    lines += [f"Stops at {reply['exceptions']} exceptions."] if "exceptions" in reply else []
    return "\n".join(filter(None, lines))


@command(
    "debug",
    CliSpec("debug break app.js:1", ("action", "what"), (), _DebugFlags, _adapt_cli_args, _show),
    group="Debug",
    runs_script=True,
    during_dialog=True,
)
async def debug(request: DebugRequest, context: CommandContext) -> DebugReply:
    from chrome_agent.features.devtools import stack
    from chrome_agent.features.devtools.source_resolver import SourceResolver

    page, action = context.page, request.action
    debugger = page.feature(DevToolsState).debugger
    if debugger:
        debugger.resolver = SourceResolver(page, context.resolve_path)
    if page.dialogs.open or not (debugger and debugger.pause):
        page.raise_if_blocked()
    if action == "break":
        return await _set_breakpoint(request, context, debugger)
    if action == "watch":
        return await _set_watch(request, debugger or await _start_debugger(context))
    if action == "skip":
        return await _set_skipped(request, debugger or await _start_debugger(context))
    if action == "clear":
        return _clear_breakpoints(request, debugger)
    deadline = context.page_context.deadline - _REPLY_RESERVE_S
    if debugger and request.wait:
        await debugger.wait_for_pause(min(time.monotonic() + request.wait, deadline))
    if not (debugger and (pause := debugger.pause)):
        if action in ("stack", "resume"):
            return _breakpoints_reply(debugger, "The page is not paused.")
        raise Failure("not_actionable", "The page is not paused.", "Run debug break, then act on the page.")
    depth = request.depth or 0
    if depth >= len(pause.frames):
        raise Failure(
            "not_found", f"The deepest frame is {len(pause.frames) - 1}.", "debug stack lists them."
        )
    if request.expression:
        timeout_s = max(deadline - time.monotonic(), 0.01)
        return DebugReply(
            result=await stack.evaluate_on_frame(debugger, pause, depth, request.expression, timeout_s)
        )
    if debugger.skip_list.patterns:
        await debugger.resolver.load(debugger.catalog.scripts_with_url())
        debugger.apply_skip_list()
    if match := re.fullmatch(_LOCATION_PATTERN, request.location or ""):
        await debugger.run_to(pause, match[1], int(match[2]) - 1, int(match[3] or 1) - 1, deadline)
        if not debugger.pause:
            return DebugReply(
                message=f"The page ran on without reaching {request.location}; it is not paused."
            )
    elif action != "stack":
        method = "resume" if action == "resume" else f"step{(request.how or 'over').title()}"
        await debugger.resume_or_step(pause, f"Debugger.{method}", deadline)
    return await _pause_reply(debugger, depth, full_stack=action == "stack")


async def _start_debugger(context: CommandContext) -> "Debugger":
    # Collect secrets now: once the page is paused they cannot be read, nor, under origin rules, can source maps.
    await (await context.page.frames.main.document()).collect_secrets()
    return await context.page.feature(DevToolsState).start_debugger(context.resolve_path)


def _edit_list(entries: list[str], entry: str | None, *, remove: bool) -> None:
    if not remove:
        entries += [entry] if entry and entry not in entries else []
    elif entry is None:
        entries.clear()
    elif entry in entries:
        entries.remove(entry)
    else:
        raise Failure("not_found", f"{entry[:80]!r} is not in the list.", "debug break shows what is.")


async def _set_watch(request: DebugRequest, debugger: "Debugger") -> DebugReply:
    from chrome_agent.features.devtools import stack

    _edit_list(debugger.watches, request.expression, remove=request.remove)
    reply = _breakpoints_reply(debugger, None if debugger.watches else "Nothing is watched.")
    if debugger.pause:
        reply.watches = dict(await stack.read_watches(debugger, debugger.pause, 0))
    return reply


async def _set_skipped(request: DebugRequest, debugger: "Debugger") -> DebugReply:
    from chrome_agent.features.devtools.skip_list import LIBRARIES

    skip_list, scripts = debugger.skip_list, debugger.catalog.scripts_with_url()
    _edit_list(
        skip_list.patterns, request.pattern or (None if request.remove else LIBRARIES), remove=request.remove
    )
    await debugger.resolver.load(scripts)
    debugger.apply_skip_list()
    count = len(skip_list.matching_files(scripts, debugger.resolver))
    return _breakpoints_reply(debugger, f"Loaded files that are skipped: {count}.")


async def _set_breakpoint(
    request: DebugRequest, context: CommandContext, debugger: "Debugger | None"
) -> DebugReply:
    from chrome_agent.features.devtools.debugger import TriggerBreakpoint

    newly_started = debugger is None
    debugger = debugger or await _start_debugger(context)
    try:
        await debugger.resolver.load(debugger.catalog.scripts_with_url())
        if match := re.fullmatch(_LOCATION_PATTERN, request.location or ""):
            await debugger.add_breakpoint(
                match[1], int(match[2]) - 1, int(match[3] or 1) - 1, request.condition
            )
    except Failure as failure:
        if newly_started and not debugger.pause:
            debugger.stop()
        if warnings := debugger.resolver.warnings():
            failure.evidence["warnings"] = warnings
        raise
    if request.request:
        debugger.add_trigger(TriggerBreakpoint("request", request.request))
    if request.event:
        debugger.add_trigger(TriggerBreakpoint("event", request.event))
    if request.exceptions:
        debugger.set_pause_on_exceptions(request.exceptions)
    return _breakpoints_reply(debugger, None if request.location else "The debugger is on.")


def _clear_breakpoints(request: DebugRequest, debugger: "Debugger | None") -> DebugReply:
    if request.breakpoint is None:
        if debugger:
            debugger.stop()
        return DebugReply(message="The debugger is off, and the page is running.")
    if not debugger or request.breakpoint not in (*debugger.breakpoints, *debugger.triggers):
        raise Failure("not_found", f"There is no breakpoint {request.breakpoint}.", "debug break lists them.")
    debugger.remove_breakpoint(request.breakpoint)
    return _breakpoints_reply(debugger, f"Removed breakpoint {request.breakpoint}.")


def _breakpoints_reply(debugger: "Debugger | None", message: str | None) -> DebugReply:
    reply = DebugReply(message=message)
    if debugger:
        reply.exceptions, reply.warnings = debugger.exceptions, debugger.resolver.warnings()
        reply.breakpoints = [
            BreakpointInfo(number=number, condition=each.condition, **msgspec.structs.asdict(each.location))
            for number, each in debugger.breakpoints.items()
        ]
        reply.triggers = [
            TriggerInfo(number=number, **{each.kind: each.value})
            for number, each in debugger.triggers.items()
        ]
        reply.watches, reply.skipped = dict.fromkeys(debugger.watches), list(debugger.skip_list.patterns)
        if pause := debugger.pause:
            reply.reason, reply.paused = pause.reason, debugger.frame_location(*pause.frames[0])
    return reply


async def _pause_reply(debugger: "Debugger", depth: int, *, full_stack: bool) -> DebugReply:
    from chrome_agent.features.devtools import stack

    if not (pause := debugger.pause):
        return DebugReply(message="Resumed; the page is not paused.")
    frames = pause.frames[: _MAX_STACK_FRAMES if full_stack else 1]
    await debugger.resolver.load([script for script, _ in (*frames, pause.frames[depth])])
    reply = DebugReply(
        reason=pause.reason,
        paused=debugger.frame_location(*frames[0]),
        thrown=stack.preview_value(debugger, pause.thrown) if "type" in pause.thrown else None,
        trigger=pause.trigger and debugger.resolver.display_name(pause.trigger),
        watches=dict(await stack.read_watches(debugger, pause, depth)),
        source=await stack.source_line(debugger, pause, depth),
        variables=await stack.read_variables(debugger, pause, depth),
        warnings=debugger.resolver.warnings(),
    )
    if full_stack:
        reply.more_frames = len(pause.frames) - len(frames)
        reply.stack = [
            StackFrameInfo(
                function=stack.function_name(debugger, *each),
                **msgspec.structs.asdict(debugger.frame_location(*each)),
            )
            for each in frames
        ]
    return reply
