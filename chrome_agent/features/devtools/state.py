"""Where a page keeps its debugger and recordings. Nothing of theirs is imported until one is used."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Session
from chrome_agent.page.parts import PageFeature
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.features.devtools.debugger import Debugger
    from chrome_agent.features.devtools.profiler import Profiler
    from chrome_agent.features.devtools.sourcemap import SourceMap
    from chrome_agent.page.page import Page


class DevToolsState(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        self.debugger: Debugger | None = None
        self.recordings: dict[str, Profiler] = {}
        # By the script's URL and hash.
        self.maps: dict[tuple[str, str], SourceMap] = {}
        # Whether origin rules are in force.
        self.fenced: Callable[[], bool] = lambda: True

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if self.debugger:
            self.debugger.attach(session)
        return ()

    def end(self) -> None:
        for recording in self.recordings.values():
            recording.discard()
