"""Requests as they may be shown: their bodies fetched, and credentials and secrets taken out."""

import base64
from contextlib import suppress
from typing import NamedTuple

from chrome_agent.analysis.redaction import TrafficRedactor
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.page import Page
from chrome_agent.secrets import credentials
from chrome_agent.secrets.redaction import Secrets

_RESOURCE_TYPES = {
    "navigation": "Document",
    "iframe": "Document",
    "script": "Script",
    "img": "Image",
    "link": "Stylesheet",
    "fetch": "Fetch",
    "xmlhttprequest": "XHR",
    "beacon": "Ping",
}


class Body(NamedTuple):
    """A response body. Exactly one field is set; `missing` says why there is none."""

    text: str | None = None
    binary: bytes | None = None
    missing: str | None = None


class RequestViewer:
    """Always hides typed secrets, and hides credentials too unless `show_credentials` is set."""

    def __init__(self, page: Page, *, show_credentials: bool) -> None:
        self._page, self._show_credentials = page, show_credentials
        header_tokens = Secrets()
        # Hides secrets, and tokens from the headers wherever else they appear.
        self.redactor = TrafficRedactor((page.secrets, header_tokens), not show_credentials)
        if not show_credentials:
            header_tokens.add(
                value
                for http_request in page.network
                for is_response in (False, True)
                for header in page.network.headers(http_request, response=is_response)
                for value in credentials.tokens_in(*header)
            )

    def url(self, url: str) -> str:
        return self.redactor.scrub(url if self._show_credentials else credentials.redact_url(url))

    def headers(self, http_request: HttpRequest, *, response: bool) -> list[tuple[str, str]]:
        return [
            (
                self._page.secrets.scrub(name),
                self.redactor.scrub(
                    value if self._show_credentials else credentials.redact_header(name, value)
                ),
            )
            for name, value in self._page.network.headers(http_request, response=response)
        ]

    def request_content_type(self, http_request: HttpRequest) -> str:
        headers = http_request.request.get("headers", {})
        return next((str(value) for name, value in headers.items() if name.lower() == "content-type"), "")

    def raw_request_headers(self, http_request: HttpRequest) -> dict[str, str]:
        """Not redacted, and with names in lower case."""
        return {
            name.lower(): value for name, value in self._page.network.headers(http_request, response=False)
        }

    async def raw_request_body(self, http_request: HttpRequest) -> bytes | None:
        """Not redacted. Chrome leaves out the content of an uploaded file."""
        if not http_request.request.get("hasPostData"):
            return None
        entries = http_request.request.get("postDataEntries")
        if entries and all("bytes" in each for each in entries):
            return b"".join(base64.b64decode(each["bytes"]) for each in entries)
        with suppress(CdpError):
            result = await http_request.session.send("Network.getRequestPostData", requestId=http_request.id)
            text: str = result["postData"]
            return base64.b64decode(text) if result.get("base64Encoded") else text.encode()
        return None

    async def raw_response_body(self, http_request: HttpRequest) -> Body:
        """Not redacted, and as `binary` even if it is text."""
        if http_request.id and self._page.network.get(http_request.id) is not http_request:
            return Body(missing="it was a redirect")
        if http_request.type in ("WebSocket", "EventSource"):
            return Body(missing="network messages has what it carried")
        if not http_request.response:
            return Body(missing="there is no response")
        try:
            data = await http_request.body()
        except CdpError:
            return Body(missing="Chrome does not have it")
        # Chrome gives no bytes of a body that was read as a Blob, or that a service worker passed on.
        length = http_request.response_header("content-length") if http_request.method != "HEAD" else None
        if not data and http_request.ended and (http_request.decoded_size or length not in (None, "0")):
            return Body(missing="Chrome did not keep it")
        return Body(binary=data)

    async def request_body(self, http_request: HttpRequest) -> str | None:
        if (data := await self.raw_request_body(http_request)) is None:
            return None
        return self.redactor.text(data.decode(errors="replace"), self.request_content_type(http_request))

    async def response_body(self, http_request: HttpRequest) -> Body:
        body = await self.raw_response_body(http_request)
        with suppress(UnicodeDecodeError):
            if body.binary is not None and b"\0" not in body.binary:
                return Body(text=self.redactor.text(body.binary.decode(), http_request.mime))
        return body if body.binary is None else Body(binary=self.redactor.mask(body.binary))


def find_request(page: Page, number: int) -> HttpRequest:
    for each in page.network:
        if each.number == number:
            return each
    raise Failure("not_found", f"There is no request {number}.", "Run network for the numbers.")


async def missed_requests(page: Page) -> list[HttpRequest] | None:
    """What a document requested before this engine was listening, from its resource timings.

    These requests have no id, method or headers. None if the engine was listening from the start.
    """
    main = page.frames.main
    if page.network.get(main.loader) or not main.url.startswith("http"):
        return None
    recorded = page.network.current_requests()
    # Allow a margin, since the times come from the wall clocks of two processes.
    first = min((each.wall_time for each in recorded), default=float("inf")) - 0.002
    return [
        HttpRequest(
            id="",
            session=main.session,
            frame=main.id,
            loader=main.loader,
            type=_RESOURCE_TYPES.get(entry["initiator"], "Other"),
            request={"url": entry["url"], "method": ""},
            response={"status": entry["status"], "mimeType": entry["mime"]} if entry["status"] else None,
            started=0,
            ended=1,
            wall_time=entry["began"],
            chrome_started=0,
            chrome_ended=entry["seconds"],
            size=entry["size"],
        )
        for entry in await (await main.document()).probe.resource_timings()
        if entry["began"] < first
    ]
