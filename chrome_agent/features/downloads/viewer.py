"""Getting a PDF or a blob that a click would show in Chrome's viewer instead of downloading."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from chrome_agent.errors import Failure
from chrome_agent.features.downloads import failures, fetching
from chrome_agent.features.downloads.saving import mime_of
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Frame
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.page.reading import guarded
from chrome_agent.verdict.landing import PDF

# This name sorts before the rules for requests, which must not see a response.
_RULE_NAME = "!pdf"


@asynccontextmanager
async def viewer_bypassed(page_context: PageCommandContext) -> AsyncIterator[None]:
    """Turn such files into downloads as they arrive, since the answer to a form cannot be fetched again."""
    page, document = page_context.page, await page_context.frame.document()
    pattern = {"resourceType": "Document", "requestStage": "Response"}
    try:
        await page.interception.set(_RULE_NAME, InterceptionRule([pattern], _attach_pdf))
        await document.probe.download_blobs(on=True)
        yield
    finally:
        page.spawn(page.interception.set(_RULE_NAME, None))
        with suppress(Failure):
            document.probe.download_blobs(on=False)


async def _attach_pdf(request: InterceptedRequest) -> None:
    event = request.event
    headers = {each["name"].lower(): each["value"] for each in event.get("responseHeaders", [])}
    if mime_of(headers) == PDF and failures.has_file(event.get("responseStatusCode", 0)):
        fetching.continue_as_attachment(request)
    elif "responseStatusCode" in event or "responseErrorReason" in event:
        request.answer("Fetch.continueRequest")


async def shown_file(page: Page, since: float) -> str | None:
    """The URL of a PDF or a blob that a frame or a new tab has opened since that moment."""
    frames = [frame for frame in page.frames if frame.navigation_started_at >= since]
    frames += [popup.frames.main for moment, popup in page.popups if moment >= since and not popup.closed]
    for frame in frames:
        with suppress(Failure):
            if frame.url.startswith("blob:") or (
                frame.url.startswith("http") and await guarded(frame, _is_pdf(frame))
            ):
                return frame.url
    return None


async def _is_pdf(frame: Frame) -> bool:
    return (await (await frame.document()).probe.survey())["survey"]["content_type"] == PDF
