"""The reply models that all actions share."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import msgspec

from chrome_agent.snapshot.delta import ChangeCounts
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.evidence import (
    Control,
    Delivery,
    DialogInfo,
    DownloadInfo,
    Interceptor,
    InvalidField,
    LostValue,
    Message,
    OpenedPage,
    PendingWork,
    Question,
    RequestInfo,
    ValueCheck,
)
from chrome_agent.verdict.landing import Landing
from chrome_agent.verdict.rules import Next, Verdict
from chrome_agent.verdict.source_location import SourceLocation

LISTED_REQUESTS = 8


class FocusChange(ReplyModel):
    from_: str | None = msgspec.field(name="from")
    to: str | None


class Expected(ReplyModel):
    """What became of a request's `expect`."""

    held: bool
    # It held before the command too, and so proves nothing about it.
    already: bool = False


def expected_line(expected: Json) -> str:
    outcome = "held" if expected["held"] else "did not hold"
    return f"expected: {outcome}" + ", and did before, which proves nothing" * (
        expected["held"] and "already" in expected
    )


class ActionReport(ReplyModel):
    verdict: Verdict
    verdict_reason: str
    next: Next
    message: str
    verdict_hint: str | None = None
    expected: Expected | None = None
    uid: str | None = None
    role: str | None = None
    name: str | None = None
    matches: int | None = None
    delivery: Delivery | None = None
    dispatched: bool = True
    intercepted_by: Interceptor | None = None
    # The same as intercepted_by.dismiss_with.
    dismiss_with: list[Control] = []
    value: ValueCheck | None = None
    values: list[ValueCheck] = []
    changed: ChangeCounts | None = None
    delta: str | None = None
    observed_after_ms: int | None = None
    watch: Literal["window"] | None = None
    focus: FocusChange | None = None
    url: str | None = None
    title: str | None = None
    landed: Landing | None = None
    loading: bool = False
    values_lost: list[LostValue] = []
    # Fields that were emptied because their text was sent, or discarded on purpose.
    values_cleared: list[Control] = []
    question: Question | None = None
    # The end of what a terminal printed, its echo of the keys included.
    terminal_output: str | None = None
    invalid: list[InvalidField] = []
    alerts: list[str] = []
    messages: list[Message] = []
    requests: list[RequestInfo] = []
    # How many requests were left out of `requests`.
    more_requests: int = 0
    errors: list[str] = []
    # Where each of `errors` was thrown, if that is known.
    errors_at: list[SourceLocation | None] = []
    pending: list[PendingWork] = []
    transient: list[str] = []
    background: int = 0
    dialogs: list[DialogInfo] = []
    opened: list[OpenedPage] = []
    download: DownloadInfo | None = None
    snapshot: str | None = None


class LateReport(ReplyModel):
    cmd: str
    verdict: Verdict
    verdict_reason: str
    next: Next
    delta: str
    id: Any = None
    # What the action was, as in its own reply.
    message: str | None = None
    uid: str | None = None
    role: str | None = None
    name: str | None = None
    requests: list[RequestInfo] = []
    errors: list[str] = []
    alerts: list[str] = []
    messages: list[Message] = []
    values: list[ValueCheck] = []
    # Requests, errors, alerts or messages were left out or cut short, to keep to the budget.
    truncated: bool = False


R = TypeVar("R", bound=ActionReport)


def extend_report(report: ActionReport, report_type: type[R], **extra_fields: object) -> R:
    """Copy `report` into a command's own subclass of ActionReport."""
    return report_type(**{**msgspec.structs.asdict(report), **extra_fields})


def requests_to_list(requests: Sequence[RequestInfo]) -> list[RequestInfo]:
    """The requests that a reply lists, in the order sent. Failures are chosen first, then writes, then reads."""

    def rank(index: int) -> tuple[bool, bool]:
        request = requests[index]
        return (
            request.status or 0
        ) < 400 and request.outcome != "failed" and not request.error, request.method == "GET"

    return [requests[index] for index in sorted(sorted(range(len(requests)), key=rank)[:LISTED_REQUESTS])]
