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
