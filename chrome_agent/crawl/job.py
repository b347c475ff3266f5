"""What a crawl does with each row, and what comes of one try."""

from pathlib import Path
from typing import Protocol

import msgspec

from chrome_agent.commands.base.settings import Settings
from chrome_agent.macros.format import Macro
from chrome_agent.policy.rules import Policy
from chrome_agent.types import Json


class CrawlJob(msgspec.Struct, frozen=True, kw_only=True):
    settings: Settings
    cwd: Path
    policy: Policy
    # Sent once the row's URL is open; for a macro, without its vars.
    request: Json
    macro: Macro | None = None
    wait_for: str | None = None
    load_all: bool = False


class CrawlRow(msgspec.Struct, kw_only=True):
    # Where it starts in the input, from 1.
    line: int
    # To open first.
    url: str | None = None
    vars: dict[str, str] = {}
    # What its result says of it: `url`, and `vars` without secrets.
    shown: Json = {}
    # Why it cannot be run.
    problem: str | None = None
    hint: str = ""

    def __repr__(self) -> str:
        # A scheduler logs a task's arguments, and vars may be secret.
        return f"Row(line={self.line})"


class Attempt(msgspec.Struct, kw_only=True):
    # `ok`, `landed`, and `result` or a failure's keys.
    outcome: Json
    # False when it is certain that the site heard nothing.
    started: bool = True
    seconds: float = 0
    # The response's Retry-After, in seconds.
    retry_after: float | None = None


class RowRunner(Protocol):
    async def attempt(self, row: CrawlRow) -> Attempt:
        """One try. A Failure means that no row can be run any more."""

    async def close(self) -> None: ...


def unknown(cause: str) -> Json:
    """The outcome of a macro whose end nobody saw."""
    return {
        "ok": False,
        "code": "unknown",
        "verdict": "unknown",
        "error": f"{cause} The macro may have acted, so it was not run again.",
        "hint": "Check on the site whether this row took effect.",
    }
