"""A copy of one document's accessibility tree, kept equal to Chrome's by re-reading what may have changed."""

import asyncio
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError, Detached, Session
from chrome_agent.snapshot.ax_tree import AXNode, AXTree, gc_paused

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Past this many unknown branches at once, a full read is cheaper.
_FETCH_LIMIT = 400
# Roles whose name and value do not depend on their content.
_CONTAINER_ROLES = ("none", "generic", "main", "article", "list", "region", "form", "dialog", "LabelText")


class _AXNodeList(msgspec.Struct):
    nodes: list[AXNode]


class _AXResponse(msgspec.Struct):
    result: _AXNodeList


_decoder = msgspec.json.Decoder(_AXResponse, strict=False)


@gc_paused()
def _decode(message: bytes) -> list[AXNode]:
    result = []
    for node in codec.decode(_decoder, message).result.nodes:
        role = node.role.value
        # Line boxes change with every reflow and say nothing that their text does not.
        if role != "InlineTextBox":
            if role in ("StaticText", "LineBreak"):
                node.children = ()
            result.append(node)
    return result


def _is_plain_container(node: AXNode) -> bool:
    return node.role.value in _CONTAINER_ROLES and not any(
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
        # False from asking the probe what changed until that has been read, so a cancelled read forces a full one.
        self.in_sync = False
        self._failed_ids: set[int] = set()
        self.enabled = False
        # Counts the batches of calls made.
        self.rounds = 0

    async def read_changes(
        self, part: "results.ChangedPart", heading: list[str], after_first_batch: Callable[[], object] | None
    ) -> None:
        """Read the nodes that the probe named. `heading` is the document's title and URL.

        `after_first_batch` is called once the first batch of calls, usually the only one, has been sent.
        """
        heading_changed, self._heading = heading != self._heading, heading
        if not await self._patch(part, heading_changed, after_first_batch):
            await self.read_all(heading)

    async def read_all(self, heading: list[str]) -> None:
        self._heading = heading
        self.rounds += 1
        self._enable()
        self.replace(
            _decode(await self._session.send_raw("Accessibility.getFullAXTree", frameId=self._frame))
        )

    def _enable(self) -> None:
        if not self.enabled:
            self.enabled = True
            self._session.send("Accessibility.enable")

    def replace(self, nodes: list[AXNode]) -> None:
        """Start again from a whole tree, whose root comes first."""
        self.opened.update(dict.fromkeys(self.deferred))
        self.deferred = set()
        old, self.nodes = self.nodes, {node.id: node for node in nodes}
        self.root = nodes[0].id
        self.parents = {child: node.id for node in nodes for child in node.children}
        if old:
            self.touched.update(id for id, node in self.nodes.items() if old.get(id) != node)
            self.touched.update(old.keys() - self.nodes.keys())

    async def _patch(
        self,
        part: "results.ChangedPart",
        heading_changed: bool,
        after_first_batch: Callable[[], object] | None,
    ) -> bool:
        self._failed_ids.clear()
        parent_ids = set(part["families"])
        parent_ids.update(self._select_popups(parent_ids))
        # Containers above the change are left alone, unless it turns out to have altered their children.
        skipped = {id for id in part["above"] if id not in self.nodes or _is_plain_container(self.nodes[id])}
        skipped |= set() if heading_changed else {self.root}
        to_fetch = {self.root, *part["nodes"], *part["above"], *parent_ids} - skipped
        # A node that comes with its parent's children need not be asked for by itself.
        fresh = await self.fetch(
            [id for id in to_fetch if self.parents.get(id) not in parent_ids], parent_ids, after_first_batch
        )
        if not all(self._is_unignored_with_same_role(id, fresh) for id in part["tops"]):
            fresh |= await self.fetch(skipped, ())
        children_fetched = set(parent_ids)
        orphans: list[int] = []
        to_store = [id for id in fresh if id in self.nodes]
        while to_store:
            incomplete = []
            while to_store:
                node = fresh.pop(to_store.pop(), None)
                if node is None:
                    continue
                old = self.nodes.get(node.id)
                if node != old:
                    self.store(node, old, orphans)
                # A new role can change what the descendants are, as when a table becomes a layout.
                role_changed = old is None or old.role != node.role or old.ignored != node.ignored
                needed = [id for id in node.children if role_changed or id not in self.nodes]
                to_store += [id for id in needed if id in fresh]
                if node.id not in children_fetched and any(id not in fresh for id in needed):
                    incomplete.append(node)
            if len(children_fetched) + len(incomplete) > len(parent_ids) + _FETCH_LIMIT:
                return False
            if incomplete:
                children_fetched.update(node.id for node in incomplete)
                fresh.update(await self.fetch((), [node.id for node in incomplete]))
                to_store = [id for node in incomplete for id in node.children]
        self.discard(orphans)
        # A fetch may fail for a removed node. If a failed node is still in the tree, the patch is incomplete.
        return self._failed_ids.isdisjoint(self.nodes)

    def _select_popups(self, elements: Iterable[int]) -> Iterator[int]:
        """The options of a <select> are under a node internal to Chrome, which the probe cannot name."""
        stack = [id for id in elements if id in self.nodes and self.nodes[id].role.value == "combobox"]
        while stack:
            node = self.nodes.get(stack.pop())
            if node and node.role.value == "MenuListPopup":
                yield node.id
            elif node:
                stack += node.children

    def _is_unignored_with_same_role(self, id: int, fresh: dict[int, AXNode]) -> bool:
        old, new = self.nodes.get(id), fresh.get(id)
        return (
            old is not None
            and new is not None
            and not old.ignored
            and not new.ignored
            and old.role == new.role
        )

    async def fetch(
        self,
        node_ids: Collection[int],
        parent_ids: Collection[int],
        after_first_batch: Callable[[], object] | None = None,
    ) -> dict[int, AXNode]:
        self.rounds += 1
        self._enable()
        send = self._session.send_raw
        calls = [
            *(
                send("Accessibility.getPartialAXTree", backendNodeId=id, fetchRelatives=False)
                for id in node_ids
            ),
            *(send("Accessibility.getChildAXNodes", id=str(id), frameId=self._frame) for id in parent_ids),
        ]
        if after_first_batch:
            after_first_batch()
        found = {}
        answers = await asyncio.gather(*calls, return_exceptions=True)
        for id, answer in zip([*node_ids, *parent_ids], answers, strict=True):
            if isinstance(answer, bytes):
                found.update({node.id: node for node in _decode(answer)})
            elif isinstance(answer, Detached) or not isinstance(answer, CdpError):
                raise answer
            else:
                self._failed_ids.add(id)
        return found

    def store(self, node: AXNode, old: AXNode | None, orphans: list[int]) -> None:
        self.nodes[node.id] = node
        self.touched.add(node.id)
        if old is None or old.children != node.children:
            for child in set(old.children).difference(node.children) if old else ():
                if self.parents.get(child) == node.id:
                    del self.parents[child]
                    orphans.append(child)
            self.parents.update(dict.fromkeys(node.children, node.id))

    def discard(self, orphans: list[int]) -> None:
        while orphans:
            id = orphans.pop()
            if id not in self.parents and (node := self.nodes.pop(id, None)):
                self.touched.add(id)
                for child in node.children:
                    if self.parents.get(child) == id:
                        del self.parents[child]
                        orphans.append(child)
