"""`macro record` and `macro history`: building a macro from past commands, and listing those commands."""

from pathlib import Path

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import commands, lookup_command
from chrome_agent.commands.macro import preflight
from chrome_agent.commands.macro.models import MacroReply, MacroRequest
from chrome_agent.errors import Failure, nearest
from chrome_agent.macros import library, recording
from chrome_agent.macros.builder import MacroBuilder, replayable_request
from chrome_agent.macros.run_result import describe_request
from chrome_agent.macros.secret_params import SecretParamNames, scrub_request


def list_history(request: MacroRequest, context: CommandContext) -> MacroReply:
    entries = [
        {
            "index": index,
            "page": entry.page,
            "do": describe_request(scrub_request(replayable_request(entry), context.engine.secrets)),
            "outcome": entry.response.get("code") or entry.response.get("verdict") or "ok",
        }
        for index, entry in _recorded_commands(request, context)[0].items()
    ]
    return MacroReply(ok=True, entries=entries)


async def record_macro(request: MacroRequest, context: CommandContext, path: Path) -> MacroReply:
    keep = [_keepable_command_name(word) for each in request.keep or () for word in each.split(",")]
    entries, names = _recorded_commands(request, context)
    if request.from_recording is not None and not entries:
        raise Failure(
            "not_found",
            f"The recording {context.resolve_path(request.from_recording)} is empty.",
            "Do the task under pipe --record FILE.",
        )
    builder = MacroBuilder(
        identify=lambda word: (found.name, found.acts) if (found := lookup_command(word)) else None,
        secrets=context.engine.secrets,
        literals=request.params or {},
        secret_names=names,
        keep=keep,
    )
    page = None if request.from_recording else context.settings.page
    macro = builder.build(path.stem, entries, request.start, page)
    preflight.check_macro(macro, context)
    return MacroReply(
        ok=True,
        macro=macro.name,
        path=str(path),
        replaced=await library.save(path, macro),
        steps=len(macro.steps),
        unguarded_steps=macro.unguarded_steps,
        params=list(macro.params),
        started_at=builder.started_at,
        dropped=builder.dropped,
        refused=builder.refused,
    )


def _recorded_commands(
    request: MacroRequest, context: CommandContext
) -> tuple[dict[int, recording.RecordedCommand], SecretParamNames]:
    if request.from_recording is None:
        first, entries = context.history.entries()
        return dict(enumerate(entries, first)), context.history.secret_names
    names, entries = SecretParamNames(), recording.read(context.resolve_path(request.from_recording))
    return dict(enumerate(recording.redact_entries(entries, names, context.engine.secrets))), names


def _keepable_command_name(word: str) -> str:
    command = lookup_command(word)
    if command and not command.has_steps:
        return command.name
    suggestion = None if command else nearest(word, commands())
    hint = f"Did you mean {suggestion}?" if suggestion else "Name a command such as text or eval."
    raise Failure("bad_request", f"{word[:80]!r} cannot be kept as a step.", hint)
