"""Runs crawl rows on one engine, with a page for each worker."""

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
from chrome_agent.crawl.host_queue import parse_retry_after
from chrome_agent.crawl.job import Attempt, CrawlJob, CrawlRow
from chrome_agent.crawl.rows import URL_PASSWORD
from chrome_agent.crawl.window import CrawlWindow
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure
from chrome_agent.page import navigation
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock
from chrome_agent.types import Json

_BLOCKED_RESOURCE_TYPES = ("Image", "Media", "Font")
# Passed to a browser that the crawl launches. Without it, Chrome builds a frame and compositor for each row.
# Other launches go without, since a reused frame keeps the pointer, which then opens the next page's hover menus.
_REUSE_FRAMES_FLAG = "--disable-features=RenderDocument"
# A page is replaced after this many rows, which empties its buffers here and its renderer's heap in Chrome.
_ROWS_PER_PAGE = 50
_MAX_CLIENT_REDIRECTS = 3
_CLOSE_TIMEOUT_S = 10.0


@dataclass
class _StepReplies:
    """The replies to the steps of the running macro."""

    replies: list[Json] = field(default_factory=list)


class _CrawlEngine(Engine):
    """An engine that collects a macro's step replies, adds a launch flag, and may read a cluster job's macro."""

    # The local copy of a cluster job's macro. The caller did not choose this path, so the policy is skipped.
    macro_copy: Path | None = None

    async def run(self, request: object, client: Client, parent: CommandContext | None = None) -> Json:
        reply = await super().run(request, client, parent)
        if parent:
            client.state(_StepReplies).replies.append(reply)
        return reply

    async def launch_options(self, context: CommandContext) -> LaunchOptions:
        options = await super().launch_options(context)
        return msgspec.structs.replace(options, own_args=(*options.own_args, _REUSE_FRAMES_FLAG))

    def check_path(self, context: CommandContext, path: Path) -> None:
        if path != self.macro_copy:
            super().check_path(context, path)


class WorkerPool:
    def __init__(self, job: CrawlJob, macro_copy: Path | None = None) -> None:
        self._job, self._engine = job, _CrawlEngine()
        self._engine.macro_copy = macro_copy
        self._window = CrawlWindow()
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []

    async def attempt(self, row: CrawlRow) -> Attempt:
        if not self._idle:
            self._workers.append(_Worker(self._engine, self._job, self._window))
            self._idle.append(self._workers[-1])
        worker = self._idle.pop()
        try:
            return await worker.attempt(row)
        finally:
            self._idle.append(worker)

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                await self._window.restore()
                for worker in self._workers:
                    await worker.close_pages(include_own=True)
        await self._engine.close()
        for worker in self._workers:
            worker.lock.release()


class _Worker:
    def __init__(self, engine: _CrawlEngine, job: CrawlJob, window: CrawlWindow) -> None:
        self._engine, self._job, self._window = engine, job, window
        # Take the first page name that no running crawl holds, so that a killed crawl's pages are reused.
        for number in itertools.count(1):
            self.lock = Lock(home() / "crawls" / f"{job.settings.browser}-{number}.lock")
            if self.lock.try_acquire():
                break
        self._page_name = f"crawl-{number}"
        settings = msgspec.structs.replace(job.settings, page=self._page_name)
        # Keeping the page's lease between rows avoids taking its lock for each command.
        self._client = Client("crawl", settings, job.cwd, linger=LEASE_LINGER_S)
        self._prepared_page: Page | None = None
        self._rows_run = 0

    async def attempt(self, row: CrawlRow) -> Attempt:
        if failure := await self._prepare_page(row):
            return Attempt(outcome=failure, started=False)
        for text in filter(None, (row.url, *row.vars.values())):
            self._engine.secrets.add(unquote(match[2]) for match in URL_PASSWORD.finditer(text))
        started_at = time.monotonic()
        try:
            attempt = await self._run_row(row)
        except Exception as error:
            attempt = Attempt(outcome=self._engine.secrets.scrub_reply(as_failure(error).reply()))
        attempt.seconds = time.monotonic() - started_at
        page = self._page
        if page and "landed" in attempt.outcome and not attempt.outcome["ok"]:
            document_request = page.network.get(page.frames.main.loader)
            if document_request and document_request.response:
                attempt.retry_after = parse_retry_after(document_request.response["headers"])
        self._rows_run += 1
        should_recycle = self._rows_run % _ROWS_PER_PAGE == 0
        await self.close_pages(include_own=should_recycle)
        if should_recycle:
            # Collect now: a Page is long-lived and has reference cycles, so closed ones would pile up.
            self._prepared_page = page = document_request = None
            gc.collect()
        return attempt

    async def close_pages(self, *, include_own: bool) -> None:
        """Close the popups that a row left open, and with `include_own` the worker's page too."""
        manager = self._engine.browsers.get(self._job.settings.browser)
        if manager is None:
            return
        for name, page in list(manager.open.items()):
            if name.startswith(f"{self._page_name}-popup") or (include_own and name == self._page_name):
                with suppress(Exception):
                    await asyncio.wait_for(manager.close_tab(page.target), _CLOSE_TIMEOUT_S)

    @property
    def _open_pages(self) -> dict[str, Page]:
        manager = self._engine.browsers.get(self._job.settings.browser)
        return manager.open if manager else {}

    @property
    def _page(self) -> Page | None:
        page = self._open_pages.get(self._page_name)
        return page if page and not page.closed else None

    async def _send(self, request: Json) -> Json:
        return await self._engine.run(request, self._client)

    async def _prepare_page(self, row: CrawlRow) -> Json | None:
        """Get the worker's page ready for the row. Returns a failure reply if that is not possible."""
        page = self._page
        # Going to a fragment of the document that is showing would load nothing.
        if page and page is self._prepared_page and "#" not in (row.shown["url"] or ""):
            return None
        reply = await self._send({"cmd": "goto", "url": "about:blank", "timeout": 30})
        if not reply["ok"]:
            return reply
        try:
            if (page := self._page) and page is not self._prepared_page:
                await self._window.minimize(page)
                if not self._job.load_all:
                    patterns = [{"resourceType": kind} for kind in _BLOCKED_RESOURCE_TYPES]
                    await page.interception.set("heavy", InterceptionRule(patterns, _block_resource))
        except Exception as error:
            return as_failure(error).reply()
        self._prepared_page = page
        return None

    async def _run_row(self, row: CrawlRow) -> Attempt:
        if row.url is None:
            return await self._run_macro(row, None)
        reply = await self._send({"cmd": "goto", "url": row.url})
        if not reply["ok"]:
            return Attempt(outcome=reply, started=not reply.get("paused"))
        if "landed" not in reply:
            return Attempt(
                outcome=_failure_outcome("unsupported", "The URL is a download, not a page.", "Use download.")
            )
        landed = reply["landed"]
        if self._job.macro and not _serving_failure(landed):
            return await self._run_macro(row, landed)
        return await self._read_final_document(landed, reply)

    async def _read_final_document(self, landed: Json, goto_reply: Json) -> Attempt:
        page, title = self._page, goto_reply["title"]
        for _ in range(_MAX_CLIENT_REDIRECTS):
            if failure := _serving_failure(landed):
                return Attempt(outcome=failure | {"landed": landed})
            loader = page.frames.main.loader if page else None
            reply = await self._read_content()
            if not (page and reply["ok"]) or page.frames.main.loader == loader:
                break
            # The page navigated by itself. Read it again, so that `landed` describes the document that is read.
            timeout_s = self._job.settings.timeout or 30
            async with asyncio.timeout(timeout_s):
                redirect = await navigation.wait_for_navigation(
                    page, page.frames.main, landed["requested"], time.monotonic() + timeout_s
                )
            if redirect.error:
                raise navigation.navigation_error(redirect.url, redirect.error)
            title, landed = self._engine.secrets.scrub_reply(
                {"title": redirect.title, "landed": msgspec.to_builtins(redirect.landed)}
            ).values()
        else:
            reply = _failure_outcome(
                "navigation_failed", "The page keeps moving on by itself.", "Give its last URL."
            )
        if not reply.pop("ok"):
            return Attempt(outcome={"ok": False, "landed": landed, **reply}, started=not reply.get("paused"))
        loading = {"loading": True} if goto_reply.get("loading") else {}
        return Attempt(outcome={"ok": True, "landed": landed, **loading, "result": {"title": title, **reply}})

    async def _read_content(self) -> Json:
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
        name = {"name": str(self._engine.macro_copy)} if self._engine.macro_copy else {}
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


async def _block_resource(request: InterceptedRequest) -> None:
    if request.event["resourceType"] in _BLOCKED_RESOURCE_TYPES:
        request.answer("Fetch.failRequest", errorReason="BlockedByClient")


def _serving_failure(landed: Json) -> Json | None:
    """A failure if the site served a bot check or an error page, whose text must not count as a result."""
    if landed["serving"] == "challenge":
        return _failure_outcome(
            "challenge", "The site served a bot check.", "Pass it in a window with show, or leave it."
        )
    if landed["serving"] == "error":
        return _failure_outcome(
            "http_error", f"The site answered {landed['http_status']}.", "Check the URL, or try later."
        )
    return None


def _failure_outcome(code: str, error: str, hint: str) -> Json:
    return {"ok": False, "code": code, "error": error, "hint": hint}
