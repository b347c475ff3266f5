"""The `frame` command, which selects the frame that a client's later commands use."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.common import MessageReply
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.page.targets import find_frame


class FrameRequest(CommandRequest, frozen=True, kw_only=True):
    """Point eval, inspect and selectors at a frame.

    It holds for this pipe, batch or client only; a CLI verb takes --frame instead. A uid needs no binding.
    """

    target: Annotated[str, Meta(description="CSS or uid of an iframe, or `main`.")]


@command("frame", CliSpec("frame main", ("target",)), group="Browser", repeatable=True, changes_settings=True)
async def frame(request: FrameRequest, context: CommandContext) -> MessageReply:
    page, bindings = context.page, context.client.frames
    bound = bindings.get(page.name)
    within = bound if bound and bound.tab is page and not bound.detached else page.frames.main
    selected = await find_frame(page, within, request.target)
    if selected.parent is None:
        bindings.pop(page.name, None)
        return MessageReply(message="Now in the main frame")
    bindings[page.name] = selected
    return MessageReply(message=f"Now in the frame at {selected.url}")
