"""CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*%?")
# A spreadsheet that splits at semicolons or tabs starts a new cell here, even inside our quotes.
_INNER_FORMULA = re.compile(r'[;\t\r\n](?=[ "]*+[=+\-@\uff1d\uff0b\uff0d\uff20])')
_NEEDS_QUOTES = re.compile(r'[,;\t\r\n"]')


def escape_formula(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    cell = f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    return _INNER_FORMULA.sub(r"\g<0>'", cell)


def to_csv(rows: Iterable[Iterable[str]]) -> str:
    # The csv module cannot be told to quote a cell for a separator other than its own.
    return "".join((",".join(_quoted(escape_formula(cell)) for cell in row) or '""') + "\n" for row in rows)


def _quoted(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""')) if _NEEDS_QUOTES.search(cell) else cell
