"""wait."""

import fnmatch
import time
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import show_message
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.page import reading
from chrome_agent.page.evaluation import evaluate
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.delta import cut
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import without_query

What = Literal["text", "url", "selector", "gone", "js", "network-idle"]
Patterns = str | tuple[str, ...]
_POLL = 0.05


class WaitCondition(NamedTuple):
    what: What
    pattern: str = ""


class WaitRequest(CommandRequest, frozen=True, kw_only=True):
    """Wait until something is true of the page.

    Give `what` and `pattern`, or the word itself as the key. With several, any one will do.
    An action already waits for its own work; this is for what comes later.
    """

    what: Annotated[What | Literal["network_idle"], Meta(description="What to wait for.")] | None = None
    pattern: Annotated[Patterns, Meta(description="What `what` is to match.")] | None = None
    text: Annotated[Patterns, Meta(description="The page's text contains this.")] | None = None
    url: (
        Annotated[Patterns, Meta(description="The URL contains this, or matches it with * for anything.")]
        | None
    ) = None
    selector: Annotated[Patterns, Meta(description="This CSS matches something.")] | None = None
    gone: Annotated[Patterns, Meta(description="This CSS matches nothing that is shown.")] | None = None
    js: Annotated[Patterns, Meta(description="This expression is truthy.")] | None = None
    network_idle: Annotated[bool | str, Meta(description="No request for idle_ms.")] = msgspec.field(
        default=False, name="network-idle"
    )
    idle_ms: Annotated[int, Meta(ge=0, description="How long the network must be quiet.")] = 500

    def check(self) -> None:
        self.conditions()

    def traits(self) -> Json:
        return {"runs_script": any(each.what == "js" for each in self.conditions())}

    def patience(self, timeout: float | None) -> float:
        return timeout or 10

    def conditions(self) -> list[WaitCondition]:
        given: list[tuple[What, Patterns | None]] = [
            ("text", self.text),
            ("url", self.url),
            ("selector", self.selector),
            ("gone", self.gone),
            ("js", self.js),
        ]
        idle = self.network_idle is not False
        if self.what == "network-idle" or self.what == "network_idle":
            idle = True
        elif self.what and self.pattern:
            given.append((self.what, self.pattern))
        elif self.what or self.pattern is not None:
            raise Failure("bad_request", "what and pattern go together.", 'For example: wait text "Saved".')
        found = [
            WaitCondition(what, pattern)
            for what, patterns in given
            for pattern in ([patterns] if isinstance(patterns, str) else patterns or ())
        ]
        if not all(condition.pattern.strip() for condition in found) or not (found or idle):
            raise Failure("bad_request", "There is nothing to wait for.", 'For example: wait text "Saved".')
        return found + [WaitCondition("network-idle")] * idle


class WaitReply(ReplyModel):
    message: str
    # The pattern that matched, or `network-idle`.
    matched: str
    waited_ms: int


@command(
    "wait",
    CliSpec('wait text "Saved" --timeout 5', ("what", "pattern"), show=show_message),
    group="Check",
)
async def wait(request: WaitRequest, context: CommandContext) -> WaitReply:
    begun = time.monotonic()
    what, pattern = await wait_for_any(context, request.conditions(), request.idle_ms)
    message = {"gone": f"Gone: {pattern}", "network-idle": "The network is idle"}.get(
        what, f"Found {what}: {pattern}"
    )
    return WaitReply(
        message=message, matched=pattern or what, waited_ms=round((time.monotonic() - begun) * 1000)
    )


async def wait_for_any(
    context: CommandContext, conditions: list[WaitCondition], idle_ms: int = 500
) -> WaitCondition:
    turn = context.turn
    showed: dict[str, str] = {}
    while True:
        for condition in conditions:
            try:
                holds, showed[condition.what] = await _test(context, condition, idle_ms)
            except DocumentGone:
                continue
            if holds:
                return condition
        if turn.left <= 0:
            wanted = " or ".join(f"{what} {pattern!r}" if pattern else what for what, pattern in conditions)
            raise Failure(
                "timeout",
                f"Timed out waiting for {wanted}. Instead, {'; '.join(showed.values()) or 'the page kept navigating'}.",
                "Run inspect to see the page, or give a longer timeout.",
                url=turn.page.frames.main.url,
            )
        await turn.page.pause(min(_POLL, turn.left))


async def _test(context: CommandContext, condition: WaitCondition, idle_ms: int) -> tuple[bool, str]:
    """Whether it holds, and what the page shows."""
    what, pattern = condition
    page, frame = context.page, context.turn.frame
    if what == "network-idle":
        busy = [without_query(each.url) for each in page.traffic.in_flight()]
        quiet = time.monotonic() - page.traffic.last_activity >= idle_ms / 1000
        return (
            quiet and not busy,
            f"these were still loading: {', '.join(busy[:5])}" if busy else "requests kept coming",
        )
    if what == "text":
        text = " ".join((await reading.text(frame)).split())
        return " ".join(pattern.split()) in text, f"the page says {cut(text, 400)!r}"
    document = await frame.document()
    if what == "url":
        url = page.secrets.scrub((await document.call("whereabouts"))["url"])
        glob = "*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*"
        return fnmatch.fnmatchcase(url, glob), f"the URL is {url}"
    if what == "js":
        try:
            value = await evaluate(document, pattern)
        except Failure as failure:
            # What it reads may not exist yet.
            if failure.code != "page_error" or "SyntaxError" in failure.error:
                raise
            return False, failure.error
        return value not in (None, False, "", "NaN", "-0"), f"it gave {value!r}"
    found = await document.call("count", pattern)
    if what == "gone":
        return not found["shown"], f"{found['shown']} still shown"
    text = "" if found["all"] or context.turn.left > _POLL else " ".join((await reading.text(frame)).split())
    return found["all"] > 0, f"nothing matches, and the page says {cut(text, 400)!r}"
