"""The `cookies` command, which lists, sets and clears cookies."""

import time
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.origins import require_web_origin
from chrome_agent.errors import Failure
from chrome_agent.features.checkpoints import cookies as jar
from chrome_agent.features.checkpoints.format import Cookie
from chrome_agent.secrets.credentials import tokens_in
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url, hostname

_SET_KEYS = ("value", "domain", "path", "max_age", "http_only", "secure", "same_site")


class CookiesRequest(CommandRequest, frozen=True, kw_only=True):
    """List, set or clear the cookies of the page's site.

    Values are left out of a list unless they are asked for, since they are often logins.
    """

    action: Annotated[Literal["list", "set", "clear"], Meta(description="What to do.")] = "list"
    name: Annotated[str, Meta(description="The cookie; list and clear take all without it.")] | None = None
    value: Annotated[str, Meta(description="What to set it to.")] | None = None
    url: Annotated[str, Meta(description="Another site than the page's.")] | None = None
    show_values: Annotated[bool, Meta(description="List the values too.")] = False
    domain: Annotated[str, Meta(description="Send it to this parent domain and its subdomains.")] | None = (
        None
    )
    path: Annotated[str, Meta(pattern="^/", description="Send it only under this path.")] | None = None
    max_age: (
        Annotated[int, Meta(gt=0, le=1 << 31, description="Seconds to keep it; else for the session.")] | None
    ) = None
    http_only: Annotated[bool, Meta(description="Hide it from the page's scripts.")] = False
    secure: Annotated[bool, Meta(description="Send it only over https.")] = False
    same_site: Annotated[Literal["Strict", "Lax", "None"], Meta(description="Its SameSite.")] | None = None

    def check(self) -> None:
        self.url_to_open()
        if self.action == "set" and (not self.name or self.value is None):
            raise Failure(
                "bad_request", "cookies set needs a name and a value.", "Write cookies set NAME VALUE."
            )
        if self.action != "set" and (
            keys := [key for key in _SET_KEYS if getattr(self, key) not in (None, False)]
        ):
            raise Failure(
                "bad_request", f"cookies {self.action} takes no {keys[0]}.", "Use the action `set`."
            )

    def traits(self) -> Json:
        if self.action == "list":
            return {"acts": False, "repeatable": True, "unredacted": ("cookies",) * self.show_values}
        return {}

    def url_to_open(self) -> str | None:
        return None if self.url is None else full_url(self.url)


class CookieInfo(ReplyModel):
    name: str
    domain: str
    path: str
    value_length: int
    value: str | None = None
    # Seconds since 1970. Absent for a session cookie.
    expires: int | None = None
    http_only: bool = False
    secure: bool = False
    same_site: str | None = None


class CookiesReply(ReplyModel):
    message: str
    # As the browser holds them after the command.
    cookies: list[CookieInfo]


def _show(reply: Json, _: Json) -> str:
    lines = [reply["message"]]
    for each in reply["cookies"]:
        value = f"={each['value']}" if "value" in each else f" ({each['value_length']} characters)"
        flags = [key for key in ("http_only", "secure") if each.get(key)] + ["session"] * (
            "expires" not in each
        )
        lines.append(" ".join([f"{each['name']}{value}", f"{each['domain']}{each['path']}", *flags]))
    return "\n".join(lines)


@command(
    "cookies",
    CliSpec("cookies set basket two-teas", ("action", "name", "value"), show=_show),
    group="Browser",
    acts=True,
)
async def cookies(request: CookiesRequest, context: CommandContext) -> CookiesReply:
    page = context.page
    url = request.url_to_open() or context.page_context.frame.url
    host = hostname(require_web_origin(url, context, "url"))
    context.engine.secrets.add(tokens_in("cookie", f"name={request.value or ''}"))

    async def read() -> list[Cookie]:
        return [each for each in await jar.read_cookies(page, {host}) if request.name in (None, each.name)]

    if request.action == "set":
        if not await jar.write_cookies(page, [_new_cookie(request, host)], [], []):
            raise Failure(
                "bad_request",
                f"The browser refused the cookie {request.name!r}.",
                "A value has no semicolon, control character or outer space, and fits in 4 KB. "
                "SameSite None and a name that starts with __Secure- or __Host- need `secure`.",
            )
        message = f"Set {request.name!r} for {host}"
    elif request.action == "clear":
        before = await read()
        await jar.write_cookies(page, [], before, [])
    held = await read()
    if request.action == "clear":
        message = f"Cleared {len(before) - len(held)} of {_count(before)} for {host}"
    elif request.action == "list":
        message = f"{_count(held)} for {host}"
    ordered = sorted(held, key=lambda each: (each.name, each.domain, each.path))
    return CookiesReply(message=message, cookies=[_describe(each, request.show_values) for each in ordered])


def _count(held: list[Cookie]) -> str:
    return f"{len(held)} cookie{'s' * (len(held) != 1)}"


def _new_cookie(request: CookiesRequest, host: str) -> Cookie:
    parent = request.domain and request.domain.strip().lstrip(".").lower()
    if parent and not f".{host}".endswith(f".{parent}"):
        raise Failure(
            "bad_request", f"{host} is not in the domain {parent[:100]}.", "Give that site as `url`."
        )
    return Cookie(
        name=request.name or "",
        value=request.value or "",
        domain=f".{parent}" if parent else host,
        path=request.path or "/",
        expires=time.time() + request.max_age if request.max_age else -1,
        http_only=request.http_only,
        secure=request.secure,
        same_site=request.same_site,
    )


def _describe(cookie: Cookie, show_value: bool) -> CookieInfo:
    return CookieInfo(
        name=cookie.name,
        domain=cookie.domain,
        path=cookie.path,
        value_length=len(cookie.value),
        value=cookie.value if show_value else None,
        expires=int(cookie.expires) if cookie.expires >= 0 else None,
        http_only=cookie.http_only,
        secure=cookie.secure,
        same_site=cookie.same_site,
    )
