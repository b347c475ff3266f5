"""A copy of one document's accessibility tree, kept equal to Chrome's by re-reading what may have changed."""

import asyncio
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError, Detached, Session
from chrome_agent.snapshot.ax_tree import AXNode, AXTree, unswept

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Past this many unknown branches at once, a full read is cheaper.
_FETCH_LIMIT = 400
# Roles that take nothing from their content.
_CONTAINERS = ("none", "generic", "main", "article", "list", "region", "form", "dialog", "LabelText")


class _AXNodeList(msgspec.Struct):
    nodes: list[AXNode]


class _AXResponse(msgspec.Struct):
    result: _AXNodeList


_decoder = msgspec.json.Decoder(_AXResponse, strict=False)


@unswept()
def _decode(message: bytes) -> list[AXNode]:
    try:
        nodes = _decoder.decode(message).result.nodes
    except (msgspec.DecodeError, UnicodeDecodeError):
        nodes = _decoder.decode(codec.repair(message)).result.nodes
    kept = []
    for node in nodes:
        role = node.role.value
        # Line boxes change with every reflow and say nothing that their text does not.
        if role != "InlineTextBox":
            if role in ("StaticText", "LineBreak"):
                node.children = ()
            kept.append(node)
    return kept


def _only_contains(node: AXNode) -> bool:
    return node.role.value in _CONTAINERS and not any(
        each.name in ("editable", "focusable") for each in node.properties
    )


class AXMirror(AXTree):
    def __init__(self, session: Session, frame: str) -> None:
        super().__init__()
        self._session = session
        self._frame = frame
        # The probe keeps its record of changes for one reader at a time.
        self.reader = os.urandom(6).hex()
        self._heading: object = None
        # False from asking the probe what changed until that has been read, so a cancelled read is made up for.
        self.in_sync = False
        self._refused: set[int] = set()
        # Counts the batches of calls made.
        self.rounds = 0

    async def read_changes(
        self, part: "results.ChangedPart", heading: list[str], after_first_batch: Callable[[], object] | None
    ) -> None:
        """Read the nodes that the probe named. `heading` is the document's title and URL.

        `behind` is called once the first batch of calls, usually the only one, has been written.
        """
        retitled, self._heading = heading != self._heading, heading
        if not await self._patch(part, retitled, after_first_batch):
            await self.read_all(heading)

    async def read_all(self, heading: list[str]) -> None:
        self._heading = heading
        self.rounds += 1
        self._session.send("Accessibility.enable")
        nodes = _decode(await self._session.send_raw("Accessibility.getFullAXTree", frameId=self._frame))
        old, self.nodes = self.nodes, {node.id: node for node in nodes}
        self.root = nodes[0].id
        self.parents = {child: node.id for node in nodes for child in node.children}
        if old:
            self.touched.update(id for id, node in self.nodes.items() if old.get(id) != node)
            self.touched.update(old.keys() - self.nodes.keys())

    async def _patch(
        self, part: "results.ChangedPart", retitled: bool, after_first_batch: Callable[[], object] | None
    ) -> bool:
        self._refused.clear()
        heads = set(part["families"])
        heads.update(self._popups(heads))
        # Containers above the change are left alone, unless it turns out to have altered their children.
        spared = {id for id in part["above"] if id not in self.nodes or _only_contains(self.nodes[id])}
        spared |= set() if retitled else {self.root}
        asked = {self.root, *part["nodes"], *part["above"], *heads} - spared
        # A node that comes with its parent's children need not be asked for by itself.
        fresh = await self._fetch(
            [id for id in asked if self.parents.get(id) not in heads], heads, after_first_batch
        )
        if not all(self._holds_its_place(id, fresh) for id in part["tops"]):
            fresh |= await self._fetch(spared, ())
        listed = set(heads)
        orphans: list[int] = []
        entering = [id for id in fresh if id in self.nodes]
        while entering:
            incomplete = []
            while entering:
                node = fresh.pop(entering.pop(), None)
                if node is None:
                    continue
                old = self.nodes.get(node.id)
                if node != old:
                    self._store(node, old, orphans)
                # A new role can change what the descendants are, as when a table becomes a layout.
                recast = old is None or old.role != node.role or old.ignored != node.ignored
                wanted = [id for id in node.children if recast or id not in self.nodes]
                entering += [id for id in wanted if id in fresh]
                if node.id not in listed and any(id not in fresh for id in wanted):
                    incomplete.append(node)
            if len(listed) + len(incomplete) > len(heads) + _FETCH_LIMIT:
                return False
            if incomplete:
                listed.update(node.id for node in incomplete)
                fresh.update(await self._fetch((), [node.id for node in incomplete]))
                entering = [id for node in incomplete for id in node.children]
        self._discard(orphans)
        # Chrome may refuse a node that has gone. One that is still here has not been read.
        return self._refused.isdisjoint(self.nodes)

    def _popups(self, elements: Iterable[int]) -> Iterator[int]:
        """The options of a <select> hang on a node that is Chrome's own, which the probe cannot name."""
        stack = [id for id in elements if id in self.nodes and self.nodes[id].role.value == "combobox"]
        while stack:
            node = self.nodes.get(stack.pop())
            if node and node.role.value == "MenuListPopup":
                yield node.id
            elif node:
                stack += node.children

    def _holds_its_place(self, id: int, fresh: dict[int, AXNode]) -> bool:
        old, new = self.nodes.get(id), fresh.get(id)
        return (
            old is not None
            and new is not None
            and not old.ignored
            and not new.ignored
            and old.role == new.role
        )

    async def _fetch(
        self,
        alone: Collection[int],
        families: Collection[int],
        after_first_batch: Callable[[], object] | None = None,
    ) -> dict[int, AXNode]:
        self.rounds += 1
        send = self._session.send_raw
        calls = [
            *(send("Accessibility.getPartialAXTree", backendNodeId=id, fetchRelatives=False) for id in alone),
            *(send("Accessibility.getChildAXNodes", id=str(id), frameId=self._frame) for id in families),
        ]
        if after_first_batch:
            after_first_batch()
        found = {}
        answers = await asyncio.gather(*calls, return_exceptions=True)
        for id, answer in zip([*alone, *families], answers, strict=True):
            if isinstance(answer, bytes):
                found.update({node.id: node for node in _decode(answer)})
            elif isinstance(answer, Detached) or not isinstance(answer, CdpError):
                raise answer
            else:
                self._refused.add(id)
        return found

    def _store(self, node: AXNode, old: AXNode | None, orphans: list[int]) -> None:
        self.nodes[node.id] = node
        self.touched.add(node.id)
        if old is None or old.children != node.children:
            for child in set(old.children).difference(node.children) if old else ():
                if self.parents.get(child) == node.id:
                    del self.parents[child]
                    orphans.append(child)
            self.parents.update(dict.fromkeys(node.children, node.id))

    def _discard(self, orphans: list[int]) -> None:
        while orphans:
            id = orphans.pop()
            if id not in self.parents and (node := self.nodes.pop(id, None)):
                self.touched.add(id)
                for child in node.children:
                    if self.parents.get(child) == id:
                        del self.parents[child]
                        orphans.append(child)
