"""The dashboard's HTTP server: loopback only, behind a token and a Host check."""

import asyncio
import base64
import hashlib
import hmac
import secrets
from collections.abc import Coroutine
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec

from chrome_agent.engine.replies import as_failure
from chrome_agent.frontends.dashboard.board import Dashboard

T = TypeVar("T")
_HERE = Path(__file__).parent


class DashboardServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port: int, board: Dashboard, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.board, self.loop = board, loop
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"
        self.page, self.policy = _page()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A tab that closes drops its requests."""


def _page() -> tuple[bytes, str]:
    """The one page, and a policy that lets nothing run or load but what is in it."""
    html, style, script = (
        (_HERE / f"page.{end}").read_text(encoding="utf-8") for end in ("html", "css", "js")
    )
    html = html.replace("<style></style>", f"<style>{style}</style>")
    html = html.replace('<script type="module"></script>', f'<script type="module">{script}</script>')

    def digest(source: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

    return html.encode(), (
        f"default-src 'none'; script-src {digest(script)}; style-src {digest(style)}; img-src blob: data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


class _Handler(BaseHTTPRequestHandler):
    server: DashboardServer
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        """The request line holds the token."""

    def _serve(self) -> None:
        path, _, query = self.path.partition("?")
        asked = dict(parse_qsl(query))
        if refusal := self._refusal(path, asked):
            self._send(refusal[0], refusal[1].encode(), "text/plain; charset=utf-8")
            return
        try:
            self._route(path, asked)
        except Exception as error:
            self._json(as_failure(error).reply(), HTTPStatus.INTERNAL_SERVER_ERROR)

    do_GET = do_POST = _serve

    def _refusal(self, path: str, asked: dict[str, str]) -> tuple[HTTPStatus, str] | None:
        # Another name for this address is a site that has pointed its DNS here.
        if (host := self.headers.get("Host", "").lower()) not in self.server.hosts:
            return HTTPStatus.FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost."
        if self.headers.get("Origin") not in (None, f"http://{host}"):
            return HTTPStatus.FORBIDDEN, "The dashboard takes no requests from other sites."
        header = self.headers.get("Authorization", "").removeprefix("Bearer ")
        token = asked.get("token", header) if path == "/" else header
        if not hmac.compare_digest(token.encode(), self.server.token.encode()):
            return HTTPStatus.UNAUTHORIZED, "Open the whole address that chrome-agent dashboard printed."
        return None

    def _route(self, path: str, asked: dict[str, str]) -> None:
        board, browser = self.server.board, asked.get("browser", "default")
        match self.command, path:
            case "GET", "/":
                self._send(HTTPStatus.OK, self.server.page, "text/html; charset=utf-8")
            case "GET", "/state":
                self._json(self._await(board.state(problems="problems" in asked)))
            case "GET", "/thumbnail":
                picture = self._await(board.thumbnail(browser, asked.get("tab", "")))
                self._send(HTTPStatus.OK if picture else HTTPStatus.NO_CONTENT, picture or b"", "image/jpeg")
            case "POST", "/act":
                self._json(self._await(board.act(asked.get("action", ""), browser)))
            case _:
                self._send(HTTPStatus.NOT_FOUND, b"There is nothing here.", "text/plain; charset=utf-8")

    def _await(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.server.loop).result()

    def _json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, msgspec.json.encode(value), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        for name, value in (
            ("Content-Type", kind),
            ("Content-Length", str(len(body))),
            ("Content-Security-Policy", self.server.policy),
            ("Cache-Control", "no-store"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
