"""Connecting to a running browser by its address."""

import asyncio
import ssl
from collections.abc import Sequence
from urllib.parse import urlsplit, urlunsplit

import orjson
from websockets.exceptions import InvalidURI

from chrome_agent.browser.endpoints import is_live, is_private, is_withheld, storable
from chrome_agent.browser.private_pipe import connect_to_relay
from chrome_agent.cdp.connection import Connection
from chrome_agent.cdp.transport import HandshakeRefused, WebSocket
from chrome_agent.errors import Failure
from chrome_agent.store.activity import bare_url

HOW_TO_START = "Start Chrome with --remote-debugging-port=9222 and a --user-data-dir of its own."
Headers = Sequence[tuple[str, str]]

_CONNECT_TIMEOUT_S = 10.0
# A provider may start a browser before it answers the handshake.
_ATTACH_TIMEOUT_S = 40.0


async def try_connect(endpoint: str | None, headers: Headers = ()) -> Connection | None:
    """A connection to this WebSocket address, or None when no browser is there."""
    if endpoint is None or is_withheld(endpoint):
        return None
    if is_private(endpoint):
        return await connect_to_relay(endpoint)
    if is_live(endpoint):
        from chrome_agent.browser.live import relay

        return await relay.connect_to_endpoint(endpoint)
    try:
        async with asyncio.timeout(_CONNECT_TIMEOUT_S):
            return Connection(await WebSocket.open(endpoint, headers))
    except (OSError, InvalidURI):
        return None


async def attach(address: str, headers: Headers = ()) -> tuple[Connection, str]:
    """Connect to what `--connect` names: a ws:// endpoint, an http:// address, host:port or a port."""
    if address.isdigit():
        address = f"127.0.0.1:{address}"
    if "://" not in address:
        address = f"http://{address}"
    try:
        if is_live(address) or is_private(address):
            if connection := await try_connect(address):
                return connection, address
            raise ConnectionError("nothing answered")
        direct = address.startswith(("ws://", "wss://"))
        endpoint = address if direct else await asyncio.to_thread(fetch_ws_endpoint, address, headers)
        if headers and urlsplit(endpoint).hostname != urlsplit(address).hostname:
            raise ValueError(
                "it names a WebSocket on another host, which is not given the connection's headers"
            )
        async with asyncio.timeout(_ATTACH_TIMEOUT_S if direct else _CONNECT_TIMEOUT_S):
            return Connection(await WebSocket.open(endpoint, headers)), endpoint
    except (OSError, ValueError, LookupError, TypeError, InvalidURI) as error:
        reason, hint = _explain(error)
    shown = bare_url(address)
    if is_withheld(storable(shown.replace("http", "ws", 1))):
        shown = "/".join(shown.split("/")[:3])
    raise Failure("browser_unavailable", f"No debuggable browser at {shown}: {reason}.", hint)


def _explain(error: Exception) -> tuple[str, str]:
    """The reason and the hint for a failed connection. Neither quotes the address, which may hold a token."""
    if isinstance(error, HandshakeRefused):
        if error.status in (401, 403):
            return str(error), "Check the token in the address, or give --connect-header 'Authorization: …'."
        if error.status in (402, 429):
            return str(error), "The provider's limit is reached: end other sessions, or try again later."
        return str(error), "Check the address: a browser's own changes each time that it starts."
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its TLS certificate is not trusted ({error.verify_message})",
            "Check the host name, or set SSL_CERT_FILE to the certificate of the authority that signed it.",
        )
    if isinstance(error, ssl.SSLError):
        return f"the TLS handshake failed ({error.reason})", "It may not speak TLS: try ws:// or http://."
    if isinstance(error, InvalidURI):
        return error.msg, "Give an address like ws://HOST:PORT/PATH."
    if isinstance(error, ConnectionRefusedError | TimeoutError):
        return "nothing answered", HOW_TO_START
    return str(error), HOW_TO_START


def fetch_ws_endpoint(address: str, headers: Headers = ()) -> str:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import ProxyHandler, Request, build_opener

    parts = urlsplit(address)
    if parts.scheme not in ("http", "https"):
        raise ValueError("the address must be http, https, ws or wss")
    # Reading the port refuses one over 65535, which the resolver would wrap round to another.
    if not parts.hostname or parts.port == 0:
        raise ValueError("the address needs a host, and a port from 1 to 65535")
    if parts.username is not None:
        raise ValueError("a user and password go only with a ws:// or wss:// endpoint")
    url = urlunsplit(parts._replace(path=parts.path.rstrip("/") + "/json/version"))
    request = Request(url)
    for name, value in headers:
        request.add_unredirected_header(name, value)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=5) as response:
            endpoint = str(orjson.loads(response.read(1 << 20))["webSocketDebuggerUrl"])
    except HTTPError as error:
        raise HandshakeRefused(error.code, error.reason) from error
    except URLError as error:
        raise error.reason if isinstance(error.reason, OSError) else error from None
    except HTTPException as error:
        raise ValueError("it does not speak HTTP") from error
    # A gateway in front of the browser wants its token at the handshake too.
    found = urlsplit(endpoint)
    needs_query = parts.query and not found.query and found.hostname == parts.hostname
    return urlunsplit(found._replace(query=parts.query)) if needs_query else endpoint
