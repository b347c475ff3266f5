"""The caller's rules for blocking, delaying and answering a page's requests."""

import asyncio
import base64
from typing import TYPE_CHECKING, Literal

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import PageFeature

if TYPE_CHECKING:
    from chrome_agent.page.page import Page

_MAX_ROUTES = 100


class Route(msgspec.Struct, kw_only=True, eq=False):
    action: Literal["block", "delay", "answer"]
    pattern: str
    method: str | None = None
    ms: int = 0
    # How many requests the route applies to. None for no limit.
    times: int | None = None
    status: int = 200
    headers: list[tuple[str, str]] = []
    body: bytes = b""
    hits: int = 0

    @property
    def glob(self) -> str:
        return self.pattern if "*" in self.pattern else f"*{self.pattern}*"

    def matches(self, url: str, method: str) -> bool:
        return self.hits != self.times and self.method in (None, method) and matches_glob(self.glob, url)


def matches_glob(glob: str, text: str) -> bool:
    """Only `*` is special, since URLs are full of `?` and brackets. `glob` has at least one."""
    head, *middle, tail = glob.split("*")
    offset = len(head)
    for piece in middle:
        if (found := text.find(piece, offset)) < 0:
            return False
        offset = found + len(piece)
    return text.startswith(head) and text[offset:].endswith(tail)


class RouteTable(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        self.routes: list[Route] = []

    async def add(self, route: Route) -> None:
        others = [
            each for each in self.routes if (each.pattern, each.method) != (route.pattern, route.method)
        ]
        if len(others) >= _MAX_ROUTES:
            raise Failure("too_large", f"The page already has {_MAX_ROUTES} routes.", "Run route clear.")
        await self.set_routes([*others, route])

    async def set_routes(self, routes: list[Route]) -> None:
        self.routes = routes
        patterns = [{"urlPattern": each.glob.replace("\\", "\\\\")} for each in routes]
        await self.page.interception.set(
            "routes", InterceptionRule(patterns, self._handle, bypass_service_worker=True) if routes else None
        )

    async def _handle(self, request: InterceptedRequest) -> None:
        method = request.event["request"]["method"]
        headers = {name.lower(): value for name, value in request.headers.items()}
        # Match a CORS preflight by the method of the request that it asks about.
        preflight_method = headers.get("access-control-request-method") if method == "OPTIONS" else None
        route = next(
            (each for each in reversed(self.routes) if each.matches(request.url, preflight_method or method)),
            None,
        )
        if route is None:
            return
        if preflight_method:
            if route.action == "answer":
                allowed = [
                    ("Access-Control-Allow-Methods", preflight_method),
                    ("Access-Control-Allow-Headers", headers.get("access-control-request-headers", "*")),
                ]
                _fulfil(request, 204, allowed, b"", headers.get("origin"))
            return
        route.hits += 1
        await asyncio.sleep(route.ms / 1000)
        if route.action == "block":
            request.answer("Fetch.failRequest", errorReason="BlockedByClient")
        elif route.action == "answer":
            _fulfil(request, route.status, route.headers, route.body, headers.get("origin"))


def _fulfil(
    request: InterceptedRequest, status: int, headers: list[tuple[str, str]], body: bytes, origin: str | None
) -> None:
    if origin and not any(name.lower() == "access-control-allow-origin" for name, _ in headers):
        headers = [
            *headers,
            ("Access-Control-Allow-Origin", origin),
            ("Access-Control-Allow-Credentials", "true"),
        ]
    request.answer(
        "Fetch.fulfillRequest",
        responseCode=status,
        # Chrome refuses a status that it has no phrase for, and the request would wait for ever.
        responsePhrase="Routed",
        responseHeaders=[{"name": name, "value": value} for name, value in headers],
        body=base64.b64encode(body).decode(),
    )
