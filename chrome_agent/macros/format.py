"""The macro file format. A file with no `version` is the Rust tool's, whose keys are a subset of these."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.store.files import newer_version_error
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Delivery
from chrome_agent.verdict.rules import Next, Verdict

# Version 2 has the same keys as 1. Its guards were recorded from verdicts that read a message's tone.
VERSION = 2
TARGET_KEYS = ("uid", "selector", "role", "name", "match", "nth", "inside", "xy")

# Problems that stop a guarded step even though its guards hold: a `verdict_reason`, or a landing's `serving`.
PageProblem = Literal["request_failed", "page_threw", "page_alerted", "error", "challenge"]


class _Strict(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """An unknown key is refused, since a misspelt guard would otherwise be silently ignored."""


class Param(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    required: bool = True
    secret: bool = False
    default: str | msgspec.UnsetType = msgspec.UNSET


class ExistsGuard(_Strict):
    selector: str
    min: Annotated[int, Meta(ge=1)] = 1


class Guards(_Strict):
    """In the order in which they are checked."""

    delivery: Delivery | None = None
    verdict: Verdict | None = None
    next: Next | None = None
    verbatim: bool | None = None
    downloaded: bool | None = None
    url_matches: Annotated[str, Meta(min_length=1)] | None = None
    text_contains: Annotated[str, Meta(min_length=1)] | None = None
    exists: ExistsGuard | str | None = None

    def names(self) -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]


class Step(_Strict):
    do: Json
    expect: Guards = msgspec.field(default_factory=Guards)
    # Other targets, tried in turn while the step's own is not in the page.
    fallbacks: list[Json] = []
    tolerate: list[PageProblem] = []
    # What later steps call the pages that this one opens.
    opens: list[str] = []
    # Why the step has no guard.
    unguarded: str | None = None

    @property
    def guarded(self) -> bool:
        """An assertion or a wait is its own guard."""
        return bool(self.expect.names()) or self.do.get("cmd") in ("assert", "wait")


class Macro(_Strict, kw_only=True):
    version: Annotated[int, Meta(ge=1)] | None = None
    name: str
    description: str | None = None
    site: str | None = None
    recorded_at: str | None = None
    params: dict[str, Param] = {}
    steps: Annotated[list[Step], Meta(min_length=1, max_length=10_000)]

    @property
    def unguarded_steps(self) -> int:
        return sum(not step.guarded for step in self.steps)


def reject_newer_version(data: object, path: Path, known: int) -> None:
    """Raise if decoded JSON has a `version` above `known`. The key may be absent."""
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > known:
        raise newer_version_error(path, version, known)
