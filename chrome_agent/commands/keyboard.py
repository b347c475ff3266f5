"""The `type` and `press` commands, which send keyboard input."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.actions import keys
from chrome_agent.actions.gestures import keyboard
from chrome_agent.commands.base.common import ActionRequest, Secret, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.verdict.report import ActionReport


class TypeRequest(ActionRequest, frozen=True, kw_only=True):
    """Type text key by key, into the target or wherever focus is.

    It adds to what is there; fill replaces. Every field that the keys reach is read back.
    """

    text: Annotated[str, Meta(min_length=1, description="A tab is the Tab key, and a newline Enter.")]
    secret: Secret = False


@command("type", CliSpec('type "hello" --selector "#search"', ("text",)), group="Act", acts=True)
async def type_(request: TypeRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(
        request, context, keyboard.TypeText(request.target, request.text, secret=request.secret)
    )


class PressRequest(ActionRequest, frozen=True, kw_only=True):
    """Press one key or chord, on the target or wherever focus is."""

    key: Annotated[str, Meta(description="Enter, a, Shift+Tab, ControlOrMeta+a")]

    def check(self) -> None:
        super().check()
        keys.parse_chord(self.key)


@command("press", CliSpec("press Enter", ("key",)), group="Act", acts=True)
async def press(request: PressRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(request, context, keyboard.Press(request.target, keys.parse_chord(request.key)))
