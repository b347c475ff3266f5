"""Getting the file at a URL, with the browser's cookies, and leaving the page where it is."""

import asyncio
import base64
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from chrome_agent.browser.chrome import Chrome
from chrome_agent.cdp.connection import CdpError, disconnected_error
from chrome_agent.errors import Failure
from chrome_agent.features.downloads import failures
from chrome_agent.features.downloads.saving import DownloadedFile, PartialFile, mime_of
from chrome_agent.features.downloads.state import PageDownloads
from chrome_agent.features.downloads.transfers import Transfer, download_manager
from chrome_agent.page import file_transfer
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Document
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page

# This name sorts first, so that no other interception rule sees a response.
_RULE_NAME = "!download"
_BEGIN_TIMEOUT_S = 5.0
# Time reserved before the deadline, to cancel the download and reply.
REPLY_RESERVE_S = 0.1


async def download_url(page_context: PageCommandContext, address: str, max_bytes: int) -> DownloadedFile:
    document = await page_context.frame.document()
    resolved = await document.probe.resolve_url(address)
    scheme = resolved["url"].partition(":")[0] if resolved else None
    if not resolved or scheme not in ("http", "https", "blob", "data"):
        raise Failure(
            "bad_request", f"Cannot download {address[:200]!r}.", "Give an http, https, blob or data URL."
        )
    if scheme == "data":
        return _save_data_url(resolved["url"], max_bytes)
    if (
        resolved["own"]
        and not document.scripts_disabled
        and (file := await _fetch_in_page(document, resolved["url"], max_bytes))
    ):
        return file
    if scheme == "blob":
        raise failures.download_failure(
            "not_found", "This frame cannot read that blob.", "Use download on what offers it."
        )
    return await _fetch_by_navigating(page_context, resolved["url"], max_bytes)


async def wait_for_transfer(page_context: PageCommandContext, transfer: Transfer) -> DownloadedFile:
    """Wait for a browser download to end. Cancels it if the deadline comes first."""
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(transfer.ended.wait(), max(page_context.time_left - REPLY_RESERVE_S, 0.01))
        if transfer.state != "whole" and await _has_ended(page_context.page.chrome):
            raise disconnected_error()
        if transfer.state == "running":
            raise failures.download_failure(
                "timeout",
                f"Time ran out after {transfer.received} bytes, and the download was cancelled.",
                "Give a longer timeout.",
            )
    finally:
        download_manager(page_context.page.chrome).cancel(transfer, "failed")
    if transfer.state == "too_large":
        raise failures.too_large(transfer.max_bytes or 0)
    if transfer.state == "whole" and transfer.remote_path:
        transfer.info.path = str(await _copy_from_browser(page_context.page, transfer, transfer.remote_path))
    if transfer.info.path is None:
        raise failures.interrupted()
    responses = (
        each.response for each in page_context.page.network if each.url == transfer.url and each.response
    )
    mime = next((response.get("mimeType") for response in reversed(list(responses))), None)
    return DownloadedFile(Path(transfer.info.path), transfer.info.suggested_filename, mime)


async def _has_ended(chrome: Chrome) -> bool:
    """A browser that is going down may first report its downloads as cancelled."""
    with suppress(Failure, CdpError, TimeoutError):
        await asyncio.wait_for(chrome.root.send("Browser.getVersion"), REPLY_RESERVE_S / 2)
    return chrome.connection.closed


async def _copy_from_browser(page: Page, transfer: Transfer, remote_path: str) -> Path:
    with PartialFile(transfer.received) as partial:
        try:
            async for piece in file_transfer.read_browser_file(
                await page.frames.main.document(), remote_path
            ):
                partial.write(piece)
            if partial.bytes_left:
                raise OSError("a part of it is missing")
        except OSError as error:
            raise failures.download_failure(
                "io",
                f"The remote browser saved the file as {remote_path}, but it could not be copied here: {error}.",
                "Fetch it with the provider's own tools, or give download a url on the page's origin.",
            ) from error
        return partial.commit_as(transfer.info.suggested_filename)


def _save_data_url(url: str, max_bytes: int) -> DownloadedFile:
    kind, comma, body = url.removeprefix("data:").partition("#")[0].partition(",")
    try:
        if not comma:
            raise ValueError("no comma")
        data = unquote_to_bytes(body)
        data = base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise Failure("bad_request", "That data URL is malformed.", "Check that it is whole.") from error
    with PartialFile(max_bytes) as partial:
        partial.write(data)
        return partial.commit(url, {"content-type": kind or "text/plain"})


async def _fetch_in_page(document: Document, url: str, max_bytes: int) -> DownloadedFile | None:
    """Fetch from inside the page. None if its content policy forbids that, or the URL redirects to another origin."""
    try:
        response = await document.probe.open_fetch(url)
        if response is None:
            return None
        failures.check_status(url, response["status"])
        length = response["headers"].get("content-length", "")
        if length.isdecimal() and int(length) > max_bytes and "content-encoding" not in response["headers"]:
            raise failures.too_large(max_bytes)
        with PartialFile(max_bytes) as partial:
            while chunk := await document.probe.read_fetch(partial.bytes_left):
                partial.write(base64.b64decode(chunk["data"]))
                if chunk["done"]:
                    return partial.commit(response["url"], response["headers"], document.tab.secrets.scrub)
        raise failures.interrupted()
    finally:
        with suppress(Failure):
            document.probe.close_fetch()


class _AttachmentRewriter:
    """Turns a navigation's response into an attachment, or aborts it, so that it never replaces the page."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.status = 0
        self.error = ""
        self.mime: str | None = None

    async def __call__(self, request: InterceptedRequest) -> None:
        event = request.event
        if "responseStatusCode" not in event and "responseErrorReason" not in event:
            return
        status, raw_headers = event.get("responseStatusCode", 0), event.get("responseHeaders", [])
        headers = {each["name"].lower(): each["value"] for each in raw_headers}
        if event["frameId"] != self._page.frames.main.id or (300 <= status < 400 and "location" in headers):
            request.answer("Fetch.continueRequest")
            return
        self.status, self.error, self.mime = status, event.get("responseErrorReason", ""), mime_of(headers)
        if not failures.has_file(status):
            request.answer("Fetch.failRequest", errorReason="Aborted")
            return
        continue_as_attachment(request)


def continue_as_attachment(request: InterceptedRequest) -> None:
    headers = request.event.get("responseHeaders", [])
    dispositions = [each for each in headers if each["name"].lower() == "content-disposition"]
    parameters = dispositions[-1]["value"].partition(";")[2] if dispositions else ""
    request.answer(
        "Fetch.continueResponse",
        responseCode=request.event["responseStatusCode"],
        responseHeaders=[
            *(each for each in headers if each not in dispositions),
            {"name": "Content-Disposition", "value": f"attachment;{parameters}"},
        ],
    )


async def _fetch_by_navigating(page_context: PageCommandContext, url: str, max_bytes: int) -> DownloadedFile:
    """Download by a navigation, which sends every cookie and is not subject to CORS or a content policy."""
    page = page_context.page
    downloads, rewriter, started_at = page.feature(PageDownloads), _AttachmentRewriter(page), time.monotonic()
    page_url = page.frames.main.url
    async with download_manager(page.chrome).capture_downloads(page):
        try:
            downloads.max_bytes, page.dialogs.skip_beforeunload = max_bytes, True
            pattern = {"resourceType": "Document", "requestStage": "Response"}
            await page.interception.set(
                _RULE_NAME, InterceptionRule([pattern], rewriter, bypass_service_worker=True)
            )
            referrer = page_url if page_url.startswith("http") else None
            navigation = await page.session.send(
                "Page.navigate", url=url, referrer=referrer, referrerPolicy="strictOriginWhenCrossOrigin"
            )
            if not rewriter.status:
                raise failures.fetch_failed(url, rewriter.error or navigation.get("errorText", "no answer"))
            failures.check_status(url, rewriter.status)
            if not await page.wait_until(
                lambda: downloads.since(started_at), time.monotonic() + _BEGIN_TIMEOUT_S
            ):
                raise failures.interrupted()
        except asyncio.CancelledError:
            # The interception rule is about to be removed, and a late response would then replace the page.
            page.session.send("Page.stopLoading")
            raise
        finally:
            downloads.max_bytes, page.dialogs.skip_beforeunload = None, False
            page.interception.send_rule(_RULE_NAME, None)
        return (await wait_for_transfer(page_context, downloads.since(started_at)[0]))._replace(
            mime=rewriter.mime
        )
