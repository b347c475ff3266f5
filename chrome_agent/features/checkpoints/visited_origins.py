"""The origins that a launched browser has visited, since Chrome cannot list the origins that hold storage."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure
from chrome_agent.page.page import PageFeature
from chrome_agent.store import files
from chrome_agent.types import Json

VERSION = 1
# The list is capped because a crawl visits any number of origins, and the file is read at each change of origin.
MAX_ORIGINS = 1000


class OriginsFile(msgspec.Struct, kw_only=True):
    version: int = VERSION
    origins: list[str]


class VisitedOrigins(PageFeature):
    _last_origin = ""

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if session is self.page.session and self.page.chrome.record.launched:
            session.on("Page.frameNavigated", self._on_navigated)
        return ()

    def all(self) -> list[str]:
        """The visited origins, newest first."""
        visited = files.load_or_none(self._path, OriginsFile, VERSION)
        return visited.origins if visited else []

    @property
    def _path(self) -> Path:
        return self.page.chrome.profile.folder / "origins.json"

    def _on_navigated(self, event: Json) -> None:
        origin = event["frame"]["securityOrigin"]
        if "parentId" in event["frame"] or origin == self._last_origin or not origin.startswith("http"):
            return
        self._last_origin = origin
        with suppress(Failure):
            # An origin in the newer half will not be dropped soon, so moving it to the front is not worth a write.
            if origin not in (known := self.all())[: MAX_ORIGINS // 2]:
                others = [each for each in known if each != origin]
                files.save(self._path, OriginsFile(origins=[origin, *others][:MAX_ORIGINS]))
