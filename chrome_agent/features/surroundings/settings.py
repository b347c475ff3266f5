"""The settings of `emulate set` and `permissions`, and the file that keeps them with a page."""

from pathlib import Path
from typing import Literal

import msgspec

from chrome_agent.store import files
from chrome_agent.types import Json

VERSION = 1
ColorScheme = Literal["light", "dark"]
NetworkName = Literal["offline", "slow-3g", "fast-3g", "4g"]
PermissionState = Literal["granted", "denied"]

_FILE = "surroundings.json"
# Milliseconds of latency, then bytes a second down and up. These are the presets of Chrome's DevTools.
_NETWORKS = {
    "slow-3g": (2000, 50_000, 50_000),
    "fast-3g": (562.5, 180_000, 84_375),
    "4g": (165, 1_012_500, 168_750),
}


class Surroundings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    timezone: str | None = None
    locale: str | None = None
    color_scheme: ColorScheme | None = None
    reduced_motion: bool | None = None
    geolocation: tuple[float, float] | None = None
    user_agent: str | None = None
    time: str | None = None
    network: NetworkName | None = None
    cpu: float | None = None


class Clock(msgspec.Struct, frozen=True):
    # How far the page's clock is ahead of the browser's.
    offset_ms: float
    # When it was set. Each engine that is attached installs its clock, and a document takes the latest.
    set_at: float


class SurroundingsFile(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    # The tab that they apply to. A later tab of the same name starts without them.
    target: str
    settings: Surroundings = Surroundings()
    clock: Clock | None = None
    # By origin, then by name.
    permissions: dict[str, dict[str, PermissionState]] = {}

    @property
    def is_empty(self) -> bool:
        return self.settings == Surroundings() and not self.permissions


def load(folder: Path, target: str) -> SurroundingsFile:
    stored = files.load(folder / _FILE, SurroundingsFile, VERSION)
    return stored if stored and stored.target == target else SurroundingsFile(target=target)


def save(folder: Path, state: SurroundingsFile) -> None:
    files.save(folder / _FILE, state)


def network_conditions(name: NetworkName | None) -> Json:
    """The parameters of Network.emulateNetworkConditions."""
    latency, down, up = _NETWORKS.get(name or "", (0, -1, -1))
    return {
        "offline": name == "offline",
        "latency": latency,
        "downloadThroughput": down,
        "uploadThroughput": up,
    }
