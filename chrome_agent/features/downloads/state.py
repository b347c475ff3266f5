"""Downloads that the page starts."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Session
from chrome_agent.features.downloads.transfers import Transfer, transfers
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.page.page import Page


class PageDownloads(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        # The most bytes that a download which begins now may have.
        self.limit: int | None = None
        # Its own and its popups', with the time of each.
        self.begun: deque[tuple[float, Transfer]] = deque(maxlen=20)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Page.downloadWillBegin", self._beginning)
        return ()

    async def prepare(self, options: PageOptions) -> None:
        transfers(self.page.chrome).direct()

    def since(self, moment: float) -> list[Transfer]:
        return [transfer for begun, transfer in self.begun if begun >= moment]

    def _beginning(self, event: Json) -> None:
        page = self.page
        # Every session and process that is attached hears of it, and one must name the file.
        if not page.lease.ours or any(transfer.guid == event["guid"] for _, transfer in self.begun):
            return
        openers = [
            each.feature(PageDownloads)
            for each in page.open_pages.values()
            if any(popup is page for _, popup in each.popups)
        ]
        limit = next((part.limit for part in (self, *openers) if part.limit is not None), None)
        transfer, now = transfers(page.chrome).begin(event, limit), time.monotonic()
        page.downloads.append((now, transfer.info))
        for part in (self, *openers):
            part.begun.append((now, transfer))
            part.page.wake_waiters()
