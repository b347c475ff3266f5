"""The `macro` command. Its implementation modules are imported only when it runs."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.assignments import parse_assignments
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, Shell, command
from chrome_agent.commands.macro.models import MacroReply, MacroRequest
from chrome_agent.macros import library
from chrome_agent.types import Json, ReplyModel


class _MacroFlags(ReplyModel):
    var: Annotated[tuple[str, ...], Meta(description="run: NAME=VALUE, once for each parameter.")] = ()
    param: Annotated[tuple[str, ...], Meta(description="record: NAME=TEXT, once for each parameter.")] = ()


async def _adapt_cli_args(values: Json, _: Shell) -> Json:
    for flag, key in (("var", "vars"), ("param", "params")):
        if flag in values and isinstance(values.get(key, {}), dict):
            values[key] = values.get(key, {}) | parse_assignments(values.pop(flag), f"--{flag}")
    return {"action": "list" if not values else "record"} | values


def _show(reply: Json, arguments: Json) -> str:
    from chrome_agent.commands.macro.output import format_macro_reply

    return format_macro_reply(arguments.get("action", "record"), reply)


@command(
    "macro",
    CliSpec(
        "macro run order --var email=ada@example.com",
        ("action", "name"),
        (),
        _MacroFlags,
        _adapt_cli_args,
        _show,
    ),
    group="Automate",
    needs="nothing",
    writes_files=True,
    has_steps=True,
)
async def macro(request: MacroRequest, context: CommandContext) -> MacroReply:
    from chrome_agent.commands.macro import export, preflight, record, run

    if request.action == "list":
        return MacroReply(ok=True, macros=library.list_summaries())
    if request.action == "history":
        return record.list_history(request, context)
    name = request.name or ""
    path = context.resolve_path(name) if library.is_path(name) else library.path_of(name)
    if request.action == "record":
        return await record.record_macro(request, context, path)
    if request.action == "remove":
        library.remove(path)
        return MacroReply(ok=True, macro=path.stem, path=str(path), message=f"Removed {path}")
    loaded = library.load(path)
    if request.action == "run":
        return await run.run_macro(request, context, path, loaded)
    if request.action == "export":
        return export.export_macro(request, context, loaded)
    summary = library.summarize(path)
    reply = MacroReply(ok=True, macro=loaded, path=str(path), runs=summary.runs, held=summary.held)
    if request.action == "check":
        if request.vars is None:
            preflight.check_macro(loaded, context)
        else:
            await preflight.prepare_macro(loaded, request.vars_as_text(), context)
        reply.macro, reply.steps, reply.params = loaded.name, len(loaded.steps), list(loaded.params)
        reply.unguarded_steps = loaded.unguarded_steps
    return reply
