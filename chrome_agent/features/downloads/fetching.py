"""Getting the file at a URL, with the browser's cookies, and leaving the page where it is."""

import asyncio
import base64
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from chrome_agent.errors import Failure
from chrome_agent.features.downloads import failures
from chrome_agent.features.downloads.saving import DownloadedFile, PartialFile, mime_of
from chrome_agent.features.downloads.state import PageDownloads
from chrome_agent.features.downloads.transfers import Transfer, download_manager
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Document
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page

_SCRIPT = "files/fetch"
# Sorts first, so that no other rule is shown a response.
_RULE_NAME = "!download"
_BEGIN_TIMEOUT_S = 5.0
# Kept back from the deadline, to cancel and reply.
REPLY_RESERVE_S = 0.1


async def download_url(page_context: PageCommandContext, address: str, limit: int) -> DownloadedFile:
    document = await page_context.frame.document()
    place = await document.call(_SCRIPT, "resolve", address)
    scheme = place and place["url"].partition(":")[0]
    if scheme not in ("http", "https", "blob", "data"):
        raise Failure(
            "bad_request", f"Cannot download {address[:200]!r}.", "Give an http, https, blob or data URL."
        )
    if scheme == "data":
        return _save_data_url(place["url"], limit)
    if (
        place["own"]
        and not document.scripts_disabled
        and (file := await _fetch_in_page(document, place["url"], limit))
    ):
        return file
    if scheme == "blob":
        raise failures.download_failure(
            "not_found", "This frame cannot read that blob.", "Use download on what offers it."
        )
    return await _fetch_by_navigating(page_context, place["url"], limit)


async def wait_for_transfer(page_context: PageCommandContext, transfer: Transfer) -> DownloadedFile:
    """Wait for a download of the browser's. One that the deadline cuts short is cancelled."""
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(transfer.ended.wait(), max(page_context.time_left - REPLY_RESERVE_S, 0.01))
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
    if transfer.info.path is None:
        raise failures.interrupted()
    answers = (
        each.response for each in page_context.page.network if each.url == transfer.url and each.response
    )
    mime = next((answer.get("mimeType") for answer in reversed(list(answers))), None)
    return DownloadedFile(Path(transfer.info.path), transfer.info.suggested_filename, mime)


def _save_data_url(url: str, limit: int) -> DownloadedFile:
    kind, comma, body = url.removeprefix("data:").partition("#")[0].partition(",")
    try:
        if not comma:
            raise ValueError("no comma")
        data = unquote_to_bytes(body)
        data = base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise Failure("bad_request", "That data URL is malformed.", "Check that it is whole.") from error
    with PartialFile(limit) as staged:
        staged.write(data)
        return staged.commit(url, {"content-type": kind or "text/plain"})


async def _fetch_in_page(document: Document, url: str, limit: int) -> DownloadedFile | None:
    """None if the page may not fetch it: its content policy forbids that, or it redirects to another origin."""
    try:
        answer = await document.call(_SCRIPT, "open", url)
        if answer is None:
            return None
        failures.check_status(url, answer["status"])
        length = answer["headers"].get("content-length", "")
        if length.isdecimal() and int(length) > limit and "content-encoding" not in answer["headers"]:
            raise failures.too_large(limit)
        with PartialFile(limit) as staged:
            while piece := await document.call(_SCRIPT, "read", staged.bytes_left):
                staged.write(base64.b64decode(piece["data"]))
                if piece["done"]:
                    return staged.commit(answer["url"], answer["headers"])
        raise failures.interrupted()
    finally:
        with suppress(Failure):
            document.call(_SCRIPT, "close")


class _AttachmentRewriter:
    """Marks the answer to a navigation as a file, or drops it. Either way no document comes of it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.status = 0
        self.error = ""
        self.mime: str | None = None

    async def __call__(self, paused: InterceptedRequest) -> None:
        event = paused.event
        if "responseStatusCode" not in event and "responseErrorReason" not in event:
            return
        status, listed = event.get("responseStatusCode", 0), event.get("responseHeaders", [])
        headers = {each["name"].lower(): each["value"] for each in listed}
        if event["frameId"] != self._page.frames.main.id or (300 <= status < 400 and "location" in headers):
            paused.answer("Fetch.continueRequest")
            return
        self.status, self.error, self.mime = status, event.get("responseErrorReason", ""), mime_of(headers)
        if not failures.has_file(status):
            paused.answer("Fetch.failRequest", errorReason="Aborted")
            return
        parameters = headers.get("content-disposition", "").partition(";")[2]
        paused.answer(
            "Fetch.continueResponse",
            responseCode=status,
            responseHeaders=[
                *(each for each in listed if each["name"].lower() != "content-disposition"),
                {"name": "Content-Disposition", "value": f"attachment;{parameters}"},
            ],
        )


async def _fetch_by_navigating(page_context: PageCommandContext, url: str, limit: int) -> DownloadedFile:
    """A navigation carries every cookie, and neither CORS nor a content policy stands in its way."""
    page = page_context.page
    downloads, answer, begun = page.feature(PageDownloads), _AttachmentRewriter(page), time.monotonic()
    here = page.frames.main.url
    async with download_manager(page.chrome).capture_downloads():
        try:
            downloads.max_bytes, page.dialogs.skip_beforeunload = limit, True
            # What a service worker answers is never paused.
            page.session.send("Network.setBypassServiceWorker", bypass=True)
            pattern = {"resourceType": "Document", "requestStage": "Response"}
            await page.interception.set(_RULE_NAME, InterceptionRule([pattern], answer))
            referrer = here if here.startswith("http") else None
            went = await page.session.send(
                "Page.navigate", url=url, referrer=referrer, referrerPolicy="strictOriginWhenCrossOrigin"
            )
            if not answer.status:
                raise failures.fetch_failed(url, answer.error or went.get("errorText", "no answer"))
            failures.check_status(url, answer.status)
            if not await page.wait_until(lambda: downloads.since(begun), time.monotonic() + _BEGIN_TIMEOUT_S):
                raise failures.interrupted()
        except asyncio.CancelledError:
            # Without the rule, a late answer would replace the page.
            page.session.send("Page.stopLoading")
            raise
        finally:
            downloads.max_bytes, page.dialogs.skip_beforeunload = None, False
            page.session.send("Network.setBypassServiceWorker", bypass=False)
            page.spawn(page.interception.set(_RULE_NAME, None))
        return (await wait_for_transfer(page_context, downloads.since(begun)[0]))._replace(mime=answer.mime)
