"""Rendering changes and new pages as text within a budget. The most important lines have priority."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

import msgspec

from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import ALERT_ROLES, SnapshotNode, format_node

Scrub = Callable[[str], str]
_FOLDED_LINES_SHOWN = 2
_LARGE_DELTA_LINES = 30
_MENU_LINKS = 4
_TYPICAL_LINE_CHARS = 32
_CORE_ROLES = ("form", "table", "grid")
_CORE_SHARE = 0.4
# With no name these only group other lines, and a page that does not fit the budget does without them.
_GROUPING_ROLES = ("list", "listitem", "cell", "columnheader", "group", "generic", "status")
_SURROUNDINGS = frozenset({"banner", "navigation", "contentinfo", "complementary"})
# The order in which lines are kept within a budget, and in which a large delta or a new page shows them.
_MESSAGE, _DIALOG, _CORE, _MAIN, _OTHER, _AROUND, _REMOVED, _INSIDE_REMOVED, _LAST = range(9)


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


def render_delta(changes: Sequence[Change], budget: int, scrub: Scrub, messages: Collection[str] = ()) -> str:
    """`messages`: the uids of what the page said. A small delta keeps the order of the document."""
    ranks = [_rank(change, messages) for change in changes]
    folded = _folded_branches(changes) if budget else {}
    hidden = {
        index
        for top, size in folded.items()
        for index in range(top + _FOLDED_LINES_SHOWN + 1, top + size + 1)
    }
    order = sorted((index for index in range(len(changes)) if index not in hidden), key=ranks.__getitem__)

    def line(index: int) -> str:
        return scrub(changes[index].line()) + (f" ({folded[index]} lines inside)" if index in folded else "")

    fitted = _fit_to_budget(((index, line(index)) for index in order), len(order), budget)
    if len(changes) < _LARGE_DELTA_LINES or not budget:
        fitted.sort()
    else:
        # A removed branch's lines rank below every branch's first, and are put back under it.
        fitted.sort(
            key=lambda each: (min(ranks[each[0]], _REMOVED) if each[0] < len(ranks) else _LAST, each[0])
        )
    return "\n".join(line for _, line in fitted)


def _rank(change: Change, messages: Collection[str]) -> int:
    if change.kind == "removed":
        return _INSIDE_REMOVED if change.depth else _REMOVED
    # Chrome marks a required list or file input invalid before it is touched.
    is_untouched = change.kind == "added" and "invalid" in change.node.flags and change.node.role != "textbox"
    if (change.is_urgent and not is_untouched) or _is_message(change.node, messages):
        return _MESSAGE
    roles = {node.role for node in (*change.ancestors, change.node)}
    if "dialog" in roles:
        return _DIALOG
    return _MAIN if "main" in roles else _OTHER if roles.isdisjoint(_SURROUNDINGS) else _AROUND


def _is_message(node: SnapshotNode, messages: Collection[str]) -> bool:
    return bool(messages) and any(uid in messages for uid in (node.uid, *node.sources))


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


def render_overview(
    root: SnapshotNode,
    budget: int,
    scrub: Scrub,
    *,
    messages: Collection[str] = (),
    previous: SnapshotNode | None = None,
) -> str:
    """A new page: its messages, then its main content, then the rest.

    Navigation that is the same as on the `previous` page gets one line.
    """
    familiar = {_wording(node) for node in previous.walk() if _is_navigation(node)} if previous else set()
    sections: dict[int, list[tuple[SnapshotNode, int, bool]]] = {
        rank: [] for rank in (_MESSAGE, _CORE, _MAIN, _OTHER, _AROUND)
    }
    total = root.size - 1
    is_crowded = 0 < budget < total * _TYPICAL_LINE_CHARS
    core = _find_core(root) if is_crowded else ()
    stack = [(child, _OTHER, 0) for child in reversed(root.children)]
    while stack:
        node, section, depth = stack.pop()
        # Only text fields count, since Chrome marks a required list invalid before it is touched.
        invalid_field = "invalid" in node.flags and node.role == "textbox"
        is_notice = node.role in ALERT_ROLES or node.role in ("status", "dialog")
        if section != _MESSAGE and (is_notice or invalid_field or _is_message(node, messages)):
            section, depth = _MESSAGE, 0
        elif section != _MESSAGE and any(node is each for each in core):
            section, depth = _CORE, 0
        elif section >= _OTHER and node.role == "main":
            section, depth = _MAIN, 0
        elif section == _OTHER and node.role in _SURROUNDINGS:
            section, depth = _AROUND, 0
        if node.role == "option" and "selected" not in node.flags and budget:
            continue
        is_familiar = section >= _OTHER and familiar and _is_navigation(node) and _wording(node) in familiar
        if is_familiar and not any(_is_message(each, messages) for each in node.walk()):
            sections[_AROUND].append((node, depth * (section == _AROUND), True))
            total -= node.size - 1
            continue
        if is_crowded and node.role in _GROUPING_ROLES and not (node.name or node.flags):
            total -= 1
        else:
            sections[section].append((node, depth, False))
            depth += 1
        stack += [(child, section, depth) for child in reversed(node.children)]
    lines = (
        f"+ {'  ' * depth}uid={node.uid} {scrub(format_node(node))}"
        + " (as on the page before)" * is_familiar
        for section in sections.values()
        for node, depth, is_familiar in section
    )
    return "\n".join(line for _, line in _fit_to_budget(enumerate(lines), total, budget))


def _find_core(root: SnapshotNode) -> tuple[SnapshotNode, ...]:
    """The form or table that most of the main content consists of, with its title. Toolbars often come before it."""
    main = next((node for node in root.walk() if node.role == "main"), root)
    large = [node for node in main.walk() if node.role in _CORE_ROLES and node.size > main.size * _CORE_SHARE]
    titles = (node for node in main.walk() if node.role == "heading" and "level=1" in node.flags)
    return (*islice(titles, 1), large[-1]) if large else ()


def _is_navigation(node: SnapshotNode) -> bool:
    """A landmark around the content, or a list of links that does the same job without the role."""
    if node.role == "list" and len(node.children) >= _MENU_LINKS:
        return all([each.role for each in item.children[:1]] == ["link"] for item in node.children)
    return node.role in _SURROUNDINGS and bool(node.children)


def _wording(node: SnapshotNode) -> tuple[tuple[str, str, str], ...]:
    """Flags are left out, since a menu marks the page that it is on."""
    return tuple((each.role, each.name, each.value) for each in node.walk())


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
