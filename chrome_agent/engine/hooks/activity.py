"""Writes each command to the activity log. Only the fields that are picked here are logged."""

import time
from collections.abc import Callable

from chrome_agent.actions import keys
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.store import activity
from chrome_agent.types import Json
from chrome_agent.urls import full_url

# Commands that only report on chrome-agent's own state.
_UNLOGGED_COMMANDS = ("logs", "status", "doctor")
# Request keys that are safe to log: a choice among fixed words, or the name of a target.
_CHOICE_KEYS = ("action", "what", "method")
_TARGET_KEYS = ("name", "selector", "uid")
_MAX_FIELD_CHARS = 200
_RETENTION_CACHE_S = 1.0


class ActivityLogHook(Hook):
    def __init__(self) -> None:
        self._log = activity.ActivityLog()
        self._days = activity.RETENTION_DAYS
        self._retention_read_at = float("-inf")
        self._failing = False

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if context.command.name in _UNLOGGED_COMMANDS or not self._retention_days(context):
            return
        try:
            self._log.append(_build_entry(context, reply), self._days)
            self._failing = False
        except OSError as error:
            already_reported, self._failing = self._failing, True
            if not already_reported:
                raise Failure(
                    "io", f"The activity log could not be written: {error}.", "Run doctor."
                ) from error

    def _retention_days(self, context: CommandContext) -> float:
        if (
            context.client.frontend == "cli"
            or context.started_at - self._retention_read_at > _RETENTION_CACHE_S
        ):
            self._retention_read_at = context.started_at
            try:
                self._days = activity.retention_days()
            except Failure:
                # The unreadable config file may have turned logging off, so log nothing.
                self._days = 0
        return self._days


def _build_entry(context: CommandContext, reply: Json) -> activity.ActivityEntry:
    settings, secrets = context.settings, context.engine.secrets

    def clean(text: str | None) -> str | None:
        return secrets.scrub(text)[:_MAX_FIELD_CHARS] if text else None

    return activity.ActivityEntry(
        version=activity.VERSION,
        ts=round(time.time(), 3),
        front=context.client.frontend,
        browser=settings.browser[:_MAX_FIELD_CHARS],
        cmd=context.command.name,
        ok=reply["ok"],
        ms=round((time.monotonic() - context.started_at) * 1000),
        page=settings.page[:_MAX_FIELD_CHARS] if context.command.needs == "page" else None,
        task=clean(settings.task),
        step_of=context.parent.command.name if context.parent else None,
        target=clean(_describe_target(context, reply)),
        url=_loggable_url(context, reply, secrets.scrub),
        code=_string_value(reply, "code"),
        verdict=_string_value(reply, "verdict"),
        verdict_reason=_string_value(reply, "verdict_reason"),
        next=_string_value(reply, "next") if "verdict" in reply else None,
    )


def _string_value(reply: Json, key: str) -> str | None:
    return value if isinstance(value := reply.get(key), str) else None


def _describe_target(context: CommandContext, reply: Json) -> str:
    request = context.request
    if context.command.name == "press":
        return _loggable_key(getattr(request, "key", ""))
    if "verdict" in reply and _string_value(reply, "role") and _string_value(reply, "name"):
        return f'{reply["role"]} "{reply["name"]}"'
    target = next(
        (value for key in _TARGET_KEYS if isinstance(value := getattr(request, key, None), str)), ""
    )
    choices = [value for key in _CHOICE_KEYS if isinstance(value := getattr(request, key, None), str)]
    return " ".join([*choices, target]).strip()


def _loggable_key(chord: str) -> str:
    """Printable keys are left out, since a run of them may spell a password."""
    try:
        key = keys.parse_chord(chord).key
    except Failure:
        return ""
    return "" if len(key.key) == 1 else chord


def _loggable_url(context: CommandContext, reply: Json, scrub: Callable[[str], str]) -> str | None:
    url = _string_value(reply, "url")
    if url is None and isinstance(requested := getattr(context.request, "url", None), str):
        try:
            url = full_url(scrub(requested))
        except Failure:
            return None
    return activity.bare_url(url)[:_MAX_FIELD_CHARS] if url else None
