"""How likely each candidate is to be the page's main list."""

import re
from math import sqrt
from statistics import mean
from typing import NamedTuple

from chrome_agent.features.extract.records.adverts import has_advert_name
from chrome_agent.features.extract.records.fields import PRICE
from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.model import (
    HEADINGS,
    OutlineNode,
    elements_of,
    first_element_of,
    nodes_of,
    record_text,
)

_NAVIGATION = frozenset(
    "nav navbar navigation menu menubar submenu breadcrumb breadcrumbs pagination pager footer header topbar "  # noqa: SIM905
    "toolbar tabs sitemap toc social facets filters".split()
)
_ASIDE = frozenset(
    {"sidebar", "side", "aside", "related", "recommended", "recommendations", "widget", "trending"}
)


class _Sample(NamedTuple):
    """What some of a group's records are like."""

    texts: list[str]
    nodes: list[list[OutlineNode]]
    # Runs of text in a record, on average, and characters in links, in all.
    text_runs: float
    link_chars: int
    only_links: bool
    # The share of records that have a heading, a picture, a price.
    heading_share: float
    image_share: float
    price_share: float

    @classmethod
    def of(cls, group: RecordGroup) -> "_Sample":
        records = group.sample
        texts, insides = list(map(record_text, records)), list(map(nodes_of, records))
        tops = [node for record in records for node in elements_of(record)]
        loose = [part for record in records for part in record if isinstance(part, str)]
        linked = sum(node.link_chars for node in tops)
        return cls(
            texts=texts,
            nodes=insides,
            text_runs=(sum(node.text_runs for node in tops) + sum(bool(text.strip()) for text in loose))
            / len(records),
            link_chars=linked,
            only_links=linked >= 0.9 * sum(node.chars for node in tops) > 0
            and not re.search(r"\w", "".join(loose)),
            heading_share=mean(any(node.tag in HEADINGS for node in nodes) for nodes in insides),
            image_share=mean(any(node.src for node in nodes) for nodes in insides),
            price_share=mean(bool(PRICE.search(text[:400])) for text in texts),
        )


def score_group(group: RecordGroup, *, scoped: bool) -> float:
    """0 for what is no list at all. Where the caller has `scoped` the search, its place does not count."""
    sample = _Sample.of(group)
    if not group.columns and not _could_be_records(group, sample.text_runs, sample.nodes):
        return 0
    return _content_score(group, sample) * (1 if scoped else _position_weight(group, sample))


def _content_score(group: RecordGroup, sample: _Sample) -> float:
    """Many records, each with several parts, and no two the same."""
    worth = (
        1
        + 0.5 * min(max(sample.text_runs - 1, 0), 4)
        + sample.heading_share
        + 0.5 * (sample.image_share + sample.price_share + bool(sample.link_chars))
        + bool(group.columns)
    )
    contents = {
        (text, *(node.src for node in nodes if node.src))
        for text, nodes in zip(sample.texts, sample.nodes, strict=True)
    }
    length = mean(sqrt(min(len(text), 200) + 4) for text in sample.texts)
    return len(group.records) * length * worth * max(len(contents) / len(sample.texts), 0.2)


def _position_weight(group: RecordGroup, sample: _Sample) -> float:
    """Above 1 in the main content, below it at the side, and 0 for a menu."""
    around = [node for node in group.first_element.self_and_ancestors() if node.tag not in ("body", "html")]
    central = any(node.tag in ("main", "article") for node in around)
    named = any(node.names & _NAVIGATION for node in around[:5])
    chars, weight = mean(map(len, sample.texts)), 1.5 if central else 1
    if sample.only_links and not group.columns:
        plain = not (sample.price_share > 0.5 or (sample.image_share > 0.5 and not named))
        terse = sample.text_runs < 2 and chars < 20 and mean(len(text.split()) for text in sample.texts) < 2.5
        if plain and (named or (terse and not sample.heading_share and not central)):
            return 0
        # A column of short links under a heading is a menu too.
        if plain and not sample.heading_share:
            weight *= 0.15 if chars / max(sample.text_runs, 1) < 28 else 0.6
    elif named and sample.price_share < 0.5 and sample.link_chars > 0.6 * chars * len(sample.texts):
        return 0
    if any(
        node.tag == "aside" or (node.names & _ASIDE and node.chars * 2 < around[-1].chars) for node in around
    ):
        weight *= 0.2
    return weight * (0.3 if any(map(has_advert_name, around[:3])) else 1)


def _could_be_records(group: RecordGroup, runs: float, insides: list[list[OutlineNode]]) -> bool:
    """Not prose, a form's fields, or the odd parts of one thing."""
    leader, spread = group.first_element, len(group.records[0]) > 1
    leaders = [first_element_of(record) for record in group.sample]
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


def _opens_with_element(node: OutlineNode) -> bool:
    return isinstance(
        next((each for each in node.children if not isinstance(each, str) or each.strip()), ""), OutlineNode
    )


def resolve_nesting(groups: list[RecordGroup]) -> set[RecordGroup]:
    """Of a group inside a group, either the outer one only wraps the records or the inner one is their detail."""
    wrappers: set[RecordGroup] = set()
    for inner in groups:
        outer = inner.outer
        while outer and inner.score:
            holders = {node: at for at, record in enumerate(outer.records) for node in elements_of(record)}
            leaders = [first_element_of(record) for record in inner.records]
            held = {
                next((holders[up] for up in node.self_and_ancestors() if up in holders), None)
                for node in leaders
            }
            if len(inner.records) > len(held) and _fills(inner, outer):
                wrappers.add(outer)
            elif outer.score and outer not in wrappers and len(held) > max(1, len(outer.records) / 2):
                inner.score = min(inner.score, outer.score / 2)
                break
            outer = outer.outer
    return wrappers


def _fills(inner: RecordGroup, outer: RecordGroup) -> bool:
    share = inner.chars / max(outer.chars, 1)
    openings = [
        next((node.text() for node in nodes_of(record) if node.has_words), "") for record in inner.sample
    ]
    # The same labels in each record are its properties.
    if len(set(openings)) < 0.7 * len(openings) and not inner.columns and share < 0.95:
        return False
    rich = (
        mean(sum(node.text_runs + node.image_count for node in elements_of(each)) for each in inner.sample)
        >= 2
    )
    listed = inner.first_element.tag in ("li", "a")
    if rich:
        insides = map(nodes_of, inner.sample)
        whole = mean(
            any(node.href or node.src or node.tag in HEADINGS for node in nodes) for nodes in insides
        )
        # A plain record often has two or three halves that are built alike.
        return share >= 0.7 and (whole > 0.7 or listed or len(inner.records) > 2 * len(outer.records))
    return listed and (
        share >= 0.95 or (share >= 0.75 and all(first_element_of(each).link_chars for each in inner.sample))
    )
