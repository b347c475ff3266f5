"""The macro file format. A file with no `version` is the Rust tool's, whose keys are a subset of these."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.store.files import newer_version_error
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Delivery
from chrome_agent.verdict.rules import Next, Verdict

# Version 2 adds the content guards and a step's `known_errors`, `recorded_reason` and `recorded_target`. Its guards
# were recorded from verdicts that read a message's tone.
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


# What a page says, with gaps such as {{:date}}. See text_patterns.py.
TextPattern = Annotated[str, Meta(min_length=1)]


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
    shows: Annotated[list[TextPattern], Meta(min_length=1)] | None = None
    heading: TextPattern | None = None
    dialog_closed: TextPattern | None = None

    @property
    def reads_content(self) -> bool:
        return bool(self.shows or self.heading or self.dialog_closed)

    def names(self) -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]


class RecordedTarget(_Strict):
    """A step's control as it was when recorded, by which its successor is recognised."""

    role: str
    name: str
    inside: str | None = None
    # The names of the nearest controls before and after it.
    follows: list[str] = []
    precedes: list[str] = []


class Step(_Strict):
    do: Json
    expect: Guards = msgspec.field(default_factory=Guards)
    # Other targets, tried in turn while the step's own is not in the page.
    fallbacks: list[Json] = []
    tolerate: list[PageProblem] = []
    # The error messages that do not stop the run. Without the key, a step that tolerates `page_alerted` accepts any.
    known_errors: list[str] | None = None
    # What later steps call the pages that this one opens.
    opens: list[str] = []
    # Why the step has no guard.
    unguarded: str | None = None
    # The `verdict_reason` of a recorded verdict that was doubtful, which an exported test has to allow.
    recorded_reason: str | None = None
    recorded_target: RecordedTarget | None = None

    @property
    def guarded(self) -> bool:
        """An assertion, a wait or a request with `expect` is its own guard."""
        return bool(self.expect.names() or self.do.get("expect")) or self.do.get("cmd") in ("assert", "wait")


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
