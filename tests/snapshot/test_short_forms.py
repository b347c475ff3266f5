"""The compact format, the outline, and what a delta leads with."""

import json
import random
import re

import pytest

from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode
from chrome_agent.snapshot.outline import render_outline
from chrome_agent.snapshot.render import RenderOptions, render_lines
from scripts.benchmarks.feed import feed_html

ROLES = [
    "heading",
    "text",
    "paragraph",
    "row",
    "cell",
    "listitem",
    "link",
    "button",
    "form",
    "navigation",
    "main",
]
MENU = "<nav aria-label=Site>" + "".join(f"<a href=/m{n}>Menu {n}</a>" for n in range(40)) + "</nav>"


def random_tree(dice, uids, depth=0):
    role = dice.choice(ROLES)
    count = 0 if depth > 5 or role in ("text", "paragraph") else dice.choice([0, 1, 2, 3, 6])
    name = dice.choice(["", f"words {dice.random()}", '"\n\u2028' * 40, "long " * 90])
    flags = (f"level={dice.randint(1, 6)}",) if role == "heading" else ()
    uid = f"n{next(uids)}"
    return SnapshotNode(
        uid, role, name, flags=flags, children=tuple(random_tree(dice, uids, depth + 1) for _ in range(count))
    )


def quoted(text):
    return [name for each in re.findall(r'"(?:[^"\\]|\\.)*"', text) if (name := json.loads(each))]


@pytest.mark.parametrize("seed", range(30))
def test_compact_loses_no_text_or_control_and_an_outline_is_short(seed):
    root = random_tree(random.Random(seed), iter(range(1, 10**6)))
    compact = "\n".join(render_lines(root, RenderOptions(compact=True), str))
    assert quoted(compact) == [node.name for node in root.walk() if node.name]
    addressed = set(re.findall(r"\b(n\d+) (\w+)", compact))
    assert addressed >= {(node.uid, node.role) for node in root.walk() if node.role in CONTROL_ROLES}
    assert 0 < len("\n".join(render_outline(root, str))) < 2000


def test_the_compact_format(agent):
    agent.open(
        "<title>Shop</title><h1><a href=/>Tea</a></h1><p>n5 button</p><h2 onclick=0>More</h2>"
        "<table><tr><th>Tea<th>Note<th>Buy<tr><td>Assam<td><td><button>Add</button></table>"
    )
    assert re.sub(r"(?<!\")\bn\d+", "N", agent.snapshot(format="compact")).splitlines() == [
        'N RootWebArea "Shop"',
        ' h1 N link "Tea"',
        ' "n5 button"',
        ' N h2 "More" clickable',
        " N table",
        '  N row N columnheader "Tea" | N columnheader "Note" | N columnheader "Buy"',
        '  N row "Assam" | "" | N button "Add"',
    ]


def test_the_feed_in_compact_and_in_outline(agent):
    agent.open(feed_html(200))
    compact = agent.snapshot(format="compact")
    assert len(compact) <= 24_000 and quoted(compact) == quoted(agent.snapshot())
    assert "Votes cast 1" in agent.click(uid=re.search(r'(n\d+) button "Upvote 200"', compact)[1])["delta"]
    outline = agent.snapshot(outline=True)
    assert len(outline) < 2000 and re.search(r"… 1\d\d more", outline)


def test_an_outline_leads_to_a_branch_or_a_section(agent):
    agent.open(
        f"{MENU}<main><h1>Guide</h1><h2>Brewing</h2><p>Hot water.</p><h3>Time</h3><p>Three minutes.</p>"
        "<h2>Storing</h2><p>Keep dry.</p><form><label>Email <input></label></form></main>"
    )
    listed = re.findall(r'uid=(\w+) (\w+) (?:from )?"(.*)" (\d+) chars', agent.snapshot(outline=True))
    found = {(role, name): (uid, int(chars)) for uid, role, name, chars in listed}
    assert list(found)[1:] == [
        ("navigation", "Site"),
        ("main", "Guide"),
        ("h1", "Guide"),
        ("h2", "Brewing"),
        ("h3", "Time"),
        ("h2", "Storing"),
        ("form", "Email"),
    ]
    uid, chars = found["navigation", "Site"]
    assert len(agent.snapshot(uid=uid)) + 1 == chars
    uid, chars = found["h2", "Brewing"]
    section = agent.snapshot(uid=uid, section=True)
    assert (quoted(section), len(section) + 1) == (["Brewing", "Hot water.", "Time", "Three minutes."], chars)
    assert quoted(agent.snapshot(uid=uid, outline=True))[-1] == "Time"
    agent.refused("inspect", "bad_request", section=True)


def test_a_new_page_leads_with_its_message_and_folds_the_same_navigation(agent, site):
    error = "<p class=error style=color:red>The card was declined.</p>"
    result = site.page(f"<header>Basket (0)</header>{MENU}<main><h1>Payment</h1></main>{error}")
    agent.open(
        f"<header>Basket (1)</header>{MENU}<form method=post action={result}><button>Pay</button></form>"
    )
    delta = agent.click(selector="button")["delta"]
    assert quoted(delta) == ["The card was declined.", "Payment", "Basket (0)", "Site"]
    assert delta.endswith('navigation "Site" (as on the page before)')


def test_a_large_render_leads_with_its_message_and_main_content(agent):
    rows = "".join(f"<p>Row {n}</p>" for n in range(30))
    view = f"<aside>Tips</aside>{MENU}<main><h1>Orders</h1>{rows}</main><p role=status>Saved</p>"
    agent.open(
        f"<div id=app>{MENU}<main><button onclick='app.innerHTML={json.dumps(view)}'>Go</button></main></div>"
    )
    names = quoted(agent.click(selector="button", budget=5000)["delta"])
    assert names[:3] == ["Saved", "Orders", "Row 0"] and names[-2:] == ["Tips", "Go"]


def test_a_page_that_does_not_fit_leads_with_its_form(agent, site):
    tools = "".join(f"<li><button>Toggle panel number {n}</button>" for n in range(20))
    fields = "".join(f"<label>Field {n} <input></label>" for n in range(40))
    editor = site.page(f"<main><h1>New article</h1><ul>{tools}</ul><form>{fields}</form></main>")
    agent.open(f"<a href={editor}>Add</a>")
    assert quoted(agent.click(name="Add")["delta"])[:3] == ["New article", "Field 0", "Field 1"]


def test_a_compact_grep_gives_whole_rows(agent):
    agent.open("<table><tr><th>Page<th>Status<tr><td>Ferry<td>Draft<tr><td>Pier<td>Live</table>")
    assert quoted(agent.snapshot(grep="pier", format="compact")) == ["Pier", "Live"]
