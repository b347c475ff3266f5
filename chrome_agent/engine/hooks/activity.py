"""Writing each command to the activity log. Only what is named here is written."""

import time
from collections.abc import Callable

from chrome_agent.actions import keys
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.store import activity
from chrome_agent.types import Json
from chrome_agent.urls import full_url

# Looking at the state of things is not activity.
_UNLOGGED = ("logs", "status", "doctor")
# Keys that choose among a few words of ours, or name something of the user's.
_CHOICES = ("action", "what", "method")
_TARGETS = ("name", "selector", "uid")
_LONGEST = 200
_SETTING_LASTS = 1.0


class ActivityLogHook(Hook):
    def __init__(self) -> None:
        self._log = activity.ActivityLog()
        self._days = activity.RETENTION_DAYS
        self._setting_read = float("-inf")
        self._failing = False

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if context.command.name in _UNLOGGED or not self._retention(context):
            return
        try:
            self._log.append(_entry(context, reply), self._days)
            self._failing = False
        except OSError as error:
            said, self._failing = self._failing, True
            if not said:
                raise Failure(
                    "io", f"The activity log could not be written: {error}.", "Run doctor."
                ) from error

    def _retention(self, context: CommandContext) -> float:
        if context.client.frontend == "cli" or context.started_at - self._setting_read > _SETTING_LASTS:
            self._setting_read = context.started_at
            try:
                self._days = activity.retention_days()
            except Failure:
                # The file may have said to keep no log.
                self._days = 0
        return self._days


def _entry(context: CommandContext, reply: Json) -> activity.ActivityEntry:
    settings, secrets = context.settings, context.engine.secrets

    def clean(text: str | None) -> str | None:
        return secrets.scrub(text)[:_LONGEST] if text else None

    return activity.ActivityEntry(
        version=activity.VERSION,
        ts=round(time.time(), 3),
        front=context.client.frontend,
        browser=settings.browser[:_LONGEST],
        cmd=context.command.name,
        ok=reply["ok"],
        ms=round((time.monotonic() - context.started_at) * 1000),
        page=settings.page[:_LONGEST] if context.command.needs == "page" else None,
        task=clean(settings.task),
        step_of=context.parent.command.name if context.parent else None,
        target=clean(_target(context, reply)),
        url=_url(context, reply, secrets.scrub),
        code=_word(reply, "code"),
        verdict=_word(reply, "verdict"),
        verdict_reason=_word(reply, "verdict_reason"),
        next=_word(reply, "next") if "verdict" in reply else None,
    )


def _word(reply: Json, key: str) -> str | None:
    return value if isinstance(value := reply.get(key), str) else None


def _target(context: CommandContext, reply: Json) -> str:
    request = context.request
    if context.command.name == "press":
        return _key(getattr(request, "key", ""))
    if "verdict" in reply and _word(reply, "role") and _word(reply, "name"):
        return f'{reply["role"]} "{reply["name"]}"'
    named = next((value for key in _TARGETS if isinstance(value := getattr(request, key, None), str)), "")
    chosen = [value for key in _CHOICES if isinstance(value := getattr(request, key, None), str)]
    return " ".join([*chosen, named]).strip()


def _key(chord: str) -> str:
    """Keys that print are left out, since a run of them may spell a password."""
    try:
        key = keys.chord(chord).key
    except Failure:
        return ""
    return "" if len(key.key) == 1 else chord


def _url(context: CommandContext, reply: Json, scrub: Callable[[str], str]) -> str | None:
    url = _word(reply, "url")
    if url is None and isinstance(asked := getattr(context.request, "url", None), str):
        try:
            url = full_url(scrub(asked))
        except Failure:
            return None
    return activity.bare_url(url)[:_LONGEST] if url else None
