"""Keeps --stealth on for a tab once it is given, since a page could detect the signs of automation returning."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure
from chrome_agent.features.stealth import evasions
from chrome_agent.page import page_record
from chrome_agent.page.page import PageFeature
from chrome_agent.store import files
from chrome_agent.types import Json

VERSION = 1
_FILE = "stealth.json"


class StealthFile(msgspec.Struct, kw_only=True):
    version: int = VERSION
    target: str


def is_stealth_tab(folder: Path) -> bool:
    """Whether the tab that this page's name stands for has been under --stealth."""
    marked = _marked_target(folder)
    return marked is not None and marked == page_record.load(folder).target


def _marked_target(folder: Path) -> str | None:
    stored = files.load(folder / _FILE, StealthFile, VERSION)
    return stored.target if stored else None


class StealthState(PageFeature):
    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        page = self.page
        if not page.stealth:
            return ()
        if session is page.session:
            # A popup is waiting to be resumed, so nothing may be raised here.
            with suppress(Failure):
                if not is_stealth_tab(page.folder):
                    self._mark()
        return evasions.apply_to_frames(session)

    def attach_worker(self, session: Session) -> None:
        if self.page.stealth:
            evasions.apply_to_worker(session)

    def inherit_from(self, target: str) -> None:
        if _marked_target(self.page.folder) == target:
            self._mark()

    def _mark(self) -> None:
        files.save(self.page.folder / _FILE, StealthFile(target=self.page.target))
