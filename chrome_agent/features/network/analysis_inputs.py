"""A page's bodies and messages, as inputs for `analyze`."""

from collections.abc import Sequence

from chrome_agent.errors import Failure
from chrome_agent.features.network.messages import carries_messages, read_messages
from chrome_agent.features.network.request_viewer import RequestViewer, find_request
from chrome_agent.page.page import Page


async def read_traffic(
    page: Page, viewer: RequestViewer, references: Sequence[str], direction: str | None
) -> tuple[list[bytes], str]:
    """What each reference, such as 12 or 12.3, stands for, not yet redacted; and the last body's content type."""
    inputs, content_type = [], ""
    for reference in references:
        number, _, nth = reference.lstrip("#").partition(".")
        request = find_request(page, int(number))
        if nth or (carries_messages(request) and (request.socket or direction != "sent")):
            messages = [
                each.data
                for each in (await read_messages(page, [request]))[0]
                if (not nth or each.nth == int(nth)) and direction in (None, each.direction)
            ]
            if not messages:
                raise Failure(
                    "not_found",
                    f"No message is kept for {reference}.",
                    "network messages lists those that are.",
                )
            inputs += messages
        elif direction == "sent":
            if (sent := await viewer.raw_request_body(request)) is None:
                raise Failure(
                    "not_found", f"Request {number} has no body.", "Leave out direction for its response."
                )
            inputs.append(sent)
            content_type = viewer.request_content_type(request)
        else:
            body = await viewer.raw_response_body(request)
            if body.binary is None:
                raise Failure(
                    "not_found",
                    f"The response to request {number} cannot be read: {body.missing}.",
                    "Have the page make the request again, or save its URL with download.",
                )
            inputs.append(body.binary)
            content_type = request.response_header("content-type") or ""
    return inputs, content_type
