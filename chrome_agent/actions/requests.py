"""An action's requests: those that the tracker followed, and what Chrome's Network events add."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import orjson

from chrome_agent.actions.action import Action
from chrome_agent.cdp.connection import CdpError
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.urls import without_query
from chrome_agent.verdict.evidence import RequestInfo
from chrome_agent.verdict.response_errors import reported_error

if TYPE_CHECKING:
    from chrome_agent.injected import results

# The network process can report a status this long after the page has been told of a CORS failure.
_WIRE_STATUS_GRACE_S = 0.5
# How far before the action the page's own requests are looked at.
_LOOKBACK_S = 15.0
_MAX_BODIES = 12
# A response that reports a failure is short.
_MAX_BODY_BYTES = 256 << 10
_MAX_ERROR_CHARS = 300
_NO_CONTENT = (204, 205)


async def all_requests(
    action: Action, tracked: "Sequence[results.TrackedRequest]", *, asked_worker: bool
) -> tuple[RequestInfo, ...]:
    fetches = (
        [
            RequestInfo(
                method=each["method"],
                url=without_query(each["url"]),
                status=each.get("status"),
                outcome=each.get("outcome"),
            )
            for each in tracked
        ]
        if action.document.tracked
        else fetches_since_input(action)
    )
    if asked_worker:
        fetches += [_describe(each) for each in worker_requests(action)]
    for request in fetches:
        if request.status is None and request.outcome in (None, "failed"):
            request.status = _status_hidden_by_cors(action, request)
    await asyncio.gather(
        *(
            _add_reported_error(action, each)
            for each in fetches[:_MAX_BODIES]
            if 200 <= (each.status or 0) < 300
        )
    )
    return (*fetches, *_submissions(action))


def fetches_since_input(action: Action) -> list[RequestInfo]:
    """Without the tracker's help: every fetch since the input, less the GETs that the page was already repeating."""
    return [_describe(each) for each in _fetches(action)]


def earlier_script_arrived(action: Action) -> bool:
    """Whether a script that was requested before the action arrived during it.

    The tracker cannot tell which module is running, so that script's changes would pass for the action's.
    """
    return action.document.tracked and any(
        each.type == "Script"
        and each.frame == action.document.frame.id
        and each.started < action.started <= (each.ended or 0)
        for each in action.page.network.since(action.started - _LOOKBACK_S)
    )


def untracked_requests(action: Action, thorough: bool) -> list[HttpRequest]:
    """Requests that are probably the action's and that no tracker sees, such as a chunk loaded on demand."""
    kinds = ("Script", "Stylesheet", "Image") if thorough else ("Script", "Stylesheet")
    # A worker's script has no loader, and only the worker's session is told of its end.
    code = [each for each in action.page.network.since(action.started) if each.type in kinds and each.loader]
    return code if action.document.tracked else code + _fetches(action)


def worker_requests(action: Action) -> list[HttpRequest]:
    """For an action that asked something of a worker: what workers have fetched since, less what they were repeating."""
    # Once the action is answered, only a request that was out by then can be told from those of later commands.
    until = action.answered_at or float("inf")
    return [each for each in _fetches(action) if each.by_worker and each.started <= until]


def awaiting_wire_status(action: Action) -> bool:
    network = action.page.network
    return any(
        each.blocked_by_cors
        and not network.wire_status(each)
        and time.monotonic() - (each.ended or 0) < _WIRE_STATUS_GRACE_S
        for each in network.since(action.started)
    )


def _network_requests(action: Action, request: RequestInfo) -> list[HttpRequest]:
    """Chrome's records of the requests that the tracker's may stand for."""
    return [
        each
        for each in action.page.network.since(action.started)
        if each.type in ("Fetch", "XHR")
        and (each.method, without_query(each.url)) == (request.method, request.url)
    ]


def _status_hidden_by_cors(action: Action, request: RequestInfo) -> int | None:
    """CORS can keep a status from the page, and so from the tracker, but Chrome still reports it to us."""
    return next(
        (each.status or action.page.network.wire_status(each) for each in _network_requests(action, request)),
        None,
    )


async def _add_reported_error(action: Action, request: RequestInfo) -> None:
    for each in _network_requests(action, request)[:_MAX_BODIES]:
        if each.mime.startswith("application/grpc"):
            if error := await _grpc_failure(action, each):
                request.error = action.page.secrets.scrub(error)[:_MAX_ERROR_CHARS]
                return
        elif (
            each.mime.endswith(("json", "text/plain", "octet-stream", "text/html"))
            and each.decoded_size <= _MAX_BODY_BYTES
        ):
            with suppress(CdpError, orjson.JSONDecodeError):
                if error := reported_error(orjson.loads(await each.body())):
                    request.error = action.page.secrets.scrub(error)
                    return


async def _grpc_failure(action: Action, request: HttpRequest) -> str | None:
    from chrome_agent.analysis.grpc import call_failure

    headers = {name.lower(): value for name, value in action.page.network.headers(request, response=True)}
    body = b""
    if "grpc-status" not in headers:
        with suppress(CdpError):
            body = await request.body()
    return call_failure(headers, body)


def _submissions(action: Action) -> list[RequestInfo]:
    """Forms and links that reached the server and left the document in place: sent to a frame, or answered 204."""
    until = action.last_input + action.observed_ms / 1000
    return [
        _describe(each)
        for each in action.page.network.since(action.started)
        if each.type == "Document"
        and each.started <= until
        and (each.method != "GET" or each.status in _NO_CONTENT)
    ]


def _describe(request: HttpRequest) -> RequestInfo:
    unanswered = "aborted" if request.canceled else "failed" if request.error else "pending"
    return RequestInfo(
        method=request.method,
        url=without_query(request.url),
        status=request.status,
        outcome=None if request.status else unanswered,
    )


def _fetches(action: Action) -> list[HttpRequest]:
    recent = action.page.network.since(action.started - _LOOKBACK_S)
    fetches = [each for each in recent if each.type in ("XHR", "Fetch")]
    earlier = Counter(
        without_query(each.url) for each in fetches if each.started < action.started and each.method == "GET"
    )
    return [
        each
        for each in fetches
        if each.started >= action.started and (each.method != "GET" or earlier[without_query(each.url)] < 2)
    ]
