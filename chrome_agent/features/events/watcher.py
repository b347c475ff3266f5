"""Watches every tab of a browser, or in live mode those that were granted, and fills the feed."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.events.feed import EventFeed, WatchedTab
from chrome_agent.page.frame_manager import frame_url
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets.credentials import redact_url, redact_urls
from chrome_agent.types import Json

# Chrome has no event for a new title, nor the extension for a tab that it is not attached to, so tabs are polled.
_POLL_INTERVAL_S = 0.25
# Once nobody has read the feed for a while, it polls less.
_UNREAD_AFTER_S, _UNREAD_POLL_INTERVAL_S = 60.0, 2.0
_MAX_TEXT_CHARS = 500
_MAX_DOWNLOADS = 100
_BLANK = ("", "about:blank")

_watchers: dict[PageManager, "TabWatcher"] = {}


def tab_watcher(pages: PageManager) -> "TabWatcher":
    if pages not in _watchers:
        _watchers[pages] = TabWatcher(pages)
    return _watchers[pages]


class TabWatcher:
    def __init__(self, pages: PageManager) -> None:
        self.feed = EventFeed()
        self._pages = pages
        self._root = pages.chrome.root
        self._live = pages.chrome.record.live
        self._tabs: dict[str, WatchedTab] = {}
        # A list of tabs may be read after one of them has closed, and must not bring it back.
        self._closed: deque[str] = deque(maxlen=100)
        self._downloads: dict[str, tuple[WatchedTab | None, Json]] = {}
        self._poller: asyncio.Task[None] | None = None
        self._listening = False
        self._lock = asyncio.Lock()
        self._last_read = 0.0
        pages.chrome.connection.on_close.append(self._stop)

    async def refresh(self) -> bool:
        """Bring the feed up to date. Returns whether this call started it."""
        self._last_read = time.monotonic()
        async with self._lock:
            starting = self._poller is None
            if not self._listening:
                await self._listen()
                self._listening = True
            await self._poll()
            if starting:
                self._poller = asyncio.create_task(self._keep_polling())
        return starting

    def name_tabs(self) -> None:
        """A tab keeps its last name, since closing it frees the name."""
        with suppress(Failure, OSError):
            for target, name in self._pages.names_by_target().items():
                if target in self._tabs:
                    self._tabs[target].page = name

    async def _listen(self) -> None:
        if self._live:
            # Chrome gives an extension one session on a tab, so the pages' own are listened to.
            self._root.on("Target.attachedToTarget", self._on_attached)
            for page in self._pages.open.values():
                self._watch(self._tab({"targetId": page.target, "url": page.frames.main.url}), page.session)
        else:
            # A second browser session, since the root's only auto-attach is used for pages.
            attached = await self._root.send("Target.attachToBrowserTarget")
            browser = self._root.connection.session(attached["sessionId"])
            browser.on("Target.attachedToTarget", self._on_attached)
            browser.on("Target.detachedFromTarget", lambda event: self._remove(event["targetId"], "closed"))
            await browser.send(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=False,
                flatten=True,
                filter=[{"type": "page"}],
            )
        # These add the downloads of cross-site frames, which a tab's session does not hear of.
        self._root.on("Browser.downloadWillBegin", partial(self._on_download, None))
        self._root.on("Browser.downloadProgress", self._on_download_progress)

    def _stop(self) -> None:
        if self._poller:
            self._poller.cancel()
        del _watchers[self._pages]
        self.feed.wake_waiters()

    async def _keep_polling(self) -> None:
        while True:
            unread = time.monotonic() - self._last_read > _UNREAD_AFTER_S
            await asyncio.sleep(_UNREAD_POLL_INTERVAL_S if unread else _POLL_INTERVAL_S)
            with suppress(CdpError, Failure, OSError):
                async with self._lock:
                    await self._poll()

    async def _poll(self) -> None:
        known = set(self._tabs)
        listed = await (self._granted_tabs() if self._live else self._pages.tabs())
        for info in listed:
            if info["targetId"] in self._closed:
                continue
            tab = self._tab(info)
            if (tab.session is None or tab.session.detached) and info["url"] not in ("", tab.url):
                self._navigated(tab, info["url"])
            if info["title"] != tab.title:
                tab.title = info["title"]
                if self._poller and not _is_address(tab.title, info["url"]):
                    self._add("retitled", tab, title=redact_url(self._pages.secrets.scrub(tab.title)))
        self.name_tabs()
        if gone := known - {info["targetId"] for info in listed}:
            still_open = {info["targetId"] for info in await self._pages.tabs()}
            stopped = self._live and (await self._root.send("Live.status"))["stopped"]
            for target in gone:
                if target not in still_open and not stopped:
                    self._remove(target, "closed")
                elif self._live:
                    self._remove(target, "released")

    async def _granted_tabs(self) -> list[Json]:
        tabs = (await self._root.send("Live.status"))["tabs"]
        return [
            each | {"targetId": each["id"]}
            for each in tabs
            if each["owner"] == self._pages.chrome.profile.name
        ]

    def _tab(self, info: Json) -> WatchedTab:
        target = info["targetId"]
        if target not in self._tabs:
            tab = self._tabs[target] = WatchedTab(target, info["url"], info.get("title", ""))
            self._add("opened", tab, url=tab.url, opener=info.get("openerId"))
        return self._tabs[target]

    def _remove(self, target: str, type: str) -> None:
        if tab := self._tabs.get(target):
            self.name_tabs()
            self._add(type, tab, url=tab.url)
            del self._tabs[target]
            if type == "closed":
                self._closed.append(target)

    def _on_attached(self, event: Json) -> None:
        info, session = event["targetInfo"], self._root.connection.session(event["sessionId"])
        if "subtype" in info:
            # A prerendered page is no tab yet. If it becomes one, polling finds it.
            return
        self._watch(tab := self._tab(info), session)
        if not self._live:
            session.send("Inspector.enable")
            session.send("Page.enable")
            session.send("Page.getFrameTree").add_done_callback(partial(self._on_frame_tree, tab, tab.url))

    def _on_frame_tree(self, tab: WatchedTab, first_url: str, done: "asyncio.Future[Json]") -> None:
        """A new tab may have loaded its first document before it was listened to."""
        if not (done.cancelled() or done.exception()) and tab.url == first_url and tab.id in self._tabs:
            url = frame_url(done.result()["frameTree"]["frame"])
            if url not in (*_BLANK, ":", first_url):
                self._navigated(tab, url)

    def _watch(self, tab: WatchedTab, session: Session) -> None:
        def on_navigated(event: Json) -> None:
            if "parentId" not in (frame := event["frame"]):
                self._navigated(tab, frame_url(frame), failed="unreachableUrl" in frame)

        def on_navigated_within(event: Json) -> None:
            if event["frameId"] == tab.id and event["url"] != tab.url:
                self._navigated(tab, event["url"], same_document=True)

        def on_dialog(event: Json) -> None:
            self._add("dialog", tab, url=event["url"], dialog=event["type"], message=event["message"])

        tab.session = session
        session.on("Page.frameNavigated", on_navigated)
        session.on("Page.navigatedWithinDocument", on_navigated_within)
        session.on("Page.javascriptDialogOpening", on_dialog)
        session.on(
            "Page.javascriptDialogClosed",
            lambda event: self._add("dialog_closed", tab, accepted=event["result"]),
        )
        session.on("Inspector.targetCrashed", lambda _: self._add("crashed", tab, url=tab.url))
        session.on("Page.downloadWillBegin", partial(self._on_download, tab))
        session.on("Page.downloadProgress", self._on_download_progress)

    def _navigated(self, tab: WatchedTab, url: str, **details: object) -> None:
        tab.url = url
        self._add("navigated", tab, url=url, **details)

    def _on_download(self, tab: WatchedTab | None, event: Json) -> None:
        if event["guid"] in self._downloads:
            return
        frame = event["frameId"]
        owner = next((page.target for page in self._pages.open.values() if page.frames.get(frame)), frame)
        tab, details = (
            tab or self._tabs.get(owner),
            {"url": event["url"], "filename": event["suggestedFilename"]},
        )
        self._downloads[event["guid"]] = (tab, details)
        if len(self._downloads) > _MAX_DOWNLOADS:
            del self._downloads[next(iter(self._downloads))]
        self._add("download", tab, **details)

    def _on_download_progress(self, event: Json) -> None:
        if event["state"] != "inProgress" and (download := self._downloads.pop(event["guid"], None)):
            tab, details = download
            size = int(event["receivedBytes"])
            self._add("download_ended", tab, **details, size=size, failed=event["state"] != "completed")

    def _add(self, type: str, tab: WatchedTab | None, **details: object) -> None:
        # What was there before the feed started is no event.
        if self._poller is None:
            return
        for key, value in details.items():
            if isinstance(value, str):
                text = self._pages.secrets.scrub(value)
                text = redact_url(text) if key == "url" else redact_urls(text)
                details[key] = text[:_MAX_TEXT_CHARS] + "…" * (len(text) > _MAX_TEXT_CHARS)
        self.feed.add(type, tab, details)


def _is_address(title: str, url: str) -> bool:
    """Chrome shows the address as the title of a document that has none yet."""
    address = unquote(url.partition("://")[2] or url).rstrip("/")
    return unquote(title).rstrip("/") in ("", address, address.removeprefix("www."), unquote(url).rstrip("/"))
