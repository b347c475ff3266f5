"""The `wait` command, which waits until a condition holds in the page."""

import time
from functools import partial
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import Inside, Match, Name, Nth, Role, TargetRequest, show_message
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.wait_conditions import wait_for_any
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.conditions import ConditionKind, WaitCondition
from chrome_agent.types import Json, ReplyModel

Patterns = str | tuple[str, ...]


class WaitRequest(CommandRequest, frozen=True, kw_only=True):
    """Wait until something is true of the page.

    Give `what` and `pattern`, or the word itself as the key. With several, any one will do.
    `name` and `role` wait for an element, as an action would find it.
    An action already waits for its own work; this is for what comes later.
    """

    what: Annotated[ConditionKind | Literal["network_idle"], Meta(description="What to wait for.")] | None = (
        None
    )
    pattern: Annotated[Patterns, Meta(description="What `what` is to match.")] | None = None
    text: Annotated[Patterns, Meta(description="The page's text contains this.")] | None = None
    url: (
        Annotated[Patterns, Meta(description="The URL contains this, or matches it with * for anything.")]
        | None
    ) = None
    selector: Annotated[Patterns, Meta(description="This selector matches something.")] | None = None
    gone: Annotated[Patterns, Meta(description="This selector matches nothing that is shown.")] | None = None
    role: Role | None = None
    name: Name | None = None
    match: Match = "whole"
    nth: Nth | None = None
    inside: Inside | None = None
    js: Annotated[Patterns, Meta(description="This expression is truthy.")] | None = None
    network_idle: Annotated[bool | str, Meta(description="No request for idle_ms.")] = msgspec.field(
        default=False, name="network-idle"
    )
    idle_ms: Annotated[int, Meta(ge=0, description="How long the network must be quiet.")] = 500

    def check(self) -> None:
        self.conditions()

    def traits(self) -> Json:
        return {"runs_script": any(each.what == "js" for each in self.conditions())}

    def timeout_s(self, timeout: float | None) -> float:
        return timeout or 10

    def conditions(self) -> list[WaitCondition]:
        patterns_by_kind: list[tuple[ConditionKind, Patterns | None]] = [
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
            patterns_by_kind.append((self.what, self.pattern))
        elif self.what or self.pattern is not None:
            raise Failure("bad_request", "what and pattern go together.", 'For example: wait text "Saved".')
        conditions = [
            WaitCondition(what, pattern)
            for what, patterns in patterns_by_kind
            for pattern in ([patterns] if isinstance(patterns, str) else patterns or ())
        ]
        conditions = self._with_target(conditions)
        if not all(condition.pattern.strip() for condition in conditions) or not (conditions or idle):
            raise Failure("bad_request", "There is nothing to wait for.", 'For example: wait text "Saved".')
        return conditions + [WaitCondition("network-idle")] * idle

    def _with_target(self, conditions: list[WaitCondition]) -> list[WaitCondition]:
        """Add the condition that role and name make, or else narrow each selector by inside and nth."""
        keys = TargetRequest(
            role=self.role, name=self.name, match=self.match, nth=self.nth, inside=self.inside
        )
        if keys == TargetRequest():
            return conditions
        selectors = (
            [] if targets.is_by_words(keys) else [each for each in conditions if each.what == "selector"]
        )
        wanted = [msgspec.structs.replace(keys, selector=each.pattern) for each in selectors] or [keys]
        for target in wanted:
            targets.require_target(target)
        others = [each for each in conditions if each not in selectors]
        return others + [
            WaitCondition("selector", targets.describe(each), partial(targets.count, target=each))
            for each in wanted
        ]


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
    started_at = time.monotonic()
    what, pattern, target = await wait_for_any(context, request.conditions(), request.idle_ms)
    message = {"gone": f"Gone: {pattern}", "network-idle": "The network is idle"}.get(
        what, f"Found {pattern}" if target else f"Found {what}: {pattern}"
    )
    return WaitReply(
        message=message, matched=pattern or what, waited_ms=round((time.monotonic() - started_at) * 1000)
    )
