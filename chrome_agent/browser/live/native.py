"""Chrome's Native Messaging format: a length in the machine's byte order, then JSON."""

import struct
from collections.abc import Iterator
from typing import Any

import orjson

LENGTH = struct.Struct("=I")
# Chrome closes the port on a longer message from the host.
LIMIT = 1 << 20
# Characters, each of which takes at most six bytes as JSON.
_PIECE = (LIMIT - 100) // 6


def frame(message: dict[str, Any]) -> bytes:
    data = orjson.dumps(message)
    return LENGTH.pack(len(data)) + data


def frames(client: int, text: str) -> Iterator[bytes]:
    """One agent's message, in pieces that Chrome accepts."""
    for start in range(0, len(text), _PIECE):
        end = start + _PIECE
        yield frame({"client": client, "text": text[start:end], "more": end < len(text)})
