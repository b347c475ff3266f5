"""The messages that requests have carried: a socket's frames, and server-sent events."""

from collections.abc import Sequence
from contextlib import suppress

from chrome_agent.cdp.connection import CdpError
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.page import Page
from chrome_agent.page.stream_messages import StreamMessage


def carries_messages(http_request: HttpRequest) -> bool:
    return http_request.type in ("WebSocket", "EventSource") or http_request.mime == "text/event-stream"


async def read_messages(page: Page, http_requests: Sequence[HttpRequest]) -> tuple[list[StreamMessage], int]:
    """The messages in the order that they came, and how many more the buffer no longer holds."""
    from chrome_agent.analysis.event_stream import parse_events

    by_number = {each.number: each for each in http_requests}
    messages = [each for each in page.network.messages if each.request in by_number]
    dropped = sum(each.message_count for each in http_requests) - len(messages)
    for each in filter(carries_messages, http_requests):
        # Chrome reports the events of an EventSource, but not those of a stream that is read with fetch.
        if each.type not in ("WebSocket", "EventSource"):
            with suppress(CdpError):
                messages += [
                    StreamMessage(each.number, nth, "received", data, event=event, event_id=id)
                    for nth, (event, id, data) in enumerate(parse_events(await each.body()), 1)
                ]
    # Those have no time of their own, so they go where their request began.
    return sorted(messages, key=lambda each: each.time or by_number[each.request].chrome_started), dropped
