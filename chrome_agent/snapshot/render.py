"""Rendering a snapshot as the text that `inspect` shows."""

from collections.abc import Callable, Collection

import msgspec

from chrome_agent.snapshot.ax_tree import gc_paused
from chrome_agent.snapshot.compact import compact_lines
from chrome_agent.snapshot.node import ALERT_ROLES, CONTROL_ROLES, SnapshotNode, format_node

_INTERACTIVE_ROLES = CONTROL_ROLES | {"DisclosureTriangle", "Date", "DateTime", "InputTime", "ColorWell"}
_LANDMARKS = ALERT_ROLES | {"heading", "dialog", "status"}
# A line's depth, its node, its text, and whether it is wanted for its own sake.
_Row = tuple[int, SnapshotNode, str, bool]


class RenderOptions(msgspec.Struct, kw_only=True):
    """Which lines to show."""

    max_depth: int | None = None
    roles: Collection[str] = ()
    interactive: bool = False
    # Lines that match are kept with their ancestors.
    grep: Callable[[str], object] | None = None
    # The uids that are on screen.
    visible: Collection[str] | None = None
    urls: bool = False
    compact: bool = False


@gc_paused()
def render_lines(root: SnapshotNode, options: RenderOptions, scrub: Callable[[str], str]) -> list[str]:
    filtered = options.roles or options.interactive
    rows: list[_Row] = []
    # Each entry: the node, its depth in the output, whether an alert is around it, whether it is on screen.
    stack = [(root, 0, False, True)]
    after_invalid = False
    folded: set[int] = set()
    while stack:
        node, depth, in_alert, on_screen = stack.pop()
        if options.visible is not None:
            on_screen = node.uid in options.visible or not set(node.sources).isdisjoint(options.visible)
        shown = id(node) not in folded
        if (
            not filtered
            and not options.grep
            and len(node.children) > 1
            and all(map(_is_article_with_heading, node.children))
        ):
            folded.update(map(id, node.children))
        if filtered:
            is_message = in_alert or (after_invalid and node.role in ("text", "paragraph"))
            shown = (not options.roles or node.role.lower() in options.roles) and (
                not options.interactive or is_message or node is root or _is_interactive(node)
            )
            after_invalid = "invalid" in node.flags
        if shown:
            if filtered and not node.name and node.children and _text_is_filtered_out(node, options):
                node = msgspec.structs.replace(node, name=node.full_name or node.text()[:200])
            line = f"uid={node.uid} {scrub(format_node(node, urls=options.urls))}"
            rows.append((depth, node, line, on_screen and (options.grep is None or bool(options.grep(line)))))
        if node.children and (options.max_depth is None or depth + shown <= options.max_depth):
            in_alert = in_alert or node.role in ALERT_ROLES or node.role == "status"
            stack += [(child, depth + shown, in_alert, on_screen) for child in reversed(node.children)]
    if options.grep and options.compact:
        rows = _with_whole_table_rows(rows)
    if options.grep or options.visible is not None:
        rows = _with_ancestors(rows)
    if options.compact:
        return compact_lines([(depth, node) for depth, node, _, _ in rows], options.urls, scrub)
    return ["  " * depth + line for depth, _, line, _ in rows]


def _is_article_with_heading(node: SnapshotNode) -> bool:
    """Sibling articles like this need no line of their own, since the headings show where each begins."""
    return (
        node.role == "article"
        and not node.name
        and not node.flags
        and [c.role for c in node.children[:1]] == ["heading"]
    )


def _is_interactive(node: SnapshotNode) -> bool:
    return (
        node.role in _INTERACTIVE_ROLES
        or node.role in _LANDMARKS
        or not {"clickable", "unreadable"}.isdisjoint(node.flags)
    )


def _text_is_filtered_out(node: SnapshotNode, options: RenderOptions) -> bool:
    """Whether the filter hides the descendants that hold this node's text."""
    if options.roles:
        return not any(each.role.lower() in options.roles for each in node.walk() if each is not node)
    captioned = node.role == "heading" or "clickable" in node.flags
    return captioned and not all(_is_interactive(child) for child in node.children)


def _with_whole_table_rows(rows: list[_Row]) -> list[_Row]:
    """A cell says little without the rest of its row."""
    for start, (depth, node, _, _) in enumerate(rows):
        if node.role == "row":
            end = next((at for at in range(start + 1, len(rows)) if rows[at][0] <= depth), len(rows))
            if any(row[3] for row in rows[start:end]):
                rows[start:end] = [(*row[:3], True) for row in rows[start:end]]
    return rows


def _with_ancestors(rows: list[_Row]) -> list[_Row]:
    result = []
    needed_depth = 0
    for row in reversed(rows):
        if row[3] or row[0] < needed_depth:
            result.append(row)
            needed_depth = row[0]
    return result[::-1]
