"""Chrome's accessibility tree, as plain data."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec


class AXValue(msgspec.Struct, gc=False):
    value: Any = None


class AXProperty(msgspec.Struct, gc=False):
    name: str
    value: AXValue


_NO_VALUE = AXValue()
# The role of a stand-in for a stretch of the page.
DEFERRED_ROLE = "deferred"
# The role of a node whose children count as its parent's.
TRANSPARENT_ROLE = "transparent"


class AXNode(msgspec.Struct, gc=False):
    """An Accessibility.AXNode. A DOM node's id is its backend id; generated content has a negative one."""

    id: int = msgspec.field(name="nodeId")
    ignored: bool = False
    role: AXValue = msgspec.field(default_factory=lambda: _NO_VALUE)
    name: AXValue = msgspec.field(default_factory=lambda: _NO_VALUE)
    value: AXValue = msgspec.field(default_factory=lambda: _NO_VALUE)
    properties: tuple[AXProperty, ...] = ()
    children: tuple[int, ...] = msgspec.field(name="childIds", default=())


@contextmanager
def gc_paused() -> Iterator[None]:
    """Building a tree leaves no garbage, but its many allocations would trigger the collector repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class AXTree:
    """One document's nodes by id. `page/mirror.py` keeps it equal to Chrome's."""

    def __init__(self) -> None:
        self.nodes: dict[int, AXNode] = {}
        self.parents: dict[int, int] = {}
        self.root = 0
        # Nodes that changed or were removed since the snapshot was last built.
        self.touched: set[int] = set()
        # The nodes that stand in for stretches of a long page that have not been read.
        self.deferred: set[int] = set()
        # For each former stand-in, the nodes that its stretch held until then. None if that was never learned.
        self.opened: dict[int, dict[int, AXNode] | None] = {}
