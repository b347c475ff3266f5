"""The named pages of one browser."""

import asyncio
import itertools
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from chrome_agent.browser.chrome import Chrome
from chrome_agent.browser.endpoints import run_id
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.page import page_record
from chrome_agent.page.lease import Lease
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import Page, PageFeature
from chrome_agent.page.tab import page_closed
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store.locks import locked
from chrome_agent.types import Json

DEFAULT_PAGE = "default"
# A short timeout is meant for the page, not for opening its tab.
_MIN_OPEN_TIMEOUT_S = 10.0
_HANG_TIMEOUT_S = 5.0


class PageClaim(NamedTuple):
    """Who wants a page, and for how many seconds after the command."""

    frontend: str
    linger: float
    # Further seconds, which keep the page held between the steps of a batch.
    extra: float = 0


class PageManager:
    def __init__(
        self,
        chrome: Chrome,
        secrets: Secrets,
        features: Sequence[type[PageFeature]] = (),
        address: str | None = None,
    ) -> None:
        self.chrome = chrome
        # The value of --connect, if the browser was reached that way.
        self.address = address
        self.secrets = secrets
        # Given to each page that is opened. A manager that only lists tabs needs none.
        self.features = features
        self.open: dict[str, Page] = {}
        self._leases: dict[str, Lease] = {}
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._tabs_seen = 0
        self._auto_attach: asyncio.Future[Json] | None = None
        chrome.root.on("Target.attachedToTarget", self._on_attached)
        chrome.root.on("Target.detachedFromTarget", self._on_detached)
        chrome.connection.on_close.append(self._on_disconnected)

    @asynccontextmanager
    async def use_page(
        self, name: str, options: PageOptions, claim: PageClaim, *, timeout: float, reopen: bool
    ) -> AsyncIterator[Page]:
        """Own a page for one command. A closed page is an error unless `reopen`."""
        async with self.hold_lease(name, claim, timeout):
            page = self.open.get(name)
            if page and options.stealth and not page.stealth:
                self._detach_page(page)
            if name not in self.open:
                async with asyncio.timeout(max(timeout, _MIN_OPEN_TIMEOUT_S)):
                    await self._find_or_create(name, options, reopen)
                if reopen and await _is_hung(self.open[name], min(timeout / 2, _HANG_TIMEOUT_S)):
                    async with asyncio.timeout(max(timeout, _MIN_OPEN_TIMEOUT_S)):
                        await self.close_tab(self.open[name].target)
                        await self._find_or_create(name, options, reopen)
            page = self.open[name]
            page.dialogs.policy, page.dialogs.text = options.dialog, options.dialog_text
            yield page

    @asynccontextmanager
    async def hold_lease(self, name: str, claim: PageClaim, timeout: float) -> AsyncIterator[None]:
        """Lock a page name against this engine's other commands and other processes."""
        lease = self._lease(name)
        async with lease.queued(self._queues[name], timeout):
            owner_changed = await lease.acquire(claim.frontend, claim.linger, timeout)
            try:
                if owner_changed and (page := self.open.get(name)):
                    if page_record.load(page.folder).target == page.target:
                        page.reload_stored_state()
                    else:
                        self._detach_page(page)
                yield
            finally:
                lease.release(claim.linger + claim.extra)

    def release_page(self, name: str, linger: float) -> None:
        """Give up the extra time of a claim."""
        if not self._queues[name].locked():
            self._lease(name).release(linger)

    async def tabs(self) -> list[Json]:
        """Every tab's Target.TargetInfo."""
        targets = (await self.chrome.root.send("Target.getTargets"))["targetInfos"]
        return [target for target in targets if target["type"] == "page" and "subtype" not in target]

    def names_by_target(self) -> dict[str, str]:
        """The page name for each target id that has one, whichever process gave it."""
        profile = self.chrome.profile
        records = ((name, page_record.load(profile.page_folder(name))) for name in profile.page_names())
        return {each.target: name for name, each in records if each.endpoint == self._run_id}

    def bind(self, name: str, target: str) -> None:
        """Let `name` stand for this tab from now on."""
        folder = self.chrome.profile.page_folder(name)
        stored = page_record.load(folder)
        # With the process forgotten, the new tab's uids start above the old one's.
        stored.target, stored.endpoint, stored.process = target, self._run_id, ""
        page_record.save(folder, stored)
        if (page := self.open.get(name)) and page.target != target:
            self._detach_page(page)

    async def close_tab(self, target: str) -> None:
        """Close a tab on purpose: its name may then be used again without complaint."""
        if len(await self.tabs()) == 1:
            # A browser with a window ends with its last tab.
            try:
                await self.chrome.root.send("Target.createTarget", url="about:blank")
            except CdpError as error:
                if isinstance(error, Failure):
                    raise
                raise Failure(
                    "unsupported",
                    "This is the browser's last page, and it cannot open another.",
                    "Run close to let go of it.",
                ) from error
        name = self.names_by_target().get(target)
        await self.chrome.root.send("Target.closeTarget", targetId=target)
        while any(tab["targetId"] == target for tab in await self.tabs()):
            await asyncio.sleep(0.01)
        if name:
            self.bind(name, "")

    def stall_cause(self, page: Page) -> tuple[str, str] | None:
        """A cause and a hint, if this is a new tab that may be waiting for another process to let it load."""
        from chrome_agent.browser.processes import suspended_clients

        port = urlsplit(self.chrome.record.endpoint).port
        if port is None or page.frames.main.url not in ("", "about:blank"):
            return None
        if not (pids := suspended_clients(port)):
            return None
        return (
            f"process {pids[0]} is suspended while connected to this browser, which can keep new tabs from loading",
            f"Resume it (fg, or kill -CONT {pids[0]}) or end it, or use another --browser name.",
        )

    @property
    def _run_id(self) -> str:
        return run_id(self.chrome.record.endpoint)

    def _lease(self, name: str) -> Lease:
        if name not in self._leases:
            self._leases[name] = Lease(self.chrome.profile.page_folder(name))
        return self._leases[name]

    async def _find_or_create(self, name: str, options: PageOptions, reopen: bool) -> Page:
        await self._enable_auto_attach()
        stored = page_record.load(self.chrome.profile.page_folder(name))
        if stored.target and stored.endpoint == self._run_id:
            with suppress(CdpError):
                return await self._open(name, stored.target, options)
            if not reopen:
                raise page_closed(name)
        async with locked(self.chrome.profile.folder / "tabs.lock"):
            target = await self._spare_tab(name) or await self._new_tab()
            self.bind(name, target)
        return await self._open(name, target, options)

    async def _spare_tab(self, name: str) -> str | None:
        """The blank tab that a browser starts with. In a browser that we only attached to, tabs are the user's."""
        if not self.chrome.record.launched:
            return None
        taken = self.names_by_target()
        free = [tab for tab in await self.tabs() if tab["targetId"] not in taken]
        blank = [tab for tab in free if tab["url"] in ("about:blank", "") and "openerId" not in tab]
        # With the records lost, the one tab there is can only be the default page.
        sole_tab = free if name == DEFAULT_PAGE and len(free) == 1 and not taken else []
        return next((str(tab["targetId"]) for tab in blank or sole_tab), None)

    async def _new_tab(self) -> str:
        """Electron and other embedders open no tabs, so there a page that has no name yet is taken."""
        try:
            created = await self.chrome.root.send("Target.createTarget", url="about:blank", background=True)
        except CdpError as error:
            if isinstance(error, Failure) or self.chrome.record.launched:
                raise
            taken = self.names_by_target()
            for tab in await self.tabs():
                if tab["targetId"] not in taken and not tab["url"].startswith("devtools:"):
                    return str(tab["targetId"])
            raise Failure(
                "unsupported",
                f"This browser cannot open a tab ({error.message}), and has no page that is not in use.",
                "Use a page that tabs lists, or open another window in the application.",
            ) from error
        return str(created["targetId"])

    async def _open(self, name: str, target: str, options: PageOptions) -> Page:
        attached = await self.chrome.root.send("Target.attachToTarget", targetId=target, flatten=True)
        page = self._start_page(name, target, attached["sessionId"], stealth=options.stealth)
        if self.chrome.record.launched:
            page.spawn(self._render_if_minimized(page))
        return page

    async def _render_if_minimized(self, page: Page) -> None:
        """Even the only tab is in the background then. A crawl that is killed leaves the window so."""
        with suppress(CdpError, Failure):
            window = await self.chrome.root.send("Browser.getWindowForTarget", targetId=page.target)
            if window["bounds"]["windowState"] == "minimized":
                page.keep_rendering()

    def _start_page(self, name: str, target: str, session: str, *, stealth: bool) -> Page:
        page = Page(
            name,
            target,
            self.chrome.connection.session(session),
            chrome=self.chrome,
            lease=self._lease(name),
            secrets=self.secrets,
            features=self.features,
            open_pages=self.open,
        )
        self.open[name] = page
        page.start(stealth=stealth)
        if self._tabs_seen > 1:
            page.keep_rendering()
        return page

    async def _enable_auto_attach(self) -> None:
        """New tabs wait for us, so that a popup has the tracker before its first script."""
        if self._auto_attach is None or (self._auto_attach.done() and self._auto_attach.exception()):
            if self.chrome.record.private:
                self.chrome.root.send("Relay.resumeTabsWhileSuspended", pid=os.getpid())
            self._auto_attach = self._send_auto_attach(wait=True)
        await asyncio.shield(self._auto_attach)

    def hold_new_tabs(self, hold: bool) -> None:
        """Stop or start making new tabs wait for us. They must not wait for a process that is suspended."""
        if self._auto_attach is not None:
            self._auto_attach = self._send_auto_attach(wait=hold)

    def _send_auto_attach(self, *, wait: bool) -> "asyncio.Future[Json]":
        return self.chrome.root.send(
            "Target.setAutoAttach",
            autoAttach=True,
            waitForDebuggerOnStart=wait,
            flatten=True,
            filter=[{"type": "page"}, {"type": "shared_worker"}],
        )

    def _on_attached(self, event: Json) -> None:
        info, session = event["targetInfo"], event["sessionId"]
        # Ignore explicit attachments. Auto-attach announces existing tabs before its own call returns.
        if not event["waitingForDebugger"] and (self._auto_attach is None or self._auto_attach.done()):
            return
        if info["type"] == "shared_worker":
            self._on_shared_worker(self.chrome.connection.session(session), info["url"])
            return
        self._tabs_seen += 1
        for page in self.open.values():
            page.keep_rendering()
        opener = next((page for page in self.open.values() if page.target == info.get("openerId")), None)
        if "openerId" not in info and info["url"] != "about:blank":
            opener = next((page for page in self.open.values() if page.frames.take_new_tab_request()), None)
        if opener and event["waitingForDebugger"] and opener.lease.is_owner:
            with suppress(Failure):
                self._name_popup(opener, info["targetId"], session)
                return
        resumed = self.chrome.connection.session(session).send("Runtime.runIfWaitingForDebugger")
        if event["waitingForDebugger"]:
            resumed.add_done_callback(lambda _: self._detach(session))
        else:
            self._detach(session)

    def _on_shared_worker(self, session: Session, url: str) -> None:
        """Chrome does not say whose a shared worker is, so it goes to each page that has a frame of its origin."""
        origin = urlsplit(url.removeprefix("blob:"))[:2]
        users = [
            page
            for page in self.open.values()
            if any(urlsplit(each.url)[:2] == origin for each in page.frames)
        ]
        for page in users:
            page.attach_worker(session, "shared_worker")
        resumed = session.send("Runtime.runIfWaitingForDebugger")
        if users:
            # Chrome reports a worker's end as a crash. Once detached from, its next start is announced afresh.
            session.on("Inspector.targetCrashed", lambda _: self._detach(session.id))
        else:
            resumed.add_done_callback(lambda _: self._detach(session.id))

    def _detach(self, session: str | None) -> None:
        self.chrome.root.send("Target.detachFromTarget", sessionId=session)

    def _name_popup(self, opener: Page, target: str, session: str) -> None:
        taken = set(self.names_by_target().values())
        stem = "popup" if opener.name == DEFAULT_PAGE else f"{opener.name[:48]}-popup"
        name = next(name for n in itertools.count(1) if (name := f"{stem}-{n}") not in taken)
        self.bind(name, target)
        self._lease(name).inherit(opener.lease)
        popup = self._start_page(name, target, session, stealth=opener.stealth)
        popup.dialogs.policy, popup.dialogs.text = opener.dialogs.policy, opener.dialogs.text
        opener.popups.append((time.monotonic(), popup))
        opener.wake_waiters()

    def _on_detached(self, event: Json) -> None:
        for page in list(self.open.values()):
            if page.session.id == event["sessionId"]:
                self._forget(page)

    def _detach_page(self, page: Page) -> None:
        self._detach(page.session.id)
        self._forget(page)

    def _forget(self, page: Page) -> None:
        del self.open[page.name]
        page.dispose()
        page.fail_pending_calls(lambda: page_closed(page.name))

    def _on_disconnected(self) -> None:
        for page in self.open.values():
            page.dispose()
        for lease in self._leases.values():
            lease.release()


async def _is_hung(page: Page, timeout_s: float) -> bool:
    """Whether a tab that was just attached to is stuck in a script that this session cannot terminate."""
    with suppress(TimeoutError):
        await asyncio.wait_for(page.wait_for_setup(), timeout_s)
        return False
    return await page.recover_from_hang(timeout_s) == "stuck"
