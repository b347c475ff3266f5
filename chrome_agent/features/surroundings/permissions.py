"""The permissions that can be granted or denied, by the names that Playwright uses."""

import asyncio
from typing import Literal

from chrome_agent.cdp.connection import Session
from chrome_agent.types import Json

PermissionName = Literal[
    "accelerometer",
    "background-sync",
    "camera",
    "clipboard-read",
    "clipboard-write",
    "geolocation",
    "gyroscope",
    "idle-detection",
    "local-fonts",
    "magnetometer",
    "microphone",
    "midi",
    "midi-sysex",
    "notifications",
    "payment-handler",
    "persistent-storage",
    "screen-wake-lock",
    "storage-access",
    "window-management",
]


def descriptor(name: str) -> Json:
    """As `navigator.permissions.query` takes it."""
    return {"name": "midi", "sysex": True} if name == "midi-sysex" else {"name": name}


def send_permission(session: Session, origin: str, name: str, state: str) -> "asyncio.Future[Json]":
    return session.send("Browser.setPermission", permission=descriptor(name), setting=state, origin=origin)
