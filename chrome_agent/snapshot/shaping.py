"""Turning a node of Chrome's tree into snapshot lines: what is omitted, joined or deduplicated."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.ax_tree import DEFERRED_ROLE, TRANSPARENT_ROLE, AXNode, AXTree
from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode, normalize_name, quote
from chrome_agent.snapshot.uids import UidNamespace
from chrome_agent.types import Json


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Roles with no line of their own. Text continues through an inline role and breaks at a wrapper.
_INLINE_ROLES = _words("strong emphasis code mark time subscript superscript Abbr Ruby insertion")
_WRAPPER_ROLES = _words(
    "generic none paragraph LabelText Legend MenuListPopup LayoutTable LayoutTableRow LayoutTableCell "
    "rowgroup Section Pre sectionheader sectionfooter"
)
_OMITTED_ROLES = _words("ListMarker")
# The children of these roles are Chrome's internal parts of the control.
_LEAF_ROLES = _words("textbox searchbox spinbutton slider Date DateTime InputTime ColorWell")
_NAMED_BY_CONTENT = _words("heading cell gridcell columnheader rowheader row tooltip term listitem")
_NEEDS_CONTENT = _words(
    "heading list listitem group form figure article separator image row table main navigation"
)
_FIELD_ROLES = _words(
    "textbox searchbox combobox listbox checkbox radio switch slider spinbutton Date DateTime InputTime"
)
# A click handler on one of these roles serves its descendants, so the element is not marked clickable.
_EVENT_DELEGATING_ROLES = _words(
    "main toolbar navigation banner contentinfo complementary form tabpanel tablist menubar dialog"
)
# These roles usually hold one text, which is their name.
_SINGLE_TEXT_ROLES = _words("link button heading cell")
_BOOLEAN_FLAGS = ("disabled", "expanded", "selected", "required", "readonly")
_FLAG_PROPERTIES = frozenset((*_BOOLEAN_FLAGS, "invalid", "checked", "pressed", "level"))
_MAX_NEAR_LENGTH = 60


class TextRun(msgspec.Struct, frozen=True, gc=False):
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
    # Rich text editor -> a summary of its formatting.
    formatting: dict[int, str] = field(default_factory=dict)
    # Iframe element -> its document's tree, or None if that cannot be read.
    frames: dict[int, SnapshotNode | None] = field(default_factory=dict)


def shape_node(
    node: AXNode, uid: str, pieces: list[Piece], context: ShapingContext, uids: UidNamespace
) -> Sequence[Piece]:
    """The pieces for `node`, given the `pieces` of its children."""
    role, name = node.role.value or "none", node.name.value or ""
    clickable = node.id in context.clickable
    if node.id != context.tree.root:
        if node.ignored:
            role, name = "none", ""
            if not pieces:
                return ()
        elif role == "StaticText":
            element = context.stand_ins.get(node.id)
            if element and element not in context.tree.nodes:
                return (
                    SnapshotNode(
                        uids.uid(element), "generic", name.strip(), flags=("clickable",), sources=(uid,)
                    ),
                )
            return (TextRun(name, uid),)
        elif role == "LineBreak":
            return (TextRun("\n", uid),)
        elif role in _OMITTED_ROLES:
            return ()
        elif role == DEFERRED_ROLE:
            return (SnapshotNode(f"{uid}{node.id}", role, size=0),)
        elif role == TRANSPARENT_ROLE:
            return pieces
    properties = {each.name: each.value.value for each in node.properties} if node.properties else {}
    if properties.get("editable") and properties.get("focusable") and role in _WRAPPER_ROLES:
        role = "textbox"
    if role.startswith("Layout"):
        name = ""
    if clickable and (role in _EVENT_DELEGATING_ROLES or _only_controls(pieces)):
        clickable = False
    if role == "generic" and name and [name] == [p.name for p in pieces if isinstance(p, SnapshotNode)]:
        name = "" if _only_controls(pieces) else name
    if not clickable and not name.strip():
        if role in _INLINE_ROLES:
            return pieces
        if role in _WRAPPER_ROLES:
            return _unwrap(role, uid, as_lines(pieces))
    if role in _INLINE_ROLES or role in ("none", "LabelText"):
        role = "generic"

    # An empty editor holds a line break.
    value = None if node.value.value == "\n" else node.value.value
    line = SnapshotNode(
        uid,
        role,
        " ".join(name.split()),
        value=properties.get("valuetext") or ("" if value is None else as_text(value)),
        flags=flags_of(role, properties, clickable),
        focused=bool(properties.get("focused")) and role != "RootWebArea",
        url=properties.get("url", "") if role in ("link", "RootWebArea") else "",
    )
    if node.id in context.formatting and node.id not in context.fingerprints:
        line.flags += (f"formatting={quote(context.formatting[node.id])}",)
    if node.id in context.fingerprints:
        line.value = line.value and REDACTED
        line.fingerprint = context.fingerprints[node.id]
    if (
        len(pieces) == 1
        and role in _SINGLE_TEXT_ROLES
        and type(run := pieces[0]) is TextRun
        and run.text == name
        and name.strip()
    ):
        line.sources = (run.uid,)
        return (line,)
    children = as_lines(pieces)
    if node.id in context.frames:
        inner = context.frames[node.id]
        children = [inner] if inner else []
        line.flags += () if inner else ("unreadable",)
    elif (
        node.id in context.fingerprints and role in ("combobox", "listbox") and not properties.get("editable")
    ):
        children = [_without_choice(child) for child in children]
    elif (
        role in _LEAF_ROLES
        or (role == "combobox" and properties.get("editable"))
        or node.id in context.fingerprints
    ):
        line.sources = tuple(uid for child in children for uid in _uids(child))
        children = []
    elif role != "RootWebArea":
        children = _without_repeats(line, children)
    if not (children or line.name or clickable) and role in _NEEDS_CONTENT:
        return (None,)
    if children:
        line.children, line.size = tuple(children), 1 + sum([child.size for child in children])
    return (line,)


def _without_choice(line: SnapshotNode) -> SnapshotNode:
    """The options of a secret list are shown, but not which of them is chosen."""
    flags = tuple(flag for flag in line.flags if flag != "selected")
    return replace(line, flags=flags, focused=False, children=tuple(map(_without_choice, line.children)))


def _only_controls(pieces: list[Piece]) -> bool:
    lines = as_lines(pieces)
    return bool(lines) and all(line.role in CONTROL_ROLES or "clickable" in line.flags for line in lines)


def as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def flags_of(role: str, properties: Json, clickable: bool) -> tuple[str, ...]:
    if not clickable and _FLAG_PROPERTIES.isdisjoint(properties):
        return ()
    flags = [name for name in _BOOLEAN_FLAGS if properties.get(name)]
    if properties.get("invalid", "false") != "false":
        flags.append("invalid")
    for name in ("checked", "pressed"):
        if properties.get(name, "false") != "false":
            flags.append(f"{name}={properties[name]}")
    if "level" in properties and role in ("heading", "treeitem"):
        flags.append(f"level={properties['level']}")
    if clickable and role not in CONTROL_ROLES:
        flags.append("clickable")
    return tuple(flags)


def as_lines(pieces: list[Piece]) -> list[SnapshotNode]:
    """Join runs into lines of text, and let form controls take in the text beside them."""
    if len(pieces) == 1 and type(only := pieces[0]) is SnapshotNode:
        return [only]
    nodes: list[SnapshotNode] = []
    runs: list[TextRun] = []
    has_fields = False
    for piece in (*pieces, None):
        if isinstance(piece, TextRun):
            runs.append(piece)
            continue
        if len(runs) == 1:
            if text := runs[0].text.strip():
                nodes.append(SnapshotNode(runs[0].uid, "text", text))
            runs = []
        elif runs:
            if text := "".join([run.text for run in runs]).strip():
                first = next(run.uid for run in runs if run.text.strip())
                nodes.append(
                    SnapshotNode(first, "text", text, sources=tuple([r.uid for r in runs if r.uid != first]))
                )
            runs = []
        if piece is not None:
            nodes.append(piece)
            has_fields = (
                has_fields or piece.role in _FIELD_ROLES or (piece.role == "button" and not piece.name)
            )
    return _merge_labels(nodes) if has_fields and len(nodes) > 1 else nodes


def _merge_labels(nodes: list[SnapshotNode]) -> list[SnapshotNode]:
    duplicate_labels = set()
    for index, line in enumerate(nodes):
        if line.role not in _FIELD_ROLES and line.role != "button":
            continue
        sides = (
            (index + 1, index - 1) if line.role in ("checkbox", "radio", "switch") else (index - 1, index + 1)
        )
        beside = [side for side in sides if 0 <= side < len(nodes) and _is_caption(nodes[side])]
        if line.name and line.role != "button":
            duplicate_labels.update(
                [s for s in beside if nodes[s].role == "text" and nodes[s].name == line.name][:1]
            )
        elif beside and not line.name and not line.near:
            nodes[index] = msgspec.structs.replace(line, near=nodes[beside[0]].name[:_MAX_NEAR_LENGTH])
    return [line for index, line in enumerate(nodes) if index not in duplicate_labels]


def _is_caption(line: SnapshotNode) -> bool:
    return bool(line.name) and line.role in ("text", "paragraph", "cell", "rowheader", "heading", "term")


def _unwrap(role: str, uid: str, nodes: list[SnapshotNode]) -> Sequence[Piece]:
    """A single text takes its wrapper's uid, which stays the same when the text changes."""
    if len(nodes) == 1 and nodes[0].role == "text" and not nodes[0].full_name:
        text = nodes[0]
        role = "paragraph" if role == "paragraph" else "text"
        return (SnapshotNode(uid, role, text.name, full_name=text.name, sources=(text.uid, *text.sources)),)
    return nodes or (None,)


def _uids(line: SnapshotNode) -> list[str]:
    return [uid for each in line.walk() for uid in (each.uid, *each.sources)]


def _without_repeats(line: SnapshotNode, children: list[SnapshotNode]) -> list[SnapshotNode]:
    """Show each text once, either on `line` or in its children."""
    if not children:
        return children
    plain = [
        child.role in ("text", "paragraph", "generic") and not child.flags and not child.children
        for child in children
    ]
    if not line.name:
        if all(plain) and (len(children) == 1 or "clickable" in line.flags):
            text = " ".join([child.name for child in children])
            line.name = "" if normalize_name(text) == normalize_name(line.value) else text
            line.sources = tuple([uid for child in children for uid in (child.uid, *child.sources)])
            return []
        return children
    name = normalize_name(line.name)
    if line.role in _NAMED_BY_CONTENT and not all(plain):
        if name == normalize_name(
            "".join([each.name + each.value for child in children for each in child.walk()])
        ):
            line.full_name, line.name = line.name, ""
        return children
    name_covers_children = (
        line.role in CONTROL_ROLES or line.role in _NAMED_BY_CONTENT or line.role == "DisclosureTriangle"
    )
    remaining = []
    for child, is_plain in zip(children, plain, strict=True):
        text = normalize_name(child.name)
        repeats = (
            (text in name or text == normalize_name(line.value)) if name_covers_children else text == name
        )
        if repeats and (is_plain or (name_covers_children and child.role == "image" and not child.flags)):
            line.sources += (child.uid, *child.sources)
        elif repeats and name_covers_children and child.role == "heading":
            remaining.append(msgspec.structs.replace(child, name="", full_name=child.name))
        else:
            remaining.append(child)
    return remaining
