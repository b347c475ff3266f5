"""Reading one of Chrome's IO streams."""

import base64

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure


async def read_stream(session: Session, handle: str, limit: int) -> bytes:
    data = bytearray()
    try:
        while len(data) <= limit:
            piece = await session.send("IO.read", handle=handle, size=1 << 20)
            data += base64.b64decode(piece["data"]) if piece.get("base64Encoded") else piece["data"].encode()
            if piece["eof"]:
                return bytes(data)
    finally:
        session.send("IO.close", handle=handle)
    raise Failure("too_large", f"It is over {limit >> 20} MiB.", "Record for a shorter time.")
