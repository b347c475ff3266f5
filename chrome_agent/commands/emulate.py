"""The `emulate` command, which sets, shows and resets device emulation."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.page.emulation import Device, EmulationManager, Orientation
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel

_DEVICE_KEYS = ("width", "height", "dpr", "mobile", "touch", "orientation", "label")


class EmulateRequest(CommandRequest, frozen=True, kw_only=True):
    """Show the page as on another screen, such as a phone's.

    The device stays with the named page until reset, or until its tab closes. Under touch, clicks are taps.
    """

    action: Annotated[Literal["device", "status", "reset"], Meta(description="What to do.")]
    width: Annotated[int, Meta(ge=1, le=10_000, description="The screen's, in CSS pixels.")] | None = None
    height: Annotated[int, Meta(ge=1, le=10_000, description="The screen's, in CSS pixels.")] | None = None
    dpr: Annotated[float, Meta(ge=0.1, le=10, description="Device pixel ratio; 1 by default.")] | None = None
    mobile: Annotated[bool, Meta(description="Lay out as a phone does, by the viewport tag.")] = False
    touch: Annotated[bool, Meta(description="A touch screen.")] = False
    orientation: Annotated[Orientation, Meta(description="By default, as width and height say.")] | None = (
        None
    )
    label: Annotated[str, Meta(max_length=200, description="A name for status to give back.")] | None = None

    def check(self) -> None:
        if self.action == "device":
            self.device()
        elif device_keys := [key for key in _DEVICE_KEYS if getattr(self, key)]:
            raise Failure(
                "bad_request", f"emulate {self.action} takes no {device_keys[0]}.", "Use the action `device`."
            )

    def device(self) -> Device:
        if self.width is None or self.height is None:
            raise Failure(
                "bad_request", "A device needs a width and a height.", "Give both, such as 412 and 915."
            )
        dpr = self.dpr or 1
        if max(self.width, self.height) * dpr > 16_384:
            raise Failure(
                "bad_request",
                "Chrome cannot draw a screen of over 16384 device pixels a side.",
                "Lower the size or dpr.",
            )
        return Device(
            width=self.width,
            height=self.height,
            dpr=dpr,
            mobile=self.mobile,
            touch=self.touch,
            orientation=self.orientation or ("landscape" if self.width > self.height else "portrait"),
            label=self.label,
        )


class Size(ReplyModel):
    width: int
    height: int


class MeasuredDevice(ReplyModel):
    """What the page itself measures."""

    viewport: Size
    screen: Size
    dpr: float
    page_scale: float
    touch: bool
    coarse_pointer: bool
    orientation: str


class EmulateReply(ReplyModel):
    emulation: Device | None
    effective: MeasuredDevice


def _show(reply: Json, _: Json) -> str:
    device, measured = reply["emulation"], reply["effective"]
    headline = "No emulation"
    if device:
        details = [quote(device["label"])] if device["label"] else []
        details += [f"{device['width']}x{device['height']}", f"dpr={device['dpr']:g}", device["orientation"]]
        headline = "Emulating " + " ".join(details + [key for key in ("mobile", "touch") if device[key]])
    scaled = f", shown at {measured['page_scale']:.0%}" if measured["page_scale"] != 1 else ""
    size = f"{measured['viewport']['width']}x{measured['viewport']['height']}"
    return f"{headline}\nThe page sees {size} dpr={measured['dpr']:g}{' touch' * measured['touch']}{scaled}"


@command(
    "emulate",
    CliSpec("emulate device --width 412 --height 915 --dpr 2.625 --mobile --touch", ("action",), show=_show),
    group="Browser",
    repeatable=True,
    changes_settings=True,
)
async def emulate(request: EmulateRequest, context: CommandContext) -> EmulateReply:
    emulation = context.page.feature(EmulationManager)
    if request.action != "status":
        await emulation.set(request.device() if request.action == "device" else None)
    measured = await (await context.page.frames.main.document()).probe.device_metrics()
    return EmulateReply(emulation=emulation.device, effective=msgspec.convert(measured, MeasuredDevice))
