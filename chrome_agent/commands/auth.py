"""The `auth` command: logins for HTTP authentication, and a virtual authenticator for passkeys."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.origins import require_web_origin
from chrome_agent.errors import Failure
from chrome_agent.features.auth.auth_file import HttpLogin
from chrome_agent.features.auth.http_auth import HttpAuth
from chrome_agent.features.auth.passkeys import PasskeyAuthenticator
from chrome_agent.secrets import sources
from chrome_agent.secrets.hosts import HostPattern
from chrome_agent.types import Json, ReplyModel

_LOGIN_KEYS = ("username", "password", "value_from")


class AuthRequest(CommandRequest, frozen=True, kw_only=True):
    """Answer Basic, Digest and proxy logins, or give the page a passkey authenticator.

    `set` binds a login to a host. `passkey` adds an authenticator that approves every request. Both stay with the
    named page until clear. Without them, such prompts are declined.
    """

    action: Annotated[Literal["set", "passkey", "list", "clear"], Meta(description="What to do.")] = "list"
    host: (
        Annotated[
            str, Meta(description="Such as example.com or *.example.com; by default the page's origin.")
        ]
        | None
    ) = None
    username: Annotated[str, Meta(description="The login's name.")] | None = None
    password: Annotated[str, Meta(description="Its password, which is kept in a private file.")] | None = None
    value_from: (
        Annotated[str, Meta(description="In place of password: `env:NAME` or `bitwarden:HOST:password`.")]
        | None
    ) = None
    proxy: Annotated[bool, Meta(description="The login is for the browser's proxy.")] = False

    def check(self) -> None:
        if self.host is not None and (HostPattern.parse(self.host) is None or "@" in self.host):
            # The error does not quote the host, which may have a password in it.
            raise Failure(
                "bad_request",
                "That is not a host.",
                "Give one like example.com, *.example.com or localhost:3000.",
            )
        if self.action != "set":
            extra = _LOGIN_KEYS if self.action == "clear" else (*_LOGIN_KEYS, "host", "proxy")
            if keys := [key for key in extra if getattr(self, key)]:
                raise Failure(
                    "bad_request", f"auth {self.action} takes no {keys[0]}.", "Use the action `set`."
                )
        elif self.username is None or (self.password is None) == (self.value_from is None):
            raise Failure(
                "bad_request",
                "auth set needs a username, and one of password and value_from.",
                "Write auth set HOST --username NAME --value-from env:SECRET.",
            )
        elif self.value_from is not None:
            sources.parse_source(self.value_from)

    def traits(self) -> Json:
        # Logging in to read a page changes nothing on it, but a passkey may be registered with a site.
        return {"acts": self.action == "passkey"}


class LoginInfo(ReplyModel):
    username: str
    host: str | None = None
    proxy: bool = False
    value_from: str | None = None


class PasskeyInfo(ReplyModel):
    site: str
    sign_count: int
    username: str | None = None


class AuthReply(ReplyModel):
    logins: list[LoginInfo]
    # Absent while the page has no authenticator.
    passkeys: list[PasskeyInfo] | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [
        f"Login {each['username']} for {' '.join(filter(None, [each.get('proxy') and 'the proxy', each.get('host')]))}"
        for each in reply["logins"]
    ]
    if "passkeys" in reply:
        lines.append(
            f"An authenticator with {len(reply['passkeys'])} passkey{'s' * (len(reply['passkeys']) != 1)}"
        )
        lines += [f"  {each['site']} {each.get('username', '')}".rstrip() for each in reply["passkeys"]]
    return "\n".join(lines) or "No login and no authenticator"


@command(
    "auth",
    CliSpec("auth set example.com --username ada --value-from env:SHOP", ("action", "host"), show=_show),
    group="Browser",
    changes_settings=True,
)
async def auth(request: AuthRequest, context: CommandContext) -> AuthReply:
    http, authenticator = context.page.feature(HttpAuth), context.page.feature(PasskeyAuthenticator)
    host = request.host and str(HostPattern.parse(request.host))
    if request.action == "set":
        await _add_login(request, context, host)
    elif request.action == "passkey":
        await authenticator.set(authenticator.passkeys or [])
    elif request.action == "clear" and (host or request.proxy):
        kept = [each for each in http.logins if each.proxy != request.proxy or host not in (None, each.host)]
        if kept == http.logins:
            raise Failure("not_found", f"There is no login for {host or 'the proxy'}.", "See auth list.")
        await http.set_logins(kept, {})
    elif request.action == "clear":
        await http.set_logins([], {})
        await authenticator.set(None)
    passkeys = authenticator.passkeys
    return AuthReply(
        logins=[
            LoginInfo(username=each.username, host=each.host, proxy=each.proxy, value_from=each.value_from)
            for each in http.logins
        ],
        passkeys=None
        if passkeys is None
        else [
            PasskeyInfo(site=each.rp_id, sign_count=each.sign_count, username=each.user_name)
            for each in passkeys
        ],
    )


async def _add_login(request: AuthRequest, context: CommandContext, host: str | None) -> None:
    http, source = context.page.feature(HttpAuth), request.value_from
    context.engine.secrets.add(filter(None, [request.password]))
    if not (host or request.proxy):
        host = require_web_origin(context.page.frames.main.url, context, "host")
    fetched = {source: await context.fetch_secret(source)} if source else {}
    pattern = HostPattern.parse(host or "")
    if source and pattern and not any(_overlap(pattern, each) for each in fetched[source].hosts):
        raise Failure(
            "denied",
            f"The secret is for {', '.join(map(str, fetched[source].hosts))}, and not for {host}.",
            "Only the user may allow the secret on another host.",
        )
    login = HttpLogin(
        host=host,
        proxy=request.proxy,
        username=request.username or "",
        password=request.password,
        value_from=source,
    )
    others = [each for each in http.logins if (each.host, each.proxy) != (host, request.proxy)]
    await http.set_logins([*others, login], fetched)


def _overlap(one: HostPattern, other: HostPattern) -> bool:
    """Whether their names have a host in common. Scheme and port are checked at each challenge."""
    return one.name == other.name or any(
        outer.wildcard and inner.name.endswith(f".{outer.name}")
        for outer, inner in ((one, other), (other, one))
    )
