"""Features that live as long as a page."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Session
from chrome_agent.page.options import PageOptions
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.page.page import Page


class PageFeature:
    def __init__(self, page: "Page") -> None:
        self.page = page

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        """For the tab's session and each cross-site frame's, before its scripts run. Send, do not await."""
        return ()

    def attach_worker(self, session: Session) -> None:
        """For each worker that the page starts, before its script runs. Send, do not await."""

    async def prepare(self, options: PageOptions) -> None:
        """Before each command on the page."""

    def reload(self) -> None:
        """Another process has had the page, and may have changed what is stored in its folder."""

    def inherit_from(self, target: str) -> None:
        """This tab has been opened in place of that one, whose browser was restarted."""

    def dispose(self) -> None:
        """The tab or the connection is gone."""
