"""What the page scripts return. These types only describe the JSON: nothing checks or converts it.

A key that a script leaves `undefined` is absent. A DOM node arrives as its backend node id, and a
JavaScript tuple as a list.
"""

from typing import Any, Literal, NotRequired, TypedDict, final

NodeId = int
FieldVariant = Literal["code", "terminal", "segments", "boxes", "range", "block", "cell"]


# Elements and documents


class DescribedElement(TypedDict):
    """An element that the probe holds on to, so that a later call can name it by `handle`."""

    node: NodeId
    handle: int
    tag: str


class ListedElement(DescribedElement):
    # Its own text, and that of its row. Both are empty if it is the only one listed.
    text: str
    around: str


class SelectorMatches(TypedDict):
    # How many match, and how many of them are to be chosen from: hidden ones give way to visible ones.
    all: int
    matches: int
    elements: list[ListedElement]


class ControlLabels(TypedDict):
    node: NodeId
    labels: list[str]


class SelectorMatch(DescribedElement):
    matches: int
    # Set when there are several, and the selector is not one that means the first.
    strict: bool
    # The answer to the call that was asked for ahead. None if there was none, absent if it was refused.
    ahead: NotRequired["FieldInfo | None"]


class AdoptedElement(DescribedElement):
    ahead: NotRequired["FieldInfo | None"]
    # Set when `node` is a text node. `handle` and `tag` are then those of the element around it.
    stands_for: NotRequired[Literal[True]]


class FocusedElement(DescribedElement):
    # It has lost focus only because a fill was committed.
    left_behind: NotRequired[Literal[True]]


class MatchCount(TypedDict):
    all: int
    shown: int


class DocumentInfo(TypedDict):
    # Tells this document from the next one in the same frame.
    token: str
    # Whether the tracker is installed.
    tracked: bool
    # Whether scripts are off, so that no listener or observer of the probe is ever called.
    deaf: bool
    # Milliseconds since the probe was installed.
    age: float
    document: NodeId


class DocumentLocation(TypedDict):
    url: str
    title: str
    state: Literal["loading", "interactive", "complete"]


class ContentCounts(TypedDict):
    text: int
    controls: int
    links: int
    scripts: int
    passwords: int
    # The URLs of scripts and iframes.
    sources: list[str]
    content_type: str


class DocumentSurvey(DocumentLocation):
    status: NotRequired[int]
    # The code on Chrome's error page. False on any other page, absent on an error page with no code.
    error: NotRequired[str | Literal[False]]
    secrets: list[str]
    # How many elements the document has.
    elements: int
    survey: ContentCounts


class RenderedText(TypedDict):
    text: str
    secrets: list[str]


class SearchedText(RenderedText):
    # The text is only the page's start and, after a NUL, the words that were sought if it has them.
    cut: bool


class RowLevel(TypedDict):
    text: str
    # The text of the sibling rows that are built the same way.
    others: list[str]


# Changes to the accessibility tree


class ChangedPart(TypedDict):
    # To be read by themselves.
    nodes: list[NodeId]
    # Elements whose children are all to be read.
    families: list[NodeId]
    # The outermost of the nodes to be read.
    tops: list[NodeId]
    # Their ancestors.
    above: list[NodeId]


class Clickables(TypedDict):
    # Each is [an element that acts as a button, its first text node or None].
    clickable: list[list[NodeId | None]]
    # Elements that no longer act as buttons.
    plain: list[NodeId]


class TreeUpdate(TypedDict):
    """What differs in the probe's own tree of the document."""

    # The version that it is to be applied to, or 0 for a new tree.
    base: int
    version: int
    # The root's key. None if the probe gives its tree up, and Chrome's is to be read.
    root: int | None
    # Whether the rows say everything, so that Chrome need not be asked about any.
    complete: bool
    # JSON, for page/tree_rows.py.
    rows: str
    # JSON: the new keys. They come with their nodes or their positions. With neither, `tree_positions` is to be used.
    keys: str
    nodes: list[NodeId] | None
    positions: "TreePositions | None"


class TreePositions(TypedDict):
    # How many nodes a description of the document has. 0 if the document changed while it was described.
    total: int
    # JSON: each new node's position in that description, or -1 for the next of `others`.
    positions: str
    others: list[NodeId]


class DrainedChanges(TypedDict):
    # The document's token.
    document: str
    tree: TreeUpdate | None
    # What to read from Chrome's tree, if there is no `tree`. None for all of it.
    part: ChangedPart | None
    # Whether the probe looked at the whole document.
    whole: bool
    # As in Clickables. Both come only with a `tree` or a `part`.
    clickable: NotRequired[list[list[NodeId | None]]]
    plain: NotRequired[list[NodeId]]
    fields: list[DescribedElement]
    secret_fields: list[NodeId]
    secrets: list[str]
    # Text nodes that draw a secret code, one character each.
    secret_characters: list[NodeId]
    # Each is [a rich text editor, a summary of its formatting].
    formatting: list[list[Any]]
    # These come with an action's last status if the `tree` is complete, the last two only if asked for.
    findings: NotRequired["WatchFindings | None"]
    field_state: NotRequired["FieldState | None"]
    text: NotRequired[SearchedText]
    # [title, URL]
    heading: list[str]


class UnspokenBlock(TypedDict):
    """Text that can be seen but is not in the accessibility tree."""

    # Each is [a text node, its text], or None where a line ends.
    runs: list[list[Any] | None]
    # The block and its ancestors.
    above: list[NodeId]
    # The last node before the block that the tree should have, and its ancestors.
    after: list[NodeId]


# Following an action


class ArmedWatch(TypedDict):
    id: int
    # None in a hidden frame.
    drained: DrainedChanges | None


class PendingItem(TypedDict):
    kind: Literal["animation", "request", "timer", "socket"]
    method: NotRequired[str]
    url: NotRequired[str]
    due_ms: NotRequired[int]
    repeats: NotRequired[bool]


class ProbeWorkStatus(TypedDict):
    busy: bool
    pending: list[PendingItem]
    overdue: bool
    # The action started a worker or sent one a message.
    asked_worker: NotRequired[bool]


class WatchStatus(ProbeWorkStatus):
    drained: NotRequired[DrainedChanges]


class WatchReview(ProbeWorkStatus):
    changed: bool


class TrackedRequest(TypedDict):
    method: str
    url: str
    # Absent once the request is answered, and for a beacon.
    outcome: NotRequired[Literal["pending", "aborted", "failed"]]
    status: NotRequired[int]


FocusMove = TypedDict("FocusMove", {"from": NodeId | None, "to": NodeId | None, "editable": bool})


class ClearedField(TypedDict):
    node: NodeId
    was: str
    secret: bool
    # Its form was submitted, or Enter was pressed in it.
    submitted: bool
    # The click was on a reset button, or on a button that closed its dialog.
    discarded: bool


class FieldMessage(TypedDict):
    node: NodeId
    message: str


class AppearedDialog(TypedDict):
    node: NodeId
    text: str
    buttons: list[NodeId]
    # How many fields it has, apart from checkboxes.
    fields: int
    alert: bool
    has_list: bool


class PageAnswer(TypedDict):
    # Each has the keys of verdict.messages.TextSigns.
    texts: list[dict[str, Any]]
    dialog: AppearedDialog | None
    # Whether the markup of the control that was used says that it opens something.
    opens_dialog: bool
    # Whether a form's submit event fired.
    submitted: bool
    # Whether a spinner or the like came up.
    shows_progress: bool
    # Whether a server answered one of the action's requests or messages.
    answered: bool
    # The text in the page's fields, less secrets.
    entered: list[str]


class WatchFindings(TypedDict):
    # None in a hidden frame.
    answer: PageAnswer | None
    selection_changed: bool
    # Focus stayed in a rich text editor; and the formats for its next text changed.
    in_editor: bool
    formats_changed: bool
    # Whether the document got an input event.
    heard: bool
    # Whether something other than the action changed the document too.
    mixed: bool
    restyled: bool
    # The new URL, if the action changed it.
    url: str | None
    scrolled: bool
    focus: FocusMove | None
    lost: list[ClearedField]
    # The fields whose validation stopped a submit.
    invalid: list[FieldMessage]
    requests: list[TrackedRequest]
    errors: list[str]
    asked_worker: bool
    # The action wrote to the clipboard, and changed something in storage.
    copied: bool
    stored: bool
    # False if there is no tracker, or it failed during the action.
    followed: bool
    secrets: list[str]
    alerts: list[str]
    # Messages that have gone again.
    transient: list[str]
    marked_invalid: list[FieldMessage]


class ChangeRanks(TypedDict):
    """Each entry is [node, rank]. The ranks are in src/probe/blame.js."""

    direct: list[list[int]]
    inherited: list[list[int]]


# The pointer


class ViewportPoint(TypedDict):
    x: float
    y: float


class ElementRect(ViewportPoint):
    width: float
    height: float
    top: float
    right: float
    bottom: float
    left: float


# The element that is hit instead of the target.
CoveringElement = TypedDict(
    "CoveringElement",
    {
        "node": NodeId,
        "tag": str,
        "id": str,
        "class": str,
        "z_index": str,
        "text": str,
        "modal": bool,
        "iframe": bool,
        "actionable": bool,
        "buttons": list[NodeId],
    },
)


@final
class NoBox(TypedDict):
    boxless: Literal[True]


@final
class AimedPoint(TypedDict):
    # None if no point of the element is on screen.
    spot: ViewportPoint | None
    # [x, y]
    centre: list[float]
    receiver: NotRequired[CoveringElement]
    # Whether the cover is in an animation that will end.
    fading: bool
    # Whether the element may still be moving.
    unsure: bool


class FrameHit(TypedDict):
    reached: bool
    receiver: CoveringElement | None


class PointerReceipt(TypedDict):
    seen: bool
    receiver: NotRequired[CoveringElement | None]
    swallowed: bool


class ElementsAtPoint(TypedDict):
    subject: DescribedElement
    canvas: DescribedElement | None


class VirtualList(DescribedElement):
    """The pane of a list that draws only the rows in view."""

    # Scroll positions: now, and at the list's two ends.
    position: float
    first: float
    last: float
    # How far it can be scrolled without passing over a row.
    step: float
    # Some elements of the rows that are drawn.
    sample: list[NodeId]


class ScrollPane(DescribedElement):
    # Where the wheel turns this pane and none inside it.
    spot: ViewportPoint
    # Whether it can scroll further that way.
    room: bool
    # Whether it or a pane around it can.
    spills: bool


class ScrollOffset(TypedDict):
    x: int
    y: int


class ScrollState(ScrollOffset):
    max_x: int
    max_y: int


# Fields and widgets


class FillCheck(TypedDict):
    before: str
    scrolled: bool


class FieldInfo(DescribedElement):
    kind: Literal["text", "editor", "native", "select", "check", "other"]
    # Set if it is filled some other way than by entering text. See src/probe/field-variants.js.
    variant: FieldVariant | None
    # For messages, such as "<input type=date>".
    what: str
    secret: bool
    # Whether it has a value to read.
    valued: bool
    # Set if a value was given and the field is of a kind that can be filled.
    checked: FillCheck | None


class CodeBox(DescribedElement):
    value: str
    secret: bool


class DateSegment(DescribedElement):
    unit: Literal["year", "month", "day", "hour", "minute", "second", "period"]
    text: str
    # Its aria-valuenow.
    number: str | None


class RangeState(DescribedElement):
    now: float | None
    min: float | None
    max: float | None
    disabled: bool


class LeftField(TypedDict):
    outcome: Literal["left", "stayed", "busy", "differs", "gone"]
    # Whether the field has opened a calendar.
    calendar: bool
    # Its text just after it lost focus.
    holds: NotRequired[str]


class FieldState(TypedDict):
    # The `lang` that applies to it.
    language: str
    value: str
    secret: bool
    checked: bool | Literal["mixed"] | None
    radio: bool
    # Of the selected options.
    values: list[str]
    labels: list[str]
    selected: bool
    disabled: bool
    visible: bool


class TypedField(TypedDict):
    node: NodeId
    before: str
    # The selection before the first key. Absent for an editor, None for an input that has no selection.
    start: NotRequired[int | None]
    end: NotRequired[int | None]
    atEnter: NotRequired[str]
    # For a drawn segment of a date, its number.
    segment: NotRequired[str | None]
    # None if the field is gone.
    actual: str | None
    editor: bool
    multiline: bool
    secret: bool


class DatalistOption(TypedDict):
    value: str
    label: str
    disabled: bool


class SelectOption(DatalistOption):
    selected: bool


class SelectOptions(TypedDict):
    options: list[SelectOption]
    multiple: bool


class ChoiceWidget(DescribedElement):
    # Whether its list has to be opened.
    popup: bool
    # The input to type into, and the element to click.
    input: DescribedElement | None
    face: DescribedElement
    # No role says that it is a dropdown, so it may not know the Escape key.
    bare: bool
    in_dialog: bool
    # Absent if it has no input, None if that has no <datalist>.
    suggestions: NotRequired[list[DatalistOption] | None]


class ChoiceOption(TypedDict):
    label: str
    # The label's first line.
    short: str
    value: str | None
    selected: bool
    disabled: bool


class ChoiceText(TypedDict):
    text: str
    # The class of the element around the text, or else its tag and its parent's class.
    kind: str


class ChoiceState(TypedDict):
    open: bool
    expanded: bool
    multiple: bool
    # The list was recognised by its looks, and so may not say whether it takes several choices.
    inferred: bool
    # The search box that is part of the open list.
    search: DescribedElement | None
    options: list[ChoiceOption]
    # The labels of the selected options, shown or not.
    marked: list[str]
    text: str
    pieces: list[ChoiceText]
    # For a widget with no input: the text in it and around it.
    beside: list[ChoiceText]


# Files


@final
class FileInput(DescribedElement):
    multiple: bool
    folder: bool


@final
class NoFileInput(TypedDict):
    # Whether a click on the element might open a file chooser.
    clickable: bool


class ResolvedUrl(TypedDict):
    url: str
    # Whether it is of the document's origin, or a data: URL.
    own: bool


class FetchHead(TypedDict):
    status: int
    url: str
    headers: dict[str, str]


class FetchChunk(TypedDict):
    done: bool
    # Base64.
    data: str


class FetchedText(TypedDict, total=False):
    """Has exactly one of the two keys."""

    text: str
    error: str


# Content


class ArticleNode(TypedDict):
    tag: str
    attributes: dict[str, str]
    children: list["ArticleNode | str"]


class ReadableArticle(TypedDict):
    title: str
    byline: NotRequired[str | None]
    excerpt: NotRequired[str | None]
    published: NotRequired[str | None]
    tree: ArticleNode
    html: str | None


class ContentOutline(TypedDict):
    # Each is [parent index, text] or [parent index, tag, facts].
    nodes: list[list[Any]]
    matches: int
    partial: bool


# Screens and measurements


class VisibleBox(TypedDict):
    left: float
    top: float
    right: float
    bottom: float
    # Whether a pane around the element cuts part of it off.
    cut: bool


class PixelSize(TypedDict):
    width: int
    height: int


class DeviceMetrics(TypedDict):
    viewport: PixelSize
    screen: PixelSize
    dpr: float
    page_scale: float
    touch: bool
    coarse_pointer: bool
    orientation: Literal["portrait", "landscape"]


class ResourceTiming(TypedDict):
    url: str
    initiator: str
    status: int
    mime: str
    size: int
    # Seconds since the epoch.
    began: float
    seconds: float


class PerformanceEntries(TypedDict):
    entries: list[dict[str, Any]]
    # The element of the largest contentful paint, and its tag.
    largest: NodeId | None
    tag: str | None


class StorageArea(TypedDict):
    origin: str
    items: list[tuple[str, str]]
    removed: int
    # The name of the DOMException, if one was thrown.
    error: NotRequired[str]


class ScratchInput(TypedDict):
    node: int


class FileStat(TypedDict):
    size: int
    modified_ms: int
