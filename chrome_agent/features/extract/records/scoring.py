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
    """Statistics over a sample of a group's records."""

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
        texts, nodes_by_record = list(map(record_text, records)), list(map(nodes_of, records))
        tops = [node for record in records for node in elements_of(record)]
        loose = [part for record in records for part in record if isinstance(part, str)]
        link_chars = sum(node.link_chars for node in tops)
        return cls(
            texts=texts,
            nodes=nodes_by_record,
            text_runs=(sum(node.text_runs for node in tops) + sum(bool(text.strip()) for text in loose))
            / len(records),
            link_chars=link_chars,
            only_links=link_chars >= 0.9 * sum(node.chars for node in tops) > 0
            and not re.search(r"\w", "".join(loose)),
            heading_share=mean(any(node.tag in HEADINGS for node in nodes) for nodes in nodes_by_record),
            image_share=mean(any(node.src for node in nodes) for nodes in nodes_by_record),
            price_share=mean(bool(PRICE.search(text[:400])) for text in texts),
        )


def score_group(group: RecordGroup, *, scoped: bool) -> float:
    """0 if the group is not a list. If the caller has `scoped` the search, position on the page is ignored."""
    sample = _Sample.of(group)
    if not group.columns and not _could_be_records(group, sample.text_runs, sample.nodes):
        return 0
    return _content_score(group, sample) * (1 if scoped else _position_weight(group, sample))


def _content_score(group: RecordGroup, sample: _Sample) -> float:
    """Highest for many records that each have several parts and differ from each other."""
    richness = (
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
    return len(group.records) * length * richness * max(len(contents) / len(sample.texts), 0.2)


def _position_weight(group: RecordGroup, sample: _Sample) -> float:
    """Above 1 for a group in the main content, below 1 for one in a sidebar, and 0 for a menu."""
    ancestors = [
        node for node in group.first_element.self_and_ancestors() if node.tag not in ("body", "html")
    ]
    in_main_content = any(node.tag in ("main", "article") for node in ancestors)
    named_as_navigation = any(node.names & _NAVIGATION for node in ancestors[:5])
    chars, weight = mean(map(len, sample.texts)), 1.5 if in_main_content else 1
    if sample.only_links and not group.columns:
        plain = not (sample.price_share > 0.5 or (sample.image_share > 0.5 and not named_as_navigation))
        terse = sample.text_runs < 2 and chars < 20 and mean(len(text.split()) for text in sample.texts) < 2.5
        if plain and (named_as_navigation or (terse and not sample.heading_share and not in_main_content)):
            return 0
        # A column of short links under a heading is a menu too.
        if plain and not sample.heading_share:
            weight *= 0.15 if chars / max(sample.text_runs, 1) < 28 else 0.6
    elif (
        named_as_navigation
        and sample.price_share < 0.5
        and sample.link_chars > 0.6 * chars * len(sample.texts)
    ):
        return 0
    if any(
        node.tag == "aside" or (node.names & _ASIDE and node.chars * 2 < ancestors[-1].chars)
        for node in ancestors
    ):
        weight *= 0.2
    return weight * (0.3 if any(map(has_advert_name, ancestors[:3])) else 1)


def _could_be_records(group: RecordGroup, text_runs: float, nodes_by_record: list[list[OutlineNode]]) -> bool:
    """False for prose, the fields of a form, and the unlike parts of a single thing."""
    first_element, spans_siblings = group.first_element, len(group.records[0]) > 1
    first_elements = [first_element_of(record) for record in group.sample]
    if first_element.tag in ("td", "th", "tbody", "thead", "button", "label", "option", "dd", "pre"):
        return first_element.tag in ("td", "tbody") and text_runs >= 2 and len(group.records) > 2
    if (
        first_element.inline
        and not spans_siblings
        and first_element.parent
        and first_element.parent.has_words
    ):
        return False
    if mean(any(node.tag == "label" for node in nodes) for nodes in nodes_by_record) > 0.5 and text_runs < 3:
        return first_element.tag in ("li", "tr")
    if first_element.tag == "p" and not spans_siblings:
        return all(_opens_with_element(node) for node in first_elements)
    if text_runs >= 2 or first_element.tag in ("li", "tr", "dt", "article"):
        return True
    share_classes = len({each.classes for each in first_elements}) == 1 and bool(first_element.classes)
    all_have_link_or_image = all(any(node.href or node.src for node in nodes) for nodes in nodes_by_record)
    return (
        all_have_link_or_image
        or (share_classes and not first_element.inline)
        or (len(group.records) > 3 and first_element.tag not in HEADINGS)
    )


def _opens_with_element(node: OutlineNode) -> bool:
    return isinstance(
        next((each for each in node.children if not isinstance(each, str) or each.strip()), ""), OutlineNode
    )


def resolve_nesting(groups: list[RecordGroup]) -> set[RecordGroup]:
    """Return the groups that only wrap an inner group, and lower the score of inner groups that are only detail."""
    wrappers: set[RecordGroup] = set()
    for inner in groups:
        outer = inner.outer
        while outer and inner.score:
            record_index = {
                node: index for index, record in enumerate(outer.records) for node in elements_of(record)
            }
            first_elements = [first_element_of(record) for record in inner.records]
            containing_records = {
                next(
                    (
                        record_index[ancestor]
                        for ancestor in node.self_and_ancestors()
                        if ancestor in record_index
                    ),
                    None,
                )
                for node in first_elements
            }
            if len(inner.records) > len(containing_records) and _fills(inner, outer):
                wrappers.add(outer)
            elif (
                outer.score
                and outer not in wrappers
                and len(containing_records) > max(1, len(outer.records) / 2)
            ):
                inner.score = min(inner.score, outer.score / 2)
                break
            outer = outer.outer
    return wrappers


def _fills(inner: RecordGroup, outer: RecordGroup) -> bool:
    share = inner.chars / max(outer.chars, 1)
    openings = [
        next((node.text() for node in nodes_of(record) if node.has_words), "") for record in inner.sample
    ]
    # Inner records that repeat the same labels are properties of the outer records.
    if len(set(openings)) < 0.7 * len(openings) and not inner.columns and share < 0.95:
        return False
    rich = (
        mean(sum(node.text_runs + node.image_count for node in elements_of(each)) for each in inner.sample)
        >= 2
    )
    is_list_item = inner.first_element.tag in ("li", "a")
    if rich:
        nodes_by_record = map(nodes_of, inner.sample)
        complete_share = mean(
            any(node.href or node.src or node.tag in HEADINGS for node in nodes) for nodes in nodes_by_record
        )
        # A plain record often has two or three halves that are built alike.
        return share >= 0.7 and (
            complete_share > 0.7 or is_list_item or len(inner.records) > 2 * len(outer.records)
        )
    return is_list_item and (
        share >= 0.95 or (share >= 0.75 and all(first_element_of(each).link_chars for each in inner.sample))
    )
