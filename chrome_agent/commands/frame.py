"""The `frame` command, which selects the frame that a client's later commands use."""

from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import MessageReply, TargetRequest
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.errors import Failure
from chrome_agent.page import targets


class FrameRequest(TargetRequest, frozen=True, kw_only=True):
    """Point eval, inspect and selectors at a frame.

    It holds for this pipe, batch or client only; a CLI command takes --frame instead. A uid needs no binding.
    """

    which: Annotated[str, Meta(description="A selector or uid of an iframe, or `main`.")] | None = (
        msgspec.field(default=None, name="target")
    )

    def check(self) -> None:
        if targets.is_specified(self) == (self.which is not None):
            raise Failure(
                "bad_request",
                "frame needs `target`, or else the keys that name an iframe.",
                "Give one: frame main, frame n12, or frame --name Payment.",
            )


@command("frame", CliSpec("frame main", ("target",)), group="Browser", repeatable=True, changes_settings=True)
async def frame(request: FrameRequest, context: CommandContext) -> MessageReply:
    page, bindings = context.page, context.client.frames
    bound = bindings.get(page.name)
    within = bound if bound and bound.tab is page and not bound.detached else page.frames.main
    if request.which is None:
        selected = await targets.frame_of(await targets.locate(context.page_context, request, "container"))
    else:
        selected = await targets.find_frame(page, within, request.which)
    if selected.parent is None:
        bindings.pop(page.name, None)
        return MessageReply(message="Now in the main frame")
    bindings[page.name] = selected
    return MessageReply(message=f"Now in the frame at {selected.url}")
