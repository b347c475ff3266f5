"""Decoding the rows in which the probe sends its own tree of a document, and finding their node ids."""

import asyncio
from contextlib import suppress
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
import orjson

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError, Detached, Session
from chrome_agent.injected.probe import DocumentProbe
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


class _ShadowRoot(msgspec.Struct, gc=False):
    kind: str = msgspec.field(name="shadowRootType", default="")


class _DomNode(msgspec.Struct, gc=False, rename="camel"):
    backend_node_id: int
    children: "tuple[_DomNode, ...]" = ()
    shadow_roots: tuple[_ShadowRoot, ...] = ()
    pseudo_elements: "tuple[_DomNode, ...]" = ()
    pseudo_type: str = ""


class _Described(msgspec.Struct):
    node: _DomNode


class _DescribeResponse(msgspec.Struct):
    result: _Described


_rows_decoder = msgspec.json.Decoder(tuple[list[TreeRow], list[OpenedStretch]])
_description_decoder = msgspec.json.Decoder(_DescribeResponse)
_role_value = cache(AXValue)


class RowReader:
    """Knows the node id for each key that the probe has sent since its tree was begun."""

    def __init__(self, session: Session, probe: DocumentProbe, document_node: int) -> None:
        self._session, self._probe, self._document_node = session, probe, document_node
        self._ids: dict[int, int] = {}
        # A shadow root that the parser made closed is out of the probe's sight.
        self.saw_closed_shadow_root = False

    def id(self, key: int) -> int:
        return self._ids[key] if key > 0 else key - _GENERATED_OFFSET

    async def read(self, update: "results.TreeUpdate") -> tuple[list[TreeRow], list[OpenedStretch]]:
        hosts: dict[int, _DomNode] = {}
        ids = asyncio.ensure_future(self._described_ids(hosts)) if update["nodes"] is None else None
        if ids:
            # Chrome describes the document while the rows are being decoded.
            await asyncio.sleep(0)
        with gc_paused():
            decoded = codec.decode(_rows_decoder, update["rows"].encode())
        self._ids.update(zip(update["keys"], await ids if ids else update["nodes"] or (), strict=True))
        await self._find_pseudo_elements([key for key in update["keys"] if key % _KEY_STEP], hosts)
        return decoded

    async def _find_pseudo_elements(self, keys: list[int], hosts: dict[int, _DomNode]) -> None:
        """Each of these keys has its host's id so far. `hosts` has the hosts that have been described."""
        send = self._session.send_raw
        unknown = {self._ids[key] for key in keys} - hosts.keys()
        for id, call in [(id, send("DOM.describeNode", backendNodeId=id)) for id in unknown]:
            with suppress(CdpError):
                hosts[id] = codec.decode(_description_decoder, await call).result.node
        for key in keys:
            host, kind = hosts.get(self._ids[key]), _PSEUDO_TYPES[key % _KEY_STEP]
            found = [each for each in host.pseudo_elements if each.pseudo_type == kind] if host else []
            self._ids[key] = found[0].backend_node_id if found else -key - _GENERATED_OFFSET

    async def look_for_closed_shadow_roots(self) -> None:
        with suppress(CdpError):
            self._ids_in_order(await self._describe_document(), {})

    def _describe_document(self) -> "asyncio.Future[bytes]":
        return self._session.send_raw("DOM.describeNode", backendNodeId=self._document_node, depth=-1)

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

    async def _described_ids(self, hosts: dict[int, _DomNode]) -> list[int]:
        """The ids of many nodes, from their positions in a description of the whole document."""
        self._probe.mark_tree()
        description = self._describe_document()
        located = self._probe.tree_positions(usable=True)
        in_order: list[int] = []
        try:
            in_order = self._ids_in_order(await description, hosts)
        except Detached:
            raise
        except CdpError:
            # Chrome refuses to describe a document that is nested very deeply.
            pass
        found = await located
        if found["total"] not in (0, len(in_order)):
            found = await self._probe.tree_positions(usable=False)
        others = iter(found["others"])
        return [in_order[at] if at >= 0 else next(others) for at in orjson.loads(found["positions"])]

    @gc_paused()
    def _ids_in_order(self, description: bytes, hosts: dict[int, _DomNode]) -> list[int]:
        ids, stack = [], [codec.decode(_description_decoder, description).result.node]
        while stack:
            node = stack.pop()
            ids.append(node.backend_node_id)
            stack += node.children[::-1]
            if node.pseudo_elements:
                hosts[node.backend_node_id] = node
            if node.shadow_roots and node.shadow_roots[0].kind == "closed":
                self.saw_closed_shadow_root = True
        return ids
