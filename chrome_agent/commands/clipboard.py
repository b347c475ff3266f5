"""The `clipboard` command, which reads and writes the browser's clipboard."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.surroundings.clipboard import exchange
from chrome_agent.types import Json, ReplyModel


class ClipboardRequest(CommandRequest, frozen=True, kw_only=True):
    """Read or write the text on the browser's clipboard.

    A headless browser has a clipboard of its own. One with a window shares the user's.
    """

    action: Annotated[Literal["read", "write"], Meta(description="What to do.")] = "read"
    text: Annotated[str, Meta(description="What to write.")] | None = None

    def check(self) -> None:
        if (self.action == "write") != (self.text is not None):
            raise Failure(
                "bad_request",
                "Text goes with clipboard write, and only with it.",
                "Write clipboard write TEXT.",
            )

    def traits(self) -> Json:
        return {"acts": False, "repeatable": True} if self.action == "read" else {}


class ClipboardReply(ReplyModel):
    message: str
    text: str | None = None


def _show(reply: Json, _: Json) -> str:
    return str(reply.get("text") or reply["message"])


@command(
    "clipboard", CliSpec("clipboard write hello", ("action", "text"), show=_show), group="Browser", acts=True
)
async def clipboard(request: ClipboardRequest, context: CommandContext) -> ClipboardReply:
    held = await exchange(context.page, request.text)
    message = f"The clipboard holds {len(held)} character{'s' * (len(held) != 1)}"
    if request.text is None:
        return ClipboardReply(message=message, text=held)
    # Windows gives line breaks back as its own.
    if held.splitlines() != request.text.splitlines():
        raise Failure("page_error", f"{message}, which are not the text that was written.", "Try again.")
    return ClipboardReply(message=message)
