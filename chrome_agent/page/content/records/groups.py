"""Every set of records that a page might be said to list, and the choice among them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from math import sqrt
from statistics import mean

from chrome_agent.page.content.records.fields import PRICE
from chrome_agent.page.content.records.likeness import alike, classes_of, kinds, shape_of
from chrome_agent.page.content.records.model import HEADINGS, Node, Record, elements_of, text_of
from chrome_agent.page.content.records.tables import Columns, read_table

_SAMPLE = 40
_LONGEST_RUN = 12
_NAVIGATION = frozenset(
    "nav navbar navigation menu menubar submenu breadcrumb breadcrumbs pagination pager footer header topbar "  # noqa: SIM905
    "toolbar tabs sitemap toc social facets filters".split()
)
_ASIDE = frozenset(
    {"sidebar", "side", "aside", "related", "recommended", "recommendations", "widget", "trending"}
)
_ADVERT = frozenset(
    {"ad", "ads", "advert", "advertisement", "sponsored", "sponsor", "promoted", "adsbygoogle"}
)
_ADVERT_LABEL = re.compile(
    r"\W*(ad|advert|advertisement|sponsored|promoted|anzeige|publicité)\s*([:·•|]|$)", re.I
)


@dataclass(eq=False)
class Group:
    records: list[Record]
    columns: dict[Node, Columns] = field(default_factory=dict)
    # The nearest group whose records hold these.
    outer: "Group | None" = None
    adverts: int = 0
    score: float = 0

    @property
    def leader(self) -> Node:
        return elements_of(self.records[0])[0]

    @property
    def sample(self) -> list[Record]:
        return self.records[:: len(self.records) // _SAMPLE + 1]

    @property
    def chars(self) -> int:
        return sum(
            len(part) if isinstance(part, str) else part.chars for each in self.records for part in each
        )

    @property
    def pattern(self) -> str:
        """The elements of a record, written like CSS."""
        leaders = [elements_of(record)[0] for record in self.sample]
        common = [
            name
            for name in self.leader.classes.split()
            if all(name in each.classes.split() for each in leaders)
        ]
        rest = [node.tag for node in elements_of(self.records[0])[1:4]]
        return " + ".join([".".join([self.leader.tag, *common[:2]]), *rest])


def find(root: Node, like: Group | None = None) -> Group | None:
    """The page's main list. With `like`, the one that continues it, be it a single record."""
    search = _Search()
    picked = [
        node for node in root.walk() if node.picked and not any(up.picked for up in [*node.lineage()][1:])
    ]
    chosen = None
    if len(picked) > 1 or (picked and like and like.leader.picked):
        chosen = search.add(_picked(picked), None)
    search.descend(picked or [root], chosen)
    if like:
        return _continuation(search.groups, like)
    groups = [group for group in search.groups if len(group.records) > 1]
    for group in groups:
        group.score = _score(group, scoped=bool(picked))
    wrappers = _settle_nesting(groups)
    if chosen and chosen not in wrappers and chosen.leader.tag not in ("ul", "ol", "dl", "table", "tbody"):
        return chosen
    return max(
        (each for each in groups if each.score and each not in wrappers), key=lambda g: g.score, default=None
    )


def _picked(nodes: list[Node]) -> Group:
    columns: dict[Node, Columns] = {}
    tables = {
        next((up for up in node.lineage() if up.tag == "table"), None) for node in nodes if node.tag == "tr"
    }
    for table in tables:
        if table and (read := read_table(table)):
            columns |= read[1]
    shown = [node for node in nodes if node in columns] or [
        node for node in nodes if node.chars or node.pictures
    ]
    return Group([[node] for node in shown], columns)


class _Search:
    """Goes down the page a level at a time. Elements of one kind pool their children, so that a list is
    found whole when it is split over a grid's rows or a page's sections."""

    def __init__(self) -> None:
        self.groups: list[Group] = []

    def add(self, group: Group, outer: Group | None) -> Group | None:
        if not group.records:
            return None
        group.outer = outer
        self.groups.append(group)
        return group

    def descend(self, parents: list[Node], outer: Group | None) -> None:
        parents = self._without_tables(parents, outer)
        children = [
            child
            for parent in parents
            for child in parent.elements
            if (child.chars or child.pictures) and not _is_furniture(child)
        ]
        found = kinds(children)
        kind_of = {node: at for at, kind in enumerate(found) for node in kind}
        followers: dict[int, Group] = {}
        for at, kind in enumerate(found):
            group = followers.get(at)
            # One to a parent, they are a field of the records above.
            if not group and (len({node.parent for node in kind}) < len(kind) or len(parents) == 1):
                runs = _runs(kind, kind_of) if len(found) > 1 or kind[0].inline else None
                if runs and (group := self.add(_without_adverts(runs), outer)):
                    followers |= {
                        kind_of[node]: group
                        for run in runs
                        for node in elements_of(run)[1:]
                        if node in kind_of
                    }
                self.add(_without_adverts(_with_replies(kind)), group or outer)
                group = group if group and len(kind) > 1 else self.groups[-1] if len(kind) > 1 else None
            elif group:
                self.add(_without_adverts([[node] for node in kind]), group)
            if kind[0].tag != "pre":
                self.descend(kind, group or outer)

    def _without_tables(self, parents: list[Node], outer: Group | None) -> list[Node]:
        """Tables with headers are read as such; those with the same headers are one list."""
        rest: list[Node] = []
        by_header: dict[tuple[str, ...], Group] = {}
        for parent in parents:
            table = parent.parent if parent.tag == "tbody" and parent.picked else parent
            read = read_table(table) if table and table.tag == "table" else None
            if not read or not read[0]:
                rest.append(parent)
                continue
            group = by_header.setdefault(tuple(next(iter(read[1].values()))), Group([]))
            group.records += [record for record in read[0] if parent in elements_of(record)[0].lineage()]
            group.columns |= read[1]
        for group in by_header.values():
            self.add(group, outer)
        return rest


def _is_furniture(node: Node) -> bool:
    if node.tag in ("header", "footer"):
        return not any(up.tag in ("article", "section", "main", "li") for up in node.lineage())
    return node.tag == "nav"


def _runs(leaders: list[Node], kind_of: dict[Node, int]) -> list[Record] | None:
    """Records that are each a leader and the siblings that regularly follow it."""
    own = kind_of[leaders[0]]
    runs: list[Record] = []
    for parent in dict.fromkeys(node.parent for node in leaders):
        run: Record | None = None
        for child in parent.children if parent else ():
            if not isinstance(child, str) and kind_of.get(child) == own:
                run = [child]
                runs.append(run)
            elif run is not None and (isinstance(child, str) or child in kind_of or child.tag == "br"):
                run.append(child)

    def kind(part: Node | str) -> int | None:
        return kind_of.get(part) if not isinstance(part, str) else -1 if re.search(r"\w", part) else None

    seen = Counter(each for run in runs for each in {kind(part) for part in run[1:]} if each is not None)
    titled = leaders[0].tag in HEADINGS or leaders[0].tag == "dt"
    regular = {each for each, count in seen.items() if count >= len(runs) * (0.5 if titled else 0.75)}
    if not regular or (
        leaders[0].inline and not any(node.tag == "br" for run in runs for node in elements_of(run))
    ):
        return None
    if not titled and leaders[0].tag != "tr" and leaders[0].runs > 2 and not leaders[0].inline:
        # It is a whole record already, and what lies between is something else.
        return None
    headings = Counter(each for node, each in kind_of.items() if node.tag in HEADINGS and each in regular)
    if not titled and any(not count == seen[each] == len(runs) for each, count in headings.items()):
        # Out of step: the records begin at the headings.
        return None
    kept: list[Record] = []
    for run in runs:
        # What follows the last one may be the rest of the page.
        anything = titled and run is not runs[-1]
        rest = [
            part
            for part in run[1:]
            if anything or kind(part) is None or kind(part) in regular or seen[kind(part) or 0] > 1
        ]
        kept.append([run[0], *(part for part in rest if isinstance(part, str) or not _named_advert(part))])
    if mean(sum(kind(part) is not None for part in run) for run in kept) > _LONGEST_RUN:
        return None
    for run in kept:
        while len(run) > 1 and kind(run[-1]) is None:
            run.pop()
    return kept


def _with_replies(kind: list[Node]) -> list[Record]:
    """In a thread, a record inside a record is one of its own."""
    first = kind[0]
    classes = classes_of(first.classes)
    if len(kind) < 2 or not (classes or first.tag == "article") or first.runs < 2:
        return [[node] for node in kind]
    shape = shape_of(first)

    def is_reply(node: Node) -> bool:
        if node.tag != first.tag or classes_of(node.classes) != classes or node.runs < 2:
            return False
        return len(shape_of(node).leaves & shape.leaves) > 1

    return [[node] for top in kind for node in top.walk() if node is top or is_reply(node)]


def _named_advert(node: Node) -> bool:
    return bool(node.names & _ADVERT)


def _without_adverts(records: list[Record]) -> Group:
    def is_advert(record: Record) -> bool:
        leader = elements_of(record)[0]
        if _named_advert(leader):
            return True
        # In a table, or alone, the word is data.
        labels = (node for node in leader.walk() if 0 < node.chars < 16 and node.has_words)
        return (
            leader.tag != "tr"
            and 1 < leader.runs < 40
            and any(_ADVERT_LABEL.match(node.text()) for node in labels)
        )

    kept = [record for record in records if not is_advert(record)] if len(records) > 2 else records
    # On a site of classified adverts, they are the records.
    return Group(kept, adverts=len(records) - len(kept)) if len(kept) > 1 else Group(records)


def _score(group: Group, *, scoped: bool) -> float:
    sample, leader = group.sample, group.leader
    texts = [text_of(record) for record in sample]
    whole = [Node("div", children=record) for record in sample]
    runs = mean(
        sum(part.runs if isinstance(part, Node) else bool(part.strip()) for part in each) for each in sample
    )
    chars = mean(map(len, texts))
    linked = sum(node.linked for record in sample for node in elements_of(record))
    only_links = linked >= 0.9 * sum(
        node.chars for record in sample for node in elements_of(record)
    ) > 0 and all(not each.has_words for each in whole)
    insides = [list(each.walk()) for each in whole]
    headed = mean(any(node.tag in HEADINGS for node in nodes) for nodes in insides)
    pictured = mean(any(node.src for node in nodes) for nodes in insides)
    priced = mean(bool(PRICE.search(text[:400])) for text in texts)
    contents = {
        (text, *(node.src for node in nodes if node.src)) for text, nodes in zip(texts, insides, strict=True)
    }
    if not group.columns and not _could_be_records(group, runs, insides):
        return 0
    worth = (
        1
        + 0.5 * min(max(runs - 1, 0), 4)
        + headed
        + 0.5 * (pictured + priced + bool(linked))
        + bool(group.columns)
    )
    score = len(group.records) * mean(sqrt(min(len(text), 200) + 4) for text in texts) * worth
    score *= max(len(contents) / len(sample), 0.2)
    if scoped:
        return score
    around = [node for node in leader.lineage() if node.tag not in ("body", "html")]
    central = any(node.tag in ("main", "article") for node in around)
    named = any(node.names & _NAVIGATION for node in around[:5])
    if only_links and not group.columns:
        plain = not (priced > 0.5 or (pictured > 0.5 and not named))
        words = mean(len(text.split()) for text in texts)
        if plain and (named or (runs < 2 and not headed and not central and words < 2.5 and chars < 20)):
            return 0
        # A column of short links under a heading is a menu too.
        if plain and not headed:
            score *= 0.15 if chars / max(runs, 1) < 28 else 0.6
    elif named and priced < 0.5 and linked > 0.6 * chars * len(sample):
        return 0
    if any(
        node.tag == "aside" or (node.names & _ASIDE and node.chars * 2 < around[-1].chars) for node in around
    ):
        score *= 0.2
    if any(map(_named_advert, around[:3])):
        score *= 0.3
    return score * (1.5 if central else 1)


def _could_be_records(group: Group, runs: float, insides: list[list[Node]]) -> bool:
    """Not prose, a form's fields, or the odd parts of one thing."""
    leader, spread = group.leader, len(group.records[0]) > 1
    leaders = [elements_of(record)[0] for record in group.sample]
    if leader.tag in ("td", "th", "tbody", "thead", "button", "label", "option", "dd", "pre"):
        return leader.tag in ("td", "tbody") and runs >= 2 and len(group.records) > 2
    if leader.inline and not spread and leader.parent and leader.parent.has_words:
        return False
    if mean(any(node.tag == "label" for node in nodes) for nodes in insides) > 0.5 and runs < 3:
        return leader.tag in ("li", "tr")
    if leader.tag == "p" and not spread:
        return all(_opens_with_element(node) for node in leaders)
    if runs >= 2 or leader.tag in ("li", "tr", "dt", "article"):
        return True
    marked = len({each.classes for each in leaders}) == 1 and bool(leader.classes)
    linked = all(any(node.href or node.src for node in nodes) for nodes in insides)
    return linked or (marked and not leader.inline) or (len(group.records) > 3 and leader.tag not in HEADINGS)


def _opens_with_element(node: Node) -> bool:
    return isinstance(
        next((each for each in node.children if not isinstance(each, str) or each.strip()), ""), Node
    )


def _settle_nesting(groups: list[Group]) -> set[Group]:
    """Of a group inside a group, either the outer one only wraps the records or the inner one is their detail."""
    wrappers: set[Group] = set()
    for inner in groups:
        outer = inner.outer
        while outer and inner.score:
            holders = {node: at for at, record in enumerate(outer.records) for node in elements_of(record)}
            leaders = [elements_of(record)[0] for record in inner.records]
            held = {next((holders[up] for up in node.lineage() if up in holders), None) for node in leaders}
            if len(inner.records) > len(held) and _fills(inner, outer):
                wrappers.add(outer)
            elif outer.score and outer not in wrappers and len(held) > max(1, len(outer.records) / 2):
                inner.score = min(inner.score, outer.score / 2)
                break
            outer = outer.outer
    return wrappers


def _fills(inner: Group, outer: Group) -> bool:
    share = inner.chars / max(outer.chars, 1)
    openings = [
        next((node.text() for top in elements_of(record) for node in top.walk() if node.has_words), "")
        for record in inner.sample
    ]
    # The same labels in each record are its properties.
    if len(set(openings)) < 0.7 * len(openings) and not inner.columns and share < 0.95:
        return False
    rich = mean(sum(node.runs + node.pictures for node in elements_of(each)) for each in inner.sample) >= 2
    listed = inner.leader.tag in ("li", "a")
    if rich:
        insides = [[node for top in elements_of(each) for node in top.walk()] for each in inner.sample]
        whole = mean(
            any(node.href or node.src or node.tag in HEADINGS for node in nodes) for nodes in insides
        )
        # A plain record often has two or three halves that are built alike.
        return share >= 0.7 and (whole > 0.7 or listed or len(inner.records) > 2 * len(outer.records))
    return listed and (
        share >= 0.95 or (share >= 0.75 and all(elements_of(each)[0].linked for each in inner.sample))
    )


def _continuation(groups: list[Group], like: Group) -> Group | None:
    shapes = {shape_of(elements_of(record)[0]) for record in like.sample}
    path = [node.tag for node in like.leader.lineage()]
    names = [classes_of(node.classes) for node in like.leader.lineage()]

    def closeness(group: Group) -> tuple[int, bool, int]:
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
