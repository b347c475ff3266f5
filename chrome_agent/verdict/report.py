"""What every action answers with."""

from typing import Any, Literal, TypeVar

import msgspec

from chrome_agent.snapshot.delta import Counts
from chrome_agent.types import Part
from chrome_agent.verdict.evidence import (
    Control,
    Delivery,
    Dialog,
    Download,
    Invalid,
    Lost,
    Opened,
    Pending,
    Receiver,
    Request,
    Value,
)
from chrome_agent.verdict.landing import Landed
from chrome_agent.verdict.rules import Next, Verdict
from chrome_agent.verdict.source_location import Place

LISTED_REQUESTS = 8


class Focus(Part):
    from_: str | None = msgspec.field(name="from")
    to: str | None


class Report(Part):
    verdict: Verdict
    verdict_reason: str
    next: Next
    message: str
    verdict_hint: str | None = None
    uid: str | None = None
    role: str | None = None
    name: str | None = None
    matches: int | None = None
    delivery: Delivery | None = None
    dispatched: bool = True
    intercepted_by: Receiver | None = None
    # The same as intercepted_by.dismiss_with.
    dismiss_with: list[Control] = []
    value: Value | None = None
    values: list[Value] = []
    changed: Counts | None = None
    delta: str | None = None
    observed_after_ms: int | None = None
    watch: Literal["window"] | None = None
    focus: Focus | None = None
    url: str | None = None
    title: str | None = None
    landed: Landed | None = None
    loading: bool = False
    values_lost: list[Lost] = []
    invalid: list[Invalid] = []
    alerts: list[str] = []
    requests: list[Request] = []
    # How many are not listed.
    more_requests: int = 0
    errors: list[str] = []
    # Where each of `errors` was thrown, if that is known.
    errors_at: list[Place | None] = []
    pending: list[Pending] = []
    transient: list[str] = []
    background: int = 0
    dialogs: list[Dialog] = []
    opened: list[Opened] = []
    download: Download | None = None
    snapshot: str | None = None


class Late(Part):
    cmd: str
    verdict: Verdict
    verdict_reason: str
    next: Next
    delta: str
    id: Any = None
    requests: list[Request] = []
    errors: list[str] = []
    alerts: list[str] = []
    values: list[Value] = []


R = TypeVar("R", bound=Report)


def widened(report: Report, kind: type[R], **more: object) -> R:
    """`report` as a command's own, wider reply."""
    return kind(**{**msgspec.structs.asdict(report), **more})


def telling(requests: list[Request]) -> list[Request]:
    """Those worth listing, in their order: failures before writes, and writes before reads."""

    def rank(at: int) -> tuple[bool, bool]:
        request = requests[at]
        return (request.status or 0) < 400 and request.outcome != "failed", request.method == "GET"

    return [requests[at] for at in sorted(sorted(range(len(requests)), key=rank)[:LISTED_REQUESTS])]
