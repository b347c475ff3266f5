"""What the drift measurement is made of."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from ..accuracy_corpus.case import Site
from ..accuracy_corpus.steps import Step


@dataclass(frozen=True)
class Flow:
    """A task about one thing, whose name is the macro's parameter."""

    name: str
    path: str
    steps: Callable[[str], Sequence[Step]]
    # Each change of outcome that can be seeded, and the step at which it first shows. The goto is step 0.
    changes: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    flow: str
    subject: str
    # Decides how much other data there is.
    seed: int
    change: str = ""


@dataclass(frozen=True)
class Application:
    name: str
    serve: Callable[[], AbstractContextManager[Site]]
    flows: Callable[[Site], Sequence[Flow]]
    # Gives the application fresh data, and the trial's change if it has one.
    prepare: Callable[[Site, Trial], None]
    # Whether the application's own state says that the task was done.
    is_done: Callable[[Site, Trial], bool]
