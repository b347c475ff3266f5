"""Reading a table's rows as records, with their cells named by the headers."""

from collections import Counter
from collections.abc import Iterator

from chrome_agent.features.extract.records.model import OutlineNode, Record

_MAX_COLUMNS = 200
Columns = dict[str, str]


def read_table(table: OutlineNode) -> tuple[list[Record], dict[OutlineNode, Columns]] | None:
    """The table's records, and the columns of each record's first row. None for a table without headers."""
    rows = list(_rows(table))
    grid = _grid(rows)
    header_count = 0
    while header_count < len(rows) and _is_header(rows[header_count], first=not header_count):
        header_count += 1
    width = max(map(len, grid), default=0)
    # A cell across the whole table is a caption.
    header_lines = [line for line in grid[:header_count] if len(set(line)) > 1 or width == 1]
    if not header_lines and not header_count:
        header_lines, header_count = _separate_header(table, width), 0
    if not header_lines or header_count == len(rows):
        return None
    names = _column_names(header_lines, width)
    header = {row.text() for row in rows[:header_count]}
    body = [
        (row, line)
        for row, line in zip(rows[header_count:], grid[header_count:], strict=True)
        if (row.chars or row.image_count) and not _is_in_section(row, "tfoot") and row.text() not in header
    ]
    spanning = [
        width > 1 and len({cell for cell in line if cell.chars}) < 2 and _is_spanning(line)
        for _, line in body
    ]
    if not any(spanning):
        spanning = _find_note_rows(body, width)
    # If a spanning row comes first, such rows are section titles. Otherwise each adds to the row above.
    has_sections = bool(spanning and spanning[0])
    records: list[Record] = []
    columns: dict[OutlineNode, Columns] = {}
    for (row, line), spans in zip(body, spanning, strict=True):
        if not spans:
            records.append([row])
            cells = zip(names, line, [None, *line], strict=False)
            values = {name: "" if cell is before else _cell_text(cell) for name, cell, before in cells}
            columns[row] = {
                name: value for name, value in values.items() if value or not name.startswith("column ")
            }
        elif not has_sections and records and line[-1].tag != "th":
            records[-1].append(row)
    return records, columns


def _find_note_rows(body: list[tuple[OutlineNode, list[OutlineNode]]], width: int) -> list[bool]:
    """Which rows only add one cell to the row above, if every record has the same number of those."""
    notes = [sum(bool(cell.chars) for cell in line) == 1 for _, line in body]
    period = next((index for index in range(1, len(notes)) if not notes[index]), 0)
    regular = period > 1 and notes == [bool(index % period) for index in range(len(notes))]
    # In two columns, a blank first cell usually means "as above".
    return (
        notes if regular and (width > 2 or body[0][0].classes != body[1][0].classes) else [False] * len(body)
    )


def _rows(node: OutlineNode) -> Iterator[OutlineNode]:
    for child in node.elements:
        if child.tag == "tr":
            yield child
        elif child.tag != "table":
            yield from _rows(child)


def _cells(node: OutlineNode) -> list[OutlineNode]:
    return [
        cell for child in node.elements for cell in ([child] if child.tag in ("td", "th") else _cells(child))
    ]


def _grid(rows: list[OutlineNode]) -> list[list[OutlineNode]]:
    """The cell at each row and column. A spanning cell is repeated in every slot that it covers."""
    slots: list[dict[int, OutlineNode]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in _cells(row):
            while column in slots[index]:
                column += 1
            for line in slots[index : index + cell.down]:
                line.update(dict.fromkeys(range(column, min(column + cell.across, _MAX_COLUMNS)), cell))
            column += cell.across
    return [
        [line.get(index) or OutlineNode("td") for index in range(max(line, default=-1) + 1)] for line in slots
    ]


def _is_in_section(row: OutlineNode, section: str) -> bool:
    return row.parent is not None and row.parent.tag == section


def _is_spanning(line: list[OutlineNode]) -> bool:
    return len(line) == 1 or any(cell.across > 1 and cell.chars for cell in line)


def _is_header(row: OutlineNode, *, first: bool) -> bool:
    cells = [cell for cell in _cells(row) if cell.chars]
    if _is_in_section(row, "thead") or (
        cells and all(cell.tag == "th" and cell.role != "rowheader" for cell in cells)
    ):
        return True
    # Old pages set their headers in bold.
    return first and len(cells) > 1 and all(_is_bold(cell) and not cell.link_chars for cell in cells)


def _is_bold(cell: OutlineNode) -> bool:
    return all(node.bold for node in cell.walk() if node.has_words)


def _separate_header(table: OutlineNode, width: int) -> list[list[OutlineNode]]:
    """The header from the table just before this one, which is where a grid with a fixed header has it."""
    for node in list(table.self_and_ancestors())[:3]:
        siblings = node.parent.elements if node.parent else [node]
        if index := siblings.index(node):
            rows = [each for each in siblings[index - 1].walk() if each.tag == "tr"]
            fits = rows and all(_is_header(row, first=False) for row in rows) and len(_grid(rows)[0]) == width
            return _grid(rows) if fits else []
    return []


def _column_names(header: list[list[OutlineNode]], width: int) -> list[str]:
    names: list[str] = []
    uses: Counter[str] = Counter()
    for index in range(width):
        words = dict.fromkeys(_cell_text(line[index]) for line in header if index < len(line))
        name = " ".join(filter(None, words)) or f"column {index + 1}"
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def _cell_text(cell: OutlineNode) -> str:
    return cell.text() or " ".join(node.alt for node in cell.walk() if node.alt and node.tag == "img")
