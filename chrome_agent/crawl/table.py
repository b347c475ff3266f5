"""Plain lines, JSON lines or CSV as records, each with its line number. Only the head is held in memory."""

import csv
import json
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from chrome_agent.errors import Failure

Line = tuple[int, str]
# The name of the one value in a record that has no header or keys.
BARE = "*"
_HEAD = 60
_DELIMITERS = ",;\t|"
_SPREADSHEETS = (".csv", ".tsv")
_ARRAY = re.compile(r'\[\s*(["{\]]|$)')
# Empty cells, or the fence that text copied from a chat comes in.
_BLANK = re.compile(r'[\s\x1a,;"]*|```\w*\s*')
_OBJECT = re.compile(r'\{\s*["\'}]|\{$')
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.I)
_URL = re.compile(
    r"[a-z][a-z0-9+.-]*://|(//)?([^\s/?#@:,;|\"]+\.(?!\d)[\w-]{2,}\.?|\d+(\.\d+){3}|localhost|\[[\da-f:]+\]|[\w-]+(?=:\d))"
    r"(:\d+)?([/?#]|$)",
    re.I,
)


class InputRecord(NamedTuple):
    line: int
    # By column or key, as `plain` spells it.
    values: dict[str, Any]
    problem: str | None = None
    # It reads as the header does, which files that were joined repeat.
    like_header: bool = False


class _Layout(NamedTuple):
    delimiter: str
    # The header's line, or 0.
    line: int
    names: list[str]
    padded: bool = False


def plain(name: str) -> str:
    """A column's name, whatever its case, spacing or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_url(text: str) -> bool:
    return bool(_URL.match(text.strip()))


def records(
    text: Iterable[str], suffix: str, wanted: Collection[str], *, urls: bool
) -> Iterator[InputRecord]:
    """`wanted` names the columns to find a header by. With `urls`, a column can be told by what it holds."""
    file_starts: set[int] = set()
    lines = _numbered(text, file_starts)
    head = list(islice(lines, _HEAD))
    lines = chain(head, lines)
    said = [(at, line) for at, line in head if not _is_idle(line, comments=urls)]
    if said and _ARRAY.match(said[0][1].strip()):
        raise Failure(
            "bad_request", "The input is a JSON array, not a row a line.", "Convert it with jq -c '.[]'."
        )
    if suffix in (".jsonl", ".ndjson") or any(_OBJECT.match(line.strip()) for _, line in said[:3]):
        return (_json(at, line) for at, line in lines if not _is_idle(line, comments=True))
    delimiters, skipped = _DELIMITERS, 0
    if said and (declared := _DECLARED.match(said[0][1].strip("\r\n"))):
        delimiters, skipped, said = declared[1], said[0][0], said[1:]
    layout = _header([each for each in head if each[0] > skipped], delimiters, wanted, urls)
    if urls and layout is None:
        layout = _by_content(said, delimiters, spreadsheet=suffix in _SPREADSHEETS)
    if layout is None and suffix in _SPREADSHEETS and not urls and said:
        raise Failure("bad_request", "The input has no header that names a parameter.", "Add one.")
    if (
        layout
        and len(layout.names) == 1
        and not (urls or suffix in _SPREADSHEETS)
        and layout.line > said[0][0]
    ):
        raise Failure(
            "ambiguous",
            f"Line {layout.line} of the input may be a header under a title, or one more value.",
            "Put the header on the first line.",
        )
    start = max(skipped, layout.line if layout else 0)
    lines = (each for each in lines if each[0] > start)
    if layout and len(layout.names) > 1:
        found = _tabular(lines, layout, comments=urls)
    else:
        found = _listed(lines, layout.names[0] if layout else BARE, comments=urls)
    return (each for each in found if not (each.like_header and each.line in file_starts))


def _numbered(text: Iterable[str], file_starts: set[int]) -> Iterator[Line]:
    """Files that were joined have a byte-order mark in the middle. Its line is added to `file_starts`."""
    for at, line in enumerate(text, 1):
        if line.startswith("\ufeff"):
            file_starts.add(at)
        yield at, line.lstrip("\ufeff")


def _is_idle(line: str, *, comments: bool) -> bool:
    return bool(_BLANK.fullmatch(line)) or (comments and line.lstrip().startswith("#"))


def _json(at: int, line: str) -> InputRecord:
    try:
        # A number keeps its spelling: 1.10 is not 1.1 in a form. NaN is how pandas writes an empty cell.
        value = json.loads(
            line.strip().removesuffix(","), parse_int=str, parse_float=str, parse_constant=lambda _: None
        )
    except (ValueError, RecursionError) as error:
        return InputRecord(at, {}, f"It is not JSON on one line: {getattr(error, 'msg', 'too deep')}.")
    if not isinstance(value, dict):
        return InputRecord(at, {BARE: value})
    return InputRecord(at, {plain(key): each for key, each in value.items()})


def _header(head: list[Line], delimiters: str, wanted: Collection[str], urls: bool) -> _Layout | None:
    """The row that names the wanted columns best. What is above it is a title."""
    best, top = None, (0, 0, 0)
    for delimiter in delimiters:
        signs = 0
        for at, cells in _cells(iter(head), delimiter, padded=True):
            # The data has begun. One bare name with a dot may still be a title, such as links.csv.
            signs += sum(1 + ("://" in cell) for cell in cells or () if urls and is_url(cell))
            if signs > 1:
                break
            names = [plain(cell) for cell in cells or ()]
            score = (len(set(names) & set(wanted)), sum(map(bool, names)), len(names))
            if score[0] and score > top:
                best, top = _Layout(delimiter, at, names, f"{delimiter} " in dict(head)[at]), score
    return best


def _by_content(said: list[Line], delimiters: str, *, spreadsheet: bool) -> _Layout | None:
    """A table with no header that we know. In a list of URLs, a comma is part of the URL."""
    for delimiter in delimiters:
        rows = [(at, cells) for at, cells in _cells(iter(said), delimiter, padded=True) if cells]
        data = [(at, cells) for at, cells in rows if any(map(is_url, cells))]
        if not data or min(len(cells) for _, cells in data) < 2:
            continue
        width = max(len(cells) for _, cells in data)
        columns = [[cells[n] for _, cells in data if n < len(cells)] for n in range(width)]
        found = [n for n, cells in enumerate(columns) if 2 * sum(map(is_url, cells)) > len(data)]
        found = [n for n in found if any("://" in cell for cell in columns[n])] or found
        if not found or (found[0] == 0 and not spreadsheet and delimiter != "\t"):
            continue
        if len(found) > 1:
            raise Failure(
                "ambiguous",
                f"Columns {' and '.join(str(n + 1) for n in found)} of the input hold URLs.",
                "Head one of them `url`, or give its header with --column.",
            )
        # Only a row above the data can be a header, and only the first full one is.
        header = next((at for at, cells in rows if at < data[0][0] and sum(map(bool, cells)) > 1), 0)
        return _Layout(delimiter, header, [BARE if n == found[0] else "" for n in range(width)], True)
    return None


def _cells(lines: Iterator[Line], delimiter: str, *, padded: bool) -> Iterator[tuple[int, list[str] | None]]:
    """None for a row whose quotes do not pair up, which must not swallow the rows after it."""
    again: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        taken.clear()
        cells: list[str] | None
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=padded, strict=True))
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            cells, first = None, taken[0][1]
            if first.count('"') % 2 == 0 and len(first) < csv.field_size_limit():
                cells = next(csv.reader([first], delimiter=delimiter, skipinitialspace=padded))
        yield taken[0][0], cells


def _tabular(lines: Iterator[Line], layout: _Layout, *, comments: bool) -> Iterator[InputRecord]:
    names = layout.names
    for at, cells in _cells(lines, layout.delimiter, padded=layout.padded):
        if cells is None:
            yield InputRecord(at, {}, "Its quotes do not pair up.")
        elif _is_idle("".join(cells), comments=comments and not any(map(is_url, cells))):
            continue
        elif any(cell.strip() for cell in cells[len(names) :]):
            problem = f"It has {len(cells)} cells, not {len(names)}; a value with {layout.delimiter!r} needs quotes."
            yield InputRecord(at, {}, problem)
        else:
            # Of two columns with one name, the first counts.
            values = dict(reversed(list(zip(names, cells, strict=False))))
            yield InputRecord(at, values, like_header=[plain(cell) for cell in cells] == names)


def _listed(lines: Iterator[Line], name: str, *, comments: bool) -> Iterator[InputRecord]:
    for at, line in lines:
        value = line.rstrip("\r\n")
        if _is_idle(value, comments=comments):
            continue
        if quoted := re.fullmatch(r'\s*"(.*)"\s*', value):
            value = quoted[1].replace('""', '"')
        yield InputRecord(at, {name: value}, like_header=plain(value) == name)
