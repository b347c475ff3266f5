"""Downloads that the page starts."""

import asyncio
import time
from collections.abc import Sequence

from chrome_agent.cdp.connection import Json, Session
from chrome_agent.page.parts import Part
from chrome_agent.verdict.evidence import Download
from chrome_agent.verdict.landing import without_query


class Downloads(Part):
    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Page.downloadWillBegin", self._begun)
        return ()

    def _begun(self, event: Json) -> None:
        download = Download(url=without_query(event["url"]), suggested_filename=event["suggestedFilename"])
        self.page.downloads.append((time.monotonic(), download))
