"""Requests as they may be shown: their bodies fetched, and credentials and secrets taken out."""

from contextlib import suppress
from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError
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
        self._header_tokens = Secrets()
        if not show_credentials:
            self._header_tokens.add(
                value
                for http_request in page.network
                for is_response in (False, True)
                for header in page.network.headers(http_request, response=is_response)
                for value in credentials.tokens_in(*header)
            )

    def _scrub(self, text: str) -> str:
        """Hide secrets, and tokens from the headers wherever else they appear."""
        return self._header_tokens.scrub(self._page.secrets.scrub(text))

    def url(self, url: str) -> str:
        return self._scrub(url if self._show_credentials else credentials.redact_url(url))

    def headers(self, http_request: HttpRequest, *, response: bool) -> list[tuple[str, str]]:
        return [
            (
                self._page.secrets.scrub(name),
                self._scrub(value if self._show_credentials else credentials.redact_header(name, value)),
            )
            for name, value in self._page.network.headers(http_request, response=response)
        ]

    def request_content_type(self, http_request: HttpRequest) -> str:
        headers = http_request.request.get("headers", {})
        return next((str(value) for name, value in headers.items() if name.lower() == "content-type"), "")

    async def request_body(self, http_request: HttpRequest) -> str | None:
        text = http_request.request.get("postData")
        if text is None and http_request.request.get("hasPostData"):
            with suppress(CdpError):
                result = await http_request.session.send(
                    "Network.getRequestPostData", requestId=http_request.id
                )
                text = None if result.get("base64Encoded") else result["postData"]
        return None if text is None else self._scrub_body(text, self.request_content_type(http_request))

    async def response_body(self, http_request: HttpRequest) -> Body:
        if http_request.id and self._page.network.get(http_request.id) is not http_request:
            return Body(missing="it was a redirect")
        if http_request.socket:
            return Body(missing="a socket's frames are not kept")
        if not http_request.response:
            return Body(missing="there is no response")
        try:
            data = await http_request.body()
        except CdpError:
            return Body(missing="Chrome does not have it")
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return Body(text=self._scrub_body(data.decode(), http_request.mime))
        return Body(binary=data)

    def _scrub_body(self, text: str, mime: str) -> str:
        return self._scrub(text if self._show_credentials else credentials.redact_body(text, mime))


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
