"""What differs between two snapshots, in time proportional to the size of the change."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import msgspec

from chrome_agent.snapshot.node import ALERT_ROLES, SnapshotNode, format_node, quote

ChangeKind = Literal["added", "removed", "changed", "moved"]
NodePair = tuple[SnapshotNode, SnapshotNode]


class Change(msgspec.Struct, gc=False):
    kind: ChangeKind
    node: SnapshotNode
    old_node: SnapshotNode | None = None
    # The node's ancestors, outermost first.
    ancestors: tuple[SnapshotNode, ...] = ()
    # The node's depth within an added or removed branch.
    depth: int = 0

    @property
    def is_urgent(self) -> bool:
        """Whether the line is an alert or an error, which truncation must keep."""
        return self.kind != "removed" and (
            "invalid" in self.node.flags
            or any(node.role in ALERT_ROLES or node.role == "status" for node in (*self.ancestors, self.node))
        )

    def line(self) -> str:
        new_text = format_node(self.node, focus=False)
        if self.old_node is not None:
            role = f"{self.node.role} "
            old_text = format_node(self.old_node, focus=False)
            if self.old_node.role == self.node.role and old_text.startswith(role):
                new_text = new_text.removeprefix(role)
                if self.old_node.name == self.node.name:
                    new_text = new_text.removeprefix(f"{quote(self.node.name)} ")
            return f"~ uid={self.node.uid} {old_text} -> {new_text}"
        if self.kind == "moved":
            return f"~ uid={self.node.uid} {new_text} moved"
        return f"{'+' if self.kind == 'added' else '-'} {'  ' * self.depth}uid={self.node.uid} {new_text}"


class SnapshotDiff(msgspec.Struct):
    changes: list[Change] = []
    # Nodes rebuilt with the same content: no change to read, but their uids are new.
    replaced: int = 0


class ActionEffect(msgspec.Struct):
    """The page before and after an action, and the changes that were credited to it."""

    before: SnapshotNode | None
    after: SnapshotNode
    changes: tuple[Change, ...]
    navigated: bool


def diff(old: SnapshotNode, new: SnapshotNode) -> SnapshotDiff:
    result = SnapshotDiff()
    stack: list[tuple[SnapshotNode, SnapshotNode, tuple[SnapshotNode, ...]] | Change] = [(old, new, ())]
    while stack:
        entry = stack.pop()
        if isinstance(entry, Change):
            result.changes.append(entry)
            continue
        before, after, ancestors = entry
        if before.content != after.content:
            result.changes.append(Change("changed", after, before, ancestors))
        elif before.uid != after.uid and after.role != "text":
            result.replaced += 1
        ancestors = (*ancestors, after)
        old_nodes, new_nodes = _trim_common_ends(before.children, after.children)
        partners = _match_nodes(old_nodes, new_nodes)
        matched = {id(partner) for partner in partners.values()}
        in_place = _unmoved_nodes(old_nodes, new_nodes, partners)
        steps: list[tuple[SnapshotNode, SnapshotNode, tuple[SnapshotNode, ...]] | Change] = []
        for node in old_nodes:
            if id(node) not in matched:
                steps += _branch_changes("removed", node, ancestors)
        for node in new_nodes:
            partner = partners.get(id(node))
            if partner is None:
                steps += _branch_changes("added", node, ancestors)
                continue
            if id(node) not in in_place:
                steps.append(Change("moved", node, None, ancestors))
            if partner is not node:
                steps.append((partner, node, ancestors))
        stack += reversed(steps)
    result.changes = _join_moves(result.changes)
    return result


def _trim_common_ends(
    old_nodes: Sequence[SnapshotNode], new_nodes: Sequence[SnapshotNode]
) -> tuple[Sequence[SnapshotNode], Sequence[SnapshotNode]]:
    """Both lists without their shared start and end."""
    start, end, shortest = 0, 0, min(len(old_nodes), len(new_nodes))
    while start < shortest and old_nodes[start] is new_nodes[start]:
        start += 1
    while end < shortest - start and old_nodes[-1 - end] is new_nodes[-1 - end]:
        end += 1
    return old_nodes[start : len(old_nodes) - end], new_nodes[start : len(new_nodes) - end]


# Keys for matching an old node with a new one, strictest first. A node keeps its uid, unless the page rebuilt it.
_MATCH_KEYS: tuple[Callable[[SnapshotNode], Hashable], ...] = (
    lambda node: node.uid,
    lambda node: tuple(each.content for each in node.walk()),
    lambda node: (node.role, node.name) if node.name and node.role != "text" else None,
    lambda node: node.role if node.role == "text" or (node.children and not node.name) else None,
)


def _match_nodes(
    old_nodes: Sequence[SnapshotNode], new_nodes: Sequence[SnapshotNode]
) -> dict[int, SnapshotNode]:
    """The matching old node for each new node that has one, by id()."""
    partners: dict[int, SnapshotNode] = {}
    for match_key in _MATCH_KEYS:
        if not old_nodes or not new_nodes:
            break
        unmatched: dict[Hashable, deque[SnapshotNode]] = {}
        for node in old_nodes:
            unmatched.setdefault(match_key(node), deque()).append(node)
        unmatched.pop(None, None)
        for node in new_nodes:
            if queue := unmatched.get(match_key(node)):
                partners[id(node)] = queue.popleft()
        matched = {id(partner) for partner in partners.values()}
        old_nodes = [node for node in old_nodes if id(node) not in matched]
        new_nodes = [node for node in new_nodes if id(node) not in partners]
    return partners


def _unmoved_nodes(
    old_nodes: Sequence[SnapshotNode], new_nodes: Sequence[SnapshotNode], partners: dict[int, SnapshotNode]
) -> set[int]:
    """The id()s of the longest sequence of new nodes that kept their order."""
    position = {id(node): index for index, node in enumerate(old_nodes)}
    ends: list[int] = []
    tails: list[int] = []
    previous: dict[int, int | None] = {}
    for node in new_nodes:
        if partner := partners.get(id(node)):
            slot = bisect_left(ends, position[id(partner)])
            previous[id(node)] = tails[slot - 1] if slot else None
            ends[slot : slot + 1] = [position[id(partner)]]
            tails[slot : slot + 1] = [id(node)]
    run = set()
    link = tails[-1] if tails else None
    while link is not None:
        run.add(link)
        link = previous[link]
    return run


def _branch_changes(kind: ChangeKind, top: SnapshotNode, ancestors: tuple[SnapshotNode, ...]) -> list[Change]:
    changes = []
    stack = [(top, ancestors)]
    while stack:
        node, above = stack.pop()
        changes.append(Change(kind, node, None, above, len(above) - len(ancestors)))
        below = (*above, node)
        stack += [(child, below) for child in reversed(node.children)]
    return changes


def _join_moves(changes: list[Change]) -> list[Change]:
    """A uid that left one parent and came to another has moved."""
    removed = {change.node.uid: change for change in changes if change.kind == "removed"}
    moved = {change.node.uid for change in changes if change.kind == "added"} & removed.keys()
    if not moved:
        return changes
    joined = []
    for change in changes:
        if change.node.uid not in moved or change.kind in ("changed", "moved"):
            joined.append(change)
        elif change.kind == "added":
            removal = removed[change.node.uid]
            if removal.node.content != change.node.content:
                joined.append(Change("changed", change.node, removal.node, change.ancestors))
            elif (
                change.ancestors[-1].uid != removal.ancestors[-1].uid or change.ancestors[-1].uid not in moved
            ):
                joined.append(Change("moved", change.node, None, change.ancestors))
    return joined
