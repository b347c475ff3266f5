"""The request and the reply of `network`."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from chrome_agent.commands.base.declaration import CommandRequest
from chrome_agent.commands.base.output_paths import Filename, Out
from chrome_agent.errors import Failure
from chrome_agent.page.stream_messages import Direction
from chrome_agent.types import Json, ReplyModel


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
