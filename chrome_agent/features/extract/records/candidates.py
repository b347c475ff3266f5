"""Finding every set of sibling elements that might be a list of records."""

import re
from collections import Counter
from statistics import mean

from chrome_agent.features.extract.records.adverts import has_advert_name, without_adverts
from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.model import (
    HEADINGS,
    OutlineNode,
    Record,
    elements_of,
    first_element_of,
)
from chrome_agent.features.extract.records.similarity import classes_of, group_by_kind, shape_of
from chrome_agent.features.extract.records.tables import Columns, read_table

_MAX_RUN_LENGTH = 12


def group_from_matches(nodes: list[OutlineNode]) -> RecordGroup:
    columns: dict[OutlineNode, Columns] = {}
    tables = {
        next((ancestor for ancestor in node.self_and_ancestors() if ancestor.tag == "table"), None)
        for node in nodes
        if node.tag == "tr"
    }
    for table in tables:
        if table and (parsed := read_table(table)):
            columns |= parsed[1]
    shown = [node for node in nodes if node in columns] or [
        node for node in nodes if node.chars or node.image_count
    ]
    return RecordGroup([[node] for node in shown], columns)


class CandidateSearch:
    """Goes down the page a level at a time. Elements of one kind pool their children, so that a list is
    found whole when it is split over a grid's rows or a page's sections."""

    def __init__(self) -> None:
        self.groups: list[RecordGroup] = []

    def add(self, group: RecordGroup, outer: RecordGroup | None) -> RecordGroup | None:
        if not group.records:
            return None
        group.outer = outer
        self.groups.append(group)
        return group

    def descend(self, parents: list[OutlineNode], outer: RecordGroup | None) -> None:
        parents = self._without_tables(parents, outer)
        children = [
            child
            for parent in parents
            for child in parent.elements
            if (child.chars or child.image_count) and not _is_boilerplate(child)
        ]
        kinds = group_by_kind(children)
        kind_of = {node: index for index, kind in enumerate(kinds) for node in kind}
        followers: dict[int, RecordGroup] = {}
        for index, kind in enumerate(kinds):
            group = followers.get(index)
            # Elements that occur once in each parent are a field of the outer records, not a list.
            if not group and (len({node.parent for node in kind}) < len(kind) or len(parents) == 1):
                runs = _sibling_runs(kind, kind_of) if len(kinds) > 1 or kind[0].inline else None
                if runs and (group := self.add(without_adverts(runs), outer)):
                    followers |= {
                        kind_of[node]: group
                        for run in runs
                        for node in elements_of(run)[1:]
                        if node in kind_of
                    }
                self.add(without_adverts(_with_replies(kind)), group or outer)
                group = group if group and len(kind) > 1 else self.groups[-1] if len(kind) > 1 else None
            elif group:
                self.add(without_adverts([[node] for node in kind]), group)
            if kind[0].tag != "pre":
                self.descend(kind, group or outer)

    def _without_tables(self, parents: list[OutlineNode], outer: RecordGroup | None) -> list[OutlineNode]:
        """Add tables with headers as groups, merging those with the same headers. Returns the other parents."""
        rest: list[OutlineNode] = []
        by_header: dict[tuple[str, ...], RecordGroup] = {}
        for parent in parents:
            table = parent.parent if parent.tag == "tbody" and parent.picked else parent
            parsed = read_table(table) if table and table.tag == "table" else None
            if not parsed or not parsed[0]:
                rest.append(parent)
                continue
            group = by_header.setdefault(tuple(next(iter(parsed[1].values()))), RecordGroup([]))
            group.records += [
                record for record in parsed[0] if parent in first_element_of(record).self_and_ancestors()
            ]
            group.columns |= parsed[1]
        for group in by_header.values():
            self.add(group, outer)
        return rest


def _is_boilerplate(node: OutlineNode) -> bool:
    if node.tag in ("header", "footer"):
        return not any(
            ancestor.tag in ("article", "section", "main", "li") for ancestor in node.self_and_ancestors()
        )
    return node.tag == "nav"


def _sibling_runs(first_elements: list[OutlineNode], kind_of: dict[OutlineNode, int]) -> list[Record] | None:
    """Records that each consist of one of `first_elements` and the siblings that regularly follow it."""
    first_kind = kind_of[first_elements[0]]
    runs: list[Record] = []
    for parent in dict.fromkeys(node.parent for node in first_elements):
        run: Record | None = None
        for child in parent.children if parent else ():
            if not isinstance(child, str) and kind_of.get(child) == first_kind:
                run = [child]
                runs.append(run)
            elif run is not None and (isinstance(child, str) or child in kind_of or child.tag == "br"):
                run.append(child)

    def kind(part: OutlineNode | str) -> int | None:
        return kind_of.get(part) if not isinstance(part, str) else -1 if re.search(r"\w", part) else None

    seen = Counter(each for run in runs for each in {kind(part) for part in run[1:]} if each is not None)
    starts_with_title = first_elements[0].tag in HEADINGS or first_elements[0].tag == "dt"
    regular = {
        each for each, count in seen.items() if count >= len(runs) * (0.5 if starts_with_title else 0.75)
    }
    if not regular or (
        first_elements[0].inline and not any(node.tag == "br" for run in runs for node in elements_of(run))
    ):
        return None
    if (
        not starts_with_title
        and first_elements[0].tag != "tr"
        and first_elements[0].text_runs > 2
        and not first_elements[0].inline
    ):
        # Each element is a whole record already, so the siblings between them are not part of it.
        return None
    headings = Counter(each for node, each in kind_of.items() if node.tag in HEADINGS and each in regular)
    if not starts_with_title and any(
        not count == seen[each] == len(runs) for each, count in headings.items()
    ):
        # The runs are out of step with the headings, which are where the records really begin.
        return None
    records: list[Record] = []
    for run in runs:
        # The siblings after the last heading may be the rest of the page, so the last run is filtered.
        keeps_everything = starts_with_title and run is not runs[-1]
        rest = [
            part
            for part in run[1:]
            if keeps_everything or kind(part) is None or kind(part) in regular or seen[kind(part) or 0] > 1
        ]
        records.append(
            [run[0], *(part for part in rest if isinstance(part, str) or not has_advert_name(part))]
        )
    if mean(sum(kind(part) is not None for part in run) for run in records) > _MAX_RUN_LENGTH:
        return None
    for run in records:
        while len(run) > 1 and kind(run[-1]) is None:
            run.pop()
    return records


def _with_replies(kind: list[OutlineNode]) -> list[Record]:
    """One record for each element, and one for each similar element nested in it, like a reply in a thread."""
    first = kind[0]
    classes = classes_of(first.classes)
    if len(kind) < 2 or not (classes or first.tag == "article") or first.text_runs < 2:
        return [[node] for node in kind]
    shape = shape_of(first)

    def is_reply(node: OutlineNode) -> bool:
        if node.tag != first.tag or classes_of(node.classes) != classes or node.text_runs < 2:
            return False
        return len(shape_of(node).leaves & shape.leaves) > 1

    return [[node] for top in kind for node in top.walk() if node is top or is_reply(node)]
