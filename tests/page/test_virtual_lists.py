"""Targets in the rows that a virtual list has not drawn."""

import pytest


def virtual_list(pane="l", style="height:200px;overflow:auto", start=0):
    return f"""<p id=o></p><div id=l style='{style}'><div id=rows style='height:2400px;position:relative'></div></div>
    <script>
    pane = {pane}
    function draw() {{
      const first = Math.floor(pane.scrollTop / 40), count = Math.ceil(pane.clientHeight / 40) + 1
      rows.innerHTML = Array.from({{length: Math.min(count, 60 - first)}}, (_, n) => first + n).map(n =>
        `<div style='position:absolute;top:${{n * 40}}px;height:40px'>Row ${{n}} <button onclick='o.textContent = ${{n}}'>Open</button>
        <button>Idle ${{n}}</button></div>`).join('')
    }}
    pane.scrollTop = {start}; draw(); addEventListener('scroll', () => {{ window.scrolled = true; draw() }}, true)
    </script>"""


@pytest.mark.parametrize(
    ("html", "row"),
    [
        (virtual_list(), 59),
        (virtual_list(start=2000), 3),
        (virtual_list("document.scrollingElement", ""), 50),
    ],
    ids=["down", "up", "window"],
)
def test_a_far_row_is_scrolled_to(agent, html, row):
    agent.open(html)
    assert agent.click(role="button", name="Open", inside=f"Row {row}")["next"] == "proceed"
    assert agent.js("o.textContent") == str(row)


def test_the_scrolling_is_no_effect_of_the_click(agent):
    agent.open(virtual_list())
    assert agent.click(role="button", name="Idle 30")["verdict"] == "no_effect"


def test_an_assertion_finds_it(agent):
    agent.open(virtual_list())
    assert agent.send("assert", what="exists", role="button", name="Idle 20")["ok"]


def test_a_miss_puts_the_list_back(agent):
    agent.open(virtual_list(start=400))
    assert "scrolled through" in agent.refused("click", "not_found", role="button", name="Idle 99")["hint"]
    assert agent.js("l.scrollTop") == 400


@pytest.mark.parametrize(
    ("html", "role"),
    [
        (virtual_list(), "link"),
        (f"<div>{'<p><button>Post</button></p>' * 80}</div><div style='height:3000px'></div>", "button"),
        (f"<div style='min-height:3000px'>{'<p><button>Post</button></p>' * 4}</div>", "button"),
    ],
    ids=["other role", "feed", "short list"],
)
def test_a_plain_miss_scrolls_nothing(agent, html, role):
    agent.open(html + "<script>addEventListener('scroll', () => window.scrolled = true, true)</script>")
    agent.refused("click", "not_found", role=role, name="Missing")
    assert agent.js("window.scrolled ?? false") is False
