"""The `emulate` command, which sets, shows and resets a page's device and surroundings."""

import re
import time
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.surroundings.settings import Clock, ColorScheme, Surroundings
from chrome_agent.features.surroundings.state import PageSurroundings
from chrome_agent.injected import scripts
from chrome_agent.page.emulation import Device, EmulationManager, Orientation
from chrome_agent.page.page import Page
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel

_DEVICE_KEYS = ("width", "height", "dpr", "mobile", "touch", "orientation", "label")
_LOCALE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", re.I | re.ASCII)


class EmulateRequest(CommandRequest, frozen=True, kw_only=True):
    """Give the page another screen, time zone, locale, position, clock or network.

    `device` sets the screen, and `set` adds to the other settings. Both stay with the named page until reset, or
    until its tab closes. Under touch, clicks are taps.
    """

    action: Annotated[Literal["device", "set", "status", "reset"], Meta(description="What to do.")]
    width: Annotated[int, Meta(ge=1, le=10_000, description="The screen's, in CSS pixels.")] | None = None
    height: Annotated[int, Meta(ge=1, le=10_000, description="The screen's, in CSS pixels.")] | None = None
    dpr: Annotated[float, Meta(ge=0.1, le=10, description="Device pixel ratio; 1 by default.")] | None = None
    mobile: Annotated[bool, Meta(description="Lay out as a phone does, by the viewport tag.")] = False
    touch: Annotated[bool, Meta(description="A touch screen.")] = False
    orientation: Annotated[Orientation, Meta(description="By default, as width and height say.")] | None = (
        None
    )
    label: Annotated[str, Meta(max_length=200, description="A name for status to give back.")] | None = None
    timezone: Annotated[str, Meta(min_length=1, max_length=100, description="Such as Asia/Tokyo.")] | None = (
        None
    )
    locale: Annotated[str, Meta(max_length=100, description="Such as de-DE.")] | None = None
    color_scheme: Annotated[ColorScheme, Meta(description="For prefers-color-scheme.")] | None = None
    reduced_motion: Annotated[bool, Meta(description="For prefers-reduced-motion.")] | None = None
    geolocation: (
        Annotated[tuple[float, float], Meta(description="Latitude and longitude; the page may read it.")]
        | None
    ) = None
    user_agent: (
        Annotated[str, Meta(min_length=1, max_length=1000, description="The whole string.")] | None
    ) = None
    time: Annotated[str, Meta(description="An ISO time that the page's clock runs on from.")] | None = None
    network: (
        Annotated[
            Literal["offline", "slow-3g", "fast-3g", "4g", "online"], Meta(description="The connection.")
        ]
        | None
    ) = None
    cpu: Annotated[float, Meta(ge=1, le=100, description="How many times slower scripts run.")] | None = None

    def check(self) -> None:
        device_keys = [key for key in _DEVICE_KEYS if getattr(self, key)]
        setting_keys = [key for key in Surroundings.__struct_fields__ if getattr(self, key) is not None]
        for action, keys in (("device", device_keys), ("set", setting_keys)):
            if keys and self.action != action:
                raise Failure(
                    "bad_request", f"emulate {self.action} takes no {keys[0]}.", f"Use the action `{action}`."
                )
        if self.action == "device":
            self.device()
        elif self.action == "set" and not self.changes():
            raise Failure(
                "bad_request",
                "emulate set has nothing to set.",
                f"Give any of {', '.join(Surroundings.__struct_fields__)}.",
            )

    def changes(self) -> Json:
        """The fields of `Surroundings` that the request gives, checked."""
        given = {
            key: value for key in Surroundings.__struct_fields__ if (value := getattr(self, key)) is not None
        }
        if self.locale is not None:
            # A shell's $LANG is written de_DE.UTF-8.
            given["locale"] = self.locale.strip().partition(".")[0].replace("_", "-")
            if not _LOCALE.fullmatch(given["locale"]):
                raise Failure("bad_request", f"{self.locale!r} is not a locale.", "Give one like de-DE.")
        if self.geolocation and not (abs(self.geolocation[0]) <= 90 and abs(self.geolocation[1]) <= 180):
            raise Failure(
                "bad_request",
                "That is no place on Earth.",
                "Give the latitude (-90 to 90), then the longitude (-180 to 180).",
            )
        if self.user_agent and not self.user_agent.isprintable():
            raise Failure(
                "bad_request", "The user agent has a control character in it.", "Write it on one line."
            )
        if self.time is not None:
            given["time"] = _iso_time(self.time)
        return given | ({"network": None} if self.network == "online" else {})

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


def _iso_time(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.strip())
        if (offset := moment.utcoffset()) and offset.total_seconds() % 60:
            raise ValueError("JavaScript reads no seconds in an offset")
    except ValueError:
        raise Failure(
            "bad_request", f"{text[:80]!r} is not an ISO time.", "Write it like 2031-03-09T08:00:00Z."
        ) from None
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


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


class MeasuredSurroundings(ReplyModel):
    """What the page itself finds."""

    timezone: str
    locale: str
    color_scheme: ColorScheme
    reduced_motion: bool
    user_agent: str
    time: str
    online: bool


class EmulateReply(ReplyModel):
    emulation: Device | None
    effective: MeasuredDevice
    # These two are there while `emulate set` has anything in force.
    surroundings: Surroundings | None = None
    observed: MeasuredSurroundings | None = None


def _show(reply: Json, _: Json) -> str:
    device, measured = reply["emulation"], reply["effective"]
    headline = "No device" if "surroundings" in reply else "No emulation"
    if device:
        details = [quote(device["label"])] if device["label"] else []
        details += [f"{device['width']}x{device['height']}", f"dpr={device['dpr']:g}", device["orientation"]]
        headline = "Emulating " + " ".join(details + [key for key in ("mobile", "touch") if device[key]])
    scaled = f", shown at {measured['page_scale']:.0%}" if measured["page_scale"] != 1 else ""
    size = f"{measured['viewport']['width']}x{measured['viewport']['height']}"
    lines = [headline, f"The page sees {size} dpr={measured['dpr']:g}{' touch' * measured['touch']}{scaled}"]
    for label, key in (("Set", "surroundings"), ("The page finds", "observed")):
        if key in reply:
            pairs = (f"{name}={msgspec.json.encode(value).decode()}" for name, value in reply[key].items())
            lines.append(f"{label} {' '.join(pairs)}")
    return "\n".join(lines)


@command(
    "emulate",
    CliSpec("emulate device --width 412 --height 915 --dpr 2.625 --mobile --touch", ("action",), show=_show),
    group="Browser",
    repeatable=True,
    changes_settings=True,
)
async def emulate(request: EmulateRequest, context: CommandContext) -> EmulateReply:
    page = context.page
    emulation, surroundings = page.feature(EmulationManager), page.feature(PageSurroundings)
    if request.action in ("device", "reset"):
        await emulation.set(request.device() if request.action == "device" else None)
    if request.action == "set":
        await _set_surroundings(page, request.changes())
    elif request.action == "reset" and surroundings.state.settings != Surroundings():
        await surroundings.update(replace(surroundings.state, settings=Surroundings(), clock=None))
    measured = await (await page.frames.main.document()).probe.device_metrics()
    reply = EmulateReply(emulation=emulation.device, effective=msgspec.convert(measured, MeasuredDevice))
    if surroundings.state.settings != Surroundings():
        reply.surroundings, reply.observed = surroundings.state.settings, await _measure_surroundings(page)
    return reply


async def _set_surroundings(page: Page, changes: Json) -> None:
    surroundings = page.feature(PageSurroundings)
    await surroundings.update(
        replace(surroundings.state, settings=replace(surroundings.state.settings, **changes))
    )
    if "time" in changes:
        # The time may be a local one, so this comes after the time zone.
        offset_ms = await (await page.frames.main.document()).probe.time_until(changes["time"])
        await surroundings.update(replace(surroundings.state, clock=Clock(offset_ms or 0, time.time())))


async def _measure_surroundings(page: Page) -> MeasuredSurroundings | None:
    """None for a page that has replaced the built-ins that this reads."""
    expression = f"{scripts.expression('surroundings/measure')}()"
    response = await page.session.send("Runtime.evaluate", expression=expression, returnByValue=True)
    try:
        return msgspec.convert(response["result"].get("value"), MeasuredSurroundings)
    except msgspec.ValidationError:
        return None
