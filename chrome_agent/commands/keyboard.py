"""type and press."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.actions import keys
from chrome_agent.actions.gestures import keyboard
from chrome_agent.commands.base.common import Acting, Secret, act
from chrome_agent.commands.base.context import Context
from chrome_agent.commands.base.declaration import Cli, command
from chrome_agent.verdict.report import Report


class Type(Acting, frozen=True, kw_only=True):
    """Type text key by key, into the target or wherever focus is.

    It adds to what is there; fill replaces. Every field that the keys reach is read back.
    """

    text: Annotated[str, Meta(min_length=1, description="A tab is the Tab key, and a newline Enter.")]
    secret: Secret = False


@command("type", Cli('type "hello" --selector "#search"', ("text",)), group="Act", acts=True)
async def type_(request: Type, context: Context) -> Report:
    return await act(request, context, keyboard.Type(request.target, request.text, secret=request.secret))


class Press(Acting, frozen=True, kw_only=True):
    """Press one key or chord, on the target or wherever focus is."""

    key: Annotated[str, Meta(description="Enter, a, Shift+Tab, ControlOrMeta+a")]

    def check(self) -> None:
        super().check()
        keys.chord(self.key)


@command("press", Cli("press Enter", ("key",)), group="Act", acts=True)
async def press(request: Press, context: Context) -> Report:
    return await act(request, context, keyboard.Press(request.target, keys.chord(request.key)))
