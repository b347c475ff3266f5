"""frame."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.common import Message
from chrome_agent.commands.base.context import Context
from chrome_agent.commands.base.declaration import Cli, Request, command
from chrome_agent.page.targets import find_frame


class BindFrame(Request, frozen=True, kw_only=True):
    """Point eval, inspect and selectors at a frame.

    It holds for this pipe, batch or client only; a CLI verb takes --frame instead. A uid needs no binding.
    """

    target: Annotated[str, Meta(description="CSS or uid of an iframe, or `main`.")]


@command("frame", Cli("frame main", ("target",)), group="Browser", repeatable=True, adjusts=True)
async def frame(request: BindFrame, context: Context) -> Message:
    page, bindings = context.page, context.client.frames
    bound = bindings.get(page.name)
    within = bound if bound and bound.page is page and not bound.detached else page.frames.main
    found = await find_frame(page, within, request.target)
    if found.parent is None:
        bindings.pop(page.name, None)
        return Message(message="Now in the main frame")
    bindings[page.name] = found
    return Message(message=f"Now in the frame at {found.url}")
