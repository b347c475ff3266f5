import itertools
import random

import pytest

from chrome_agent.snapshot.delta import render_delta
from chrome_agent.snapshot.diff import diff
from chrome_agent.snapshot.node import SnapshotNode


def grow(dice, numbers, depth=0):
    n = next(numbers)
    children = tuple(grow(dice, numbers, depth + 1) for _ in range(dice.randrange(5 - depth)))
    return SnapshotNode(f"n{n}", dice.choice(["button", "list", "link"]), f"name {n}", children=children)


def edit(dice, numbers, item, log):
    """A copy with random edits, each written into `log` as the diff should report it."""
    children = []
    for child in item.children:
        if dice.random() < 0.1:
            log += [("removed", each.uid) for each in child.walk()]
        else:
            children.append(edit(dice, numbers, child, log))
    if dice.random() < 0.15:
        children.insert(dice.randint(0, len(children)), new := grow(dice, numbers, 2))
        log += [("added", each.uid) for each in new.walk()]
    renamed = dice.random() < 0.1
    log += [("changed", item.uid)] * renamed
    return SnapshotNode(item.uid, item.role, item.name + "!" * renamed, children=tuple(children))


@pytest.mark.parametrize("seed", range(5))
def test_the_diff_is_the_edits_and_the_delta_fits(seed):
    dice, numbers = random.Random(seed), itertools.count()
    for _ in range(100):
        old, log = grow(dice, numbers), []
        changes = diff(old, edit(dice, numbers, old, log)).changes
        assert sorted((change.kind, change.node.uid) for change in changes) == sorted(log)
        budget = dice.randint(1, 400)
        assert len(render_delta(changes, budget, str)) <= budget
        assert len(render_delta(changes, 0, str).splitlines()) == len(log)


def row(*items):
    return SnapshotNode(
        "n0", "list", children=tuple(SnapshotNode(uid, "button", name) for uid, name in items)
    )


def test_only_what_moved_is_a_move():
    changes = diff(
        row(("n1", "a"), ("n2", "b"), ("n3", "c")), row(("n3", "c"), ("n1", "a"), ("n2", "b"))
    ).changes
    assert [change.line() for change in changes] == ['~ uid=n3 button "c" moved']


def test_a_rebuilt_node_is_no_change():
    found = diff(row(("n1", "a")), row(("n9", "a")))
    assert (found.changes, found.replaced) == ([], 1)
