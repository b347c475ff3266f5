"""What is gathered while a run that has a report goes on, beyond its replies."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from chrome_agent.types import Json

# An action's picture is kept for a while, since a later check or a late outcome may make it matter.
_RECENT_PICTURES = 20


class Outline(NamedTuple):
    kind: Literal["target", "cover", "message"]
    # As fractions of the picture.
    left: float
    top: float
    width: float
    height: float


class Picture(NamedTuple):
    # A JPEG, in base64.
    data: str
    outlines: tuple[Outline, ...] = ()


class FailedRequest(NamedTuple):
    line: str
    # The start of the response's body.
    answer: str


@dataclass(kw_only=True)
class PageEvidence:
    """The page around a step that failed or is in doubt."""

    before: Picture | None = None
    # `before` is from an earlier step, since this one sent no input.
    before_is_earlier: bool = False
    after: Picture | None = None
    url: str = ""
    requests: list[FailedRequest] = field(default_factory=list)
    console: list[str] = field(default_factory=list)
    text: str = ""


@dataclass(kw_only=True, eq=False)
class CommandTrace:
    """One command on a page."""

    page: str
    # It sends input or navigates, and so may be the cause of what a later check finds.
    acts: bool
    started: float = field(default_factory=time.monotonic)
    started_wall: float = field(default_factory=time.time)
    before: Picture | None = None
    # The `late` entries that have come for it, oldest first.
    late: list[Json] = field(default_factory=list)


@dataclass
class RunTrace:
    """Shared by a run and the runs inside it."""

    takes_pictures: bool = False
    commands: list[CommandTrace] = field(default_factory=list)
    by_serial: dict[int, CommandTrace] = field(default_factory=dict)
    # The commands whose late outcome has not been put in their step yet.
    corrected: list[CommandTrace] = field(default_factory=list)
    # The StepResult of each command that is a step's own, and those of the inner run that has just ended.
    steps: dict[CommandTrace, Any] = field(default_factory=dict)
    inner_steps: list[Any] = field(default_factory=list)
    # How many steps have had the page examined, by whether they failed.
    examined: dict[bool, int] = field(default_factory=lambda: {True: 0, False: 0})
    _pictured: deque[CommandTrace] = field(default_factory=deque)

    def add_picture(self, command: CommandTrace, picture: Picture | None) -> None:
        command.before = picture
        self._pictured.append(command)
        if len(self._pictured) > _RECENT_PICTURES:
            self._pictured.popleft().before = None

    def last_action(self, command: CommandTrace) -> CommandTrace:
        """`command` if it acts, else the latest one before it on its page that does."""
        earlier = reversed(self.commands[: self.commands.index(command) + 1])
        return next((each for each in earlier if each.acts and each.page == command.page), command)
