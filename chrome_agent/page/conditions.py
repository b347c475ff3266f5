"""Conditions on a page that a caller can wait for or expect."""

import fnmatch
import time
from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from chrome_agent.errors import Failure
from chrome_agent.page import reading
from chrome_agent.page.evaluation import evaluate
from chrome_agent.page.frame import Frame
from chrome_agent.page.page import Page
from chrome_agent.snapshot.delta import truncate
from chrome_agent.urls import without_query

POLL_INTERVAL_S = 0.05

ConditionKind = Literal["text", "url", "selector", "gone", "js", "network-idle"]


class WaitCondition(NamedTuple):
    what: ConditionKind
    pattern: str = ""
    # For a `selector` condition: counts the matches of a target, which `pattern` then only describes.
    count_target: Callable[[Frame], Awaitable[int]] | None = None


async def check_condition(
    page: Page, frame: Frame, condition: WaitCondition, *, idle_ms: int, last_check: bool
) -> tuple[bool, str]:
    """Whether the condition holds, and what the page shows, for the timeout message."""
    what, pattern, count_target = condition
    if what == "network-idle":
        in_flight = [without_query(each.url) for each in page.network.in_flight()]
        quiet = time.monotonic() - page.network.last_activity >= idle_ms / 1000
        return (
            quiet and not in_flight,
            f"these were still loading: {', '.join(in_flight[:5])}" if in_flight else "requests kept coming",
        )
    if what == "text":
        text = await shown_text(frame)
        return one_line(pattern) in text, f"the page says {truncate(text, 400)!r}"
    document = await frame.document()
    if what == "url":
        url = await current_url(frame)
        return url_matches(url, pattern), f"the URL is {url}"
    if what == "js":
        try:
            value = await evaluate(document, pattern)
        except Failure as failure:
            # The expression may read something that does not exist yet, so keep waiting.
            if failure.code != "page_error" or "SyntaxError" in failure.error:
                raise
            return False, failure.error
        return value not in (None, False, "", "NaN", "-0"), f"it gave {value!r}"
    if what == "gone":
        shown = (await document.probe.count(pattern))["shown"]
        return not shown, f"{shown} still shown"
    found = await count_target(frame) if count_target else (await document.probe.count(pattern))["all"]
    text = await shown_text(frame) if last_check and not found else ""
    return found > 0, f"nothing matches, and the page says {truncate(text, 400)!r}"


def one_line(text: str) -> str:
    return " ".join(text.split())


async def shown_text(frame: Frame) -> str:
    return one_line(await reading.text(frame))


async def current_url(frame: Frame) -> str:
    return frame.tab.secrets.scrub((await (await frame.document()).probe.location())["url"])


def url_matches(url: str, pattern: str) -> bool:
    """`pattern` is a part of the URL, in which * stands for anything."""
    return fnmatch.fnmatchcase(url, "*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*")
