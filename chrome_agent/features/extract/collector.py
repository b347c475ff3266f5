"""Gathering a page's records, across a list that loads as it scrolls and across pages."""

import asyncio
import time
from collections import Counter

from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.runner import run_action
from chrome_agent.errors import Failure
from chrome_agent.features.extract.records import model
from chrome_agent.features.extract.records.detection import find_records
from chrome_agent.features.extract.records.fields import extract_fields
from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.record import ExtractedRecord, StopReason
from chrome_agent.page import reading, targets
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element
from chrome_agent.page.probe_errors import DocumentGone

# How long to wait for more records, which a page may load from an observer or timer that is not tracked.
_QUIET_S = 0.6
# The most time that is reserved for the reply.
_REPLY_RESERVE_S = 4.0
# Fields are identified by comparing records, so this many are compared even if fewer are asked for.
_MIN_COMPARED = 100
_NOWHERE = ":not(*)"
_PARTIAL_WARNING = "The page is too large to read whole; records near its end may be missing."


class RecordCollector:
    def __init__(self, page_context: PageCommandContext, target: targets.Locator | None, a11y: bool) -> None:
        self._page_context, self._target, self._a11y = page_context, target, a11y
        # Where the last reading looked: a selector, which may match the records themselves, or one element.
        self._scope: str | Element | None = None
        self._reserve_s = min(_REPLY_RESERVE_S, page_context.time_left / 3)
        self._seen: Counter[object] = Counter()
        # The first reading of the page. Its keys are computed only when a second one has to be compared with it.
        self._first_reading: RecordGroup | None = None
        self.group: RecordGroup | None = None
        self.pages = 1
        self.warnings: list[str] = []

    @property
    def count(self) -> int:
        return len(self.group.records) if self.group else 0

    def records(self, limit: int) -> list[ExtractedRecord]:
        assert self.group
        return extract_fields(self.group.records[: max(limit, _MIN_COMPARED)], self.group.columns)[:limit]

    async def read_page(self) -> int:
        """Add the records that the page shows now. Returns how many were new."""
        try:
            current = find_records(await self._read_outline(), self.group)
        except DocumentGone:
            # Starting over would lose the earlier pages.
            if self.group is None or self._page_context.frame.detached:
                raise
            return 0
        if current is None:
            return 0
        if self.group is None:
            self.group, self._first_reading = (
                RecordGroup(list(current.records), current.columns, adverts=current.adverts),
                current,
            )
            return self.count
        if self._first_reading:
            self._seen, self._first_reading = Counter(_record_keys(self._first_reading)), None
        self.group.columns |= current.columns
        before = self.count
        # Equal rows within one reading are separate records. Rows seen in an earlier reading are duplicates.
        current_keys: Counter[object] = Counter()
        for record, key in zip(current.records, _record_keys(current), strict=True):
            current_keys[key] += 1
            if current_keys[key] > self._seen[key]:
                self.group.records.append(record)
        self._seen |= current_keys
        return self.count - before

    async def collect(self, limit: int, *, scroll: bool, next_selector: str | None) -> StopReason:
        """Collect until there are more than `limit` records. A failure on the way keeps those already found."""
        try:
            while True:
                stop = await self._scroll(limit) if scroll else "end"
                if stop != "end" or next_selector is None:
                    return stop
                if reason := self._stop_reason(limit) or await self._go_to_next_page(next_selector):
                    return reason
        except Failure as failure:
            if not self.count or failure.code == "bad_request":
                raise
            self.warnings.append(failure.error)
            return "failed"

    def _stop_reason(self, limit: int) -> StopReason | None:
        return (
            "limit"
            if self.count > limit
            else "timeout"
            if self._page_context.time_left < self._reserve_s
            else None
        )

    async def _scroll(self, limit: int) -> StopReason:
        while not (reason := self._stop_reason(limit)):
            document = await self._page_context.frame.document()
            # Records from the accessibility tree have no CSS pattern to find their elements by.
            pattern = self.group.pattern.partition(" + ")[0] if self.group and not self._a11y else None
            moved = await document.probe.scroll_records(self._scope, pattern)
            await document.probe.wait_for_frames(2)
            if not await self.read_page() and not moved and not await self._wait_for_more():
                return self._stop_reason(limit) or "end"
        return reason

    async def _go_to_next_page(self, selector: str) -> StopReason | None:
        document = await self._page_context.frame.document()
        control = await document.probe.next_page_control(selector)
        if control is None:
            if self.pages == 1:
                self.warnings.append(f"No usable next-page control matches {selector[:200]!r}.")
            return "end"
        report = await run_action(self._page_context, Click(document.element(control)))
        self._page_context.input_sent = False
        status = report.landed.http_status if report.landed else None
        if await self.read_page() or (report.verdict != "intercepted" and await self._wait_for_more()):
            self.pages += 1
            return None
        if (
            report.verdict == "intercepted"
            or report.verdict_reason == "request_failed"
            or (status or 0) >= 400
        ):
            status_text = f", HTTP {status}" if status else ""
            self.warnings.append(f"The click for the next page gave {report.verdict_reason}{status_text}.")
            return "failed"
        return self._stop_reason(self.count) or "no_new_records"

    async def _wait_for_more(self) -> bool:
        """Wait briefly, or longer while the page is fetching. Returns whether new records appeared."""
        page, started_at = self._page_context.page, time.monotonic()
        while self._page_context.time_left > self._reserve_s:
            await asyncio.sleep(_QUIET_S / 4)
            if await self.read_page():
                return True
            waited = time.monotonic() - started_at
            fetching = any(each.type in ("Fetch", "XHR") for each in page.network.in_flight())
            busy = fetching or self._page_context.frame.navigating
            if waited > (max(_QUIET_S, self._page_context.options.settle_ms / 1000) if busy else _QUIET_S):
                break
        return False

    async def _find_scope(self) -> str | Element | None:
        target = self._target
        if target is None or (target.selector is not None and target.inside is None and target.nth is None):
            return target.selector if target else None
        try:
            element = await self._locate(target)
        except Failure as failure:
            if not self.group or failure.code not in ("not_found", "stale"):
                raise
            # The list is being redrawn, or the next page has none.
            return _NOWHERE
        self._page_context.frame = element.document.frame
        return element

    async def _locate(self, target: targets.Locator) -> Element:
        try:
            return await targets.resolve(self._page_context.frame, target, "container")
        except Failure as failure:
            if not self.group:
                await targets.add_candidates(failure, self._page_context.frame, target)
            raise

    async def _read_outline(self) -> model.OutlineNode:
        scope = self._scope = await self._find_scope()
        frame, secrets = self._page_context.frame, self._page_context.page.secrets
        document = await frame.document()
        if self._a11y:
            await reading.read(frame, from_chrome=True)
            element = await targets.by_selector(frame, scope) if isinstance(scope, str) else scope
            node = element.node if element else document.node
            if node not in document.mirror.nodes:
                return model.OutlineNode("body")
            root = model.from_tree(
                document.snapshot.raw_tree(node, document.uids, lambda _: None), secrets.scrub
            )
            root.picked = scope is not None
            return root
        secret_values = document.probe.secret_values()
        outline = await document.probe.outline(scope)
        secrets.add(await secret_values)
        if outline["partial"] and _PARTIAL_WARNING not in self.warnings:
            self.warnings.append(_PARTIAL_WARNING)
        root = model.from_dom(outline["nodes"], secrets.scrub)
        if scope is not None and not any(node.picked for node in root.walk()):
            if not outline["matches"] and not self.group and self._target:
                await self._locate(self._target)
            return model.OutlineNode("body")
        return root


def _record_keys(group: RecordGroup) -> list[object]:
    """A key for each record: its title and link if those are distinct, since counters and ages in its text change."""
    titles_and_urls = [(entry.title, entry.url) for entry in extract_fields(group.records, group.columns)]
    distinct = not group.columns and len(set(titles_and_urls)) * 2 > len(titles_and_urls)
    return [
        name if distinct and all(name) else (model.record_text(record), name)
        for record, name in zip(group.records, titles_and_urls, strict=True)
    ]
