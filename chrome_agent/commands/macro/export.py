"""`macro export`: giving a macro as the source of a test."""

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import lookup_command
from chrome_agent.commands.base.output_paths import output_path
from chrome_agent.commands.macro import preflight
from chrome_agent.commands.macro.models import MacroReply, MacroRequest
from chrome_agent.macros.format import Macro
from chrome_agent.macros.pytest_export import PytestWriter
from chrome_agent.store import files


def export_macro(request: MacroRequest, context: CommandContext, macro: Macro) -> MacroReply:
    preflight.check_macro(macro, context)
    writer = PytestWriter(macro, request.vars_as_text(), _takes_within)
    source = writer.source()
    reply = MacroReply(ok=True, macro=macro.name, steps=len(macro.steps), warnings=writer.warnings)
    if request.out is None:
        reply.source = source
        return reply
    path = output_path(context, None, request.out, "test", ".py")
    files.write_private(path, source.encode())
    reply.path, reply.message = str(path), f"Exported {macro.name} to {path}"
    return reply


def _takes_within(name: str) -> bool:
    command = lookup_command(name)
    return command is not None and "within" in command.request.__struct_fields__
