"""network: the list, one request, stats and a HAR file."""

import time
from collections import Counter
from typing import Annotated, Literal
from urllib.parse import urlsplit

import orjson
from msgspec import Meta, field

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.features.network import har
from chrome_agent.features.network.request_viewer import RequestViewer, missed_requests
from chrome_agent.features.network.routes import Route, RouteTable, matches_glob
from chrome_agent.page.network_manager import LIMIT, HttpRequest
from chrome_agent.snapshot.node import quote
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel

_TOP = 5
_LONGEST_URL = 500
_MISSED = (
    "This document loaded before the engine was listening, so its earlier requests are known only from its "
    "timings: no method, headers or body, and not in a HAR file. Run reload to see everything."
)


class NetworkRequest(CommandRequest, frozen=True, kw_only=True):
    """List the requests of the current document, sum them up, or save them as a HAR file.

    Credentials in URLs, headers and bodies are hidden unless asked for.
    """

    action: Annotated[Literal["list", "stats", "har"], Meta(description="What to give.")] = "list"
    filter: (
        Annotated[str, Meta(description="Only URLs that contain this, in any case; * is anything.")] | None
    ) = None
    type: Annotated[str, Meta(description="Only these resource types, like fetch,xhr.")] | None = None
    failed: Annotated[bool, Meta(description="Only those that failed or answered 400 or more.")] = False
    limit: Annotated[int, Meta(ge=1, description="Most requests to list; the latest.")] = 50
    body: Annotated[bool, Meta(description="Add response bodies.")] = False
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
        if self.action != "har" and (self.filename is not None or self.out is not None):
            raise Failure("bad_request", "Only network har writes a file.", "Use network har.")
        if self.request is not None and (self.action != "list" or self.live):
            raise Failure("bad_request", "request goes with neither live, stats nor har.", "Give it alone.")

    def traits(self) -> Json:
        saves, routes = self.action == "har", self.abort is not None
        return {
            "writes_files": saves,
            "runs_script": routes,
            "repeatable": not (saves or routes or self.live),
        }

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + (self.live or 0)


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
    body: str | None = None
    body_truncated: bool = False
    # Why there is no body to show.
    body_omitted: str | None = None
    request_headers: dict[str, str] | None = None
    request_body: str | None = None
    response_headers: dict[str, str] | None = None
    timings: dict[str, float] | None = None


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
    # How many matched.
    count: int
    requests: list[NetworkEntry] | None = None
    truncated: bool = False
    stats: NetworkStats | None = None
    path: str | None = None
    size: int | None = field(default=None, name="bytes")
    # How many requests `abort` stopped while live.
    blocked: int | None = None
    message: str | None = None
    warnings: list[str] = []


def _line(row: Json) -> str:
    outcome = row["status"] or ("pending" if "pending" in row else "")
    took = "" if row["durationMs"] is None else f"{row['size']}B {row['durationMs']}ms"
    number = f"#{row['number']}" if "number" in row else ""
    words = (number, row.get("method"), outcome, row.get("error"), row["url"], row["resourceType"], took)
    lines = [" ".join(map(str, filter(None, words)))]
    for mark, key in ((">", "requestHeaders"), ("<", "responseHeaders")):
        lines += [f"  {mark} {name}: {value}" for name, value in row.get(key, {}).items()]
    lines += [f"  {key}: {quote(row[key])}" for key in ("requestBody", "body", "bodyOmitted") if key in row]
    return "\n".join(lines) + " … cut" * ("bodyTruncated" in row)


def _show(reply: Json, _: Json) -> str:
    lines = [reply.get("message", "")]
    if "path" in reply:
        lines.append(f"{reply['path']} ({reply['count']} requests, {reply['bytes']} bytes)")
    elif stats := reply.get("stats"):
        lines.append(
            f"{stats['count']} requests, {stats['size']}B, {stats['failed']} failed, {stats['pending']} pending"
        )
        for key in ("by_type", "by_host"):
            lines.append(
                ", ".join(f"{name} {each['count']} ({each['size']}B)" for name, each in stats[key].items())
            )
        lines += [f"{key}: {_line(row)}" for key in ("slowest", "largest") for row in stats[key][:3]]
    else:
        lines += [_line(row) for row in reply["requests"]] or ["No requests."]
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
    path = (
        output_path(context, request.filename, request.out, "network", ".har")
        if request.action == "har"
        else None
    )
    reply = NetworkReply(count=0)
    exchanges = await _gather(request, context, reply)
    if page.frames.main.current_document:
        await page.frames.main.current_document.collect_secrets()
    viewer = RequestViewer(page, revealing=request.credentials)
    exchanges = [each for each in exchanges if _is_wanted(request, each, viewer) and (each.id or not path)]
    reply.count = len(exchanges)
    if path:
        log = await har.build_har(exchanges, viewer, viewer.url(page.frames.main.url), bodies=request.body)
        data = orjson.dumps(log, option=orjson.OPT_INDENT_2)
        write_private(path, data)
        reply.path, reply.size = str(path), len(data)
    elif request.action == "stats":
        reply.stats = _stats(exchanges, viewer)
    else:
        reply.requests = [await _with_details(request, each, viewer) for each in exchanges[-request.limit :]]
        reply.truncated = reply.count > request.limit
    return reply


async def _gather(request: NetworkRequest, context: CommandContext, reply: NetworkReply) -> list[HttpRequest]:
    page, began = context.page, time.monotonic()
    routes = page.feature(RouteTable)
    block = None if request.abort is None else Route(action="block", pattern=request.abort)
    if request.live:
        before = routes.routes
        try:
            if block:
                await routes.set_routes([*before, block])
            await page.wait_until(lambda: False, time.monotonic() + request.live)
        finally:
            await routes.set_routes(before)
        reply.blocked = block.hits if block else None
        return page.network.since(began)
    if block:
        await routes.add(block)
        reply.message = f"Requests that match {block.pattern} are blocked until route clear."
    if request.request is not None:
        if found := [each for each in page.network if each.number == request.request]:
            return found
        raise Failure("not_found", f"There is no request {request.request}.", "Run network for the numbers.")
    earlier, current = await missed_requests(page), page.network.current()
    if earlier is not None:
        reply.warnings.append(_MISSED)
    elif page.network.count > LIMIT and len(current) > 1 and current[1].number > current[0].number + 1:
        reply.warnings.append(f"Only the page's latest {LIMIT} requests are kept.")
    return [*(earlier or ()), *current]


def _has_failed(exchange: HttpRequest) -> bool:
    return (
        bool(exchange.error and not (exchange.canceled and exchange.status)) or (exchange.status or 0) >= 400
    )


def _is_wanted(request: NetworkRequest, exchange: HttpRequest, viewer: RequestViewer) -> bool:
    if request.type and exchange.type.lower() not in request.type.lower().replace(" ", "").split(","):
        return False
    # Matched as it is shown, so that a filter cannot spell out what is hidden.
    if request.filter and not matches_glob(f"*{request.filter.lower()}*", viewer.url(exchange.url).lower()):
        return False
    return not request.failed or _has_failed(exchange)


def _row(exchange: HttpRequest, viewer: RequestViewer) -> NetworkEntry:
    url, took = viewer.url(exchange.url), exchange.duration_ms
    return NetworkEntry(
        number=exchange.number or None,
        url=url if len(url) <= _LONGEST_URL else f"{url[:_LONGEST_URL]}…",
        method=exchange.method or None,
        resource_type=exchange.type,
        status=exchange.status,
        content_type=exchange.mime,
        size=exchange.size if exchange.ended else exchange.decoded,
        duration_ms=None if took is None else round(took),
        error=exchange.error,
        pending=not exchange.arrived,
    )


async def _with_details(
    request: NetworkRequest, exchange: HttpRequest, viewer: RequestViewer
) -> NetworkEntry:
    row, alone = _row(exchange, viewer), request.request is not None
    most = request.max_body or (20_000 if alone else 2000)
    if alone:
        row.url, row.timings = viewer.url(exchange.url), har.timings(exchange)
        row.request_headers = _joined(viewer.headers(exchange, response=False))
        row.response_headers = _joined(viewer.headers(exchange, response=True))
        sent = await viewer.request_body(exchange)
        row.request_body = sent and sent[:most] + "…" * (len(sent) > most)
    if alone or request.body:
        body = await viewer.response_body(exchange)
        if body.text is not None:
            row.body, row.body_truncated = body.text[:most], len(body.text) > most
        else:
            row.body_omitted = body.missing or f"{len(body.binary or b'')} bytes that are not text"
    return row


def _joined(headers: list[tuple[str, str]]) -> dict[str, str]:
    return {name: ", ".join(value for other, value in headers if other == name) for name, _ in headers}


def _stats(exchanges: list[HttpRequest], viewer: RequestViewer) -> NetworkStats:
    def totals(names: list[str]) -> dict[str, TrafficTotal]:
        sizes: Counter[str] = Counter()
        for name, each in zip(names, exchanges, strict=True):
            sizes[name] += each.size
        return {
            name: TrafficTotal(count=names.count(name), size=size) for name, size in sizes.most_common(20)
        }

    ended = [each for each in exchanges if each.ended is not None]
    return NetworkStats(
        count=len(exchanges),
        size=sum(each.size for each in exchanges),
        failed=sum(map(_has_failed, exchanges)),
        pending=sum(not each.arrived for each in exchanges),
        by_type=totals([each.type for each in exchanges]),
        by_host=totals([urlsplit(each.url).netloc.rpartition("@")[2] or "local" for each in exchanges]),
        by_status=dict(Counter(str(each.status or "none") for each in exchanges)),
        slowest=[
            _row(each, viewer) for each in sorted(ended, key=lambda each: -(each.duration_ms or 0))[:_TOP]
        ],
        largest=[_row(each, viewer) for each in sorted(ended, key=lambda each: -each.size)[:_TOP]],
    )
