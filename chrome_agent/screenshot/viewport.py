"""What the tab shows of its page, and where elements are on it. All in CSS pixels."""

import math
from typing import TYPE_CHECKING, NamedTuple

from chrome_agent.page.frame import Frame
from chrome_agent.page.geometry import Point, Transform, frame_to_tab_transform
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.injected.results import ElementRect, VisibleBox


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, rect: "VisibleBox | ElementRect") -> "Box":
        return cls(rect["left"], rect["top"], rect["right"], rect["bottom"])

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def empty(self) -> bool:
        return self.width < 1 or self.height < 1

    def intersection(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def transformed(self, transform: Transform) -> "Box":
        """The axis-aligned box around the transformed corners."""
        corners = [transform(x, y) for x in (self.left, self.right) for y in (self.top, self.bottom)]
        xs, ys = zip(*corners, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))


class Viewport(NamedTuple):
    # The visible area and the whole page, both relative to the visible area's top left corner.
    visible: Box
    content: Box
    # That corner, as a point of the page.
    scroll: Point
    # A phone's scaling of the page, and the browser's own zoom.
    scale: float
    zoom: float

    @classmethod
    async def of(cls, page: Tab) -> "Viewport":
        metrics = await page.session.send("Page.getLayoutMetrics")
        visual, content = metrics["cssVisualViewport"], metrics["cssContentSize"]
        layout = metrics["cssLayoutViewport"]
        # The visual viewport is measured from the scroll origin, which is not the page's corner when right-to-left.
        # The layout viewport is measured from the corner, but has lost its fraction.
        x, y = (
            visual[f"page{axis}"]
            + math.ceil(layout[f"page{axis}"] + visual[f"offset{axis}"] - visual[f"page{axis}"] - 0.01)
            for axis in "XY"
        )
        return cls(
            Box(0, 0, visual["clientWidth"], visual["clientHeight"]),
            Box(0, 0, content["width"], content["height"]).moved(-x, -y),
            (x, y),
            visual["scale"],
            visual.get("zoom", 1),
        )

    def clip(self, area: Box, scale: float = 1) -> Json:
        """The `clip` parameter of Page.captureScreenshot for an area of the viewport."""
        x, y = area.moved(*self.scroll)[:2]
        sides = {"x": x, "y": y, "width": area.width, "height": area.height}
        return {key: round(value * self.zoom, 3) for key, value in sides.items()} | {"scale": scale}


async def boxes_in_tab(frame: Frame, boxes: list[Box]) -> list[Box]:
    """Convert a frame's boxes to the tab's coordinates, clipped to the frame and the frames around it."""
    transform = await frame_to_tab_transform(frame)
    boxes = [box.transformed(transform) for box in boxes]
    for each in frame.self_and_ancestors():
        if each.parent:
            window = Box(0, 0, *await (await each.document()).probe.viewport_size()).transformed(
                await frame_to_tab_transform(each)
            )
            boxes = [box.intersection(window) for box in boxes]
    return boxes
