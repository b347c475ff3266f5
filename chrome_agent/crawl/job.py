"""The crawl's shared types: the job, an input row, and the result of one attempt at a row."""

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
    # The input line on which the row starts, from 1.
    line: int
    # The URL to open before the job's request is sent.
    url: str | None = None
    vars: dict[str, str] = {}
    # The keys that identify the row in its result: `url`, and `vars` without secrets.
    shown: Json = {}
    # Why the row cannot be run, if it is invalid.
    problem: str | None = None
    hint: str = ""

    def __repr__(self) -> str:
        # A scheduler logs a task's arguments, and vars may be secret.
        return f"Row(line={self.line})"


class Attempt(msgspec.Struct, kw_only=True):
    # `ok`, `landed`, and `result` or a failure's keys.
    outcome: Json
    # False when it is certain that nothing reached the site.
    started: bool = True
    seconds: float = 0
    # The response's Retry-After, in seconds.
    retry_after: float | None = None


class RowRunner(Protocol):
    async def attempt(self, row: CrawlRow) -> Attempt:
        """Run the row once. Raises Failure only when no further row can be run."""

    async def close(self) -> None: ...


def unknown_outcome(cause: str) -> Json:
    """The outcome of a macro that may have started, but whose result was lost."""
    return {
        "ok": False,
        "code": "unknown",
        "verdict": "unknown",
        "error": f"{cause} The macro may have acted, so it was not run again.",
        "hint": "Check on the site whether this row took effect.",
    }
