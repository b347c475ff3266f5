"""The dashboard's data and actions. Reading takes no page's lease, and resets no browser's idle timer."""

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
from chrome_agent.browser.session_transfer import attach_to_tab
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
_MAX_LOG_ENTRIES = 200
_MAX_NOTE_CHARS = 2000
_READ_TIMEOUT_S = 5.0
# Adding up a profile's files and a browser's memory is too slow to do on every refresh.
_MEASURE_INTERVAL_S = 20.0


class Dashboard:
    def __init__(self) -> None:
        self._engine = Engine()
        self._info_cache: dict[str, tuple[float, browsers.BrowserInfo]] = {}

    async def state(self, *, problems: bool, search: str) -> Json:
        state: Json = {
            "now": time.time(),
            "home": str(home()),
            "macros": library.list_summaries(),
            "notes": _list_notes(),
        }
        names = Profile.names()
        self._info_cache = {name: each for name, each in self._info_cache.items() if name in names}
        state["browsers"] = await asyncio.gather(*(self._browser_state(Profile(name)) for name in names))
        try:
            request = logs.LogsRequest(
                limit=_MAX_LOG_ENTRIES + 1, problems=problems, search=search, details=True
            )
            log = await asyncio.to_thread(logs.latest_entries, request)
            entries = log.entries[::-1]
            state |= {"entries": entries[:_MAX_LOG_ENTRIES], "more": len(entries) > _MAX_LOG_ENTRIES}
            state["log_message"] = log.message
        except Failure as failure:
            state |= {"entries": [], "log_message": failure.error}
        return state

    async def thumbnail(self, browser: str, tab: str) -> bytes | None:
        _, image = await _read_browser(browser, partial(_capture_tab, tab))
        return image

    async def act(self, action: str, browser: str) -> Json:
        if action not in _ACTIONS:
            return Failure("bad_request", "There is no such action.", f"Use {', '.join(_ACTIONS)}.").reply()
        return await self._engine.run(dict(_ACTIONS[action]), Client("dashboard", Settings(browser=browser)))

    async def close(self) -> None:
        await self._engine.close()

    async def _browser_state(self, profile: Profile) -> Json:
        chrome, tabs = await _read_browser(profile.name, _list_tabs)
        measured_at, info = self._info_cache.get(profile.name, (0, None))
        run_state = (True, chrome.record.pid) if chrome else (False, None)
        if (
            info is None
            or (info.running, info.pid) != run_state
            or time.time() - measured_at > _MEASURE_INTERVAL_S
        ):
            measured_at, info = self._info_cache[profile.name] = (
                time.time(),
                await browsers.describe_browser(profile),
            )
        uncached = {
            "paused": profile.pause_marker.exists(),
            "tabs": tabs or [],
            "since": chrome and chrome.record.since,
        }
        return {**msgspec.to_builtins(info), **uncached}


async def _read_browser(
    browser: str, read: Callable[[Chrome], Awaitable[T]]
) -> tuple[Chrome | None, T | None]:
    """Connect briefly and call `read`. Returns the browser if it is running, and the result if it answered."""
    chrome = None
    with suppress(CdpError, Failure, TimeoutError):
        async with asyncio.timeout(_READ_TIMEOUT_S):
            if chrome := await Chrome.find(Profile(browser)):
                with closing(chrome.connection):
                    return chrome, await read(chrome)
    return chrome, None


async def _capture_tab(tab: str, chrome: Chrome) -> bytes | None:
    """Capture at full size: to scale the image, Chrome would resize the page under an agent's pointer."""
    if not any(each["id"] == tab and each["pictured"] for each in await _list_tabs(chrome)):
        return None
    async with attach_to_tab(chrome.root, tab) as session:
        shot = await session.send("Page.captureScreenshot", format="jpeg", quality=45)
    return base64.b64decode(shot["data"])


async def _list_tabs(chrome: Chrome) -> list[Json]:
    """In a browser that this tool did not launch, unnamed tabs are the user's own, and are left out."""
    manager = PageManager(chrome, Secrets())
    names, tabs = manager.names_by_target(), []
    for tab in await manager.tabs():
        name, url = names.get(tab["targetId"]), tab["url"]
        if name or (chrome.record.launched and url != "about:blank"):
            # Chrome uses the URL as the title of an untitled page, including the query, which must not be shown.
            untitled = tab["title"].partition("?")[0].partition("#")[0] in url
            untitled &= bool({"/", "?", ":"} & set(tab["title"]))
            tabs.append(
                {
                    "id": tab["targetId"],
                    "page": name,
                    "title": "" if untitled else tab["title"][:200],
                    "url": bare_url(url)[:200],
                    # No thumbnail in live mode: a screenshot through the extension would take the tab's lease.
                    "pictured": not chrome.record.live,
                }
            )
    return sorted(tabs, key=lambda tab: (tab["page"] or "~", tab["id"]))


def _list_notes() -> list[Json]:
    notes = []
    for note in noted_sites():
        with suppress(OSError):
            path = Path(note.path)
            text = decode(path.read_bytes(), "replace").strip()
            if len(text) > _MAX_NOTE_CHARS:
                # Notes are added at the end.
                text = "…\n" + text[-_MAX_NOTE_CHARS:].split("\n", 1)[-1]
            notes.append({"host": note.host, "text": text, "changed": path.stat().st_mtime})
    return notes
