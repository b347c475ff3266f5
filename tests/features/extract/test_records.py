"""Whatever a page is made of, its records are parts of it, each given once."""

import random

import pytest

from chrome_agent.features.extract.records import model
from chrome_agent.features.extract.records.detection import find_records
from chrome_agent.features.extract.records.fields import extract_fields

TAGS = "div div p a a span b br br img h2 h3 ul li dl dt dd table tbody thead tr tr td td th pre nav time button".split()  # noqa: SIM905
TEXTS = ["", " ", " | ", "Sponsored", "$5", "3 days ago", "Kettle", "A longer line of words", "1."]


def outline(chance):
    entries = [[-1, "body", {}]]

    def grow(parent, seed, depth):
        # Siblings that share a seed are built alike.
        build = random.Random(seed)
        tag = build.choice(TAGS)
        facts = {
            "inline": tag in ("a", "span", "b", "br", "img"),
            "classes": build.choice(["", "x", "ad", "menu"]),
        }
        facts |= {
            "across": build.choice([1, 1, 2]),
            "down": build.choice([1, 1, 3]),
            "picked": chance.random() < 0.004,
        }
        facts |= {"a": {"href": f"/{len(entries)}"}, "img": {"src": f"/{len(entries)}"}}.get(tag, {})
        at = len(entries)
        entries.append([parent, tag, facts])
        if tag not in ("br", "img"):
            fill(at, build, depth + 1)

    def fill(parent, build, depth):
        seeds = [build.random() for _ in range(build.randint(0, 3) if depth < 4 else 0)]
        for seed in [None, *seeds] * build.choice([1, 1, 3]):
            if seed is None:
                entries.append([parent, build.choice(TEXTS) + chance.choice(["", " two"])])
            elif chance.random() < 0.9:
                grow(parent, seed, depth)

    fill(0, chance, 0)
    return model.from_dom(entries, str)


@pytest.mark.parametrize("block", [0, *(pytest.param(block, marks=pytest.mark.slow) for block in (1, 2, 3))])
def test_random_pages(block):
    found = 0
    for seed in range(block * 150, (block + 1) * 150):
        root = outline(random.Random(seed))
        if group := find_records(root):
            found += 1
            leaders = [record[0] for record in group.records]
            assert len(set(leaders)) == len(leaders) and set(leaders) <= set(root.walk()), seed
            assert len(extract_fields(group.records, group.columns)) == len(leaders) and group.pattern, seed
            assert find_records(root, group), seed
    assert found > 30
