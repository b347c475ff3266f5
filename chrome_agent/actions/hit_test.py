"""Finding a point at which the pointer reaches an element, through every frame around it."""

import time
from typing import TYPE_CHECKING, NamedTuple

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document, Element
from chrome_agent.page.geometry import Point, frame_to_tab_transform
from chrome_agent.page.page import Page
from chrome_agent.page.targets import content_frame
from chrome_agent.snapshot.delta import truncate
from chrome_agent.verdict.evidence import Delivery, Interceptor

if TYPE_CHECKING:
    from chrome_agent.injected import results

# How long to wait for a target to stop moving, and for an overlay to fade out.
_STABLE_TIMEOUT_S = 1.5
_FADE_TIMEOUT_S = 1.0
_MAX_POINTS_TRIED = 12


class HitTestResult(NamedTuple):
    # What would happen if the pointer were used now.
    delivery: Delivery
    # In the tab's viewport.
    point: Point = (0, 0)
    interceptor: Interceptor | None = None
    # The document in which the target is covered.
    intercepted_in: Document | None = None


async def find_hit_point(
    element: Element, *, enabled: bool, aimed: "results.AimedPoint | results.NoBox | None" = None
) -> HitTestResult:
    """Scroll to the element if need be, and wait until it is still. `enabled` refuses a disabled one.

    `aimed` is the first aim, if that came with the element.
    """
    document = element.document
    top = await document.frame.main_frame.document()
    started = time.monotonic()
    last_centre: Point | None = None
    scroll = False
    while True:
        probed, aimed = aimed or await element.probe.aim(enabled=enabled, scroll=scroll), None
        if "boxless" in probed:
            return HitTestResult("js")
        transform = await frame_to_tab_transform(document.frame)
        centre = transform(*probed["centre"])
        result, fading = (
            await _hit_test_through_frames(document, probed["spot"], probed.get("receiver")),
            probed["fading"],
        )
        waited = time.monotonic() - started
        if document.frame.parent and last_centre is None and not scroll and result.delivery != "target_hit":
            # The element's own frame cannot tell that an outer frame has it out of view, so force a scroll.
            scroll = True
            continue
        if document.frame.parent and result.delivery != "target_hit" and not probed.get("receiver"):
            result = await _try_other_points(element) or result
        # The browser routes input to a frame by where it was last drawn.
        may_be_moving = probed["unsure"] or document.frame.parent or last_centre is not None
        is_still = not may_be_moving or (
            last_centre is not None
            and max(abs(centre[0] - last_centre[0]), abs(centre[1] - last_centre[1])) < 0.5
        )
        if is_still and not (fading and waited < _FADE_TIMEOUT_S):
            return result
        if waited > _STABLE_TIMEOUT_S:
            return HitTestResult("not_settled")
        last_centre, scroll = centre, False
        await top.probe.wait_for_frames(2)


async def element_at(page: Page, point: Point) -> Element:
    """The innermost element at a point of the tab's viewport."""
    frame = page.frames.main
    while True:
        document = await frame.document()
        described = await document.probe.element_at(
            *(await frame_to_tab_transform(frame)).apply_inverse(*point)
        )
        if not described:
            width, height = await document.probe.viewport_size()
            raise Failure(
                "not_actionable",
                f"The point {point[0]:g},{point[1]:g} is outside the {width}x{height} viewport.",
                "Scroll first, or give CSS pixels from the viewport's top left corner.",
            )
        element = document.element(described)
        inner = await content_frame(element)
        if inner is None:
            return element
        frame = inner


def build_interceptor(document: Document, described: "results.CoveringElement") -> Interceptor:
    return Interceptor(
        uid=document.uids.uid(described["node"]),
        tag=described["tag"],
        id=described["id"][:80],
        class_=described["class"][:120],
        z_index=described["z_index"],
        text=truncate(document.tab.secrets.scrub(described["text"]), 200),
        modal=described["modal"],
        iframe=described["iframe"],
        actionable=described["actionable"],
        dismiss_with=[document.control(button) for button in described["buttons"]],
    )


async def _try_other_points(element: Element) -> HitTestResult | None:
    """An element in a frame that is partly covered or clipped may be reachable at another point."""
    for spot in (await element.probe.hit_points())[1:_MAX_POINTS_TRIED]:
        if (result := await _hit_test_through_frames(element.document, spot, None)).delivery == "target_hit":
            return result
    return None


async def _hit_test_through_frames(
    document: Document, spot: "results.ViewportPoint | None", covering: "results.CoveringElement | None"
) -> HitTestResult:
    if not spot:
        return HitTestResult("off_target")
    frame = document.frame
    point = (await frame_to_tab_transform(frame))(spot["x"], spot["y"])
    result = HitTestResult("target_hit", point)
    if covering:
        result = HitTestResult("intercepted", point, build_interceptor(document, covering), document)
    while frame.parent:
        outer = await frame.parent.document()
        owner = await outer.element_for_node(await frame.owner_node())
        frame_hit = owner and await owner.probe.hit_test_frame(
            *(await frame_to_tab_transform(frame.parent)).apply_inverse(*point)
        )
        if not frame_hit or not frame_hit["reached"]:
            return HitTestResult("off_target")
        if frame_hit["receiver"]:
            result = HitTestResult(
                "intercepted", point, build_interceptor(outer, frame_hit["receiver"]), outer
            )
        frame = frame.parent
    return result
