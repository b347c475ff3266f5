"""Taking a picture of the page, and finding a point of that picture again."""

import base64
import io
import math
from typing import NamedTuple

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.page import probe_errors
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, to_tab
from chrome_agent.page.page import Page
from chrome_agent.screenshot.viewport import Box, Viewport, boxes_in_tab
from chrome_agent.store import files

VERSION = 1
# Beyond these Chrome repeats tiles or fails, and WebP has no room.
MAX_SIDE = 16_383
MAX_PIXELS = 64_000_000

_RETAKE_HINT = "Take a screenshot, and give a point of that one."


class ImageMapping(msgspec.Struct, kw_only=True):
    """A page's last picture, for `space: "image"`."""

    version: int = VERSION
    # The document's.
    loader: str
    size: tuple[int, int]
    # Image pixels to a CSS pixel.
    scale: float
    # The picture's corner from the screen's, the screen's from the page's, and the screen's size.
    origin: Point
    scroll: Point
    view: Point

    def to_screen(self, x: float, y: float) -> Point:
        """As the screen was then."""
        return x / self.scale + self.origin[0], y / self.scale + self.origin[1]

    def to_image(self, box: Box) -> Box:
        return Box(*(side * self.scale for side in box.moved(-self.origin[0], -self.origin[1])))


class Screenshot(NamedTuple):
    data: bytes
    mapping: ImageMapping
    # It was made smaller than was asked for, to be possible at all.
    shrunk: bool


async def hide_scrollbars(page: Page) -> None:
    """Chrome hides them to draw beyond the viewport, which moves the layout. So it is measured, and left, that way."""
    window = await (await page.frames.main.document()).call("viewport")
    if (
        math.dist(window, (await Viewport.of(page)).visible[2:]) >= 2
        and not page.feature(EmulationManager).mobile
    ):
        await page.session.send("Emulation.setScrollbarsHidden", hidden=True)
        # The setting takes hold when the view is next resized, as this does.
        dot = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
        await page.session.send("Page.captureScreenshot", clip=dot, captureBeyondViewport=True)


async def reveal_element(element: Element) -> tuple[Box, bool]:
    """Scroll to an element. Gives its box on the tab, and whether a pane or frame cuts some of it off."""
    document = element.document
    await element.call("picture/show")
    await (await document.frame.main_frame.document()).call("frames", 2)
    (seen,) = await element.call("picture/boxes", False)
    if not seen:
        raise probe_errors.failure("hidden", "")
    whole = Box.of(seen).transformed(await to_tab(document.frame))
    (box,) = await boxes_in_tab(document.frame, [Box.of(seen)])
    return box, seen["cut"] or box.width < whole.width - 1 or box.height < whole.height - 1


async def take_screenshot(
    page: Page,
    screen: Viewport,
    area: Box,
    format: str,
    quality: int | None,
    most: tuple[int | None, int | None],
) -> Screenshot:
    """`area` in the screen's own pixels, or fewer if it would be wider or higher than `most`."""
    from PIL import Image

    document = await page.frames.main.document()
    dpr = (await document.call("device/measure"))["dpr"]
    natural, onscreen = dpr * screen.scale, area == screen.visible
    if not onscreen:
        # Chrome drops the fractions of a clip's size.
        left, top, right, bottom = area.moved(*screen.scroll)
        area = Box(
            round(left), round(top), max(round(right), round(left) + 1), max(round(bottom), round(top) + 1)
        )
        area = area.moved(-screen.scroll[0], -screen.scroll[1])
    asked = min(natural, (most[0] or math.inf) / area.width, (most[1] or math.inf) / area.height)
    scale = min(
        asked, MAX_SIDE / max(area.width, area.height), math.sqrt(MAX_PIXELS / area.width / area.height)
    )
    if min(area.width, area.height) * scale < 0.5:
        raise Failure(
            "bad_request",
            "The picture would be less than a pixel across.",
            "Allow a larger size, or take a part.",
        )
    beyond = any(abs(a - b) > 1 for a, b in zip(area.intersection(screen.visible), area, strict=True))
    shot = await page.session.send(
        "Page.captureScreenshot",
        format=format,
        quality=None if format == "png" else quality,
        clip=None
        if onscreen and scale == natural and most == (None, None)
        else screen.clip(area, scale / dpr),
        captureBeyondViewport=beyond,
    )
    if document.gone:
        raise probe_errors.DocumentGone
    data = base64.b64decode(shot["data"])
    mapping = ImageMapping(
        loader=document.loader,
        size=Image.open(io.BytesIO(data)).size,
        scale=float(f"{scale:.6g}"),
        origin=(round(area.left, 2), round(area.top, 2)),
        scroll=screen.scroll,
        view=(screen.visible.width, screen.visible.height),
    )
    return Screenshot(data, mapping, scale < asked)


def save_mapping(page: Page, mapping: ImageMapping) -> None:
    # Refuses to replace a file of a newer release.
    _load_mapping(page)
    files.save(page.folder / "picture.json", mapping)


async def restore_last_view(page: Page) -> ImageMapping:
    """The last picture's mapping, with the page scrolled back to where it was then."""
    mapping = _load_mapping(page)
    if mapping is None:
        raise Failure(
            "bad_request", f"There is no screenshot of page {page.name!r} to take points from.", _RETAKE_HINT
        )
    document, screen = await page.frames.main.document(), await Viewport.of(page)
    if mapping.loader != document.loader:
        raise Failure("stale", "The last screenshot is of an earlier document.", _RETAKE_HINT)
    if math.dist(mapping.view, screen.visible[2:]) > 1:
        raise Failure("stale", "The viewport has changed size since the last screenshot.", _RETAKE_HINT)
    if math.dist(mapping.scroll, screen.scroll) >= 0.5:
        await _scroll_to(page, screen, mapping.scroll)
    return mapping


async def locate_image_point(page: Page, x: float, y: float) -> Point:
    """Where a point of the last picture is on screen, after scrolling to it if need be."""
    mapping = await restore_last_view(page)
    if not Box(0, 0, *mapping.size).contains(x, y):
        raise Failure(
            "bad_request",
            f"The point {x:g},{y:g} is outside the {mapping.size[0]}x{mapping.size[1]} screenshot.",
            "Give pixels of the last screenshot, from its top left corner.",
        )
    x, y = mapping.to_screen(x, y)
    x, y = x + mapping.scroll[0], y + mapping.scroll[1]
    screen = await Viewport.of(page)
    if not screen.visible.moved(*screen.scroll).contains(x, y):
        screen = await _scroll_to(page, screen, (x - screen.visible.width / 2, y - screen.visible.height / 2))
        document = await page.frames.main.document()
        if await document.call("picture/pinned", x - screen.scroll[0], y - screen.scroll[1]):
            raise Failure(
                "not_actionable",
                "On screen, that point is under a fixed bar or overlay that the picture does not show there.",
                "Dismiss that, or name the target by its uid.",
            )
    return x - screen.scroll[0], y - screen.scroll[1]


def _load_mapping(page: Page) -> ImageMapping | None:
    return files.load_or_none(page.folder / "picture.json", ImageMapping, VERSION)


async def _scroll_to(page: Page, screen: Viewport, corner: Point) -> Viewport:
    """Put this point of the page at the screen's corner, as far as the page scrolls."""
    document = await page.frames.main.document()
    await document.call("picture/scroll", corner[0] - screen.scroll[0], corner[1] - screen.scroll[1])
    screen = await Viewport.of(page)
    if page.feature(EmulationManager).mobile and math.dist(corner, screen.scroll) >= 1:
        # A script cannot pan a phone's screen across the layout viewport, but revealing a rectangle does.
        root = document.element(await document.call("find", ":root"))
        at = Box.of(await root.call("box")).transformed(await to_tab(document.frame)).moved(*screen.scroll)
        rect = {"x": corner[0] - at.left, "y": corner[1] - at.top}
        await page.session.send(
            "DOM.scrollIntoViewIfNeeded",
            backendNodeId=root.node,
            rect=rect | {"width": screen.visible.width, "height": screen.visible.height},
        )
    await document.call("frames", 2)
    return await Viewport.of(page)
