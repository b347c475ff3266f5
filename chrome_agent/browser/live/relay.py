"""Finding the browsers whose extension is connected, and connecting to one.

An endpoint is `live://OWNER/BROWSER`: OWNER is our name for the browser, which owns the tabs that it uses, and
BROWSER is the extension's name for it.
"""

import asyncio
import socket
import time
from contextlib import suppress

from chrome_agent.browser.live.host import live_folder
from chrome_agent.cdp.connection import Connection
from chrome_agent.cdp.local import LocalSocket
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# The extension's control.js has the same number.
PROTOCOL = 1
# The extension restarts a host that has ended within two seconds, and then Python has to start.
_HOST_RESTART_TIMEOUT_S = 5.0
_RESPONSE_TIMEOUT_S = 10.0


def require_sockets() -> None:
    if not hasattr(socket, "AF_UNIX"):
        raise Failure(
            "unsupported",
            "Live mode needs Unix sockets, which Python does not have on this system.",
            "Use --connect auto, or let chrome-agent launch a browser.",
        )


async def connect_to_endpoint(endpoint: str) -> Connection | None:
    """None when that browser is not connected."""
    owner, _, name = endpoint.removeprefix("live://").partition("/")
    deadline = time.monotonic() + _HOST_RESTART_TIMEOUT_S
    while not (connection := await connect_to_host(name, owner)):
        # A host that Chrome ended removes its socket. A leftover socket means that the host is being restarted.
        if time.monotonic() > deadline or not (live_folder() / f"{name}.sock").exists():
            return None
        await asyncio.sleep(0.05)
    return connection


async def connect_to_host(name: str, owner: str = "") -> Connection | None:
    try:
        connection = Connection(await LocalSocket.open(live_folder() / f"{name}.sock"))
    except OSError:
        return None
    try:
        await asyncio.wait_for(connection.root.send("Live.hello", owner=owner), _RESPONSE_TIMEOUT_S)
    except (Failure, TimeoutError):
        connection.close()
        return None
    return connection


async def send_to_all(method: str) -> dict[str, Json]:
    """Each connected browser's response to `method`, by browser name."""
    responses = {}
    for path in sorted(live_folder().glob("*.sock")):
        if connection := await connect_to_host(path.stem):
            with suppress(Failure, TimeoutError):
                responses[path.stem] = await asyncio.wait_for(
                    connection.root.send(method), _RESPONSE_TIMEOUT_S
                )
            connection.close()
    return responses


async def choose_browser(prefix: str) -> str:
    """The one connected browser whose name is `prefix`, or starts with it."""
    require_sockets()
    # If no host was ever installed, there is no restart to wait for.
    deadline = time.monotonic() + _HOST_RESTART_TIMEOUT_S * live_folder().exists()
    while True:
        connected = list(await send_to_all("Live.status"))
        found = [prefix] if prefix in connected else [name for name in connected if name.startswith(prefix)]
        if found or time.monotonic() >= deadline:
            break
        await asyncio.sleep(0.05)
    if len(found) == 1:
        return found[0]
    if found:
        raise Failure(
            "ambiguous",
            f"{len(found)} browsers are connected: {', '.join(found)}.",
            f"Name one, as in --connect live:{found[0]}. The extension's popup shows each browser's name.",
            browsers=found,
        )
    if connected:
        raise Failure(
            "browser_unavailable",
            f"Browser {prefix[:80]!r} is not connected; these are: {', '.join(connected)}.",
            f"Start it, or name another, as in --connect live:{connected[0]}.",
        )
    raise Failure(
        "browser_unavailable",
        "No browser with the chrome-agent extension is connected.",
        "Start Chrome if it is closed. chrome-agent live status says what else is missing.",
    )
