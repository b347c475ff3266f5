"""Finding a line by its role and name, and by the text of its row."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from chrome_agent.errors import Failure
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.node import SnapshotNode, normalize_name, quote

_ROW_ROLES = ("row", "listitem", "article")
_MESSAGE_ROLES = ("status", "alert", "log")


def _redactor_for(query: str, scrub: Callable[[str], str]) -> Callable[[str], str]:
    """A query copied from a snapshot may be redacted, and must then be compared with redacted text."""
    return scrub if REDACTED in query else str


def find_all(
    root: SnapshotNode, role: str, name: str, scrub: Callable[[str], str] = str
) -> list[SnapshotNode]:
    role, name, redact = role.lower(), normalize_name(name), _redactor_for(name, scrub)
    role = {"img": "image", "statictext": "text"}.get(role, role)
    return [
        node
        for node in root.walk()
        if node.role.lower() == role and normalize_name(redact(node.full_name or node.name)) == name
    ]


def surroundings(root: SnapshotNode, matches: list[SnapshotNode]) -> list[list[SnapshotNode]]:
    """For each of several lines, the lines around it that it shares with none of the others."""
    if len(matches) == 1:
        return [_surroundings_of_single_match(root, matches[0])]
    match_ids = {id(match) for match in matches}
    matches_under: dict[int, list[SnapshotNode]] = {}
    for node in reversed(list(root.walk())):
        below = [match for child in node.children for match in matches_under[id(child)]]
        matches_under[id(node)] = [node, *below] if id(node) in match_ids else below
    around: dict[int, list[SnapshotNode]] = {}
    stack = [root]
    while stack:
        before: list[SnapshotNode] = []
        for child in stack.pop().children:
            inner = matches_under[id(child)]
            if not inner:
                before += child.walk()
                continue
            if len(inner) > 1:
                stack.append(child)
            else:
                own = [node for node in child.walk() if node is not inner[0]]
                # A match with no row of its own is identified by the lines before it.
                around[id(inner[0])] = own if any(node.name for node in own) else before
            before = []
    return [around.get(id(match), []) for match in matches]


def _surroundings_of_single_match(root: SnapshotNode, match: SnapshotNode) -> list[SnapshotNode]:
    """The match's row, or else the page without its messages, so that "Deleted Ada" cannot select Bob's row."""
    above: list[SnapshotNode] = []
    while root is not match and root.role not in _ROW_ROLES:
        above.append(root)
        root = next(child for child in root.children if match in child.walk())
    if root is not match:
        return [node for node in (*root.walk(), *above[1:]) if node is not match]
    lines = list(above[0].walk())[1:] if above else []
    messages = {
        node
        for each in lines
        if each.role in _MESSAGE_ROLES
        for node in each.walk()
        if match not in each.walk()
    }
    return [node for node in lines if node is not match and node not in messages]


def _mentions(lines: list[str], text: str) -> bool:
    """Whether `text` occurs as whole words, so that "Order 1" is not found in "Order 12"."""
    spaced = r"\s*".join(map(re.escape, text))
    before, after = (edge.isascii() and edge.isalnum() for edge in (text[:1], text[-1:]))
    pattern = "(?<![a-z0-9])" * before + spaced + "(?![a-z0-9])" * after
    return re.search(pattern, " ".join(lines).casefold()) is not None


def keep_inside(
    root: SnapshotNode, matches: list[SnapshotNode], inside: str, scrub: Callable[[str], str]
) -> list[SnapshotNode]:
    """The matches that have `inside` as a whole line of their row, or else as a part of one."""
    text, redact = normalize_name(inside), _redactor_for(inside, scrub)
    pairs = list(zip(matches, surroundings(root, matches), strict=True))
    return [
        match for match, nearby in pairs if any(normalize_name(redact(node.name)) == text for node in nearby)
    ] or [match for match, nearby in pairs if _mentions([redact(node.name) for node in nearby], text)]


def require_row(
    root: SnapshotNode,
    match: SnapshotNode,
    rows: Sequence[Mapping[str, Any]],
    inside: str,
    scrub: Callable[[str], str],
) -> None:
    """Raise unless `inside` belongs to `match`. `rows` is from the DOM, since plain elements get no line."""
    text, lines = normalize_name(inside), list(root.walk())
    elsewhere, redact = False, _redactor_for(inside, scrub)
    for depth, level in enumerate(rows):
        if _mentions([redact(level["text"])], text):
            if depth == 0:
                return
            break
        if elsewhere := _mentions(list(map(redact, level["others"])), text):
            break
    # Text outside the row must precede the target or be a whole line, as a title does and "Deleted Ada" does not.
    titled = _mentions([redact(node.name) for node in lines[: lines.index(match)]], text) or any(
        normalize_name(redact(node.name)) == text for node in lines
    )
    if elsewhere or not titled:
        raise Failure(
            "not_found",
            f"The only {match.role} {quote(match.name)} is not inside {quote(inside)}.",
            f"Run inspect. If uid={match.uid} is the one meant, use that.",
        )
