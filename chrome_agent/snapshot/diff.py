"""What differs between two snapshots, at a cost that follows the change."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import msgspec

from chrome_agent.snapshot.node import ALERTS, SnapshotNode, describe, quote

ChangeKind = Literal["added", "removed", "changed", "moved"]
NodePair = tuple[SnapshotNode, SnapshotNode]


class Change(msgspec.Struct, gc=False):
    kind: ChangeKind
    item: SnapshotNode
    was: SnapshotNode | None = None
    # The lines above it, outermost first.
    within: tuple[SnapshotNode, ...] = ()
    # How far below the top of an added or removed branch it stands.
    depth: int = 0

    @property
    def urgent(self) -> bool:
        """Whether it tells of an alert or an error, which a cut must keep."""
        return self.kind != "removed" and (
            "invalid" in self.item.flags
            or any(item.role in ALERTS or item.role == "status" for item in (*self.within, self.item))
        )

    def line(self) -> str:
        now = describe(self.item, focus=False)
        if self.was is not None:
            role = f"{self.item.role} "
            was = describe(self.was, focus=False)
            if self.was.role == self.item.role and was.startswith(role):
                now = now.removeprefix(role)
                if self.was.name == self.item.name:
                    now = now.removeprefix(f"{quote(self.item.name)} ")
            return f"~ uid={self.item.uid} {was} -> {now}"
        if self.kind == "moved":
            return f"~ uid={self.item.uid} {now} moved"
        return f"{'+' if self.kind == 'added' else '-'} {'  ' * self.depth}uid={self.item.uid} {now}"


class SnapshotDiff(msgspec.Struct):
    changes: list[Change] = []
    # Nodes rebuilt with the same content: no change to read, but their uids are new.
    replaced: int = 0


def diff(old: SnapshotNode, new: SnapshotNode) -> SnapshotDiff:
    result = SnapshotDiff()
    stack: list[tuple[SnapshotNode, SnapshotNode, tuple[SnapshotNode, ...]] | Change] = [(old, new, ())]
    while stack:
        entry = stack.pop()
        if isinstance(entry, Change):
            result.changes.append(entry)
            continue
        before, after, within = entry
        if before.content != after.content:
            result.changes.append(Change("changed", after, before, within))
        elif before.uid != after.uid and after.role != "text":
            result.replaced += 1
        within = (*within, after)
        olds, news = _differing(before.children, after.children)
        partners = _pair(olds, news)
        taken = {id(partner) for partner in partners.values()}
        in_place = _in_place(olds, news, partners)
        steps: list[tuple[SnapshotNode, SnapshotNode, tuple[SnapshotNode, ...]] | Change] = []
        for item in olds:
            if id(item) not in taken:
                steps += _branch("removed", item, within)
        for item in news:
            partner = partners.get(id(item))
            if partner is None:
                steps += _branch("added", item, within)
                continue
            if id(item) not in in_place:
                steps.append(Change("moved", item, None, within))
            if partner is not item:
                steps.append((partner, item, within))
        stack += reversed(steps)
    result.changes = _join_moves(result.changes)
    return result


def _differing(
    olds: Sequence[SnapshotNode], news: Sequence[SnapshotNode]
) -> tuple[Sequence[SnapshotNode], Sequence[SnapshotNode]]:
    """Both lists without their shared start and end."""
    start, end, most = 0, 0, min(len(olds), len(news))
    while start < most and olds[start] is news[start]:
        start += 1
    while end < most - start and olds[-1 - end] is news[-1 - end]:
        end += 1
    return olds[start : len(olds) - end], news[start : len(news) - end]


# Ever looser ways to see one node in another. A node keeps its uid, unless the page rebuilt it.
_LIKENESS: tuple[Callable[[SnapshotNode], Hashable], ...] = (
    lambda item: item.uid,
    lambda item: tuple(each.content for each in item.walk()),
    lambda item: (item.role, item.name) if item.name and item.role != "text" else None,
    lambda item: item.role if item.role == "text" or (item.children and not item.name) else None,
)


def _pair(olds: Sequence[SnapshotNode], news: Sequence[SnapshotNode]) -> dict[int, SnapshotNode]:
    """The old item for the id() of each new one that has one."""
    partners: dict[int, SnapshotNode] = {}
    for likeness in _LIKENESS:
        if not olds or not news:
            break
        waiting: dict[Hashable, deque[SnapshotNode]] = {}
        for item in olds:
            waiting.setdefault(likeness(item), deque()).append(item)
        waiting.pop(None, None)
        for item in news:
            if queue := waiting.get(likeness(item)):
                partners[id(item)] = queue.popleft()
        taken = {id(partner) for partner in partners.values()}
        olds = [item for item in olds if id(item) not in taken]
        news = [item for item in news if id(item) not in partners]
    return partners


def _in_place(
    olds: Sequence[SnapshotNode], news: Sequence[SnapshotNode], partners: dict[int, SnapshotNode]
) -> set[int]:
    """The id()s of the longest run of new items that kept their order."""
    position = {id(item): index for index, item in enumerate(olds)}
    ends: list[int] = []
    tails: list[int] = []
    previous: dict[int, int | None] = {}
    for item in news:
        if partner := partners.get(id(item)):
            slot = bisect_left(ends, position[id(partner)])
            previous[id(item)] = tails[slot - 1] if slot else None
            ends[slot : slot + 1] = [position[id(partner)]]
            tails[slot : slot + 1] = [id(item)]
    run = set()
    link = tails[-1] if tails else None
    while link is not None:
        run.add(link)
        link = previous[link]
    return run


def _branch(kind: ChangeKind, top: SnapshotNode, within: tuple[SnapshotNode, ...]) -> list[Change]:
    changes = []
    stack = [(top, within)]
    while stack:
        item, above = stack.pop()
        changes.append(Change(kind, item, None, above, len(above) - len(within)))
        below = (*above, item)
        stack += [(child, below) for child in reversed(item.children)]
    return changes


def _join_moves(changes: list[Change]) -> list[Change]:
    """A uid that left one parent and came to another has moved."""
    removed = {change.item.uid: change for change in changes if change.kind == "removed"}
    moved = {change.item.uid for change in changes if change.kind == "added"} & removed.keys()
    if not moved:
        return changes
    joined = []
    for change in changes:
        if change.item.uid not in moved or change.kind in ("changed", "moved"):
            joined.append(change)
        elif change.kind == "added":
            was = removed[change.item.uid]
            if was.item.content != change.item.content:
                joined.append(Change("changed", change.item, was.item, change.within))
            elif change.within[-1].uid != was.within[-1].uid or change.within[-1].uid not in moved:
                joined.append(Change("moved", change.item, None, change.within))
    return joined
