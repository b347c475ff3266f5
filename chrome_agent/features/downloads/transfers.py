"""The downloads of one browser. They outlive their tab, so they are followed on the root session."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary

from chrome_agent.browser.chrome import Chrome
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page import file_transfer
from chrome_agent.page.page import Page
from chrome_agent.store import download_folder, files
from chrome_agent.types import Json
from chrome_agent.urls import without_query
from chrome_agent.verdict.evidence import DownloadInfo

# Chrome forgets the download folder when any process that set it disconnects, so the setting is resent.
_RESEND_AFTER_S = 0.5
_URL_LIMIT = 300


@dataclass(eq=False)
class Transfer:
    guid: str
    url: str
    # What action reports show. Updated as the transfer goes on.
    info: DownloadInfo
    max_bytes: int | None
    state: Literal["running", "whole", "failed", "too_large"] = "running"
    received: int = 0
    # Where a browser that does not share our disk has put the file.
    remote_path: str | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class DownloadManager:
    def __init__(self, chrome: Chrome) -> None:
        self._root = chrome.root
        self._launched = chrome.record.launched
        self._platform = chrome.platform
        # Whether the browser can write to our folder. None until that has been tried.
        self._shares_disk: bool | None = True if self._launched else None
        self._remote_name = f"chrome-agent-{os.urandom(8).hex()}"
        self._running: dict[str, Transfer] = {}
        self._active_captures = 0
        self._configured_at: float | None = None
        self._root.on("Browser.downloadProgress", self._on_progress)
        chrome.connection.on_close.append(self._wake_waiters)

    def use_download_folder(self) -> None:
        """Make a launched browser save into our download folder. Other browsers keep their owner's settings."""
        if not self._launched or time.monotonic() - (self._configured_at or 0) < _RESEND_AFTER_S:
            return
        with suppress(OSError):
            if self._configured_at is None:
                download_folder.move_finished_downloads()
            self._set_download_behavior()

    @asynccontextmanager
    async def capture_downloads(self, page: Page) -> AsyncIterator[None]:
        """Send downloads that start inside the block to our folder, even in the user's own browser."""
        if self._shares_disk is None:
            self._shares_disk = page.chrome.record.live or await _shares_staging_folder(page)
        try:
            await self._set_download_behavior()
        except CdpError as error:
            raise Failure(
                "unsupported",
                "This browser does not let its downloads be directed.",
                "Give download a url on the page's own origin, or use click and look in the browser's folder.",
            ) from error
        self._active_captures += 1
        try:
            yield
        finally:
            self._active_captures -= 1
            if not (self._launched or self._active_captures):
                self._root.send("Browser.setDownloadBehavior", behavior="default", eventsEnabled=True)

    def begin(self, event: Json, max_bytes: int | None) -> Transfer:
        guid, name = event["guid"], event["suggestedFilename"]
        info = DownloadInfo(url=without_query(event["url"])[:_URL_LIMIT], suggested_filename=name)
        transfer = Transfer(guid, event["url"], info, max_bytes)
        if self._active_captures and not self._shares_disk:
            transfer.remote_path = f"{self._remote_folder}/{guid}"
            self._running[guid] = transfer
        elif self._launched or self._active_captures:
            info.path = str(download_folder.reserve_path(download_folder.staging_folder() / guid, name))
            self._running[guid] = transfer
        return transfer

    def cancel(self, transfer: Transfer, state: Literal["failed", "too_large"]) -> None:
        if transfer.state == "running":
            self._root.send("Browser.cancelDownload", guid=transfer.guid)
            self._mark_failed(transfer, state)

    @property
    def _remote_folder(self) -> str:
        """A folder that any user of the browser's machine can make."""
        return (
            f"C:\\Windows\\Temp\\{self._remote_name}"
            if self._platform == "win32"
            else f"/tmp/{self._remote_name}"
        )

    def _set_download_behavior(self) -> "asyncio.Future[Json]":
        self._configured_at = time.monotonic()
        return self._root.send(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            downloadPath=str(download_folder.staging_folder()) if self._shares_disk else self._remote_folder,
            eventsEnabled=True,
        )

    def _wake_waiters(self) -> None:
        """The transfers are not marked as failed: when it is this engine that leaves, they go on."""
        for transfer in self._running.values():
            transfer.ended.set()

    def _on_progress(self, event: Json) -> None:
        transfer = self._running.get(event["guid"])
        if transfer is None:
            return
        if event["state"] != "inProgress":
            del self._running[transfer.guid]
        transfer.received = int(event["receivedBytes"])
        if (
            transfer.max_bytes is not None
            and max(transfer.received, event["totalBytes"]) > transfer.max_bytes
        ):
            self.cancel(transfer, "too_large")
        if event["state"] == "canceled" and transfer.state == "running":
            self._mark_failed(transfer, "failed")
        elif event["state"] == "completed" and transfer.remote_path:
            if transfer.state == "running":
                transfer.state, transfer.remote_path = "whole", event.get("filePath") or transfer.remote_path
                transfer.ended.set()
        elif event["state"] == "completed":
            self._on_completed(
                transfer, Path(event.get("filePath") or download_folder.staging_folder() / transfer.guid)
            )

    def _on_completed(self, transfer: Transfer, staged: Path) -> None:
        if transfer.info.path is None:
            # The download completed before the cancellation arrived.
            staged.unlink(missing_ok=True)
            return
        path = Path(transfer.info.path)
        with suppress(Failure):
            download_folder.move_into_place(staged, path)
        # Check the result, since another process may have moved the file first.
        if path.is_file():
            transfer.state = "whole"
            transfer.ended.set()
        else:
            self._mark_failed(transfer, "failed")

    def _mark_failed(self, transfer: Transfer, state: Literal["failed", "too_large"]) -> None:
        if transfer.info.path:
            download_folder.release_path(Path(transfer.info.path))
        transfer.state, transfer.info.path, transfer.info.failed = state, None, True
        transfer.ended.set()


async def _shares_staging_folder(page: Page) -> bool:
    marker = download_folder.staging_folder() / os.urandom(12).hex()
    try:
        files.write_private(marker, b"x")
        return await file_transfer.browser_can_read(await page.frames.main.document(), [marker])
    finally:
        marker.unlink(missing_ok=True)


_managers: WeakKeyDictionary[Chrome, DownloadManager] = WeakKeyDictionary()


def download_manager(chrome: Chrome) -> DownloadManager:
    if chrome not in _managers:
        _managers[chrome] = DownloadManager(chrome)
    return _managers[chrome]
