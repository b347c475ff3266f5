"""Typed calls to the probe and to the scripts that it loads on demand.

Each method returns the future of its call without awaiting anything, so calls can be pipelined. A name with
a slash is the script src/NAME.js; any other is a function of `api` in src/probe/.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Protocol, TypedDict, TypeVar

if TYPE_CHECKING:
    from asyncio import Future
    from collections.abc import Iterable, Sequence

    from chrome_agent.injected import results

_Result_co = TypeVar("_Result_co", covariant=True)


class ElementHandle(Protocol):
    """An element that the probe holds. As an argument of a call, it arrives as the element itself."""

    @property
    def handle(self) -> int: ...


class ProbeCall(Protocol):
    """Runs `name` in the page, with the remote objects `nodes` and then `args` as its arguments."""

    def __call__(self, name: str, *args: Any, nodes: tuple[str, ...] = ()) -> Future[Any]: ...


class QueuedResult(Protocol[_Result_co]):
    async def answer(self) -> _Result_co: ...


class ProbeEnqueue(Protocol):
    """Queues a call, to be sent with the next one."""

    def __call__(self, name: str, *args: Any) -> QueuedResult[Any]: ...


class PointerOptions(TypedDict):
    # Which events that miss the target are kept from the page: none, those that might do harm, or all.
    swallow: Literal["dispatch", "guard", "refuse"]
    # The pointer will only move onto the target.
    hover: bool
    # The pointer will be released somewhere else.
    drags: NotRequired[bool]


class ReadsWithStatus(TypedDict, total=False):
    """What an action will ask next, so that its last status can bring the answers."""

    # The handle of a field, for `ElementProbe.state`.
    field: int
    # For `DocumentProbe.enqueue_text_with`.
    words: list[str]


class StatusQuery(ReadsWithStatus):
    # Milliseconds until the wait for the action's work ends.
    left: float
    # Nothing has changed so far, so wait for work that is usually left out.
    patient: bool
    # Milliseconds since something outside the document last answered the action.
    since: float
    # What the caller expects has come true, so timers and animations are not waited for.
    answered: bool


PointerExpectation = tuple[ElementHandle, PointerOptions]
# A call that `find`, `adopt` and `recall` make on the element that they find, which saves a round trip.
ElementQuery = tuple[Literal["field", "keyTarget"], str | None] | tuple[Literal["aim"], dict[str, bool]]


def field_query(value: str | None) -> ElementQuery:
    """`ElementProbe.field`, to be run on an element as it is found."""
    return ("field", value)


def key_target_query() -> ElementQuery:
    """`ElementProbe.field` with no value, and `check_fill` on the control that it gives."""
    return ("keyTarget", None)


def aim_query(*, enabled: bool) -> ElementQuery:
    """`ElementProbe.aim`, to be run on an element as it is found."""
    return ("aim", {"enabled": enabled, "scroll": False})


class TreeWish(TypedDict, total=False):
    # On a first read: keep long stretches back until they matter.
    defer: bool
    # Everything that has been deferred.
    whole: bool
    # The deferred links, buttons and headings of this name.
    name: str
    # Give the probe's tree up for Chrome's.
    chrome: bool
    # Start again, since an update was lost.
    restart: bool


class DocumentProbe:
    """Calls about one document."""

    __slots__ = ("_call", "_enqueue")

    def __init__(self, call: ProbeCall, enqueue: ProbeEnqueue) -> None:
        self._call, self._enqueue = call, enqueue

    # The document

    def describe(self) -> Future[results.DocumentInfo]:
        """Identify the document, and say what the probe can observe in it."""
        return self._call("hello")

    def flush(self) -> Future[None]:
        """Do nothing, which sends the calls that are queued."""
        return self._call("nothing")

    def location(self) -> Future[results.DocumentLocation]:
        """The URL, title and ready state."""
        return self._call("whereabouts")

    def origin(self) -> Future[str]:
        """The origin, which is "null" in a sandbox."""
        return self._call("secrets/origin")

    def survey(self) -> Future[results.DocumentSurvey]:
        """How the document loaded, and how much it holds."""
        return self._call("survey")

    def text(self, *, viewport_only: bool) -> Future[results.RenderedText]:
        """The rendered text of the whole document."""
        return self._call("text", None, viewport_only)

    def enqueue_text_with(self, words: Sequence[str]) -> QueuedResult[results.SearchedText]:
        """Enough of the rendered text to tell whether it has these words in a row. Sent with the next call."""
        return self._enqueue("textWith", words)

    def page_texts(self) -> Future[list[dict[str, Any]]]:
        """The text of a new document that may be a message, as in `PageAnswer.texts`."""
        return self._call("pageTexts")

    def secret_values(self) -> Future[list[str]]:
        """The values of the secret fields."""
        return self._call("secrets")

    def wait_for_frames(self, count: int) -> Future[None]:
        """Wait for animation frames, at most 100 ms for each."""
        return self._call("frames", count)

    # Finding elements

    def find(self, selector: str, ahead: ElementQuery | None = None) -> Future[results.SelectorMatch | None]:
        """The first match. `ahead` is run on it in the same round trip."""
        return self._call("find", selector, ahead)

    def find_all(
        self, selector: str, inside: ElementHandle | str | None, nth: int | None
    ) -> Future[results.SelectorMatches]:
        """The matches in a container or in the row with a text: the first few, or only the nth."""
        return self._call("findAll", selector, inside, nth)

    def are_inside(
        self, inside: ElementHandle | str, elements: Sequence[ElementHandle]
    ) -> Future[list[bool]]:
        """For each element, whether it is in the container, or in the row with the text."""
        return self._call("areInside", inside, *elements)

    def control_labels(self) -> Future[list[results.ControlLabels]]:
        """The labels and placeholders of the controls that have any."""
        return self._call("controlLabels")

    def elements_showing(self, text: str) -> Future[list[results.NodeId]]:
        """The smallest visible elements whose whole text this is."""
        return self._call("showingText", text)

    def count(self, selector: str) -> Future[results.MatchCount]:
        """How many elements match, and how many of them are shown."""
        return self._call("count", selector)

    def adopt(
        self, object_id: str, ahead: ElementQuery | None = None
    ) -> Future[results.AdoptedElement | None]:
        """The element for a remote object, if that is in this document."""
        return self._call("adopt", ahead, nodes=(object_id,))

    def recall(self, handle: int, ahead: ElementQuery | None = None) -> Future[results.AdoptedElement | None]:
        """The element for a handle, if the probe still holds it and it is still in this document."""
        return self._call("recall", handle, ahead)

    def focused_element(self) -> Future[results.FocusedElement | None]:
        """The element that keys are meant for: the one with focus, or the field that a fill has just left."""
        return self._call("focused")

    def element_at(self, x: float, y: float) -> Future[results.DescribedElement | None]:
        """The topmost element at a point of the viewport."""
        return self._call("at", x, y)

    def nodes_on_screen(self) -> Future[list[results.NodeId]]:
        """The nodes that are at least partly in the viewport."""
        return self._call("onScreen")

    # The accessibility tree

    def drain(self, reader: str, *, everything: bool) -> Future[results.DrainedChanges]:
        """What may have changed since `reader` last asked. With `everything`, prepare for a full read."""
        return self._call("drain", reader, everything)

    def wish_tree(self, wish: TreeWish) -> QueuedResult[None]:
        """Say what the next drain is to send of a large document."""
        return self._enqueue("wishTree", wish)

    def mark_tree(self) -> Future[None]:
        """Sent just before the document is described."""
        return self._call("markTree")

    def tree_positions(self, *, usable: bool) -> Future[results.TreePositions]:
        """Where the last update's new nodes are in that description. Unless it is `usable`, each comes by itself."""
        return self._call("treePositions", usable)

    def clickables(self) -> Future[results.Clickables]:
        """The elements that act as buttons without being marked up as controls."""
        return self._call("clickable")

    def unspoken_text(self) -> Future[list[results.UnspokenBlock]]:
        """Text that can be seen but that the page keeps out of the tree."""
        return self._call("unspoken")

    # Following an action

    def arm(
        self,
        reader: str,
        *,
        everything: bool,
        primary: bool,
        hovering: bool,
        expectation: PointerExpectation | None = None,
    ) -> Future[results.ArmedWatch]:
        """Drain, then start to watch an action. `primary`: its input is sent to this document."""
        return self._call(
            "arm", reader, everything, {"primary": primary, "hovering": hovering}, *(expectation or ())
        )

    def arm_hidden(self) -> Future[results.ArmedWatch]:
        """Start to watch an action in a hidden frame, where only its work is of interest."""
        return self._call("arm", None, False, {})

    def arm_navigation(self) -> Future[results.ArmedWatch]:
        """Start to watch the work that a navigation within this document is about to begin."""
        return self._call("arm", None, False, {"navigating": True})

    def enter_action(self) -> Future[None]:
        """Credit the current task to the action that is being watched."""
        return self._call("enter")

    def expect_pointer(self, expectation: PointerExpectation) -> Future[None]:
        """Say which element the next pointer events should reach."""
        return self._call("expect", *expectation)

    def pointer_receipt(self) -> Future[results.PointerReceipt]:
        """Which element got the expected pointer events. Ends the expectation."""
        return self._call("receipt")

    def watch_status(
        self, watch: int, query: StatusQuery, reader: str | None = None
    ) -> Future[results.WatchStatus]:
        """The action's unfinished work. If it is not busy and a `reader` is given, drain as well."""
        return self._call("status", watch, query, reader)

    def watch_findings(self, watch: int) -> Future[results.WatchFindings | None]:
        """What the action did, apart from changing the tree. None if the watch is closed."""
        return self._call("findings", watch)

    def change_ranks(self, watch: int) -> Future[results.ChangeRanks]:
        """For each changed node, how surely the action changed it."""
        return self._call("blame", watch)

    def review_watch(self, watch: int) -> Future[results.WatchReview | None]:
        """Whether an action has changed anything since its watch was closed with `keep`."""
        return self._call("review", watch)

    def close_watch(self, watch: int, *, keep: bool) -> Future[None]:
        """Stop watching. With `keep`, the action's remaining work is still followed."""
        return self._call("close", watch, keep)

    def others_ran_within(self, ms: float) -> Future[bool]:
        """Whether the page lately ran anything of its own accord. True if there is no tracker."""
        return self._call("othersRanWithin", ms)

    # Typing and tapping

    def catch_up(self) -> Future[None]:
        """Between keys, let the action's work that is due within about a frame run first."""
        return self._call("catchUp")

    def typed_fields(self, *, secret: bool) -> Future[list[results.TypedField]]:
        """Each field that the action's keys went to. With `secret`, mark them all as secret."""
        return self._call("typed", secret)

    def release_input_guard(self) -> Future[None]:
        """Let text reach any field again; see `ElementProbe.focus`."""
        return self._call("unguard")

    def block_submit(self, *, on: bool) -> Future[None]:
        """While on, Enter in a field does not submit its form."""
        return self._call("blockSubmit", on)

    def blur_focused(self) -> Future[None]:
        """Take focus from whatever has it."""
        return self._call("blurFocused")

    def listen_for_taps(self) -> Future[None]:
        """Start to count the clicks that Chrome makes of taps."""
        return self._call("device/tapped", 0)

    def wait_for_taps(self, count: int) -> Future[None]:
        """Wait briefly until that many taps have become clicks, or the page has cancelled one."""
        return self._call("device/tapped", count)

    # The viewport and scrolling

    def viewport_size(self) -> Future[list[int]]:
        """The layout viewport's [width, height]."""
        return self._call("viewport")

    def visual_viewport_offset(self) -> Future[list[float]]:
        """The [left, top] of the part of the layout viewport that is on screen."""
        return self._call("device/pan")

    def device_metrics(self) -> Future[results.DeviceMetrics]:
        """The screen as the page sees it."""
        return self._call("device/measure")

    def dominant_frame(self) -> Future[results.DescribedElement | None]:
        """The iframe that takes up most of the screen, if one does."""
        return self._call("mainFrame")

    def scroll_pane(
        self, near: ElementHandle | None, *, horizontal: bool, direction: int
    ) -> Future[results.ScrollPane]:
        """The pane to scroll, at `near` or else on screen. `direction`: 1 is down or right, -1 up or left."""
        return self._call("pane", near, horizontal, direction)

    def virtual_lists(self) -> Future[list[results.VirtualList]]:
        """The lists and grids that draw only the rows in view."""
        return self._call("virtualLists")

    def scroll_position(self) -> Future[list[float]]:
        """The window's scroll position, as [x, y]."""
        return self._call("checkpoints/scroll", None)

    def scroll_to(self, x: float, y: float) -> Future[list[float]]:
        """Scroll the window, and return the [x, y] that it reached."""
        return self._call("checkpoints/scroll", (x, y))

    def scroll_by(self, x: float, y: float) -> Future[object]:
        """Scroll the window by a distance. The result is that of `scrollBy`, which depends on Chrome's version."""
        return self._call("picture/scroll", x, y)

    # Surroundings

    def test_keys_heard(self) -> Future[int | None]:
        """How many test keys have arrived. None if the next would not come to this document."""
        return self._call("testKeysHeard")

    def time_until(self, time: str) -> Future[float | None]:
        """Milliseconds from the browser's present to an ISO time, which is in the page's zone if it names none."""
        return self._call("surroundings/offset", time)

    def permission_states(self, descriptors: Sequence[dict[str, Any]]) -> Future[list[str | None]]:
        """What `navigator.permissions` says of each."""
        return self._call("surroundings/permissions", descriptors)

    def use_storage(
        self, action: str, key: str | None, value: str | None, *, session: bool
    ) -> Future[results.StorageArea]:
        """Get, set or clear one key of web storage, or all of them, and read the result back."""
        return self._call("surroundings/storage", session, action, key, value)

    # Screenshots

    def visible_boxes(
        self, object_ids: Iterable[str], *, uncovered: bool
    ) -> Future[list[results.VisibleBox | None]]:
        """The visible part of each node. With `uncovered`, None also for a node that is behind another."""
        return self._call("picture/boxes", uncovered, nodes=tuple(object_ids))

    def is_fixed_at(self, x: float, y: float) -> Future[bool]:
        """Whether what is at a point of the screen stays there as the page scrolls."""
        return self._call("picture/pinned", x, y)

    def mask_secrets(self, holder: str, fingerprints: Sequence[tuple[int, int]]) -> Future[list[str]]:
        """Hide or keep hiding secrets, given by length and hash. Returns the values of the secret fields."""
        return self._call("secrets/mask", holder, fingerprints)

    def unmask_secrets(self, holder: str) -> Future[list[str]]:
        """Drop one holder's mask; the secrets show again when no holder is left. Returns an empty list."""
        return self._call("secrets/mask", holder, None)

    # Content

    def article(self, *, html: bool) -> Future[results.ReadableArticle | None]:
        """The page's article. `scripts.readability()` must have been run in the probe's world."""
        return self._call("content/article", html)

    def outline(self, selector: str | ElementHandle | None) -> Future[results.ContentOutline]:
        """What the page shows, as a flat list in which the matches of `selector` are marked."""
        return self._call("content/outline", selector)

    def scroll_records(self, selector: str | ElementHandle | None, pattern: str | None) -> Future[bool]:
        """Scroll the pane that holds the records by most of its height. Returns whether it moved."""
        return self._call("content/onward", selector, pattern)

    def next_page_control(self, selector: str) -> Future[results.DescribedElement | None]:
        """The first shown match, unless it is disabled."""
        return self._call("content/advance", selector)

    # Files

    def describe_file_input(self, object_id: str) -> Future[results.FileInput]:
        """What a file input accepts. It need not be in the page."""
        return self._call("files/input", "traits", nodes=(object_id,))

    def file_event_fired(self) -> Future[bool]:
        """Whether the input of `ElementProbe.listen_for_files` has fired an event."""
        return self._call("files/input", "told")

    def chosen_files(self, expected: int) -> Future[list[str]]:
        """The names of the files that that input was given. Stops listening if there are `expected` of them."""
        return self._call("files/input", "held", expected)

    def scratch_file_input(self) -> Future[results.ScratchInput]:
        """An empty file input that is not in the page. Forgets the files that were sent."""
        return self._call("files/transfer", "scratch")

    def stat_scratch_files(self) -> Future[list[results.FileStat | None]]:
        """For each file of that input, None if the browser cannot read it."""
        return self._call("files/transfer", "stat")

    def read_scratch_file(self, start: int, end: int) -> Future[str | None]:
        """A part of its first file, as base64."""
        return self._call("files/transfer", "read", start, end)

    def append_to_file(self, base64: str) -> Future[None]:
        """Add bytes to the file that is being sent."""
        return self._call("files/transfer", "append", base64)

    def finish_file(self, name: str, mime: str, modified_ms: int) -> Future[None]:
        """End the file that is being sent."""
        return self._call("files/transfer", "finish", name, mime, modified_ms)

    def download_blobs(self, *, on: bool) -> Future[None]:
        """While on, a navigation to a blob becomes its download."""
        return self._call("files/blobs", on)

    def resolve_url(self, address: str) -> Future[results.ResolvedUrl | None]:
        """Resolve an address against the document's base URL."""
        return self._call("files/fetch", "resolve", address)

    def open_fetch(self, url: str) -> Future[results.FetchHead | None]:
        """Start a same-origin fetch. None if it is not allowed, or nothing answers."""
        return self._call("files/fetch", "open", url)

    def read_fetch(self, enough: int) -> Future[results.FetchChunk | None]:
        """The next chunk of the body, which ends once it is over `enough` bytes or 1 MiB. None on failure."""
        return self._call("files/fetch", "read", enough)

    def close_fetch(self) -> Future[None]:
        """Abort the fetch."""
        return self._call("files/fetch", "close")

    # Developer tools

    def fetch_text(self, url: str, limit: int) -> Future[results.FetchedText]:
        """The text at a URL, fetched as the page would fetch it, if it is at most `limit` bytes."""
        return self._call("instruments/text", url, limit)

    def resource_timings(self) -> Future[list[results.ResourceTiming]]:
        """The requests that the document itself remembers."""
        return self._call("network/timings")

    def performance_entries(self) -> Future[results.PerformanceEntries]:
        """The performance entries that the browser has kept for the document."""
        return self._call("instruments/entries")
