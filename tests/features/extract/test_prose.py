import itertools
import random

import pytest

from chrome_agent.features.extract.prose import render_article


def element(tag, *children, **attributes):
    return {"tag": tag, "attributes": attributes, "children": list(children)}


LINK = element("a", "go", href="/a")


@pytest.mark.parametrize(
    ("pieces", "markdown"),
    [
        (["now!", LINK], r"now\![go](/a)"),
        ([element("span", "now!"), element("b"), element("span", LINK)], r"now\![go](/a)"),
        ([element("h2", "now!", LINK)], r"## now\![go](/a)"),
        (["now! ", LINK, "!"], "now! [go](/a)!"),
        (["now!", "[1]"], r"now!\[1\]"),
        (["now!", element("img", src="/i", alt="i")], "now!![i](/i)"),
    ],
)
def test_an_exclamation_mark_is_escaped_only_before_a_link(pieces, markdown):
    assert render_article(element("div", *pieces), markdown=True) == markdown
    assert "\\" not in render_article(element("div", *pieces), markdown=False)


@pytest.mark.parametrize("rowspan", ["0", "2", "9"])
def test_a_rowspan_ends_with_its_group(rowspan):
    head = element(
        "thead",
        element("tr", element("th", "a", rowspan=rowspan), element("th", "b")),
        element("tr", element("th", "c")),
    )
    body = element("tbody", element("tr", element("td", "d"), element("td", "e")))
    assert render_article(element("div", element("table", head, body)), markdown=False) == "a\tb\n\tc\nd\te"


def test_each_cell_of_a_tiled_table_stays_in_its_column():
    dice = random.Random(3)
    for _ in range(200):
        free, rows, placed = set(itertools.product(range(5), repeat=2)), [[] for _ in range(5)], set()
        while free:
            (top, left), down, across = min(free), dice.randint(1, 3), dice.randint(1, 3)
            if (tile := set(itertools.product(range(top, top + down), range(left, left + across)))) <= free:
                free -= tile
                placed.add((top, left, f"{top}.{left}"))
                rows[top].append(element("td", f"{top}.{left}", rowspan=str(down), colspan=str(across)))
        table = element("table", *(element("tr", *cells) for cells in rows))
        lines = render_article(element("div", table), markdown=False).split("\n")
        cells = ((y, x, text) for y, line in enumerate(lines) for x, text in enumerate(line.split("\t")))
        assert {each for each in cells if each[2]} == placed
