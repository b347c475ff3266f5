"""The outline: a simplified tree of the page, in which records are searched for."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from chrome_agent.snapshot.node import SnapshotNode

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_WORD = re.compile(r"\w")
_DEPTH_LIMIT = 120
# An element with one of these roles is treated as having the equivalent tag.
_TAGS = dict(
    pair.split(":")
    for pair in "table:table grid:table treegrid:table row:tr cell:td gridcell:td columnheader:th "  # noqa: SIM905
    "rowheader:th list:ul listitem:li heading:h3 navigation:nav menu:nav menubar:nav tablist:nav toolbar:nav "
    "banner:header contentinfo:footer complementary:aside main:main article:article button:button term:dt "
    "definition:dd".split()
)
_TREE_TAGS = _TAGS | dict(
    pair.split(":")
    for pair in "link:a image:img paragraph:p time:time strong:strong emphasis:em code:code mark:mark "  # noqa: SIM905
    "deletion:del DescriptionList:dl LayoutTable:table LayoutTableRow:tr LayoutTableCell:td LineBreak:br "
    "rowgroup:tbody form:form LabelText:label Pre:pre".split()
)
_TREE_INLINE = frozenset({"a", "img", "time", "strong", "em", "code", "mark", "del"})


class OutlineNode(msgspec.Struct, eq=False):
    tag: str
    classes: str = ""
    id: str = ""
    role: str = ""
    # The element's itemprop or test id.
    label: str = ""
    href: str = ""
    src: str = ""
    alt: str = ""
    # A machine-readable date.
    moment: str = ""
    inline: bool = False
    size: float = 16
    bold: bool = False
    struck: bool = False
    # colspan and rowspan
    across: int = 1
    down: int = 1
    # Whether the caller's selector matches the element.
    picked: bool = False
    children: list["OutlineNode | str"] = []
    parent: "OutlineNode | None" = None
    # Totals for the element and its descendants.
    chars: int = 0
    link_chars: int = 0
    text_runs: int = 0
    image_count: int = 0

    @property
    def elements(self) -> list["OutlineNode"]:
        return [child for child in self.children if not isinstance(child, str)]

    @property
    def has_words(self) -> bool:
        """Whether the element directly holds text other than punctuation."""
        return any(isinstance(child, str) and _WORD.search(child) for child in self.children)

    @property
    def names(self) -> frozenset[str]:
        """The words in the element's class, id and label."""
        return _words(f"{self.classes} {self.id} {self.label}")

    def walk(self) -> Iterator["OutlineNode"]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.elements)

    def self_and_ancestors(self) -> Iterator["OutlineNode"]:
        node: OutlineNode | None = self
        while node:
            yield node
            node = node.parent

    def text(self) -> str:
        return " ".join(self._raw().split())

    def _raw(self) -> str:
        text = "".join(child if isinstance(child, str) else child._raw() for child in self.children)
        return text if self.inline else f" {text} "


# One record: an element, or several siblings with the text between them.
Record = list[OutlineNode | str]


def elements_of(record: Record) -> list[OutlineNode]:
    return [part for part in record if not isinstance(part, str)]


def first_element_of(record: Record) -> OutlineNode:
    return elements_of(record)[0]


def nodes_of(record: Record) -> list[OutlineNode]:
    """The record's elements and all their descendants."""
    return [node for top in elements_of(record) for node in top.walk()]


def record_text(record: Record) -> str:
    return OutlineNode("div", children=record).text()


@lru_cache(maxsize=4096)
def _words(names: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", names))


def from_dom(entries: list[list[Any]], scrub: Callable[[str], str]) -> OutlineNode:
    """Build the outline from the result of injected/src/content/outline.js."""
    nodes: dict[int, OutlineNode] = {}
    for index, (parent, content, *properties) in enumerate(entries):
        if not properties:
            nodes[parent].children.append(scrub(content))
            continue
        node = nodes[index] = OutlineNode(content, parent=nodes.get(parent), **properties[0])
        node.tag = _TAGS.get(node.role, node.tag)
        node.inline = node.inline and node.tag not in ("br", "td", "th")
        node.alt = node.alt and scrub(node.alt)
        if node.parent:
            node.parent.children.append(node)
    return _compute_totals(nodes[0])


def from_tree(top: SnapshotNode, scrub: Callable[[str], str]) -> OutlineNode:
    """Build the outline from an unabridged accessibility tree."""

    def convert(snapshot_node: SnapshotNode, parent: OutlineNode, depth: int) -> None:
        if snapshot_node.role == "StaticText":
            parent.children.append("" if "ignored" in snapshot_node.flags else scrub(snapshot_node.name))
        elif (
            snapshot_node.role not in ("ListMarker", "InlineTextBox", "textbox", "searchbox")
            and depth < _DEPTH_LIMIT
        ):
            tag = _TREE_TAGS.get(snapshot_node.role, "div")
            if snapshot_node.role == "heading":
                tag = next(
                    (f"h{level}" for level in range(1, 7) if f"level={level}" in snapshot_node.flags), tag
                )
            node = OutlineNode(
                tag, role=snapshot_node.role, parent=parent, inline=tag in _TREE_INLINE, bold=tag == "strong"
            )
            node.struck = tag == "del"
            if tag == "a" and not snapshot_node.url.startswith("javascript:"):
                node.href = snapshot_node.url
            if tag == "img":
                node.src, node.alt = (
                    "" if snapshot_node.url.startswith("data:") else snapshot_node.url,
                    scrub(snapshot_node.name),
                )
            parent.children.append(node)
            for child in snapshot_node.children:
                convert(child, node, depth + 1)

    root = OutlineNode("body")
    convert(top, root, 0)
    return _compute_totals(root)


def _compute_totals(root: OutlineNode) -> OutlineNode:
    for node in reversed(list(root.walk())):
        node.image_count = bool(node.src)
        for child in node.children:
            if isinstance(child, str):
                node.chars += len(child.strip())
                node.text_runs += bool(_WORD.search(child))
            else:
                node.chars += child.chars
                node.link_chars += child.link_chars
                node.text_runs += child.text_runs
                node.image_count += child.image_count
        if node.tag == "a":
            node.link_chars = node.chars
    return root
