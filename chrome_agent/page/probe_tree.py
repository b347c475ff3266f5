"""Keeping a document's mirror from the tree that the probe works out. Chrome is asked about what it cannot."""

from typing import TYPE_CHECKING

import msgspec

from chrome_agent.cdp.connection import Session
from chrome_agent.injected.probe import DocumentProbe
from chrome_agent.page.dom_description import DomDescription
from chrome_agent.page.mirror import AXMirror
from chrome_agent.page.tree_rows import Ask, OpenedStretch, RowReader, TreeRow
from chrome_agent.snapshot.ax_tree import DEFERRED_ROLE, TRANSPARENT_ROLE, AXNode, AXValue, gc_paused

if TYPE_CHECKING:
    from chrome_agent.injected import results


class ProbeTree:
    def __init__(self, mirror: AXMirror, session: Session, probe: DocumentProbe) -> None:
        self._mirror, self._session, self._probe = mirror, session, probe
        # The version of the probe's tree that the mirror holds. 0 while it holds Chrome's.
        self.version = 0
        self._rows: RowReader | None = None
        self._description: DomDescription | None = None

    def describe_document(self, document_node: int) -> None:
        """Ask for the ids of all nodes. Ahead of a first drain, their way here overlaps the probe's walk."""
        self._probe.mark_tree()
        self._description = DomDescription(self._session, document_node)

    def hand_over_to_chrome(self) -> None:
        self.version, self._rows, self._description = 0, None, None

    def is_at(self, update: "results.TreeUpdate | None") -> bool:
        """Whether that was the last update to be applied."""
        return update is not None and update["version"] == self.version

    async def apply(self, update: "results.TreeUpdate", document_node: int) -> bool:
        """False if the update cannot be used. The probe has then been told what to send at the next drain."""
        mirror, is_new = self._mirror, not update["base"]
        if is_new:
            self._rows = RowReader(self._session, self._probe)
        if not self._rows or update["base"] not in (0, self.version):
            self._probe.wish_tree({"restart": True})
            return False
        self.version = 0
        if update["nodes"] is None and not (update["positions"] and self._description):
            update["positions"] = None
            self.describe_document(document_node)
        description, self._description = self._description, None
        rows, opened = await self._rows.read(update, description)
        # A closed shadow root is out of the probe's sight if the parser made it, and the description does not say.
        if description and description.has_closed_shadow_root:
            self._probe.wish_tree({"restart": True, "chrome": True})
            return False
        with gc_paused():
            orphans = [id for stretch in opened for id in self._open(stretch, self._rows)]
            nodes = {node.id: node for node in map(self._rows.node, rows)}
        if asked := [row for row in rows if row.ask]:
            await self._ask_chrome(asked, nodes, self._rows)
        if is_new:
            mirror.replace(list(nodes.values()))
            mirror.deferred = {self._rows.id(row.key) for row in rows if row.role == DEFERRED_ROLE}
        else:
            for node in nodes.values():
                if node != (old := mirror.nodes.get(node.id)):
                    mirror.store(node, old, orphans)
            mirror.discard(orphans)
        self.version = 0 if update["root"] is None else update["version"]
        return True

    def _open(self, stretch: OpenedStretch, reader: RowReader) -> tuple[int, ...]:
        """Put a stretch in the mirror as it was. Returns its top nodes, which have no parent yet."""
        mirror, stand_in = self._mirror, reader.id(stretch.key)
        tops = tuple(map(reader.id, stretch.tops))
        nodes = {node.id: node for node in map(reader.node, stretch.rows)}
        for node in nodes.values():
            mirror.store(node, None, [])
        mirror.deferred.discard(stand_in)
        mirror.opened[stand_in] = nodes | {
            stand_in: AXNode(stand_in, role=AXValue(TRANSPARENT_ROLE), children=tops)
        }
        return tops

    async def _ask_chrome(self, asked: list[TreeRow], nodes: dict[int, AXNode], reader: RowReader) -> None:
        """Put Chrome's answers in place of the rows that asked for them."""
        branches = {reader.id(row.key) for row in asked if row.ask == Ask.BRANCH}
        ids = [reader.id(row.key) for row in asked]
        answers = await self._mirror.fetch(ids, branches)
        for id, row in zip(ids, asked, strict=True):
            # There is no answer for an element that has been removed since, which the next drain will report.
            answer = answers.get(id) or AXNode(id, ignored=True)
            if answer.ignored and row.role == "presentation":
                # Chrome leaves such an element out, so it does not part the text around it.
                answer = AXNode(id, role=AXValue(TRANSPARENT_ROLE))
            nodes[id] = (
                answer if id in branches else msgspec.structs.replace(answer, children=nodes[id].children)
            )
        level, expanded = [nodes[id] for id in branches], set(branches)
        while level:
            incomplete = [
                node.id
                for node in level
                if node.id not in expanded and any(child not in answers for child in node.children)
            ]
            if incomplete:
                expanded.update(incomplete)
                answers |= await self._mirror.fetch((), incomplete)
            level = [answers[child] for node in level for child in node.children if child in answers]
            nodes.update((node.id, node) for node in level)
