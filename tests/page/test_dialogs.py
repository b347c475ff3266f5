"""Dialogs, and pages that stop answering."""

import pytest

from tests.support.agent import verdict

ASK = "<button onclick=\"o.textContent = 'Got ' + prompt('Who?', 'nobody')\">Ask</button><p id=o></p>"


@pytest.mark.parametrize(
    ("keys", "got", "answer"),
    [
        ({}, "nobody", "accept"),
        ({"dialog_text": "Ada"}, "Ada", "accept"),
        ({"dialog": "dismiss"}, "null", "dismiss"),
    ],
)
def test_answered_by_policy(agent, keys, got, answer):
    agent.open(ASK)
    reply = agent.click(selector="button", **keys)
    assert (
        reply["dialogs"] == [{"type": "prompt", "message": "Who?", "answer": answer}]
        and f"Got {got}" in reply["delta"]
    )


def test_one_outside_an_action_is_told_too(agent):
    assert agent.open("<script>alert('Welcome')</script>Hello")["dialogs"][0]["message"] == "Welcome"


def test_held_for_the_caller(agent):
    agent.open(ASK)
    assert verdict(agent.click(selector="button", dialog="manual")) == ("unknown", "dialog_open", "dismiss")
    assert "Who?" in agent.refused("text", "dialog_open")["error"]
    reply = agent.dialog(action="accept", text="Grace")
    assert reply["next"] == "proceed" and "Got Grace" in reply["delta"]
    agent.refused("dialog", "not_found", action="accept")


def test_goto_leaves_an_open_dialog_behind(agent):
    agent.open(ASK)
    agent.click(selector="button", dialog="manual")
    assert agent.open("<title>Next</title>")["title"] == "Next"


def test_a_hung_handler_is_ended_at_the_deadline(agent):
    agent.open("<button onclick='while (true);'>Spin</button>")
    reply = agent.refused("click", "timeout", selector="button", timeout=1)
    assert verdict(reply) == ("unknown", "read_failed", "inspect") and "stuck" in reply["error"]
    assert "Spin" in agent.snapshot()
    assert "verdict" not in agent.refused("eval", "timeout", expression="while (true);", timeout=0.5)
    assert agent.js("1") == 1


def test_a_page_that_closes_itself(agent, site):
    agent.open(
        f"<button onclick=\"window.open('{site.page('<button onclick=window.close()>Done</button>')}')\">Open</button>"
    )
    opened = agent.click(selector="button")
    assert verdict(opened) == ("changed", "opened_page", "inspect")
    name = opened["opened"][0]["page"]
    assert verdict(agent.click(selector="button", page=name)) == ("changed", "page_closed", "inspect")
    agent.refused("inspect", "not_found", page=name)


def test_one_dialog_after_another(agent):
    agent.open(
        "<button onclick=\"o.textContent = confirm('Sure?') + ' ' + prompt('Why?')\">Ask</button><p id=o></p>"
    )
    agent.click(selector="button", dialog="manual")
    second = agent.dialog(action="accept", dialog="manual")
    assert second["verdict_reason"] == "dialog_open" and second["dialogs"][-1]["message"] == "Why?"
    assert "true null" in agent.dialog(action="dismiss")["delta"]


def test_a_dialog_that_follows_an_answered_one_is_held_too(agent):
    agent.open("<button onclick=\"confirm('Sure?') && confirm('Delete everything?')\">Ask</button>")
    agent.click(selector="button", dialog="manual")
    assert agent.dialog(action="accept")["verdict_reason"] == "dialog_open"
    agent.dialog(action="dismiss")


def test_held_in_a_cross_site_frame(agent, site):
    agent.open(f"<iframe src=$OTHER{site.page(ASK)}></iframe>")
    assert agent.click(role="button", name="Ask", dialog="manual")["verdict_reason"] == "dialog_open"
    assert "Got Ada" in agent.dialog(action="accept", text="Ada")["delta"]


@pytest.mark.parametrize(
    ("html", "cmd", "keys"),
    [
        ("<input id=t type=checkbox onclick=\"return confirm('Sure?')\">", "check", {}),
        (
            "<select id=t onchange=\"confirm('Sure?') || (this.value = 'A')\"><option>A<option>B</select>",
            "select",
            {"value": "B"},
        ),
        (
            "<select id=t onchange=\"confirm('Sure?') || (this.value = 'A')\"><option>A<option>B</select>",
            "fill_form",
            {"selector": None, "pairs": [{"selector": "#t", "value": "B"}]},
        ),
    ],
    ids=["check", "select", "fill_form"],
)
def test_the_value_is_read_back_after_the_answer(agent, html, cmd, keys):
    agent.open(html)
    for answer, outcome in (("dismiss", "not_kept"), ("accept", "changed")):
        held = agent.send(cmd, **{"selector": "#t", **keys}, dialog="manual")
        assert held["verdict_reason"] == "dialog_open" and held["ok"], held
        assert agent.dialog(action=answer)["verdict"] == outcome


def test_a_form_goes_on_after_the_answer(agent):
    agent.open("<input id=a type=checkbox onclick=\"return confirm('Sure?')\"><input id=b>")
    agent.fill_form(
        pairs=[{"selector": "#a", "value": True}, {"selector": "#b", "value": "x"}], dialog="manual"
    )
    reply = agent.dialog(action="accept")
    assert reply["next"] == "proceed" and agent.js("[a.checked, b.value]") == [True, "x"]


@pytest.fixture
def unsaved(agent, site):
    """A page that asks before it is left, and the URL that its link leads to."""
    away = site.origin + site.page("<title>Away</title>Away")
    agent.open(
        f"<input><a href={away}>Leave</a><script>onbeforeunload = event => event.preventDefault()</script>"
    )
    agent.click(selector="input")
    return away


def test_a_leave_page_prompt_by_policy(agent, unsaved):
    stayed = agent.click(selector="a", dialog="dismiss")
    assert verdict(stayed) == ("changed", "dialog_answered", "confirm")
    assert stayed["dialogs"][0]["type"] == "beforeunload"
    agent.refused("goto", "navigation_failed", url=unsaved, dialog="dismiss")
    agent.refused("reload", "navigation_failed", dialog="dismiss")
    left = agent.click(selector="a")
    assert (left["verdict"], left["title"], left["dialogs"][0]["answer"]) == ("navigated", "Away", "accept")


@pytest.mark.parametrize("cmd", ["click", "goto"])
def test_a_leave_page_prompt_held_for_the_caller(agent, unsaved, cmd):
    keys = {"selector": "a"} if cmd == "click" else {"url": unsaved}
    for answer, outcome in (("dismiss", "dialog_answered"), ("accept", "document_replaced")):
        held = agent.send(cmd, **keys, dialog="manual")
        assert "dialog_open" in (held.get("code"), held.get("verdict_reason"))
        assert agent.dialog(action=answer)["verdict_reason"] == outcome
    assert agent.js("document.title") == "Away"


COUNTER = "<button id=count onclick='this.append(1)'>Count</button>"


@pytest.mark.parametrize("link", ["tel:123", "/x?to=zoommtg://join"])
def test_a_link_to_another_application_leaves_the_tab_usable(agent, link):
    agent.open(f"<a href={link}>Call</a><button id=dead>Dead</button>{COUNTER}")
    # Chrome would open its prompt a moment after the click, so several quiet clicks follow.
    for selector in ("a", *["#dead"] * 5):
        assert agent.click(selector=selector)["verdict"] == "no_effect"
    assert agent.click(selector="#count")["verdict"] == "changed"


def test_a_tab_that_takes_no_input_names_the_way_out(agent):
    agent.open(COUNTER)
    # Chrome does the same to a tab that is behind one of its prompts.
    agent.cdp(method="Input.setIgnoreInputEvents", params={"ignore": True})
    reply = agent.click(selector="#count")
    agent.cdp(method="Input.setIgnoreInputEvents", params={"ignore": False})
    assert reply["verdict_reason"] == "not_delivered" and "goto about:blank" in reply["verdict_hint"]
