"""--stealth, which stays with a tab once it is given: a page that saw the signs come back would know."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from chrome_agent.cdp.connection import Json, Session
from chrome_agent.errors import Failure
from chrome_agent.page import disguise, record
from chrome_agent.page.parts import Part
from chrome_agent.store import files

VERSION = 1


class Stored(msgspec.Struct, kw_only=True):
    version: int = VERSION
    target: str


def is_kept(folder: Path) -> bool:
    """Whether the tab that this page's name stands for has been under --stealth."""
    stored = files.load(folder / "stealth.json", Stored, VERSION)
    return stored is not None and stored.target == record.load(folder).target


class Stealth(Part):
    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        page = self.page
        if not page.stealth:
            return ()
        if session is page.session:
            # A popup is waiting to be resumed, so nothing may be raised here.
            with suppress(Failure):
                if not is_kept(page.folder):
                    files.save(page.folder / "stealth.json", Stored(target=page.target))
        return disguise.for_frames(session)

    def worker(self, session: Session) -> None:
        if self.page.stealth:
            disguise.for_worker(session)
