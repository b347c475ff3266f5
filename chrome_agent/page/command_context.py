"""One command's use of a page."""

import itertools
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from chrome_agent.page.expectation import Expectation
from chrome_agent.page.frame import Element, Frame
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import Page
from chrome_agent.snapshot.diff import ActionEffect
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.verdict.report import LateReport


@dataclass
class PageCommandContext:
    page: Page
    # Where selectors look and scripts run.
    frame: Frame
    options: PageOptions
    # On the monotonic clock.
    deadline: float
    cmd: str
    id: object = None
    # Set before any input is sent, so that a failure can say the page may have got it.
    input_sent: bool = False
    # Set for a step that is recorded or replayed, since its guards look at the rest of the page too.
    reads_whole_page: bool = False
    # The page as it was last read before an action, for naming its target without a uid.
    snapshot_before: SnapshotNode | None = None
    # What the command's last action did, for a macro's content guards.
    effect: ActionEffect | None = None
    # Late reports of earlier actions, and whether checking for them has been deferred.
    late: list[LateReport] = field(default_factory=list)
    late_review_deferred: bool = False
    # Tells this command from the engine's others. `late_serials` has that of each entry of `late`.
    serial: int = field(default_factory=itertools.count().__next__)
    late_serials: list[int] = field(default_factory=list)
    # Called with the target once it is in view, before any input. A run's report takes its picture then.
    before_input: Callable[[Element | None], Awaitable[None]] | None = None
    expectation: Expectation | None = None

    @property
    def time_left(self) -> float:
        return self.deadline - time.monotonic()
