"""The device that a page is shown as. Chrome forgets it with the session, so each owner applies it again."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature
from chrome_agent.store import files
from chrome_agent.types import Json

VERSION = 1
Orientation = Literal["portrait", "landscape"]

_FILE = "emulation.json"
_FINGERS = 5
# A page that is busy is not held up for a check of its screen.
_CHECK_PATIENCE = 1.0


class Device(msgspec.Struct, frozen=True, kw_only=True):
    width: int
    height: int
    dpr: float
    mobile: bool
    touch: bool
    orientation: Orientation
    label: str | None = None


class EmulationFile(msgspec.Struct, kw_only=True):
    version: int = VERSION
    # It ends with this tab.
    target: str
    device: Device


class EmulationManager(PageFeature):
    device: Device | None = None
    # When and where a finger last left the screen.
    last_tap = (0.0, (0.0, 0.0))
    _known = False

    @property
    def touch(self) -> bool:
        return bool(self.device and self.device.touch)

    @property
    def mobile(self) -> bool:
        return bool(self.device and self.device.mobile)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if session is self.page.session:
            session.on("Page.frameNavigated", self._navigated)
        return [self._set_touch(session)] if self.touch else ()

    def reload(self) -> None:
        self._known = False

    def inherit_from(self, target: str) -> None:
        if device := self._stored(target):
            self._store(device)
            self.reload()

    async def prepare(self, options: PageOptions) -> None:
        if not self._known:
            stored = self._stored(self.page.target)
            self._known = True
            if stored != self.device:
                await self._apply(stored)
                return
        if self.device:
            await self._mend(self.device)

    async def set(self, device: Device | None) -> None:
        if device:
            self._store(device)
        else:
            (self.page.folder / _FILE).unlink(missing_ok=True)
        await self._apply(device)

    def _store(self, device: Device) -> None:
        files.save(self.page.folder / _FILE, EmulationFile(target=self.page.target, device=device))

    def _stored(self, target: str) -> Device | None:
        stored = files.load(self.page.folder / _FILE, EmulationFile, VERSION)
        return stored.device if stored and stored.target == target else None

    def _navigated(self, event: Json) -> None:
        """Chrome applies an idle session's device to each new renderer, even after another process reset it."""
        if self.device and "parentId" not in event["frame"]:
            with suppress(Failure):
                if (stored := self._stored(self.page.target)) != self.device:
                    self.page.spawn(self._apply(stored))

    async def _mend(self, device: Device) -> None:
        """No event says so when another process that lets go of the tab takes the emulation with it."""
        try:
            async with asyncio.timeout(_CHECK_PATIENCE):
                seen = await (await self.page.frames.main.document()).probe.device_metrics()
        except (TimeoutError, Failure):
            return
        screen = {"width": device.width, "height": device.height}
        if seen["screen"] != screen or abs(seen["dpr"] - device.dpr) > 0.01:
            await self._apply(device, afresh=True)
        # A picture of more than the viewport also puts the mouse back.
        if device.touch and not (seen["touch"] and seen["coarse_pointer"]):
            self.page.session.send("Emulation.setTouchEmulationEnabled", enabled=False)
            await self._set_touch(self.page.session)

    async def _apply(self, device: Device | None, *, afresh: bool = False) -> None:
        page, touched = self.page, self.touch
        self.device = device
        page.is_mobile = self.mobile
        calls = []
        # Chrome ignores an override that equals the session's last.
        if afresh or not device:
            calls.append(page.session.send("Emulation.clearDeviceMetricsOverride"))
        if device:
            upright = device.orientation == "portrait"
            calls.append(
                page.session.send(
                    "Emulation.setDeviceMetricsOverride",
                    width=device.width,
                    height=device.height,
                    screenWidth=device.width,
                    screenHeight=device.height,
                    deviceScaleFactor=device.dpr,
                    mobile=device.mobile,
                    screenOrientation={"type": f"{device.orientation}Primary", "angle": 0 if upright else 90},
                )
            )
        if touched or self.touch:
            for session in page.sessions:
                sent = self._set_touch(session)
                if session is page.session:
                    calls.append(sent)
        await asyncio.gather(*calls)
        # The page hears of its new size with the next frame, and that is no action's doing.
        with suppress(CdpError, Failure):
            await (await page.frames.main.document()).probe.wait_for_frames(2)

    def _set_touch(self, session: Session) -> "asyncio.Future[Json]":
        return session.send("Emulation.setTouchEmulationEnabled", enabled=self.touch, maxTouchPoints=_FINGERS)
