"""Delivery: where a pointer event goes, and what is said about it."""

import pytest

from tests.support.agent import verdict

LIKE = "<button id=like onclick=\"tally.textContent = ++likes + ' likes'\">Like</button><p id=tally>None</p><script>likes = 0</script>"
COVER = "position:fixed;inset:0"
CHANGED = ("changed", "tree_delta", "proceed")


def test_every_kind_of_target(agent):
    agent.open(LIKE)
    box = agent.js("like.getBoundingClientRect()")
    targets = [
        {"selector": "#like"},
        {"uid": agent.uid("button", "Like")},
        {"role": "Button", "name": " li ke"},
        {"xy": [box["x"] + 3, box["y"] + 3]},
    ]
    for count, target in enumerate(targets, 1):
        reply = agent.click(**target)
        assert verdict(reply) == CHANGED and f'"{count} likes"' in reply["delta"]
        assert (reply["delivery"], reply["role"], reply["name"]) == ("target_hit", "button", "Like")
        assert reply["changed"]["changed"] == 1


def test_several_matches(agent):
    agent.open(
        "<ul><li>Milk <button onclick='gone = 1'>Remove</button><li>Eggs <button onclick='gone = 2'>Remove</button></ul>"
    )
    refusal = agent.refused("click", "ambiguous", role="button", name="Remove")
    assert [each["inside"] for each in refusal["candidates"]] == ["Milk", "Eggs"]
    agent.click(role="button", name="Remove", inside="Eggs")
    assert agent.js("gone") == 2
    assert agent.click(selector="button")["matches"] == 2 and agent.js("gone") == 1
    assert '"Remove"' in agent.refused("click", "not_found", role="button", name="Remov")["hint"]


@pytest.mark.parametrize(
    "html", ["<button id=t>Idle</button>", "<a id=t href=#>Idle</a>", "<p id=t>Idle</p>"]
)
def test_nothing_happens(agent, html):
    agent.open(html)
    reply = agent.click(selector="#t")
    assert verdict(reply) == ("no_effect", "delivered_no_change", "confirm")
    assert reply["observed_after_ms"] >= 60 and reply["verdict_hint"]


@pytest.mark.parametrize(
    ("cover", "policy", "sent"),
    [
        ("div", "dispatch", True),
        ("div", "guard", True),
        ("div", "refuse", False),
        ("button", "dispatch", True),
        ("button", "guard", False),
    ],
)
def test_interception_policies(agent, cover, policy, sent):
    agent.open(
        f"{LIKE}<{cover} id=lid style='{COVER};width:100%;height:100%' onclick='took = true'>Cookies</{cover}><script>took = false</script>"
    )
    reply = agent.send("click", selector="#like", on_intercept=policy)
    assert verdict(reply) == ("intercepted", "hit_test_receiver", "dismiss")
    assert (reply["ok"], reply.get("dispatched", True), reply["intercepted_by"]["id"]) == (sent, sent, "lid")
    assert agent.js("[likes, took]") == [0, sent]


def test_the_receiver_offers_its_buttons(agent):
    agent.open(
        f"{LIKE}<div id=lid style='{COVER}'><p style='margin-top:300px'>Cookies <button onclick='lid.remove()'>Agree</button></div>"
    )
    (button,) = agent.click(selector="#like")["intercepted_by"]["dismiss_with"]
    assert button["name"] == "Agree"
    agent.click(uid=button["uid"])
    assert verdict(agent.click(selector="#like")) == CHANGED


@pytest.mark.parametrize("policy", ["dispatch", "refuse"])
def test_a_cover_that_comes_with_the_pointer(agent, policy):
    agent.open(
        f"<div style='height:{len(policy) * 40}px'></div>{LIKE}<div id=lid hidden style='{COVER}' onclick='took = true'></div><script>took = false; like.onpointerenter = () => lid.hidden = false</script>"
    )
    reply = agent.send("click", selector="#like", on_intercept=policy)
    assert (reply["verdict"], reply["intercepted_by"]["id"]) == ("intercepted", "lid")
    assert agent.js("[likes, took]") == [0, policy == "dispatch"]


def test_a_modal(agent):
    agent.open(f"{LIKE}<dialog id=box>Sign in</dialog><script>box.showModal()</script>")
    assert verdict(agent.click(selector="#like")) == ("intercepted", "modal_dialog", "dismiss")


@pytest.mark.parametrize(
    "html",
    [
        f"{LIKE}<div style='{COVER};pointer-events:none'></div>",
        f"<style>html{{scroll-behavior:smooth}}</style><nav style='position:sticky;top:0;height:200px;background:red'></nav><div style='height:4000px'></div>{LIKE}",
        f"<style>#like{{width:300px}}</style>{LIKE}<div style='position:fixed;left:100px;width:120px;top:0;height:90px'></div>",
        f"<div style='height:60px;overflow:auto'><div style='height:900px'></div>{LIKE}</div>",
        f"<style>@keyframes in{{from{{margin-left:600px}}}}#like{{animation:in .5s}}</style>{LIKE}",
        f"<style>@keyframes out{{to{{opacity:0;visibility:hidden}}}}</style>{LIKE}<div style='{COVER};animation:out .5s forwards'></div>",
    ],
    ids=["see-through", "under-a-header", "half-covered", "in-a-pane", "sliding-in", "cover-fading"],
)
def test_targets_that_can_be_reached(agent, html):
    agent.open(html)
    assert verdict(agent.click(selector="#like")) == CHANGED
    assert agent.js("likes") == 1


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("#like{position:fixed;left:-500px}", ("unknown", "aim_point_off_target", "inspect")),
        (
            "@keyframes go{to{margin-left:900px}}#like{animation:go 3s linear infinite}",
            ("unknown", "scroll_not_settled", "retry"),
        ),
    ],
)
def test_nothing_is_sent_to_a_target_out_of_reach(agent, style, expected):
    agent.open(f"<style>{style}</style>{LIKE}")
    reply = agent.click(selector="#like")
    assert (verdict(reply), reply["dispatched"], agent.js("likes")) == (expected, False, 0)


def test_input_that_never_arrives(agent):
    agent.open(LIKE)
    agent.cdp(method="Input.setIgnoreInputEvents", params={"ignore": True})
    reply = agent.send("click", selector="#like")
    agent.cdp(method="Input.setIgnoreInputEvents", params={"ignore": False})
    assert verdict(reply) == ("unknown", "not_delivered", "inspect") and reply["delivery"] != "target_hit"


def test_a_target_without_a_box(agent):
    agent.open(f"<style>#like{{display:none}}</style>{LIKE}")
    reply = agent.click(selector="#like")
    assert (reply["delivery"], verdict(reply)) == ("js", CHANGED)


def test_disabled_and_unreported(agent):
    agent.open(f"{LIKE}<button id=off disabled>Off</button>")
    assert "verdict" not in agent.refused("click", "not_actionable", selector="#off")
    assert verdict(agent.click(selector="#like", verdict="off")) == (
        "not_checked",
        "reporting_disabled",
        "proceed",
    )
    assert agent.js("likes") == 1


def test_double_click_hover_buttons_and_modifiers(agent):
    agent.open(
        "<style>#menu ul{display:none;position:absolute}#menu:hover ul{display:block}</style><div id=menu>Menu<ul><li>Settings</ul></div>"
        "<p id=t style='margin-top:200px'>Pad</p><p id=o></p><script>for (const type of ['dblclick', 'auxclick', 'click'])"
        "t.addEventListener(type, e => o.textContent = [type, e.button, e.shiftKey, e.isTrusted])</script>"
    )
    assert "Settings" in agent.hover(selector="#menu")["delta"]
    assert "dblclick,0,false,true" in agent.dblclick(selector="#t")["delta"]
    assert "auxclick,2,false,true" in agent.click(selector="#t", button="right")["delta"]
    assert "click,0,true,true" in agent.click(selector="#t", modifiers=["Shift"])["delta"]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<input id=t>", "focus_only"),
        ("<button id=t onclick='history.pushState(0, 0, \"?step=2\")'>Go</button>", "url_changed"),
        (
            "<button id=t onclick='window.scrollTo(0, 300)'>Go</button><div style='height:3000px'></div>",
            "scrolled",
        ),
        (
            "<button id=t onclick='list.append(list.firstChild)'>Go</button><ul id=list><li>One<li>Two</ul>",
            "nodes_moved",
        ),
        ("<button id=t onclick='confirm(\"Sure?\")'>Go</button>", "dialog_answered"),
        ("<button id=t onclick='alert(\"No\")'>Go</button>", "page_alerted"),
        ("<button id=t onclick='o.style.color = \"red\"'>Go</button><p id=o>Text</p>", "style_only"),
        ("<canvas id=t onclick='getContext(\"2d\").fillRect(20, 20, 60, 60)'></canvas>", "pixels_changed"),
        ("<a id=t href='/f?body=x&header=Content-Disposition:attachment'>Get</a>", "download_started"),
        ("<form><input required aria-label=Email><button id=t>Go</button></form>", "form_invalid"),
        ("<input id=i value=draft><button id=t onclick='i.value = \"\"'>Go</button>", "values_lost"),
        ("<button id=t hidden>Go</button>", "identical_tree"),
    ],
)
def test_each_kind_of_effect(agent, html, reason):
    agent.open(html)
    assert agent.click(selector="#t")["verdict_reason"] == reason


def test_scrolling(agent):
    agent.open(
        "<div id=pane style='height:100px;overflow:auto'><div style='height:400px'>In</div></div><div style='height:2000px'></div><button>End</button>"
    )
    moved = agent.scroll(target="down", px=120, selector="#pane")
    assert (verdict(moved), moved["scroll"]["by_y"]) == (("changed", "scrolled", "proceed"), 120)
    assert agent.js("[pane.scrollTop, scrollY]") == [120, 0]
    assert agent.scroll(target="up")["verdict"] == "no_effect"
    assert agent.scroll(target="down")["scroll"]["y"] == 500
    assert agent.scroll(target=agent.uid("button", "End"))["verdict_reason"] == "scrolled"
    assert 'button "End"' in agent.outline(viewport=True)


def test_a_press_that_moves_the_target_away(agent):
    agent.open(f"<input autofocus onblur='why.textContent = `Required`'><h1 id=why></h1>{LIKE}")
    agent.wait(js="document.activeElement.localName == 'input'")
    assert agent.click(selector="#like")["verdict"] == "intercepted" and agent.js("likes") == 0


def test_fields_named_like_a_forms_own_properties(agent):
    names = ("matches", "parentNode", "id", "localName", "noValidate", "children", "style", "title", "role")
    fields = "".join(f"<input type=hidden name={name}>" for name in names)
    agent.open(
        f"<form onsubmit='return false'>{fields}<p>Words of the form.</p><input id=needed required>{LIKE}</form>"
        f"<form id=other onclick='this.append(`Hit`)'>{fields}<p>More words.</form>"
    )
    assert agent.click(selector="#like")["verdict_reason"] == "form_invalid"
    agent.fill(selector="#needed", value="x")
    assert verdict(agent.click(selector="#like")) == CHANGED
    assert verdict(agent.click(selector="#other")) == CHANGED
    assert "Words of the form." in agent.read()["text"]
    assert agent.extract(selector="form")["count"] == 2
    assert agent.js("el", selector="#other")["tag"] == "form"


def test_a_name_or_row_with_a_secret_in_it_is_aimed_at_as_it_is_shown(agent):
    agent.open(
        "<input type=password value=k3y-in-a-name><button onclick='hit = 1'>Use k3y-in-a-name</button>"
        "<ul><li>Key k3y-in-a-name <button onclick='hit = 2'>Revoke</button><button onclick='hit = 3'>Copy</button>"
        "<li>Other <button>Revoke</button></ul>"
    )
    assert 'button "Use <redacted>"' in agent.outline()
    agent.assert_(what="exists", role="button", name="Use <redacted>", count=1)
    aims = [
        {"name": "Use <redacted>"},
        *({"name": name, "inside": "Key <redacted>"} for name in ("Revoke", "Copy")),
    ]
    for hit, aim in enumerate(aims, 1):
        agent.click(role="button", **aim)
        assert agent.js("hit") == hit


def test_the_pointer_does_not_rest_on_the_next_page(agent):
    menu = "<style>ul{display:none} div:hover ul{display:block}</style><div id=menu>Menu<ul><li>Settings</ul></div>"
    for _ in range(2):
        agent.open(menu)
        agent.js("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert "Settings" in agent.hover(selector="#menu")["delta"]
