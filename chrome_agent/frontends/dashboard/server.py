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
_ASSETS_FOLDER = Path(__file__).parent
_TOKEN_HELP = (
    "This address has no valid token: the dashboard makes a new one each time it starts. Open the whole address that "
    "the running one printed, or end it and run: chrome-agent dashboard --open"
)


class DashboardServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port: int, dashboard: Dashboard, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.dashboard, self.loop = dashboard, loop
        self.token = secrets.token_urlsafe(24)
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"
        self.page, self.content_security_policy = _build_page()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing: a tab that closes drops its connections, which is normal."""


def _build_page() -> tuple[bytes, str]:
    """The page's HTML, and a Content-Security-Policy that allows only its own inline script and style."""
    html, style, script = (
        (_ASSETS_FOLDER / f"page.{extension}").read_text(encoding="utf-8")
        for extension in ("html", "css", "js")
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
        """Log nothing, because the request line holds the token."""

    def _handle_request(self) -> None:
        path, _, query = self.path.partition("?")
        params = dict(parse_qsl(query))
        if refusal := self._refusal(path, params):
            self._send(refusal[0], refusal[1].encode(), "text/plain; charset=utf-8")
            return
        try:
            self._route(path, params)
        except Exception as error:
            self._send_json(as_failure(error).reply(), HTTPStatus.INTERNAL_SERVER_ERROR)

    do_GET = do_POST = _handle_request

    def _refusal(self, path: str, params: dict[str, str]) -> tuple[HTTPStatus, str] | None:
        # Any other Host is a site that has pointed its DNS at this address (DNS rebinding).
        if (host := self.headers.get("Host", "").lower()) not in self.server.hosts:
            return HTTPStatus.FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost."
        if self.headers.get("Origin") not in (None, f"http://{host}"):
            return HTTPStatus.FORBIDDEN, "The dashboard takes no requests from other sites."
        header = self.headers.get("Authorization", "").removeprefix("Bearer ")
        token = params.get("token", header) if path == "/" else header
        if not hmac.compare_digest(token.encode(), self.server.token.encode()):
            return HTTPStatus.UNAUTHORIZED, _TOKEN_HELP
        return None

    def _route(self, path: str, params: dict[str, str]) -> None:
        dashboard, browser = self.server.dashboard, params.get("browser", "default")
        match self.command, path:
            case "GET", "/":
                self._send(HTTPStatus.OK, self.server.page, "text/html; charset=utf-8")
            case "GET", "/state":
                self._send_json(
                    self._run_on_loop(
                        dashboard.state(problems="problems" in params, search=params.get("search", ""))
                    )
                )
            case "GET", "/thumbnail":
                image = self._run_on_loop(dashboard.thumbnail(browser, params.get("tab", "")))
                self._send(HTTPStatus.OK if image else HTTPStatus.NO_CONTENT, image or b"", "image/jpeg")
            case "POST", "/act":
                self._send_json(self._run_on_loop(dashboard.act(params.get("action", ""), browser)))
            case _:
                self._send(HTTPStatus.NOT_FOUND, b"There is nothing here.", "text/plain; charset=utf-8")

    def _run_on_loop(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self.server.loop).result()

    def _send_json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, msgspec.json.encode(value), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, content_type: str) -> None:
        self.send_response(status)
        for name, value in (
            ("Content-Type", content_type),
            ("Content-Length", str(len(body))),
            ("Content-Security-Policy", self.server.content_security_policy),
            ("Cache-Control", "no-store"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
