"""click, dblclick, hover and scroll."""

from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.context import Context
from chrome_agent.commands.declare import Cli, command
from chrome_agent.commands.shapes import Acting, act
from chrome_agent.errors import Failure
from chrome_agent.page import keys, targets
from chrome_agent.page.devices import Button
from chrome_agent.page.gestures import pointer
from chrome_agent.page.gestures.scroll import DIRECTIONS, Reveal, Scrolled, Wheel
from chrome_agent.page.report import Report, widened
from chrome_agent.page.uids import is_uid


class Pointed(Acting, frozen=True, kw_only=True):
    xy: Annotated[tuple[float, float], Meta(description="The target as a point of the viewport.")] | None = (
        None
    )

    def check(self) -> None:
        if self.xy is None:
            targets.require(self)
        elif targets.given(self):
            raise Failure("bad_request", "Both xy and another target are given.", "Give exactly one.")


class Hover(Pointed, frozen=True, kw_only=True):
    """Move the pointer onto an element."""


class Click(Pointed, frozen=True, kw_only=True):
    """Click an element, and report what came of it."""

    button: Annotated[Button, Meta(description="The mouse button.")] = "left"
    modifiers: Annotated[tuple[str, ...], Meta(description="Keys to hold: Alt, Control, Meta, Shift.")] = ()

    def check(self) -> None:
        super().check()
        self.held()

    def held(self) -> tuple[str, ...]:
        return tuple(
            keys.modifier(name) for each in self.modifiers for name in each.replace("+", ",").split(",")
        )


class DoubleClick(Click, frozen=True, kw_only=True):
    """Double-click an element."""


@command("click", Cli("click n12", ("uid",), ("tap",)), group="Act", acts=True)
async def click(request: Click, context: Context) -> Report:
    return await act(
        request, context, pointer.Click(request.xy or request, request.button, 1, request.held())
    )


@command("dblclick", Cli("dblclick n12", ("uid",)), group="Act", acts=True)
async def dblclick(request: DoubleClick, context: Context) -> Report:
    return await act(
        request, context, pointer.Click(request.xy or request, request.button, 2, request.held())
    )


@command("hover", Cli("hover n12", ("uid",)), group="Act", acts=True)
async def hover(request: Hover, context: Context) -> Report:
    return await act(request, context, pointer.Hover(request.xy or request))


class Scroll(Acting, frozen=True, kw_only=True):
    """Scroll a pane, or bring an element into view.

    With a direction, the pane is the one that uid, selector or role names, or else the one that fills the screen.
    """

    where: Annotated[str, Meta(description="down, up, left, right, or a uid.")] = msgspec.field(name="target")
    px: Annotated[int, Meta(gt=0, le=10_000_000, description="How far.")] = 500

    def check(self) -> None:
        if self.where not in DIRECTIONS and not is_uid(self.where):
            raise Failure(
                "bad_request",
                f"Cannot scroll to {self.where[:80]!r}.",
                "Give down, up, left, right or a uid.",
            )
        if targets.given(self) and self.where not in DIRECTIONS:
            raise Failure(
                "bad_request", "A pane goes with a direction, not with a uid.", "Leave one of them out."
            )


class ScrollReport(Report):
    scroll: Scrolled | None = None


@command("scroll", Cli("scroll down --px 800", ("target",)), group="Act", acts=True)
async def scroll(request: Scroll, context: Context) -> ScrollReport:
    where = request.where
    gesture = Wheel(where, request.px, request.target) if where in DIRECTIONS else Reveal(where)
    return widened(await act(request, context, gesture), ScrollReport, scroll=gesture.scrolled)
