"""The page's requests as the Network domain reports them, in a bounded buffer."""

import asyncio
import base64
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.page.frame_manager import FrameManager
from chrome_agent.page.stream_messages import Direction, MessageBuffer, StreamMessage
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json

MAX_REQUESTS = 1000
_BUFFER_LIMITS = {
    "maxTotalBufferSize": 32 << 20,
    "maxResourceBufferSize": 8 << 20,
    "maxPostDataSize": 64 << 10,
}
_SOCKET_EVENTS = (
    "Network.webSocketWillSendHandshakeRequest",
    "Network.webSocketHandshakeResponseReceived",
    "Network.webSocketFrameSent",
    "Network.webSocketFrameReceived",
    "Network.webSocketFrameError",
    "Network.webSocketClosed",
)
_BINARY_FRAME = 2
_CORS_RESPONSE_ERRORS = (
    *("MissingAllowOriginHeader", "MultipleAllowOriginValues", "InvalidAllowOriginValue"),
    *("AllowOriginMismatch", "WildcardOriginNotAllowed", "InvalidAllowCredentials"),
)


class SocketStatus(msgspec.Struct, kw_only=True):
    state: Literal["connecting", "open", "closed"] = "connecting"
    frames_sent: int = 0
    frames_received: int = 0


class HttpRequest(msgspec.Struct, kw_only=True, eq=False):
    """One request. Each hop of a redirect is a separate HttpRequest, under the same id."""

    id: str
    # Counts up for the life of the page in this engine.
    number: int = 0
    # How many redirects came before it.
    hop: int = 0
    session: Session
    frame: str
    loader: str
    type: str
    # Network.Request and Network.Response
    request: Json
    response: Json | None = None
    # `started` and `ended` are on this process's monotonic clock, the two `chrome_` times on Chrome's.
    started: float
    ended: float | None = None
    wall_time: float
    chrome_started: float
    chrome_ended: float | None = None
    # Bytes on the wire, and of the body once decoded.
    size: int = 0
    decoded_size: int = 0
    # The server answered, and CORS kept that from the page.
    blocked_by_cors: bool = False
    error: str | None = None
    canceled: bool = False
    # When the response's headers came, on this process's monotonic clock.
    responded: float | None = None
    # The type of the worker that made it: worker, shared_worker or service_worker.
    worker: str | None = None
    # Set for a WebSocket, whose request is its handshake.
    socket: SocketStatus | None = None
    # Of a socket or an EventSource, including those that the buffer has dropped.
    message_count: int = 0

    @property
    def by_worker(self) -> bool:
        return self.worker is not None

    @property
    def is_shared(self) -> bool:
        """Whether its worker serves other tabs too, so that it may be no work of this page's."""
        return self.worker in ("service_worker", "shared_worker")

    @property
    def awaits_response(self) -> bool:
        """Chrome reports no end for the requests of a worker that is terminated."""
        return self.responded is None and self.ended is None and not self.session.detached

    @property
    def url(self) -> str:
        return str(self.request["url"])

    @property
    def method(self) -> str:
        return str(self.request["method"])

    @property
    def status(self) -> int | None:
        return int(self.response["status"]) if self.response else None

    @property
    def from_service_worker(self) -> bool:
        return bool((self.response or {}).get("fromServiceWorker"))

    @property
    def mime(self) -> str:
        return str((self.response or {}).get("mimeType", ""))

    @property
    def body_received(self) -> bool:
        """Chrome reports no end for a fetch until the page reads its body, even if all of that has come."""
        return self.ended is not None or self.response_header("content-length") == str(self.decoded_size)

    def response_header(self, lower_name: str) -> str | None:
        headers = (self.response or {}).get("headers", {})
        return next((value for name, value in headers.items() if name.lower() == lower_name), None)

    @property
    def duration_ms(self) -> float | None:
        return None if self.chrome_ended is None else max(0, self.chrome_ended - self.chrome_started) * 1000

    async def body(self) -> bytes:
        """The response's body, or as much as has come. Raises CdpError if Chrome does not have it."""
        if self.ended is None or self.canceled:
            # Only this call has the bytes of a response that the page aborted, as gRPC clients do after a failure.
            # It fails if the request finishes while the call is on its way.
            with suppress(CdpError):
                streamed = await self.session.send("Network.streamResourceContent", requestId=self.id)
                return base64.b64decode(streamed["bufferedData"])
        result = await self.session.send("Network.getResponseBody", requestId=self.id)
        return base64.b64decode(result["body"]) if result["base64Encoded"] else str(result["body"]).encode()


class NetworkManager:
    def __init__(self, tab: Tab, frames: FrameManager) -> None:
        self._tab = tab
        self._frames = frames
        self._requests: list[HttpRequest] = []
        self._latest: dict[str, HttpRequest] = {}
        # Headers as they crossed the wire, cookies included, by (id, is a response). They may precede the request.
        self._wire_info: dict[tuple[str, bool], list[Json]] = {}
        self.messages = MessageBuffer()
        self.count = 0
        self.last_activity = 0.0

    def __iter__(self) -> Iterator[HttpRequest]:
        return iter(self._requests)

    def get(self, id: str) -> HttpRequest | None:
        """A document's request has its loader's id."""
        return self._latest.get(id)

    def since(self, timestamp: float, *, shared: bool = False) -> list[HttpRequest]:
        """`shared` adds the requests of service workers and shared workers."""
        start = len(self._requests)
        while start and self._requests[start - 1].started >= timestamp:
            start -= 1
        return [each for each in self._requests[start:] if shared or not each.is_shared]

    def current_requests(self) -> list[HttpRequest]:
        """The requests of the documents now shown."""
        loaders = {frame.loader for frame in self._frames}
        return [each for each in self._requests if each.loader in loaders]

    def headers(self, request: HttpRequest, *, response: bool) -> list[tuple[str, str]]:
        wire_info = self._wire_info.get((request.id, response), [])
        reported = (request.response or {}) if response else request.request
        # A hop that never reached the network has no entry, and the rest cannot then be told apart.
        complete = len(wire_info) == self._latest.get(request.id, request).hop + 1
        headers = wire_info[request.hop]["headers"] if complete else reported.get("headers", {})
        return [(name, value) for name, values in headers.items() for value in values.split("\n")]

    def wire_status(self, request: HttpRequest) -> int | None:
        """The status, even if CORS blocked the response. It may arrive before or after the request's other events."""
        responses = self._wire_info.get((request.id, True))
        return int(responses[-1]["statusCode"]) if responses else None

    def in_flight(self) -> list[HttpRequest]:
        """Open requests of the documents now shown. Streams that never end are left out."""
        loaders = {loader for frame in self._frames for loader in (frame.loader, frame.next_loader)}
        return [
            each
            for each in self._requests
            if each.ended is None
            and each.loader in loaders
            and each.type not in ("EventSource", "Media", "Ping", "WebSocket")
            and not each.by_worker
        ]

    def attach(self, session: Session, *, worker: str | None = None) -> list["asyncio.Future[Json]"]:
        session.on("Network.requestWillBeSent", lambda event: self._on_request_sent(session, event, worker))
        session.on("Network.responseReceived", lambda event: self._on_response(session, event))
        session.on("Network.requestWillBeSentExtraInfo", lambda event: self._on_extra_info(event, False))
        session.on("Network.responseReceivedExtraInfo", lambda event: self._on_extra_info(event, True))
        session.on("Network.dataReceived", self._on_data)
        session.on("Network.loadingFinished", self._on_loading_ended)
        session.on("Network.loadingFailed", self._on_loading_ended)
        session.on("Network.webSocketCreated", lambda event: self._on_socket_created(session, event, worker))
        session.on("Network.eventSourceMessageReceived", self._on_server_event)
        for name in _SOCKET_EVENTS:
            session.on(name, partial(self._on_socket_event, name))
        return [session.send("Network.enable", **_BUFFER_LIMITS)]

    def _on_request_sent(self, session: Session, event: Json, worker: str | None) -> None:
        id, request = event["requestId"], event["request"]
        if request["url"].startswith("data:"):
            return
        if (previous := self._latest.get(id)) and "redirectResponse" in event:
            previous.response = event["redirectResponse"]
            previous.size = int(event["redirectResponse"].get("encodedDataLength", 0))
            previous.ended, previous.chrome_ended = time.monotonic(), event["timestamp"]
        main = self._frames.main
        # A service worker fetches the next document, and what goes with it, before that is shown.
        worker_loader = (worker == "service_worker" and main.next_loader) or main.loader
        sent = HttpRequest(
            id=id,
            hop=previous.hop + 1 if previous and "redirectResponse" in event else 0,
            session=session,
            frame=event.get("frameId", ""),
            loader=worker_loader if worker else event["loaderId"],
            worker=worker,
            type=event.get("type", "Other"),
            request=request,
            started=time.monotonic(),
            wall_time=event["wallTime"],
            chrome_started=event["timestamp"],
        )
        if not sent.is_shared:
            self.last_activity = sent.started
        self._add(sent)

    def _add(self, request: HttpRequest) -> None:
        self.count += 1
        request.number, self._latest[request.id] = self.count, request
        self._requests.append(request)
        if len(self._requests) > MAX_REQUESTS:
            oldest = next((each for each in self._requests if not self._is_lasting(each)), self._requests[1])
            self._requests.remove(oldest)
            if self._latest.get(oldest.id) is oldest:
                del self._latest[oldest.id]

    def _is_lasting(self, request: HttpRequest) -> bool:
        """The document's own request and its open sockets and streams stay listed, however much comes after them."""
        loader = self._frames.main.loader
        return request.id == loader or (
            request.type in ("WebSocket", "EventSource")
            and request.ended is None
            and request.loader == loader
        )

    def _on_socket_created(self, session: Session, event: Json, worker: str | None) -> None:
        # Chrome does not say which frame opened a socket, so it goes to the first of its process.
        frame = next((each for each in self._frames if each.session is session), self._frames.main)
        self._add(
            HttpRequest(
                id=event["requestId"],
                session=session,
                frame=frame.id,
                loader=frame.loader,
                worker=worker,
                type="WebSocket",
                request={"url": event["url"], "method": "GET"},
                started=time.monotonic(),
                wall_time=time.time(),
                chrome_started=0,
                socket=SocketStatus(),
            )
        )

    def _on_socket_event(self, name: str, event: Json) -> None:
        request = self._latest.get(event["requestId"])
        if not request or not (socket := request.socket):
            return
        request.chrome_started = request.chrome_started or event["timestamp"]
        if name == "Network.webSocketWillSendHandshakeRequest":
            request.request["headers"] = event["request"]["headers"]
        elif name == "Network.webSocketHandshakeResponseReceived":
            request.response, request.responded, socket.state = event["response"], time.monotonic(), "open"
        elif name == "Network.webSocketFrameError":
            request.error = event["errorMessage"] or "failed"
        elif name == "Network.webSocketClosed":
            request.ended, request.chrome_ended, socket.state = time.monotonic(), event["timestamp"], "closed"
        else:
            socket.frames_sent += name == "Network.webSocketFrameSent"
            socket.frames_received += name == "Network.webSocketFrameReceived"
            payload = event["response"]["payloadData"]
            is_base64 = event["response"]["opcode"] == _BINARY_FRAME
            request.size += len(payload.rstrip("=")) * 3 // 4 if is_base64 else len(payload.encode())
            request.decoded_size = request.size
            request.message_count += 1
            direction: Direction = "sent" if name == "Network.webSocketFrameSent" else "received"
            self.messages.add(
                StreamMessage(
                    request.number, request.message_count, direction, payload, is_base64, event["timestamp"]
                )
            )

    def _on_server_event(self, event: Json) -> None:
        if request := self._latest.get(event["requestId"]):
            request.message_count += 1
            self.messages.add(
                StreamMessage(
                    request.number,
                    request.message_count,
                    "received",
                    event["data"],
                    time=event["timestamp"],
                    event=event["eventName"],
                    event_id=event["eventId"],
                )
            )

    def _on_response(self, session: Session, event: Json) -> None:
        if request := self._latest.get(event["requestId"]):
            request.response, request.session = event["response"], session
            request.responded = time.monotonic()

    def _on_extra_info(self, event: Json, response: bool) -> None:
        info = {"headers": event["headers"], "statusCode": event.get("statusCode")}
        self._wire_info.setdefault((event["requestId"], response), []).append(info)
        if len(self._wire_info) > 2 * MAX_REQUESTS:
            del self._wire_info[next(iter(self._wire_info))]

    def _on_data(self, event: Json) -> None:
        if request := self._latest.get(event["requestId"]):
            request.decoded_size += event["dataLength"]

    def _on_loading_ended(self, event: Json) -> None:
        if request := self._latest.get(event["requestId"]):
            request.ended = time.monotonic()
            if not request.is_shared:
                self.last_activity = request.ended
            request.chrome_ended = event["timestamp"]
            request.size = int(event.get("encodedDataLength", 0))
            request.error = event.get("errorText")
            request.canceled = event.get("canceled", False)
            request.blocked_by_cors = (
                event.get("corsErrorStatus", {}).get("corsError") in _CORS_RESPONSE_ERRORS
            )
        # Any other failure goes on to commit an error page.
        if event.get("errorText") == "net::ERR_ABORTED":
            self._frames.navigation_ended(event["requestId"])
        self._tab.wake_waiters()
