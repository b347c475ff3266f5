"""Choosing a page's main list among the candidate groups."""

from chrome_agent.features.extract.records.candidates import CandidateSearch, group_from_matches
from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.model import OutlineNode, first_element_of
from chrome_agent.features.extract.records.scoring import resolve_nesting, score_group
from chrome_agent.features.extract.records.similarity import are_alike, classes_of, shape_of


def find_records(root: OutlineNode, previous: RecordGroup | None = None) -> RecordGroup | None:
    """The page's main list. With `previous`, the group that continues that one, even if it is a single record."""
    search = CandidateSearch()
    picked = [
        node
        for node in root.walk()
        if node.picked and not any(ancestor.picked for ancestor in [*node.self_and_ancestors()][1:])
    ]
    chosen = None
    if len(picked) > 1 or (picked and previous and previous.first_element.picked):
        chosen = search.add(group_from_matches(picked), None)
    search.descend(picked or [root], chosen)
    if previous:
        return _find_continuation(search.groups, previous)
    groups = [group for group in search.groups if len(group.records) > 1]
    for group in groups:
        group.score = score_group(group, scoped=bool(picked))
    wrappers = resolve_nesting(groups)
    if (
        chosen
        and chosen not in wrappers
        and chosen.first_element.tag not in ("ul", "ol", "dl", "table", "tbody")
    ):
        return chosen
    return max(
        (each for each in groups if each.score and each not in wrappers), key=lambda g: g.score, default=None
    )


def _find_continuation(groups: list[RecordGroup], previous: RecordGroup) -> RecordGroup | None:
    shapes = {shape_of(first_element_of(record)) for record in previous.sample}
    path = [node.tag for node in previous.first_element.self_and_ancestors()]
    names = [classes_of(node.classes) for node in previous.first_element.self_and_ancestors()]

    def closeness(group: RecordGroup) -> tuple[int, bool, int]:
        same = sum(
            classes_of(node.classes) == each
            for node, each in zip(group.first_element.self_and_ancestors(), names, strict=True)
        )
        return same, (len(group.records[0]) > 1) == (len(previous.records[0]) > 1), len(group.records)

    fitting = [
        group
        for group in groups
        if [node.tag for node in group.first_element.self_and_ancestors()] == path
        and bool(group.columns) == bool(previous.columns)
        and (group.columns or any(are_alike(shape_of(group.first_element), shape) for shape in shapes))
    ]
    return max(fitting, key=closeness, default=None)
