"""The choice of a page's list among the candidates."""

from chrome_agent.features.extract.records.candidates import CandidateSearch, of_picked
from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.model import OutlineNode, leader_of
from chrome_agent.features.extract.records.scoring import score, settle_nesting
from chrome_agent.features.extract.records.similarity import alike, classes_of, shape_of


def find(root: OutlineNode, like: RecordGroup | None = None) -> RecordGroup | None:
    """The page's main list. With `like`, the one that continues it, be it a single record."""
    search = CandidateSearch()
    picked = [
        node for node in root.walk() if node.picked and not any(up.picked for up in [*node.lineage()][1:])
    ]
    chosen = None
    if len(picked) > 1 or (picked and like and like.leader.picked):
        chosen = search.add(of_picked(picked), None)
    search.descend(picked or [root], chosen)
    if like:
        return _continuation(search.groups, like)
    groups = [group for group in search.groups if len(group.records) > 1]
    for group in groups:
        group.score = score(group, scoped=bool(picked))
    wrappers = settle_nesting(groups)
    if chosen and chosen not in wrappers and chosen.leader.tag not in ("ul", "ol", "dl", "table", "tbody"):
        return chosen
    return max(
        (each for each in groups if each.score and each not in wrappers), key=lambda g: g.score, default=None
    )


def _continuation(groups: list[RecordGroup], like: RecordGroup) -> RecordGroup | None:
    shapes = {shape_of(leader_of(record)) for record in like.sample}
    path = [node.tag for node in like.leader.lineage()]
    names = [classes_of(node.classes) for node in like.leader.lineage()]

    def closeness(group: RecordGroup) -> tuple[int, bool, int]:
        same = sum(
            classes_of(node.classes) == each for node, each in zip(group.leader.lineage(), names, strict=True)
        )
        return same, (len(group.records[0]) > 1) == (len(like.records[0]) > 1), len(group.records)

    fitting = [
        group
        for group in groups
        if [node.tag for node in group.leader.lineage()] == path
        and bool(group.columns) == bool(like.columns)
        and (group.columns or any(alike(shape_of(group.leader), shape) for shape in shapes))
    ]
    return max(fitting, key=closeness, default=None)
