"""The `download` command, which saves a file from its URL or by clicking an element."""

import os
import re
import time
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.runner import perform
from chrome_agent.commands.base.common import ActionRequest, snapshot_if_requested
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.features.downloads import fetching, viewer
from chrome_agent.features.downloads.saving import DownloadedFile
from chrome_agent.features.downloads.state import PageDownloads
from chrome_agent.features.downloads.transfers import download_manager
from chrome_agent.page import targets
from chrome_agent.store import download_folder
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url
from chrome_agent.verdict.report import ActionReport, Expected, extend_report
from chrome_agent.verdict.rules import RULES

# How long a download may take to start after the click has settled, unless the caller gave a timeout.
_DOWNLOAD_START_TIMEOUT_S = 8.0
_STARTS_WITH_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[::1\])(:\d+)?/")


class DownloadRequest(ActionRequest, frozen=True, kw_only=True):
    """Save a file, from its URL or by clicking what offers it.

    `downloaded` is true only for a whole file on disk.
    """

    url: Annotated[str, Meta(description="Fetched with the page's cookies; may be relative.")] | None = None
    out: Out | None = None
    filename: Filename | None = None
    max_bytes: Annotated[int, Meta(gt=0, le=1 << 50, description="A larger file is cancelled.")] = 64 << 20

    def check(self) -> None:
        if targets.is_specified(self) == bool(self.url):
            raise Failure(
                "bad_request",
                "download needs a url or a target.",
                "Give one of url, uid, selector, name or role.",
            )

    def traits(self) -> Json:
        return {"acts": not self.url}

    def url_to_open(self) -> str | None:
        return full_url(self.url) if self.url and _STARTS_WITH_HOST.match(self.url) else self.url or None

    def leaves_page(self) -> bool:
        return False


class UrlDownloadReply(ReplyModel):
    message: str
    downloaded: bool
    via: Literal["fetch", "click"]
    path: str | None = None
    bytes: int | None = None
    mime: str | None = None
    suggested_filename: str | None = None
    expected: Expected | None = None
    snapshot: str | None = None


class ClickDownloadReply(ActionReport, kw_only=True):
    downloaded: bool
    via: Literal["fetch", "click"]
    path: str | None = None
    bytes: int | None = None
    mime: str | None = None
    suggested_filename: str | None = None


@command(
    "download",
    CliSpec("download --uid n12 --out report.csv", ("url",)),
    group="Act",
    acts=True,
    navigates=True,
    writes_files=True,
)
async def download(
    request: DownloadRequest, context: CommandContext
) -> UrlDownloadReply | ClickDownloadReply:
    has_output_path = request.out is not None or request.filename is not None
    out = (
        _require_writable(output_path(context, request.filename, request.out, "download", ""))
        if has_output_path
        else None
    )
    reply: UrlDownloadReply | ClickDownloadReply
    if url := request.url_to_open():
        reply = UrlDownloadReply(message="Downloaded", downloaded=False, via="fetch")
        _deliver_file(await fetching.download_url(context.page_context, url, request.max_bytes), out, reply)
    else:
        reply = await _download_by_click(request, context, out)
    reply.snapshot = await snapshot_if_requested(request, context)
    return reply


def _require_writable(path: Path) -> Path:
    """Check the path before the click, since the page may offer the file only once."""
    folder = next(each for each in path.parents if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise Failure("io", f"Cannot write {path}.", "Give out a path in a folder that can be written to.")
    return path


def _deliver_file(
    file: DownloadedFile, out: Path | None, reply: UrlDownloadReply | ClickDownloadReply
) -> None:
    import mimetypes

    if out and out != file.path:
        download_folder.move_into_place(file.path, out)
    path = out or file.path
    reply.downloaded, reply.path, reply.bytes = True, str(path), path.stat().st_size
    reply.mime, reply.suggested_filename = (
        file.mime or mimetypes.guess_type(file.suggested_name)[0],
        file.suggested_name,
    )


async def _download_by_click(
    request: DownloadRequest, context: CommandContext, out: Path | None
) -> ClickDownloadReply:
    page_context, page = context.page_context, context.page
    downloads, started_at = page.feature(PageDownloads), time.monotonic()
    async with download_manager(page.chrome).capture_downloads(page), viewer.viewer_bypassed(page_context):
        downloads.max_bytes = request.max_bytes
        try:
            reply = extend_report(
                await perform(page_context, Click(request)), ClickDownloadReply, downloaded=False, via="click"
            )
            shown = None if downloads.since(started_at) else await viewer.shown_file(page, started_at)
            if (
                not shown
                and reply.dispatched
                and reply.next != "dismiss"
                and reply.verdict_reason != "form_invalid"
            ):
                deadline = page_context.deadline - fetching.REPLY_RESERVE_S
                if not (reply.pending or context.settings.timeout or reply.verdict == "not_checked"):
                    deadline = min(deadline, time.monotonic() + _DOWNLOAD_START_TIMEOUT_S)
                await page.wait_until(
                    lambda: downloads.since(started_at) or page.closed or page.dialogs.open, deadline
                )
        finally:
            downloads.max_bytes = None
        if not (started := downloads.since(started_at)):
            if not page.closed and (shown := shown or await viewer.shown_file(page, started_at)):
                return await _fetch_shown_file(request, context, shown, out, reply)
            reply.message += "; no download began"
            if reply.landed:
                reply.verdict_hint = "It opened as a page. If that is the file, give download its URL."
            elif reply.next == "proceed":
                reply.next, reply.verdict_hint = "confirm", "No file came. The page may want another step."
            return reply
        reply.download = None
        try:
            file = await fetching.wait_for_transfer(page_context, started[0])
        except Failure as failure:
            if failure.code == "browser_unavailable":
                raise
            _set_verdict(reply, "request_failed")
            reply.suggested_filename = started[0].info.suggested_filename
            reply.verdict_hint = f"{failure.error} {failure.hint}"
            return reply
    _deliver_file(file, out, reply)
    # A download link may open a tab that closes at once, and that tab can be reported before the download.
    reply.opened = [each for each in reply.opened if each.url not in ("about:blank", started[0].info.url)]
    if (
        reply.verdict in ("no_effect", "unchanged", "unknown")
        or reply.verdict_reason in _REASONS_BEFORE_DOWNLOAD
        or (reply.verdict_reason == "opened_page" and not reply.opened)
    ):
        _set_verdict(reply, "download_started")
        reply.pending = []
    return reply


async def _fetch_shown_file(
    request: DownloadRequest, context: CommandContext, url: str, out: Path | None, reply: ClickDownloadReply
) -> ClickDownloadReply:
    try:
        file = await fetching.download_url(context.page_context, url, request.max_bytes)
    except Failure as failure:
        if failure.code == "browser_unavailable":
            raise
        _set_verdict(reply, "request_failed")
        reply.verdict_hint = f"The file opened in a viewer, and could not be fetched. {failure.error}"
        return reply
    _deliver_file(file, out, reply)
    if reply.verdict_reason in ("opened_page", *_REASONS_BEFORE_DOWNLOAD):
        _set_verdict(reply, "download_started")
    return reply


# Verdict reasons that a click can get while its download has not started yet.
_REASONS_BEFORE_DOWNLOAD = ("still_working", "request_sent", "dialog_answered", "style_only")


def _set_verdict(reply: ActionReport, reason: str) -> None:
    rule = next(rule for rule in RULES if rule.reason == reason)
    reply.verdict, reply.verdict_reason, reply.next, reply.verdict_hint = (
        rule.verdict,
        reason,
        rule.next,
        None,
    )
