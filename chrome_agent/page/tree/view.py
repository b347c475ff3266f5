"""From a mirror's raw nodes to the lines of a snapshot. Only branches that changed are built again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from chrome_agent.cdp.connection import Json
from chrome_agent.page.secrets import REDACTED
from chrome_agent.page.tree.mirror import Mirror, Node, unswept
from chrome_agent.page.tree.uids import Space
from chrome_agent.verdict.tree import CONTROLS, Item


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These give no line of their own. Text runs on through the first kind and breaks at the second.
_INLINE = _words("strong emphasis code mark time subscript superscript Abbr Ruby insertion")
_WRAPPERS = _words(
    "generic none paragraph LabelText Legend MenuListPopup LayoutTable LayoutTableRow LayoutTableCell "
    "rowgroup Section Pre sectionheader sectionfooter"
)
_SILENT = _words("ListMarker")
# What Chrome shows inside these is its own machinery.
_SEALED = _words("textbox searchbox spinbutton slider Date DateTime InputTime ColorWell")
_NAMED_BY_CONTENT = _words("heading cell gridcell columnheader rowheader row tooltip term listitem")
_NEEDS_CONTENT = _words(
    "heading list listitem group form figure article separator image row table main navigation"
)
_FIELDS = _words(
    "textbox searchbox combobox listbox checkbox radio switch slider spinbutton Date DateTime InputTime"
)
# A click handler on one of these is there for what is inside it.
_DELEGATING = _words(
    "main toolbar navigation banner contentinfo complementary form tabpanel tablist menubar dialog"
)
# Most often these hold one text, which is their name.
_SAYING = _words("link button heading cell")
_SWITCHES = ("disabled", "expanded", "selected", "required", "readonly")
_NEAR_LIMIT = 60


class _Run(NamedTuple):
    """Text that may still be joined to its neighbours."""

    text: str
    uid: str


# None is a break between runs.
_Piece = Item | _Run | None


class View:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self.root: Item | None = None
        self._built: dict[int, Sequence[_Piece]] = {}
        # Element -> its first text, which stands in where the element is not in the tree.
        self._clickable: dict[int, int | None] = {}
        self._stand_ins: dict[int, int] = {}
        self._fingerprints: dict[int, int] = {}
        self._frames: dict[int, Item | None] = {}
        # Node -> the child after which text from outside the tree goes (None: first) -> that text.
        self._unspoken: dict[int, dict[int | None, list[_Piece]]] = {}

    def note(self, drained: Json) -> None:
        """Take in what the probe knows and the tree does not."""
        touched = self._mirror.touched
        clickable = {} if drained["part"] is None else dict(self._clickable)
        clickable.update(drained["clickable"])
        for id in drained["plain"]:
            clickable.pop(id, None)
        for id, text in clickable.items() ^ self._clickable.items():
            touched.update((id, text or id))
        self._clickable = clickable
        self._stand_ins = {text: id for id, text in clickable.items() if text}
        fingerprints = dict(zip(drained["secret_fields"], map(hash, drained["secrets"]), strict=True))
        touched.update(id for id, _ in fingerprints.items() ^ self._fingerprints.items())
        self._fingerprints = fingerprints

    def item(self, node: int, space: Space) -> Item | None:
        """The line that a node had when the view was last built."""
        uid = space.uid(node)
        return next((p for p in self._built.get(node, ()) if isinstance(p, Item) and p.uid == uid), None)

    def branch(self, node: int) -> list[Item]:
        """The lines that a node gave when the view was last built: its own, or those inside it."""
        return _lines(list(self._built.get(node, ())))

    def unabridged(self, top: int, space: Space, inner: Callable[[int], Item | None]) -> Item:
        """Every node under `top` as Chrome has it. `inner` gives the same for the frame that a node holds."""
        nodes = self._mirror.nodes
        order = [top]
        for id in order:
            order += [
                child for child in nodes[id].children if child in nodes and id not in self._fingerprints
            ]
        items: dict[int, Item] = {}
        for id in reversed(order):
            node = nodes[id]
            role, facts = node.role.value or "none", {each.name: each.value.value for each in node.properties}
            value = "" if node.value.value is None else _plain(node.value.value)
            host = id
            while host < 0:
                host = self._mirror.parents[host]
            below = [items[child] for child in node.children if child in items]
            items[id] = Item(
                space.uid(host),
                role,
                node.name.value or "",
                value and REDACTED if id in self._fingerprints else value,
                _flags(role, facts, id in self._clickable) + (("ignored",) if node.ignored else ()),
                tuple(filter(None, [*below, inner(id) if id in self._frames else None])),
                focused=bool(facts.get("focused")) and role != "RootWebArea",
                url=facts.get("url", ""),
            )
        return items[top]

    def build(self, space: Space, frames: dict[int, Item | None]) -> Item:
        """`frames`: for each iframe element, its document's tree, or None if that cannot be read."""
        self._mirror.touched.update(self._unspoken)
        self._unspoken = {}
        with unswept():
            self.root = self._build(space, frames)
        return self.root

    def with_unspoken(self, space: Space, blocks: list[Json]) -> Item:
        """The tree just built, with the visible text that the probe found outside it. `root` stays without."""
        nodes, parents = self._mirror.nodes, self._mirror.parents
        for block in blocks:
            host = next((id for id in block["above"] if id in nodes), self._mirror.root)
            after = next((id for id in block["after"] if id in nodes), None)
            while after is not None and parents.get(after) != host:
                after = parents.get(after)
            # Chrome disregards aria-hidden around the focused element.
            self._unspoken.setdefault(host, {}).setdefault(after, []).extend(
                run and _Run(run[1], space.uid(run[0]))
                for run in block["runs"]
                if not (run and run[0] in nodes and not nodes[run[0]].ignored)
            )
        self._mirror.touched.update(self._unspoken)
        return self._build(space, self._frames)

    def _build(self, space: Space, frames: dict[int, Item | None]) -> Item:
        mirror, built = self._mirror, self._built
        for id in frames.keys() | self._frames.keys():
            if frames.get(id, id) is not self._frames.get(id, id):
                mirror.touched.add(id)
        self._frames = frames
        seen: set[int] = set()
        for start in mirror.touched:
            above: int | None = start
            while above is not None and above not in seen:
                seen.add(above)
                built.pop(above, None)
                above = mirror.parents.get(above)
        mirror.touched.clear()

        nodes = mirror.nodes
        # Generated content has no node of its own, and is known by the element that it hangs on.
        stack = [(mirror.root, mirror.root, False)]
        entered = set()
        while stack:
            id, host, ready = stack.pop()
            node = nodes[id]
            if ready:
                pieces = [piece for child in node.children for piece in built.get(child, ())]
                if extra := self._unspoken.get(id):
                    pieces = list(extra.get(None, ()))
                    for child in node.children:
                        pieces += [*built.get(child, ()), *extra.get(child, ())]
                built[id] = self._shape(node, space.uid(host), pieces, space)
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
                        and not (below.ignored or child in self._stand_ins)
                    ):
                        built[child] = (_Run(below.name.value or "", space.uid(child)),)
                    else:
                        stack.append((child, child if child > 0 else host, False))
        return next(piece for piece in built[mirror.root] if isinstance(piece, Item))

    def _shape(self, node: Node, uid: str, pieces: list[_Piece], space: Space) -> Sequence[_Piece]:
        role, name = node.role.value or "none", node.name.value or ""
        clickable = node.id in self._clickable
        if node.id != self._mirror.root:
            if node.ignored:
                role, name = "none", ""
                if not pieces:
                    return ()
            elif role == "StaticText":
                element = self._stand_ins.get(node.id)
                if element and element not in self._mirror.nodes:
                    return (
                        Item(
                            space.uid(element), "generic", name.strip(), flags=("clickable",), sources=(uid,)
                        ),
                    )
                return (_Run(name, uid),)
            elif role == "LineBreak":
                return (_Run("\n", uid),)
            elif role in _SILENT:
                return ()
        facts = {each.name: each.value.value for each in node.properties}
        if facts.get("editable") and facts.get("focusable") and role in _WRAPPERS:
            role = "textbox"
        if role.startswith("Layout"):
            name = ""
        if clickable and (role in _DELEGATING or _only_controls(pieces)):
            clickable = False
        if role == "generic" and name and [name] == [p.name for p in pieces if isinstance(p, Item)]:
            name = "" if _only_controls(pieces) else name
        if not clickable and not name.strip():
            if role in _INLINE:
                return pieces
            if role in _WRAPPERS:
                return _unwrapped(role, uid, _lines(pieces))
        if role in _INLINE or role in ("none", "LabelText"):
            role = "generic"

        # An empty editor holds a line break.
        value = None if node.value.value == "\n" else node.value.value
        item = Item(
            uid,
            role,
            " ".join(name.split()),
            value=facts.get("valuetext") or ("" if value is None else _plain(value)),
            flags=_flags(role, facts, clickable),
            focused=bool(facts.get("focused")) and role != "RootWebArea",
            url=facts.get("url", "") if role in ("link", "RootWebArea") else "",
        )
        if node.id in self._fingerprints:
            item.value = item.value and REDACTED
            item.fingerprint = self._fingerprints[node.id]
        if (
            len(pieces) == 1
            and role in _SAYING
            and type(run := pieces[0]) is _Run
            and run.text == name
            and name.strip()
        ):
            item.sources = (run.uid,)
            return (item,)
        children = _lines(pieces)
        if node.id in self._frames:
            inner = self._frames[node.id]
            children = [inner] if inner else []
            item.flags += () if inner else ("unreadable",)
        elif role in _SEALED or (role == "combobox" and facts.get("editable")):
            item.sources = tuple(uid for child in children for uid in _uids(child))
            children = []
        elif role != "RootWebArea":
            children = _without_repeats(item, children)
        if not (children or item.name or clickable) and role in _NEEDS_CONTENT:
            return (None,)
        if children:
            item.children, item.size = tuple(children), 1 + sum([child.size for child in children])
        return (item,)


def _only_controls(pieces: list[_Piece]) -> bool:
    lines = _lines(pieces)
    return bool(lines) and all(item.role in CONTROLS or "clickable" in item.flags for item in lines)


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _flags(role: str, facts: Json, clickable: bool) -> tuple[str, ...]:
    if not facts and not clickable:
        return ()
    flags = [name for name in _SWITCHES if facts.get(name)]
    if facts.get("invalid", "false") != "false":
        flags.append("invalid")
    for name in ("checked", "pressed"):
        if facts.get(name, "false") != "false":
            flags.append(f"{name}={facts[name]}")
    if "level" in facts and role in ("heading", "treeitem"):
        flags.append(f"level={facts['level']}")
    if clickable and role not in CONTROLS:
        flags.append("clickable")
    return tuple(flags)


def _lines(pieces: list[_Piece]) -> list[Item]:
    """Join runs into lines of text, and let form controls take in the text beside them."""
    items: list[Item] = []
    runs: list[_Run] = []
    fields = False
    for piece in (*pieces, None):
        if isinstance(piece, _Run):
            runs.append(piece)
            continue
        if runs:
            if text := "".join([run.text for run in runs]).strip():
                first = next(run.uid for run in runs if run.text.strip())
                items.append(
                    Item(first, "text", text, sources=tuple([r.uid for r in runs if r.uid != first]))
                )
            runs = []
        if piece is not None:
            items.append(piece)
            fields = fields or piece.role in _FIELDS or (piece.role == "button" and not piece.name)
    return _labelled(items) if fields and len(items) > 1 else items


def _labelled(items: list[Item]) -> list[Item]:
    said = set()
    for at, item in enumerate(items):
        if item.role not in _FIELDS and item.role != "button":
            continue
        sides = (at + 1, at - 1) if item.role in ("checkbox", "radio", "switch") else (at - 1, at + 1)
        beside = [side for side in sides if 0 <= side < len(items) and _is_caption(items[side])]
        if item.name and item.role != "button":
            said.update([s for s in beside if items[s].role == "text" and items[s].name == item.name][:1])
        elif beside and not item.name and not item.near:
            items[at] = msgspec.structs.replace(item, near=items[beside[0]].name[:_NEAR_LIMIT])
    return [item for at, item in enumerate(items) if at not in said]


def _is_caption(item: Item) -> bool:
    return bool(item.name) and item.role in ("text", "paragraph", "cell", "rowheader", "heading", "term")


def _unwrapped(role: str, uid: str, items: list[Item]) -> Sequence[_Piece]:
    """A wrapper around one text lends it its uid, which outlasts a change of the text."""
    if len(items) == 1 and items[0].role == "text" and not items[0].full_name:
        text = items[0]
        role = "paragraph" if role == "paragraph" else "text"
        return (Item(uid, role, text.name, full_name=text.name, sources=(text.uid, *text.sources)),)
    return items or (None,)


def _uids(item: Item) -> list[str]:
    return [uid for each in item.walk() for uid in (each.uid, *each.sources)]


def _tight(text: str) -> str:
    return "".join(text.split()).casefold()


def _without_repeats(item: Item, children: list[Item]) -> list[Item]:
    """Say each text once, on `item` or below it."""
    if not children:
        return children
    plain = [
        child.role in ("text", "paragraph", "generic") and not child.flags and not child.children
        for child in children
    ]
    if not item.name:
        if all(plain) and (len(children) == 1 or "clickable" in item.flags):
            text = " ".join([child.name for child in children])
            item.name = "" if _tight(text) == _tight(item.value) else text
            item.sources = tuple([uid for child in children for uid in (child.uid, *child.sources)])
            return []
        return children
    name = _tight(item.name)
    if item.role in _NAMED_BY_CONTENT and not all(plain):
        if name == _tight("".join([each.name + each.value for child in children for each in child.walk()])):
            item.full_name, item.name = item.name, ""
        return children
    whole = item.role in CONTROLS or item.role in _NAMED_BY_CONTENT or item.role == "DisclosureTriangle"
    kept = []
    for child, is_plain in zip(children, plain, strict=True):
        text = _tight(child.name)
        repeats = (text in name or text == _tight(item.value)) if whole else text == name
        if repeats and (is_plain or (whole and child.role == "image" and not child.flags)):
            item.sources += (child.uid, *child.sources)
        elif repeats and whole and child.role == "heading":
            kept.append(msgspec.structs.replace(child, name="", full_name=child.name))
        else:
            kept.append(child)
    return kept
