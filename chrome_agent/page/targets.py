"""From a uid, a selector, or a role and name, to an element."""

import re
from collections.abc import Callable
from typing import Protocol

from chrome_agent.errors import Failure, nearest
from chrome_agent.page import problems
from chrome_agent.page.document import Ahead, Element
from chrome_agent.page.frames import Frame
from chrome_agent.page.page import Page
from chrome_agent.page.secrets import REDACTED
from chrome_agent.page.tree.reading import guarded, read, seen
from chrome_agent.page.tree.uids import checked_uid, is_uid
from chrome_agent.verdict.tree import Item, quote

_LISTED = 10
_ROWS = ("row", "listitem", "article")
_MESSAGES = ("status", "alert", "log")
_WAYS = "Give exactly one of uid, selector, or role with name."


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


def given(target: Target) -> bool:
    """Whether a target is named at all. Refuses one that is named badly."""
    ways = [target.uid, target.selector, target.role]
    if len(ways) - ways.count(None) > 1:
        raise Failure("bad_request", "The target is named in more than one way.", _WAYS)
    if (target.role is None) != (target.name is None) or (target.inside is not None and target.role is None):
        raise Failure("bad_request", "role and name go together, and inside needs both.", _WAYS)
    if target.uid is not None:
        checked_uid(target.uid)
    return ways.count(None) < len(ways)


def require(target: Target) -> None:
    if not given(target):
        raise Failure("bad_request", "There is no target.", _WAYS)


async def resolve(frame: Frame, target: Target, ahead: Ahead = None) -> Element:
    require(target)
    if target.uid is not None:
        return await by_uid(frame.page, target.uid, ahead)
    if target.selector is not None:
        return await by_selector(frame, target.selector, ahead)
    root, shown = await read(frame), frame.page.secrets.scrub
    if not named(root, target.role or "", target.name or "", shown):
        root = await seen(frame)
    match = _by_name(root, target, frame.page)
    element = await by_uid(frame.page, match.uid)
    if target.inside is not None and len(named(root, match.role, target.name or "", shown)) == 1:
        await _require_row(root, match, element, target.inside)
    return element


async def _require_row(root: Item, match: Item, element: Element, inside: str) -> None:
    """The tree has no line for a row of plain elements, so the DOM must say whose text `inside` is."""
    text, lines = normal(inside), list(root.walk())
    elsewhere, shown = False, _spelling(inside, element.document.page.secrets.scrub)
    for depth, level in enumerate(await element.call("rows")):
        if _mentions([shown(level["text"])], text):
            if depth == 0:
                return
            break
        if elsewhere := _mentions(list(map(shown, level["others"])), text):
            break
    # Beyond its own row, a title leads up to the target or stands alone, unlike "Deleted Ada".
    titled = _mentions([shown(item.name) for item in lines[: lines.index(match)]], text) or any(
        normal(shown(item.name)) == text for item in lines
    )
    if elsewhere or not titled:
        raise Failure(
            "not_found",
            f"The only {match.role} {quote(match.name)} is not inside {quote(inside)}.",
            f"Run inspect. If uid={match.uid} is the one meant, use that.",
        )


async def by_selector(frame: Frame, selector: str, ahead: Ahead = None) -> Element:
    document = await frame.document()
    if found := await document.call("find", selector, ahead):
        return document.element(found)
    framed = (
        " Selectors do not enter frames: use a uid, or frame." if frame.page.frames.children(frame) else ""
    )
    raise Failure(
        "not_found",
        f"Nothing matches the selector {selector[:200]!r}.",
        f"Run inspect to see what is there, or wait for it.{framed}",
    )


async def by_uid(page: Page, uid: str, ahead: Ahead = None) -> Element:
    candidates = []
    for frame in page.frames:
        # The main document comes first: opening it decides what the other frames' uids are.
        document = await guarded(frame, frame.document())
        if document and (node := document.space.node(uid)):
            candidates.append((document, node))
            if node in document.mirror.nodes:
                candidates = [(document, node)]
                break
    for document, node in candidates:
        if element := await guarded(document.frame, document.adopt(node, ahead)):
            return element
    raise problems.stale(uid)


async def focused(page: Page) -> tuple[Frame, Element | None]:
    """The frame that keys would go to, and its focused element."""
    frame = page.frames.main
    while True:
        document = await frame.document()
        described = await document.call("focused")
        element = document.element(described) if described else None
        inner = element and await frame_of(element)
        if not inner:
            return frame, element
        frame = inner


async def frame_of(element: Element) -> Frame | None:
    """The frame that an iframe element holds."""
    outer = element.document.frame
    if element.tag in ("iframe", "frame", "object", "embed"):
        for frame in outer.page.frames.children(outer):
            if await guarded(frame, frame.owner()) == element.node:
                return frame
    return None


async def find_frame(page: Page, within: Frame, target: str) -> Frame:
    """By `main`, the CSS or uid of an iframe, or the uid of anything in one."""
    if target == "main":
        return page.frames.main
    if is_uid(target):
        element = await by_uid(page, target)
        frame = await frame_of(element) or (element.document.frame if element.document.frame.parent else None)
    else:
        document = await within.document()
        # A sibling of the bound frame is found from the top.
        start = within if await document.call("find", target) else page.frames.main
        frame = await frame_of(await by_selector(start, target))
    if frame is None:
        raise Failure("not_actionable", f"{target!r} is not a frame.", "Name an iframe, or `main`.")
    return frame


def normal(name: str) -> str:
    return "".join(name.split()).casefold()


def _spelling(asked: str, scrub: Callable[[str], str]) -> Callable[[str], str]:
    """Text that a caller copied from a snapshot may have a secret taken out."""
    return scrub if REDACTED in asked else str


def named(root: Item, role: str, name: str, scrub: Callable[[str], str] = str) -> list[Item]:
    role, name, shown = role.lower(), normal(name), _spelling(name, scrub)
    role = {"img": "image", "statictext": "text"}.get(role, role)
    return [
        item
        for item in root.walk()
        if item.role.lower() == role and normal(shown(item.full_name or item.name)) == name
    ]


def surroundings(root: Item, matches: list[Item]) -> list[list[Item]]:
    """For each of several lines, the lines around it that it shares with none of the others."""
    if len(matches) == 1:
        return [_around_the_only(root, matches[0])]
    wanted = {id(match) for match in matches}
    holds: dict[int, list[Item]] = {}
    for item in reversed(list(root.walk())):
        below = [match for child in item.children for match in holds[id(child)]]
        holds[id(item)] = [item, *below] if id(item) in wanted else below
    around: dict[int, list[Item]] = {}
    stack = [root]
    while stack:
        before: list[Item] = []
        for child in stack.pop().children:
            inner = holds[id(child)]
            if not inner:
                before += child.walk()
                continue
            if len(inner) > 1:
                stack.append(child)
            else:
                own = [item for item in child.walk() if item is not inner[0]]
                # Without a row of its own, it goes with the lines that lead up to it.
                around[id(inner[0])] = own if any(item.name for item in own) else before
            before = []
    return [around.get(id(match), []) for match in matches]


def _around_the_only(root: Item, match: Item) -> list[Item]:
    """With no other match to bound it, the whole page would count, and "Deleted Ada" would name Bob's row."""
    above: list[Item] = []
    while root is not match and root.role not in _ROWS:
        above.append(root)
        root = next(child for child in root.children if match in child.walk())
    if root is not match:
        return [item for item in (*root.walk(), *above[1:]) if item is not match]
    lines = list(above[0].walk())[1:] if above else []
    said = {
        item for each in lines if each.role in _MESSAGES for item in each.walk() if match not in each.walk()
    }
    return [item for item in lines if item is not match and item not in said]


def _mentions(lines: list[str], text: str) -> bool:
    """As whole words, so that "Order 1" is not found in "Order 12"."""
    spaced = r"\s*".join(map(re.escape, text))
    before, after = (edge.isascii() and edge.isalnum() for edge in (text[:1], text[-1:]))
    pattern = "(?<![a-z0-9])" * before + spaced + "(?![a-z0-9])" * after
    return re.search(pattern, " ".join(lines).casefold()) is not None


def _by_name(root: Item, target: Target, page: Page) -> Item:
    role, name = target.role or "", target.name or ""
    matches = named(root, role, name, page.secrets.scrub)
    what = f"{role} {quote(name)}"
    if matches and target.inside is not None:
        text, shown = normal(target.inside), _spelling(target.inside, page.secrets.scrub)
        pairs = list(zip(matches, surroundings(root, matches), strict=True))
        matches = [
            match for match, near in pairs if any(normal(shown(item.name)) == text for item in near)
        ] or [match for match, near in pairs if _mentions([shown(item.name) for item in near], text)]
        what += f" inside {quote(target.inside)}"
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = [
            {
                "uid": match.uid,
                "role": match.role,
                "name": match.name,
                "inside": page.secrets.scrub(next((item.name for item in near if item.name), ""))[:80],
            }
            for match, near in list(zip(matches, surroundings(root, matches), strict=True))[:_LISTED]
        ]
        raise Failure(
            "ambiguous",
            f"{len(matches)} elements match {what}: {', '.join(each['uid'] for each in listed)}.",
            "Use one of their uids, or add inside with some text from its row.",
            candidates=listed,
        )
    names = {
        item.name.lower(): item for item in root.walk() if item.role.lower() == role.lower() and item.name
    }
    other_role = next((item for item in root.walk() if name and normal(item.name) == normal(name)), None)
    close = names.get(nearest(name, list(names)[:2000]) or "") or other_role
    hint = f"The nearest is uid={close.uid} {close.role} {quote(close.name)}." if close else "Run inspect."
    raise Failure("not_found", f"Nothing matches {what}.", hint)
