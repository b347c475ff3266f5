"""Server-sent events, read as the HTML standard reads them."""

import re
from typing import NamedTuple


class ServerSentEvent(NamedTuple):
    event: str
    id: str
    data: str


def parse_events(body: bytes) -> list[ServerSentEvent]:
    """An event that no empty line has ended yet is left out."""
    events, name, last_id, data = [], "", "", list[str]()
    for line in re.split(r"\r\n|[\r\n]", body.decode("utf-8-sig", "replace"))[:-1]:
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            if data:
                events.append(ServerSentEvent(name or "message", last_id, "\n".join(data)))
            name, data = "", []
        elif field == "data":
            data.append(value)
        elif field == "event":
            name = value
        elif field == "id" and "\0" not in value:
            last_id = value
    return events
