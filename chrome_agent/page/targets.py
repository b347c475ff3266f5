"""From a uid, a selector, or a role and name, to an element."""

from typing import Protocol

from chrome_agent.errors import Failure
from chrome_agent.injected.probe import FieldQuery
from chrome_agent.page import probe_errors
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element, Frame
from chrome_agent.page.page import Page
from chrome_agent.page.reading import guarded, read, read_visible
from chrome_agent.page.virtual_lists import VirtualListSearch
from chrome_agent.snapshot import lookup
from chrome_agent.snapshot.uids import checked_uid, is_uid

_ONE_TARGET_HINT = "Give exactly one of uid, selector, or role with name."
_BLANK_PAGE_HINT = (
    "The page is at about:blank; if you expected a site, run goto, or check the page and browser names."
)


class Target(Protocol):
    @property
    def uid(self) -> str | None: ...
    @property
    def selector(self) -> str | None: ...
    @property
    def role(self) -> str | None: ...
    @property
    def name(self) -> str | None: ...
    @property
    def inside(self) -> str | None: ...


def is_specified(target: Target) -> bool:
    """Whether a target is specified at all. Raises if it is malformed."""
    ways = [target.uid, target.selector, target.role]
    if len(ways) - ways.count(None) > 1:
        raise Failure("bad_request", "The target is named in more than one way.", _ONE_TARGET_HINT)
    if (target.role is None) != (target.name is None) or (target.inside is not None and target.role is None):
        raise Failure(
            "bad_request",
            "role and name go together, and inside needs both.",
            'Take both from a line of inspect: button "Save" has the role button and the name Save.',
        )
    if target.uid is not None:
        checked_uid(target.uid)
    return ways.count(None) < len(ways)


def require_target(target: Target) -> None:
    if not is_specified(target):
        raise Failure("bad_request", "There is no target.", _ONE_TARGET_HINT)


async def locate(
    page_context: PageCommandContext, target: Target, query: FieldQuery | None = None
) -> Element:
    """As `resolve`, but a role and name are also looked for in the undrawn rows of virtual lists."""
    frame = page_context.frame
    try:
        return await resolve(frame, target, query)
    except Failure as failure:
        if failure.code != "not_found" or target.role is None:
            raise
        search = VirtualListSearch(lambda: _if_drawn(frame, target), page_context.time_left)
        if found := await search.run(frame, target.role):
            return found
        failure.hint += search.note
        raise


async def _if_drawn(frame: Frame, target: Target) -> Element | None:
    if not lookup.find_all(await read(frame), target.role or "", target.name or "", frame.tab.secrets.scrub):
        return None
    try:
        return await resolve(frame, target)
    except Failure as failure:
        if failure.code not in ("not_found", "stale") or isinstance(failure, probe_errors.DocumentGone):
            raise
        return None


async def resolve(frame: Frame, target: Target, query: FieldQuery | None = None) -> Element:
    require_target(target)
    if target.uid is not None:
        return await _by_uid(frame, target.uid, query)
    try:
        if target.selector is not None:
            return await by_selector(frame, target.selector, query)
        return await _by_name(frame, target.role or "", target.name or "", target.inside)
    except Failure as failure:
        if failure.code == "not_found" and frame.main_frame.url == "about:blank":
            failure.hint = f"{_BLANK_PAGE_HINT} {failure.hint}"
        raise


async def _by_name(frame: Frame, role: str, name: str, inside: str | None) -> Element:
    root, scrub = await read(frame), frame.tab.secrets.scrub
    if not lookup.find_all(root, role, name, scrub):
        root = await read_visible(frame)
    match = lookup.find_one(root, role, name, inside, scrub)
    element = await _by_uid(frame, match.uid)
    if inside is not None and len(lookup.find_all(root, match.role, name, scrub)) == 1:
        lookup.require_row(root, match, await element.probe.row_levels(), inside, scrub)
    return element


async def by_selector(frame: Frame, selector: str, query: FieldQuery | None = None) -> Element:
    document = await frame.document()
    if found := await document.probe.find(selector, query):
        return document.element(found, found["matches"], found.get("ahead"))
    frame_hint = " Selectors do not enter frames: use a uid, or frame." if frame.children else ""
    raise Failure(
        "not_found",
        f"Nothing matches the selector {selector[:200]!r}.",
        f"Run inspect to see what is there, or wait for it.{frame_hint}",
    )


async def by_uid(page: Page, uid: str) -> Element:
    return await _by_uid(page.frames.main, uid)


async def _by_uid(any_frame: Frame, uid: str, query: FieldQuery | None = None) -> Element:
    """A uid names a node in any frame of the page that `any_frame` is in."""
    candidates = []
    for frame in list(any_frame.page_frames.values()):
        # The main document comes first: opening it decides what the other frames' uids are.
        document = await guarded(frame, frame.document())
        if document and (node := document.uids.node(uid)):
            candidates.append((document, node))
            if node in document.mirror.nodes:
                candidates = [(document, node)]
                break
    for document, node in candidates:
        if element := await guarded(document.frame, document.element_for_node(node, query)):
            return element
    raise probe_errors.stale_error(uid)


async def focused_element(page: Page) -> tuple[Frame, Element | None, bool]:
    """The frame and the element that keys are meant for, and whether that must be given focus again first."""
    frame = page.frames.main
    while True:
        document = await frame.document()
        described = await document.probe.focused_element()
        element = document.element(described) if described else None
        inner = element and await content_frame(element)
        if not inner:
            return frame, element, bool(described and described.get("left_behind"))
        frame = inner


async def content_frame(element: Element) -> Frame | None:
    """The frame that an iframe element holds."""
    outer = element.document.frame
    if element.tag in ("iframe", "frame", "object", "embed"):
        for frame in outer.children:
            if await guarded(frame, frame.owner_node()) == element.node:
                return frame
    return None


async def find_frame(page: Page, within: Frame, target: str) -> Frame:
    """By `main`, the CSS or uid of an iframe, or the uid of anything in one."""
    if target == "main":
        return page.frames.main
    if is_uid(target):
        element = await by_uid(page, target)
        frame = await content_frame(element) or (
            element.document.frame if element.document.frame.parent else None
        )
    else:
        document = await within.document()
        # A sibling of the bound frame is found from the top.
        start = within if await document.probe.find(target) else page.frames.main
        frame = await content_frame(await by_selector(start, target))
    if frame is None:
        raise Failure("not_actionable", f"{target!r} is not a frame.", "Name an iframe, or `main`.")
    return frame
