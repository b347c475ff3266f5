"""What the corpus is made of."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from .pipe import Pipe
from .steps import Step

Oracle = Callable[[Pipe], object]


@dataclass(frozen=True)
class Case:
    name: str
    action: Step
    # False before the action, and true once a person has done it: the application holds the wanted state or,
    # if `refused`, has refused or asked its question.
    oracle: Oracle
    _: KW_ONLY
    refused: bool = False
    # The page to load first. None stays on the one that the suite opened.
    path: str | None = None
    setup: Sequence[Step] = ()
    # The action as clicks and keys, where it is not already one.
    by_hand: Sequence[Step] = ()
    # The work outlasts a reply, so `still_working` is fair and the `late` entry is what is judged.
    slow: bool = False


@dataclass(frozen=True)
class Site:
    """A running server with fresh data."""

    url: str
    folder: Path
    user: str = ""
    password: str = ""
    # Leaves a browser logged in and ready.
    opening: Sequence[Step] = ()
    # Puts the data back as it was at the start.
    reset: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Suite:
    name: str
    serve: Callable[[], AbstractContextManager[Site]]
    cases: Callable[[Site], Iterable[Case]]


def in_page(expression: str) -> Oracle:
    """An oracle for state that the application keeps in the browser."""
    return lambda pipe: pipe.evaluate(f"Boolean({expression})")
