"""The actions of a page that have been answered but are not over."""

from dataclasses import dataclass, field

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.page.page import Page, PageFeature
from chrome_agent.verdict.rules import VerdictRule


@dataclass
class UnfinishedAction:
    action: Action
    gesture: Gesture
    # The verdict that the caller was last given.
    reported: VerdictRule
    # No other command has run since, so any change to its values is still its own.
    latest: bool = True
    # The requests, errors, alerts and messages that the caller has been given.
    said: list[object] = field(default_factory=list)


class UnfinishedActions(PageFeature):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        # Actions with work pending, or with a value that the page may yet drop.
        self.watched: list[UnfinishedAction] = []
        # The action that the open dialog interrupted.
        self.suspended: UnfinishedAction | None = None
        # The uid of the field whose text the last action's commit handed to the page.
        self.emptied_by_commit: str | None = None
        page.dialogs.on_closed_elsewhere = self.drop_suspended

    def reload(self) -> None:
        self.watched.clear()

    def drop_suspended(self) -> None:
        self.suspended = None

    def stop_watching(self) -> None:
        for each in self.watched:
            each.action.stop_watching()
        self.watched.clear()
