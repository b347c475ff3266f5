"""`expect`: what the caller says must hold after an action or a navigation."""

import re
import time
from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.errors import Failure
from chrome_agent.page.conditions import POLL_INTERVAL_S, current_url, one_line, shown_text, url_matches
from chrome_agent.page.frame import Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import quote
from chrome_agent.verdict.report import Expected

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

    @property
    def held(self) -> bool:
        return self.misses == []

    @property
    def came_true(self) -> bool:
        """Whether it holds now and did not before, which alone says something about the action."""
        return self.held and not self.held_before

    def result(self) -> Expected:
        return Expected(held=self.held, already=self.held_before)

    async def check_before(self, frame: Frame) -> None:
        self.held_before, self.misses = await self.check(frame), None

    async def check(self, frame: Frame, passing_texts: Iterable[str] = ()) -> bool:
        """`passing_texts`: messages that the action brought up, which count although they have gone again."""
        if frame.detached:
            frame = list(frame.self_and_ancestors())[-1]
        try:
            self.misses = await self._find_misses(frame, passing_texts)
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

    async def _find_misses(self, frame: Frame, passing_texts: Iterable[str]) -> list[str]:
        expect, misses = self.expect, []
        text = await shown_text(frame) if expect.text or expect.gone else ""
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
                found = "only hidden elements match" if counts["all"] else "nothing matches"
                misses.append(f"{found} {quote(expect.selector)}")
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
