"""From the nodes of Chrome's accessibility tree to the lines of a snapshot. Only changed branches are rebuilt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.ax_tree import AXTree, AXValue, gc_paused
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.snapshot.shaping import (
    Piece,
    ShapingContext,
    TextRun,
    as_lines,
    as_text,
    flags_of,
    shape_node,
)
from chrome_agent.snapshot.uids import UidNamespace

_HIDDEN_CHARACTER = "\u2022"
# A little over the 512 levels at which Chrome's parser stops nesting, so only a page that a script built is cut.
_MAX_DEPTH = 520
_CUT_NOTE = (
    f"The snapshot stops here, since the page is nested more than {_MAX_DEPTH} deep. Use text or a selector."
)


class _PartialSnapshot(SnapshotNode, kw_only=True):
    """The root of a snapshot that has stand-ins, with a copy of what it was built from."""

    source: tuple[ShapingContext, UidNamespace]


def with_opened_stretches(root: SnapshotNode) -> SnapshotNode | None:
    """An earlier snapshot with the stretches that have been read since, so that it compares with a later one.

    None if what one of them held is not known.
    """
    if not isinstance(root, _PartialSnapshot):
        return root
    context, uids = root.source
    earlier = context.tree
    if earlier.deferred.isdisjoint(earlier.opened):
        return root
    tree = AXTree()
    tree.root, tree.nodes, tree.opened = earlier.root, dict(earlier.nodes), earlier.opened
    tree.deferred = earlier.deferred - earlier.opened.keys()
    for id in earlier.deferred - tree.deferred:
        if (nodes := earlier.opened[id]) is None:
            return None
        tree.nodes |= nodes
    return SnapshotBuilder(tree, replace(context, tree=tree)).build(uids, context.frames)


class SnapshotBuilder:
    def __init__(self, tree: AXTree, context: ShapingContext | None = None) -> None:
        self._tree = tree
        self._context = context or ShapingContext(tree)
        self.root: SnapshotNode | None = None
        self._built: dict[int, Sequence[Piece]] = {}
        # Node -> the child after which text from outside the tree goes (None: first) -> that text.
        self._hidden_text: dict[int, dict[int | None, list[Piece]]] = {}

    def apply_probe_data(self, drained: Mapping[str, Any]) -> None:
        """Merge in what the tree lacks: what is clickable, what is secret, and how editors are formatted."""
        touched = self._tree.touched
        clickable = {} if drained["whole"] else dict(self._context.clickable)
        clickable.update(drained["clickable"])
        for id in drained["plain"]:
            clickable.pop(id, None)
        for id, text in clickable.items() ^ self._context.clickable.items():
            touched.update((id, text or id))
        self._context.clickable = clickable
        self._context.stand_ins = {text: id for id, text in clickable.items() if text}
        fingerprints = dict(zip(drained["secret_fields"], map(hash, drained["secrets"]), strict=True))
        touched.update(id for id, _ in fingerprints.items() ^ self._context.fingerprints.items())
        self._context.fingerprints = fingerprints
        formatting = dict(drained["formatting"])
        touched.update(id for id, _ in formatting.items() ^ self._context.formatting.items())
        self._context.formatting = formatting
        # A single character cannot be redacted as text, so it is taken out of the tree itself.
        for id in drained["secret_characters"]:
            if (node := self._tree.nodes.get(id)) and node.name.value != _HIDDEN_CHARACTER:
                node.name = AXValue(_HIDDEN_CHARACTER)
                touched.add(id)

    def node_for(self, node: int, uids: UidNamespace) -> SnapshotNode | None:
        """The line that a node had in the last snapshot."""
        uid = uids.uid(node)
        return next(
            (p for p in self._built.get(node, ()) if isinstance(p, SnapshotNode) and p.uid == uid), None
        )

    def branch(self, node: int) -> list[SnapshotNode]:
        """The lines that a node produced in the last snapshot: its own, or those inside it."""
        return as_lines(list(self._built.get(node, ())))

    def raw_tree(
        self, root_id: int, uids: UidNamespace, inner: Callable[[int], SnapshotNode | None]
    ) -> SnapshotNode:
        """Every node under `root_id`, unfiltered. `inner` gives the same for the frame that a node holds."""
        nodes = self._tree.nodes
        order = [root_id]
        for id in order:
            order += [
                child
                for child in nodes[id].children
                if child in nodes and id not in self._context.fingerprints
            ]
        built: dict[int, SnapshotNode] = {}
        for id in reversed(order):
            node = nodes[id]
            role, properties = (
                node.role.value or "none",
                {each.name: each.value.value for each in node.properties},
            )
            value = "" if node.value.value is None else as_text(node.value.value)
            host = id
            while host < 0:
                host = self._tree.parents[host]
            children = [built[child] for child in node.children if child in built]
            built[id] = SnapshotNode(
                uids.uid(host),
                role,
                node.name.value or "",
                value and REDACTED if id in self._context.fingerprints else value,
                flags_of(role, properties, id in self._context.clickable)
                + (("ignored",) if node.ignored else ()),
                tuple(filter(None, [*children, inner(id) if id in self._context.frames else None])),
                focused=bool(properties.get("focused")) and role != "RootWebArea",
                url=properties.get("url", ""),
            )
        return built[root_id]

    def build(self, uids: UidNamespace, frames: dict[int, SnapshotNode | None]) -> SnapshotNode:
        """`frames`: for each iframe element, its document's tree, or None if that cannot be read."""
        self._tree.touched.update(self._hidden_text)
        self._hidden_text = {}
        with gc_paused():
            self.root = self._build(uids, frames)
        if self._tree.deferred:
            copy = AXTree()
            copy.nodes, copy.deferred = dict(self._tree.nodes), set(self._tree.deferred)
            copy.root, copy.opened = self._tree.root, self._tree.opened
            source = replace(self._context, tree=copy), uids
            self.root = _PartialSnapshot(*msgspec.structs.astuple(self.root), source=source)
        return self.root

    def with_hidden_text(self, uids: UidNamespace, blocks: Sequence[Mapping[str, Any]]) -> SnapshotNode:
        """The tree just built, with the visible text that the probe found outside it. `root` is unchanged."""
        nodes, parents = self._tree.nodes, self._tree.parents
        for block in blocks:
            host = next((id for id in block["above"] if id in nodes), self._tree.root)
            after = next((id for id in block["after"] if id in nodes), None)
            while after is not None and parents.get(after) != host:
                after = parents.get(after)
            # Chrome disregards aria-hidden around the focused element.
            self._hidden_text.setdefault(host, {}).setdefault(after, []).extend(
                run and TextRun(run[1], uids.uid(run[0]))
                for run in block["runs"]
                if not (run and run[0] in nodes and not nodes[run[0]].ignored)
            )
        self._tree.touched.update(self._hidden_text)
        return self._build(uids, self._context.frames)

    def _build(self, uids: UidNamespace, frames: dict[int, SnapshotNode | None]) -> SnapshotNode:
        tree, built = self._tree, self._built
        for id in frames.keys() | self._context.frames.keys():
            if frames.get(id, id) is not self._context.frames.get(id, id):
                tree.touched.add(id)
        self._context.frames = frames
        seen: set[int] = set()
        for start in tree.touched:
            ancestor: int | None = start
            while ancestor is not None and ancestor not in seen:
                seen.add(ancestor)
                built.pop(ancestor, None)
                ancestor = tree.parents.get(ancestor)
        tree.touched.clear()

        nodes, context, uid_of = tree.nodes, self._context, uids.uid
        # Generated content has no DOM node, so it takes the uid of its host element.
        stack = [(tree.root, tree.root, 0, False)]
        entered = set()
        while stack:
            id, host, depth, children_built = stack.pop()
            node = nodes[id]
            if depth > _MAX_DEPTH or node.role.value == "cut":
                built[id] = (SnapshotNode(uids.uid(host), "cut", _CUT_NOTE),)
            elif children_built:
                pieces: list[Piece] = []
                for child in node.children:
                    pieces += built.get(child, ())
                if hidden_text := self._hidden_text.get(id):
                    pieces = list(hidden_text.get(None, ()))
                    for child in node.children:
                        pieces += [*built.get(child, ()), *hidden_text.get(child, ())]
                built[id] = shape_node(node, uid_of(host), pieces, context, uids)
            elif id not in built and id not in entered:
                entered.add(id)
                stack.append((id, host, depth, True))
                for child in node.children:
                    if child in built or not (child_node := nodes.get(child)):
                        continue
                    # A fast path, since half of all nodes are plain text.
                    if (
                        child_node.role.value == "StaticText"
                        and child > 0
                        and not (child_node.ignored or child in context.stand_ins)
                    ):
                        built[child] = (TextRun(child_node.name.value or "", uid_of(child)),)
                    else:
                        stack.append((child, child if child > 0 else host, depth + 1, False))
        return next(piece for piece in built[tree.root] if isinstance(piece, SnapshotNode))
