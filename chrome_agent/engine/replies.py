"""Turns whatever a handler returns or raises into a reply."""

import logging
from typing import Any

import msgspec

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Code, Failure
from chrome_agent.secrets import log_setup
from chrome_agent.store import log_file
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import DialogInfo
from chrome_agent.verdict.report import LateReport

log = logging.getLogger(__name__)
UNKNOWN_VERDICT = {"verdict": "unknown", "verdict_reason": "read_failed", "next": "inspect"}


class CommonReply(msgspec.Struct):
    """What any reply may carry."""

    ok: bool
    id: Any = None
    late: list[LateReport] = []
    dialogs: list[DialogInfo] = []
    warnings: list[str] = []


def success_reply(result: Any) -> Json:
    return {"ok": True, **msgspec.to_builtins(result)}


def interrupted_error(code: Code, cause: str) -> Failure:
    """The failure for a command that was interrupted, so that its outcome is unknown."""
    hint = "Run inspect to see the state of the page before repeating anything."
    if code == "internal":
        hint += f" {log_file.path()} may say what went wrong."
    return Failure(code, f"{cause} Any input may have reached the page.", hint, **UNKNOWN_VERDICT)


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, TimeoutError):
        return Failure(
            "timeout", "The browser did not answer in time.", "Try again, or give a longer timeout."
        )
    if isinstance(error, OSError):
        location = f": {error.filename}" if error.filename else ""
        return Failure(
            "io",
            f"{error.strerror or error}{location}.",
            "Check the path, its permissions and the disk's room.",
        )
    if isinstance(error, CdpError):
        return Failure("page_error", f"Chrome refused {error}", "Run inspect to see the state of the page.")
    log_setup.log_to_file()
    log.error("unexpected error", exc_info=error)
    location = ""
    trace = error.__traceback__
    while trace:
        location, trace = f"{trace.tb_frame.f_globals['__name__']}:{trace.tb_lineno}", trace.tb_next
    return Failure(
        "internal",
        f"{type(error).__name__} at {location}: {str(error)[:300]}",
        f"This is a fault in chrome-agent; please report it, with the traceback in {log_file.path()}. "
        "Run inspect to see the state of the page.",
    )
