"""The `network` command: requests, their messages, statistics, a summary of the API, or a HAR file."""

import time
from collections import Counter
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import orjson
from msgspec import UNSET, Meta, UnsetType, field, structs

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.features.network import har
from chrome_agent.features.network.messages import carries_messages, read_messages
from chrome_agent.features.network.request_viewer import RequestViewer, find_request, missed_requests
from chrome_agent.features.network.routes import Route, RouteTable, matches_glob
from chrome_agent.page.network_manager import MAX_REQUESTS, HttpRequest
from chrome_agent.page.stream_messages import Direction, StreamMessage
from chrome_agent.snapshot.node import quote
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel

_TOP_COUNT = 5
_MAX_URL_CHARS = 500
_MISSED_REQUESTS_WARNING = (
    "This document loaded before the engine was listening, so its earlier requests are known only from its "
    "timings: no method, headers or body, and not in a HAR file. Run reload to see everything."
)


class NetworkRequest(CommandRequest, frozen=True, kw_only=True):
    """List the requests of the current document, sum them up, or save them as a HAR file.

    `messages` lists what WebSockets and event streams carried. `api` gives the calls' paths, parameters and
    schemas, and with `out` writes OpenAPI. Credentials in URLs, headers and bodies are hidden unless asked for.
    """

    action: Annotated[
        Literal["list", "messages", "stats", "api", "har"], Meta(description="What to give.")
    ] = "list"
    filter: (
        Annotated[str, Meta(description="Only URLs that contain this, in any case; * is anything.")] | None
    ) = None
    type: Annotated[str, Meta(description="Only these resource types, like fetch,xhr,websocket.")] | None = (
        None
    )
    failed: Annotated[bool, Meta(description="Only those that failed or answered 400 or more.")] = False
    limit: Annotated[int, Meta(ge=1, description="Most requests or messages to list; the latest.")] = 50
    body: Annotated[bool, Meta(description="Add response bodies.")] = False
    decode: Annotated[bool, Meta(description="Add bodies and messages as data: protobuf, CBOR and more.")] = (
        False
    )
    max_body: (
        Annotated[int, Meta(ge=1, description="Most characters of a body: 2000, or 20000 with request.")]
        | None
    ) = None
    request: Annotated[int, Meta(ge=1, description="One request in detail, by its number.")] | None = None
    live: (
        Annotated[float, Meta(gt=0, le=3600, description="Watch for so many seconds; give only what is new.")]
        | None
    ) = None
    abort: (
        Annotated[
            str, Meta(min_length=1, description="Block these URLs: while live, else until route clear.")
        ]
        | None
    ) = None
    credentials: Annotated[bool, Meta(description="Show cookies, tokens and keys.")] = False
    filename: Filename | None = None
    out: Out | None = None

    def check(self) -> None:
        if self.action not in ("har", "api") and self.names_file:
            raise Failure("bad_request", "Only network har and network api write a file.", "Use one of them.")
        if self.decode and self.action not in ("list", "messages"):
            raise Failure("bad_request", f"decode does not go with {self.action}.", "Leave it out.")
        if self.request is not None and self.action != "messages" and (self.action != "list" or self.live):
            raise Failure(
                "bad_request", "request goes with neither live, stats, api nor har.", "Give it alone."
            )

    @property
    def names_file(self) -> bool:
        return self.filename is not None or self.out is not None

    @property
    def max_chars(self) -> int:
        return self.max_body or (20_000 if self.request is not None and self.action == "list" else 2000)

    def traits(self) -> Json:
        writes_file, adds_route = self.action == "har" or self.names_file, self.abort is not None
        return {
            "writes_files": writes_file,
            "runs_script": adds_route,
            "repeatable": not (writes_file or adds_route or self.live),
        }

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + (self.live or 0)


class DecodedData(ReplyModel):
    format: str | None = None
    data: Any | UnsetType = UNSET
    # No content type named the format: the bytes only happen to parse as it.
    guessed: bool = False
    truncated: bool = False
    # Why it could not be decoded.
    problem: str | None = None


class NetworkMessage(ReplyModel, rename="camel", kw_only=True):
    # The number of its request, and its place among that request's messages.
    request: int
    nth: int
    direction: Direction
    # Since its request began.
    at_ms: int | None = None
    size: int
    # A server-sent event's type and id.
    event: str | None = None
    event_id: str | None = None
    binary: bool = False
    text: str | None = None
    truncated: bool = False
    decoded: DecodedData | None = None


class NetworkEntry(ReplyModel, rename="camel", kw_only=True):
    number: int | None = None
    url: str
    method: str | None = None
    resource_type: str
    status: int | None
    content_type: str
    # Bytes transferred.
    size: int
    duration_ms: int | None
    error: str | None = None
    pending: bool = False
    # worker, shared_worker or service_worker, if one made the request.
    worker: str | None = None
    # A service worker answered it.
    from_service_worker: bool = False
    # For a WebSocket.
    state: Literal["connecting", "open", "closed"] | None = None
    frames_sent: int | None = None
    frames_received: int | None = None
    body: str | None = None
    body_truncated: bool = False
    # Why there is no body to show.
    body_omitted: str | None = None
    request_headers: dict[str, str] | None = None
    request_body: str | None = None
    response_headers: dict[str, str] | None = None
    timings: dict[str, float] | None = None
    request_decoded: DecodedData | None = None
    decoded: DecodedData | None = None


class TrafficTotal(ReplyModel):
    count: int
    size: int


class NetworkStats(TrafficTotal):
    failed: int
    pending: int
    by_type: dict[str, TrafficTotal]
    by_host: dict[str, TrafficTotal]
    by_status: dict[str, int]
    slowest: list[NetworkEntry]
    largest: list[NetworkEntry]


class NetworkReply(ReplyModel):
    # How many requests matched; for `messages` how many messages, and for `api` how many calls.
    count: int
    requests: list[NetworkEntry] | None = None
    truncated: bool = False
    stream_messages: list[NetworkMessage] | None = None
    # Messages of these requests that the buffer no longer holds.
    dropped_messages: int = 0
    operations: list[Json] | None = None
    stats: NetworkStats | None = None
    path: str | None = None
    size: int | None = field(default=None, name="bytes")
    # How many requests `abort` stopped while live.
    blocked: int | None = None
    message: str | None = None
    warnings: list[str] = []


def _format_entry(entry: Json) -> str:
    outcome = entry["status"] or ("pending" if "pending" in entry else "")
    duration = "" if entry["durationMs"] is None else f"{entry['size']}B {entry['durationMs']}ms"
    number = f"#{entry['number']}" if "number" in entry else ""
    words = (
        number,
        entry.get("method"),
        outcome,
        entry.get("error"),
        entry["url"],
        entry["resourceType"],
        "worker" in entry and f"by {entry['worker']}",
        "fromServiceWorker" in entry and "from service_worker",
        duration,
        "state" in entry
        and f"{entry['state']}, {entry['framesSent']} frames sent, {entry['framesReceived']} received",
    )
    lines = [" ".join(map(str, filter(None, words)))]
    for mark, key in ((">", "requestHeaders"), ("<", "responseHeaders")):
        lines += [f"  {mark} {name}: {value}" for name, value in entry.get(key, {}).items()]
    lines += [
        f"  {key}: {quote(entry[key])}" for key in ("requestBody", "body", "bodyOmitted") if key in entry
    ]
    lines[-1] += " … cut" * ("bodyTruncated" in entry)
    lines += [
        f"  {key}: {_format_decoded(entry[key])}" for key in ("requestDecoded", "decoded") if key in entry
    ]
    return "\n".join(lines)


def _format_decoded(decoded: Json) -> str:
    if "problem" in decoded:
        return str(decoded["problem"])
    data = orjson.dumps(decoded["data"]).decode()
    return f"{decoded['format']}{'?' * ('guessed' in decoded)} {data}{' … cut' * ('truncated' in decoded)}"


def _format_message(message: Json) -> str:
    words = (
        f"#{message['request']}.{message['nth']}",
        ">" if message["direction"] == "sent" else "<",
        "atMs" in message and f"+{message['atMs']}ms",
        message.get("event", "message") != "message" and f"event={quote(message['event'])}",
        "text" in message and quote(message["text"]) + " … cut" * ("truncated" in message),
        "binary" in message and f"{message['size']}B binary",
        "decoded" in message and _format_decoded(message["decoded"]),
    )
    return " ".join(map(str, filter(None, words)))


def _show(reply: Json, _: Json) -> str:
    lines = [reply.get("message", "")]
    if "operations" in reply:
        from chrome_agent.analysis.result_text import operation_lines

        lines += list(operation_lines(reply["operations"])) or ["No API calls."]
        lines.append("… Cut short. Raise --limit, or write all of it with --out." * ("truncated" in reply))
        lines.append(f"Wrote {reply['path']}" if "path" in reply else "")
    elif "stream_messages" in reply:
        lines += map(_format_entry, reply["requests"])
        lines += list(map(_format_message, reply["stream_messages"])) or ["No messages."]
        lines.append(f"… the latest of {reply['count']}" if "truncated" in reply else "")
        lines.append(
            f"{reply['dropped_messages']} others were dropped." if "dropped_messages" in reply else ""
        )
    elif "path" in reply:
        lines.append(f"{reply['path']} ({reply['count']} requests, {reply['bytes']} bytes)")
    elif stats := reply.get("stats"):
        lines.append(
            f"{stats['count']} requests, {stats['size']}B, {stats['failed']} failed, {stats['pending']} pending"
        )
        for key in ("by_type", "by_host"):
            lines.append(
                ", ".join(f"{name} {each['count']} ({each['size']}B)" for name, each in stats[key].items())
            )
        lines += [
            f"{key}: {_format_entry(entry)}" for key in ("slowest", "largest") for entry in stats[key][:3]
        ]
    else:
        lines += [_format_entry(entry) for entry in reply["requests"]] or ["No requests."]
        lines.append(f"… the latest of {reply['count']}" if "truncated" in reply else "")
    return "\n".join(filter(None, lines))


@command(
    "network",
    CliSpec("network --filter /api --body", ("action",), show=_show),
    group="Look",
    writes_files=True,
)
async def network(request: NetworkRequest, context: CommandContext) -> NetworkReply:
    page = context.page
    suffix = ".har" if request.action == "har" else ".json"
    writes_file = context.command.writes_files
    path = output_path(context, request.filename, request.out, "network", suffix) if writes_file else None
    reply, earlier_messages = NetworkReply(count=0), None
    if request.action == "messages" and request.live:
        earlier_messages = {each[:2] for each in (await read_messages(page, list(page.network)))[0]}
    http_requests = await _collect_requests(request, context, reply)
    if page.frames.main.current_document:
        await page.frames.main.current_document.collect_secrets()
    viewer = RequestViewer(page, show_credentials=request.credentials)
    http_requests = [
        each for each in http_requests if _matches_filters(request, each, viewer) and (each.id or not path)
    ]
    reply.count = len(http_requests)
    if request.action == "api":
        from chrome_agent.features.network.decoding import summarize_calls

        found = await summarize_calls(
            http_requests, viewer, request.limit, bool(path), context.page_context.time_left
        )
        reply.count, reply.operations = found.result["calls"], found.result["operations"]
        reply.truncated, reply.warnings = bool(found.truncated), reply.warnings + found.warnings
        if path and found.product:
            write_private(path, found.product)
            reply.path, reply.size = str(path), len(found.product)
    elif request.action == "messages":
        streams = list(filter(carries_messages, http_requests))
        messages, reply.dropped_messages = await read_messages(page, streams)
        if earlier_messages is not None:
            messages = [each for each in messages if each[:2] not in earlier_messages]
        reply.count, reply.truncated = len(messages), len(messages) > request.limit
        reply.requests = [_summary_entry(each, viewer) for each in streams[-request.limit :]]
        reply.stream_messages = await _message_entries(
            request, context, streams, messages[-request.limit :], viewer
        )
    elif path:
        log = await har.build_har(
            http_requests, viewer, viewer.url(page.frames.main.url), bodies=request.body
        )
        data = orjson.dumps(log, option=orjson.OPT_INDENT_2)
        write_private(path, data)
        reply.path, reply.size = str(path), len(data)
    elif request.action == "stats":
        reply.stats = _compute_stats(http_requests, viewer)
    else:
        listed = http_requests[-request.limit :]
        reply.requests = [await _detailed_entry(request, each, viewer) for each in listed]
        if request.decode:
            await _add_decoded_bodies(
                request, context, dict(zip(listed, reply.requests, strict=True)), viewer
            )
        reply.truncated = reply.count > request.limit
    return reply


async def _collect_requests(
    request: NetworkRequest, context: CommandContext, reply: NetworkReply
) -> list[HttpRequest]:
    page, started_at = context.page, time.monotonic()
    routes = page.feature(RouteTable)
    block_route = None if request.abort is None else Route(action="block", pattern=request.abort)
    if request.live:
        original_routes = routes.routes
        try:
            if block_route:
                await routes.set_routes([*original_routes, block_route])
            await page.wait_until(lambda: False, time.monotonic() + request.live)
        finally:
            await routes.set_routes(original_routes)
        reply.blocked = block_route.hits if block_route else None
        if request.action != "messages":
            return page.network.since(started_at, shared=True)
    elif block_route:
        await routes.add(block_route)
        reply.message = f"Requests that match {block_route.pattern} are blocked until route clear."
    if request.request is not None:
        return [find_request(page, request.request)]
    earlier, current = await missed_requests(page), page.network.current_requests()
    if earlier is not None:
        reply.warnings.append(_MISSED_REQUESTS_WARNING)
    elif page.network.count > MAX_REQUESTS and len(current) > 1 and current[1].number > current[0].number + 1:
        reply.warnings.append(f"Only the page's latest {MAX_REQUESTS} requests are kept.")
    # An API is summed up over earlier documents too, since signing in or saving often leads to another.
    return list(page.network) if request.action == "api" else [*(earlier or ()), *current]


def _has_failed(http_request: HttpRequest) -> bool:
    return (
        bool(http_request.error and not (http_request.canceled and http_request.status))
        or (http_request.status or 0) >= 400
    )


def _is_pending(http_request: HttpRequest) -> bool:
    socket = http_request.socket
    return socket.state == "connecting" if socket else not http_request.body_received


def _matches_filters(request: NetworkRequest, http_request: HttpRequest, viewer: RequestViewer) -> bool:
    if request.type and http_request.type.lower() not in request.type.lower().replace(" ", "").split(","):
        return False
    # Match the redacted URL, so that a filter cannot be used to guess hidden credentials.
    if request.filter and not matches_glob(
        f"*{request.filter.lower()}*", viewer.url(http_request.url).lower()
    ):
        return False
    return not request.failed or _has_failed(http_request)


def _summary_entry(http_request: HttpRequest, viewer: RequestViewer) -> NetworkEntry:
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
        from_service_worker=(http_request.response or {}).get("fromServiceWorker", False),
        **(structs.asdict(http_request.socket) if http_request.socket else {}),
    )


async def _detailed_entry(
    request: NetworkRequest, http_request: HttpRequest, viewer: RequestViewer
) -> NetworkEntry:
    entry, is_single_request = _summary_entry(http_request, viewer), request.request is not None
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


async def _add_decoded_bodies(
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


async def _message_entries(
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


def _compute_stats(http_requests: list[HttpRequest], viewer: RequestViewer) -> NetworkStats:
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
        failed=sum(map(_has_failed, http_requests)),
        pending=sum(map(_is_pending, http_requests)),
        by_type=totals([each.type for each in http_requests]),
        by_host=totals([urlsplit(each.url).netloc.rpartition("@")[2] or "local" for each in http_requests]),
        by_status=dict(Counter(str(each.status or "none") for each in http_requests)),
        slowest=[
            _summary_entry(each, viewer)
            for each in sorted(ended, key=lambda each: -(each.duration_ms or 0))[:_TOP_COUNT]
        ],
        largest=[
            _summary_entry(each, viewer) for each in sorted(ended, key=lambda each: -each.size)[:_TOP_COUNT]
        ],
    )
