"""Naming the parts of records. What a part is shows from the same part in the other records."""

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
    leaders = {first_element_of(record) for record in records}
    insides = [
        [node for top in elements_of(record) for node in _own_nodes(top, leaders)] for record in records
    ]
    # What most records have alike is the site's, not theirs.
    usual = Counter(each for nodes in insides for each in {_comparison_key(node) for node in nodes})
    shared = {mark for mark, count in usual.items() if mark and count > max(1, 0.8 * len(records))}
    spots = [list(_title_candidates(record, leaders)) for record in records]
    merit = _slot_scores(spots)
    entries = []
    for record, nodes, own in zip(records, insides, spots, strict=True):
        title = max(own, key=lambda spot: merit[spot.slot] + spot.weight, default=None)
        cells = columns.get(nodes[0])
        if cells is not None:
            title = next(
                (spot for spot in own if spot.node.href and _comparison_key(spot.node) not in shared), None
            )
        controls = {node for node in nodes if node.tag in ("a", "button") and _comparison_key(node) in shared}
        skipped = controls | (leaders.intersection(child for node in nodes for child in node.elements))
        entries.append(_extract_record(record, nodes, title, skipped, shared, cells))
    return entries


def _extract_record(
    record: Record,
    nodes: list[OutlineNode],
    title: _TitleCandidate | None,
    skipped: set[OutlineNode],
    shared: set[str],
    cells: Columns | None,
) -> ExtractedRecord:
    lines = _text_lines(record, skipped | ({title.node} if title else set()))
    pictures = [node for node in nodes if node.src]
    picture = next(
        (node for node in pictures if _comparison_key(node) not in shared), pictures[0] if pictures else None
    )
    near = [*title.node.self_and_ancestors(), *title.node.walk()] if title else []
    links = (node.href for node in [*near, *sorted(nodes, key=skipped.__contains__)] if node.href)
    entry = ExtractedRecord(
        title=title.text if title else None, url=next(links, None), image=picture.src if picture else None
    )
    current = _text_lines(
        record, {node for node in nodes if node.struck} | skipped | ({title.node} if title else set())
    )
    tagged = [node for node in nodes if "price" in node.names and not node.names & {"old", "was", "original"}]
    labelled = [
        line for node in tagged for line in _text_lines([node], {each for each in node.walk() if each.struck})
    ]
    entry.price = _first_match(PRICE, [*labelled, *sorted(current, key=lambda line: len(line) > 30)])
    timed = next((node for node in nodes if node.moment or node.tag == "time"), None)
    entry.date = (timed.moment or timed.text() or None) if timed else _first_match(_DATE, lines)
    said = {entry.title, entry.price, entry.date, timed.text() if timed else None}
    if cells is not None:
        entry.columns, lines = cells, _text_lines(record[1:], skipped)
    rest = [_truncate(line) for line in lines if line not in said and not _RANK.fullmatch(line)]
    if not title and cells is None:
        entry.title = (picture.alt or None) if picture else None
        entry.text = _truncate(" ".join(lines)) or None
    elif title and not (rest or entry.url or entry.price or entry.date or entry.image or cells):
        entry.title, entry.text = None, title.text
    else:
        entry.fields = rest
    return entry


def _own_nodes(top: OutlineNode, leaders: set[OutlineNode]) -> Iterator[OutlineNode]:
    yield top
    for child in top.elements:
        if child not in leaders:
            yield from _own_nodes(child, leaders)


def _comparison_key(node: OutlineNode) -> str:
    """What to compare a picture, link or button by."""
    return node.src or (node.text() if node.tag in ("a", "button") and node.chars < 30 else "")


def _first_match(pattern: re.Pattern[str], lines: list[str]) -> str | None:
    return next((match[0] for line in lines if (match := pattern.search(line[:_MAX_TEXT_CHARS]))), None)


def _truncate(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_CHARS else text[:_MAX_TEXT_CHARS] + "…"


def _title_candidates(record: Record, leaders: set[OutlineNode]) -> Iterator[_TitleCandidate]:
    uses: Counter[str] = Counter()

    def visit(
        node: OutlineNode, path: str, heading: float, named: float, link: bool
    ) -> Iterator[_TitleCandidate]:
        if node.tag in HEADINGS or node.tag in ("dt", "summary", "th"):
            heading = 5 - 0.1 * int(node.tag[1]) if node.tag in HEADINGS else 5
        if node.names & _MINOR_NAMES and node not in leaders:
            named = -1.5
        elif node.names & _TITLE_NAMES:
            named = max(named, 2) if named >= 0 else named
        link = link or bool(node.href)
        whole = node.tag in HEADINGS and not node.link_chars
        if (
            node.has_words or whole or (node.href and _is_one_line(node))
        ) and 0 < node.chars <= _MAX_TITLE_CHARS:
            text = node.text()
            slight = not re.search(r"[^\W\d]", text) or PRICE.fullmatch(text) or _DATE.fullmatch(text)
            weight = (
                heading + named + 2 * link + node.bold + min(node.size, 32) / 4 - 0.4 * min(uses.total(), 5)
            )
            uses[path] += 1
            yield _TitleCandidate(
                f"{path}#{uses[path]}",
                node,
                text,
                weight - 6 * bool(slight or node.tag in ("time", "button")),
            )
            if heading or link:
                return
        for child in node.elements:
            if child not in leaders and child.chars:
                step = min(classes_of(child.classes), default="")
                yield from visit(child, f"{path}/{child.tag}.{step}", heading, named, link)

    for at, top in enumerate(elements_of(record)):
        yield from visit(
            top, str(min(at, 1)), 1.5 if not at and len(record) > 1 and top.text_runs == 1 else 0, 0, False
        )


def _is_one_line(link: OutlineNode) -> bool:
    inside = list(link.walk())[1:]
    return (
        all(node.inline and not node.names & (_TITLE_NAMES | _MINOR_NAMES) for node in inside)
        and link.text_runs < 2
    )


def _slot_scores(spots: list[list[_TitleCandidate]]) -> dict[str, float]:
    """A title's place is one that most records fill, each differently, with a few words."""
    texts = defaultdict(list)
    for spot in (spot for own in spots for spot in own):
        texts[spot.slot].append(spot.text)
    merits = {}
    for slot, found in texts.items():
        length = mean(map(len, found))
        variety = len(set(found)) / len(found)
        merits[slot] = 4 * variety + len(found) / len(spots) + min(length, 30) / 20 - (length > 100)
    return merits


def _text_lines(record: Record, skipped: set[OutlineNode]) -> list[str]:
    """Running text stays together; elements that merely stand side by side are apart."""
    out: list[str] = []

    def visit(node: OutlineNode, running: bool) -> None:
        running = running or node.has_words or node.tag in HEADINGS or _is_split_price(node)
        for child in node.children:
            if isinstance(child, str):
                out.append(child.replace("\n", " "))
                continue
            edge = "" if running and child.inline and child not in skipped else "\n"
            out.append(edge)
            if child not in skipped:
                visit(child, running and child.inline)
                out.append(edge)

    visit(OutlineNode("div", children=record), False)
    lines = (_trim_separators(" ".join(line.split())) for line in "".join(out).split("\n"))
    return [line for line in lines if line.strip(_SEPARATORS + "()[].")]


def _trim_separators(line: str) -> str:
    # A minus sign touches its number.
    return re.sub(r"^(?:[|·•—\u2013,:]\s*|[-/]\s+)+", "", line).rstrip(" |·•—\u2013,")


def _is_split_price(node: OutlineNode) -> bool:
    return node.chars < 16 and len(node.children) > 1 and PRICE.fullmatch(node.text()) is not None
