"""screenshot and pdf."""

import base64
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.cdp.connection import Json
from chrome_agent.commands.context import Context
from chrome_agent.commands.declare import Cli, Request, command
from chrome_agent.commands.output import Filename, Out, destination
from chrome_agent.commands.shapes import Aimed
from chrome_agent.page import problems, targets
from chrome_agent.page.geometry import to_tab
from chrome_agent.store.files import write_private
from chrome_agent.verdict.evidence import Part


class Screenshot(Aimed, frozen=True, kw_only=True):
    """Save a picture of the viewport, the whole page or one element."""

    filename: Filename | None = None
    out: Out | None = None
    format: (
        Annotated[Literal["png", "jpeg", "webp"], Meta(description="By default, as the name ends.")] | None
    ) = None
    quality: Annotated[int, Meta(ge=0, le=100, description="For jpeg and webp.")] | None = None
    max_width: Annotated[int, Meta(ge=1, description="Scale down to this many pixels.")] | None = None
    full_page: Annotated[bool, Meta(description="All of the page, not only what is on screen.")] = False


class Saved(Part):
    path: str


class Picture(Saved):
    # CSS pixels from the viewport's corner = image pixels / scale + origin.
    scale: float
    origin: tuple[float, float]


def _show(reply: Json, _: Json) -> str:
    return str(reply["path"])


@command(
    "screenshot",
    Cli("screenshot --full-page --out page.png", aliases=("capture",), show=_show),
    group="Look",
    reads=True,
    writes_files=True,
)
async def screenshot(request: Screenshot, context: Context) -> Picture:
    named = (request.out or request.filename or "").lower().rpartition(".")[2]
    format = request.format or {"jpg": "jpeg", "jpeg": "jpeg", "webp": "webp"}.get(named, "png")
    path = destination(context, request.filename, request.out, "screenshot", f".{format}")
    session = context.page.session
    box = None
    if request.target:
        element = await targets.resolve(context.turn.frame, request)
        if (await element.call("aim", {"enabled": False, "scroll": False})).get("boxless"):
            raise problems.failure("hidden", "")
        place, rect = await to_tab(element.document.frame), await element.call("box")
        box = (*place(rect["left"], rect["top"]), *place(rect["right"], rect["bottom"]))
    metrics = await session.send("Page.getLayoutMetrics")
    view, content = metrics["cssVisualViewport"], metrics["cssContentSize"]
    x, y, width, height = view["pageX"], view["pageY"], view["clientWidth"], view["clientHeight"]
    if box:
        x, y, width, height = x + box[0], y + box[1], box[2] - box[0], box[3] - box[1]
    elif request.full_page:
        x, y, width, height = 0, 0, content["width"], content["height"]
    scale = min(1, (request.max_width or width) / width)
    shot = await session.send(
        "Page.captureScreenshot",
        format=format,
        quality=None if format == "png" else request.quality,
        clip={"x": x, "y": y, "width": width, "height": height, "scale": scale},
        captureBeyondViewport=width > view["clientWidth"] or height > view["clientHeight"],
    )
    write_private(path, base64.b64decode(shot["data"]))
    return Picture(path=str(path), scale=scale, origin=(x - view["pageX"], y - view["pageY"]))


class Pdf(Request, frozen=True, kw_only=True):
    """Print the page to a PDF file."""

    filename: Filename | None = None
    out: Out | None = None
    landscape: Annotated[bool, Meta(description="Turn the paper.")] = False
    background: Annotated[bool, Meta(description="Print background colours and images.")] = False


@command("pdf", Cli("pdf --out page.pdf", show=_show), group="Look", reads=True, writes_files=True)
async def pdf(request: Pdf, context: Context) -> Saved:
    path = destination(context, request.filename, request.out, "page", ".pdf")
    printed = await context.page.session.send(
        "Page.printToPDF", landscape=request.landscape, printBackground=request.background
    )
    write_private(path, base64.b64decode(printed["data"]))
    return Saved(path=str(path))
