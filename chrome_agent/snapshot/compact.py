"""The compact format of a snapshot: the same text and controls in fewer characters."""

from collections.abc import Callable, Sequence

import msgspec

from chrome_agent.snapshot.node import SnapshotNode, format_node

_TEXT_ROLES = frozenset({"text", "paragraph", "cell"})
# What these hold is written on their own line, if it has no depth of its own.
_ONE_LINE_ROLES = frozenset({"heading", "listitem", "row", "cell", "gridcell", "columnheader", "rowheader"})


def compact_lines(
    rows: Sequence[tuple[int, SnapshotNode]], urls: bool, scrub: Callable[[str], str]
) -> list[str]:
    """`rows`: the nodes to show with their depths, in the order of the document."""
    # Built from the end, so that a node's children are ready when it is reached. Each: depth, text, has lines below.
    lines: list[tuple[int, str, bool]] = []
    for depth, node in reversed(rows):
        text, start = scrub(_format_compact(node, urls)), len(lines)
        while start and lines[start - 1][0] > depth:
            start -= 1
        inside = lines[start:]
        if inside and node.role in _ONE_LINE_ROLES and not any(has_lines for _, _, has_lines in inside):
            joined = (" | " if node.role == "row" else " ").join(each for _, each, _ in reversed(inside))
            lines[start:] = [(depth, f"{text} {joined}".lstrip(), False)]
        else:
            lines.append((depth, text or (node.role if inside else '""'), bool(inside)))
    return [" " * depth + text for depth, text, _ in reversed(lines)]


def _format_compact(node: SnapshotNode, urls: bool) -> str:
    """Plain text and headings lose their uid. Page text stays in quotes, so that it cannot pass for a control."""
    if node.role == "heading":
        level = next((flag for flag in node.flags if flag.startswith("level=")), "")
        flags = tuple(flag for flag in node.flags if flag != level)
        node = msgspec.structs.replace(node, role=f"h{level[6:]}" if level else node.role, flags=flags)
        if not (flags or node.focused):
            return format_node(node)
    elif node.role in _TEXT_ROLES and not (node.flags or node.focused or node.value):
        return format_node(node).removeprefix(node.role).lstrip()
    return f"{node.uid} {format_node(node, urls=urls)}"
