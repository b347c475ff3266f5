"""Sorting changed lines by whose doing they are."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import SnapshotNode

# As blame.js ranks them.
BACKGROUND, FOREIGN, PROBABLY, OWN = range(4)


class AttributedChanges(NamedTuple):
    credited: list[Change]
    # Known to be another's, in nodes that were not changing already.
    foreign: list[Change]
    background: list[Change]


def attribute(
    changes: Iterable[Change], direct: Mapping[str, int], inherited: Mapping[str, int], unmarked: int
) -> AttributedChanges:
    """`direct` and `inherited` rank uids. A change with no mark at all gets the rank `unmarked`."""
    result = AttributedChanges([], [], [])
    branch_credited = False
    for change in changes:
        own = [change.item, change.was] if change.was else [change.item]
        branch = change.within[len(change.within) - change.depth :]
        rank = max(_ranks(own, direct) or _ranks(own, inherited) or _ranks(branch, direct) or [unmarked])
        # What came or went with a branch of the action's is the action's.
        if not change.depth:
            branch_credited = rank >= PROBABLY
        if branch_credited or rank >= PROBABLY:
            result.credited.append(change)
        else:
            (result.foreign if rank == FOREIGN else result.background).append(change)
    return result


def _ranks(items: Iterable[SnapshotNode], marks: Mapping[str, int]) -> list[int]:
    return [marks[uid] for item in items for uid in (item.uid, *item.sources) if uid in marks]
