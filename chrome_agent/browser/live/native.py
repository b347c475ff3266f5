"""Chrome's Native Messaging format: a length in the machine's byte order, then JSON."""

import struct
from collections.abc import Iterator
from typing import Any

import orjson

LENGTH = struct.Struct("=I")
# Chrome closes the port on a longer message from the host.
MAX_MESSAGE_BYTES = 1 << 20
# A character takes at most six bytes as JSON.
_CHUNK_CHARS = (MAX_MESSAGE_BYTES - 100) // 6


def encode_frame(message: dict[str, Any]) -> bytes:
    data = orjson.dumps(message)
    return LENGTH.pack(len(data)) + data


def encode_chunks(client: int, text: str) -> Iterator[bytes]:
    """One agent's message, in chunks that Chrome accepts."""
    for start in range(0, len(text), _CHUNK_CHARS):
        end = start + _CHUNK_CHARS
        yield encode_frame({"client": client, "text": text[start:end], "more": end < len(text)})
