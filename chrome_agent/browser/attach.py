"""Connecting to a running browser by its address."""

import asyncio
from urllib.parse import urlsplit, urlunsplit

import orjson
from websockets.exceptions import InvalidURI

from chrome_agent.browser.endpoints import is_live, is_private
from chrome_agent.browser.private_pipe import connect_to_relay
from chrome_agent.cdp.connection import Connection
from chrome_agent.cdp.transport import WebSocket
from chrome_agent.errors import Failure
from chrome_agent.store.activity import bare_url

HOW_TO_START = "Start Chrome with --remote-debugging-port=9222 and a --user-data-dir of its own."


async def try_connect(endpoint: str | None) -> Connection | None:
    """A connection to this WebSocket address, or None when no browser is there."""
    if endpoint is None:
        return None
    if is_private(endpoint):
        return await connect_to_relay(endpoint)
    if is_live(endpoint):
        from chrome_agent.browser.live import relay

        return await relay.connect_to_endpoint(endpoint)
    try:
        async with asyncio.timeout(10):
            return Connection(await WebSocket.open(endpoint))
    except (OSError, InvalidURI):
        return None


async def attach(address: str) -> tuple[Connection, str]:
    """Connect to what `--connect` names: a ws:// endpoint, an http:// address, host:port or a port."""
    if address.isdigit():
        address = f"127.0.0.1:{address}"
    if "://" not in address:
        address = f"http://{address}"
    reason = "nothing answered"
    try:
        direct = address.startswith(("ws://", "wss://")) or is_live(address) or is_private(address)
        endpoint = address if direct else await asyncio.to_thread(fetch_ws_endpoint, address)
        if connection := await try_connect(endpoint):
            return connection, endpoint
    except (OSError, ValueError, LookupError, TypeError) as error:
        reason = str(error)
    raise Failure(
        "browser_unavailable", f"No debuggable browser at {bare_url(address)}: {reason}.", HOW_TO_START
    )


def fetch_ws_endpoint(address: str) -> str:
    from http.client import HTTPException
    from urllib.request import ProxyHandler, build_opener

    parts = urlsplit(address)
    if parts.scheme not in ("http", "https"):
        raise ValueError("the address must be http, https, ws or wss")
    # Reading the port refuses one over 65535, which the resolver would wrap round to another.
    if not parts.hostname or parts.port == 0:
        raise ValueError("the address needs a host, and a port from 1 to 65535")
    if parts.username is not None:
        raise ValueError("a user and password go only with a ws:// or wss:// endpoint")
    url = urlunsplit(parts._replace(path=parts.path.rstrip("/") + "/json/version"))
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=5) as response:
            return str(orjson.loads(response.read(1 << 20))["webSocketDebuggerUrl"])
    except HTTPException as error:
        raise ValueError("it does not speak HTTP") from error
