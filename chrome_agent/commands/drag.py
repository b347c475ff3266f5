"""The `drag` command, which drags an element onto another, to a point or by a distance."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.actions.gestures import drag as dragging
from chrome_agent.commands.base.common import SnapshotOptionRequest, TargetRequest, Within, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.coordinates import CoordinateSpace, to_viewport_point
from chrome_agent.commands.base.declaration import CliSpec, Shell, command
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.geometry import Point
from chrome_agent.snapshot.uids import checked_uid, is_uid
from chrome_agent.types import Json
from chrome_agent.verdict.report import ActionReport

Pixels = Annotated[float, Meta(ge=-100_000, le=100_000)]
_NUMBER_PAIR = re.compile(r"([+-]?\d+(?:\.\d+)?),([+-]?\d+(?:\.\d+)?)")


class DragEndpoint(TargetRequest, frozen=True, kw_only=True):
    """One end of a drag."""

    xy: Annotated[tuple[Pixels, Pixels], Meta(description="A point of the viewport.")] | None = None
    by: Annotated[tuple[Pixels, Pixels], Meta(description="For `to`: CSS pixels right and down.")] | None = (
        None
    )

    def check(self) -> None:
        if targets.is_specified(self) + (self.xy is not None) + (self.by is not None) != 1:
            raise Failure(
                "bad_request",
                "Each end of a drag is named in exactly one way.",
                "Give uid, selector, name or role, or xy; `to` may have by instead.",
            )


class DragRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Drag an element onto another, to a point, or by a distance.

    On the command line an end is a uid, a selector, a point like 300,200, or a distance like +80,0.
    """

    source: Annotated[str | DragEndpoint, Meta(description="What to take: a uid, or a target.")] = (
        msgspec.field(name="from")
    )
    to: Annotated[str | DragEndpoint, Meta(description="Where to let go: a uid, a target, or {by: [x, y]}.")]
    space: CoordinateSpace = "css"
    within: Within = 0

    def ends(self) -> list[DragEndpoint]:
        ends = map(_to_endpoint, (self.source, self.to))
        return [msgspec.structs.replace(end, within=end.within or self.within) for end in ends]

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + sum(end.within for end in self.ends())

    def check(self) -> None:
        for end in (self.source, self.to):
            _to_endpoint(end).check()
        if _to_endpoint(self.source).by is not None:
            raise Failure("bad_request", "A drag cannot begin at a distance.", "Give by to `to` only.")


def _to_endpoint(end: str | DragEndpoint) -> DragEndpoint:
    return DragEndpoint(uid=checked_uid(end)) if isinstance(end, str) else end


async def _adapt_cli_args(values: Json, _: Shell) -> Json:
    for key in ("from", "to"):
        word = values.get(key)
        if not isinstance(word, str) or is_uid(word):
            continue
        if pair := _NUMBER_PAIR.fullmatch(word):
            values[key] = {"by" if "+" in word or "-" in word else "xy": [float(pair[1]), float(pair[2])]}
        else:
            values[key] = {"selector": word}
    return values


@command("drag", CliSpec("drag n12 n30", ("from", "to"), adapt=_adapt_cli_args), group="Act", acts=True)
async def drag(request: DragRequest, context: CommandContext) -> ActionReport:
    source, to = request.ends()
    end = to.xy and await to_viewport_point(context, to.xy, request.space)
    start = source.xy and await to_viewport_point(context, source.xy, request.space)
    if start and to.xy and request.space == "image":
        # Locating a point of a full-page screenshot may scroll, so check that both points fit on screen together.
        end = await to_viewport_point(context, to.xy, request.space)
        if await to_viewport_point(context, source.xy or start, request.space) != start:
            raise Failure("not_actionable", "The two points are not on screen together.", "Drag by uid.")
    destination: DragEndpoint | Point | dragging.Offset = dragging.Offset(*to.by) if to.by else end or to
    return await run_gesture(request, context, dragging.Drag(start or source, destination))
