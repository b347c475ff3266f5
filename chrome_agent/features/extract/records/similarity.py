"""Sorting elements into kinds, by how they are built."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from chrome_agent.features.extract.records.model import HEADINGS, OutlineNode

_MAX_DEPTH = 4
_MAX_KINDS = 60
_MAX_CHILDREN = 30
# Classes that give an element's position or state, not its kind.
_STATE_CLASS = re.compile(
    r"(^|[-_])(odd|even|alt|first|last|active|selected|current|featured|highlight(ed)?|(un)?read|new)$|^(is|has|bg)-|--"
)
# Highlighting inside text says nothing about the structure around it.
_MARKUP = frozenset({"em", "i", "mark", "u", "sub", "sup", "br", "wbr", "code"})


class ElementShape(NamedTuple):
    tag: str
    classes: frozenset[str]
    # The paths to the element's text and images, and the classes along those paths.
    leaves: frozenset[str]
    inner_classes: frozenset[str]


@lru_cache(maxsize=4096)
def classes_of(attribute: str) -> frozenset[str]:
    return frozenset(re.sub(r"\d+", "", name) for name in attribute.split() if not _STATE_CLASS.search(name))


def shape_of(node: OutlineNode) -> ElementShape:
    leaves: set[str] = set()
    inner_classes: set[str] = set()

    def visit(each: OutlineNode, path: str, depth: int) -> None:
        if each.has_words:
            leaves.add(path)
        if each.src:
            leaves.add(f"{path}@")
        children = each.elements
        for index, child in enumerate(children[:_MAX_CHILDREN]):
            if not (child.chars or child.image_count):
                continue
            inner_classes.update(classes_of(child.classes))
            step = (
                ""
                if child.tag in _MARKUP
                else f"/{child.tag}{index if each is node and each.tag == 'tr' else ''}"
            )
            if depth < _MAX_DEPTH:
                visit(child, path + step, depth + (len(children) > 1))
            else:
                leaves.add(path + step)

    visit(node, "", 0)
    return ElementShape(node.tag, classes_of(node.classes), frozenset(leaves), frozenset(inner_classes))


def are_alike(one: ElementShape, other: ElementShape) -> bool:
    if one.tag != other.tag:
        return False
    if one.tag in HEADINGS or one.tag in ("dt", "dd"):
        return True
    shared = len(one.leaves & other.leaves)
    if one.classes == other.classes and one.tag != "tr" and (one.classes or one.tag in ("li", "article")):
        # A layout's columns often share a class and nothing else.
        return bool(shared or one.inner_classes & other.inner_classes or one.tag in ("li", "article"))
    if one.leaves == other.leaves and shared > 1:
        return True
    related = bool(one.classes & other.classes) or not (one.classes and other.classes)
    fewer, more = sorted((len(one.leaves), len(other.leaves)))
    # One shape may be the other with optional parts left out.
    if (
        related
        and shared == fewer
        and (shared > 1 or more == 1 or (more == 2 and one.classes == other.classes))
    ):
        return bool(shared) and shared * 4 >= more
    features, other_features = (
        each.leaves | each.inner_classes | {f".{name}" for name in each.classes} for each in (one, other)
    )
    return len(features & other_features) * 2 >= len(features | other_features)


def group_by_kind(nodes: list[OutlineNode]) -> list[list[OutlineNode]]:
    """Group the nodes that are built alike. Each group is in document order."""
    tags = Counter(node.tag for node in nodes)
    shapes = [shape_of(node) if tags[node.tag] > 1 else _tag_only_shape(node) for node in nodes]
    # Ignore a class that only one element has, like an id, unless that element is also built differently.
    class_counts = Counter(name for shape in shapes for name in shape.classes)
    structure_counts = Counter((shape.tag, shape.leaves) for shape in shapes)
    shapes = [
        shape._replace(classes=frozenset(name for name in shape.classes if class_counts[name] > 1))
        if structure_counts[shape.tag, shape.leaves] > 2
        and 2 * max(class_counts.values(), default=0) < len(nodes)
        else shape
        for shape in shapes
    ]
    representatives: list[ElementShape] = []
    kind_of: dict[ElementShape, ElementShape] = {}
    for shape, _ in Counter(shapes).most_common():
        kind_of[shape] = next(
            (each for each in representatives[:_MAX_KINDS] if are_alike(each, shape)), shape
        )
        if kind_of[shape] is shape:
            representatives.append(shape)
    nodes_by_kind: dict[ElementShape, list[OutlineNode]] = {}
    for node, shape in zip(nodes, shapes, strict=True):
        nodes_by_kind.setdefault(kind_of[shape], []).append(node)
    return list(nodes_by_kind.values())


def _tag_only_shape(node: OutlineNode) -> ElementShape:
    return ElementShape(node.tag, frozenset(), frozenset(), frozenset())
