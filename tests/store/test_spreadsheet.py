import csv
import io
import random

from chrome_agent.store.spreadsheet import to_csv


def test_plain_cells_come_back_and_a_semicolon_is_quoted():
    rows = [["a;b", 'say "hi"', "-5", "two\nlines"], [""]]
    assert list(csv.reader(io.StringIO(to_csv(rows)))) == rows
    assert to_csv([["a;b", "c"]]) == '"a;b",c\n'


def test_no_cell_is_a_formula_whichever_separator_the_reader_uses():
    dice = random.Random(3)
    for _ in range(500):
        text = to_csv([["".join(dice.choices('a;=,"\t\n @', k=dice.randrange(7))) for _ in range(3)]])
        for delimiter in ",;\t":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
            assert not any(cell.lstrip(" ").startswith(("=", "@")) for cell in cells), (text, delimiter)
