"""Device emulation. Chrome drops it when a session ends, so each owner of the page applies it again."""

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
_MAX_TOUCH_POINTS = 5
# How long a busy page may delay the check that its emulation is still in place.
_CHECK_TIMEOUT_S = 1.0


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
    # The tab that the emulation applies to. A later tab of the same name starts without it.
    target: str
    device: Device


class EmulationManager(PageFeature):
    device: Device | None = None
    # When and where a finger last left the screen.
    last_tap = (0.0, (0.0, 0.0))
    _loaded = False

    @property
    def touch(self) -> bool:
        return bool(self.device and self.device.touch)

    @property
    def mobile(self) -> bool:
        return bool(self.device and self.device.mobile)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if session is self.page.session:
            session.on("Page.frameNavigated", self._on_frame_navigated)
        return [self._set_touch(session)] if self.touch else ()

    def reload(self) -> None:
        self._loaded = False

    def inherit_from(self, target: str) -> None:
        if device := self._load(target):
            self._store(device)
            self.reload()

    async def prepare(self, options: PageOptions) -> None:
        if not self._loaded:
            stored = self._load(self.page.target)
            self._loaded = True
            if stored != self.device:
                await self._apply(stored)
                return
        if self.device:
            await self._reapply_if_lost(self.device)

    async def set(self, device: Device | None) -> None:
        if device:
            self._store(device)
        else:
            (self.page.folder / _FILE).unlink(missing_ok=True)
        await self._apply(device)

    def _store(self, device: Device) -> None:
        files.save(self.page.folder / _FILE, EmulationFile(target=self.page.target, device=device))

    def _load(self, target: str) -> Device | None:
        stored = files.load(self.page.folder / _FILE, EmulationFile, VERSION)
        return stored.device if stored and stored.target == target else None

    def _on_frame_navigated(self, event: Json) -> None:
        """Chrome applies an idle session's device to each new renderer, even after another process reset it."""
        if self.device and "parentId" not in event["frame"]:
            with suppress(Failure):
                if (stored := self._load(self.page.target)) != self.device:
                    self.page.spawn(self._apply(stored))

    async def _reapply_if_lost(self, device: Device) -> None:
        """Another process that detaches from the tab clears the emulation, and no event reports that."""
        try:
            async with asyncio.timeout(_CHECK_TIMEOUT_S):
                metrics = await (await self.page.frames.main.document()).probe.device_metrics()
        except (TimeoutError, Failure):
            return
        screen = {"width": device.width, "height": device.height}
        if metrics["screen"] != screen or abs(metrics["dpr"] - device.dpr) > 0.01:
            await self._apply(device, force=True)
        # A screenshot beyond the viewport also resets touch emulation.
        if device.touch and not (metrics["touch"] and metrics["coarse_pointer"]):
            self.page.session.send("Emulation.setTouchEmulationEnabled", enabled=False)
            await self._set_touch(self.page.session)

    async def _apply(self, device: Device | None, *, force: bool = False) -> None:
        page, had_touch = self.page, self.touch
        self.device = device
        page.is_mobile = self.mobile
        calls = []
        # Chrome ignores an override that equals the session's last.
        if force or not device:
            calls.append(page.session.send("Emulation.clearDeviceMetricsOverride"))
        if device:
            portrait = device.orientation == "portrait"
            calls.append(
                page.session.send(
                    "Emulation.setDeviceMetricsOverride",
                    width=device.width,
                    height=device.height,
                    screenWidth=device.width,
                    screenHeight=device.height,
                    deviceScaleFactor=device.dpr,
                    mobile=device.mobile,
                    screenOrientation={
                        "type": f"{device.orientation}Primary",
                        "angle": 0 if portrait else 90,
                    },
                )
            )
        if had_touch or self.touch:
            for session in page.sessions:
                sent = self._set_touch(session)
                if session is page.session:
                    calls.append(sent)
        await asyncio.gather(*calls)
        # The page sees the resize on the next frame. Wait, so that no action is credited with its effects.
        with suppress(CdpError, Failure):
            await (await page.frames.main.document()).probe.wait_for_frames(2)

    def _set_touch(self, session: Session) -> "asyncio.Future[Json]":
        return session.send(
            "Emulation.setTouchEmulationEnabled", enabled=self.touch, maxTouchPoints=_MAX_TOUCH_POINTS
        )
