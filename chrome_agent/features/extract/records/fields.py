"""Extracting the title, link, price and other fields of records, by comparing the records with each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import NamedTuple

from chrome_agent.features.extract.records.model import (
    HEADINGS,
    OutlineNode,
    Record,
    elements_of,
    first_element_of,
)
from chrome_agent.features.extract.records.record import ExtractedRecord
from chrome_agent.features.extract.records.similarity import classes_of
from chrome_agent.features.extract.records.tables import Columns

_AMOUNT = r"\d{1,9}(?:[.,' ]\d{3}(?!\d)){0,4}(?:[.,]\d{1,2}(?!\d))?"
_CURRENCY = (
    r"(?:(?:\b(?:US|CA|AU|NZ|HK|[ACRS]))?\$|[€£¥￥₹₩₽₺₪₫฿]"
    r"|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|zł|Kč)\b)"
)
PRICE = re.compile(rf"{_CURRENCY} ?{_AMOUNT}|(?<![\w.,]){_AMOUNT} ?(?:{_CURRENCY}|[円元])(?! ?\d)")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?"
    r"|Aug(?:ust)?|Sept?(?:ember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)\.?"
)
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?|\d\d?[/.]\d\d?[/.]\d{{4}}|\d{{4}}年\d\d?月\d\d?日"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}"
    r"|(?:\d+|an?) (?:second|minute|min|hour|day|week|month|year)s? ago)\b"
)
_TITLE_NAMES = frozenset({"title", "name", "headline", "heading", "subject", "titleline"})
_MINOR_NAMES = frozenset(
    {"author", "user", "username", "byline", "category", "tag", "badge", "date", "price", "meta"}
)
_SEPARATORS = " |·•—\u2013-,:/"
_RANK = re.compile(r"#?\d+[.)]")
_MAX_TEXT_CHARS = 2000
_MAX_TITLE_CHARS = 300


class _TitleCandidate(NamedTuple):
    """An element that might be the title."""

    slot: str
    node: OutlineNode
    text: str
    weight: float


def extract_fields(records: list[Record], columns: dict[OutlineNode, Columns]) -> list[ExtractedRecord]:
    first_elements = {first_element_of(record) for record in records}
    nodes_by_record = [
        [node for top in elements_of(record) for node in _own_nodes(top, first_elements)]
        for record in records
    ]
    # An image, link or button that most records share belongs to the site, not to a record.
    key_counts = Counter(
        each for nodes in nodes_by_record for each in {_comparison_key(node) for node in nodes}
    )
    shared = {key for key, count in key_counts.items() if key and count > max(1, 0.8 * len(records))}
    candidates_by_record = [list(_title_candidates(record, first_elements)) for record in records]
    slot_scores = _slot_scores(candidates_by_record)
    extracted = []
    for record, nodes, candidates in zip(records, nodes_by_record, candidates_by_record, strict=True):
        title = max(
            candidates, key=lambda candidate: slot_scores[candidate.slot] + candidate.weight, default=None
        )
        cells = columns.get(nodes[0])
        if cells is not None:
            title = next(
                (
                    candidate
                    for candidate in candidates
                    if candidate.node.href and _comparison_key(candidate.node) not in shared
                ),
                None,
            )
        controls = {node for node in nodes if node.tag in ("a", "button") and _comparison_key(node) in shared}
        skipped = controls | (first_elements.intersection(child for node in nodes for child in node.elements))
        extracted.append(_extract_record(record, nodes, title, skipped, shared, cells))
    return extracted


def _extract_record(
    record: Record,
    nodes: list[OutlineNode],
    title: _TitleCandidate | None,
    skipped: set[OutlineNode],
    shared: set[str],
    cells: Columns | None,
) -> ExtractedRecord:
    lines = _text_lines(record, skipped | ({title.node} if title else set()))
    images = [node for node in nodes if node.src]
    image = next(
        (node for node in images if _comparison_key(node) not in shared), images[0] if images else None
    )
    near = [*title.node.self_and_ancestors(), *title.node.walk()] if title else []
    links = (node.href for node in [*near, *sorted(nodes, key=skipped.__contains__)] if node.href)
    extracted = ExtractedRecord(
        title=title.text if title else None, url=next(links, None), image=image.src if image else None
    )
    unstruck_lines = _text_lines(
        record, {node for node in nodes if node.struck} | skipped | ({title.node} if title else set())
    )
    price_nodes = [
        node for node in nodes if "price" in node.names and not node.names & {"old", "was", "original"}
    ]
    price_lines = [
        line
        for node in price_nodes
        for line in _text_lines([node], {each for each in node.walk() if each.struck})
    ]
    extracted.price = _first_match(
        PRICE, [*price_lines, *sorted(unstruck_lines, key=lambda line: len(line) > 30)]
    )
    time_node = next((node for node in nodes if node.moment or node.tag == "time"), None)
    extracted.date = (
        (time_node.moment or time_node.text() or None) if time_node else _first_match(_DATE, lines)
    )
    used_texts = {extracted.title, extracted.price, extracted.date, time_node.text() if time_node else None}
    if cells is not None:
        extracted.columns, lines = cells, _text_lines(record[1:], skipped)
    rest = [_truncate(line) for line in lines if line not in used_texts and not _RANK.fullmatch(line)]
    if not title and cells is None:
        extracted.title = (image.alt or None) if image else None
        extracted.text = _truncate(" ".join(lines)) or None
    elif title and not (
        rest or extracted.url or extracted.price or extracted.date or extracted.image or cells
    ):
        extracted.title, extracted.text = None, title.text
    else:
        extracted.fields = rest
    return extracted


def _own_nodes(top: OutlineNode, first_elements: set[OutlineNode]) -> Iterator[OutlineNode]:
    yield top
    for child in top.elements:
        if child not in first_elements:
            yield from _own_nodes(child, first_elements)


def _comparison_key(node: OutlineNode) -> str:
    """The value by which an image, link or button is compared with those of other records."""
    return node.src or (node.text() if node.tag in ("a", "button") and node.chars < 30 else "")


def _first_match(pattern: re.Pattern[str], lines: list[str]) -> str | None:
    return next((match[0] for line in lines if (match := pattern.search(line[:_MAX_TEXT_CHARS]))), None)


def _truncate(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_CHARS else text[:_MAX_TEXT_CHARS] + "…"


def _title_candidates(record: Record, first_elements: set[OutlineNode]) -> Iterator[_TitleCandidate]:
    uses: Counter[str] = Counter()

    def visit(
        node: OutlineNode, path: str, heading_weight: float, name_weight: float, link: bool
    ) -> Iterator[_TitleCandidate]:
        if node.tag in HEADINGS or node.tag in ("dt", "summary", "th"):
            heading_weight = 5 - 0.1 * int(node.tag[1]) if node.tag in HEADINGS else 5
        if node.names & _MINOR_NAMES and node not in first_elements:
            name_weight = -1.5
        elif node.names & _TITLE_NAMES:
            name_weight = max(name_weight, 2) if name_weight >= 0 else name_weight
        link = link or bool(node.href)
        is_plain_heading = node.tag in HEADINGS and not node.link_chars
        if (
            node.has_words or is_plain_heading or (node.href and _is_one_line(node))
        ) and 0 < node.chars <= _MAX_TITLE_CHARS:
            text = node.text()
            is_unlikely_title = (
                not re.search(r"[^\W\d]", text) or PRICE.fullmatch(text) or _DATE.fullmatch(text)
            )
            weight = (
                heading_weight
                + name_weight
                + 2 * link
                + node.bold
                + min(node.size, 32) / 4
                - 0.4 * min(uses.total(), 5)
            )
            uses[path] += 1
            yield _TitleCandidate(
                f"{path}#{uses[path]}",
                node,
                text,
                weight - 6 * bool(is_unlikely_title or node.tag in ("time", "button")),
            )
            if heading_weight or link:
                return
        for child in node.elements:
            if child not in first_elements and child.chars:
                step = min(classes_of(child.classes), default="")
                yield from visit(child, f"{path}/{child.tag}.{step}", heading_weight, name_weight, link)

    for index, top in enumerate(elements_of(record)):
        yield from visit(
            top,
            str(min(index, 1)),
            1.5 if not index and len(record) > 1 and top.text_runs == 1 else 0,
            0,
            False,
        )


def _is_one_line(link: OutlineNode) -> bool:
    inside = list(link.walk())[1:]
    return (
        all(node.inline and not node.names & (_TITLE_NAMES | _MINOR_NAMES) for node in inside)
        and link.text_runs < 2
    )


def _slot_scores(candidates_by_record: list[list[_TitleCandidate]]) -> dict[str, float]:
    """Score each slot as the title's. A good one has a few words in most records, and different ones in each."""
    texts = defaultdict(list)
    for candidate in (candidate for candidates in candidates_by_record for candidate in candidates):
        texts[candidate.slot].append(candidate.text)
    scores = {}
    for slot, slot_texts in texts.items():
        length = mean(map(len, slot_texts))
        variety = len(set(slot_texts)) / len(slot_texts)
        scores[slot] = (
            4 * variety + len(slot_texts) / len(candidates_by_record) + min(length, 30) / 20 - (length > 100)
        )
    return scores


def _text_lines(record: Record, skipped: set[OutlineNode]) -> list[str]:
    """The record's text as lines. Running text is one line; elements that are only adjacent are separate lines."""
    out: list[str] = []

    def visit(node: OutlineNode, in_running_text: bool) -> None:
        in_running_text = in_running_text or node.has_words or node.tag in HEADINGS or _is_split_price(node)
        for child in node.children:
            if isinstance(child, str):
                out.append(child.replace("\n", " "))
                continue
            edge = "" if in_running_text and child.inline and child not in skipped else "\n"
            out.append(edge)
            if child not in skipped:
                visit(child, in_running_text and child.inline)
                out.append(edge)

    visit(OutlineNode("div", children=record), False)
    lines = (_trim_separators(" ".join(line.split())) for line in "".join(out).split("\n"))
    return [line for line in lines if line.strip(_SEPARATORS + "()[].")]


def _trim_separators(line: str) -> str:
    # A hyphen is a separator only before a space. Otherwise it may be a minus sign.
    return re.sub(r"^(?:[|·•—\u2013,:]\s*|[-/]\s+)+", "", line).rstrip(" |·•—\u2013,")


def _is_split_price(node: OutlineNode) -> bool:
    return node.chars < 16 and len(node.children) > 1 and PRICE.fullmatch(node.text()) is not None
