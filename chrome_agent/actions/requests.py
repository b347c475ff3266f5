"""What the Network domain adds to the tracker's account of an action's requests."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.urls import without_query
from chrome_agent.verdict.evidence import RequestInfo

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action

# The network process reports a status by another road than the page its failure.
_WIRE_GRACE = 0.5
# How far back the page's own requests are looked at.
_MEMORY = 15.0
_NO_CONTENT = (204, 205)


def in_window(action: "Action") -> list[RequestInfo]:
    """Without the tracker: the fetches since the input, less those that the page was making anyway."""
    return [_reported(each) for each in _fetches(action)]


def earlier_script_arrived(action: "Action") -> bool:
    """A module that the page had asked for before runs by a road that the tracker cannot tell from the action's."""
    return action.document.tracked and any(
        each.type == "Script"
        and each.frame == action.document.frame.id
        and each.started < action.started <= (each.ended or 0)
        for each in action.page.network.since(action.started - _MEMORY)
    )


def add_hidden_statuses(action: "Action") -> None:
    """A page is not told how a request was answered if CORS hides that, but Chrome tells us."""
    for request in action.evidence.requests:
        if request.status is None and request.outcome in (None, "failed"):
            alike = (
                each.status or action.page.network.wire_status(each)
                for each in action.page.network.since(action.started)
                if each.type in ("Fetch", "XHR")
                and (each.method, without_query(each.url)) == (request.method, request.url)
            )
            request.status = next(alike, None)


def submissions(action: "Action") -> list[RequestInfo]:
    """Forms and links that reached the server and left the document in place: sent to a frame, or answered 204."""
    until = action.last_input + action.evidence.observed_ms / 1000
    return [
        _reported(each)
        for each in action.page.network.since(action.started)
        if each.type == "Document"
        and each.started <= until
        and (each.method != "GET" or each.status in _NO_CONTENT)
    ]


def _reported(exchange: HttpRequest) -> RequestInfo:
    unanswered = "aborted" if exchange.canceled else "failed" if exchange.error else "pending"
    return RequestInfo(
        method=exchange.method,
        url=without_query(exchange.url),
        status=exchange.status,
        outcome=None if exchange.status else unanswered,
    )


def _fetches(action: "Action") -> list[HttpRequest]:
    recent = action.page.network.since(action.started - _MEMORY)
    fetches = [each for each in recent if each.type in ("XHR", "Fetch")]
    earlier = Counter(
        without_query(each.url) for each in fetches if each.started < action.started and each.method == "GET"
    )
    return [
        each
        for each in fetches
        if each.started >= action.started and (each.method != "GET" or earlier[without_query(each.url)] < 2)
    ]


def unfollowed(action: "Action", patient: bool) -> list[HttpRequest]:
    """Requests that are probably the action's and that no tracker sees, such as a chunk loaded on demand."""
    kinds = ("Script", "Stylesheet", "Image") if patient else ("Script", "Stylesheet")
    # A worker's script has no loader, and its end is told to the worker alone.
    code = [each for each in action.page.network.since(action.started) if each.type in kinds and each.loader]
    return code if action.document.tracked else code + _fetches(action)


def status_coming(action: "Action") -> bool:
    traffic = action.page.network
    return any(
        each.withheld and not traffic.wire_status(each) and time.monotonic() - (each.ended or 0) < _WIRE_GRACE
        for each in traffic.since(action.started)
    )
