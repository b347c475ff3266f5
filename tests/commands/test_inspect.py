"""inspect, diff, text, eval, wait, assert and pictures."""

import stat
from pathlib import Path

import pytest

from tests.support.tiers import slow

SHOP = """<h1>Shop</h1><p>Plain <b>bold</b> words</p><nav aria-label=Top>Hello <a href=/out>Leave</a></nav>
<div role=alert>Low stock</div><button disabled>Buy</button><div style='height:3000px'></div><p>Far below</p>"""
SLOW = r"^(a|aa|a?)+\1{3}$"


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ('<p>Say "hi"<br>twice</p>', ['paragraph "Say \\"hi\\"\\ntwice"']),
        ("<div><div><span>One <em>line</em></span></div></div>", ['text "One line"']),
        ("<h2><a href=/>Title</a></h2>", ["heading level=2", '  link "Title"']),
        ("<label>City <input value=Oslo required></label>", ['textbox "City" value="Oslo" required']),
        ("<div>Price</div><input>", ['text "Price"', 'textbox near="Price"']),
        ("<button aria-label=Close>Dismiss</button>", ['button "Close"', '  text "Dismiss"']),
        ("<div style='cursor:pointer'><span>Open</span></div>", ['generic "Open" clickable']),
        ("<span onclick=''>Open</span>", ['generic "Open" clickable']),
        ("<div onclick='' style='cursor:pointer' title=Save><button>Save</button></div>", ['button "Save"']),
        ("<ul><li>One</li></ul>", ["list", '  listitem "One"']),
        ("<input type=checkbox checked aria-label=On>", ['checkbox "On" checked=true']),
        ("<input type=password value=hunter22 aria-label=Key>", ['textbox "Key" value="<redacted>"']),
        ("<p hidden>No</p><p aria-hidden=true style='opacity:0'>No</p>", []),
        ("<p>Pay <span aria-hidden=true>$12 <b>net</b></span> each</p>", ['paragraph "Pay $12 net each"']),
        (
            "<p>A</p><div inert><h2>B</h2>C</div><p>D</p>",
            ['paragraph "A"', 'text "B"', 'text "C"', 'paragraph "D"'],
        ),
        ("<button>Close<i aria-hidden=true>*</i></button>", ['button "Close"']),
        (
            "<p><i style='opacity:0'>$4.99</i><i aria-hidden=true>$4<sup>99</sup></i></p>",
            ['paragraph "$4.99"'],
        ),
        ("<nav aria-hidden=true style='position:fixed;left:100%'>Drawer</nav>", []),
        ("<div style='overflow:hidden;height:0'><p aria-hidden=true>Slide</p></div>", []),
        ("<p aria-hidden=true>Behind</p><div role=dialog aria-modal=true>Hi</div>", ['dialog "Hi"']),
        ("<form aria-hidden=true><input name=textContent>Hi</form>", ['text "Hi"']),
        (
            "<style>div{content-visibility:auto;margin-top:9000px}</style><p>A</p><div><p>B</p></div><div>C</div>",
            ['paragraph "A"', 'text "B"', 'text "C"'],
        ),
        ("<pre>a\n  button</pre>", ['text "a\\n  button"']),
        ("<p id=p></p><script>p.textContent = 'half \\udc00'</script>", ['paragraph "half \ufffd"']),
    ],
)
def test_snapshot_lines(agent, html, lines):
    agent.open(html)
    assert agent.outline() == lines


def test_narrowing(agent):
    agent.open(SHOP)
    assert agent.outline(interactive=True) == [
        'heading "Shop" level=1',
        'link "Leave"',
        'alert "Low stock"',
        'button "Buy" disabled',
    ]
    assert agent.outline(grep="LEAVE") == ['navigation "Top"', '  link "Leave"']
    assert len(agent.snapshot(filter="link, button").splitlines()) == 2
    assert "/out" in agent.snapshot(urls=True) and "/out" not in agent.snapshot()
    assert "Leave" not in agent.snapshot(max_depth=1) and "Top" in agent.snapshot(max_depth=1)
    assert "Far below" not in agent.snapshot(viewport=True) and "Plain bold words" in agent.snapshot(
        viewport=True
    )
    assert agent.snapshot(uid=agent.uid("navigation", "Top")).count("\n") == 2
    assert "StaticText" in agent.snapshot(verbose=True)
    assert agent.inspect(limit=2)["truncated"]


def test_paging_loses_nothing(agent):
    agent.open(SHOP)
    parts, offset = [], 0
    while offset is not None:
        reply = agent.inspect(max_chars=30, offset=offset)
        assert 0 < len(reply["snapshot"]) <= 30
        parts.append(reply["snapshot"])
        offset = reply["next_offset"]
    assert "".join(parts) == agent.snapshot()


def test_scrolling_collects_a_lazy_list(agent):
    agent.open(
        "<div id=list></div><script>n = 0; const more = () => { for (let i = 0; i < 5 && n < 20; i++) list.insertAdjacentHTML('beforeend', `<h2 style='height:300px'>Row ${++n}</h2>`) };"
        "more(); onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 200 && more()</script>"
    )
    assert agent.snapshot(scroll=True, filter="heading").count("Row") == 20


def test_diff_is_since_the_last_inspect(agent):
    agent.open("<p id=p>Old</p><button onclick='p.after(new Option(\"New\"))'>Add</button>")
    agent.inspect()
    assert agent.diff()["diff"] == ""
    agent.click(selector="button")
    agent.js("p.textContent = 'Edited'")
    reply = agent.diff()
    assert (reply["added"], reply["changed"]) == (1, 1) and '"Old" -> "Edited"' in reply["diff"]
    agent.open("Elsewhere")
    assert agent.diff()["document_changed"]


def test_the_budget_keeps_alerts(agent):
    agent.open(
        "<button onclick=\"o.innerHTML = '<p>filler text</p>'.repeat(200) + '<p role=alert>Declined</p>'\">Go</button><div id=o></div>"
    )
    reply = agent.click(selector="button", budget=200)
    assert len(reply["delta"]) <= 200 and "Declined" in reply["delta"] and reply["changed"]["added"] == 201


def test_text(agent):
    agent.open(SHOP)
    assert "Far below" in agent.text()["text"] and "Far below" not in agent.text(viewport=True)["text"]
    assert agent.text(selector="nav", truncate=5) == {
        "ok": True,
        "text": "Hello",
        "truncated": True,
        "fullLength": 11,
    }


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("1 + 1;", 2),
        ("0", 0),
        ("false", False),
        ("''", ""),
        ("{a: [1, null]}", {"a": [1, None]}),
        ("const a = 2; a * 3", 6),
        ("const a = await Promise.resolve(4); return a", 4),
        ("const p = Promise.resolve(5); p", 5),
        ("await Promise.resolve('x') // comment", "x"),
        ("pageGlobal", "mine"),
        ("undefined", None),
        ("[NaN, 10n, new Set([1]), new Date(0)]", ["NaN", "10", [1], "1970-01-01T00:00:00.000Z"]),
        ("const o = {}; o.self = o; return o", {"self": "[Circular]"}),
        ("'x'.repeat(3e6).length", 3_000_000),
    ],
)
def test_eval(agent, expression, result):
    agent.open("<script>let pageGlobal = 'mine'</script>")
    assert agent.js(expression) == result


def test_eval_with_bindings_nodes_and_errors(agent):
    agent.open("<button id=b>Go</button><script>runs = 0</script>")
    assert agent.js("el.id + args.n", selector="button", args={"n": "'); oops('"}) == "b'); oops('"
    assert agent.js("b") == {"tag": "button", "id": "b", "text": "Go", "uid": agent.uid("button", "Go")}
    assert len(agent.js("'y'.repeat(3e6)")) == 3_000_000
    for script in ("runs++, JSON.parse('{')", "runs++; JSON.parse('{')", "runs++; return JSON.parse('{')"):
        assert "SyntaxError" in agent.refused("eval", "page_error", expression=script)["error"]
    assert agent.js("runs") == 3


@pytest.mark.parametrize(
    "part",
    [
        {"propertyNames": {"$ref": "#"}},
        slow({"propertyNames": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": SLOW}}),
        slow({"patternProperties": {SLOW: True}}),
        slow({"additionalProperties": False, "patternProperties": {SLOW: True}}),
    ],
)
def test_a_schemas_patterns_are_under_the_time_limit(agent, part):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": SLOW, **part}
    agent.refused("eval", "timeout", expression="({['a'.repeat(5000) + '!']: 1})", schema=schema)


@pytest.mark.parametrize("others", ["additionalProperties", "unevaluatedProperties"])
def test_a_schema_names_properties_by_pattern(agent, others):
    schema = {"properties": {"id": True}, "patternProperties": {"^n": {"type": "number"}}, others: False}
    assert agent.js("({id: 'a', n1: 1})", schema=schema) == {"id": "a", "n1": 1}
    errors = agent.refused("eval", "schema_mismatch", expression="({n1: 'a', x: 1})", schema=schema)["errors"]
    assert [each["path"] for each in errors] == ["$.n1", "$"] and "'x'" in errors[1]["message"]


def test_a_target_missed_on_a_blank_page_says_where_the_page_is(agent):
    agent.goto(url="about:blank")
    for target in ({"selector": "a"}, {"role": "link", "name": "Home"}):
        assert "about:blank" in agent.refused("click", "not_found", **target)["hint"]
    agent.open("<p>Somewhere")
    assert "about:blank" not in agent.refused("click", "not_found", selector="a")["hint"]


def test_wait(agent, site):
    agent.open(
        "<p id=spinner>Loading</p><script>fetch('/x?hold=data').then(() => { spinner.hidden = true; document.body.append('Ready'); location.hash = 'ok' })</script>"
    )
    assert "Loading" in agent.refused("wait", "timeout", text="Ready", timeout=2)["error"]
    assert "/x" in agent.refused("wait", "timeout", what="network-idle", timeout=1)["error"]
    agent.write("wait", what="text", pattern=["Failed", "Ready"])
    site.release("data")
    assert agent.receive()["matched"] == "Ready"
    for keys in (
        {"gone": "#spinner"},
        {"url": "*/page/*#ok"},
        {"selector": "p"},
        {"js": "spinner.hidden"},
        {"what": "network-idle", "idle_ms": 50},
    ):
        agent.wait(**keys)
    agent.refused("wait", "bad_request")
    agent.refused("wait", "bad_request", text=" ")


@pytest.mark.parametrize(
    ("keys", "held"),
    [
        ({"what": "text", "contains": "two  words"}, True),
        ({"what": "text", "selector": "p", "equals": "two"}, False),
        ({"what": "text", "matches": r"tw\w w"}, True),
        ({"what": "url", "contains": "/page/"}, True),
        ({"what": "value", "selector": "#i", "equals": "7"}, True),
        ({"what": "value", "selector": "#i", "equals": "8"}, False),
        ({"what": "state", "selector": "#c", "unchecked": True}, True),
        ({"what": "state", "selector": "#c", "enabled": True}, False),
        ({"what": "state", "selector": "#h", "visible": False}, True),
        ({"what": "state", "selector": "select", "selected": "B"}, True),
        ({"what": "exists", "selector": "input", "count": 2}, True),
        ({"what": "exists", "selector": "input", "min": 3}, False),
        ({"what": "exists", "role": "button", "name": "None", "count": 0}, True),
    ],
)
def test_assert(agent, keys, held):
    agent.open(
        "<p>two words</p><input id=i value=7><input id=c type=checkbox disabled><b id=h hidden>x</b><select><option>A<option selected>B</select>"
    )
    reply = agent.send("assert", **keys)
    assert (reply["ok"], reply["assertion"]["held"], reply.get("code")) == (
        held,
        held,
        None if held else "assertion_failed",
    )


def test_assert_within_and_its_limits(agent):
    agent.open(
        f"<p>{'a' * 5000}!</p><script>setTimeout(() => document.body.append(new Option('Late')), 300)</script>"
    )
    agent.assert_(what="text", selector="option", equals="Late", within=10)
    agent.refused("assert", "timeout", what="text", selector="p", matches=SLOW)
    agent.refused("assert", "bad_request", what="text")


def test_pictures_and_pdfs_are_private(agent, tmp_path):
    agent.open(SHOP)
    shot = Path(agent.screenshot(filename="shop")["path"])
    assert shot == agent.home.path / "tmp" / "shop.png" and shot.read_bytes()[16:24] == (1280).to_bytes(4) + (
        800
    ).to_bytes(4)
    printed = Path(agent.pdf(out=str(tmp_path / "a" / "shop.pdf"))["path"])
    assert printed.read_bytes().startswith(b"%PDF")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (shot, printed)} == {0o600}
    agent.refused("screenshot", "bad_request", filename="../escape.png")


def test_an_element_that_has_only_a_fields_tag(agent):
    agent.open("<svg><input/><textarea/></svg><p>Drawn")
    assert "Drawn" in agent.snapshot()


def test_a_failed_assert_on_a_long_page_names_the_nearest_line(agent):
    agent.open(f"<p>{'Tea keeps for a year. ' * 40}<p>Total: 21.50 EUR")
    reply = agent.refused("assert", "assertion_failed", what="text", contains="Total: 18.50 EUR")
    assert reply["assertion"]["nearest"] == "Total: 21.50 EUR" and "21.50" in reply["error"]
    assert "nearest" not in agent.send("assert", what="text", contains="Welcome")["assertion"]
