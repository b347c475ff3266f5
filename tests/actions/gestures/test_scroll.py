"""Which pane a scroll turns."""

import pytest

from tests.support.agent import verdict

LONG = "<div style='height:3000px;flex:none'>Long</div>"
STILL = ("no_effect", "delivered_no_change", "confirm")


def test_a_named_pane_at_its_end_leaves_the_page_alone(agent):
    agent.open(f"<div id=pane style='height:200px;overflow:auto'>{LONG}</div>{LONG}")
    assert agent.scroll(target="down", px=9000, selector="#pane")["scroll"]["by_y"] == 2800
    assert verdict(agent.scroll(target="down", selector="#pane")) == STILL
    assert agent.js("scrollY") == 0


def test_an_unnamed_pane_at_its_end_hands_over(agent):
    agent.open(f"<div id=pane style='height:100vh;overflow:auto'>{LONG}</div>{LONG}")
    agent.scroll(target="down", px=9000)
    assert agent.scroll(target="down", px=100)["scroll"]["by_y"] == 100 == agent.js("scrollY")


def test_a_chat_that_starts_from_the_bottom(agent):
    agent.open(
        f"<div id=pane style='height:200px;overflow:auto;display:flex;flex-direction:column-reverse'>{LONG}</div>{LONG}"
    )
    assert verdict(agent.scroll(target="down", selector="#pane")) == STILL
    assert agent.scroll(target="up", px=300, selector="#pane")["scroll"]["by_y"] == -300


def test_sideways(agent):
    agent.open("<div dir=rtl style='overflow:auto'><div style='width:4000px;height:600px'>Wide</div></div>")
    assert agent.scroll(target="left", px=250)["scroll"]["by_x"] == -250


@pytest.mark.parametrize("origin", ["$HERE", "$OTHER"])
def test_a_frame_that_fills_the_screen(agent, site, origin):
    agent.open(
        f"<iframe src={origin}{site.page(LONG)} style='position:fixed;inset:0;width:100%;height:100%'></iframe>"
    )
    assert agent.scroll(target="down")["scroll"]["by_y"] == 500 == agent.js("scrollY", frame="iframe")


def test_a_pane_in_a_frame_below_the_fold(agent, site):
    inner = site.page(f"<div id=pane style='height:100px;overflow:auto'>{LONG}</div>")
    agent.open(f"{LONG}<iframe src=$OTHER{inner}></iframe>")
    assert agent.scroll(target="down", px=70, selector="#pane", frame="iframe")["scroll"]["by_y"] == 70
