"""What a batch or a macro run leaves for CI."""

import json
from xml.etree import ElementTree

import pytest

MARKUP = "</pre><img src=/seen onerror=alert(1)>]]>&amp;"
PAGE = f"<input id=p type=password><button id=b onclick='o.textContent = {json.dumps(MARKUP.replace('&', '&amp;') + chr(1))}'>Go</button><button id=d>Dead</button><p id=o></p>"


@pytest.fixture
def files(tmp_path):
    return {"junit": str(tmp_path / "out/junit.xml"), "report": str(tmp_path / "out/report.html")}


def cases(files):
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    marks = [[each.tag for each in case if each.tag != "system-out"] for case in suite]
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(suite.get(total)) == marks.count([tag])
    return suite, ["".join(each) for each in marks]


def view(agent, site, files):
    with open(files["report"], "rb") as page:
        agent.goto(url=site.origin + site.file(page.read(), "text/html"))
    return agent.js(
        """({headline: document.querySelector('h1').textContent, text: document.body.textContent,
            pictures: [...document.images].map(each => [each.closest('.step')?.id ?? 'end', each.naturalWidth > 0])})"""
    )


def test_a_batch_is_reported_step_by_step_and_page_text_stays_text(agent, site, files):
    steps = [
        {"cmd": "goto", "url": site.origin + site.page(PAGE)},
        {"cmd": "fill", "selector": "#p", "value": "~q"},
        {"cmd": "click", "selector": "#b"},
        {"cmd": "fill", "selector": "#p", "valeu": "~q"},
        {"cmd": "assert", "what": "text", "contains": "Paid"},
        "nonsense",
    ]
    reply = agent.send("batch", commands=steps, **files)
    assert (reply["junit"], reply["report"]) == (files["junit"], files["report"])
    suite, marks = cases(files)
    assert marks == ["", "", "", "error", "failure", "error"]
    assert MARKUP in suite[2].find("system-out").text
    page = view(agent, site, files)
    assert page["headline"] == "3 of 6 steps failed" and MARKUP in page["text"]
    assert page["pictures"] == [[f"step-{at}", True] for at in (3, 4, 5)]
    assert "~q" not in page["text"] + ElementTree.tostring(suite, encoding="unicode")


def test_a_step_that_ran_to_no_effect_is_not_shown_as_passed(agent, site, files):
    agent.open(PAGE)
    agent.batch(commands=[{"cmd": "click", "selector": "#d"}], **files)
    page = view(agent, site, files)
    assert (page["headline"], page["pictures"]) == ("1 step ran, 1 to check", [["end", True]])


def test_a_macro_is_reported_with_a_picture_of_where_it_stopped(agent, site, files, tmp_path):
    steps = [
        {"do": {"cmd": "goto", "url": site.origin + site.page(PAGE)}},
        {"do": {"cmd": "click", "selector": "#d"}, "expect": {"verdict": "changed"}},
        {"do": {"cmd": "fill", "selector": "#p", "value": "{{pin}}"}},
    ]
    (tmp_path / "m.json").write_text(
        json.dumps({"name": "pay", "params": {"pin": {"secret": True}}, "steps": steps})
    )
    agent.refused(
        "macro", "guard_failed", action="run", name=str(tmp_path / "m.json"), vars={"pin": "~q"}, **files
    )
    suite, marks = cases(files)
    assert marks == ["", "failure", "skipped"] and "no_effect" in suite[1].find("failure").get("message")
    page = view(agent, site, files)
    assert (page["headline"], page["pictures"]) == ("Stopped at step 1", [["step-1", True]])
    assert "~q" not in page["text"]


def test_a_path_that_cannot_be_written_stops_the_run_from_starting(agent, tmp_path):
    agent.open(PAGE)
    agent.refused("batch", "bad_request", commands=[{"cmd": "click", "selector": "#b"}], report=str(tmp_path))
    assert agent.js("o.textContent") == ""
