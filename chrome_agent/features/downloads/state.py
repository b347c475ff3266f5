"""Downloads that the page starts."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Session
from chrome_agent.features.downloads.transfers import Transfer, download_manager
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.page.page import Page


class PageDownloads(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        # The most bytes that a download which begins now may have.
        self.max_bytes: int | None = None
        # Its own and its popups', with the time of each.
        self.started: deque[tuple[float, Transfer]] = deque(maxlen=20)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Page.downloadWillBegin", self._on_download_begin)
        return ()

    async def prepare(self, options: PageOptions) -> None:
        download_manager(self.page.chrome).use_download_folder()

    def since(self, moment: float) -> list[Transfer]:
        return [transfer for begun, transfer in self.started if begun >= moment]

    def _on_download_begin(self, event: Json) -> None:
        page = self.page
        # Every session and process that is attached hears of it, and one must name the file.
        if not page.lease.ours or any(transfer.guid == event["guid"] for _, transfer in self.started):
            return
        openers = [
            each.feature(PageDownloads)
            for each in page.open_pages.values()
            if any(popup is page for _, popup in each.popups)
        ]
        limit = next((part.max_bytes for part in (self, *openers) if part.max_bytes is not None), None)
        transfer, now = download_manager(page.chrome).begin(event, limit), time.monotonic()
        page.downloads.append((now, transfer.info))
        for part in (self, *openers):
            part.started.append((now, transfer))
            part.page.wake_waiters()
