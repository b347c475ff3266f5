"""One direction of an HTTP/2 connection: its frames, its streams and the client's fingerprint."""

from dataclasses import dataclass, field

import hpack
from hyperframe import frame as frames
from hyperframe.exceptions import HyperframeError

from chrome_agent.analysis.grpc import call_status
from chrome_agent.analysis.http1 import BodyDecoder
from chrome_agent.analysis.limits import MAX_BYTES, malformed, too_large
from chrome_agent.analysis.reader import ByteReader
from chrome_agent.analysis.values import group_pairs
from chrome_agent.types import Json

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_MAX_HEADER_BYTES = 1 << 20
_FRAME_NAMES = (  # noqa: SIM905
    "DATA HEADERS PRIORITY RST_STREAM SETTINGS PUSH_PROMISE PING GOAWAY WINDOW_UPDATE CONTINUATION ALTSVC"
).split()
_SETTING_NAMES = {
    1: "HEADER_TABLE_SIZE",
    2: "ENABLE_PUSH",
    3: "MAX_CONCURRENT_STREAMS",
    4: "INITIAL_WINDOW_SIZE",
    5: "MAX_FRAME_SIZE",
    6: "MAX_HEADER_LIST_SIZE",
    8: "ENABLE_CONNECT_PROTOCOL",
    9: "NO_RFC7540_PRIORITIES",
}
_DETAILS = ("window_increment", "error_code", "last_stream_id", "promised_stream_id")

Headers = list[tuple[str, str]]


@dataclass
class _Http2Stream:
    blocks: list[Headers] = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    ended: bool = False


class _HpackDecoder:
    def __init__(self) -> None:
        self._decoder = hpack.Decoder(_MAX_HEADER_BYTES)
        # The limit was set by the other side, whose settings are not in the input.
        self._decoder.max_allowed_table_size = _MAX_HEADER_BYTES
        self._budget = MAX_BYTES

    def decode(self, block: bytes, offset: int) -> Headers:
        try:
            pairs = list(self._decoder.decode(block, raw=True))
        except hpack.HPACKError as error:
            raise malformed(
                "HPACK",
                offset,
                f"a header block ({error})",
                "Headers refer to earlier ones, so give one direction of the connection, from its start.",
            ) from None
        self._budget -= sum(len(name) + len(value) + 32 for name, value in pairs)
        if self._budget < 0:
            raise too_large("What the headers decompress to")
        return [(_text(name), _text(value)) for name, value in pairs]


def _text(value: bytes | str) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


def parse_hpack(block: bytes) -> Json:
    return {"headers": group_pairs(_HpackDecoder().decode(block, 0))}


def parse_http2(data: bytes) -> Json:
    is_client = data.startswith(_PREFACE)
    reader = ByteReader(data, "HTTP/2", len(_PREFACE) * is_client)
    decoder, block = _HpackDecoder(), bytearray()
    streams: dict[int, _Http2Stream] = {}
    listed: list[Json] = []
    # The frames before the first request, and the stream whose header block is still open.
    opening: list[frames.Frame] = []
    open_stream: int | None = None
    while reader.remaining:
        offset = reader.offset
        frame = _read_frame(reader)
        listed.append(_describe_frame(frame, offset, reader.offset - offset - 9))
        if isinstance(frame, frames.ContinuationFrame) != (open_stream is not None):
            raise reader.error(f"{'no' if open_stream is None else 'a'} CONTINUATION frame", offset)
        if isinstance(frame, frames.DataFrame):
            streams.setdefault(frame.stream_id, _Http2Stream()).body += frame.data
        elif isinstance(frame, frames.HeadersFrame | frames.PushPromiseFrame | frames.ContinuationFrame):
            if open_stream is None:
                open_stream = (
                    frame.promised_stream_id
                    if isinstance(frame, frames.PushPromiseFrame)
                    else frame.stream_id
                )
            stream = streams.setdefault(open_stream, _Http2Stream())
            block += frame.data
            if "END_HEADERS" in frame.flags:
                stream.blocks.append(decoder.decode(bytes(block), offset))
                block, open_stream = bytearray(), None
        elif not streams:
            opening.append(frame)
        if "END_STREAM" in frame.flags:
            streams[frame.stream_id].ended = True
    if open_stream is not None:
        raise reader.error("a CONTINUATION frame")
    bodies = BodyDecoder()
    first_headers = next((each.blocks[0] for each in streams.values() if each.blocks), [])
    return ({"fingerprint": _fingerprint(opening, first_headers)} if is_client else {}) | {
        "streams": [_describe_stream(number, stream, bodies) for number, stream in streams.items()],
        "frames": listed,
    }


def _read_frame(reader: ByteReader) -> frames.Frame:
    offset = reader.offset
    try:
        frame, size = frames.Frame.parse_frame_header(memoryview(reader.take(9, "a frame's header")))
        frame.parse_body(memoryview(reader.take(size, "a frame")))
    except HyperframeError as error:
        raise reader.error(f"a frame ({error})", offset) from None
    return frame


def _describe_frame(frame: frames.Frame, offset: int, size: int) -> Json:
    number = frame.type or 0
    name = _FRAME_NAMES[number] if number < len(_FRAME_NAMES) else f"0x{number:02x}"
    entry: Json = {"offset": offset, "type": name, "stream": frame.stream_id, "size": size}
    if frame.flags:
        entry["flags"] = " ".join(sorted(frame.flags))
    if isinstance(frame, frames.SettingsFrame) and frame.settings:
        entry["settings"] = {
            _SETTING_NAMES.get(key, str(key)): value for key, value in frame.settings.items()
        }
    if isinstance(frame, frames.Priority) and (name == "PRIORITY" or "PRIORITY" in frame.flags):
        entry |= {
            "depends_on": frame.depends_on,
            "weight": frame.stream_weight + 1,
            "exclusive": frame.exclusive,
        }
    return entry | {key: getattr(frame, key) for key in _DETAILS if hasattr(frame, key)}


def _describe_stream(number: int, stream: _Http2Stream, bodies: BodyDecoder) -> Json:
    # Only trailers have no pseudo-header. Of the other blocks, the last is the final response or the request.
    heads = [block for block in stream.blocks if block and block[0][0].startswith(":")]
    trailers = [
        pair for block in stream.blocks if block and not block[0][0].startswith(":") for pair in block
    ]
    headers = heads[-1] if heads else []
    optional = {
        "earlier_headers": [group_pairs(block) for block in heads[:-1]],
        "headers": group_pairs(headers),
        "body": stream.body and bodies.describe(bytes(stream.body), headers),
        "trailers": group_pairs(trailers),
        "grpc_status": call_status(dict(headers + trailers)),
    }
    return {"stream": number, "ended": stream.ended} | {
        key: value for key, value in optional.items() if value
    }


def _fingerprint(opening: list[frames.Frame], headers: Headers) -> str:
    """Akamai's form: settings, window update, priority frames and the order of pseudo-headers."""
    settings = next((each.settings for each in opening if isinstance(each, frames.SettingsFrame)), {})
    window = next(
        (each.window_increment for each in opening if isinstance(each, frames.WindowUpdateFrame)), "00"
    )
    priorities = ",".join(
        f"{each.stream_id}:{int(each.exclusive)}:{each.depends_on}:{each.stream_weight + 1}"
        for each in opening
        if isinstance(each, frames.PriorityFrame)
    )
    order = ",".join(name[1:2] for name, _ in headers if name.startswith(":"))
    return (
        f"{';'.join(f'{key}:{value}' for key, value in settings.items())}|{window}|{priorities or 0}|{order}"
    )
