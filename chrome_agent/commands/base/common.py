"""Request keys, base classes and reply helpers that many commands share."""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.runner import perform
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CommandRequest
from chrome_agent.commands.base.patterns import regex_matcher
from chrome_agent.commands.base.settings import MaxDepth
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.expectation import Expect
from chrome_agent.page.reading import read_visible
from chrome_agent.snapshot import render
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.report import ActionReport

Uid = Annotated[str, Meta(description="The target's uid, from inspect.")]
Selector = Annotated[str, Meta(description="CSS (the first match), XPath or a Playwright selector.")]
Role = Annotated[str, Meta(description="The target's role.")]
Name = Annotated[str, Meta(description="The target's name, label, placeholder or text.")]
Match = Annotated[Literal["whole", "part", "regex"], Meta(description="How name is compared.")]
Nth = Annotated[int, Meta(ge=-1_000_000, le=1_000_000, description="Which match, from 0; -1 is the last.")]
Within = Annotated[float, Meta(ge=0, le=86_400, description="Seconds to wait for the target to be usable.")]
Inspect = Annotated[bool, Meta(description="Add a snapshot of the page afterwards.")]
ExpectKey = Annotated[Expect, Meta(description="What must hold afterwards; waited for up to timeout.")]
Secret = Annotated[bool, Meta(description="Never show this text again, wherever the page echoes it.")]


class _LocatorKeys(CommandRequest, frozen=True, kw_only=True):
    uid: Uid | None = None
    selector: Selector | None = None
    role: Role | None = None
    name: Name | None = None
    match: Match = "whole"
    nth: Nth | None = None

    def name_regex(self) -> Callable[[str], bool]:
        return regex_matcher(self.name or "", ignore_case=True)


class ContainerTarget(_LocatorKeys, frozen=True, kw_only=True):
    """The element that a target is in."""

    inside: Annotated[str, Meta(description="Text from its row.")] | None = None


Inside = Annotated[
    str | ContainerTarget, Meta(description="Text from the target's row, or a target that contains it.")
]


class TargetRequest(_LocatorKeys, frozen=True, kw_only=True):
    """A request that may name a target."""

    inside: Inside | None = None
    within: Within = 0

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + self.within

    def check(self) -> None:
        targets.is_specified(self)

    @property
    def target(self) -> "TargetRequest | None":
        return self if targets.is_specified(self) else None


class SnapshotOptionRequest(CommandRequest, frozen=True, kw_only=True):
    """An action or a navigation with no target of its own."""

    expect: ExpectKey | None = None
    inspect: Inspect = False
    max_depth: MaxDepth | None = None


class ActionRequest(TargetRequest, frozen=True, kw_only=True):
    """An action that may name a target."""

    expect: ExpectKey | None = None
    inspect: Inspect = False
    max_depth: MaxDepth | None = None


class TargetedActionRequest(ActionRequest, frozen=True, kw_only=True):
    """An action that must name a target."""

    def check(self) -> None:
        targets.require_target(self)


class MessageReply(ReplyModel):
    message: str


def show_message(reply: Json, _: Json) -> str:
    return str(reply["message"])


async def run_gesture(
    request: ActionRequest | SnapshotOptionRequest, context: CommandContext, gesture: Gesture
) -> ActionReport:
    report = await perform(context.page_context, gesture)
    await add_error_locations(report, context)
    report.snapshot = await snapshot_if_requested(request, context)
    return report


async def add_error_locations(report: ActionReport, context: CommandContext) -> None:
    if report.errors:
        from chrome_agent.features.devtools import error_locations

        report.errors_at = await error_locations.locate_errors(
            context.page_context, context.resolve_path, report.errors
        )


async def snapshot_if_requested(
    request: ActionRequest | SnapshotOptionRequest, context: CommandContext
) -> str | None:
    """None if not requested, or if the page cannot be read: the rest of the reply must still be sent."""
    if not request.inspect:
        return None
    page = context.page
    try:
        page.last_snapshot = await read_visible(page.frames.main)
    except (Failure, CdpError):
        return None
    depth = context.settings.max_depth if request.max_depth is None else request.max_depth
    options = render.RenderOptions(max_depth=depth, compact=prefers_compact(context))
    return "\n".join(render.render_lines(page.last_snapshot, options, page.secrets.scrub))


def prefers_compact(context: CommandContext) -> bool:
    """An MCP result is read by a model, which pays for each character. Elsewhere a program may parse it."""
    return context.client.frontend == "mcp"


class NamedPage(ReplyModel):
    name: str
    url: str
