"""Finding a line by its role and name, and by the text of its row."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from chrome_agent.errors import Failure, nearest
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.node import SnapshotNode, quote, tight

_LISTED = 10
_ROWS = ("row", "listitem", "article")
_MESSAGES = ("status", "alert", "log")


def _spelling(asked: str, scrub: Callable[[str], str]) -> Callable[[str], str]:
    """Text that a caller copied from a snapshot may have a secret taken out."""
    return scrub if REDACTED in asked else str


def named(root: SnapshotNode, role: str, name: str, scrub: Callable[[str], str] = str) -> list[SnapshotNode]:
    role, name, shown = role.lower(), tight(name), _spelling(name, scrub)
    role = {"img": "image", "statictext": "text"}.get(role, role)
    return [
        item
        for item in root.walk()
        if item.role.lower() == role and tight(shown(item.full_name or item.name)) == name
    ]


def surroundings(root: SnapshotNode, matches: list[SnapshotNode]) -> list[list[SnapshotNode]]:
    """For each of several lines, the lines around it that it shares with none of the others."""
    if len(matches) == 1:
        return [_around_the_only(root, matches[0])]
    wanted = {id(match) for match in matches}
    holds: dict[int, list[SnapshotNode]] = {}
    for item in reversed(list(root.walk())):
        below = [match for child in item.children for match in holds[id(child)]]
        holds[id(item)] = [item, *below] if id(item) in wanted else below
    around: dict[int, list[SnapshotNode]] = {}
    stack = [root]
    while stack:
        before: list[SnapshotNode] = []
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


def _around_the_only(root: SnapshotNode, match: SnapshotNode) -> list[SnapshotNode]:
    """With no other match to bound it, the whole page would count, and "Deleted Ada" would name Bob's row."""
    above: list[SnapshotNode] = []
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


def only(
    root: SnapshotNode, role: str, name: str, inside: str | None, scrub: Callable[[str], str]
) -> SnapshotNode:
    """The one line that answers to these, or a failure that says which are near."""
    matches = named(root, role, name, scrub)
    what = f"{role} {quote(name)}"
    if matches and inside is not None:
        text, shown = tight(inside), _spelling(inside, scrub)
        pairs = list(zip(matches, surroundings(root, matches), strict=True))
        matches = [
            match for match, near in pairs if any(tight(shown(item.name)) == text for item in near)
        ] or [match for match, near in pairs if _mentions([shown(item.name) for item in near], text)]
        what += f" inside {quote(inside)}"
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = [
            {
                "uid": match.uid,
                "role": match.role,
                "name": match.name,
                "inside": scrub(next((item.name for item in near if item.name), ""))[:80],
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
    other_role = next((item for item in root.walk() if name and tight(item.name) == tight(name)), None)
    close = names.get(nearest(name, list(names)[:2000]) or "") or other_role
    hint = f"The nearest is uid={close.uid} {close.role} {quote(close.name)}." if close else "Run inspect."
    raise Failure("not_found", f"Nothing matches {what}.", hint)


def require_row(
    root: SnapshotNode,
    match: SnapshotNode,
    rows: Sequence[Mapping[str, Any]],
    inside: str,
    scrub: Callable[[str], str],
) -> None:
    """The tree has no line for a row of plain elements, so `rows`, from the DOM, must say whose text `inside` is."""
    text, lines = tight(inside), list(root.walk())
    elsewhere, shown = False, _spelling(inside, scrub)
    for depth, level in enumerate(rows):
        if _mentions([shown(level["text"])], text):
            if depth == 0:
                return
            break
        if elsewhere := _mentions(list(map(shown, level["others"])), text):
            break
    # Beyond its own row, a title leads up to the target or stands alone, unlike "Deleted Ada".
    titled = _mentions([shown(item.name) for item in lines[: lines.index(match)]], text) or any(
        tight(shown(item.name)) == text for item in lines
    )
    if elsewhere or not titled:
        raise Failure(
            "not_found",
            f"The only {match.role} {quote(match.name)} is not inside {quote(inside)}.",
            f"Run inspect. If uid={match.uid} is the one meant, use that.",
        )
