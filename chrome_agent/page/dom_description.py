"""The ids of all of a document's nodes, in order. No way of learning many ids costs less for each."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.snapshot.ax_tree import gc_paused

# For each host, the ids of its pseudo-elements by their type, such as "before".
PseudoElements = dict[int, dict[str, int]]


class _DomNode(msgspec.Struct, gc=False, rename="camel"):
    backend_node_id: int
    children: "tuple[_DomNode, ...]" = ()
    shadow_roots: "tuple[_DomNode, ...]" = ()
    shadow_root_type: str = ""
    pseudo_elements: "tuple[_DomNode, ...]" = ()
    pseudo_type: str = ""

    def pseudo_ids(self) -> dict[str, int]:
        return {each.pseudo_type: each.backend_node_id for each in self.pseudo_elements}


class _Described(msgspec.Struct):
    node: _DomNode


class _DescribeResponse(msgspec.Struct):
    result: _Described


_decoder = msgspec.json.Decoder(_DescribeResponse)


class DomDescription:
    """Asked for at once, and decoded as it arrives, while the page goes on with later calls."""

    def __init__(self, session: Session, document_node: int) -> None:
        self.pseudo_elements: PseudoElements = {}
        self.has_closed_shadow_root = False
        answer = session.send_raw("DOM.describeNode", backendNodeId=document_node, depth=-1)
        self._ids = asyncio.ensure_future(self._read(answer))

    async def ids(self) -> list[int]:
        """Empty if Chrome refused, as it does for a document that is nested very deeply."""
        return await self._ids

    async def _read(self, answer: "asyncio.Future[bytes]") -> list[int]:
        try:
            message = await answer
        except (CdpError, Failure):
            return []
        with gc_paused():
            ids, stack = [], [codec.decode(_decoder, message).result.node]
            while stack:
                node = stack.pop()
                ids.append(node.backend_node_id)
                if node.children:
                    stack += node.children[::-1]
                if node.pseudo_elements:
                    self.pseudo_elements[node.backend_node_id] = node.pseudo_ids()
                if node.shadow_roots and node.shadow_roots[0].shadow_root_type == "closed":
                    self.has_closed_shadow_root = True
        return ids


async def find_pseudo_elements(session: Session, hosts: Iterable[int]) -> PseudoElements:
    found = {}
    for host, answer in [(id, session.send_raw("DOM.describeNode", backendNodeId=id)) for id in hosts]:
        # The host may have been removed since.
        with suppress(CdpError):
            found[host] = codec.decode(_decoder, await answer).result.node.pseudo_ids()
    return found
