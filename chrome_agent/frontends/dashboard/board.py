"""What the dashboard shows and does. Looking takes no page from its owner, and keeps no browser from idling."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from chrome_agent.browser.chrome import Chrome
from chrome_agent.browser.profile import Profile
from chrome_agent.browser.session_transfer import attached
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands import browsers, logs
from chrome_agent.commands.base.context import Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.errors import Failure
from chrome_agent.features.notes.storage import noted_sites
from chrome_agent.macros import library
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store.activity import bare_url
from chrome_agent.store.home import home
from chrome_agent.store.text import decode
from chrome_agent.types import Json

T = TypeVar("T")
_ACTIONS: dict[str, Json] = {
    "pause": {"cmd": "pause"},
    "resume": {"cmd": "resume"},
    "close": {"cmd": "close"},
    "clear": {"cmd": "logs", "clear": True},
}
_ENTRIES = 200
_NOTE_CHARS = 2000
_PATIENCE = 5.0
# Adding up a profile's files and a browser's memory is too slow to do at every look.
_MEASURE_EVERY = 20.0


class Dashboard:
    def __init__(self) -> None:
        self._engine = Engine()
        self._measured: dict[str, tuple[float, browsers.BrowserInfo]] = {}

    async def state(self, *, problems: bool) -> Json:
        state: Json = {
            "now": time.time(),
            "home": str(home()),
            "macros": library.summaries(),
            "notes": _notes(),
        }
        names = Profile.names()
        self._measured = {name: each for name, each in self._measured.items() if name in names}
        state["browsers"] = await asyncio.gather(*(self._browser(Profile(name)) for name in names))
        try:
            found = await asyncio.to_thread(
                logs.latest_entries, logs.LogsRequest(limit=_ENTRIES, problems=problems)
            )
            state |= {"entries": found.entries[::-1], "log_message": found.message}
        except Failure as failure:
            state |= {"entries": [], "log_message": failure.error}
        return state

    async def thumbnail(self, browser: str, tab: str) -> bytes | None:
        _, picture = await _look(browser, partial(_picture, tab))
        return picture

    async def act(self, action: str, browser: str) -> Json:
        if action not in _ACTIONS:
            return Failure("bad_request", "There is no such action.", f"Use {', '.join(_ACTIONS)}.").reply()
        return await self._engine.run(dict(_ACTIONS[action]), Client("dashboard", Settings(browser=browser)))

    async def close(self) -> None:
        await self._engine.close()

    async def _browser(self, profile: Profile) -> Json:
        chrome, tabs = await _look(profile.name, _tabs)
        when, listed = self._measured.get(profile.name, (0, None))
        run = (True, chrome.record.pid) if chrome else (False, None)
        if listed is None or (listed.running, listed.pid) != run or time.time() - when > _MEASURE_EVERY:
            when, listed = self._measured[profile.name] = (
                time.time(),
                await browsers.describe_browser(profile),
            )
        fresh = {
            "paused": profile.pause_mark.exists(),
            "tabs": tabs or [],
            "since": chrome and chrome.record.since,
        }
        return {**msgspec.to_builtins(listed), **fresh}


async def _look(browser: str, read: Callable[[Chrome], Awaitable[T]]) -> tuple[Chrome | None, T | None]:
    """The browser if it is running, and what was read over a brief connection if it answered."""
    chrome = None
    with suppress(CdpError, Failure, TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            if chrome := await Chrome.find(Profile(browser)):
                with closing(chrome.connection):
                    return chrome, await read(chrome)
    return chrome, None


async def _picture(tab: str, chrome: Chrome) -> bytes | None:
    """At full size: to scale it Chrome would resize the page under an agent's pointer."""
    if not any(each["id"] == tab and each["pictured"] for each in await _tabs(chrome)):
        return None
    async with attached(chrome.root, tab) as session:
        shot = await session.send("Page.captureScreenshot", format="jpeg", quality=45)
    return base64.b64decode(shot["data"])


async def _tabs(chrome: Chrome) -> list[Json]:
    """Of a browser that was only attached to, the tabs with no name are its user's own, and are left out."""
    pages = PageManager(chrome, Secrets())
    names, found = pages.names(), []
    for tab in await pages.tabs():
        name, url = names.get(tab["targetId"]), tab["url"]
        if name or (chrome.record.launched and url != "about:blank"):
            # A page with no title is called by its URL, query and all.
            untitled = tab["title"].partition("?")[0].partition("#")[0] in url
            untitled &= bool({"/", "?", ":"} & set(tab["title"]))
            found.append(
                {
                    "id": tab["targetId"],
                    "page": name,
                    "title": "" if untitled else tab["title"][:200],
                    "url": bare_url(url)[:200],
                    # Through the extension, looking would take the tab.
                    "pictured": chrome.record.endpoint.startswith("ws"),
                }
            )
    return sorted(found, key=lambda tab: (tab["page"] or "~", tab["id"]))


def _notes() -> list[Json]:
    notes = []
    for note in noted_sites():
        with suppress(OSError):
            path = Path(note.path)
            text = decode(path.read_bytes(), "replace")[:_NOTE_CHARS]
            notes.append({"host": note.host, "text": text, "changed": path.stat().st_mtime})
    return notes
