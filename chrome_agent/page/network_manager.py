"""The page's requests as the Network domain reports them, in a bounded buffer."""

import asyncio
import time
from collections.abc import Iterator

import msgspec

from chrome_agent.cdp.connection import Session
from chrome_agent.page.frame_manager import FrameManager
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json

LIMIT = 1000
_BODIES = {"maxTotalBufferSize": 32 << 20, "maxResourceBufferSize": 8 << 20, "maxPostDataSize": 64 << 10}
_WITHHELD = (
    *("MissingAllowOriginHeader", "MultipleAllowOriginValues", "InvalidAllowOriginValue"),
    *("AllowOriginMismatch", "WildcardOriginNotAllowed", "InvalidAllowCredentials"),
)


class HttpRequest(msgspec.Struct, kw_only=True, eq=False):
    """One request. Each hop of a redirect is its own, under the same id."""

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
    decoded: int = 0
    # The server answered, and CORS kept that from the page.
    withheld: bool = False
    error: str | None = None
    canceled: bool = False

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
    def mime(self) -> str:
        return str((self.response or {}).get("mimeType", ""))

    @property
    def arrived(self) -> bool:
        """Chrome reports no end for a fetch until the page reads its body, even if all of that has come."""
        headers = {name.lower(): value for name, value in (self.response or {}).get("headers", {}).items()}
        return self.ended is not None or headers.get("content-length") == str(self.decoded)

    @property
    def duration_ms(self) -> float | None:
        return None if self.chrome_ended is None else max(0, self.chrome_ended - self.chrome_started) * 1000


class NetworkManager:
    def __init__(self, tab: Tab, frames: FrameManager) -> None:
        self._tab = tab
        self._frames = frames
        self._exchanges: list[HttpRequest] = []
        self._latest: dict[str, HttpRequest] = {}
        # Headers as they crossed the wire, cookies included, by (id, is a response). They may come first.
        self._wire: dict[tuple[str, bool], list[Json]] = {}
        self.count = 0
        self.last_activity = 0.0

    def __iter__(self) -> Iterator[HttpRequest]:
        return iter(self._exchanges)

    def get(self, id: str) -> HttpRequest | None:
        """A document's request has its loader's id."""
        return self._latest.get(id)

    def since(self, moment: float) -> list[HttpRequest]:
        start = len(self._exchanges)
        while start and self._exchanges[start - 1].started >= moment:
            start -= 1
        return self._exchanges[start:]

    def current(self) -> list[HttpRequest]:
        """Those of the documents now shown."""
        loaders = {frame.loader for frame in self._frames}
        return [each for each in self._exchanges if each.loader in loaders]

    def headers(self, exchange: HttpRequest, *, response: bool) -> list[tuple[str, str]]:
        seen = self._wire.get((exchange.id, response), [])
        told = (exchange.response or {}) if response else exchange.request
        # A hop that never reached the network has no entry, and the rest cannot then be told apart.
        whole = len(seen) == self._latest.get(exchange.id, exchange).hop + 1
        headers = seen[exchange.hop]["headers"] if whole else told.get("headers", {})
        return [(name, value) for name, values in headers.items() for value in values.split("\n")]

    def wire_status(self, exchange: HttpRequest) -> int | None:
        """Known even when the response is withheld. Chrome may tell it before or after all else."""
        answers = self._wire.get((exchange.id, True))
        return int(answers[-1]["statusCode"]) if answers else None

    def in_flight(self) -> list[HttpRequest]:
        """Open requests of the documents now shown. Streams that never end are left out."""
        loaders = {loader for frame in self._frames for loader in (frame.loader, frame.next_loader)}
        return [
            each
            for each in self._exchanges
            if each.ended is None
            and each.loader in loaders
            and each.type not in ("EventSource", "Media", "Ping")
        ]

    def attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        session.on("Network.requestWillBeSent", lambda event: self._sent(session, event))
        session.on("Network.responseReceived", lambda event: self._answered(session, event))
        session.on("Network.requestWillBeSentExtraInfo", lambda event: self._on_wire(event, False))
        session.on("Network.responseReceivedExtraInfo", lambda event: self._on_wire(event, True))
        session.on("Network.dataReceived", self._received)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        return [session.send("Network.enable", **_BODIES)]

    def _sent(self, session: Session, event: Json) -> None:
        id, request = event["requestId"], event["request"]
        if request["url"].startswith("data:"):
            return
        if (hop := self._latest.get(id)) and "redirectResponse" in event:
            hop.response = event["redirectResponse"]
            hop.size = int(event["redirectResponse"].get("encodedDataLength", 0))
            hop.ended, hop.chrome_ended = time.monotonic(), event["timestamp"]
        self.last_activity = time.monotonic()
        self.count += 1
        self._latest[id] = HttpRequest(
            id=id,
            number=self.count,
            hop=hop.hop + 1 if hop and "redirectResponse" in event else 0,
            session=session,
            frame=event.get("frameId", ""),
            loader=event["loaderId"],
            type=event.get("type", "Other"),
            request=request,
            started=self.last_activity,
            wall_time=event["wallTime"],
            chrome_started=event["timestamp"],
        )
        self._exchanges.append(self._latest[id])
        if len(self._exchanges) > LIMIT:
            oldest = self._exchanges.pop(1 if self._exchanges[0].id == self._frames.main.loader else 0)
            if self._latest.get(oldest.id) is oldest:
                del self._latest[oldest.id]

    def _answered(self, session: Session, event: Json) -> None:
        if exchange := self._latest.get(event["requestId"]):
            exchange.response, exchange.session = event["response"], session

    def _on_wire(self, event: Json, response: bool) -> None:
        kept = {"headers": event["headers"], "statusCode": event.get("statusCode")}
        self._wire.setdefault((event["requestId"], response), []).append(kept)
        if len(self._wire) > 2 * LIMIT:
            del self._wire[next(iter(self._wire))]

    def _received(self, event: Json) -> None:
        if exchange := self._latest.get(event["requestId"]):
            exchange.decoded += event["dataLength"]

    def _ended(self, event: Json) -> None:
        if exchange := self._latest.get(event["requestId"]):
            exchange.ended = self.last_activity = time.monotonic()
            exchange.chrome_ended = event["timestamp"]
            exchange.size = int(event.get("encodedDataLength", 0))
            exchange.error = event.get("errorText")
            exchange.canceled = event.get("canceled", False)
            exchange.withheld = event.get("corsErrorStatus", {}).get("corsError") in _WITHHELD
        # Any other failure goes on to commit an error page.
        if event.get("errorText") == "net::ERR_ABORTED":
            self._frames.navigation_ended(event["requestId"])
        self._tab.wake_waiters()
