"""Attributing the changed lines of a snapshot to the action, to another cause, or to background activity."""

from collections.abc import Iterable, Mapping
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
    changes: Iterable[Change], direct: Mapping[str, int], inherited: Mapping[str, int], unmarked: int
) -> AttributedChanges:
    """`direct` and `inherited` map uids to ranks. A change with no mark at all gets the rank `unmarked`."""
    result = AttributedChanges([], [], [])
    branch_credited = False
    for change in changes:
        nodes = [change.node, change.old_node] if change.old_node else [change.node]
        branch = change.ancestors[len(change.ancestors) - change.depth :]
        rank = max(_ranks(nodes, direct) or _ranks(nodes, inherited) or _ranks(branch, direct) or [unmarked])
        # When the action added or removed a branch, it is also credited with the lines inside that branch.
        if not change.depth:
            branch_credited = rank >= PROBABLY
        if branch_credited or rank >= PROBABLY:
            result.credited.append(change)
        else:
            (result.foreign if rank == FOREIGN else result.background).append(change)
    return result


def _ranks(nodes: Iterable[SnapshotNode], ranks_by_uid: Mapping[str, int]) -> list[int]:
    return [ranks_by_uid[uid] for node in nodes for uid in (node.uid, *node.sources) if uid in ranks_by_uid]
