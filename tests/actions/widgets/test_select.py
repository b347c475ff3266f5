"""select in lists that pages build themselves."""

import pytest

from tests.support.agent import verdict
from tests.support.libraries import library_url

OPTIONS = "<li role=option data-value=f>Free<li role=option data-value=p>Pro<li role=option>Pro Max<li role=option aria-disabled=true>Gold"


def combobox(on_choice="s.textContent = event.target.textContent", options=OPTIONS, link="aria-controls=l"):
    return (
        f"<div id=s role=combobox tabindex=0 aria-label=Plan {link} onclick='setTimeout(() => l.hidden = false, 50)' onkeydown='l.hidden = true'>Free</div>"
        f'<ul id=l role=listbox hidden onclick="{on_choice}; l.hidden = true">{options}</ul>'
    )


def listbox(on_click):
    return (
        f'<ul id=l role=listbox aria-multiselectable=true onclick="const o = event.target; {on_click}">'
        "<li role=option aria-selected=true>A<li role=option>B<li role=option>C</ul>"
    )


def kept(reply):
    return (reply["verdict"], reply["next"], reply["value"]["verbatim"]) == ("changed", "proceed", True)


@pytest.mark.parametrize("link", ["aria-controls=l", "aria-owns=l", ""])
def test_a_combobox_by_label_or_value(agent, link):
    agent.open("<ul role=listbox><li role=option>Pro</ul>" + combobox(link=link))
    assert kept(agent.select(selector="#s", value="pro max")) and agent.js("s.textContent") == "Pro Max"
    assert kept(agent.select(selector="#s", value="p")) and agent.js("s.textContent") == "Pro"
    assert verdict(agent.select(selector="#s", value="Pro")) == ("unchanged", "already_satisfied", "proceed")


def test_a_missing_option_lists_the_rest_and_closes_the_list(agent):
    agent.open(combobox())
    assert "'Pro Max'" in agent.refused("select", "not_found", selector="#s", value="Nonsense")["hint"]
    agent.refused("select", "not_actionable", selector="#s", value="Gold")
    agent.refused("select", "not_actionable", selector="#s", value=["Free", "Pro"])
    assert agent.js("[l.hidden, s.textContent]") == [True, "Free"]


@pytest.mark.parametrize(
    ("on_choice", "reason", "actual"),
    [
        ("", "value_reverted", "Free"),
        ("s.textContent = 'Pro Max'", "value_rewritten", "Pro Max"),
        ("s.textContent = 'Pro'; setTimeout(() => s.textContent = 'Free', 200)", "value_reverted", "Free"),
        ("s.textContent = 'Plan: ' + event.target.textContent", "tree_delta", "Pro"),
    ],
)
def test_the_choice_is_read_back(agent, on_choice, reason, actual):
    agent.open(combobox(on_choice))
    reply = agent.select(selector="#s", value="Pro")
    assert (reply["verdict_reason"], reply["value"]["actual"]) == (reason, actual)


def test_our_own_typing_is_no_choice(agent):
    agent.open(
        "<input id=s role=combobox aria-controls=l oninput='l.hidden = false'><ul id=l role=listbox hidden><li role=option>Oslo</ul>"
    )
    assert agent.select(selector="#s", value="Oslo")["next"] != "proceed"


@pytest.mark.parametrize(
    "on_click",
    [
        "o.ariaSelected = o.ariaSelected !== 'true'",
        "if (event.ctrlKey || event.metaKey) o.ariaSelected = o.ariaSelected !== 'true'; else for (const each of l.children) each.ariaSelected = each === o",
    ],
    ids=["toggles", "replaces"],
)
def test_a_listbox_ends_with_exactly_those_asked_for(agent, on_click):
    agent.open(listbox(on_click))
    chosen = "[...l.querySelectorAll('[aria-selected=true]')].map(o => o.textContent)"
    assert "verdict" not in agent.refused("select", "not_found", selector="#l", value=["B", "Z"])
    assert agent.js(chosen) == ["A"]
    assert kept(agent.select(selector="#l", value=["C", "B"])) and agent.js(chosen) == ["B", "C"]
    assert agent.select(selector="#l", value=["B", "C"])["verdict_reason"] == "already_satisfied"
    assert kept(agent.select(selector="#l", value=[])) and agent.js(chosen) == []


def test_a_list_that_draws_only_what_is_in_view(agent):
    agent.open(
        """<div id=l role=listbox style='height:200px;overflow:auto' onclick='chosen = event.target.textContent; draw()' onscroll='draw()'>
        <div id=rows style='height:2000px;position:relative'></div></div><script>
        chosen = null
        function draw() {
          const first = Math.floor(l.scrollTop / 20)
          rows.innerHTML = Array.from({length: Math.min(12, 100 - first)}, (_, n) => first + n).map(n =>
            `<div role=option aria-selected=${chosen === 'Row ' + n} style='position:absolute;top:${n * 20}px'>Row ${n}</div>`).join('')
        }
        draw()</script>"""
    )
    assert kept(agent.select(selector="#l", value="Row 57")) and agent.js("chosen") == "Row 57"


@pytest.mark.parametrize(
    "html",
    [
        "<input id=s>",
        "<div id=s role=combobox aria-disabled=true>Free</div>",
        combobox() + "<dialog id=d>Wait</dialog><script>d.showModal()</script>",
    ],
    ids=["plain", "disabled", "modal"],
)
def test_refused_before_anything_is_sent(agent, html):
    agent.open(html)
    assert "verdict" not in agent.refused("select", "not_actionable", selector="#s", value="Pro")


def test_a_covered_combobox(agent):
    agent.open(combobox() + "<div id=veil style='position:fixed;inset:0'></div>")
    assert agent.select(selector="#s", value="Pro")["intercepted_by"]["id"] == "veil"


def test_a_datalist(agent):
    agent.open("<input id=s list=d><datalist id=d><option value=NO>Norway<option>Peru</datalist>")
    assert kept(agent.select(selector="#s", value="Norway")) and agent.js("s.value") == "NO"
    agent.refused("select", "not_found", selector="#s", value="Chad")


def test_with_verdicts_off(agent):
    agent.open(combobox())
    assert agent.select(selector="#s", value="Pro", verdict="off")["verdict"] == "not_checked"
    assert agent.js("s.textContent") == "Pro"


@pytest.mark.slow
@pytest.mark.parametrize("fragment", ["", "#dialog"])
def test_mui(agent, site, fragment):
    agent.goto(url=library_url(site, "mui-choices") + fragment)
    wanted = {
        "plan": "pro-max",
        "extras": ["Pro", "Pro Max"],
        "city": "Osaka",
        "stops": ["Oslo", "Osaka"],
        "remote": "Lima",
    }
    for key, value in wanted.items():
        reply = agent.select(selector=f"#{key}", value=value)
        assert kept(reply), reply
    assert agent.select(selector="#locked", value="Pro")["verdict_reason"] == "value_reverted"
    assert "Lima" in agent.refused("select", "not_found", selector="#city", value="Paris")["hint"]
    assert agent.js("[model, window.left]") == [{**wanted, "level": 20}, None]


def test_jquery_ui_autocomplete(agent, site):
    agent.goto(url=library_url(site, "jquery-ui"))
    assert "Python" in agent.refused("select", "not_found", selector="#language", value="Pascal")["hint"]
    assert agent.js("language.value") == ""
    reply = agent.select(selector="#language", value="Perl")
    assert kept(reply) and "Chose Perl" in reply["delta"]


def test_in_a_form(agent, site):
    agent.goto(url=library_url(site, "mui"))
    pairs = [
        {"selector": f"#{key}", "value": value}
        for key, value in (("plan", "Pro"), ("city", "Lima"), ("name", "Ada"))
    ]
    reply = agent.fill_form(pairs=pairs)
    assert reply["next"] == "proceed" and [value["verbatim"] for value in reply["values"]] == [True] * 3
    assert agent.text(selector="#model")["text"] == "Ada|pro|Lima|Draft"
    assert agent.fill_form(pairs=[{"selector": "#city", "value": "Paris"}])["verdict"] == "not_kept"


def test_a_form_leaves_free_text_in_a_search_box(agent):
    agent.open("<input id=q role=combobox aria-autocomplete=list>")
    assert agent.fill_form(pairs=[{"selector": "#q", "value": "barn owls"}])["next"] == "proceed"
    assert agent.js("q.value") == "barn owls"


def test_a_chip_that_the_list_leaves_out_is_removed_by_its_button(agent):
    agent.open(
        """<div><span id=chips></span><input id=s role=combobox aria-controls=l onclick='l.hidden = false'></div>
        <ul id=l role=listbox aria-multiselectable=true hidden onclick='add(event.target.textContent); l.hidden = true'><li role=option>Lima</ul>
        <script>add = name => chips.insertAdjacentHTML('beforeend', `<b><i class=chip>${name}</i><button aria-label=Remove onclick='this.parentNode.remove()'></button></b>`); add('Oslo')</script>"""
    )
    assert kept(agent.select(selector="#s", value=["Lima"])) and agent.js("chips.textContent") == "Lima"


def test_an_input_that_only_holds_focus(agent):
    agent.open(
        "<div onclick='l.hidden = false'><span id=o>Pick</span><input id=s role=combobox inputmode=none aria-readonly=true aria-controls=l style='position:absolute;left:-900px'></div>"
        f"<ul id=l role=listbox hidden onclick='o.textContent = event.target.textContent; l.hidden = true'>{OPTIONS}</ul>"
    )
    assert kept(agent.select(selector="#s", value="Pro"))
