"""The `route` command, which blocks, delays or answers the page's requests."""

from typing import Annotated, Any, Literal

import orjson
from msgspec import Meta

from chrome_agent.commands.base import headers
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.network.routes import Route, RouteTable
from chrome_agent.types import Json, ReplyModel

_MAX_FILE_BYTES = 16 << 20
_ANSWER_KEYS = ("status", "body", "file", "content_type", "headers")


class RouteRequest(CommandRequest, frozen=True, kw_only=True):
    """Block, delay or answer the page's requests.

    The newest route that matches applies. Routes last until `route clear`, or the engine ends.
    """

    action: Annotated[Literal["block", "delay", "answer", "list", "clear"], Meta(description="What to do.")]
    pattern: (
        Annotated[str, Meta(min_length=1, description="Part of a URL, or all of it with * for anything.")]
        | None
    ) = None
    method: Annotated[str, Meta(description="Only requests with this method.")] | None = None
    ms: Annotated[int, Meta(ge=0, le=3_600_000, description="How long to hold the request first.")] | None = (
        None
    )
    times: Annotated[int, Meta(ge=1, description="Only so many requests.")] | None = None
    status: Annotated[int, Meta(ge=200, le=599, description="The answer's status: 200.")] | None = None
    body: (
        Annotated[str | dict[str, Any] | list[Any], Meta(description="The answer's text, or JSON.")] | None
    ) = None
    file: Annotated[str, Meta(description="A file to answer with.")] | None = None
    content_type: Annotated[str, Meta(description="The answer's type; guessed if left out.")] | None = None
    headers: Annotated[tuple[str, ...], Meta(description='"Name: value", for the answer.')] = ()

    def check(self) -> None:
        if self.pattern is None and self.action not in ("list", "clear"):
            raise Failure(
                "bad_request", f"route {self.action} needs a pattern.", "Give one like /api/cart or *.png."
            )
        if self.action == "delay" and self.ms is None:
            raise Failure("bad_request", "route delay needs ms.", "Give the milliseconds to wait.")
        if self.action != "answer" and (
            answer_keys := [key for key in _ANSWER_KEYS if getattr(self, key) not in (None, ())]
        ):
            raise Failure(
                "bad_request", f"{answer_keys[0]} goes with answer, not {self.action}.", "Use route answer."
            )
        if self.body is not None and self.file is not None:
            raise Failure("bad_request", "Both body and file are given.", "Give one of them.")
        headers.parse_lines([*self.headers, f"Content-Type: {self.content_type}"])

    def traits(self) -> Json:
        return {"runs_script": self.action not in ("list", "clear")}


class RouteInfo(ReplyModel):
    action: str
    pattern: str
    # How many requests the route has handled.
    hits: int
    method: str | None = None
    status: int | None = None
    ms: int = 0
    times: int | None = None


class RouteReply(ReplyModel):
    routes: list[RouteInfo]
    cleared: int | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [f"Cleared {reply['cleared']}."] if "cleared" in reply else []
    for each in reply["routes"]:
        facts = (f"{key}={value}" for key, value in each.items() if key not in ("action", "pattern"))
        lines.append(" ".join([each["action"], each["pattern"], *facts]))
    return "\n".join(lines) or "No routes."


@command(
    "route",
    CliSpec("route answer /api/cart --status 500", ("action", "pattern"), show=_show),
    group="Debug",
    runs_script=True,
)
async def route(request: RouteRequest, context: CommandContext) -> RouteReply:
    table, cleared = context.page.feature(RouteTable), None
    if request.action == "clear":
        remaining = [each for each in table.routes if request.pattern not in (None, each.pattern)]
        cleared = len(table.routes) - len(remaining)
        await table.set_routes(remaining)
    elif request.action != "list":
        new_route = Route(
            action=request.action,
            pattern=request.pattern or "",
            method=request.method and request.method.upper(),
            ms=request.ms or 0,
            times=request.times,
            status=request.status or 200,
        )
        if request.action == "answer":
            new_route.body, guessed_type = _response_body(request, context)
            new_route.headers = headers.parse_lines(request.headers)
            header_names = {name.lower() for name, _ in new_route.headers}
            # Forbid caching, since a cached response would outlive its route.
            defaults = (("Content-Type", request.content_type or guessed_type), ("Cache-Control", "no-store"))
            new_route.headers += [
                (name, value) for name, value in defaults if name.lower() not in header_names
            ]
        await table.add(new_route)
    routes = [
        RouteInfo(
            status=each.status if each.action == "answer" else None,
            **{key: getattr(each, key) for key in ("action", "pattern", "hits", "method", "ms", "times")},
        )
        for each in table.routes
    ]
    return RouteReply(routes=routes, cleared=cleared)


def _response_body(request: RouteRequest, context: CommandContext) -> tuple[bytes, str]:
    """The response body, and its likely content type."""
    import mimetypes

    if request.file is not None:
        path = context.resolve_path(request.file)
        if not path.is_file():
            raise Failure("not_found", f"There is no file {path}.", "Check the path.")
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise Failure("too_large", f"{path} is over 16 MiB.", "Answer with a smaller file.")
        return path.read_bytes(), mimetypes.guess_type(path.name)[0] or "application/octet-stream"
    if isinstance(request.body, dict | list):
        return orjson.dumps(request.body), "application/json"
    text = request.body or ""
    type_by_content = {"{": "application/json", "[": "application/json", "<": "text/html"}.get(
        text.lstrip()[:1]
    )
    type_by_name = mimetypes.guess_type((request.pattern or "").rstrip("*"))[0]
    return text.encode(), f"{type_by_name or type_by_content or 'text/plain'}; charset=utf-8"
