"""A strict batch stops at the first step that fails or is in doubt."""

import json
from xml.etree import ElementTree

import pytest

PAGE = (
    "<button id=dead>Dead</button><button id=next onclick='o.append(`ran`)'>Next</button><p id=o></p>"
    "<a id=good href='/?body=Thanks'>Good</a><a id=bad href='/?status=500&body=Oops'>Bad</a>"
    "<button id=slow onclick='o.append(`x`);fetch(`/?hold=strict&status=500`,{method:`POST`}).then(()=>o.append(`over`))'>Slow</button>"
)


def click(name, **keys):
    return {"cmd": "click", "selector": f"#{name}", **keys}


@pytest.mark.parametrize(
    ("step", "code", "said"),
    [
        (click("dead"), "assertion_failed", "delivered_no_change"),
        (click("missing"), "not_found", "#missing"),
        (click("bad"), "assertion_failed", "HTTP 500"),
        ({"cmd": "batch", "commands": [click("dead"), click("next")]}, "assertion_failed", "in doubt"),
    ],
)
def test_it_stops_at_the_step(agent, step, code, said):
    agent.open(PAGE)
    reply = agent.refused("batch", code, strict=True, commands=[step, click("next")])
    assert (reply["stopped_at"], reply["skipped"], said in reply["error"]) == (0, 1, True)
    assert "ran" not in agent.text()["text"]


def test_a_page_that_is_served_normally_passes_and_an_error_page_does_not(agent, site):
    steps = [{"cmd": "goto", "url": site.origin + site.page(PAGE)}, click("next"), click("good")]
    assert len(agent.batch(strict=True, commands=steps)["results"]) == 3
    missing = {"cmd": "goto", "url": f"{site.origin}/?status=404&body=No"}
    assert agent.send("batch", strict=True, commands=[*steps, missing])["stopped_at"] == 3


def test_bad_news_of_an_earlier_step_stops_it(agent, site):
    agent.open(PAGE)
    steps = [
        click("slow", expect={"gone": "#o:empty", "selector": "#o:not(:empty)"}, settle_ms=100),
        {"cmd": "eval", "expression": "fetch('/?release=strict'), 0"},
        {"cmd": "wait", "text": "over"},
        click("next"),
    ]
    reply = agent.refused("batch", "assertion_failed", strict=True, commands=steps)
    assert reply["stopped_at"] in (1, 2) and "An earlier click" in reply["error"]


def test_the_exit_code_and_the_reports_mark_the_step(home, site, tmp_path):
    steps = json.dumps([{"cmd": "goto", "url": site.origin + site.page(PAGE)}, click("dead"), click("next")])
    assert home.cli("batch", input=steps).returncode == 0
    junit, report = tmp_path / "junit.xml", tmp_path / "report.html"
    done = home.cli("batch", "--strict", "--junit", junit, "--report", report, input=steps)
    assert (done.returncode, "Command 1 is in doubt" in done.stdout) == (2, True)
    cases = ElementTree.parse(junit).iter("testcase")
    marks = [[(each.tag, each.get("type")) for each in case if each.tag != "system-out"] for case in cases]
    assert marks == [[], [("failure", "delivered_no_change")], [("skipped", None)]]
    assert "Stopped at step 1" in report.read_text()
    assert home.cli("batch", "--strict", input=json.dumps([click("missing")])).returncode == 2
