"""Which lines a node of Chrome's tree gives: what is left out, joined, or said only once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.ax_tree import AXNode, AXTree
from chrome_agent.snapshot.node import CONTROLS, SnapshotNode, tight
from chrome_agent.snapshot.uids import UidNamespace
from chrome_agent.types import Json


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


class TextRun(NamedTuple):
    """Text that may still be joined to its neighbours."""

    text: str
    uid: str


# None is a break between runs.
Piece = SnapshotNode | TextRun | None


@dataclass
class ShapingContext:
    """What a document's lines depend on, beyond each node itself."""

    tree: AXTree
    # Element -> its first text, which stands in where the element is not in the tree.
    clickable: dict[int, int | None] = field(default_factory=dict)
    stand_ins: dict[int, int] = field(default_factory=dict)
    # Secret field -> a hash of its value.
    fingerprints: dict[int, int] = field(default_factory=dict)
    # Iframe element -> its document's tree, or None if that cannot be read.
    frames: dict[int, SnapshotNode | None] = field(default_factory=dict)


def shape(
    node: AXNode, uid: str, pieces: list[Piece], known: ShapingContext, space: UidNamespace
) -> Sequence[Piece]:
    """What `node` gives its parent, from the `pieces` that its children gave it."""
    role, name = node.role.value or "none", node.name.value or ""
    clickable = node.id in known.clickable
    if node.id != known.tree.root:
        if node.ignored:
            role, name = "none", ""
            if not pieces:
                return ()
        elif role == "StaticText":
            element = known.stand_ins.get(node.id)
            if element and element not in known.tree.nodes:
                return (
                    SnapshotNode(
                        space.uid(element), "generic", name.strip(), flags=("clickable",), sources=(uid,)
                    ),
                )
            return (TextRun(name, uid),)
        elif role == "LineBreak":
            return (TextRun("\n", uid),)
        elif role in _SILENT:
            return ()
    facts = {each.name: each.value.value for each in node.properties}
    if facts.get("editable") and facts.get("focusable") and role in _WRAPPERS:
        role = "textbox"
    if role.startswith("Layout"):
        name = ""
    if clickable and (role in _DELEGATING or _only_controls(pieces)):
        clickable = False
    if role == "generic" and name and [name] == [p.name for p in pieces if isinstance(p, SnapshotNode)]:
        name = "" if _only_controls(pieces) else name
    if not clickable and not name.strip():
        if role in _INLINE:
            return pieces
        if role in _WRAPPERS:
            return _unwrapped(role, uid, as_lines(pieces))
    if role in _INLINE or role in ("none", "LabelText"):
        role = "generic"

    # An empty editor holds a line break.
    value = None if node.value.value == "\n" else node.value.value
    item = SnapshotNode(
        uid,
        role,
        " ".join(name.split()),
        value=facts.get("valuetext") or ("" if value is None else as_text(value)),
        flags=flags_of(role, facts, clickable),
        focused=bool(facts.get("focused")) and role != "RootWebArea",
        url=facts.get("url", "") if role in ("link", "RootWebArea") else "",
    )
    if node.id in known.fingerprints:
        item.value = item.value and REDACTED
        item.fingerprint = known.fingerprints[node.id]
    if (
        len(pieces) == 1
        and role in _SAYING
        and type(run := pieces[0]) is TextRun
        and run.text == name
        and name.strip()
    ):
        item.sources = (run.uid,)
        return (item,)
    children = as_lines(pieces)
    if node.id in known.frames:
        inner = known.frames[node.id]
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


def _only_controls(pieces: list[Piece]) -> bool:
    lines = as_lines(pieces)
    return bool(lines) and all(item.role in CONTROLS or "clickable" in item.flags for item in lines)


def as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def flags_of(role: str, facts: Json, clickable: bool) -> tuple[str, ...]:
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


def as_lines(pieces: list[Piece]) -> list[SnapshotNode]:
    """Join runs into lines of text, and let form controls take in the text beside them."""
    items: list[SnapshotNode] = []
    runs: list[TextRun] = []
    fields = False
    for piece in (*pieces, None):
        if isinstance(piece, TextRun):
            runs.append(piece)
            continue
        if runs:
            if text := "".join([run.text for run in runs]).strip():
                first = next(run.uid for run in runs if run.text.strip())
                items.append(
                    SnapshotNode(first, "text", text, sources=tuple([r.uid for r in runs if r.uid != first]))
                )
            runs = []
        if piece is not None:
            items.append(piece)
            fields = fields or piece.role in _FIELDS or (piece.role == "button" and not piece.name)
    return _labelled(items) if fields and len(items) > 1 else items


def _labelled(items: list[SnapshotNode]) -> list[SnapshotNode]:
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


def _is_caption(item: SnapshotNode) -> bool:
    return bool(item.name) and item.role in ("text", "paragraph", "cell", "rowheader", "heading", "term")


def _unwrapped(role: str, uid: str, items: list[SnapshotNode]) -> Sequence[Piece]:
    """A wrapper around one text lends it its uid, which outlasts a change of the text."""
    if len(items) == 1 and items[0].role == "text" and not items[0].full_name:
        text = items[0]
        role = "paragraph" if role == "paragraph" else "text"
        return (SnapshotNode(uid, role, text.name, full_name=text.name, sources=(text.uid, *text.sources)),)
    return items or (None,)


def _uids(item: SnapshotNode) -> list[str]:
    return [uid for each in item.walk() for uid in (each.uid, *each.sources)]


def _without_repeats(item: SnapshotNode, children: list[SnapshotNode]) -> list[SnapshotNode]:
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
            item.name = "" if tight(text) == tight(item.value) else text
            item.sources = tuple([uid for child in children for uid in (child.uid, *child.sources)])
            return []
        return children
    name = tight(item.name)
    if item.role in _NAMED_BY_CONTENT and not all(plain):
        if name == tight("".join([each.name + each.value for child in children for each in child.walk()])):
            item.full_name, item.name = item.name, ""
        return children
    whole = item.role in CONTROLS or item.role in _NAMED_BY_CONTENT or item.role == "DisclosureTriangle"
    kept = []
    for child, is_plain in zip(children, plain, strict=True):
        text = tight(child.name)
        repeats = (text in name or text == tight(item.value)) if whole else text == name
        if repeats and (is_plain or (whole and child.role == "image" and not child.flags)):
            item.sources += (child.uid, *child.sources)
        elif repeats and whole and child.role == "heading":
            kept.append(msgspec.structs.replace(child, name="", full_name=child.name))
        else:
            kept.append(child)
    return kept
