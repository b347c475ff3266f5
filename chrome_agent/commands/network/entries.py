"""Requests and messages as the entries of a reply, and their totals."""

from collections import Counter
from urllib.parse import urlsplit

from msgspec import structs

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.network.models import (
    DecodedData,
    NetworkEntry,
    NetworkMessage,
    NetworkRequest,
    NetworkStats,
    TrafficTotal,
)
from chrome_agent.features.network import har
from chrome_agent.features.network.request_viewer import RequestViewer
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.stream_messages import StreamMessage

_TOP_COUNT = 5
_MAX_URL_CHARS = 500


def has_failed(http_request: HttpRequest) -> bool:
    return (
        bool(http_request.error and not (http_request.canceled and http_request.status))
        or (http_request.status or 0) >= 400
    )


def _is_pending(http_request: HttpRequest) -> bool:
    socket = http_request.socket
    return socket.state == "connecting" if socket else not http_request.body_received


def summary_entry(http_request: HttpRequest, viewer: RequestViewer) -> NetworkEntry:
    url, duration = viewer.url(http_request.url), http_request.duration_ms
    return NetworkEntry(
        number=http_request.number or None,
        url=url if len(url) <= _MAX_URL_CHARS else f"{url[:_MAX_URL_CHARS]}…",
        method=http_request.method or None,
        resource_type=http_request.type,
        status=http_request.status,
        content_type=http_request.mime,
        size=http_request.size if http_request.ended else http_request.decoded_size,
        duration_ms=None if duration is None else round(duration),
        error=http_request.error,
        pending=_is_pending(http_request),
        worker=http_request.worker,
        from_service_worker=http_request.from_service_worker,
        **(structs.asdict(http_request.socket) if http_request.socket else {}),
    )


async def detailed_entry(
    request: NetworkRequest, http_request: HttpRequest, viewer: RequestViewer
) -> NetworkEntry:
    entry, is_single_request = summary_entry(http_request, viewer), request.request is not None
    max_chars = request.max_chars
    if is_single_request:
        entry.url, entry.timings = viewer.url(http_request.url), har.timings(http_request)
        entry.request_headers = _merge_headers(viewer.headers(http_request, response=False))
        entry.response_headers = _merge_headers(viewer.headers(http_request, response=True))
        request_body = await viewer.request_body(http_request)
        entry.request_body = request_body and request_body[:max_chars] + "…" * (len(request_body) > max_chars)
    if is_single_request or request.body:
        body = await viewer.response_body(http_request)
        if body.text is not None:
            entry.body, entry.body_truncated = body.text[:max_chars], len(body.text) > max_chars
        else:
            entry.body_omitted = body.missing or f"{len(body.binary or b'')} bytes that are not text"
    return entry


async def _decode(
    request: NetworkRequest, context: CommandContext, bodies: list[tuple[bytes, str]], viewer: RequestViewer
) -> list[DecodedData]:
    from chrome_agent.features.network.decoding import decode_bodies

    decoded = await decode_bodies(bodies, viewer, request.max_chars, context.page_context.time_left)
    return [DecodedData(**each) for each in decoded]


async def add_decoded_bodies(
    request: NetworkRequest,
    context: CommandContext,
    entries: dict[HttpRequest, NetworkEntry],
    viewer: RequestViewer,
) -> None:
    """Data takes the place of a body's text. Pages and assets are left as they are."""
    places, bodies = [], []
    for each, entry in entries.items():
        if sent := await viewer.raw_request_body(each):
            places.append((entry, True))
            bodies.append((sent, viewer.request_content_type(each)))
        if each.type in ("Fetch", "XHR") or request.request is not None:
            body = await viewer.raw_response_body(each)
            entry.body_omitted = body.missing
            if body.binary:
                places.append((entry, False))
                bodies.append((body.binary, each.response_header("content-type") or ""))
    for (entry, is_request), decoded in zip(
        places, await _decode(request, context, bodies, viewer), strict=True
    ):
        if is_request:
            entry.request_decoded, entry.request_body = decoded, decoded.problem and entry.request_body
        else:
            entry.decoded = decoded
            if not decoded.problem:
                entry.body, entry.body_truncated = None, False


async def message_entries(
    request: NetworkRequest,
    context: CommandContext,
    streams: list[HttpRequest],
    messages: list[StreamMessage],
    viewer: RequestViewer,
) -> list[NetworkMessage]:
    began = {each.number: each.chrome_started for each in streams}
    bodies = [(each.data, "") for each in messages]
    decoded = await _decode(request, context, bodies, viewer) if request.decode else [None] * len(messages)
    entries = []
    for each, (data, _), as_data in zip(messages, bodies, decoded, strict=True):
        text = None if each.binary or as_data else viewer.redactor.text(each.payload)
        entries.append(
            NetworkMessage(
                request=each.request,
                nth=each.nth,
                direction=each.direction,
                at_ms=None if each.time is None else round((each.time - began[each.request]) * 1000),
                size=len(data),
                event=viewer.redactor.text(each.event)[:_MAX_URL_CHARS] or None,
                event_id=viewer.redactor.text(each.event_id)[:_MAX_URL_CHARS] or None,
                binary=each.binary,
                text=text and text[: request.max_chars],
                truncated=len(text or "") > request.max_chars,
                decoded=as_data,
            )
        )
    return entries


def _merge_headers(headers: list[tuple[str, str]]) -> dict[str, str]:
    return {name: ", ".join(value for other, value in headers if other == name) for name, _ in headers}


def compute_stats(http_requests: list[HttpRequest], viewer: RequestViewer) -> NetworkStats:
    def totals(names: list[str]) -> dict[str, TrafficTotal]:
        sizes: Counter[str] = Counter()
        for name, each in zip(names, http_requests, strict=True):
            sizes[name] += each.size
        return {
            name: TrafficTotal(count=names.count(name), size=size) for name, size in sizes.most_common(20)
        }

    ended = [each for each in http_requests if each.ended is not None]
    return NetworkStats(
        count=len(http_requests),
        size=sum(each.size for each in http_requests),
        failed=sum(map(has_failed, http_requests)),
        pending=sum(map(_is_pending, http_requests)),
        by_type=totals([each.type for each in http_requests]),
        by_host=totals([urlsplit(each.url).netloc.rpartition("@")[2] or "local" for each in http_requests]),
        by_status=dict(Counter(str(each.status or "none") for each in http_requests)),
        slowest=[
            summary_entry(each, viewer)
            for each in sorted(ended, key=lambda each: -(each.duration_ms or 0))[:_TOP_COUNT]
        ],
        largest=[
            summary_entry(each, viewer) for each in sorted(ended, key=lambda each: -each.size)[:_TOP_COUNT]
        ],
    )
