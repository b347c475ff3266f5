import json
import random
from contextlib import suppress

import pytest

from chrome_agent.features.devtools.coverage import flatten_ranges
from chrome_agent.features.devtools.metrics import layout_shift
from chrome_agent.features.devtools.sourcemap import SourceMap

URL = "http://host/dist/app.js.map"
# Column 0 is a.ts 0:0, column 4 is `total` at 16:2, column 6 has no source; the next line is back at 15:0.
PLAIN = {"version": 3, "sources": ["../src/a.ts"], "names": ["total"], "mappings": "AAAA,IAgBEA,E;AADF"}


def read(raw, prefix=b""):
    return SourceMap(prefix + json.dumps(raw).encode(), URL)


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf", b")]}'\n"])
def test_positions_map_both_ways(prefix):
    found = read(PLAIN, prefix)
    assert [found.original(*at) for at in ((0, 3), (0, 4), (0, 5), (0, 6), (1, 9), (2, 0))] == [
        ("src/a.ts", 0, 0, None),
        ("src/a.ts", 16, 2, "total"),
        ("src/a.ts", 16, 2, None),
        None,
        ("src/a.ts", 15, 0, None),
        None,
    ]
    assert [found.generated("src/a.ts", line) for line in (0, 1, 16, 17)] == [(0, 0), (1, 0), (0, 4), None]


def test_a_section_is_shifted_sideways_only_on_its_first_line():
    second = {"offset": {"line": 5, "column": 10}, "map": PLAIN | {"sources": ["b.ts"]}}
    found = read({"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": PLAIN}, second]})
    assert (found.original(5, 14), found.original(6, 0)) == (
        ("dist/b.ts", 16, 2, "total"),
        ("dist/b.ts", 15, 0, None),
    )


@pytest.mark.parametrize(
    ("root", "source", "name"),
    [
        ("", "webpack://shop/./src/a.ts", "src/a.ts"),
        ("/app", "a%20b.ts", "app/a b.ts"),
        ("", "/App.vue?type=script", "App.vue?type=script"),
    ],
)
def test_sources_get_the_names_that_their_author_knows(root, source, name):
    assert read(PLAIN | {"sourceRoot": root, "sources": [source]}).sources == [name]


def vlq(number, padding=0):
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    digits = [(number << 1) >> shift & 31 for shift in range(0, number.bit_length() + 1 + 5 * padding, 5)]
    return "".join(letters[digit | 32] for digit in digits[:-1]) + letters[digits[-1]]


def test_a_number_is_read_however_many_digits_it_has():
    dice = random.Random(426)
    for _ in range(300):
        column, line = (dice.getrandbits(dice.randrange(1, 50)) for _ in range(2))
        found = read(PLAIN | {"mappings": f"{vlq(column, dice.choice([0, 1, 2000]))}A{vlq(line)}A"})
        assert found.original(0, column) == ("src/a.ts", line, 0, None)
    with pytest.raises(ValueError, match="too large"):
        read(PLAIN | {"mappings": vlq(1 << 64)})


def test_a_damaged_map_is_refused_or_usable():
    dice, refused = random.Random(8), 0
    odd = [None, 1, "x", [], {}, [None], [1], [{}], "AA", "!", "g", "gggggggggA", "ADDD", "AAAAC"]
    for _ in range(500):
        found = None
        with suppress(ValueError):
            found = read(
                PLAIN | {dice.choice([*PLAIN, "sections", "sourceRoot", "sourcesContent"]): dice.choice(odd)}
            )
        refused += found is None
        if found and (original := found.original(0, 4)):
            assert original.source in found.sources and original.line >= 0
    assert 0 < refused < 500


def test_the_innermost_range_decides_what_was_used():
    ranges = [
        {"startOffset": a, "endOffset": b, "count": n} for a, b, n in ((4, 5, 1), (0, 12, 1), (2, 8, 0))
    ]
    assert [tuple(each.values()) for each in flatten_ranges(ranges, 10)] == [(0, 2), (4, 5), (8, 10)]


@pytest.mark.parametrize(("times", "worst"), [([], 0), ([0, 900, 1900], 2), (range(0, 9000, 900), 6)])
def test_layout_shifts_count_by_their_worst_burst(times, worst):
    shifts = [{"startTime": time, "value": 1, "hadRecentInput": False} for time in times]
    assert layout_shift([*shifts, {"startTime": 9000, "value": 50, "hadRecentInput": True}]) == worst
