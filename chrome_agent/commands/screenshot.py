"""The `screenshot` and `pdf` commands."""

import asyncio
import base64
import math
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.common import TargetRequest
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.coordinates import CoordinateSpace
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.page import targets
from chrome_agent.screenshot import annotations, capture
from chrome_agent.screenshot.viewport import Box, Viewport
from chrome_agent.snapshot.node import quote
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.evidence import Control

_FORMATS = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "webp": "webp"}
_MAX_ANNOTATIONS = 500

Format = Annotated[Literal["png", "jpeg", "jpg", "webp"], Meta(description="By default, as the name ends.")]
Region = Annotated[
    tuple[float, float, float, float], Meta(description="Only this x, y, width and height of the viewport.")
]
MaxPixels = Annotated[int, Meta(ge=1, le=1_000_000, description="Scale down to this many pixels.")]


class ScreenshotRequest(TargetRequest, frozen=True, kw_only=True):
    """Save a picture of the viewport, the whole page, a region or one element.

    To act on a point of it, give that point as xy with space `image`.
    """

    filename: Filename | None = None
    out: Out | None = None
    format: Format | None = None
    quality: Annotated[int, Meta(ge=0, le=100, description="For jpeg and webp.")] | None = None
    max_width: MaxPixels | None = None
    max_height: MaxPixels | None = None
    full_page: Annotated[bool, Meta(description="All of the page, not only what is on screen.")] = False
    region: Region | None = None
    space: CoordinateSpace = "css"
    annotate: Annotated[bool, Meta(description="Draw the uid of each control on it.")] = False

    def check(self) -> None:
        if targets.is_specified(self) + self.full_page + (self.region is not None) > 1:
            raise Failure(
                "bad_request", "A target, a region and full_page exclude each other.", "Give at most one."
            )
        if self.region and not (all(map(math.isfinite, self.region)) and min(self.region[2:]) >= 1):
            raise Failure(
                "bad_request", "The region has no area.", "Give x, y, width and height, like 0,0,400,300."
            )


class SavedFileReply(ReplyModel):
    path: str


class Annotation(Control):
    # x, y, width and height in image pixels.
    box: tuple[int, int, int, int]


class ScreenshotReply(SavedFileReply):
    width: int
    height: int
    # CSS pixels from the viewport's corner = image pixels / scale + origin.
    scale: float
    origin: tuple[float, float]
    marks: list[Annotation] | None = None
    warnings: list[str] = []


def _show_path(reply: Json, _: Json) -> str:
    return str(reply["path"])


def _show_screenshot(reply: Json, _: Json) -> str:
    lines = [reply["path"]]
    if reply["scale"] != 1 or any(reply["origin"]):
        lines.append(f"{reply['width']}x{reply['height']}; a point of it is --xy X,Y --space image")
    lines += [f"{mark['uid']} {mark['role']} {quote(mark['name'])}" for mark in reply.get("marks", ())]
    return "\n".join(lines)


@command(
    "screenshot",
    CliSpec("screenshot --full-page --out page.png", aliases=("capture",), show=_show_screenshot),
    group="Look",
    repeatable=True,
    writes_files=True,
)
async def screenshot(request: ScreenshotRequest, context: CommandContext) -> ScreenshotReply:
    page = context.page
    extension = (request.out or request.filename or "").lower().rpartition(".")[2]
    format = _FORMATS.get(request.format or extension, "png")
    path = output_path(context, request.filename, request.out, "screenshot", f".{format}")
    warnings: list[str] = []
    viewport, area = await _capture_area(request, context, warnings)
    controls = await annotations.find_controls(page, area) if request.annotate else []
    if len(controls) > _MAX_ANNOTATIONS:
        warnings.append(f"Only the first {_MAX_ANNOTATIONS} of {len(controls)} controls are marked.")
    max_size = (request.max_width, request.max_height)
    data, mapping, shrunk = await capture.take_screenshot(
        page, viewport, area, "png" if controls else format, request.quality, max_size
    )
    if shrunk:
        warnings.append("It was scaled down to the largest picture possible. For detail, take a region.")
    marked = [(node, mapping.to_image(box)) for node, box in controls[:_MAX_ANNOTATIONS]]
    if marked:
        labelled = [(node.uid, box) for node, box in marked]
        data = await asyncio.to_thread(
            annotations.draw_labels, data, labelled, mapping.scale, format, request.quality
        )
    write_private(path, data)
    capture.save_mapping(page, mapping)
    marks = [
        Annotation(
            uid=node.uid,
            role=node.role,
            name=page.secrets.scrub(node.name or node.full_name or node.near)[:80],
            box=(round(box.left), round(box.top), round(box.width), round(box.height)),
        )
        for node, box in marked
    ]
    return ScreenshotReply(
        path=str(path),
        width=mapping.size[0],
        height=mapping.size[1],
        scale=mapping.scale,
        origin=mapping.origin,
        marks=marks if request.annotate else None,
        warnings=warnings,
    )


async def _capture_area(
    request: ScreenshotRequest, context: CommandContext, warnings: list[str]
) -> tuple[Viewport, Box]:
    """The viewport and the area to capture, relative to the viewport's corner after any scrolling."""
    page, area = context.page, None
    if request.target or request.full_page or (request.region and request.space != "image"):
        await capture.hide_scrollbars(page)
    if request.target:
        area, clipped = await capture.reveal_element(await targets.locate(context.page_context, request))
        if clipped:
            warnings.append("The pane or frame that the element is in hides a part of it.")
    elif request.region:
        x, y, width, height = request.region
        area = Box(x, y, x + width, y + height)
        if request.space == "image":
            last_mapping = await capture.restore_last_view(page)
            area = Box(*last_mapping.to_screen(*area[:2]), *last_mapping.to_screen(*area[2:]))
    viewport = await Viewport.of(page)
    if area is None:
        return viewport, viewport.content if request.full_page else viewport.visible
    area = area.intersection(viewport.content)
    if area.empty:
        raise Failure(
            "not_actionable",
            f"The {'region' if request.region else 'element'} lies outside the page.",
            "Take the viewport or the full page to see what is there.",
        )
    return viewport, area


class PdfRequest(CommandRequest, frozen=True, kw_only=True):
    """Print the page to a PDF file."""

    filename: Filename | None = None
    out: Out | None = None
    landscape: Annotated[bool, Meta(description="Turn the paper.")] = False
    background: Annotated[bool, Meta(description="Print background colours and images.")] = False


@command(
    "pdf", CliSpec("pdf --out page.pdf", show=_show_path), group="Look", repeatable=True, writes_files=True
)
async def pdf(request: PdfRequest, context: CommandContext) -> SavedFileReply:
    path = output_path(context, request.filename, request.out, "page", ".pdf")
    printed = await context.page.session.send(
        "Page.printToPDF", landscape=request.landscape, printBackground=request.background
    )
    write_private(path, base64.b64decode(printed["data"]))
    return SavedFileReply(path=str(path))
