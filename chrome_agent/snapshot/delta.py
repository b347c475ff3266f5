"""Rendering changes and new pages as text within a budget. The most important lines have priority."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec

from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import ALERT_ROLES, SnapshotNode, format_node

Scrub = Callable[[str], str]
_FOLDED_LINES_SHOWN = 2


class ChangeCounts(msgspec.Struct, kw_only=True):
    added: int = 0
    removed: int = 0
    changed: int = 0
    unchanged: int = 0
    moved: int = 0
    # Nodes rebuilt with the same content, and so matched by content instead of by uid.
    anonymous: int = 0
    document_changed: bool = False
    identity_known: bool = True


def count_changes(changes: Sequence[Change], root: SnapshotNode, replaced: int) -> ChangeCounts:
    kinds = Counter(change.kind for change in changes)
    return ChangeCounts(
        added=kinds["added"],
        removed=kinds["removed"],
        changed=kinds["changed"],
        moved=kinds["moved"],
        unchanged=max(0, root.size - len(changes) + kinds["removed"]),
        anonymous=replaced,
    )


def render_delta(changes: Sequence[Change], budget: int, scrub: Scrub) -> str:
    def rank(index: int) -> int:
        change = changes[index]
        if change.is_urgent:
            return 0
        if change.kind == "removed":
            return 4 if change.depth else 3
        return 1 if any(node.role == "dialog" for node in (*change.ancestors, change.node)) else 2

    folded = _folded_branches(changes) if budget else {}
    hidden = {
        index
        for top, size in folded.items()
        for index in range(top + _FOLDED_LINES_SHOWN + 1, top + size + 1)
    }
    order = sorted((index for index in range(len(changes)) if index not in hidden), key=rank)

    def line(index: int) -> str:
        return scrub(changes[index].line()) + (f" ({folded[index]} lines inside)" if index in folded else "")

    fitted = _fit_to_budget(((index, line(index)) for index in order), len(order), budget)
    return "\n".join(line for _, line in sorted(fitted))


def _folded_branches(changes: Sequence[Change]) -> dict[int, int]:
    """The size of each long removed branch, by the index of its root. Only its first lines are shown."""
    sizes: Counter[int] = Counter()
    top = 0
    for index, change in enumerate(changes):
        if not change.depth:
            top = index
        elif change.kind == changes[top].kind == "removed":
            sizes[top] += 1
    return {top: size for top, size in sizes.items() if size > 2 * _FOLDED_LINES_SHOWN + 1}


def render_overview(root: SnapshotNode, budget: int, scrub: Scrub) -> str:
    """A new page: its alerts and messages, then its main content, then the rest."""
    sections: tuple[list[tuple[SnapshotNode, int]], ...] = ([], [], [], [])
    stack = [(child, 2, 0) for child in reversed(root.children)]
    while stack:
        node, section, depth = stack.pop()
        # Only text fields count, since Chrome marks a required list invalid before it is touched.
        invalid_field = "invalid" in node.flags and node.role == "textbox"
        if section and (node.role in ALERT_ROLES or node.role in ("status", "dialog") or invalid_field):
            section, depth = 0, 0
        elif section >= 2 and node.role == "main":
            section, depth = 1, 0
        elif section == 2 and node.role in ("banner", "navigation", "contentinfo", "complementary"):
            section, depth = 3, 0
        if node.role == "option" and "selected" not in node.flags and budget:
            continue
        sections[section].append((node, depth))
        stack += [(child, section, depth + 1) for child in reversed(node.children)]
    lines = (
        f"+ {'  ' * depth}uid={node.uid} {scrub(format_node(node))}"
        for section in sections
        for node, depth in section
    )
    return "\n".join(line for _, line in _fit_to_budget(enumerate(lines), root.size - 1, budget))


def _fit_to_budget(lines: Iterable[tuple[int, str]], total: int, budget: int) -> list[tuple[int, str]]:
    """As many of `total` numbered lines as fit, then one that says how many did not."""
    if not budget:
        return list(lines)
    fitted: list[tuple[int, str]] = []
    longest = max(80, budget // 2) if total > 1 else budget
    room = budget + 1
    for index, line in lines:
        line = truncate(line, longest)
        if len(line) + 1 > room:
            break
        fitted.append((index, line))
        room -= len(line) + 1
    while len(fitted) < total:
        note = f"… {total - len(fitted)} more lines"
        if len(note) + 1 <= room or not fitted:
            return [*fitted, (total, truncate(note, budget))]
        room += len(fitted.pop()[1]) + 1
    return fitted


def truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
