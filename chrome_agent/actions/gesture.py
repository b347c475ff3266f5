"""What one kind of action supplies to the path that all of them take."""

from typing import TYPE_CHECKING

from chrome_agent.page.frame import Element

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action


class Gesture:
    # For the message: "Clicked".
    verb = ""
    element: Element | None = None
    # The pointer's arrival is the action itself, not its approach.
    hovering = False
    # It sends keys, so a move of focus is an effect.
    sends_keys = False
    # Putting focus in an editable field is an effect.
    focus_counts_as_effect = False
    # The probe should hear its events; if it does not, they were not delivered.
    fires_input_event = False

    async def prepare(self, action: "Action") -> bool:
        """Resolve and check, changing nothing but the scroll position. False if nothing is to be sent."""
        raise NotImplementedError

    def pointer_expectation(self, action: "Action") -> tuple[object, ...]:
        """Arguments for the probe's `expect`, if that is to be called as the page is armed."""
        return ()

    async def dispatch(self, action: "Action") -> None:
        raise NotImplementedError

    def enqueue_read_back(self) -> None:
        """Make ready the call that `read_back` is about to need, to travel with the next one."""

    async def read_back(self, action: "Action") -> None:
        """Add to the evidence what only this gesture knows. May be called more than once."""
