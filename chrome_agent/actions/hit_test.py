"""Finding a point at which the pointer reaches an element, through every frame around it."""

import time
from typing import TYPE_CHECKING, NamedTuple

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document, Element
from chrome_agent.page.geometry import Point, to_tab
from chrome_agent.page.page import Page
from chrome_agent.page.targets import frame_of
from chrome_agent.snapshot.delta import cut
from chrome_agent.verdict.evidence import Delivery, Interceptor

if TYPE_CHECKING:
    from chrome_agent.injected import results

# How long a target may go on moving, and an overlay fading.
_STEADY_PATIENCE = 1.5
_FADE_PATIENCE = 1.0
_SPOTS_TRIED = 12


class HitTestResult(NamedTuple):
    # What would happen if the pointer were used now.
    delivery: Delivery
    # In the tab's viewport.
    point: Point = (0, 0)
    receiver: Interceptor | None = None
    # The document in which it is covered.
    intercepted_in: Document | None = None


async def aim(element: Element, *, enabled: bool) -> HitTestResult:
    """Scroll to the element if need be, and wait until it is still. `enabled` refuses a disabled one."""
    document = element.document
    top = await document.frame.main_frame.document()
    begun = time.monotonic()
    last: Point | None = None
    scroll = False
    while True:
        seen = await element.probe.aim(enabled=enabled, scroll=scroll)
        if "boxless" in seen:
            return HitTestResult("js")
        transform = await to_tab(document.frame)
        centre = transform(*seen["centre"])
        result, fading = await _through_frames(document, seen["spot"], seen.get("receiver")), seen["fading"]
        waited = time.monotonic() - begun
        if document.frame.parent and last is None and not scroll and result.delivery != "target_hit":
            # Only the frames around it can tell that it is out of view.
            scroll = True
            continue
        if document.frame.parent and result.delivery != "target_hit" and not seen.get("receiver"):
            result = await _another_way_in(element) or result
        # The browser routes input to a frame by where it was last drawn.
        unsure = seen["unsure"] or document.frame.parent or last is not None
        still = not unsure or (
            last is not None and max(abs(centre[0] - last[0]), abs(centre[1] - last[1])) < 0.5
        )
        if still and not (fading and waited < _FADE_PATIENCE):
            return result
        if waited > _STEADY_PATIENCE:
            return HitTestResult("not_settled")
        last, scroll = centre, False
        await top.probe.wait_for_frames(2)


async def element_at(page: Page, point: Point) -> Element:
    """The innermost element at a point of the tab's viewport."""
    frame = page.frames.main
    while True:
        document = await frame.document()
        described = await document.probe.element_at(*(await to_tab(frame)).undo(*point))
        if not described:
            width, height = await document.probe.viewport_size()
            raise Failure(
                "not_actionable",
                f"The point {point[0]:g},{point[1]:g} is outside the {width}x{height} viewport.",
                "Scroll first, or give CSS pixels from the viewport's top left corner.",
            )
        element = document.element(described)
        inner = await frame_of(element)
        if inner is None:
            return element
        frame = inner


def receiver(document: Document, described: "results.CoveringElement") -> Interceptor:
    return Interceptor(
        uid=document.uids.uid(described["node"]),
        tag=described["tag"],
        id=described["id"][:80],
        class_=described["class"][:120],
        z_index=described["z_index"],
        text=cut(document.tab.secrets.scrub(described["text"]), 200),
        modal=described["modal"],
        iframe=described["iframe"],
        actionable=described["actionable"],
        dismiss_with=[document.control(button) for button in described["buttons"]],
    )


async def _another_way_in(element: Element) -> HitTestResult | None:
    """What covers or clips a frame may leave a part of the element clear."""
    for spot in (await element.probe.hit_points())[1:_SPOTS_TRIED]:
        if (result := await _through_frames(element.document, spot, None)).delivery == "target_hit":
            return result
    return None


async def _through_frames(
    document: Document, spot: "results.ViewportPoint | None", cover: "results.CoveringElement | None"
) -> HitTestResult:
    if not spot:
        return HitTestResult("off_target")
    frame = document.frame
    point = (await to_tab(frame))(spot["x"], spot["y"])
    result = HitTestResult("target_hit", point)
    if cover:
        result = HitTestResult("intercepted", point, receiver(document, cover), document)
    while frame.parent:
        outer = await frame.parent.document()
        owner = await outer.element_for_node(await frame.owner_node())
        passed = owner and await owner.probe.hit_test_frame(*(await to_tab(frame.parent)).undo(*point))
        if not passed or not passed["reached"]:
            return HitTestResult("off_target")
        if passed["receiver"]:
            result = HitTestResult("intercepted", point, receiver(outer, passed["receiver"]), outer)
        frame = frame.parent
    return result
