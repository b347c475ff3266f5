"""drag, by pointer and by HTML drag and drop."""

import pytest

from tests.support.agent import verdict
from tests.support.libraries import library_url

CARD = '<div id=card draggable=true ondragstart=\'event.dataTransfer.setData("text", "card")\'>Card</div>'
ZONE = "<div id=zone style='height:80px;margin-top:{}px' ondragover='return false' ondrop='this.textContent = \"Got \" + event.dataTransfer.getData(\"text\"); return false'>Empty</div>"


def drag(agent, source, to, **keys):
    ends = [{"selector": end} if isinstance(end, str) else end for end in (source, to)]
    return agent.send("drag", **{"from": ends[0], "to": ends[1]}, **keys)


@pytest.mark.parametrize("gap", [50, 3000], ids=["near", "off-screen"])
def test_html_drag_and_drop(agent, gap):
    agent.open(CARD + ZONE.format(gap))
    reply = drag(agent, "#card", "#zone")
    assert verdict(reply) == ("changed", "tree_delta", "proceed") and "Got card" in reply["delta"]


@pytest.mark.parametrize("gap", [50, 3000], ids=["near", "off-screen"])
def test_a_drop_that_nothing_takes(agent, gap):
    agent.open(f"{CARD}<p id=zone style='margin-top:{gap}px'>Text</p>")
    assert verdict(drag(agent, "#card", "#zone")) == ("no_effect", "delivered_no_change", "confirm")


def test_released_away_from_a_source_that_stays(agent):
    agent.open(
        "<button onmousedown='held = true'>Card</button><p id=zone onmouseup='this.textContent = held'>Empty</p>"
    )
    assert verdict(drag(agent, "button", "#zone")) == ("changed", "tree_delta", "proceed")


def test_in_a_cross_site_frame(agent, site):
    agent.open(f"<iframe src=$OTHER{site.page(CARD + ZONE.format(20))} style='margin:60px'></iframe>")
    assert "Got card" in drag(agent, "#card", "#zone", frame="iframe")["delta"]


def test_a_zone_that_appears_with_the_drag(agent):
    agent.open(
        f"<div ondragstart='setTimeout(() => veil.hidden = false)'>{CARD}</div><div id=veil hidden>{ZONE.format(50)}</div>"
    )
    assert "Got card" in drag(agent, "#card", "#zone")["delta"]


def test_a_zone_that_never_appears_lets_go(agent):
    agent.open(
        f"{CARD}<div hidden>{ZONE.format(50)}</div><button onclick='this.textContent = 1'>Next</button>"
    )
    assert drag(agent, "#card", "#zone")["code"] == "not_actionable"
    assert agent.click(selector="button")["next"] == "proceed"


def test_a_covered_destination(agent):
    agent.open(CARD + ZONE.format(50) + "<div id=veil style='position:fixed;inset:50px 0 0'></div>")
    assert drag(agent, "#card", "#zone")["intercepted_by"]["id"] == "veil"
    assert drag(agent, "#card", "#zone", on_intercept="refuse")["dispatched"] is False


@pytest.mark.parametrize("fragment", ["", "#pointer"])
def test_sortable(agent, site, fragment):
    agent.goto(url="about:blank")
    agent.goto(url=library_url(site, "sortable") + fragment)
    order = "[...root.children].map(each => each.id).join()"
    assert verdict(drag(agent, "#One", "#Three")) == ("changed", "nodes_moved", "proceed")
    assert agent.js(order) == "Two,Three,One"
    drag(agent, "#Three", "#Two")
    assert agent.js(order) == "Three,Two,One"


def test_a_range_input_is_taken_by_its_thumb(agent):
    agent.open("<input id=r type=range value=10 style='width:416px'>")
    assert drag(agent, "#r", {"by": [100, 0]})["next"] == "proceed" and agent.js("r.value") == "35"


def test_mui_slider(agent, site):
    agent.goto(url=library_url(site, "mui-choices"))
    reply = drag(agent, {"role": "slider", "name": "Level"}, {"by": [120, 0]})
    assert reply["next"] == "proceed" and agent.js("model.level") == 50


@pytest.mark.parametrize(
    ("source", "to"),
    [({}, "#zone"), ({"by": [1, 1]}, "#zone"), ("#card", {"selector": "#zone", "xy": [1, 1]})],
)
def test_badly_named_ends(agent, source, to):
    assert drag(agent, source, to)["code"] == "bad_request"
