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
        # The size limit for downloads that start while this is set.
        self.max_bytes: int | None = None
        # The downloads of this page and its popups, each with its start time.
        self.started: deque[tuple[float, Transfer]] = deque(maxlen=20)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Page.downloadWillBegin", self._on_download_begin)
        return ()

    async def prepare(self, options: PageOptions) -> None:
        download_manager(self.page.chrome).use_download_folder()

    def since(self, moment: float) -> list[Transfer]:
        return [transfer for started_at, transfer in self.started if started_at >= moment]

    def _on_download_begin(self, event: Json) -> None:
        page = self.page
        # Every attached session and process gets this event, but only one may name the file.
        if not page.lease.is_owner or any(transfer.guid == event["guid"] for _, transfer in self.started):
            return
        openers = [
            each.feature(PageDownloads)
            for each in page.open_pages.values()
            if any(popup is page for _, popup in each.popups)
        ]
        max_bytes = next(
            (downloads.max_bytes for downloads in (self, *openers) if downloads.max_bytes is not None), None
        )
        # The name becomes a path, and a path is never redacted.
        event = event | {"suggestedFilename": page.secrets.scrub(event["suggestedFilename"])}
        transfer, now = download_manager(page.chrome).begin(event, max_bytes), time.monotonic()
        page.downloads.append((now, transfer.info))
        for downloads in (self, *openers):
            downloads.started.append((now, transfer))
            downloads.page.wake_waiters()
