"""The length-prefixed frames of gRPC and gRPC-web. This module works without the `analyze` extra."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from chrome_agent.analysis.encodings import decode_chain, encode_chain, from_base64
from chrome_agent.analysis.limits import MAX_BYTES
from chrome_agent.analysis.protobuf import decode_raw
from chrome_agent.analysis.reader import ByteReader
from chrome_agent.analysis.values import text_or_hex
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_COMPRESSED, _TRAILERS = 0x01, 0x80
_MAX_TRAILER_BYTES = 1 << 20
_STATUS_NAMES = (  # noqa: SIM905
    "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED "
    "RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS "
    "UNAUTHENTICATED"
).split()


class GrpcFrame(NamedTuple):
    offset: int
    flags: int
    payload: bytes


def split_frames(data: bytes) -> list[GrpcFrame]:
    reader, frames = ByteReader(data, "gRPC"), []
    while reader.remaining:
        offset, flags = reader.offset, reader.byte("flags")
        if flags & ~(_COMPRESSED | _TRAILERS):
            raise reader.error(f"a frame's flags (00, 01, 80 or 81), found {flags:02x}", offset)
        size = int.from_bytes(reader.take(4, "a frame's length"))
        frames.append(GrpcFrame(offset, flags, reader.take(size, "a frame")))
    return frames


def build_frames(
    messages: Iterable[bytes], compression: str | None = None, status: int | None = None
) -> bytes:
    """A body with a frame for each message. A `status` adds the trailers of a gRPC-web response."""
    frames = [
        (_COMPRESSED, encode_chain(message, compression)) if compression else (0, message)
        for message in messages
    ]
    if status is not None:
        frames.append((_TRAILERS, b"grpc-status: %d\r\n" % status))
    return b"".join(bytes([flags]) + len(payload).to_bytes(4) + payload for flags, payload in frames)


def read_frames(data: bytes, compression: str | None = None, limit: int = MAX_BYTES) -> list[GrpcFrame]:
    """The frames of a binary body or of gRPC-web's text form, decompressed."""
    return _decompress(split_frames(_as_binary(data)), compression, limit)


def _as_binary(data: bytes) -> bytes:
    # No frame's flags are a base64 character.
    return from_base64(data) if re.match(rb"\s*[Ag]", data) else data


def _decompress(framed: list[GrpcFrame], compression: str | None, limit: int) -> list[GrpcFrame]:
    frames = []
    for frame in framed:
        if frame.flags & _COMPRESSED:
            by_signature = {b"\x1f": "gzip", b"\x28": "zstd"}.get(frame.payload[:1], "deflate")
            frame = frame._replace(payload=decode_chain(frame.payload, compression or by_signature, limit))
            limit -= len(frame.payload)
        frames.append(frame)
    return frames


def messages_of(frames: list[GrpcFrame]) -> list[bytes]:
    return [frame.payload for frame in frames if not frame.flags & _TRAILERS]


def trailers_of(frames: list[GrpcFrame]) -> dict[str, str]:
    lines = (line for frame in frames if frame.flags & _TRAILERS for line in frame.payload.splitlines())
    pairs = (line.decode(errors="replace").partition(":") for line in lines if line)
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def call_status(trailers: dict[str, str]) -> Json | None:
    """The status in a call's trailers, or in the lower-case headers of a response that has no body."""
    if not re.fullmatch(r"[0-9]{1,9}", text := trailers.get("grpc-status", "")):
        return None
    code = int(text)
    status: Json = {"code": code, "name": _STATUS_NAMES[code] if code < len(_STATUS_NAMES) else "UNKNOWN"}
    if message := trailers.get("grpc-message"):
        status["message"] = unquote(message)
    return status


def call_failure(headers: dict[str, str], body: bytes) -> str | None:
    """Why a gRPC-web call failed, by its lower-case response headers or its trailers. None unless they say it did."""
    status = call_status(headers)
    if status is None:
        with suppress(Failure):
            # Messages are not decompressed, since only the trailers matter.
            trailers = [each for each in split_frames(_as_binary(body)) if each.flags & _TRAILERS]
            status = call_status(trailers_of(_decompress(trailers, None, _MAX_TRAILER_BYTES)))
    if not (status and status["code"]):
        return None
    return f"gRPC status {status['code']} {status['name']}" + (
        f": {status['message']}" if "message" in status else ""
    )


def describe_frames(frames: list[GrpcFrame], decode: Callable[[bytes], Any] = decode_raw) -> Json:
    messages = []
    for offset, flags, payload in frames:
        if flags & _TRAILERS:
            continue
        entry: Json = {"offset": offset, "size": len(payload)} | ({"compressed": True} if flags else {})
        try:
            entry["data"] = decode(payload)
        except Failure as failure:
            entry |= {"data": text_or_hex(payload), "problem": failure.error}
        messages.append(entry)
    trailers = trailers_of(frames)
    optional = {"trailers": trailers, "status": call_status(trailers)}
    return {"messages": messages} | {key: value for key, value in optional.items() if value}
