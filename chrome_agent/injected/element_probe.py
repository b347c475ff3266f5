"""Typed calls to the probe about one element. They work as those of probe.py do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from asyncio import Future
    from collections.abc import Sequence

    from chrome_agent.injected import results
    from chrome_agent.injected.probe import ElementHandle, ProbeCall, ProbeEnqueue, QueuedResult


class ElementProbe:
    """Calls about one element."""

    __slots__ = ("_call", "_element", "_enqueue")

    def __init__(self, element: ElementHandle, call: ProbeCall, enqueue: ProbeEnqueue) -> None:
        self._element = element
        self._call = call
        self._enqueue = enqueue

    def _call_on_element(self, name: str, *args: Any) -> Future[Any]:
        return self._call(name, self._element, *args)

    # Reading

    def text(self, *, viewport_only: bool) -> Future[results.RenderedText]:
        """The element's rendered text."""
        return self._call_on_element("text", viewport_only)

    def row_levels(self) -> Future[list[results.RowLevel]]:
        """Going outwards, the text of each ancestor that adds any, and of the rows like it."""
        return self._call_on_element("rows")

    def obstacle(self, purpose: str) -> Future[str | None]:
        """The code of what keeps it from being used for a `Purpose`, if anything does."""
        return self._call_on_element("obstacle", purpose)

    def is_disabled(self) -> Future[bool]:
        """Whether it is disabled, natively or by aria-disabled."""
        return self._call_on_element("pointer/disabled")

    def is_painted(self) -> Future[bool]:
        """Whether it can be seen in its own document, if need be after scrolling."""
        return self._call_on_element("isPainted")

    def bounding_box(self) -> Future[results.ElementRect]:
        """Its box in the viewport."""
        return self._call_on_element("box")

    def visible_boxes(self, *, uncovered: bool) -> Future[list[results.VisibleBox | None]]:
        """As `DocumentProbe.visible_boxes`, with this element as the only node."""
        return self._call_on_element("picture/boxes", uncovered)

    # The pointer

    def aim(self, *, enabled: bool, scroll: bool) -> Future[results.AimedPoint | results.NoBox]:
        """Where to put the pointer. `enabled` refuses a disabled element; `scroll` centres it even if it can be hit."""
        return self._call_on_element("aim", {"enabled": enabled, "scroll": scroll})

    def hit_points(self) -> Future[list[results.ViewportPoint]]:
        """Every point tried at which the pointer would reach it, as far as this document can tell."""
        return self._call_on_element("spots")

    def hit_test_frame(self, x: float, y: float) -> Future[results.FrameHit]:
        """For an iframe: whether a point of the document around it belongs to it."""
        return self._call_on_element("passes", x, y)

    def elements_under(self, x: float, y: float) -> Future[results.ElementsAtPoint]:
        """For the topmost element at a point: the control that it is part of, and the canvas showing there."""
        return self._call_on_element("pointer/under", x, y)

    def slider_thumb_offset(self) -> Future[list[float]]:
        """The [x, y] of a range input's thumb, from its centre. [0, 0] for any other element."""
        return self._call_on_element("widgets/grip")

    def click_by_script(self, count: int) -> Future[None]:
        """Click an element that has no box, which no real pointer can reach."""
        return self._call_on_element("click", count)

    # Scrolling

    def scroll_to_center(self) -> Future[results.ScrollOffset]:
        """Centre it as part of the action, and return how far it moved."""
        return self._call_on_element("reveal")

    def scroll_into_view(self) -> Future[None]:
        """Bring as much of it on screen as will fit."""
        return self._call_on_element("picture/show")

    def center(self) -> Future[None]:
        """Centre it, as no part of any action."""
        return self._call_on_element("center")

    def scroll_virtual_list(self, position: float) -> Future[None]:
        """For a pane from `virtual_lists`: scroll it, and wait for its rows to be drawn."""
        return self._call_on_element("scrollVirtualList", position)

    def settle_virtual_list(self) -> Future[None]:
        """For a pane from `virtual_lists`: wait briefly until its rows have stopped changing."""
        return self._call_on_element("settleVirtualList")

    def scroll_state(self) -> Future[results.ScrollState]:
        """For a pane: how far it is scrolled, and how far it can be."""
        return self._call_on_element("scrollState")

    # Fields

    def field(self, value: str | None = None) -> Future[results.FieldInfo]:
        """The control that it is, labels or wraps. With `value`, run `check_fill` on that too."""
        return self._call_on_element("field", value)

    def check_fill(self, value: str) -> Future[results.FillCheck]:
        """Refuse a fill that cannot work, and scroll the field into view."""
        return self._call_on_element("checkFill", value)

    def focus(self, *, caret: Literal["all", "end"], secret: bool) -> Future[None]:
        """Focus it. "all" selects its content and guards against text reaching any other field."""
        return self._call_on_element("focus", {"caret": caret, "secret": secret})

    def leave(self, *, force: bool, waited: bool, expected: str | None) -> Future[results.LeftField]:
        """Take focus from a filled field, unless it has to stay. See `leaveField` in src/probe/commit.js."""
        return self._call_on_element("leaveField", {"force": force, "waited": waited, "expected": expected})

    def close_calendar(self, events: Sequence[str]) -> Future[bool]:
        """Fire these events beside the field if its calendar is open, and say whether it was."""
        return self._call_on_element("closeCalendar", events)

    def paste(self, text: str) -> Future[bool]:
        """Fire a paste event with this text, and say whether the page handled it."""
        return self._call_on_element("pasteInto", text)

    def copy_selection(self) -> Future[str]:
        """The text that a copy would take from an editor."""
        return self._call_on_element("copyFrom")

    def drawn_text(self) -> Future[str]:
        """For the unseen field of a code editor or a terminal: the text that its widget shows."""
        return self._call_on_element("drawnText")

    def code_boxes(self, *, secret: bool) -> Future[list[results.CodeBox]]:
        """The boxes of the code that it starts or holds. If one is secret, all are marked so."""
        return self._call_on_element("codeBoxes", secret)

    def date_segments(self) -> Future[list[results.DateSegment]]:
        """The segments of the date or time that it is in or holds."""
        return self._call_on_element("dateSegments")

    def range_state(self) -> Future[results.RangeState | None]:
        """The ARIA slider or spin button that it is or holds. None if that is gone."""
        return self._call_on_element("rangeState")

    def grid_cell(self) -> Future[results.DescribedElement]:
        """The cell that it is in."""
        return self._call_on_element("gridCell")

    def select_block(self) -> Future[None]:
        """Select the content of a block of an editor."""
        return self._call_on_element("selectBlock")

    def text_in_place(self, lines: int) -> Future[str | None]:
        """After `grid_cell` or `select_block`: the text there now, even if it was drawn anew."""
        return self._call_on_element("textInPlace", lines)

    def set_value(self, value: str) -> Future[None]:
        """Set the value of an input that takes no typed text, and fire its events."""
        return self._call_on_element("setValue", value)

    def insert_text(self, text: str) -> Future[None]:
        """Insert text from inside the field's document, so that it cannot reach another frame."""
        return self._call_on_element("secrets/insert", text)

    def insert_long_text(self, text: str) -> Future[str]:
        """Replace the focused field's text in one edit. Gives the rest of the text, which is still to be typed."""
        return self._call_on_element("widgets/long-text", text)

    def state(self) -> Future[results.FieldState | None]:
        """The state of the field, or of the one that replaced it. None if it is gone."""
        return self._call_on_element("state")

    def enqueue_state(self) -> QueuedResult[results.FieldState | None]:
        """As `state`, but sent with the document's next call."""
        return self._enqueue("state", self._element)

    def options(self) -> Future[results.SelectOptions]:
        """The options of a <select>."""
        return self._call_on_element("options")

    def select_options(self, indexes: Sequence[int]) -> Future[None]:
        """Select options of a <select>, and fire its events."""
        return self._call_on_element("choose", indexes)

    # Listboxes and comboboxes

    def find_widget(self, *, named_only: bool) -> Future[results.ChoiceWidget | None]:
        """The listbox, combobox or autocomplete that it is, labels or wraps.

        With `named_only`, a dropdown without a role counts only if its tag or class says what it is.
        """
        return self._call_on_element("widgets/choices", "find", named_only)

    def check_widget(self) -> Future[None]:
        """Refuse a widget that cannot be used, and note which other lists are open already."""
        return self._call_on_element("widgets/choices", "check")

    def widget_state(self) -> Future[results.ChoiceState | None]:
        """What the widget and its list show. None if it is gone."""
        return self._call_on_element("widgets/choices", "state")

    def widget_option(self, index: int, label: str) -> Future[results.DescribedElement | None]:
        """The shown option with this label, preferring the one at `index`."""
        return self._call_on_element("widgets/choices", "option", index, label)

    def scroll_widget_list(self, *, to_top: bool) -> Future[bool]:
        """Scroll the list to its top, or on to its next options. Returns whether it moved."""
        return self._call_on_element("widgets/choices", "turn", to_top)

    def chip_remove_button(self, label: str) -> Future[results.DescribedElement | None]:
        """The button that removes the chip with this label."""
        return self._call_on_element("widgets/choices", "remover", label)

    def is_covered_by_own_widget(self) -> Future[bool]:
        """For a widget's input: whether what is on top of it belongs to the same widget."""
        return self._call_on_element("widgets/choices", "ownCover")

    def blur_widget(self) -> Future[None]:
        """Take focus from the widget."""
        return self._call_on_element("widgets/choices", "leave")

    # Files

    def find_file_input(self) -> Future[results.FileInput | results.NoFileInput]:
        """The file input that it is, labels or wraps."""
        return self._call_on_element("files/input", "find")

    def give_sent_files(self) -> Future[list[tuple[str, int]]]:
        """Put the files that were sent into a file input. Returns the name and size of each that it took."""
        return self._call_on_element("files/transfer", "give")

    def listen_for_files(self) -> Future[list[str]]:
        """Start to listen to a file input, and return the names of the files that it holds."""
        return self._call_on_element("files/input", "listen")
