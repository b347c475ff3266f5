"""`expect`: what the caller says must hold after an action or a navigation."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from chrome_agent.errors import Failure
from chrome_agent.injected.probe import QueuedResult
from chrome_agent.page.conditions import POLL_INTERVAL_S, current_url, one_line, shown_text, url_matches
from chrome_agent.page.frame import Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import quote
from chrome_agent.verdict.report import Expected

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Time kept back from the deadline, to read the page once more for the report.
_RESERVE_S = 0.5
_MAX_QUOTED_CHARS = 400
# Words alone are taken as text, although "Queued" and "menu" are valid CSS too.
_PLAIN_WORDS = re.compile(r"[\w\s-]*")


class Expect(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    text: Annotated[str, Meta(description="Text that the page shows.")] | None = None
    gone: Annotated[str, Meta(description="Text, or a selector, that it no longer shows.")] | None = None
    url: Annotated[str, Meta(description="A part of its URL; * is anything.")] | None = None
    selector: Annotated[str, Meta(description="An element that it shows.")] | None = None

    def __post_init__(self) -> None:
        given = [value for value in msgspec.structs.astuple(self) if value is not None]
        if not given or not all(value.strip() for value in given):
            raise ValueError("it needs one or more of text, gone, url and selector, and none may be empty")


class Expectation:
    """Follows an `Expect` through one command."""

    def __init__(self, expect: Expect) -> None:
        self.expect = expect
        self.held_before = False
        # What did not hold at the last check; None if the page has not been checked since the input.
        self.misses: list[str] | None = None
        self._queued_before: tuple[Frame, QueuedResult[results.SearchedText]] | None = None

    @property
    def held(self) -> bool:
        return self.misses == []

    @property
    def came_true(self) -> bool:
        """Whether it holds now and did not before, which alone says something about the action."""
        return self.held and not self.held_before

    def result(self) -> Expected:
        return Expected(held=self.held, already=self.held_before)

    def words_to_seek(self, frame: Frame) -> list[str] | None:
        """The expected text, if it is all that is expected and the probe of one document can look for it."""
        is_plain = not (frame.parent or frame.children or frame.tab.secrets)
        only_text = self.expect == Expect(text=self.expect.text) if self.expect.text else False
        return (self.expect.text or "").split() if is_plain and only_text else None

    async def check_before(self, frame: Frame) -> None:
        self.held_before, self.misses = await self.check(frame), None

    async def start_check_before(self, frame: Frame) -> None:
        """As `check_before`, but it may travel with the action's first call. `finish_check_before` must follow."""
        if (document := frame.current_document) and (words := self.words_to_seek(frame)):
            self._queued_before = frame, document.probe.enqueue_text_with(words)
        else:
            await self.check_before(frame)

    async def finish_check_before(self) -> None:
        if queued := self._queued_before:
            self._queued_before = None
            with suppress(DocumentGone):
                self.held_before, self.misses = (
                    await self.check(queued[0], (), await queued[1].answer()),
                    None,
                )

    async def check(
        self, frame: Frame, passing_texts: Iterable[str] = (), found: "results.SearchedText | None" = None
    ) -> bool:
        """`passing_texts`: messages that the action brought up, which count although they have gone again.

        `found`: what the probe has just answered to `words_to_seek`.
        """
        await self.finish_check_before()
        if frame.detached:
            frame = list(frame.self_and_ancestors())[-1]
        try:
            self.misses = await self._find_misses(frame, passing_texts, found)
        except DocumentGone:
            self.misses = ["the page kept navigating"]
        return self.held

    async def wait(self, frame: Frame, deadline: float) -> bool:
        """Wait until it holds, or until there is just enough time left to report."""
        while not await self.check(frame):
            if (left := deadline - _RESERVE_S - time.monotonic()) <= 0:
                return False
            await frame.tab.wait_for_event(min(POLL_INTERVAL_S, left))
        return True

    async def _text(self, frame: Frame, found: "results.SearchedText | None") -> str:
        if not found and (words := self.words_to_seek(frame)):
            found = await (await frame.document()).probe.enqueue_text_with(words).answer()
        secrets = frame.tab.secrets
        if not found or (found["cut"] and secrets):
            return await shown_text(frame)
        secrets.add(found["secrets"])
        return one_line(secrets.scrub(found["text"]))

    async def _find_misses(
        self, frame: Frame, passing_texts: Iterable[str], found: "results.SearchedText | None"
    ) -> list[str]:
        expect, misses = self.expect, []
        text = await self._text(frame, found) if expect.text or expect.gone else ""
        if expect.text and not any(
            one_line(expect.text) in each for each in (text, *map(one_line, passing_texts))
        ):
            misses.append(
                f"the page does not show {quote(expect.text)}; it says {quote(truncate(text, _MAX_QUOTED_CHARS))}"
            )
        if expect.gone and (one_line(expect.gone) in text or await _shows_element(frame, expect.gone)):
            misses.append(f"the page still shows {quote(expect.gone)}")
        if expect.url and not url_matches(url := await current_url(frame), expect.url):
            misses.append(f"the URL is {url}, without {quote(expect.url)}")
        if expect.selector:
            counts = await (await frame.document()).probe.count(expect.selector)
            if not counts["shown"]:
                problem = "only hidden elements match" if counts["all"] else "nothing matches"
                misses.append(f"{problem} {quote(expect.selector)}")
        return misses


async def _shows_element(frame: Frame, text_or_selector: str) -> bool:
    if _PLAIN_WORDS.fullmatch(text_or_selector):
        return False
    try:
        return bool((await (await frame.document()).probe.count(text_or_selector))["shown"])
    except Failure as failure:
        if failure.code != "bad_request":
            raise
        return False
