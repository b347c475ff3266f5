"""Parses plain lines, JSON lines or CSV into numbered records. Only the first lines are held in memory."""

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
UNNAMED_COLUMN = "*"
_HEAD_LINES = 60
_DELIMITERS = ",;\t|"
_SPREADSHEET_SUFFIXES = (".csv", ".tsv")
_JSON_ARRAY_START = re.compile(r'\[\s*(["{\]]|$)')
# A line of empty cells, or a Markdown code fence from text that was copied out of a chat.
_BLANK = re.compile(r'[\s\x1a,;"]*|```\w*\s*')
_JSON_OBJECT_START = re.compile(r'\{\s*["\'}]|\{$')
_SEP_DIRECTIVE = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.I)
_URL = re.compile(
    r"[a-z][a-z0-9+.-]*://|(//)?([^\s/?#@:,;|\"]+\.(?!\d)[\w-]{2,}\.?|\d+(\.\d+){3}|localhost|\[[\da-f:]+\]|[\w-]+(?=:\d))"
    r"(:\d+)?([/?#]|$)",
    re.I,
)


class InputRecord(NamedTuple):
    line: int
    # Keyed by the column's name after `normalize_column`.
    values: dict[str, Any]
    problem: str | None = None
    # The record looks like the header, which concatenated files repeat.
    like_header: bool = False
    # The value is a whole line, so nothing but its content says where it ends.
    unquoted_line: bool = False


class _Layout(NamedTuple):
    delimiter: str
    # The header's line number, or 0 if there is no header.
    line: int
    names: list[str]
    padded: bool = False


def normalize_column(name: str) -> str:
    """A column's name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def looks_like_url(text: str) -> bool:
    return bool(_URL.match(text.strip()))


def parse_records(
    text: Iterable[str], suffix: str, known_columns: Collection[str], *, expects_urls: bool
) -> Iterator[InputRecord]:
    """`known_columns` identify the header. With `expects_urls`, a column may also be found by its content."""
    file_starts: set[int] = set()
    lines = _number_lines(text, file_starts)
    head = list(islice(lines, _HEAD_LINES))
    lines = chain(head, lines)
    content_lines = [
        (number, line) for number, line in head if not _is_skippable(line, comments=expects_urls)
    ]
    if content_lines and _JSON_ARRAY_START.match(content_lines[0][1].strip()):
        raise Failure(
            "bad_request", "The input is a JSON array, not a row a line.", "Convert it with jq -c '.[]'."
        )
    if suffix in (".jsonl", ".ndjson") or any(
        _JSON_OBJECT_START.match(line.strip()) for _, line in content_lines[:3]
    ):
        return (
            _parse_json_line(number, line) for number, line in lines if not _is_skippable(line, comments=True)
        )
    delimiters, skipped = _DELIMITERS, 0
    if content_lines and (directive := _SEP_DIRECTIVE.match(content_lines[0][1].strip("\r\n"))):
        delimiters, skipped, content_lines = directive[1], content_lines[0][0], content_lines[1:]
    layout = _layout_from_header(
        [each for each in head if each[0] > skipped], delimiters, known_columns, expects_urls
    )
    if expects_urls and layout is None:
        layout = _layout_from_content(content_lines, delimiters, spreadsheet=suffix in _SPREADSHEET_SUFFIXES)
    if layout is None and suffix in _SPREADSHEET_SUFFIXES and not expects_urls and content_lines:
        raise Failure("bad_request", "The input has no header that names a parameter.", "Add one.")
    if (
        layout
        and len(layout.names) == 1
        and not (expects_urls or suffix in _SPREADSHEET_SUFFIXES)
        and layout.line > content_lines[0][0]
    ):
        raise Failure(
            "ambiguous",
            f"Line {layout.line} of the input may be a header under a title, or one more value.",
            "Put the header on the first line.",
        )
    start = max(skipped, layout.line if layout else 0)
    lines = (each for each in lines if each[0] > start)
    if layout and len(layout.names) > 1:
        parsed = _table_records(lines, layout, comments=expects_urls)
    else:
        parsed = _single_column_records(
            lines,
            layout.names[0] if layout else UNNAMED_COLUMN,
            is_csv=layout is not None or suffix in _SPREADSHEET_SUFFIXES,
            comments=expects_urls,
        )
    return (each for each in parsed if not (each.like_header and each.line in file_starts))


def _number_lines(text: Iterable[str], file_starts: set[int]) -> Iterator[Line]:
    """Concatenated files have byte-order marks in the middle. Their line numbers are added to `file_starts`."""
    for number, line in enumerate(text, 1):
        if line.startswith("\ufeff"):
            file_starts.add(number)
        yield number, line.lstrip("\ufeff")


def _is_skippable(line: str, *, comments: bool) -> bool:
    return bool(_BLANK.fullmatch(line)) or (comments and line.lstrip().startswith("#"))


def _parse_json_line(number: int, line: str) -> InputRecord:
    try:
        # A number keeps its spelling: 1.10 is not 1.1 in a form. NaN is how pandas writes an empty cell.
        value = json.loads(
            line.strip().removesuffix(","), parse_int=str, parse_float=str, parse_constant=lambda _: None
        )
    except (ValueError, RecursionError) as error:
        return InputRecord(number, {}, f"It is not JSON on one line: {getattr(error, 'msg', 'too deep')}.")
    if not isinstance(value, dict):
        return InputRecord(number, {UNNAMED_COLUMN: value})
    return InputRecord(number, {normalize_column(key): each for key, each in value.items()})


def _layout_from_header(
    head: list[Line], delimiters: str, known_columns: Collection[str], expects_urls: bool
) -> _Layout | None:
    """Take the row that names the most known columns as the header. Lines above it are a title."""
    best, best_score = None, (0, 0, 0)
    for delimiter in delimiters:
        url_score = 0
        for number, cells in _read_cells(iter(head), delimiter, padded=True):
            # URLs mean that the data has begun. A single name with a dot may still be a title, like links.csv.
            url_score += sum(
                1 + ("://" in cell) for cell in cells or () if expects_urls and looks_like_url(cell)
            )
            if url_score > 1:
                break
            names = [normalize_column(cell) for cell in cells or ()]
            score = (len(set(names) & set(known_columns)), sum(map(bool, names)), len(names))
            if score[0] and score > best_score:
                best, best_score = (
                    _Layout(delimiter, number, names, f"{delimiter} " in dict(head)[number]),
                    score,
                )
    return best


def _layout_from_content(content_lines: list[Line], delimiters: str, *, spreadsheet: bool) -> _Layout | None:
    """Find the URL column of a table with no known header. In a plain list, a comma is part of the URL."""
    for delimiter in delimiters:
        rows = [
            (number, cells)
            for number, cells in _read_cells(iter(content_lines), delimiter, padded=True)
            if cells
        ]
        data = [(number, cells) for number, cells in rows if any(map(looks_like_url, cells))]
        if not data or min(len(cells) for _, cells in data) < 2:
            continue
        width = max(len(cells) for _, cells in data)
        columns = [[cells[n] for _, cells in data if n < len(cells)] for n in range(width)]
        url_columns = [
            n for n, cells in enumerate(columns) if 2 * sum(map(looks_like_url, cells)) > len(data)
        ]
        url_columns = [n for n in url_columns if any("://" in cell for cell in columns[n])] or url_columns
        if not url_columns or (url_columns[0] == 0 and not spreadsheet and delimiter != "\t"):
            continue
        if len(url_columns) > 1:
            raise Failure(
                "ambiguous",
                f"Columns {' and '.join(str(n + 1) for n in url_columns)} of the input hold URLs.",
                "Head one of them `url`, or give its header with --column.",
            )
        # Only a row above the data can be a header, and only the first full one is.
        header = next(
            (number for number, cells in rows if number < data[0][0] and sum(map(bool, cells)) > 1), 0
        )
        return _Layout(
            delimiter, header, [UNNAMED_COLUMN if n == url_columns[0] else "" for n in range(width)], True
        )
    return None


def _read_cells(
    lines: Iterator[Line], delimiter: str, *, padded: bool
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's line number and cells. Unbalanced quotes give None, and do not swallow the rows after."""
    pushed_back: deque[Line] = deque()
    consumed: list[Line] = []

    def feed() -> Iterator[str]:
        while line := pushed_back.popleft() if pushed_back else next(lines, None):
            consumed.append(line)
            yield line[1]

    while True:
        consumed.clear()
        cells: list[str] | None
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=padded, strict=True))
        except StopIteration:
            return
        except csv.Error:
            pushed_back.extendleft(reversed(consumed[1:]))
            cells, first = None, consumed[0][1]
            if first.count('"') % 2 == 0 and len(first) < csv.field_size_limit():
                cells = next(csv.reader([first], delimiter=delimiter, skipinitialspace=padded))
        yield consumed[0][0], cells


def _table_records(lines: Iterator[Line], layout: _Layout, *, comments: bool) -> Iterator[InputRecord]:
    names = layout.names
    for number, cells in _read_cells(lines, layout.delimiter, padded=layout.padded):
        if cells is None:
            yield InputRecord(number, {}, "Its quotes do not pair up.")
        elif _BLANK.fullmatch("".join(cells)) or (comments and _is_csv_comment(cells, len(names))):
            continue
        elif any(cell.strip() for cell in cells[len(names) :]):
            problem = f"It has {len(cells)} cells, not {len(names)}; a value with {layout.delimiter!r} needs quotes."
            yield InputRecord(number, {}, problem)
        else:
            # Of two columns with one name, the first counts.
            values = dict(reversed(list(zip(names, cells, strict=False))))
            yield InputRecord(number, values, like_header=[normalize_column(cell) for cell in cells] == names)


def _is_csv_comment(cells: list[str], width: int) -> bool:
    """A cell may start with # too, as an order number does. A comment is a remark, or a URL that is switched off."""
    first = cells[0].strip() if cells else ""
    if not first.startswith("#") or any(map(looks_like_url, cells)):
        return False
    is_remark = first[1:2] in ("", " ", "#") and (len(cells) != width or not any(map(str.strip, cells[1:])))
    return is_remark or looks_like_url(first[1:])


def _single_column_records(
    lines: Iterator[Line], name: str, *, is_csv: bool, comments: bool
) -> Iterator[InputRecord]:
    for number, value, quoted in _csv_column(lines) if is_csv else _plain_column(lines):
        if value is None:
            yield InputRecord(number, {}, "Its quotes do not pair up, or it has more than one cell.")
        elif not (
            _BLANK.fullmatch(value)
            or (comments and (_is_csv_comment([value], 1) if is_csv else value.lstrip().startswith("#")))
        ):
            yield InputRecord(
                number, {name: value}, like_header=normalize_column(value) == name, unquoted_line=not quoted
            )


def _plain_column(lines: Iterator[Line]) -> Iterator[tuple[int, str | None, bool]]:
    """Each line's number, its value, and whether that was quoted."""
    for number, line in lines:
        quoted = re.fullmatch(r'\s*"(.*)"\s*', value := line.rstrip("\r\n"))
        yield number, quoted[1].replace('""', '"') if quoted else value, bool(quoted)


def _csv_column(lines: Iterator[Line]) -> Iterator[tuple[int, str | None, bool]]:
    """As `_plain_column`, but a quoted cell may have several lines, and empty cells may follow it."""
    unread: dict[int, str] = {}

    def remembered() -> Iterator[Line]:
        for number, line in lines:
            unread[number] = line
            yield number, line

    for number, cells in _read_cells(remembered(), ",", padded=True):
        line = unread[number]
        for earlier in [each for each in unread if each <= number]:
            del unread[earlier]
        if not line.lstrip().startswith('"'):
            # With one column, a comma inside a value that was typed without quotes separates nothing.
            yield number, re.sub(r",[,\s]*+$", "", line.rstrip("\r\n")), False
        else:
            yield number, None if not cells or any(map(str.strip, cells[1:])) else cells[0], True
