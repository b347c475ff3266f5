"""Frames and shadow roots: shown, acted on, and seen in the delta."""

import html
import random

import pytest

from chrome_agent.page.geometry import Transform
from tests.support.agent import verdict

CARD = "<label>Holder <input id=i></label><button onclick=\"o.textContent = 'Paid by ' + i.value\">Pay</button><p id=o></p>"
CHANGED = ("changed", "tree_delta", "proceed")
BOX = "width:400px;height:200px;margin:80px;border:9px solid;padding:7px"


def pay(agent):
    assert verdict(agent.fill(role="textbox", name="Holder", value="Ada")) == CHANGED
    reply = agent.click(uid=agent.uid("button", "Pay"))
    assert (verdict(reply), reply["delivery"]) == (CHANGED, "target_hit"), reply
    assert "Paid by Ada" in reply["delta"]


FRAMES = {
    "same-site": f"<iframe src=$CARD style='{BOX}'></iframe>",
    "cross-site": f"<iframe src=$OTHER$CARD style='{BOX}'></iframe>",
    "srcdoc": f'<iframe srcdoc="{html.escape(CARD)}"></iframe>',
    "written": f'<iframe id=f data-card="{html.escape(CARD)}"></iframe><script>f.contentDocument.write(f.dataset.card); f.contentDocument.close()</script>',
    "sandboxed": "<iframe src=$CARD sandbox=allow-scripts></iframe>",
    "turned": f"<iframe src=$OTHER$CARD style='{BOX};transform:rotate(140deg) scale(.6)'></iframe>",
    "perspective": f"<iframe src=$OTHER$CARD style='{BOX};transform:perspective(300px) rotateY(45deg)'></iframe>",
    "zoomed": f"<iframe src=$CARD style='{BOX};zoom:1.5'></iframe>",
    "below-the-fold": "<div style='height:3000px'></div><iframe src=$OTHER$CARD></iframe>",
    "in-a-pane": "<div style='height:100px;overflow:auto'><div style='height:300px'></div><iframe src=$OTHER$CARD></iframe></div>",
    "in-a-closed-root": "<div id=h></div><script>h.attachShadow({mode: 'closed'}).innerHTML = '<iframe src=$OTHER$CARD></iframe>'</script>",
    "object": "<object data=$CARD></object>",
    "frameset": "<frameset cols=30%,70%><frame><frame src=$OTHER$CARD></frameset>",
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_takes_actions(agent, site, kind):
    agent.open(FRAMES[kind].replace("$CARD", site.page(CARD)))
    pay(agent)


@pytest.mark.parametrize("origins", [("$OTHER", "$HERE"), ("$OTHER", "$OTHER"), ("$HERE", "$OTHER")])
def test_nested(agent, site, origins):
    middle = site.page(f"<iframe src={origins[1]}{site.page(CARD)} style='margin:20px;scale:.8'></iframe>")
    agent.open(f"<iframe src={origins[0]}{middle} style='{BOX}'></iframe>")
    pay(agent)


def test_without_scripts(agent, site):
    agent.open(
        f"<iframe sandbox src={site.page('<input aria-label=Note><details><summary>More</summary>Inside</details>')}></iframe>"
    )
    assert agent.fill(role="textbox", name="Note", value="Hi")["next"] == "proceed"
    assert "Inside" in agent.click(selector="summary", frame="iframe")["delta"]


@pytest.mark.parametrize("source", ["http://127.0.0.1:1/", "$OTHER/?body=x&header=X-Frame-Options:DENY"])
def test_one_that_cannot_be_read_says_so(agent, source):
    agent.open(
        f"<iframe title=Map src='{source}'></iframe><button onclick='this.textContent = 1'>Go</button>"
    )
    assert 'Iframe "Map" unreadable' in agent.snapshot()
    assert verdict(agent.click(selector="button")) == CHANGED


def test_a_frame_half_covered_is_clicked_where_it_shows(agent, site):
    inner = site.page("<button style='width:280px' onclick='this.textContent = 1'>Pay</button>")
    agent.open(
        f"<iframe src=$OTHER{inner}></iframe><div id=veil style='position:fixed;inset:0;width:190px'></div>"
    )
    assert verdict(agent.click(role="button", name="Pay")) == CHANGED
    agent.js("veil.style.width = '100%'")
    assert agent.click(selector="button", frame="iframe")["intercepted_by"]["id"] == "veil"


@pytest.mark.parametrize("origin", ["$HERE", "$OTHER"])
def test_added_navigated_and_removed_by_actions(agent, site, origin):
    first = site.page(f"<a href=$OTHER{site.page(CARD)}?ms=100>Next</a>")
    agent.open(
        f"<button id=add onclick=\"document.body.append(Object.assign(document.createElement('iframe'), {{src: '{origin}{first}?ms=100'}}))\">Add</button>"
        "<button id=drop onclick=\"document.querySelector('iframe').remove()\">Drop</button>"
    )
    assert 'link "Next"' in agent.click(selector="#add")["delta"]
    link = agent.uid("link", "Next")
    moved = agent.click(uid=link)
    assert moved["verdict"] == "navigated" and "Holder" in moved["delta"]
    agent.refused("click", "stale", uid=link)
    pay(agent)
    button = agent.uid("button", "Pay")
    assert verdict(agent.click(selector="#drop")) == CHANGED
    agent.refused("click", "stale", uid=button)


@pytest.mark.parametrize("origin", ["$HERE", "$OTHER"])
def test_a_link_that_loads_another_frame(agent, site, origin):
    agent.open(f"<a target=pane href={origin}{site.page(CARD)}?ms=100>Show</a><iframe name=pane></iframe>")
    reply = agent.click(selector="a")
    assert verdict(reply) == CHANGED and "Holder" in reply["delta"]


@pytest.mark.parametrize("origin", ["$HERE", "$OTHER"])
def test_a_frame_that_has_its_parent_remove_it(agent, site, origin):
    inner = site.page("<button onclick=\"parent.postMessage('done', '*')\">Accept</button>")
    agent.open(
        f"<iframe id=f src={origin}{inner}></iframe><script>onmessage = () => f.replaceWith('Thanks')</script>"
    )
    reply = agent.click(role="button", name="Accept")
    assert verdict(reply) == CHANGED and "Thanks" in reply["delta"]


def test_binding(agent, site):
    card = site.page(CARD)
    agent.open(f"<h1>Outer</h1><iframe id=f src=$OTHER{card}></iframe>")
    agent.refused("frame", "not_actionable", target="h1")
    agent.frame(target="#f")
    assert agent.js("location.pathname") == card and "Outer" not in agent.snapshot()
    assert verdict(agent.fill(selector="#i", value="Ada")) == CHANGED
    agent.js("f.remove()", frame="main")
    agent.refused("inspect", "stale")
    assert "Outer" in agent.snapshot()


SHADOW_CARD = (
    "root.innerHTML = '<label>Holder <input></label><button><slot>Pay</slot></button><p></p>';"
    "root.querySelector('button').onclick = () => root.querySelector('p').textContent = 'Paid by ' + root.querySelector('input').value"
)
ROOTS = {
    "open": f"<div id=h></div><script>root = h.attachShadow({{mode: 'open'}}); {SHADOW_CARD}</script>",
    "closed": f"<div id=h>Pay</div><script>root = h.attachShadow({{mode: 'closed'}}); {SHADOW_CARD}</script>",
    "nested": f"<div id=h></div><script>root = h.attachShadow({{mode: 'closed'}}).appendChild(document.createElement('div')).attachShadow({{mode: 'closed'}}); {SHADOW_CARD}</script>",
    "declared": "<div><template shadowrootmode=closed><label>Holder <input></label><button onclick=\"this.nextSibling.textContent = 'Paid by ' + this.previousSibling.control.value\">Pay</button><p></p></template></div>",
}


@pytest.mark.parametrize("kind", ROOTS)
def test_a_shadow_root_takes_actions(agent, kind):
    agent.open(ROOTS[kind])
    pay(agent)


def test_a_cover_inside_a_closed_root(agent):
    agent.open(
        "<div id=h></div><script>h.attachShadow({mode: 'closed'}).innerHTML = '<button>Pay</button><div id=veil style=\"position:fixed;inset:0\"></div>'</script>"
    )
    assert agent.click(role="button", name="Pay")["intercepted_by"]["id"] == "veil"


def test_a_transform_meets_its_corners_and_undoes_itself():
    chance = random.Random(4)
    box = [(0, 0), (300, 0), (300, 200), (0, 200)]
    for _ in range(200):
        corners = [(x + chance.uniform(-40, 40), y + chance.uniform(-40, 40)) for x, y in box]
        transform = Transform.from_corners(300, 200, corners)
        for corner, mapped in zip(box, corners, strict=True):
            assert transform(*corner) == pytest.approx(mapped)
        point = (chance.uniform(0, 300), chance.uniform(0, 200))
        assert transform.apply_inverse(*transform(*point)) == pytest.approx(point)
    assert Transform.from_corners(300, 200, [(0, 0), (9, 0), (9, 0), (0, 0)]) is None
