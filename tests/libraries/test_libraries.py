"""Verdicts on pages made with real libraries."""

import re

import pytest

from tests.support.agent import verdict
from tests.support.libraries import library_url
from tests.support.tiers import slow, slow_except

CHANGED = ("changed", "tree_delta", "proceed")


@pytest.fixture(params=[slow(False), True], ids=["plain", "strict-csp"])
def visit(request, agent, site):
    return lambda name, fragment="": agent.goto(url=library_url(site, name, strict=request.param) + fragment)


def test_react_controlled_fields(agent, visit):
    visit("mui")
    assert verdict(agent.fill(selector="#name", value="Ada")) == CHANGED
    assert agent.text(selector="#model")["text"].startswith("Ada|")
    rewritten = agent.fill(selector="#code", value="abc")
    assert (rewritten["verdict_reason"], rewritten["value"]["actual"]) == ("value_rewritten", "ABC")
    assert verdict(agent.fill(selector="#locked", value="other")) == ("not_kept", "value_reverted", "stop")
    assert verdict(agent.check(role="checkbox", name="Terms")) == CHANGED


def test_react_transition_effect_timer_and_fetch_beside_a_clock(agent, visit):
    visit("mui", "#clock")
    agent.wait(js="parseInt(clock.textContent.slice(5)) > 10")
    reply = agent.click(selector="#save")
    assert verdict(reply) == CHANGED
    assert "Stored" in reply["delta"] and "tick" not in reply["delta"]
    assert reply["requests"][0]["status"] == 200


@pytest.mark.parametrize("fragment", ["", "#clock"])
def test_a_ripple_is_no_effect(agent, visit, fragment):
    visit("mui", fragment)
    if fragment:
        agent.wait(js="parseInt(clock.textContent.slice(5)) > 10")
    for _ in range(2):
        assert verdict(agent.click(selector="#dead")) == ("no_effect", "delivered_no_change", "confirm")


def test_mui_dialog_and_alert(agent, visit):
    visit("mui")
    assert "Really delete?" in agent.click(selector="#delete")["delta"]
    blocked = agent.refused("click", "intercepted", selector="#save", on_intercept="refuse")
    assert blocked["verdict_reason"] == "modal_dialog"
    closed = agent.click(uid=blocked["intercepted_by"]["dismiss_with"][0]["uid"])
    assert verdict(closed) == CHANGED and "Really delete?" not in agent.snapshot()
    declined = agent.click(selector="#pay")
    assert (declined["verdict_reason"], declined["alerts"]) == ("page_alerted", ["Card declined"])


def test_vue_debounce_and_transition(agent, visit):
    visit("vue")
    assert "Found owl" in agent.fill(selector="#query", value="owl")["delta"]
    hidden = agent.click(selector="#hide")
    assert verdict(hidden) == CHANGED and "Closed" in hidden["delta"]


def test_jquery_ui(agent, visit):
    visit("jquery-ui")
    assert "Python" in agent.fill(selector="#language", value="Py")["delta"]
    assert "Chose Python" in agent.click(selector=".ui-menu-item")["delta"]
    assert "February" in agent.click(selector="#day")["delta"]
    assert "2030-02-14" in agent.click(role="link", name="14")["delta"]
    assert '"Two"' in agent.click(role="tab", name="Second")["delta"]
    assert "Read this" in agent.click(selector="#open")["delta"]
    assert agent.click(selector="#language")["verdict"] == "intercepted"


def test_htmx(agent, visit):
    visit("htmx")
    loaded = agent.click(selector="#load")
    assert verdict(loaded) == CHANGED and "Loaded" in loaded["delta"]
    assert verdict(agent.click(selector="#fail")) == ("changed", "request_failed", "confirm")
    assert '-> "owl"' in agent.fill(selector="#query", value="owl")["delta"]


def test_imask(agent, visit):
    visit("imask")
    masked = agent.fill(selector="#phone", value="5550100199")
    assert (masked["verdict_reason"], masked["value"]["actual"]) == ("value_formatted", "(555) 010-0199")
    assert agent.fill(selector="#phone", value="(555) 010-0100")["value"]["verbatim"]
    assert agent.fill(selector="#phone", value="letters")["verdict"] == "not_kept"


@pytest.mark.parametrize("name", ["quill", "prosemirror", "codemirror"])
def test_a_second_fill_replaces_the_first(agent, visit, name):
    visit(name)
    for text in ("first draft", "line one\nline two\nline three", "short", "a\nb", ""):
        reply = agent.fill(selector="[contenteditable=true]", value=text)
        assert (reply["verdict"], reply["next"]) == ("changed", "proceed"), reply
        assert agent.js("model()") == text
    assert agent.type(text="more")["value"]["verbatim"]
    assert agent.js("model()") == "more"


STATE = "[document.body.innerText, document.activeElement.id, [...document.querySelectorAll('input')].map(i => i.value)]"
FLOWS = {
    "mui": [
        ("fill", "#name", "Ada"),
        ("fill", "#code", "abc"),
        ("click", "#save", None),
        ("click", "#pay", None),
    ],
    "vue": [("fill", "#query", "owl"), ("click", "#hide", None)],
    "jquery-ui": [("fill", "#language", "Py"), ("click", ".ui-menu-item", None), ("click", "#open", None)],
    "htmx": [("click", "#load", None), ("click", "#fail", None)],
    "imask": [("fill", "#phone", "5550100199")],
    **{
        name: [("fill", "[contenteditable=true]", "one\ntwo")]
        for name in ("quill", "prosemirror", "codemirror")
    },
}


@pytest.mark.parametrize("name", slow_except(FLOWS, "vue", "htmx"))
def test_pages_behave_the_same_without_the_tracker(agent, untracked, site, name):
    ends = []
    for each in (agent, untracked):
        each.goto(url=library_url(site, name, strict=True))
        each.js("void addEventListener('error', event => window.thrown = event.message)")
        replies = [each.send(cmd, selector=selector, value=value) for cmd, selector, value in FLOWS[name]]
        assert {reply.get("watch") for reply in replies} == {None if each is agent else "window"}
        ends.append(
            (
                each.js(STATE),
                each.js("window.thrown"),
                [reply["next"] for reply in replies],
                each.js("Object.keys(window)"),
            )
        )
    # jQuery marks the window with a key that has a random number in it.
    assert re.sub(r"\d{9,}", "", str(ends[0])) == re.sub(r"\d{9,}", "", str(ends[1]))
