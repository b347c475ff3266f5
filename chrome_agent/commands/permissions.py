"""The `permissions` command, which answers a site's permission prompts ahead of time."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.origins import require_web_origin
from chrome_agent.errors import Failure
from chrome_agent.features.surroundings.permissions import PermissionName, descriptor
from chrome_agent.features.surroundings.settings import PermissionState
from chrome_agent.features.surroundings.state import PageSurroundings
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url, origin_of


class PermissionsRequest(CommandRequest, frozen=True, kw_only=True):
    """Grant or deny a site's permissions, such as notifications.

    They stay with the named page until reset. A permission that is neither is declined when the page asks.
    """

    action: Annotated[Literal["grant", "deny", "reset", "list"], Meta(description="What to do.")] = "list"
    names: Annotated[
        tuple[PermissionName, ...], Meta(description="The permissions; reset takes all without them.")
    ] = ()
    origin: (
        Annotated[str, Meta(description="Another site than the page's; reset takes all without it.")] | None
    ) = None

    def check(self) -> None:
        self.url_to_open()
        if self.action in ("grant", "deny") and not self.names:
            raise Failure(
                "bad_request",
                f"permissions {self.action} needs `names`.",
                f"Write permissions {self.action} notifications.",
            )

    def traits(self) -> Json:
        return {"acts": self.action == "grant"}

    def url_to_open(self) -> str | None:
        return None if self.origin is None else full_url(self.origin)


class PermissionsReply(ReplyModel):
    # What is set, by origin and then by name.
    permissions: dict[str, dict[str, PermissionState]]
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    lines = [
        f"{origin} {' '.join(f'{name}={state}' for name, state in states.items())}"
        for origin, states in reply["permissions"].items()
    ]
    return "\n".join(lines) or "No permission is set"


@command(
    "permissions",
    CliSpec("permissions grant notifications", ("action", "names"), show=_show),
    group="Browser",
    acts=True,
    repeatable=True,
    changes_settings=True,
)
async def permissions(request: PermissionsRequest, context: CommandContext) -> PermissionsReply:
    surroundings, main = context.page.feature(PageSurroundings), context.page.frames.main
    current, named = surroundings.state.permissions, request.url_to_open()
    if request.action == "list":
        return PermissionsReply(permissions=current)
    if request.action == "reset":
        kept = _without(current, named and require_web_origin(named, context, "origin"), request.names)
        await surroundings.update(replace(surroundings.state, permissions=kept))
        return PermissionsReply(permissions=kept)
    origin = require_web_origin(named or main.url, context, "origin")
    state: PermissionState = "granted" if request.action == "grant" else "denied"
    updated = current | {origin: current.get(origin, {}) | dict.fromkeys(request.names, state)}
    await surroundings.update(replace(surroundings.state, permissions=updated))
    reply = PermissionsReply(permissions=updated)
    if origin == origin_of(main.url):
        seen = await (await main.document()).probe.permission_states(
            [descriptor(name) for name in request.names]
        )
        reply.warnings = [
            f"The page still finds {name} {found}: it may need https, or its own Permissions-Policy forbids it."
            for name, found in zip(request.names, seen, strict=True)
            if found not in (state, None)
        ]
    return reply


def _without(
    current: dict[str, dict[str, PermissionState]], origin: str | None, names: tuple[str, ...]
) -> dict[str, dict[str, PermissionState]]:
    kept = {
        each: {
            name: state
            for name, state in states.items()
            if origin not in (None, each) or (names and name not in names)
        }
        for each, states in current.items()
    }
    return {each: states for each, states in kept.items() if states}
