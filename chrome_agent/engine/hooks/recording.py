"""Each command noted for `macro record`, and appended to the recording that it names."""

from pathlib import Path

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.lifetime import closed_named_browser
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.macros import recording
from chrome_agent.macros.history import InternalRequest
from chrome_agent.macros.secret_params import parameterize_secrets
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json


class RecordingHook(Hook):
    async def before_command(self, context: CommandContext) -> None:
        # A command that was to be recorded does not run unrecorded.
        if context.envelope.record is not None:
            recording.append(context.resolve_path(context.envelope.record), None)

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        name = context.command.name
        # Steps are recorded one by one, each with its own secrets taken out.
        if context.command.has_steps or not _is_the_callers(context, reply):
            return
        try:
            kept = context.history
        except Failure:
            # The browser's name is no name, which the reply says.
            return
        if closed_named_browser(context, reply):
            kept.delete_saved()
        request = {**context.raw, "cmd": name, **_dialog_answer(context, reply)}
        request, hidden = parameterize_secrets(request, reply, context.engine.secrets, kept.secret_names)
        entry = recording.RecordedCommand(
            cmd=request, response=reply, page=context.settings.page, secrets=hidden
        )
        tree = _tree(context)
        kept.add(entry, tree)
        if path := _destination(context):
            recording.append(path, kept.redacted(kept.with_locators(entry, tree)))


def _is_the_callers(context: CommandContext, reply: Json) -> bool:
    """Not what a command ran for its own purposes, nor a macro's looking for its target."""
    parent = context.parent
    if parent is None:
        return True
    looking = parent.command.name == "macro" and not reply["ok"] and "verdict" not in reply
    if isinstance(context.raw, InternalRequest) or looking or not parent.command.has_steps:
        return False
    return _is_the_callers(parent, {"ok": True})


def _destination(context: CommandContext | None) -> Path | None:
    if context is None:
        return None
    name = context.envelope.record
    return _destination(context.parent) if name is None else context.resolve_path(name)


def _dialog_answer(context: CommandContext, reply: Json) -> Json:
    """How a dialog was answered is part of the step, even if a global flag chose it."""
    if not reply.get("dialogs") and reply.get("verdict_reason") != "dialog_open":
        return {}
    return {"dialog": context.settings.dialog, "dialog_text": context.settings.dialog_text}


def _tree(context: CommandContext) -> SnapshotNode | None:
    if not context.has_page:
        return None
    top = context.page.frames.main.current_document
    return context.page_context.snapshot_before or (top.snapshot.root if top else None)
