"""Adds each command to the history for `macro record`, and to the recording file that the request names."""

from pathlib import Path

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.lifetime import closed_named_browser
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.macros import recording
from chrome_agent.macros.history import InternalRequest, ObservedRequest
from chrome_agent.macros.observation import Observation
from chrome_agent.macros.secret_params import parameterize_secrets
from chrome_agent.types import Json


class RecordingHook(Hook):
    async def before_command(self, context: CommandContext) -> None:
        # Check that the recording can be written first, so that the command never runs unrecorded.
        if context.envelope.record is not None:
            recording.append(context.resolve_path(context.envelope.record), None)

    async def before_page_handler(self, context: CommandContext) -> None:
        context.page_context.reads_whole_page = isinstance(context.raw, ObservedRequest) or bool(
            _recording_path(context)
        )

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        name, seen = context.command.name, _observation(context)
        if isinstance(context.raw, ObservedRequest):
            context.raw.observation = seen
        # Steps are recorded one by one, each with its own secrets taken out.
        if (
            context.command.has_steps
            or not context.command.recorded
            or not _was_sent_by_caller(context, reply)
        ):
            return
        try:
            history = context.history
        except Failure:
            # The browser's name is invalid, which the reply already reports.
            return
        if closed_named_browser(context, reply):
            history.delete_saved()
        request = {**context.raw, "cmd": name, **_dialog_answer(context, reply)}
        request, secret_names = parameterize_secrets(
            request, reply, context.engine.secrets, history.secret_names
        )
        entry = recording.RecordedCommand(
            cmd=request, response=reply, page=context.settings.page, secrets=secret_names
        )
        history.add(entry, seen)
        if path := _recording_path(context):
            recording.append(path, history.redacted(history.with_observation(entry, seen)))


def _was_sent_by_caller(context: CommandContext, reply: Json) -> bool:
    """False for a command that another ran internally, and for a macro's failed attempt to find its target."""
    parent = context.parent
    if parent is None:
        return True
    is_target_lookup = parent.command.name == "macro" and not reply["ok"] and "verdict" not in reply
    if isinstance(context.raw, InternalRequest) or is_target_lookup or not parent.command.has_steps:
        return False
    return _was_sent_by_caller(parent, {"ok": True})


def _recording_path(context: CommandContext | None) -> Path | None:
    if context is None:
        return None
    name = context.envelope.record
    return _recording_path(context.parent) if name is None else context.resolve_path(name)


def _dialog_answer(context: CommandContext, reply: Json) -> Json:
    """How a dialog was answered is part of the step, even if a global flag chose it."""
    if not reply.get("dialogs") and reply.get("verdict_reason") != "dialog_open":
        return {}
    return {"dialog": context.settings.dialog, "dialog_text": context.settings.dialog_text}


def _observation(context: CommandContext) -> Observation:
    if not context.has_page:
        return Observation()
    document, page_context = context.page.frames.main.current_document, context.page_context
    tree = page_context.snapshot_before or (document.snapshot.root if document else None)
    return Observation(tree, page_context.effect)
