"""From the nodes of Chrome's accessibility tree to the lines of a snapshot. Only branches that changed are built again."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.ax_tree import AXTree, unswept
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.snapshot.shaping import Piece, ShapingContext, TextRun, as_lines, as_text, flags_of, shape
from chrome_agent.snapshot.uids import UidNamespace


class SnapshotBuilder:
    def __init__(self, tree: AXTree) -> None:
        self._tree = tree
        self._context = ShapingContext(tree)
        self.root: SnapshotNode | None = None
        self._built: dict[int, Sequence[Piece]] = {}
        # Node -> the child after which text from outside the tree goes (None: first) -> that text.
        self._hidden_text: dict[int, dict[int | None, list[Piece]]] = {}

    def apply_probe_data(self, drained: Mapping[str, Any]) -> None:
        """Take in what the probe knows and the tree does not."""
        touched = self._tree.touched
        clickable = {} if drained["part"] is None else dict(self._context.clickable)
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

    def node_for(self, node: int, space: UidNamespace) -> SnapshotNode | None:
        """The line that a node had when the view was last built."""
        uid = space.uid(node)
        return next(
            (p for p in self._built.get(node, ()) if isinstance(p, SnapshotNode) and p.uid == uid), None
        )

    def branch(self, node: int) -> list[SnapshotNode]:
        """The lines that a node gave when the view was last built: its own, or those inside it."""
        return as_lines(list(self._built.get(node, ())))

    def raw_tree(
        self, top: int, space: UidNamespace, inner: Callable[[int], SnapshotNode | None]
    ) -> SnapshotNode:
        """Every node under `top` as Chrome has it. `inner` gives the same for the frame that a node holds."""
        nodes = self._tree.nodes
        order = [top]
        for id in order:
            order += [
                child
                for child in nodes[id].children
                if child in nodes and id not in self._context.fingerprints
            ]
        items: dict[int, SnapshotNode] = {}
        for id in reversed(order):
            node = nodes[id]
            role, facts = node.role.value or "none", {each.name: each.value.value for each in node.properties}
            value = "" if node.value.value is None else as_text(node.value.value)
            host = id
            while host < 0:
                host = self._tree.parents[host]
            below = [items[child] for child in node.children if child in items]
            items[id] = SnapshotNode(
                space.uid(host),
                role,
                node.name.value or "",
                value and REDACTED if id in self._context.fingerprints else value,
                flags_of(role, facts, id in self._context.clickable) + (("ignored",) if node.ignored else ()),
                tuple(filter(None, [*below, inner(id) if id in self._context.frames else None])),
                focused=bool(facts.get("focused")) and role != "RootWebArea",
                url=facts.get("url", ""),
            )
        return items[top]

    def build(self, space: UidNamespace, frames: dict[int, SnapshotNode | None]) -> SnapshotNode:
        """`frames`: for each iframe element, its document's tree, or None if that cannot be read."""
        self._tree.touched.update(self._hidden_text)
        self._hidden_text = {}
        with unswept():
            self.root = self._build(space, frames)
        return self.root

    def with_hidden_text(self, space: UidNamespace, blocks: Sequence[Mapping[str, Any]]) -> SnapshotNode:
        """The tree just built, with the visible text that the probe found outside it. `root` stays without."""
        nodes, parents = self._tree.nodes, self._tree.parents
        for block in blocks:
            host = next((id for id in block["above"] if id in nodes), self._tree.root)
            after = next((id for id in block["after"] if id in nodes), None)
            while after is not None and parents.get(after) != host:
                after = parents.get(after)
            # Chrome disregards aria-hidden around the focused element.
            self._hidden_text.setdefault(host, {}).setdefault(after, []).extend(
                run and TextRun(run[1], space.uid(run[0]))
                for run in block["runs"]
                if not (run and run[0] in nodes and not nodes[run[0]].ignored)
            )
        self._tree.touched.update(self._hidden_text)
        return self._build(space, self._context.frames)

    def _build(self, space: UidNamespace, frames: dict[int, SnapshotNode | None]) -> SnapshotNode:
        tree, built = self._tree, self._built
        for id in frames.keys() | self._context.frames.keys():
            if frames.get(id, id) is not self._context.frames.get(id, id):
                tree.touched.add(id)
        self._context.frames = frames
        seen: set[int] = set()
        for start in tree.touched:
            above: int | None = start
            while above is not None and above not in seen:
                seen.add(above)
                built.pop(above, None)
                above = tree.parents.get(above)
        tree.touched.clear()

        nodes = tree.nodes
        # Generated content has no node of its own, and is known by the element that it hangs on.
        stack = [(tree.root, tree.root, False)]
        entered = set()
        while stack:
            id, host, ready = stack.pop()
            node = nodes[id]
            if ready:
                pieces = [piece for child in node.children for piece in built.get(child, ())]
                if extra := self._hidden_text.get(id):
                    pieces = list(extra.get(None, ()))
                    for child in node.children:
                        pieces += [*built.get(child, ()), *extra.get(child, ())]
                built[id] = shape(node, space.uid(host), pieces, self._context, space)
            elif id not in built and id not in entered:
                entered.add(id)
                stack.append((id, host, True))
                for child in node.children:
                    if child in built or not (below := nodes.get(child)):
                        continue
                    # Half of all nodes are plain text.
                    if (
                        below.role.value == "StaticText"
                        and child > 0
                        and not (below.ignored or child in self._context.stand_ins)
                    ):
                        built[child] = (TextRun(below.name.value or "", space.uid(child)),)
                    else:
                        stack.append((child, child if child > 0 else host, False))
        return next(piece for piece in built[tree.root] if isinstance(piece, SnapshotNode))
