"""A page's debugger, profilers and source maps. Their modules are imported only when one is used."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Session
from chrome_agent.page.page import Page, PageFeature
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.features.devtools.debugger import Debugger
    from chrome_agent.features.devtools.profiler import Profiler
    from chrome_agent.features.devtools.script_catalog import ScriptCatalog
    from chrome_agent.features.devtools.source_resolver import PathChecker


class DevToolsState(PageFeature):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.debugger: Debugger | None = None
        self.profilers: dict[str, Profiler] = {}

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if self.debugger:
            self.debugger.attach(session)
        return ()

    def dispose(self) -> None:
        for profiler in self.profilers.values():
            profiler.discard()

    async def start_debugger(self, check_path: "PathChecker") -> "Debugger":
        from chrome_agent.features.devtools.debugger import Debugger

        debugger = self.debugger = Debugger(self.page, check_path, on_stop=self._forget_debugger)
        await debugger.start()
        return debugger

    def _forget_debugger(self) -> None:
        self.debugger = None


@asynccontextmanager
async def script_catalog(page: Page) -> AsyncIterator["ScriptCatalog"]:
    """The debugger's catalog of scripts, or else one that lasts for the block."""
    from chrome_agent.features.devtools.script_catalog import temporary_catalog

    if debugger := page.feature(DevToolsState).debugger:
        yield debugger.catalog
    else:
        async with temporary_catalog(page) as catalog:
            yield catalog
