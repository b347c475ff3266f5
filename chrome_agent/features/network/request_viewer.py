"""Requests as they may be shown: their bodies fetched, and credentials and secrets taken out."""

import base64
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
    """One of the three is set."""

    text: str | None = None
    binary: bytes | None = None
    missing: str | None = None


class RequestViewer:
    """Typed secrets are always taken out; credentials unless `revealing`."""

    def __init__(self, page: Page, *, revealing: bool) -> None:
        self._page, self._show_credentials = page, revealing
        self._header_tokens = Secrets()
        if not revealing:
            self._header_tokens.add(
                value
                for exchange in page.network
                for side in (False, True)
                for header in page.network.headers(exchange, response=side)
                for value in credentials.tokens_in(*header)
            )

    def _scrub(self, text: str) -> str:
        """A token from a header is hidden wherever else it turns up."""
        return self._header_tokens.scrub(self._page.secrets.scrub(text))

    def url(self, url: str) -> str:
        return self._scrub(url if self._show_credentials else credentials.hide_url(url))

    def headers(self, exchange: HttpRequest, *, response: bool) -> list[tuple[str, str]]:
        return [
            (name, self._scrub(value if self._show_credentials else credentials.hide_header(name, value)))
            for name, value in self._page.network.headers(exchange, response=response)
        ]

    def request_content_type(self, exchange: HttpRequest) -> str:
        headers = exchange.request.get("headers", {})
        return next((str(value) for name, value in headers.items() if name.lower() == "content-type"), "")

    async def request_body(self, exchange: HttpRequest) -> str | None:
        text = exchange.request.get("postData")
        if text is None and exchange.request.get("hasPostData"):
            with suppress(CdpError):
                answer = await exchange.session.send("Network.getRequestPostData", requestId=exchange.id)
                text = None if answer.get("base64Encoded") else answer["postData"]
        return None if text is None else self._scrub_body(text, self.request_content_type(exchange))

    async def response_body(self, exchange: HttpRequest) -> Body:
        if exchange.id and self._page.network.get(exchange.id) is not exchange:
            return Body(missing="it was a redirect")
        if not exchange.response:
            return Body(missing="there is no response")
        session = exchange.session
        try:
            if exchange.ended is None:
                answer = await session.send("Network.streamResourceContent", requestId=exchange.id)
                data = base64.b64decode(answer["bufferedData"])
            else:
                answer = await session.send("Network.getResponseBody", requestId=exchange.id)
                if not answer["base64Encoded"]:
                    return Body(text=self._scrub_body(answer["body"], exchange.mime))
                data = base64.b64decode(answer["body"])
        except CdpError:
            return Body(missing="Chrome does not have it")
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return Body(text=self._scrub_body(data.decode(), exchange.mime))
        return Body(binary=data)

    def _scrub_body(self, text: str, mime: str) -> str:
        return self._scrub(text if self._show_credentials else credentials.hide_body(text, mime))


async def missed_requests(page: Page) -> list[HttpRequest] | None:
    """What a document requested before this engine was listening, from its resource timings.

    These have no id, method or headers. None when it was heard from the start.
    """
    main = page.frames.main
    if page.network.get(main.loader) or not main.url.startswith("http"):
        return None
    heard = page.network.current()
    # Wall clocks of two processes, so only roughly comparable.
    first = min((each.wall_time for each in heard), default=float("inf")) - 0.002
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
        for entry in await (await main.document()).call("network/timings")
        if entry["began"] < first
    ]
