"""Writes each command to the activity log. Only the fields that are picked here are logged."""

import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from chrome_agent.actions import keys
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.activity_details import DetailFilter
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.macros import cause
from chrome_agent.macros.history import InternalRequest
from chrome_agent.secrets.redaction import Secrets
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
_CORRECTABLE_ACTIONS = 200
_LOOKUP_CODES = ("not_found", "not_actionable", "stale", "ambiguous")


class ActivityLogHook(Hook):
    def __init__(self) -> None:
        self._log = activity.ActivityLog()
        self._days = activity.RETENTION_DAYS
        self._retention_read_at = float("-inf")
        self._failing = False
        self._filter = DetailFilter()
        # The latest actions, by their serial, for a late outcome to correct.
        self._actions: dict[int, tuple[activity.ActivityEntry, Json]] = {}

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if context.command.name in _UNLOGGED_COMMANDS or not self._retention_days(context):
            return
        try:
            for entry in self._entries(context, reply):
                self._log.append(entry, self._days)
            self._failing = False
        except OSError as error:
            already_reported, self._failing = self._failing, True
            if not already_reported:
                raise Failure(
                    "io", f"The activity log could not be written: {error}.", "Run doctor."
                ) from error

    def _entries(self, context: CommandContext, reply: Json) -> Iterator[activity.ActivityEntry]:
        self._filter.remember(context.command.name, context.raw)
        if "late" in reply and context.has_page:
            for serial, late in zip(context.page_context.late_serials, reply["late"], strict=False):
                if serial in self._actions:
                    yield self._correction(*self._actions[serial], late, context.engine.secrets)
        if _is_macro_polling(context, reply):
            return
        entry = _build_entry(context, reply)
        if not entry.ok or (entry.is_problem and cause.is_doubtful(reply)):
            request = context.raw | {"cmd": entry.cmd}
            entry.message, entry.request, entry.reply = self._filter.details(
                request, reply, context.engine.secrets
            )
        if entry.verdict and context.has_page:
            self._actions[context.page_context.serial] = (entry, context.raw)
            if len(self._actions) > _CORRECTABLE_ACTIONS:
                del self._actions[next(iter(self._actions))]
        yield entry

    def _correction(
        self, entry: activity.ActivityEntry, request: Json, late: Json, secrets: Secrets
    ) -> activity.ActivityEntry:
        outcome = {key: late[key] for key in ("verdict", "verdict_reason", "next")}
        now = round(time.time(), 3)
        corrected = replace(entry, **outcome, ts=now, corrects=entry.ts, late=True)
        if entry.ok:
            corrected.message = corrected.request = corrected.reply = None
            if cause.is_doubtful(late):
                details = self._filter.details(request | {"cmd": entry.cmd}, {"ok": True, **late}, secrets)
                corrected.message, corrected.request, corrected.reply = details
        return corrected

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


def _is_macro_polling(context: CommandContext, reply: Json) -> bool:
    """A macro's own checks, and its tries for a target. If it gives up, the macro's entry says why."""
    if context.parent is None or context.parent.command.name != "macro":
        return False
    is_miss = reply.get("code") in _LOOKUP_CODES and "verdict" not in reply
    return isinstance(context.raw, InternalRequest) or is_miss or reply.get("next") == "retry"


def _build_entry(context: CommandContext, reply: Json) -> activity.ActivityEntry:
    settings, secrets = context.settings, context.engine.secrets

    def clean(text: str | None) -> str | None:
        return secrets.scrub(text)[:_MAX_FIELD_CHARS] if text else None

    landed = reply.get("landed") or {}
    unserved = landed.get("serving") in ("error", "challenge", "unreadable")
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
        serving=landed["serving"] if unserved else None,
        http_status=landed.get("http_status") if unserved else None,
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
