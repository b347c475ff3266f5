"""Taking a screenshot, and finding the point of the page that one of its pixels shows."""

import base64
import io
import math
from typing import NamedTuple

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.page import probe_errors
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, frame_to_tab_transform
from chrome_agent.page.page import Page
from chrome_agent.screenshot.viewport import Box, Viewport, boxes_in_tab
from chrome_agent.store import files

VERSION = 1
# Beyond these limits Chrome repeats tiles or fails, and the WebP format cannot hold the image.
MAX_SIDE = 16_383
MAX_PIXELS = 64_000_000

_RETAKE_HINT = "Take a screenshot, and give a point of that one."


class ImageMapping(msgspec.Struct, kw_only=True):
    """How the pixels of a page's last screenshot map to the page, for `space: "image"`."""

    version: int = VERSION
    # The loader id of the document that was captured.
    loader: str
    size: tuple[int, int]
    # Image pixels to a CSS pixel.
    scale: float
    # The image's corner relative to the viewport, the viewport's corner in the page, and the viewport's size.
    origin: Point
    scroll: Point
    view: Point

    def to_screen(self, x: float, y: float) -> Point:
        """Convert a pixel to a point of the viewport, as that was scrolled when the screenshot was taken."""
        return x / self.scale + self.origin[0], y / self.scale + self.origin[1]

    def to_image(self, box: Box) -> Box:
        return Box(*(side * self.scale for side in box.moved(-self.origin[0], -self.origin[1])))


class Screenshot(NamedTuple):
    data: bytes
    mapping: ImageMapping
    # Whether the image was scaled below the requested size, to fit MAX_SIDE and MAX_PIXELS.
    shrunk: bool


async def hide_scrollbars(page: Page) -> None:
    """Hide the scrollbars before the page is measured, and leave them hidden.

    Chrome hides them anyway to draw beyond the viewport, which would move the layout after it was measured.
    """
    window = await (await page.frames.main.document()).probe.viewport_size()
    if (
        math.dist(window, (await Viewport.of(page)).visible[2:]) >= 2
        and not page.feature(EmulationManager).mobile
    ):
        await page.session.send("Emulation.setScrollbarsHidden", hidden=True)
        # The setting takes effect at the next resize of the view, which this capture causes.
        dot = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
        await page.session.send("Page.captureScreenshot", clip=dot, captureBeyondViewport=True)


async def reveal_element(element: Element) -> tuple[Box, bool]:
    """Scroll to an element. Gives its box on the tab, and whether a pane or frame cuts some of it off."""
    document = element.document
    await element.probe.scroll_into_view()
    await (await document.frame.main_frame.document()).probe.wait_for_frames(2)
    (rect,) = await element.probe.visible_boxes(uncovered=False)
    if not rect:
        raise probe_errors.problem_error("hidden", "")
    whole = Box.of(rect).transformed(await frame_to_tab_transform(document.frame))
    (box,) = await boxes_in_tab(document.frame, [Box.of(rect)])
    return box, rect["cut"] or box.width < whole.width - 1 or box.height < whole.height - 1


async def take_screenshot(
    page: Page,
    viewport: Viewport,
    area: Box,
    format: str,
    quality: int | None,
    max_size: tuple[int | None, int | None],
) -> Screenshot:
    """Capture `area` in device pixels, scaled down if it would be wider or higher than `max_size`."""
    from PIL import Image

    document = await page.frames.main.document()
    dpr = (await document.probe.device_metrics())["dpr"]
    natural_scale, onscreen = dpr * viewport.scale, area == viewport.visible
    if not onscreen:
        # Chrome drops the fractions of a clip's size.
        left, top, right, bottom = area.moved(*viewport.scroll)
        area = Box(
            round(left), round(top), max(round(right), round(left) + 1), max(round(bottom), round(top) + 1)
        )
        area = area.moved(-viewport.scroll[0], -viewport.scroll[1])
    requested_scale = min(
        natural_scale, (max_size[0] or math.inf) / area.width, (max_size[1] or math.inf) / area.height
    )
    scale = min(
        requested_scale,
        MAX_SIDE / max(area.width, area.height),
        math.sqrt(MAX_PIXELS / area.width / area.height),
    )
    if min(area.width, area.height) * scale < 0.5:
        raise Failure(
            "bad_request",
            "The picture would be less than a pixel across.",
            "Allow a larger size, or take a part.",
        )
    beyond_viewport = any(
        abs(a - b) > 1 for a, b in zip(area.intersection(viewport.visible), area, strict=True)
    )
    shot = await page.session.send(
        "Page.captureScreenshot",
        format=format,
        quality=None if format == "png" else quality,
        clip=None
        if onscreen and scale == natural_scale and max_size == (None, None)
        else viewport.clip(area, scale / dpr),
        captureBeyondViewport=beyond_viewport,
    )
    if document.gone:
        raise probe_errors.DocumentGone
    data = base64.b64decode(shot["data"])
    mapping = ImageMapping(
        loader=document.loader,
        size=Image.open(io.BytesIO(data)).size,
        scale=float(f"{scale:.6g}"),
        origin=(round(area.left, 2), round(area.top, 2)),
        scroll=viewport.scroll,
        view=(viewport.visible.width, viewport.visible.height),
    )
    return Screenshot(data, mapping, scale < requested_scale)


def save_mapping(page: Page, mapping: ImageMapping) -> None:
    # Loading raises if the file is from a newer release, which must not be overwritten.
    _load_mapping(page)
    files.save(page.folder / "picture.json", mapping)


async def restore_last_view(page: Page) -> ImageMapping:
    """Scroll the page back to where it was for the last screenshot, and return that screenshot's mapping."""
    mapping = _load_mapping(page)
    if mapping is None:
        raise Failure(
            "bad_request", f"There is no screenshot of page {page.name!r} to take points from.", _RETAKE_HINT
        )
    document, viewport = await page.frames.main.document(), await Viewport.of(page)
    if mapping.loader != document.loader:
        raise Failure("stale", "The last screenshot is of an earlier document.", _RETAKE_HINT)
    if math.dist(mapping.view, viewport.visible[2:]) > 1:
        raise Failure("stale", "The viewport has changed size since the last screenshot.", _RETAKE_HINT)
    if math.dist(mapping.scroll, viewport.scroll) >= 0.5:
        await _scroll_to(page, viewport, mapping.scroll)
    return mapping


async def locate_image_point(page: Page, x: float, y: float) -> Point:
    """The viewport point for a pixel of the last screenshot, after scrolling to it if necessary."""
    mapping = await restore_last_view(page)
    if not Box(0, 0, *mapping.size).contains(x, y):
        raise Failure(
            "bad_request",
            f"The point {x:g},{y:g} is outside the {mapping.size[0]}x{mapping.size[1]} screenshot.",
            "Give pixels of the last screenshot, from its top left corner.",
        )
    x, y = mapping.to_screen(x, y)
    x, y = x + mapping.scroll[0], y + mapping.scroll[1]
    viewport = await Viewport.of(page)
    if not viewport.visible.moved(*viewport.scroll).contains(x, y):
        viewport = await _scroll_to(
            page, viewport, (x - viewport.visible.width / 2, y - viewport.visible.height / 2)
        )
        document = await page.frames.main.document()
        if await document.probe.is_fixed_at(x - viewport.scroll[0], y - viewport.scroll[1]):
            raise Failure(
                "not_actionable",
                "On screen, that point is under a fixed bar or overlay that the picture does not show there.",
                "Dismiss that, or name the target by its uid.",
            )
    return x - viewport.scroll[0], y - viewport.scroll[1]


def _load_mapping(page: Page) -> ImageMapping | None:
    return files.load_or_none(page.folder / "picture.json", ImageMapping, VERSION)


async def _scroll_to(page: Page, viewport: Viewport, corner: Point) -> Viewport:
    """Scroll this point of the page to the viewport's corner, or as near as the page allows."""
    document = await page.frames.main.document()
    await document.probe.scroll_by(corner[0] - viewport.scroll[0], corner[1] - viewport.scroll[1])
    viewport = await Viewport.of(page)
    if page.feature(EmulationManager).mobile and math.dist(corner, viewport.scroll) >= 1:
        # A script cannot pan a phone's screen across the layout viewport, but revealing a rectangle does.
        match = await document.probe.find(":root")
        assert match
        root = document.element(match)
        root_box = (
            Box.of(await root.probe.bounding_box())
            .transformed(await frame_to_tab_transform(document.frame))
            .moved(*viewport.scroll)
        )
        rect = {"x": corner[0] - root_box.left, "y": corner[1] - root_box.top}
        await page.session.send(
            "DOM.scrollIntoViewIfNeeded",
            backendNodeId=root.node,
            rect=rect | {"width": viewport.visible.width, "height": viewport.visible.height},
        )
    await document.probe.wait_for_frames(2)
    return await Viewport.of(page)
