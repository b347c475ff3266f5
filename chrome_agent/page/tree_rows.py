"""Decoding the rows in which the probe sends its own tree of a document, and finding their node ids."""

from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
import orjson

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import Session
from chrome_agent.injected.probe import DocumentProbe
from chrome_agent.page.dom_description import DomDescription, find_pseudo_elements
from chrome_agent.snapshot.ax_tree import AXNode, AXProperty, AXValue, gc_paused

if TYPE_CHECKING:
    from chrome_agent.injected import results

# The probe's negative keys are moved below the negative ids that Chrome gives to generated content.
_GENERATED_OFFSET = 2**32
_NO_VALUE = AXValue()
# What is left of a key after dividing by the step says which pseudo-element it stands for.
_KEY_STEP = 8
_PSEUDO_TYPES = {1: "before", 3: "after"}


class Ask(IntEnum):
    """How much of a row Chrome must be asked for."""

    NOTHING = 0
    NODE = 1
    BRANCH = 2


class TreeRow(msgspec.Struct, array_like=True, gc=False):
    key: int
    role: str
    name: str
    children: tuple[int, ...] = ()
    states: dict[str, Any] | None = None
    ask: int = Ask.NOTHING


class OpenedStretch(msgspec.Struct, array_like=True):
    """A part of the page that the probe had kept to itself, as it was then."""

    key: int
    tops: tuple[int, ...]
    rows: list[TreeRow]


_rows_decoder = msgspec.json.Decoder(tuple[list[TreeRow], list[OpenedStretch]])
_role_value = cache(AXValue)


class RowReader:
    """Knows the node id for each key that the probe has sent since its tree was begun."""

    def __init__(self, session: Session, probe: DocumentProbe) -> None:
        self._session, self._probe = session, probe
        self._ids: dict[int, int] = {}

    def id(self, key: int) -> int:
        return self._ids[key] if key > 0 else key - _GENERATED_OFFSET

    async def read(
        self, update: "results.TreeUpdate", description: DomDescription | None
    ) -> tuple[list[TreeRow], list[OpenedStretch]]:
        """An update that does not list its nodes needs a `description` that was asked for after `mark_tree`."""
        with gc_paused():
            decoded = codec.decode(_rows_decoder, update["rows"].encode())
        ids = update["nodes"]
        if ids is None:
            assert description
            found = update["positions"] or await self._probe.tree_positions(usable=True)
            in_order = await description.ids()
            if found["total"] not in (0, len(in_order)):
                found = await self._probe.tree_positions(usable=False)
            others = iter(found["others"])
            ids = [in_order[at] if at >= 0 else next(others) for at in orjson.loads(found["positions"])]
        new_keys: list[int] = orjson.loads(update["keys"])
        self._ids.update(zip(new_keys, ids, strict=True))
        # A pseudo-element's key has its host's id so far.
        if keys := [key for key in new_keys if key % _KEY_STEP]:
            known = description.pseudo_elements if description else {}
            hosts = {self._ids[key] for key in keys} - known.keys()
            known |= await find_pseudo_elements(self._session, hosts)
            for key in keys:
                id = known.get(self._ids[key], {}).get(_PSEUDO_TYPES[key % _KEY_STEP])
                self._ids[key] = id or -key - _GENERATED_OFFSET
        return decoded

    def node(self, row: TreeRow) -> AXNode:
        ids, states = self._ids, row.states
        value = states.pop("value", None) if states else None
        return AXNode(
            ids[row.key] if row.key > 0 else row.key - _GENERATED_OFFSET,
            row.role == "none",
            _role_value(row.role),
            AXValue(row.name) if row.name else _NO_VALUE,
            _NO_VALUE if value is None else AXValue(value),
            tuple([AXProperty(name, AXValue(state)) for name, state in states.items()]) if states else (),
            row.children
            and tuple([ids[key] if key > 0 else key - _GENERATED_OFFSET for key in row.children]),
        )
