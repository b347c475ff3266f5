"""The `storage` command, which gets, sets and clears local and session storage."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.secrets.credentials import is_credential, redact_body
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json, ReplyModel

_PREVIEW_CHARS = 200


class StorageRequest(CommandRequest, frozen=True, kw_only=True):
    """Get, set or clear the local or session storage of the page's origin.

    Without a key, get lists every item, shortened and without credentials, and clear removes them all.
    """

    action: Annotated[Literal["get", "set", "clear"], Meta(description="What to do.")] = "get"
    key: Annotated[str, Meta(description="The item.")] | None = None
    value: Annotated[str, Meta(description="The text to set it to.")] | None = None
    area: Annotated[Literal["local", "session"], Meta(description="Which storage.")] = "local"

    def check(self) -> None:
        if self.action == "set" and (self.key is None or self.value is None):
            raise Failure(
                "bad_request", "storage set needs a key and a value.", "Write storage set KEY VALUE."
            )
        if self.action != "set" and self.value is not None:
            raise Failure("bad_request", f"storage {self.action} takes no value.", "Use the action `set`.")

    def traits(self) -> Json:
        return {"acts": False, "repeatable": True} if self.action == "get" else {}


class StorageReply(ReplyModel):
    message: str
    origin: str
    # For get with a key: whether there is such an item, and its text.
    found: bool | None = None
    value: str | None = None
    items: dict[str, str] | None = None


def _show(reply: Json, _: Json) -> str:
    if "value" in reply:
        return str(reply["value"])
    return "\n".join([reply["message"], *(f"{key}={value}" for key, value in reply.get("items", {}).items())])


@command(
    "storage",
    CliSpec("storage set theme dark", ("action", "key", "value"), show=_show),
    group="Browser",
    acts=True,
)
async def storage(request: StorageRequest, context: CommandContext) -> StorageReply:
    action, key = request.action, request.key
    if request.value and is_credential(key or ""):
        context.engine.secrets.add([request.value])
    document = await context.page_context.frame.document()
    area = await document.probe.use_storage(action, key, request.value, session=request.area == "session")
    if area.get("error") == "QuotaExceededError":
        raise Failure("too_large", "The value does not fit in the origin's quota.", "Clear some items first.")
    if "error" in area:
        raise Failure("not_actionable", "This document has no storage.", "Run goto to open a site first.")
    items, where = dict(area["items"]), f"{request.area} storage of {area['origin']}"
    reply = StorageReply(message=f"Set {key!r} in the {where}", origin=area["origin"])
    if action == "clear":
        reply.message = f"Removed {_count(area['removed'])} from the {where}"
    elif action == "get" and key is not None:
        reply.found, reply.value = key in items, items.get(key)
        reply.message = f"{key!r} is {'' if reply.found else 'not '}in the {where}"
    elif action == "get":
        reply.message = f"{_count(len(items))} in the {where}"
        reply.items = {
            name: _preview(name, context.engine.secrets.scrub(text)) for name, text in items.items()
        }
    return reply


def _count(items: int) -> str:
    return f"{items} item{'s' * (items != 1)}"


def _preview(key: str, value: str) -> str:
    text = REDACTED if is_credential(key, in_body=True) else redact_body(value[: 50 * _PREVIEW_CHARS], "")
    return text[:_PREVIEW_CHARS] + "…" * (len(text) > _PREVIEW_CHARS)
