"""The outline of a page: its landmarks, headings and forms with their sizes, to choose a branch from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import SnapshotNode, format_node, quote

MAX_CHARS = 1999
_NOTE_CHARS = 100
_MAX_NAME_CHARS = 48
_MAX_INDENT = 6
_FIRST_ROLES = frozenset({"main", "dialog", "alertdialog", "alert"})
_LANDMARK_ROLES = frozenset(
    {"banner", "navigation", "complementary", "contentinfo", "search", "form", "region", "Iframe", "tabpanel"}
)
# These are listed only when they make up a good part of the page.
_CONTAINER_ROLES = frozenset({"article", "table", "grid", "list", "tree", "feed"})
_CONTAINER_SHARE = 0.1
# Smaller landmarks than the largest few give way to headings.
_LANDMARKS_BEFORE_HEADINGS = 12


@dataclass(eq=False)
class _Entry:
    node: SnapshotNode
    parent: "_Entry | None"
    # About how many characters `inspect` would give for it.
    chars: int = 0


def render_outline(root: SnapshotNode, scrub: Callable[[str], str]) -> list[str]:
    """At most MAX_CHARS characters. What does not fit is counted in the last line."""
    entries = _find_entries(root)
    texts: dict[_Entry, str] = {}
    room = MAX_CHARS - _NOTE_CHARS
    for entry in _by_priority(entries):
        text = _describe(entry, scrub)
        room -= len(text) + _depth(entry, None) + 1
        if room < 0:
            break
        texts[entry] = text
    lines = [" " * _depth(entry, texts) + texts[entry] for entry in entries if entry in texts]
    if omitted := len(entries) - len(texts):
        lines.append(f"… {omitted} more; give a uid with outline for those of one branch")
    return lines


def section_of(root: SnapshotNode, uid: str) -> Sequence[SnapshotNode] | None:
    """The heading with this uid and what follows it, up to the next of its level. None if it is no heading."""
    for parent in root.walk():
        for index, child in enumerate(parent.children):
            if child.uid == uid and child.role == "heading":
                return parent.children[index : _section_end(parent.children, index)]
    return None


def _section_end(siblings: Sequence[SnapshotNode], start: int) -> int:
    level = _level(siblings[start])
    for index in range(start + 1, len(siblings)):
        node = siblings[index]
        if node.role in ("main", "contentinfo") or (node.role == "heading" and _level(node) <= level):
            return index
    return len(siblings)


def _level(heading: SnapshotNode) -> int:
    return next((int(flag[6:]) for flag in heading.flags if flag[:6] == "level=" and flag[6:].isdigit()), 2)


def _find_entries(root: SnapshotNode) -> list[_Entry]:
    """Every node that could be listed, in the order of the document."""
    chars = _branch_chars(root)
    entries: list[_Entry] = []
    stack: list[tuple[Sequence[SnapshotNode], int, _Entry | None]] = [((root,), 0, None)]
    while stack:
        siblings, index, parent = stack.pop()
        node = siblings[index]
        is_large = node.role in _CONTAINER_ROLES and chars[id(node)] >= _CONTAINER_SHARE * chars[id(root)]
        if node is root or is_large or node.role in _FIRST_ROLES or node.role in _LANDMARK_ROLES:
            parent = _Entry(node, parent, chars[id(node)])
            entries.append(parent)
        elif node.role == "heading":
            section = siblings[index : _section_end(siblings, index)]
            entries.append(_Entry(node, parent, sum(chars[id(each)] for each in section)))
        stack += [(node.children, at, parent) for at in reversed(range(len(node.children)))]
    return entries


def _branch_chars(root: SnapshotNode) -> dict[int, int]:
    chars: dict[int, int] = {}
    for node in reversed(list(root.walk())):
        own = len(f"uid={node.uid} {format_node(node)}\n")
        chars[id(node)] = own + sum(chars[id(child)] + 2 * child.size for child in node.children)
    return chars


def _by_priority(entries: list[_Entry]) -> list[_Entry]:
    top, *others = entries
    headings = sorted(
        (each for each in others if each.node.role == "heading"), key=lambda each: _level(each.node)
    )
    branches = sorted(
        (each for each in others if each.node.role != "heading"),
        key=lambda each: (each.node.role not in _FIRST_ROLES, each.node.role != "form", -each.chars),
    )
    return [top, *branches[:_LANDMARKS_BEFORE_HEADINGS], *headings, *branches[_LANDMARKS_BEFORE_HEADINGS:]]


def _depth(entry: _Entry, listed: dict[_Entry, str] | None) -> int:
    depth, above = 0, entry.parent
    while above and depth < _MAX_INDENT:
        depth += listed is None or above in listed
        above = above.parent
    return depth


def _describe(entry: _Entry, scrub: Callable[[str], str]) -> str:
    node = entry.node
    role = f"h{_level(node)}" if node.role == "heading" else node.role
    # A branch with no name is known by its first words.
    names = (each.full_name or each.name for each in node.walk())
    name = truncate(" ".join(scrub(next(filter(None, names), "")).split()), _MAX_NAME_CHARS)
    label = f" {'' if node.name or node.role == 'heading' else 'from '}{quote(name)}" if name else ""
    return f"uid={node.uid} {role}{label} {entry.chars} chars"
