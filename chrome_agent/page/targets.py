"""From a uid, a selector, a role or a name, to an element."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from chrome_agent.errors import Failure
from chrome_agent.injected.probe import ElementQuery
from chrome_agent.page import name_search, probe_errors, target_errors
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element, Frame
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.reading import guarded, read, read_visible
from chrome_agent.page.uid_lookup import element_for_uid
from chrome_agent.page.virtual_lists import VirtualListSearch
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot import lookup
from chrome_agent.snapshot.name_matching import NameQuery, Purpose
from chrome_agent.snapshot.node import SnapshotNode, normalize_name, quote
from chrome_agent.snapshot.uids import checked_uid, is_uid

_ONE_TARGET_HINT = "Give exactly one of uid, selector, or name and role (either or both)."
_BLANK_PAGE_HINT = (
    "The page is at about:blank; if you expected a site, run goto, or check the page and browser names."
)
_POLL_INTERVAL_S = 0.05
# The probe searches what it has deferred for the first three, and never defers a field.
_FOUND_IN_PART = ("link", "button", "heading", "textbox", "searchbox", "checkbox")


class Locator(Protocol):
    """The keys that say which element is meant."""

    @property
    def uid(self) -> str | None: ...
    @property
    def selector(self) -> str | None: ...
    @property
    def role(self) -> str | None: ...
    @property
    def name(self) -> str | None: ...
    @property
    def match(self) -> str: ...
    @property
    def nth(self) -> int | None: ...
    @property
    def inside(self) -> "str | Locator | None": ...
    def name_regex(self) -> Callable[[str], bool]: ...


class Target(Locator, Protocol):
    """A locator, and how long to wait for its element."""

    @property
    def within(self) -> float: ...


def is_specified(target: Locator) -> bool:
    """Whether a target is specified at all. Raises if it is malformed."""
    ways = (target.uid is not None) + (target.selector is not None) + is_by_words(target)
    if ways > 1:
        raise Failure("bad_request", "The target is named in more than one way.", _ONE_TARGET_HINT)
    if not ways and (target.inside is not None or target.nth is not None):
        raise Failure("bad_request", "inside and nth narrow a target, and there is none.", _ONE_TARGET_HINT)
    if target.match != "whole" and not (target.name or "").strip():
        raise Failure("bad_request", "match says how to compare name, and there is none.", "Give name too.")
    if target.role is None and target.name is not None and not target.name.strip():
        raise Failure("bad_request", "name is empty.", "Give the text, or a role for a control with no name.")
    if target.match == "regex":
        target.name_regex()
    if target.uid is not None:
        checked_uid(target.uid)
        if target.nth is not None:
            raise Failure("bad_request", "A uid names one element, so it takes no nth.", "Leave nth out.")
    if isinstance(target.inside, str):
        if not (target.inside.strip() or _is_role_and_name(target)):
            raise Failure("bad_request", "inside is empty.", "Give some text from the target's row.")
    elif target.inside is not None and not is_specified(target.inside):
        raise Failure("bad_request", "inside names no element.", _ONE_TARGET_HINT)
    return bool(ways)


def require_target(target: Locator) -> None:
    if not is_specified(target):
        raise Failure("bad_request", "There is no target.", _ONE_TARGET_HINT)


def is_by_words(target: Locator) -> bool:
    return target.role is not None or target.name is not None


def describe(target: Locator) -> str:
    """The target in words, for a message."""
    words = [target.uid, target.role]
    if target.selector is not None:
        words.append(f"the selector {target.selector[:200]!r}")
    if target.name is not None:
        how = {"part": "a name containing ", "regex": "a name matching "}.get(target.match, "")
        words.append(("with " if how and target.role else "") + how + quote(target.name[:200]))
    if (inside := target.inside) is not None:
        words.append(f"inside {quote(inside[:200]) if isinstance(inside, str) else describe(inside)}")
    return " ".join(filter(None, words))


async def locate(
    page_context: PageCommandContext,
    target: Target,
    purpose: Purpose = "read",
    query: ElementQuery | None = None,
    *,
    scroll: bool = True,
) -> Element:
    """The element for a command: waited for, and with candidates for a miss. `scroll` searches virtual lists."""
    obstacle = await _wait_until_usable(page_context, target, purpose, scroll) if target.within else None
    try:
        element = await (
            resolve_with_scrolling(page_context, target, purpose, query)
            if scroll
            else resolve(page_context.frame, target, purpose, query)
        )
    except Failure as failure:
        await add_candidates(failure, page_context.frame, target)
        if target.within and failure.code == "not_found":
            failure.error += f" It was waited for {target.within:g} s."
        raise
    # A command reports any other obstacle itself, but would click a hidden element by script.
    if obstacle == "hidden" and purpose == "click":
        raise probe_errors.problem_error(obstacle, "")
    return element


async def _wait_until_usable(
    page_context: PageCommandContext, target: Target, purpose: Purpose, scroll: bool
) -> str | None:
    """What still stands in the way when the time is up, if the element is there."""
    deadline = time.monotonic() + target.within
    while True:
        obstacle = None
        try:
            element = await (
                resolve_with_scrolling(page_context, target, purpose)
                if scroll
                else resolve(page_context.frame, target, purpose)
            )
            if not (obstacle := await element.probe.obstacle(purpose)):
                return None
        except Failure as failure:
            # A uid that is gone never comes back.
            if failure.code != "not_found" and (failure.code != "stale" or target.uid is not None):
                raise
        if (left := deadline - time.monotonic()) <= 0:
            return obstacle
        scroll = False
        await page_context.page.wait_for_event(min(_POLL_INTERVAL_S, left))


async def add_candidates(failure: Failure, frame: Frame, target: Locator) -> None:
    """List the lines that are nearest to a target that was not found."""
    if failure.code != "not_found" or "candidates" in failure.evidence:
        return
    if isinstance(failure, _ContainerNotFound) and not isinstance(target.inside, str | None):
        target = target.inside
    phrases = [target.name] if target.name else target_errors.selector_phrases(target.selector or "")
    with suppress(DocumentGone):
        root = await read_visible(frame)
        target_errors.add_nearest(failure, root, target.role, phrases, frame.tab.secrets.scrub)


async def resolve_with_scrolling(
    page_context: PageCommandContext, target: Locator, purpose: Purpose, query: ElementQuery | None = None
) -> Element:
    """As `resolve`, but a name is also looked for in the undrawn rows of virtual lists."""
    frame = page_context.frame
    try:
        return await resolve(frame, target, purpose, query)
    except Failure as failure:
        # Scrolling would change which match is the nth.
        if failure.code != "not_found" or not is_by_words(target) or target.nth is not None:
            raise
        search = VirtualListSearch(lambda: _if_drawn(frame, target, purpose), page_context.time_left)
        if found := await search.run(frame, target.role or "text"):
            return found
        failure.hint += search.note
        raise


async def _if_drawn(frame: Frame, target: Locator, purpose: Purpose) -> Element | None:
    if _is_role_and_name(target) and not lookup.find_all(
        await read(frame), target.role or "", target.name or "", frame.tab.secrets.scrub
    ):
        return None
    try:
        return await resolve(frame, target, purpose)
    except Failure as failure:
        if failure.code not in ("not_found", "stale") or isinstance(failure, DocumentGone):
            raise
        return None


async def resolve(
    frame: Frame, target: Locator, purpose: Purpose = "read", query: ElementQuery | None = None
) -> Element:
    """The element that the target names in the page as it is now."""
    require_target(target)
    try:
        frame, inside = await _scope(frame, target)
        if target.uid is not None:
            element = await element_for_uid(frame, target.uid, query if target.inside is None else None)
            outside = inside is not None and not (await name_search.are_inside([element], inside))[0]
            if outside or (
                not isinstance(target.inside, str | None)
                and frame not in element.document.frame.self_and_ancestors()
            ):
                raise _not_found(target)
            return element
        if target.selector is None:
            return await _by_words(frame, target, inside, purpose)
        if inside is None and target.nth is None:
            return await by_selector(frame, target.selector, query)
        return await _one_of_selector(frame, target.selector, inside, target.nth, describe(target))
    except Failure as failure:
        if failure.code == "not_found" and frame.main_frame.url == "about:blank":
            failure.hint = f"{_BLANK_PAGE_HINT} {failure.hint.removeprefix(_BLANK_PAGE_HINT).strip()}"
        raise


async def count(frame: Frame, target: Locator) -> int:
    """How many elements match."""
    try:
        if target.uid is not None or target.nth is not None:
            await resolve(frame, target)
            return 1
        frame, inside = await _scope(frame, target)
        if target.selector is not None:
            probe = (await frame.document()).probe
            if inside is None:
                return (await probe.count(target.selector))["all"]
            return (await probe.find_all(target.selector, inside, 0))["all"]
        if _is_role_and_name(target) and inside is None:
            root = await read(frame)
            return len(lookup.find_all(root, target.role or "", target.name or "", frame.tab.secrets.scrub))
        return len((await _matching_lines(frame, target, inside, "read"))[1])
    except Failure as failure:
        if failure.code not in ("stale", "not_found") or isinstance(failure, DocumentGone):
            raise
        return 0


class _ContainerNotFound(Failure):
    """The element that `inside` names is not in the page."""


async def _scope(frame: Frame, target: Locator) -> tuple[Frame, Element | str | None]:
    """The frame to search, and the container or the text that narrows the matches there."""
    if isinstance(target.inside, str | None):
        return frame, target.inside
    try:
        container = await resolve(frame, target.inside, "container")
    except Failure as failure:
        failure.error = f"inside: {failure.error}"
        if failure.code == "not_found":
            raise _ContainerNotFound(failure.code, failure.error, failure.hint, **failure.evidence) from None
        raise
    inner = await content_frame(container)
    return (inner, None) if inner else (container.document.frame, container)


def _is_role_and_name(target: Locator) -> bool:
    return target.role is not None and target.name is not None and target.match == "whole"


def _not_found(target: Locator) -> Failure:
    by_part = target.name is not None and target.match == "whole" and target.inside is None
    hint = 'Run inspect, or give match "part" for a part of a name.' if by_part else "Run inspect."
    return Failure("not_found", f"Nothing matches {describe(target)}.", hint)


def _name_query(target: Locator, scrub: Callable[[str], str]) -> NameQuery:
    """A part or a pattern is compared with redacted names, so that it cannot spell out a secret."""
    name = target.name or ""
    whole, part = normalize_name(name), " ".join(name.split()).casefold()
    redact = scrub if target.match != "whole" or REDACTED in name else str
    regex = target.name_regex() if target.match == "regex" else None

    def accepts(text: str) -> bool:
        if target.match == "whole":
            return target.name is None or normalize_name(redact(text)) == whole
        text = " ".join(redact(text).split())
        return regex(text) if regex else part in text.casefold()

    return NameQuery(target.role, target.name, accepts, whole=target.match == "whole")


async def _matching_lines(
    frame: Frame, target: Locator, inside: Element | str | None, purpose: Purpose
) -> tuple[SnapshotNode, list[SnapshotNode]]:
    """The snapshot, and the lines of it that match."""
    scrub = frame.tab.secrets.scrub
    if not _is_role_and_name(target) or isinstance(inside, Element):
        root = await read_visible(frame)
        return root, await name_search.find_lines(frame, root, _name_query(target, scrub), inside, purpose)
    # Macros are recorded with a role and a name, and with an `inside` that is chosen from the snapshot.
    role, name = target.role or "", target.name or ""
    root = await (_read_lines_named(frame, role, name) if inside is None else read(frame))
    if not (twins := lookup.find_all(root, role, name, scrub)):
        root = await read_visible(frame)
        twins = lookup.find_all(root, role, name, scrub)
    if inside is None or not twins:
        return root, twins
    lines = lookup.keep_inside(root, twins, inside, scrub)
    if lines and len(twins) == 1:
        rows = await (await element_for_uid(frame, lines[0].uid)).probe.row_levels()
        lookup.require_row(root, lines[0], rows, inside, scrub)
    return root, lines


async def _read_lines_named(frame: Frame, role: str, name: str) -> SnapshotNode:
    """A snapshot that has every line of this role and name. Of a long page it may have little else."""
    partial = role.lower() in _FOUND_IN_PART and bool(name.strip()) and REDACTED not in name
    if partial:
        (await frame.document()).probe.wish_tree({"name": name})
    return await read(frame, partial=partial)


async def _by_words(frame: Frame, target: Locator, inside: Element | str | None, purpose: Purpose) -> Element:
    root, lines = await _matching_lines(frame, target, inside, purpose)
    if not lines:
        raise _not_found(target)
    nth = target.nth
    if len(lines) == 1 if nth is None else -len(lines) <= nth < len(lines):
        return await element_for_uid(frame, lines[nth or 0].uid)
    candidates = target_errors.line_candidates(root, lines, frame.tab.secrets.scrub)
    raise target_errors.not_one(describe(target), len(lines), nth, candidates)


async def by_selector(frame: Frame, selector: str, query: ElementQuery | None = None) -> Element:
    """The first match of plain CSS, or the only one of a Playwright selector."""
    document = await frame.document()
    if not (found := await document.probe.find(selector, query)):
        raise _no_selector_match(frame, f"the selector {selector[:200]!r}")
    if found["strict"]:
        return await _one_of_selector(frame, selector, None, None, f"the selector {selector[:200]!r}")
    return document.element(found, found["matches"], found.get("ahead"))


async def _one_of_selector(
    frame: Frame, selector: str, inside: Element | str | None, nth: int | None, description: str
) -> Element:
    document = await frame.document()
    found = await document.probe.find_all(selector, inside, nth)
    if len(found["elements"]) == 1:
        return document.element(found["elements"][0])
    if not found["matches"]:
        raise _no_selector_match(frame, description)
    listed = found if nth is None else await document.probe.find_all(selector, inside, None)
    # The candidates' roles and names come from the snapshot.
    await read(frame)
    candidates = target_errors.element_candidates(document, listed["elements"])
    raise target_errors.not_one(description, found["matches"], nth, candidates)


def _no_selector_match(frame: Frame, description: str) -> Failure:
    frame_hint = " Selectors do not enter frames: use a uid, or frame." if frame.children else ""
    return Failure(
        "not_found",
        f"Nothing matches {description}.",
        f"Run inspect to see what is there, or wait for it.{frame_hint}",
    )


async def by_uid(page: Page, uid: str) -> Element:
    return await element_for_uid(page.frames.main, uid)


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


async def frame_of(element: Element) -> Frame:
    """The frame that an iframe element holds, or else the child frame that the element is in."""
    own = element.document.frame
    if frame := await content_frame(element) or (own if own.parent else None):
        return frame
    raise _not_a_frame(element.uid)


async def find_frame(page: Page, within: Frame, target: str) -> Frame:
    """By `main`, a selector or uid of an iframe, or the uid of anything in one."""
    if target == "main":
        return page.frames.main
    if is_uid(target):
        return await frame_of(await by_uid(page, target))
    document = await within.document()
    # A sibling of the bound frame is found from the top.
    start = within if await document.probe.find(target) else page.frames.main
    if frame := await content_frame(await by_selector(start, target)):
        return frame
    raise _not_a_frame(target)


def _not_a_frame(target: str) -> Failure:
    return Failure("not_actionable", f"{target!r} is not a frame.", "Name an iframe, or `main`.")
