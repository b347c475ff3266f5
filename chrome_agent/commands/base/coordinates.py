"""Points that a caller gives, in CSS pixels or in those of the last screenshot."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.page.geometry import Point
from chrome_agent.screenshot import capture

CoordinateSpace = Annotated[
    Literal["css", "image"],
    Meta(description="`image`: coordinates are pixels of the page's last screenshot."),
]


async def to_viewport_point(context: CommandContext, xy: Point, space: str) -> Point:
    """Convert a caller's point to viewport coordinates. A point of the last screenshot may scroll the page."""
    return await capture.locate_image_point(context.page, *xy) if space == "image" else xy
