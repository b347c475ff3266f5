"""What each step of an action observes. `collect.py` joins these into the evidence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chrome_agent.snapshot.diff import Change
from chrome_agent.verdict.evidence import (
    Control,
    Delivery,
    Interceptor,
    InvalidField,
    LostValue,
    PendingWork,
    Question,
    RequestInfo,
    ValueCheck,
)
from chrome_agent.verdict.messages import JudgedMessage
from chrome_agent.verdict.report import FocusChange
from chrome_agent.verdict.values import ValueOutcome

if TYPE_CHECKING:
    from chrome_agent.injected import results


@dataclass
class InputState:
    """What became of the input. A gesture updates it as it goes, since its next step depends on the last."""

    dispatched: bool = False
    delivery: Delivery | None = None
    interceptor: Interceptor | None = None
    # The probe was listening for the input, and no event came.
    event_missing: bool = False
    already_satisfied: bool = False
    # We scrolled to reach a target after the input began, so a scroll is not the page's response.
    scrolled_to_reach: bool = False


@dataclass(frozen=True)
class WorkStatus:
    """The action's work that had not ended when the wait for it did."""

    pending: tuple[PendingWork, ...] = ()
    overdue: bool = False
    # The top document's changes, if they came with the last status. They must then be passed to the next read.
    drained: "results.DrainedChanges | None" = None


@dataclass(frozen=True)
class PageChanges:
    """How the page differs from before the action."""

    # False if there was no earlier snapshot to compare with.
    compared: bool
    # Changed lines: the action's, those known to have another cause, and the count of all.
    credited: tuple[Change, ...] = ()
    foreign: tuple[Change, ...] = ()
    total: int = 0
    # Nodes that were rebuilt with the same content.
    rebuilt: int = 0
    # Lines that an earlier report of the same action has already shown.
    earlier_edits: int = 0
    # Whether any document got an input event.
    saw_input: bool = False
    restyled: bool = False
    selection_changed: bool = False
    formatting_changed: bool = False
    scrolled: bool = False
    copied: bool = False
    storage_written: bool = False
    tracker_failed: bool = False
    url_changed: bool = False
    # The top document's new URL.
    url: str | None = None
    focus: FocusChange | None = None
    # Whether that move of focus counts as an effect of this gesture.
    focus_moved: bool = False
    requests: tuple[RequestInfo, ...] = ()
    errors: tuple[str, ...] = ()
    alerts: tuple[str, ...] = ()
    messages: tuple[JudgedMessage, ...] = ()
    question: Question | None = None
    # A server answered the action, and the page shows that it is still busy.
    answered: bool = False
    shows_progress: bool = False
    transient: tuple[str, ...] = ()
    invalid: tuple[InvalidField, ...] = ()
    submit_stopped: bool = False
    values_lost: tuple[LostValue, ...] = ()
    values_cleared: tuple[Control, ...] = ()


@dataclass(frozen=True)
class ReadBack:
    """What only the gesture can tell of its own outcome."""

    values: tuple[ValueCheck, ...] = ()
    # The first outcome that is not `kept`, or else `kept`. None if no value was read.
    outcome: ValueOutcome | None = None
    # A control was removed, so its value could not be read.
    control_gone: bool = False
    # The field still held the text when we took focus from it.
    held_until_left: bool = False
    # A terminal or a code editor showed that it took the keys.
    keys_consumed: bool = False
    terminal_output: str | None = None
    delivery_proven: bool = False
    scrolled: bool = False
    pixels_changed: bool = False
    # The target is a canvas that redraws by itself, so its pixels prove nothing.
    canvas_animating: bool = False
    # A WebMCP tool has not answered, or has failed.
    unanswered: bool = False
    error: str | None = None
