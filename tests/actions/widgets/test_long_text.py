"""A fill of a long text, which goes in as one edit."""

import pytest

from tests.support.libraries import library_url
from tests.support.tiers import slow


def lines(count):
    return "\n".join(f" line  <b>{number}\t& é" if number % 7 else "" for number in range(1, count)) + "\n😀"


def test_a_textarea_gets_the_lines_in_one_edit_and_its_events(agent):
    agent.open(
        "<textarea id=t oninput='seen.push(event.isTrusted)' onchange='seen.push(`change`)'>old</textarea>"
    )
    agent.js("window.seen = []")
    assert agent.fill(selector="#t", value=lines(5000))["value"]["verbatim"]
    assert agent.js("[t.value, seen]") == [lines(5000), [True, "change"]]


@pytest.mark.parametrize(
    ("attribute", "kept"),
    [("maxlength=50", 50), slow("onbeforeinput='return false'", 0)],
    ids=["limit", "cancelled"],
)
def test_a_page_can_still_refuse_it(agent, attribute, kept):
    agent.open(f"<textarea id=t {attribute}></textarea>")
    assert agent.fill(selector="#t", value=lines(200))["verdict"] == "not_kept"
    assert agent.js("t.value") == lines(200)[:kept]


@pytest.mark.slow
@pytest.mark.parametrize("editable", ["true", "plaintext-only", "true onpaste='return false'"])
def test_a_bare_editor_gets_it_as_text(agent, editable):
    agent.open(f"<div id=t contenteditable={editable}>old</div>")
    assert agent.fill(selector="#t", value=lines(5000))["value"]["verbatim"]
    assert agent.js("t.querySelector('b')") is None


@pytest.mark.slow
@pytest.mark.parametrize(("library", "selector"), [("quill", ".ql-editor"), ("prosemirror", ".ProseMirror")])
def test_an_editor_with_a_model_takes_it(agent, site, library, selector):
    agent.goto(url=library_url(site, library, strict=False))
    text = "\n".join(f"line {number}" for number in range(2000))
    assert agent.fill(selector=selector, value=text)["value"]["verbatim"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "field", ["<input id=t>", "<textarea id=t></textarea>", "<div id=t contenteditable></div>"]
)
def test_one_line_of_a_megabyte(agent, field):
    agent.open(field)
    assert agent.fill(selector="#t", value="wörd " * 200_000 + "end")["value"]["verbatim"]
