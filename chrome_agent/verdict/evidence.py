"""Everything observed about one action. The verdict rules read nothing else."""

from typing import Literal

import msgspec

from chrome_agent.types import ReplyModel

Delivery = Literal["target_hit", "intercepted", "off_target", "not_settled", "js", "not_probed"]
Tone = Literal["error", "warning", "success", "info", "unknown"]


class Control(ReplyModel):
    uid: str
    role: str
    name: str


class Interceptor(ReplyModel):
    """The element that got, or would have got, a pointer event meant for another."""

    uid: str | None
    tag: str
    id: str
    class_: str = msgspec.field(name="class")
    z_index: str
    text: str
    modal: bool
    iframe: bool
    actionable: bool
    dismiss_with: list[Control] = []


class ValueCheck(ReplyModel):
    """What a control was given and what it holds. A secret shows lengths only."""

    verbatim: bool
    requested: str | bool | list[str] | None = None
    actual: str | bool | list[str] | None = None
    observed_after_ms: int | None = None
    redacted: bool = False
    requested_length: int | None = None
    actual_length: int | None = None
    uid: str | None = None
    name: str | None = None
    # The field only dressed the text up, as a mask does.
    formatted: bool = False
    # For a fill: whether the field was left, or sent Enter, so that the page takes its value.
    committed: bool | None = None


class Message(ReplyModel):
    """Something that the page said: a toast, a banner, a dialog or text beside a field."""

    text: str
    tone: Tone
    uid: str | None = None
    # The uid of the field that it is about.
    field: str | None = None


class Question(ReplyModel):
    """A dialog that waits for an answer before the action takes effect."""

    text: str
    uid: str
    buttons: list[Control]


class LostValue(Control):
    was: str


class InvalidField(ReplyModel):
    uid: str
    name: str
    message: str


class RequestInfo(ReplyModel):
    method: str
    url: str
    status: int | None = None
    # Why there is no status: `failed`, `aborted` or `pending`.
    outcome: str | None = None
    # What the JSON or the gRPC status of a response with a good status gave as the reason for failing.
    error: str | None = None


class PendingWork(ReplyModel):
    kind: Literal["request", "timer", "animation", "socket"]
    method: str | None = None
    url: str | None = None
    due_ms: int | None = None
    repeats: bool = False


class DialogInfo(ReplyModel):
    type: str
    message: str
    answer: str


class OpenedPage(ReplyModel):
    page: str
    url: str
    closed: bool = False


class DownloadInfo(ReplyModel):
    url: str
    suggested_filename: str
    path: str | None = None
    # The download was refused, broke off or was cancelled.
    failed: bool = False


class Evidence(msgspec.Struct, kw_only=True, frozen=True):
    """Built by `actions.collect.collect_evidence`, and nowhere else."""

    # Delivery
    dispatched: bool = False
    delivery: Delivery | None = None
    interceptor: Interceptor | None = None
    # The probe was listening for the input, and no event came.
    event_missing: bool = False
    # Delivery was shown some other way than by a pointer event, such as a measured scroll.
    delivery_proven: bool = False
    verdicts_on: bool = True
    already_satisfied: bool = False
    dialog_open: bool = False

    # The page as a whole
    navigated: bool = False
    closed: bool = False
    unreadable: Literal["read_failed", "identity_unreadable", "no_baseline"] | None = None
    page_url: str = ""
    url_changed: bool = False
    opened: tuple[OpenedPage, ...] = ()
    download: DownloadInfo | None = None
    dialogs: tuple[DialogInfo, ...] = ()

    # Values
    value: Literal["kept", "reverted", "rewritten"] | None = None
    value_formatted: bool = False
    # Leaving the field emptied it, and its text became a new item of the page.
    value_taken: bool = False
    values_lost: tuple[LostValue, ...] = ()
    submit_stopped: bool = False
    invalid: tuple[InvalidField, ...] = ()

    # The action's own work
    tracker_failed: bool = False
    requests: tuple[RequestInfo, ...] = ()
    errors: tuple[str, ...] = ()
    pending: tuple[PendingWork, ...] = ()
    # A request is still in flight, or a one-shot timer is due before settle_ms.
    overdue: bool = False
    messages: tuple[Message, ...] = ()
    # One of the messages is an error, a warning, or an alert of unknown tone.
    alerted: bool = False
    question: Question | None = None
    transient: tuple[str, ...] = ()
    # The caller's `expect` holds, and did not before the action.
    expectation_met: bool = False

    # What changed, counted in snapshot lines
    edits: int = 0
    moves: int = 0
    unattributed: int = 0
    restyled: bool = False
    keys_consumed: bool = False
    selection_changed: bool = False
    formatting_changed: bool = False
    scrolled: bool = False
    pixels_changed: bool = False
    focus_moved: bool = False
    observed_ms: int = 0

    # What changed outside the page
    copied: bool = False
    storage_written: bool = False

    @property
    def has_effect(self) -> bool:
        """Whether something that can be read or seen was changed by the action."""
        return bool(
            self.edits
            or self.moves
            or self.value == "kept"
            or self.transient
            or self.messages
            or self.alerted
            or self.values_lost
            or self.url_changed
            or self.keys_consumed
            or self.formatting_changed
            or self.scrolled
            or self.pixels_changed
            or self.copied
            or self.opened
            or self.download
        )
