"""Attributing the changed lines of a snapshot to the action, to another cause, or to background activity."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import SnapshotNode

# How likely it is that the action caused a change. The values match injected/src/probe/blame.js.
BACKGROUND, FOREIGN, PROBABLY, OWN = range(4)


class AttributedChanges(NamedTuple):
    credited: list[Change]
    # Changes known to have another cause, in nodes that were not changing before the action.
    foreign: list[Change]
    background: list[Change]


def attribute_changes(
    changes: Sequence[Change], direct: Mapping[str, int], inherited: Mapping[str, int], unmarked: int
) -> AttributedChanges:
    """`direct` and `inherited` map uids to ranks. A change with no mark at all gets the rank `unmarked`."""
    result = AttributedChanges([], [], [])
    branch_credited = False
    branch_rank = unmarked
    marks = [_marked_rank(change, direct, inherited) for change in changes]
    for index, change in enumerate(changes):
        if not change.depth:
            branch_rank = _rank_of_content(changes, marks, index, unmarked)
        rank = branch_rank if (mark := marks[index]) is None else mark
        # When the action added or removed a branch, it is also credited with the lines inside that branch.
        if not change.depth:
            branch_credited = rank >= PROBABLY
        if branch_credited or rank >= PROBABLY:
            result.credited.append(change)
        else:
            (result.foreign if rank == FOREIGN else result.background).append(change)
    return result


def _marked_rank(change: Change, direct: Mapping[str, int], inherited: Mapping[str, int]) -> int | None:
    nodes = [change.node, change.old_node] if change.old_node else [change.node]
    branch = change.ancestors[len(change.ancestors) - change.depth :]
    return max(_ranks(nodes, direct) or _ranks(nodes, inherited) or _ranks(branch, direct), default=None)


def _rank_of_content(changes: Sequence[Change], marks: Sequence[int | None], top: int, unmarked: int) -> int:
    """The rank for the unmarked lines of the branch that begins at `top`.

    An empty list has no line. It gets one with its first item, so if others wrote all of its content, it is theirs.
    """
    end = next((at for at in range(top + 1, len(changes)) if not changes[at].depth), len(changes))
    leaves = [at for at in range(top, end) if at + 1 == end or changes[at + 1].depth <= changes[at].depth]
    return min(unmarked, max(unmarked if (mark := marks[at]) is None else mark for at in leaves))


def _ranks(nodes: Iterable[SnapshotNode], ranks_by_uid: Mapping[str, int]) -> list[int]:
    return [ranks_by_uid[uid] for node in nodes for uid in (node.uid, *node.sources) if uid in ranks_by_uid]
