"""One engine and its worker pages, which try rows."""

import asyncio
import gc
import itertools
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import msgspec

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.context import LEASE_LINGER_S, Client, CommandContext
from chrome_agent.crawl.host_queue import retry_after
from chrome_agent.crawl.job import Attempt, CrawlJob, CrawlRow
from chrome_agent.crawl.rows import PASSWORD
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure
from chrome_agent.page import navigation
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock
from chrome_agent.types import Json

_HEAVY = ("Image", "Media", "Font")
# For a browser that the crawl launches. Chrome would otherwise build a new frame and compositor for each row.
_KEEP_FRAMES = "--disable-features=RenderDocument"
# A page is replaced after so many rows, which empties its buffers here and its renderer's heap in Chrome.
_ROWS_A_PAGE = 50
_MOVES = 3
_TIDYING = 10.0


@dataclass
class _StepReplies:
    """What the steps of the running macro have answered."""

    replies: list[Json] = field(default_factory=list)


class _CrawlEngine(Engine):
    """It keeps a macro's replies, launches a browser for crawling, and may read the macro of a cluster's job."""

    # A macro that came with the job, and so is no file of the caller's.
    copy: Path | None = None

    async def run(self, request: object, client: Client, parent: CommandContext | None = None) -> Json:
        reply = await super().run(request, client, parent)
        if parent:
            client.state(_StepReplies).replies.append(reply)
        return reply

    async def launch_options(self, context: CommandContext) -> LaunchOptions:
        wanted = await super().launch_options(context)
        return msgspec.structs.replace(wanted, own_args=(*wanted.own_args, _KEEP_FRAMES))

    def check_path(self, context: CommandContext, path: Path) -> None:
        if path != self.copy:
            super().check_path(context, path)


class WorkerPool:
    def __init__(self, job: CrawlJob, copy: Path | None = None) -> None:
        self._job, self._engine = job, _CrawlEngine()
        self._engine.copy = copy
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []

    async def attempt(self, row: CrawlRow) -> Attempt:
        if not self._idle:
            self._workers.append(_Worker(self._engine, self._job))
            self._idle.append(self._workers[-1])
        worker = self._idle.pop()
        try:
            return await worker.attempt(row)
        finally:
            self._idle.append(worker)

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIDYING):
                for worker in self._workers:
                    await worker.close_pages(own=True)
        await self._engine.close()
        for worker in self._workers:
            worker.lock.release()


class _Worker:
    def __init__(self, engine: _CrawlEngine, job: CrawlJob) -> None:
        self._engine, self._job = engine, job
        # The first name that no live crawl has, so that the pages of one that was killed are used again.
        for number in itertools.count(1):
            self.lock = Lock(home() / "crawls" / f"{job.settings.browser}-{number}.lock")
            if self.lock.take():
                break
        self._name = f"crawl-{number}"
        settings = msgspec.structs.replace(job.settings, page=self._name)
        # Holding the page between rows spares its lock being taken for each command.
        self._client = Client("crawl", settings, job.cwd, linger=LEASE_LINGER_S)
        self._ready: Page | None = None
        self._rows = 0

    async def attempt(self, row: CrawlRow) -> Attempt:
        if failed := await self._prepare(row):
            return Attempt(outcome=failed, started=False)
        for text in filter(None, (row.url, *row.vars.values())):
            self._engine.secrets.add(unquote(match[2]) for match in PASSWORD.finditer(text))
        begun = time.monotonic()
        try:
            attempt = await self._try(row)
        except Exception as error:
            attempt = Attempt(outcome=self._engine.secrets.scrub_all(as_failure(error).reply()))
        attempt.seconds = time.monotonic() - begun
        page = self._page
        if page and "landed" in attempt.outcome and not attempt.outcome["ok"]:
            exchange = page.network.get(page.frames.main.loader)
            if exchange and exchange.response:
                attempt.retry_after = retry_after(exchange.response["headers"])
        self._rows += 1
        worn = self._rows % _ROWS_A_PAGE == 0
        await self.close_pages(own=worn)
        if worn:
            # A page is full of cycles and lives long, so the collector would come to it only after many more.
            self._ready = page = exchange = None
            gc.collect()
        return attempt

    async def close_pages(self, *, own: bool) -> None:
        """The popups that a row has left, and perhaps the worker's page."""
        pages = self._engine.browsers.get(self._job.settings.browser)
        if pages is None:
            return
        for name, page in list(pages.open.items()):
            if name.startswith(f"{self._name}-popup") or (own and name == self._name):
                with suppress(Exception):
                    await asyncio.wait_for(pages.close_tab(page.target), _TIDYING)

    @property
    def _open(self) -> dict[str, Page]:
        pages = self._engine.browsers.get(self._job.settings.browser)
        return pages.open if pages else {}

    @property
    def _page(self) -> Page | None:
        page = self._open.get(self._name)
        return page if page and not page.closed else None

    async def _send(self, request: Json) -> Json:
        return await self._engine.run(request, self._client)

    async def _prepare(self, row: CrawlRow) -> Json | None:
        """The failure, if the page cannot be had."""
        page = self._page
        # Going to a fragment of the document that is showing would load nothing.
        if page and page is self._ready and "#" not in (row.shown["url"] or ""):
            return None
        reply = await self._send({"cmd": "goto", "url": "about:blank", "timeout": 30})
        if not reply["ok"]:
            return reply
        try:
            if (page := self._page) and page is not self._ready and not self._job.load_all:
                patterns = [{"resourceType": kind} for kind in _HEAVY]
                await page.interception.set("heavy", InterceptionRule(patterns, _block))
        except Exception as error:
            return as_failure(error).reply()
        self._ready = page
        return None

    async def _try(self, row: CrawlRow) -> Attempt:
        if row.url is None:
            return await self._run_macro(row, None)
        reply = await self._send({"cmd": "goto", "url": row.url})
        if not reply["ok"]:
            return Attempt(outcome=reply, started=not reply.get("paused"))
        if "landed" not in reply:
            return Attempt(
                outcome=_failed("unsupported", "The URL is a download, not a page.", "Use download.")
            )
        landed = reply["landed"]
        if self._job.macro and not _unserved(landed):
            return await self._run_macro(row, landed)
        return await self._read(landed, reply)

    async def _read(self, landed: Json, arrival: Json) -> Attempt:
        page, title = self._page, arrival["title"]
        for _ in range(_MOVES):
            if refusal := _unserved(landed):
                return Attempt(outcome=refusal | {"landed": landed})
            loader = page.frames.main.loader if page else None
            reply = await self._look()
            if not (page and reply["ok"]) or page.frames.main.loader == loader:
                break
            # It moved on by itself, and `landed` must be of the document that is read.
            patience = self._job.settings.timeout or 30
            async with asyncio.timeout(patience):
                moved = await navigation.arrive(
                    page, page.frames.main, landed["requested"], time.monotonic() + patience
                )
            if moved.error:
                raise navigation.failed(moved.url, moved.error)
            title, landed = self._engine.secrets.scrub_all([moved.title, msgspec.to_builtins(moved.landed)])
        else:
            reply = _failed("navigation_failed", "The page keeps moving on by itself.", "Give its last URL.")
        if not reply.pop("ok"):
            return Attempt(outcome={"ok": False, "landed": landed, **reply}, started=not reply.get("paused"))
        loading = {"loading": True} if arrival.get("loading") else {}
        return Attempt(outcome={"ok": True, "landed": landed, **loading, "result": {"title": title, **reply}})

    async def _look(self) -> Json:
        request = self._job.request
        if self._job.wait_for:
            wait = {"cmd": "wait", "what": "selector", "pattern": self._job.wait_for}
            if not (reply := await self._send(wait))["ok"]:
                return reply
        reply = await self._send(request)
        if request["cmd"] == "read" and reply.get("code") == "not_found":
            reply = await self._send({"cmd": "text", "truncate": request.get("truncate")})
            reply |= {"article": False} if reply["ok"] else {}
        return reply

    async def _run_macro(self, row: CrawlRow, landed: Json | None) -> Attempt:
        steps = self._client.state(_StepReplies).replies
        steps.clear()
        name = {"name": str(self._engine.copy)} if self._engine.copy else {}
        reply = await self._send(self._job.request | name | {"vars": row.vars})
        landed = next((step["landed"] for step in reversed(steps) if "landed" in step), landed)
        outcome: Json = {"ok": reply.pop("ok")} | ({"landed": landed} if landed else {})
        if outcome["ok"]:
            return Attempt(outcome=outcome | {"result": reply})
        if len(steps) == 1 and steps[0].get("paused"):
            return Attempt(outcome=steps[0], started=False)
        if (reply.get("reply") or {}).get("verdict") == "unknown":
            outcome["verdict"] = "unknown"
        return Attempt(outcome=outcome | reply)


async def _block(request: InterceptedRequest) -> None:
    if request.event["resourceType"] in _HEAVY:
        request.answer("Fetch.failRequest", errorReason="BlockedByClient")


def _unserved(landed: Json) -> Json | None:
    """What answered is not the page that was asked for, so its text is no result."""
    if landed["serving"] == "challenge":
        return _failed(
            "challenge", "The site served a bot check.", "Pass it in a window with show, or leave it."
        )
    if landed["serving"] == "error":
        return _failed(
            "http_error", f"The site answered {landed['http_status']}.", "Check the URL, or try later."
        )
    return None


def _failed(code: str, error: str, hint: str) -> Json:
    return {"ok": False, "code": code, "error": error, "hint": hint}
