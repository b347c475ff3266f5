"""What one kind of action supplies to the steps that all actions take."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.observations import ReadBack
from chrome_agent.injected.probe import PointerExpectation
from chrome_agent.page.frame import Element
from chrome_agent.verdict.questions import Intent


class Gesture:
    # The start of the report's message, such as "Clicked".
    message_prefix = ""
    element: Element | None = None
    # Decides whether a dialog that comes up was the aim, or is in the way.
    intent: Intent = "activate"
    # Moving the pointer onto the target is the action itself, so what that sets off is credited to it.
    hovering = False
    # A move of focus counts as an effect of keys.
    sends_keys = False
    # Putting focus in an editable field counts as an effect.
    focus_counts_as_effect = False
    # It is one of the usual shortcuts for bold, italic or underline.
    toggles_format = False
    # If the probe then sees no input event, the input was not delivered.
    fires_input_event = False
    # Its `read_back` takes the element's state from `Action.last_drained`, if that has it.
    reads_field_state = False

    async def prepare(self, action: Action) -> bool:
        """Find and check the target, changing nothing but the scroll position. False if nothing is to be sent."""
        raise NotImplementedError

    def pointer_expectation(self, action: Action) -> PointerExpectation | None:
        """The element that pointer events should reach. Sending it as the page is armed saves a round trip."""
        return None

    async def dispatch(self, action: Action) -> None:
        """Send the input."""
        raise NotImplementedError

    async def continue_after_dialog(self, action: Action) -> None:
        """Send the rest of the input, once a dialog that interrupted `dispatch` has been answered."""

    def enqueue_read_back(self) -> None:
        """Queue the probe call that `read_back` needs, so that it shares a round trip with the next call."""

    async def read_back(self, action: Action) -> ReadBack:
        """Read what only this gesture can tell. It may be called more than once."""
        return ReadBack()

    def dispose(self) -> None:
        """Called when the action's command ends, however it does."""
