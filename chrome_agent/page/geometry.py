"""Converting points between a frame's viewport and the tab's."""

from collections.abc import Sequence
from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError
from chrome_agent.page import probe_errors
from chrome_agent.page.frame import Frame

Point = tuple[float, float]


class Transform(NamedTuple):
    """A projective map: the terms of CSS's matrix(), and two for perspective."""

    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0
    g: float = 0
    h: float = 0

    @classmethod
    def from_corners(cls, width: float, height: float, corners: Sequence[Point]) -> "Transform | None":
        """From a rectangle at the origin to four corners, clockwise from its top left. None if they are flat."""
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
        area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2)
        if not (width and height) or abs(area) < 1e-6:
            return None
        skew_x, skew_y = x0 - x1 + x2 - x3, y0 - y1 + y2 - y3
        g = (skew_x * (y3 - y2) - (x3 - x2) * skew_y) / area
        h = ((x1 - x2) * skew_y - skew_x * (y1 - y2)) / area
        across = ((x1 - x0 + g * x1) / width, (y1 - y0 + g * y1) / width)
        down = ((x3 - x0 + h * x3) / height, (y3 - y0 + h * y3) / height)
        return cls(*across, *down, x0, y0, g / width, h / height)

    def __call__(self, x: float, y: float) -> Point:
        depth = self.g * x + self.h * y + 1
        return (self.a * x + self.c * y + self.e) / depth, (self.b * x + self.d * y + self.f) / depth

    def apply_inverse(self, x: float, y: float) -> Point:
        a, b, c, d = self.a - self.g * x, self.b - self.g * y, self.c - self.h * x, self.d - self.h * y
        x, y, scale = x - self.e, y - self.f, a * d - b * c
        return (d * x - c * y) / scale, (a * y - b * x) / scale


async def frame_to_tab_transform(frame: Frame) -> Transform:
    """From the frame's viewport to the tab's."""
    parent = frame.parent
    if parent is None:
        if not frame.tab.is_mobile:
            return Transform()
        left, top = await (await frame.document()).probe.visual_viewport_offset()
        return Transform(e=-left, f=-top)
    # Chrome measures from the outermost frame that shares the parent's session.
    base = next(
        each
        for each in parent.self_and_ancestors()
        if not each.parent or each.parent.session is not each.session
    )
    outer = await frame_to_tab_transform(base) if base.parent else Transform()
    width, height = await (await frame.document()).probe.viewport_size()
    try:
        box = await parent.session.send("DOM.getBoxModel", backendNodeId=await frame.owner_node())
    except CdpError as error:
        raise probe_errors.problem_error("hidden", "") from error
    quad = box["model"]["content"]
    transform = Transform.from_corners(
        width, height, [outer(*quad[index : index + 2]) for index in range(0, 8, 2)]
    )
    if transform is None:
        raise probe_errors.problem_error("hidden", "")
    return transform
