"""Changes and new pages as text within a budget, the most telling lines kept first."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec

from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import ALERTS, SnapshotNode, describe

Scrub = Callable[[str], str]
_GLIMPSE = 2


class ChangeCounts(msgspec.Struct, kw_only=True):
    added: int = 0
    removed: int = 0
    changed: int = 0
    unchanged: int = 0
    moved: int = 0
    # Nodes rebuilt with the same content, which could be matched by that alone.
    anonymous: int = 0
    document_changed: bool = False
    identity_known: bool = True


def count(changes: Sequence[Change], root: SnapshotNode, replaced: int) -> ChangeCounts:
    kinds = Counter(change.kind for change in changes)
    return ChangeCounts(
        added=kinds["added"],
        removed=kinds["removed"],
        changed=kinds["changed"],
        moved=kinds["moved"],
        unchanged=max(0, root.size - len(changes) + kinds["removed"]),
        anonymous=replaced,
    )


def delta(changes: Sequence[Change], budget: int, scrub: Scrub) -> str:
    def rank(index: int) -> int:
        change = changes[index]
        if change.urgent:
            return 0
        if change.kind == "removed":
            return 4 if change.depth else 3
        return 1 if any(item.role == "dialog" for item in (*change.within, change.item)) else 2

    folded = _folded(changes) if budget else {}
    hidden = {at for top, size in folded.items() for at in range(top + _GLIMPSE + 1, top + size + 1)}
    order = sorted((at for at in range(len(changes)) if at not in hidden), key=rank)

    def line(at: int) -> str:
        return scrub(changes[at].line()) + (f" ({folded[at]} lines inside)" if at in folded else "")

    kept = _fit(((at, line(at)) for at in order), len(order), budget)
    return "\n".join(line for _, line in sorted(kept))


def _folded(changes: Sequence[Change]) -> dict[int, int]:
    """The size of each long branch that was removed, by its top. Its first lines are enough to know it by."""
    sizes: Counter[int] = Counter()
    top = 0
    for at, change in enumerate(changes):
        if not change.depth:
            top = at
        elif change.kind == changes[top].kind == "removed":
            sizes[top] += 1
    return {top: size for top, size in sizes.items() if size > 2 * _GLIMPSE + 1}


def overview(root: SnapshotNode, budget: int, scrub: Scrub) -> str:
    """A new page: its alerts and messages, then its main content, then the rest."""
    sections: tuple[list[tuple[SnapshotNode, int]], ...] = ([], [], [], [])
    stack = [(child, 2, 0) for child in reversed(root.children)]
    while stack:
        item, section, depth = stack.pop()
        # Chrome calls a required list invalid before anybody has touched it.
        refused = "invalid" in item.flags and item.role == "textbox"
        if section and (item.role in ALERTS or item.role in ("status", "dialog") or refused):
            section, depth = 0, 0
        elif section >= 2 and item.role == "main":
            section, depth = 1, 0
        elif section == 2 and item.role in ("banner", "navigation", "contentinfo", "complementary"):
            section, depth = 3, 0
        if item.role == "option" and "selected" not in item.flags and budget:
            continue
        sections[section].append((item, depth))
        stack += [(child, section, depth + 1) for child in reversed(item.children)]
    lines = (
        f"+ {'  ' * depth}uid={item.uid} {scrub(describe(item))}"
        for section in sections
        for item, depth in section
    )
    return "\n".join(line for _, line in _fit(enumerate(lines), root.size - 1, budget))


def _fit(lines: Iterable[tuple[int, str]], total: int, budget: int) -> list[tuple[int, str]]:
    """As many of `total` numbered lines as fit, then one that says how many did not."""
    if not budget:
        return list(lines)
    kept: list[tuple[int, str]] = []
    longest = max(80, budget // 2) if total > 1 else budget
    room = budget + 1
    for index, line in lines:
        line = cut(line, longest)
        if len(line) + 1 > room:
            break
        kept.append((index, line))
        room -= len(line) + 1
    while len(kept) < total:
        note = f"… {total - len(kept)} more lines"
        if len(note) + 1 <= room or not kept:
            return [*kept, (total, cut(note, budget))]
        room += len(kept.pop()[1]) + 1
    return kept


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
