"""Targets by words and by Playwright's selectors, narrowed by inside and nth, and waited for."""

import json

import pytest

from tests.support.agent import verdict

LOG = "<script>hits = []; addEventListener('click', (e) => hits.push(e.target.closest('[id]')?.id))</script>"
TEAS = ("Sencha", "Oolong", "Oolong and Assam gift box")
TABLE = (
    "<h1>Oolong</h1><table><tr><th scope=row>Assam<td>Sold out"
    + "".join(
        f"<tr id=r{i}><td>{tea}<td><button id=add{i} data-testid=add-{i}>Add to basket</button><button id=del{i}>Delete</button>"
        for i, tea in enumerate(TEAS)
    )
    + "</table>"
)


def found(agent, **target):
    return agent.js("el.id", **target)


def test_a_name_alone(agent):
    agent.open("""<title>Total</title><h1>Log in</h1><button id=login>Log in</button>
        <label>User name: <input id=user placeholder="you@example.com"></label>
        <label for=pin>PIN *</label><input id=pin aria-label="Four digits">
        <ul role=menu><li role=menuitem><a id=help href=#>Help</a></ul>
        <select><option>Peru</select><a id=peru href=#>Peru</a>
        <button id=close aria-label="Close dialog">Close</button><button><b>Delete</b> all</button>
        <p>Sum: <span id=total>Total</span> due</p><p hidden>Total</p><h2 id=title>News</h2>""")
    names = {
        "log in": "login", "User name": "user", "you@example.com": "user", "PIN": "pin", "Help": "help",
        "Peru": "peru", "Close": "close", "Total": "total", "News": "title",
    }  # fmt: skip
    assert {name: found(agent, name=name) for name in names} == names
    miss = agent.refused("click", "not_found", name="Delete")
    assert miss["candidates"][0]["name"] == "Delete all" and miss["candidates"][0]["uid"] in miss["hint"]


def test_a_command_prefers_its_kind_of_field(agent):
    agent.open("""<input id=q placeholder=Search><button>Search</button><div>City <input id=city></div>
        <label><input type=checkbox id=box>Email</label><input id=mail aria-label=Email>
        <a href=#>Land</a><select id=land aria-label=Land><option>Chile<option>Peru</select>""")
    agent.fill(name="Search", value="tea")
    agent.check(name="Email")
    agent.fill(name="Email", value="a@b.c")
    agent.fill_form(pairs=[{"name": "City", "value": "Lima"}, {"name": "Land", "value": "Peru"}])
    agent.assert_(what="value", name="Search", equals="tea")
    assert agent.js("[box.checked, mail.value, city.value, land.value]") == [True, "a@b.c", "Lima", "Peru"]
    twins = agent.refused("click", "ambiguous", name="Search")["candidates"]
    assert [each["role"] for each in twins] == ["textbox", "button"]


def test_match_nth_and_inside(agent):
    agent.open(TABLE + "<input id=only>")
    assert found(agent, role="textbox") == "only"
    assert found(agent, name="Add to basket", nth=-1) == "add2"
    assert found(agent, role="button", name="Delete", nth=1) == "del1"
    assert found(agent, selector="button", nth=-2) == "add2"
    assert found(agent, name="add", match="part", inside="Oolong") == "add1"
    assert found(agent, name="^del.te$", match="regex", inside="gift") == "del2"
    assert found(agent, selector="[data-testid]", inside="Sencha") == "add0"
    assert found(agent, selector="tr", inside="Sencha") == "r0"
    assert found(agent, name="Delete", inside={"selector": "#r1"}) == "del1"
    assert found(agent, selector="button", nth=1, inside={"role": "row", "nth": -1}) == "del2"
    for target in ({"role": "button"}, {"selector": "button"}):
        twins = agent.refused("click", "ambiguous", inside="Sencha", **target)["candidates"]
        assert [each["name"] for each in twins] == ["Add to basket", "Delete"]
        agent.refused("click", "not_found", inside="Assam", **target)
    uid = twins[1]["uid"]
    assert found(agent, uid=uid, inside="Sencha") == "del0"
    agent.refused("click", "not_found", uid=uid, inside="gift")
    agent.refused("click", "not_found", uid=uid, inside={"selector": "#r1"})
    assert len(agent.refused("click", "not_found", name="Delete", nth=3)["candidates"]) == 3
    assert (
        "inside:" in agent.refused("click", "not_found", name="Delete", inside={"name": "Nowhere"})["error"]
    )
    agent.assert_(what="exists", name="Delete", count=3)
    agent.assert_(what="exists", role="button", inside="gift", count=2)


def test_inside_in_plain_layouts(agent):
    card = "<div class=card><div>{0} tea</div><div>£3 <button id={0}>Buy</button></div></div>"
    agent.open(f"""<p role=status>Deleted Ada</p><p>Removed Cy</p><div>{card.format("Green")}{card.format("Black")}</div>
        <section><h2>Home</h2><button id=home>Edit</button><h2>Empty</h2><h2>Work</h2><button id=work>Edit</button></section>
        <div role=dialog aria-label=Confirm><button id=sure>Buy</button></div>""")
    assert found(agent, name="Buy", inside="Black") == "Black"
    assert found(agent, name="Buy", inside="Confirm") == found(agent, name="Buy", inside={"role": "dialog"})
    assert [found(agent, name="Edit", inside=text) for text in ("Home", "Work")] == ["home", "work"]
    for name, text in (("Buy", "Ada"), ("Buy", "Cy"), ("Edit", "Empty"), ("Buy", "Gree")):
        agent.refused("click", "not_found", name=name, inside=text)


SELECTORS = {
    "text=show MORE": "more",
    '"Show"': "more",
    "text=/^show\\s+m/i": "more",
    "text=It's here >> nth=0": "here",
    'text="a >> b"': "arrows",
    "text=Send": "send",
    "text=In shadow": "deep",
    "text=Twice": "seen",
    "//tr[3]//button[1]": "add1",
    "(//button)[2]": "del0",
    "xpath=//td[text()='Sencha']/..": "r0",
    "#r1 >> //button[2]": "del1",
    "#add2 >> .. >> ..": "r2",
    'tr:has-text("gift") button:text("delete")': "del2",
    'tr:has(td:text-is("Oolong")) > td + td > :first-child': "add1",
    'tr[id]:not(:has-text("Oolong"))': "r0",
    ':is(tr:has-text("Sencha"), nav)': "r0",
    ':text-matches("^sh.w", "i")': "more",
    ':nth-match(:text("Delete"), 2)': "del1",
    ".twice:visible": "seen",
    ".twice >> visible=false": "unseen",
    "#host button:visible": "deep",
    "data-testid=add-2": "add2",
    "id=more": "more",
    "*css=tr >> text=Sencha": "r0",
    'role=row[name*="gift"] >> role=button[name="Delete"]': "del2",
    "role=button[name=/^send$/i]": "send",
    'role=checkbox[name="agree to terms" i][checked]': "agree",
    'role=button[name="SEND"]': "send",
    "role=button >> nth=-1": "deep",
    ".md\\:visible": "more",
    "[title='a >> b:visible']": "more",
    "button": "add0",
}


def test_playwright_selectors(agent):
    agent.open(f"""{TABLE}<span id=more class=md:visible title="a >> b:visible">Show\n <b>more</b></span>
        <p id=here>It's here</p><p id=arrows>a >> b</p><form><input name=childNodes><input id=send style="text-transform:uppercase" type=submit value=Send></form>
        <p id=unseen class=twice hidden>Twice</p><p id=seen class=twice>Twice</p>
        <label><input id=agree type=checkbox checked> Agree to <a href=#>terms</a></label><div id=host></div>
        <script>host.attachShadow({{mode: 'open'}}).innerHTML = '<button id=deep>In shadow</button>' // Send</script>""")
    assert {
        each: agent.send("eval", expression="el.id", selector=each).get("result") for each in SELECTORS
    } == SELECTORS
    twins = agent.refused("click", "ambiguous", selector="text=Delete")["candidates"]
    assert [(each["role"], each["name"]) for each in twins] == [("button", "Delete")] * 3
    assert found(agent, uid=twins[1]["uid"]) == "del1"
    miss = agent.refused("click", "not_found", selector='role=button[name="delete"]')
    assert miss["candidates"][0]["uid"] == twins[0]["uid"]
    agent.assert_(what="exists", selector='tr:has-text("Oolong")', count=2)
    agent.wait(gone="text=Nowhere")
    for bad in (
        "text=",
        "//a[",
        "xpath=count(//a)",
        "a >> ",
        "a >>> b",
        "nav:has-text(x)",
        "nav:nope:visible",
        "role=a[b]",
    ):
        agent.refused("click", "bad_request", selector=bad)


@pytest.mark.parametrize(
    "keys",
    [
        {"nth": 0},
        {"name": " "},
        {"uid": "n1", "nth": 0},
        {"selector": "a", "name": "b"},
        {"role": "link", "match": "part"},
        {"name": "(", "match": "regex"},
        {"name": "a", "inside": {}},
        {"name": "a", "inside": ""},
        {"name": "a", "within": -1},
    ],
)
def test_malformed_targets(agent, keys):
    agent.refused("click", "bad_request", **keys)


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("b.remove()", "document.body.append(b)"),
        ("b.disabled = true", "b.disabled = false"),
        ("cover.hidden = false", "cover.hidden = true"),
    ],
)
def test_within_waits_until_the_target_is_usable(agent, before, change):
    agent.open(
        "<button id=go onclick='this.remove()'>Go</button><div id=cover hidden style='position:fixed;inset:0'></div>"
    )
    agent.js(f"window.b = go; {before}; setTimeout(() => {{ {change} }}, 300)")
    assert verdict(agent.click(name="Go", within=20)) == ("changed", "tree_delta", "proceed")


def test_within_runs_out(agent):
    agent.open(f"<button hidden id=a>A</button><button disabled>Save</button>{LOG}")
    agent.refused("click", "not_actionable", selector="#a", within=0.1)
    agent.refused("click", "not_actionable", name="Save", within=0.1)
    assert agent.refused("click", "not_found", name="Safe", within=0.1)["candidates"][0]["name"] == "Save"
    assert agent.js("hits") == []


def test_within_outlasts_a_navigation(agent, site):
    later = site.page("<button onclick='this.remove()'>Go</button>")
    agent.open(f"<script>setTimeout(() => location = '{later}', 300)</script>")
    assert agent.click(name="Go", within=20)["next"] == "proceed"


def test_a_form_waits_for_the_fields_that_it_reveals(agent):
    agent.open("""<input aria-label=Code oninput="setTimeout(() => rest.hidden = false, 200)">
        <div id=rest hidden><input id=town aria-label=Town><button onclick="this.after(town.value)">Send</button></div>""")
    fields = [{"name": "Code", "value": "N1"}, {"name": "Town", "value": "Lima"}]
    reply = agent.fill_and_submit(fields=fields, submit={"name": "Send"}, within=20)
    assert reply["submitted"] and "Lima" in reply["content"]


def test_other_commands_take_words(agent):
    items = "".join(f"<li><a href=/{n}>Story number {n}</a> by Ada" for n in range(4))
    agent.open(f"""<section aria-label=News><h2>News</h2><ul>{items}</ul></section>
        <p draggable=true>Card</p><p ondragover="event.preventDefault()" ondrop="this.append('!')">Done</p>
        <iframe title=Payment srcdoc="<label>Card number <input id=n></label><button id=pay>Pay</button>"></iframe>
        <p style="margin-top:3000px">The end</p>""")
    assert agent.outline(name="News")[0].startswith('heading "News"')
    assert agent.text(role="listitem", nth=1)["text"] == "Story number 1 by Ada"
    assert (
        agent.extract(name="News")["count"]
        == agent.extract(selector='li:has-text("Ada")', within=5)["count"]
        == 4
    )
    assert agent.wait(role="link", name="number 3", match="part")["matched"]
    agent.wait(selector="a", inside="Story number 2")
    agent.refused("wait", "timeout", name="Nothing", timeout=0.2)
    assert "Done!" in agent.drag(**{"from": {"name": "Card"}, "to": {"selector": "text=Done"}})["delta"]
    assert found(agent, name="Pay") == found(agent, selector="button", inside={"name": "Payment"}) == "pay"
    assert found(agent, role="button", inside={"selector": "body"}) == "pay"
    agent.screenshot(name="Done!")
    assert agent.scroll(name="The end")["scroll"]["by_y"] > 0
    agent.frame(name="Payment")
    assert agent.js("n.id") == "n"
    agent.frame(target="main")


def test_a_macro_keeps_the_keys_and_its_parameters_stay_data(agent):
    names = ("Ada", 'O\'Neil "Jr" >> (x)')
    agent.open(
        LOG
        + "".join(
            f"<p><button id=b{i} onclick='this.after(1)'>{name}</button>" for i, name in enumerate(names)
        )
    )
    for selector in ("text=Ada", '//button[.="Ada"]', 'button:has-text("Ada")', 'role=button[name="Ada"]'):
        agent.click(selector=selector)
    agent.click(name="^Ada", match="regex", nth=-1, inside={"selector": "body"}, within=5)
    first = agent.macro(action="history")["entries"][-5]["index"]
    agent.macro(action="record", name="by-words", params={"who": "Ada"}, **{"from": first})
    agent.js("hits = []")
    agent.macro(action="run", name="by-words", vars={"who": names[1]})
    assert agent.js("hits") == ["b1"] * 5


@pytest.mark.slow
def test_the_command_line(home, site):
    url = site.origin + site.page(f"{TABLE}<input id=a aria-label=Street><input id=b data-testid=zip>")
    home.json("goto", url)
    assert home.json("fill-form", "name=Street=a=b", "data-testid=zip=N1")["ok"]
    assert home.json("eval", "a.value + b.value")["result"] == "a=bN1"
    assert home.json("eval", "el.id", "--name", "Delete", "--nth", "-1", "--within", "1")["result"] == "del2"
    inside = json.dumps({"selector": "#r1"})
    assert (
        home.json("eval", "el.id", "--name", "add", "--match", "part", "--inside", inside)["result"] == "add1"
    )
