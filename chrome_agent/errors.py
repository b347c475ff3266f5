"""The one exception that becomes a reply."""

from collections.abc import Iterable
from typing import Any, Literal

Code = Literal[
    "bad_request",
    "too_large",
    "not_found",
    "ambiguous",
    "stale",
    "not_actionable",
    "intercepted",
    "timeout",
    "dialog_open",
    "navigation_failed",
    "page_error",
    "page_crashed",
    "browser_unavailable",
    "schema_mismatch",
    "assertion_failed",
    "guard_failed",
    "denied",
    "busy",
    "unsupported",
    "io",
    "internal",
]


class Failure(Exception):
    """A command that could not run. `hint` names the next thing to do; `evidence` joins the reply."""

    def __init__(self, code: Code, error: str, hint: str, **evidence: Any) -> None:
        super().__init__(error)
        self.code: Code = code
        self.error = error
        self.hint = hint
        self.evidence = evidence

    def reply(self) -> dict[str, Any]:
        return {"ok": False, "code": self.code, "error": self.error, "hint": self.hint, **self.evidence}


def how_to_install(extra: str) -> str:
    return f"In a checkout of chrome-agent, run pip install '.[{extra}]'."


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word[:64].lower(), list(choices), 1, 0.55)), None)
