"""Streamable HTTP, behind a bearer token and checks of Host and Origin."""

import hmac
import ipaddress
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from chrome_agent.commands.base.json_input import MAX_BYTES
from chrome_agent.errors import Failure
from chrome_agent.frontends.mcp import token

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


async def serve_http(
    server: Server[Any], host: str, port: int, extra_hosts: tuple[str, ...], token_file: Path
) -> None:
    """Serve until a signal. `extra_hosts` are other names by which clients may reach this machine."""
    if not token_file.exists():
        token.renew_token(token_file)
    token.read_token(token_file)
    listener = _listen(host.strip("[]"), port)
    address, port = listener.getsockname()[:2]
    url_host = f"[{host.strip('[]')}]" if ":" in host else host
    local_hosts = [f"{name}:{port}" if port != 80 else name for name in (*_LOOPBACK, url_host)]
    security = TransportSecuritySettings(
        # Host may have any port, as a tunnel or a container remaps it. Origin may not: that is another site.
        allowed_hosts=[form for name in (*_LOOPBACK, url_host, *extra_hosts) for form in (name, f"{name}:*")],
        allowed_origins=[f"http://{name}" for name in local_hosts]
        + [form for name in extra_hosts for form in (f"http://{name}:{port}", f"https://{name}")],
    )
    app = server.streamable_http_app(transport_security=security, max_request_body_size=MAX_BYTES)
    print(
        f"Serving http://{url_host}:{port}/mcp with the bearer token in {token_file}",
        file=sys.stderr,
        flush=True,
    )
    if not ipaddress.ip_address(address).is_loopback:
        print("Other machines can reach this port, and nothing on it is encrypted.", file=sys.stderr)
    config = uvicorn.Config(
        _require_token(app, token_file, security), log_level="warning", ws="none", timeout_graceful_shutdown=2
    )
    await uvicorn.Server(config).serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Failure(
            "io",
            f"Could not listen on {host} port {port}: {error.strerror}.",
            "Give another --port (0 picks a free one), or check --host.",
        ) from error
    # Accepted sockets inherit this; without it a reply's last part waits for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _require_token(app: ASGIApp, token_file: Path, security: TransportSecuritySettings) -> ASGIApp:
    checks = TransportSecurityMiddleware(security)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_authorised(Headers(scope=scope), token_file):
            await app(scope, receive, send)
        else:
            # The specification wants 403 for a foreign Origin, with a token or without.
            refusal = await checks.validate_request(Request(scope)) or PlainTextResponse(
                "A valid bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"}
            )
            await refusal(scope, receive, send)

    return guarded


def _is_authorised(headers: Headers, token_file: Path) -> bool:
    try:
        expected = token.read_token(token_file)
    except Failure as failure:
        print(failure.error, failure.hint, file=sys.stderr)
        return False
    scheme, _, presented = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(presented.strip().encode(), expected.encode())
