"""assert state --visible."""

import pytest

TEXT = "<p id=p>Paid</p>"


@pytest.mark.parametrize(
    ("html", "visible"),
    [
        (f"<div style='opacity:0'>{TEXT}</div>", False),
        (f"<div style='height:0;overflow:hidden'>{TEXT}</div>", False),
        (f"<div style='clip-path:inset(50%)'>{TEXT}</div>", False),
        (f"<div style='position:absolute;clip:rect(0,0,0,0)'>{TEXT}</div>", False),
        (f"<div style='position:absolute;left:-9999px'>{TEXT}</div>", False),
        (f"<div style='height:50px;overflow:auto'><div style='height:3000px'></div>{TEXT}</div>", True),
        ("<div style='height:0;overflow:hidden'><p id=p style='position:fixed'>Paid</p></div>", True),
        ("<label><input id=p type=checkbox style='opacity:0'>Terms</label>", True),
    ],
)
def test_only_what_is_painted_is_visible(agent, html, visible):
    agent.open(html)
    assert agent.send("assert", what="state", selector="#p", visible=True)["assertion"]["actual"] is visible


@pytest.mark.parametrize(
    ("style", "visible"), [("", True), ("visibility:hidden", False), ("opacity:0", False)]
)
def test_in_a_frame(agent, style, visible):
    agent.open(f"<iframe style='{style}' srcdoc='{TEXT}'></iframe>")
    reply = agent.send("assert", what="state", selector="#p", frame="iframe", visible=True)
    assert reply["assertion"]["actual"] is visible
