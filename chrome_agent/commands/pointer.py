"""The `click`, `dblclick`, `hover`, `probe` and `scroll` commands."""

import math
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.actions import hit_test, keys
from chrome_agent.actions.gestures import pointer
from chrome_agent.actions.gestures.scroll import DIRECTIONS, ScrollIntoView, ScrollResult, Wheel
from chrome_agent.actions.input_events import Button
from chrome_agent.commands.base.common import ActionRequest, TargetRequest, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.coordinates import CoordinateSpace, to_viewport_point
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.page.geometry import Point
from chrome_agent.page.reading import read
from chrome_agent.snapshot.node import quote
from chrome_agent.snapshot.uids import is_uid
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.evidence import Control, Delivery, Interceptor
from chrome_agent.verdict.report import ActionReport, extend_report

Xy = Annotated[tuple[float, float], Meta(description="The target as a point of the viewport.")]


class PointTargetRequest(TargetRequest, frozen=True, kw_only=True):
    """A request whose target may be a point."""

    xy: Xy | None = None
    space: CoordinateSpace = "css"

    def check(self) -> None:
        _check_target(self)


class PointerActionRequest(ActionRequest, frozen=True, kw_only=True):
    """An action whose target may be a point."""

    xy: Xy | None = None
    space: CoordinateSpace = "css"

    def check(self) -> None:
        _check_target(self)


def _check_target(request: PointTargetRequest | PointerActionRequest) -> None:
    if request.xy is None:
        targets.require_target(request)
    elif targets.is_specified(request):
        raise Failure("bad_request", "Both xy and another target are given.", "Give exactly one.")
    elif not all(map(math.isfinite, request.xy)):
        raise Failure("bad_request", "xy is not a pair of finite numbers.", "Give it like 100,200.")


async def _target_or_point(
    request: PointTargetRequest | PointerActionRequest, context: CommandContext
) -> targets.Target | Point:
    return await to_viewport_point(context, request.xy, request.space) if request.xy else request


class HoverRequest(PointerActionRequest, frozen=True, kw_only=True):
    """Move the pointer onto an element."""


class ClickRequest(PointerActionRequest, frozen=True, kw_only=True):
    """Click an element, and report what came of it."""

    button: Annotated[Button, Meta(description="The mouse button.")] = "left"
    modifiers: Annotated[tuple[str, ...], Meta(description="Keys to hold: Alt, Control, Meta, Shift.")] = ()

    def check(self) -> None:
        super().check()
        self.modifier_keys()

    def modifier_keys(self) -> tuple[str, ...]:
        return tuple(
            keys.parse_modifier(name) for each in self.modifiers for name in each.replace("+", ",").split(",")
        )


class DoubleClickRequest(ClickRequest, frozen=True, kw_only=True):
    """Double-click an element."""


@command("click", CliSpec("click n12", ("uid",), ("tap",)), group="Act", acts=True)
async def click(request: ClickRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(
        request,
        context,
        pointer.Click(await _target_or_point(request, context), request.button, 1, request.modifier_keys()),
    )


@command("dblclick", CliSpec("dblclick n12", ("uid",)), group="Act", acts=True)
async def dblclick(request: DoubleClickRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(
        request,
        context,
        pointer.Click(await _target_or_point(request, context), request.button, 2, request.modifier_keys()),
    )


@command("hover", CliSpec("hover n12", ("uid",)), group="Act", acts=True)
async def hover(request: HoverRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(request, context, pointer.Hover(await _target_or_point(request, context)))


class ProbeRequest(PointTargetRequest, frozen=True, kw_only=True):
    """Say what a click on a target would hit, without sending it.

    Like click, it scrolls to the target if need be. What only appears under the pointer is not foreseen.
    """


class ProbeReply(ReplyModel):
    message: str
    uid: str
    role: str
    name: str
    tag: str
    # What a click's `delivery` would be.
    delivery: Delivery
    xy: Point | None = None
    disabled: bool = False
    matches: int | None = None
    intercepted_by: Interceptor | None = None
    dismiss_with: list[Control] = []


_PROBE_MESSAGES = {
    "target_hit": "A click would reach {}",
    "intercepted": "A click on {} would reach another element",
    "off_target": "No point of {} can be reached",
    "not_settled": "{} keeps moving, so no click would be sent",
    "js": "{} has no box, so a click would be sent by script",
}


def _show_probe(reply: Json, _: Json) -> str:
    lines = [reply["message"] + (" at {:g},{:g}".format(*reply["xy"]) if "xy" in reply else "")]
    if "matches" in reply:
        lines.append(f"matches: {reply['matches']}")
    if interceptor := reply.get("intercepted_by"):
        name = interceptor["tag"] + (f"#{interceptor['id']}" if interceptor["id"] else "")
        lines.append(f"covered by {interceptor['uid']} {quote(name)} {quote(interceptor['text'])}")
    lines += [
        f"dismiss with {c['uid']} {c['role']} {quote(c['name'])}" for c in reply.get("dismiss_with", ())
    ]
    return "\n".join(lines)


@command("probe", CliSpec("probe n12", ("uid",), show=_show_probe), group="Look", repeatable=True)
async def probe(request: ProbeRequest, context: CommandContext) -> ProbeReply:
    await read(context.page.frames.main)
    target = await _target_or_point(request, context)
    if isinstance(target, tuple):
        element, _ = await pointer.control_and_canvas_at(context.page, target)
        hit = hit_test.HitTestResult("target_hit", target)
    else:
        element = await targets.locate(context.page_context, target, "point")
        hit = await hit_test.find_hit_point(element, enabled=False)
    disabled = await element.probe.is_disabled()
    control = element.document.control(element.node)
    name = context.page.secrets.scrub(control.name)
    description = f"{control.uid} {control.role}" + (f" {quote(name[:60])}" if name else "")
    has_point = hit.delivery in ("target_hit", "intercepted")
    return ProbeReply(
        message=f"{description} is disabled"
        if disabled
        else _PROBE_MESSAGES[hit.delivery].format(description),
        uid=control.uid,
        role=control.role,
        name=name,
        tag=element.tag,
        delivery=hit.delivery,
        xy=(round(hit.point[0], 1), round(hit.point[1], 1)) if has_point else None,
        disabled=disabled,
        matches=element.matches if element.matches > 1 else None,
        intercepted_by=hit.interceptor,
        dismiss_with=hit.interceptor.dismiss_with if hit.interceptor else [],
    )


class ScrollRequest(ActionRequest, frozen=True, kw_only=True):
    """Scroll a pane, or bring an element into view.

    With a direction, the pane is the one that the target names, or else the one that fills the screen.
    Without one, the target is brought into view.
    """

    where: Annotated[str, Meta(description="down, up, left, right, or a uid.")] | None = msgspec.field(
        default=None, name="target"
    )
    px: Annotated[int, Meta(gt=0, le=10_000_000, description="How far.")] = 500

    def check(self) -> None:
        if self.where is None:
            if not targets.is_specified(self):
                raise Failure(
                    "bad_request", "scroll needs `target`.", "Give down, up, left, right, a uid or a name."
                )
            return
        if self.where not in DIRECTIONS and not is_uid(self.where):
            raise Failure(
                "bad_request",
                f"Cannot scroll to {self.where[:80]!r}.",
                "Give down, up, left, right or a uid.",
            )
        if targets.is_specified(self) and self.where not in DIRECTIONS:
            raise Failure(
                "bad_request", "A pane goes with a direction, not with a uid.", "Leave one of them out."
            )


class ScrollReply(ActionReport):
    scroll: ScrollResult | None = None


@command(
    "scroll",
    CliSpec("scroll down --px 800", ("target",)),
    group="Act",
    acts=True,
    allowed_when_read_only=True,
)
async def scroll(request: ScrollRequest, context: CommandContext) -> ScrollReply:
    where = request.where
    gesture = (
        Wheel(where, request.px, request.target)
        if where is not None and where in DIRECTIONS
        else ScrollIntoView(request.target or TargetRequest(uid=where, within=request.within))
    )
    return extend_report(await run_gesture(request, context, gesture), ScrollReply, scroll=gesture.scrolled)
