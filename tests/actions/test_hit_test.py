"""Aiming at what is painted, and what is offered when something covers it."""

import pytest

PICK = "id=e onpointerdown='o.textContent = event.isTrusted'"
LINE = f"<svg width=400 height=300><path {PICK} d='M20 60H380' stroke=navy /></svg>"


@pytest.mark.parametrize(
    "html",
    [
        LINE,
        f"<svg width=400 height=300><path {PICK} d='M20 20Q390 20 380 280' fill=none stroke=navy stroke-width=2 /></svg>",
        f"<svg width=400 height=300><g {PICK}><circle cx=150 cy=150 r=100 fill=none stroke=navy /></g></svg>",
        f"<div {PICK} style='width:200px;height:200px;background:navy;clip-path:inset(30% 55% 58% 30%)'></div>",
    ],
    ids=["line", "curve", "ring", "clip-path"],
)
def test_any_shape_gets_a_real_click(agent, html):
    agent.open(html + "<p id=o></p>")
    assert agent.click(selector="#e")["delivery"] == "target_hit"
    assert agent.js("o.textContent") == "true"


def test_a_line_under_an_overlay(agent):
    agent.open(LINE + "<p id=o></p><div id=veil style='position:fixed;inset:0'></div>")
    assert agent.click(selector="#e")["intercepted_by"]["id"] == "veil"
    assert agent.js("o.textContent") == ""


@pytest.mark.parametrize(
    ("cover", "offered"),
    [
        ("<a href=#>Clear labels</a><button>Apply</button><button role=option>Close</button>", []),
        ("Delete it?<button>OK</button><button>Close issue</button><button>Cancel</button>", ["Cancel"]),
        ("<form><input><button>Speichern</button><button type=button>×</button></form>", ["×"]),
        (
            "We use cookies.<button>Accept all</button><button>Save choices</button>",
            ["Accept all", "Save choices"],
        ),
        ("Welcome!<button>OK</button>", ["OK"]),
    ],
    ids=["picker", "question", "form", "cookies", "notice"],
)
def test_only_what_changes_no_data_is_offered(agent, cover, offered):
    agent.open(f"<button id=b>Go</button><div style='position:fixed;inset:0;padding:99px'>{cover}</div>")
    assert [each["name"] for each in agent.probe(selector="#b").get("dismiss_with", [])] == offered
