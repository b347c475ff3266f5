"""HTTP/1 requests or responses, as one side of a connection sent them."""

import re

import h11

from chrome_agent.analysis.bodies import describe_body
from chrome_agent.analysis.encodings import undo_content_encoding
from chrome_agent.analysis.limits import MAX_BYTES, malformed
from chrome_agent.analysis.values import group_pairs, text_or_hex
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_MAX_HEAD_BYTES = 1 << 20
_PIECE = 4096
_BLANK_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


class BodyDecoder:
    """Decodes the bodies of one capture, which share the limit on decompression."""

    def __init__(self) -> None:
        self._budget = MAX_BYTES

    def describe(self, body: bytes, headers: list[tuple[str, str]]) -> Json:
        by_name = {name.lower(): value for name, value in headers}
        try:
            body = undo_content_encoding(body, by_name.get("content-encoding", ""), self._budget)
        except Failure as failure:
            if failure.code == "too_large":
                raise
            return {"size": len(body), "data": text_or_hex(body), "problem": failure.error}
        described = describe_body(body, by_name.get("content-type", ""), self._budget)
        frames = described["data"]["messages"] if described.get("format", "").startswith("grpc") else []
        self._budget -= max(len(body), sum(each["size"] for each in frames))
        return described


def parse_http(data: bytes) -> Json:
    if not re.search(rb"\n\r?\n", data):
        # Headers that were copied by hand seldom have the empty line that ends them.
        data = data.rstrip(b"\r\n") + b"\r\n\r\n"
    messages, offset, bodies = [], 0, BodyDecoder()
    while (blank := _BLANK_LINES.match(data, offset)) and blank.end() < len(data):
        message, offset = _read_message(data, blank.end(), bodies)
        messages.append(message)
        if message.get("status") == 101:
            return {"messages": messages, "bytes_after_upgrade": len(data) - offset}
    if not messages:
        raise malformed("HTTP/1", 0, "a request line or a status line")
    return {"messages": messages}


def _read_message(data: bytes, start: int, bodies: BodyDecoder) -> tuple[Json, int]:
    """The message at `start`, and where it ends."""
    is_response = data.startswith(b"HTTP/", start)
    connection = h11.Connection(h11.CLIENT if is_response else h11.SERVER, _MAX_HEAD_BYTES)
    if is_response:
        # h11 reads a response only after a request, and a 101 only after one that offers an upgrade.
        connection.send(h11.Request(method="GET", target="/", headers=[("Host", "-"), ("Upgrade", "-")]))
        connection.send(h11.EndOfMessage())
    message: Json = {"offset": start}
    headers: list[tuple[str, str]] = []
    body, fed = bytearray(), start
    while True:
        position, ended = fed - len(connection.trailing_data[0]), connection.trailing_data[1]
        try:
            event = connection.next_event()
        except h11.RemoteProtocolError as error:
            if ended and "headers" in message:
                message["problem"] = f"The input ends inside the body: {error}."
                break
            expected = "a chunk of the body" if "headers" in message else "a start line and headers"
            raise malformed("HTTP/1", position, f"{expected} ({str(error)[:200]})") from None
        if event is h11.NEED_DATA:
            piece = data[fed : fed + _PIECE]
            connection.receive_data(piece)
            fed += len(piece)
        elif isinstance(event, h11.Data):
            body += event.data
        elif isinstance(event, h11.Request | h11.Response | h11.InformationalResponse):
            if isinstance(event, h11.Request):
                message |= {"method": event.method.decode(), "target": event.target.decode("latin-1")}
            else:
                message |= {"status": event.status_code, "reason": event.reason.decode("latin-1")}
            headers = _header_pairs(event.headers.raw_items())
            message |= {"version": event.http_version.decode(), "headers": group_pairs(headers)}
            if isinstance(event, h11.InformationalResponse):
                break
        else:
            if isinstance(event, h11.EndOfMessage) and event.headers:
                message["trailers"] = group_pairs(_header_pairs(event.headers.raw_items()))
            break
    if body:
        message["body"] = bodies.describe(bytes(body), headers)
    return message, len(data) if "problem" in message else fed - len(connection.trailing_data[0])


def _header_pairs(headers: list[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    return [(name.decode(), value.decode(errors="replace")) for name, value in headers]
