"""One command's use of a page."""

import time
from dataclasses import dataclass

from chrome_agent.page.frames import Frame
from chrome_agent.page.options import Options
from chrome_agent.page.page import Page
from chrome_agent.verdict.tree import Item


@dataclass
class Turn:
    page: Page
    # Where selectors look and scripts run.
    frame: Frame
    options: Options
    # On the monotonic clock.
    deadline: float
    cmd: str
    id: object = None
    # Set before any input leaves, so that a failure can say the page may have got it.
    sent: bool = False
    # The page as it was last read before an action, for naming its target without a uid.
    before: Item | None = None

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()
