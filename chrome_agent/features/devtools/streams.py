"""Reading one of Chrome's IO streams."""

import base64

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure


async def read_stream(session: Session, handle: str, limit: int) -> bytes:
    data = bytearray()
    try:
        while len(data) <= limit:
            chunk = await session.send("IO.read", handle=handle, size=1 << 20)
            data += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            if chunk["eof"]:
                return bytes(data)
    finally:
        session.send("IO.close", handle=handle)
    raise Failure("too_large", f"It is over {limit >> 20} MiB.", "Record for a shorter time.")
