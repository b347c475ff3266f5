"""The scripts in a page, as Chrome's debugger announces them."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from functools import cache
from typing import NamedTuple

from chrome_agent.cdp.connection import Session
from chrome_agent.features.devtools.cdp_events import CdpEventBuffer
from chrome_agent.injected import scripts
from chrome_agent.page.page import Page
from chrome_agent.types import Json

_FRAME_TIMEOUT_S = 2.0


class ParsedScript(NamedTuple):
    session: Session
    id: str
    # Empty for code from eval, `new Function` and the like.
    url: str
    # The URL that the script was really loaded from. A sourceURL comment can set `url` to anything.
    loaded_from: str
    frame: str
    hash: str
    length: int
    # Where the script starts in its file, which for an inline script is the HTML.
    line: int
    column: int
    map_url: str

    def to_file_position(self, line: int, column: int) -> tuple[int, int]:
        return line + self.line, column + self.column * (line == 0)

    def from_file_position(self, line: int, column: int) -> tuple[int, int]:
        return line - self.line, column - self.column * (line == self.line)

    async def text(self) -> str:
        return str((await self.session.send("Debugger.getScriptSource", scriptId=self.id))["scriptSource"])


class ScriptCatalog:
    """The page's own scripts, without injected scripts and those of extensions."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._scripts: dict[tuple[Session, str], ParsedScript] = {}
        self._subscriptions = ExitStack()
        self._sessions: list[Session] = []

    def attach(self, session: Session) -> "asyncio.Future[Json]":
        self._sessions.append(session)
        listen = self._subscriptions.enter_context
        listen(
            session.listening("Debugger.scriptParsed", lambda event: self._on_script_parsed(session, event))
        )
        listen(session.listening("Page.frameNavigated", self._on_navigated))
        # Scripts are announced only by the call that switches the debugger on.
        session.send("Debugger.disable")
        return session.send("Debugger.enable")

    async def wait_until_attached(self, calls: list["asyncio.Future[Json]"]) -> None:
        """Wait for the tab's `attach`, which comes first, and briefly for those of its frames."""
        await calls[0]
        await asyncio.wait(calls, timeout=_FRAME_TIMEOUT_S)

    def close(self) -> None:
        self._subscriptions.close()
        page = self.page
        for session in self._sessions:
            session.send("Debugger.disable")
        if "Debugger" in page.feature(CdpEventBuffer).enabled:
            page.session.send("Debugger.enable")

    def get(self, session: Session, id: str) -> ParsedScript | None:
        return self._scripts.get((session, id))

    def __iter__(self) -> Iterator[ParsedScript]:
        return iter(self._scripts.values())

    def scripts_with_url(self) -> list[ParsedScript]:
        """The scripts of the current frames that have a URL. A file that several frames load counts once."""
        distinct = {
            (each.url, each.line, each.column, each.hash): each
            for each in sorted(self._scripts.values(), key=lambda each: int(each.id))
            if each.url and not each.session.detached and self.page.frames.get(each.frame)
        }
        return list(distinct.values())

    def _on_script_parsed(self, session: Session, event: Json) -> None:
        context = event.get("executionContextAuxData", {})
        if not context.get("isDefault") or event["hash"] in _injected_hashes():
            return
        if event.get("scriptLanguage") != "WebAssembly":
            has_source_url = event.get("hasSourceURL")
            self._scripts[session, event["scriptId"]] = ParsedScript(
                session=session,
                id=event["scriptId"],
                url=event["url"],
                loaded_from=event.get("embedderName", ""),
                frame=context.get("frameId", ""),
                hash=event["hash"],
                length=event.get("length", 0),
                line=0 if has_source_url else event["startLine"],
                column=0 if has_source_url else event["startColumn"],
                map_url=event.get("sourceMapURL", ""),
            )

    def _on_navigated(self, event: Json) -> None:
        if event.get("type") != "BackForwardCacheRestore":
            frame = event["frame"]["id"]
            self._scripts = {key: each for key, each in self._scripts.items() if each.frame != frame}


@asynccontextmanager
async def temporary_catalog(page: Page) -> AsyncIterator[ScriptCatalog]:
    """A catalog that lasts for the block, and never leaves the page paused."""
    catalog, calls = ScriptCatalog(page), []
    with ExitStack() as stack:
        stack.callback(catalog.close)
        for session in page.sessions:
            resume = lambda _, session=session: session.send("Debugger.resume")  # noqa: E731
            stack.enter_context(session.listening("Debugger.paused", resume))
            calls.append(catalog.attach(session))
            session.send("Debugger.setSkipAllPauses", skip=True)
        await catalog.wait_until_attached(calls)
        yield catalog


@cache
def _injected_hashes() -> frozenset[str]:
    """The hashes of the scripts that we run in the page's main world. Chrome wraps a called function in brackets."""
    texts = [scripts.bundles().tracker, *(f"({text})" for text in scripts.all_sources())]
    return frozenset(hashlib.sha256(text.encode()).hexdigest() for text in texts)
