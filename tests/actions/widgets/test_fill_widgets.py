"""Widgets that look like a field and are none, and keys that a widget consumes."""

import json

import pytest

from tests.support.agent import verdict

SLIDER = """<div id=s role=slider tabindex=0 aria-label=Volume aria-valuemin=0 aria-valuemax=100 aria-valuenow=10>o</div><script>
  s.onkeydown = e => s.ariaValueNow = Math.max(0, Math.min(100, +s.ariaValueNow + (%s[e.key] ?? 0)))</script>"""
BOXES = """<div id=c>%s</div><script>c.oninput = e => e.target.value && e.target.nextElementSibling?.focus()</script>"""
# Draws only its last two lines, and indents what is typed.
CODE_EDITOR = """<div style='position:relative;width:300px;height:80px'><textarea id=t style='position:absolute;width:1px;height:1px;opacity:0'></textarea><pre id=v></pre></div>
<script>model = 'old\\ntext'; let all = false;
  const put = text => { model = (all ? '' : model) + text; all = false; v.textContent = model.split('\\n').slice(-2).join('\\n') }; put('');
  t.onkeydown = e => { all = e.ctrlKey ? all || e.key === 'a' : all && e.key !== 'ArrowRight' };
  t.oninput = () => { if (!t.hidden && !window.locked) put(t.value.replaceAll('\\n', '\\n  ')); t.value = '' };
  t.onpaste = e => { if (!window.locked) put(e.clipboardData.getData('text/plain')); return false };
  t.oncopy = e => { e.clipboardData.setData('text/plain', all ? model : ''); return false }</script>"""
CODE = "def f(x):\n\n    if x:\n        return [1]\n    return 2"


@pytest.mark.parametrize(
    ("steps", "value", "reason", "actual"),
    [
        ("{ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10}", "67", "tree_delta", "67"),
        ("{ArrowRight: -2, ArrowLeft: 2}", "20", "tree_delta", "20"),
        ("{ArrowRight: 5, ArrowLeft: -5}", "22", "value_rewritten", "20"),
        ("{}", "22", "value_reverted", "10"),
    ],
)
def test_a_slider(agent, steps, value, reason, actual):
    agent.open(SLIDER % f"({steps})")
    reply = agent.fill(role="slider", name="Volume", value=value)
    assert (reply["verdict_reason"], reply["value"]["actual"], agent.js("s.ariaValueNow")) == (
        reason,
        actual,
        actual,
    )
    assert "0 to 100" in agent.refused("fill", "bad_request", selector="#s", value="101")["error"]


def test_a_segmented_date(agent):
    segments = "".join(
        f"<span role=spinbutton tabindex=0 aria-label={unit}>--</span>" for unit in ("month", "day", "year")
    )
    agent.open(f"""<div id=d role=group aria-label=Born>{segments}</div><script>
      d.onkeydown = ({{target, key}}) => target.textContent = target.ariaValueNow = Number((target.ariaValueNow ?? '') + key)</script>""")
    assert agent.fill(role="group", name="Born", value="1990-03-09")["next"] == "proceed"
    assert agent.js("[...d.children].map(each => each.textContent)") == ["3", "9", "1990"]
    assert agent.fill(selector="#d", value="1991-04-10")["verdict"] == "not_kept"


def test_a_code_in_boxes(agent):
    agent.open(BOXES % ("<input maxlength=1 autocomplete=one-time-code>" + "<input maxlength=1 value=0>" * 5))
    reply = agent.fill(selector="#c input", value="471199")
    assert (reply["next"], reply["value"]["redacted"]) == ("proceed", True)
    assert agent.js("[...c.children].map(each => each.value).join()") == "4,7,1,1,9,9"
    assert 'value="7"' not in reply["delta"] + agent.snapshot()


def test_a_code_does_not_leak_through_the_boxes_that_draw_it(agent):
    agent.open(
        "<div><div id=b></div><input id=i autocomplete=one-time-code oninput='b.innerHTML = [...value].map(each => `<div>${each}</div>`).join(``)'></div>"
    )
    reply = agent.fill(selector="#i", value="XQZWKJ")
    assert reply["next"] == "proceed" and agent.js("b.children.length") == 6
    shown = json.dumps([reply["delta"], agent.snapshot(), agent.snapshot(verbose=True), agent.text()["text"]])
    assert not set("XQZKJ") & set(shown)


def test_a_code_editor_gets_the_exact_text_and_is_read_whole(agent):
    agent.open(CODE_EDITOR)
    reply = agent.fill(selector="#t", value=CODE)
    assert (reply["next"], reply["value"]["actual"], agent.js("model")) == ("proceed", CODE, CODE)
    assert agent.type(text="0")["next"] == "proceed" and agent.js("model") == CODE + "0"
    agent.js("locked = true")
    assert agent.fill(selector="#t", value="x")["verdict_reason"] == "value_reverted"
    assert agent.type(text="0")["next"] != "proceed"


def test_an_editor_that_polls_its_field_is_not_still_working(agent):
    agent.open(CODE_EDITOR + "<script>t.onfocus = function poll() { setTimeout(poll, 100) }</script>")
    assert agent.fill(selector="#t", value="x = 1")["next"] == "proceed"


def test_a_terminal_consumes_keys_and_its_output_is_given(agent):
    agent.open("""<div class=terminal style='width:300px;height:80px'><pre id=v aria-hidden=true></pre><textarea id=t style='width:1px;height:1px'></textarea></div>
      <script>t.onkeydown = e => { v.append(e.key === 'Enter' ? '\\nnotes.txt' : e.key); return false }</script>""")
    reply = agent.type(selector="#t", text="ls\n")
    assert (verdict(reply), reply["terminal_output"]) == (
        ("changed", "keys_consumed", "proceed"),
        "ls\nnotes.txt",
    )
    assert agent.refused("fill", "not_actionable", selector="#t", value="ls")["hint"] == "Use type."


def test_a_grid_cell(agent):
    agent.open("""<table role=grid><tr id=r><td id=a>Tea<td id=b>3</table><script>
      a.ondblclick = () => { a.innerHTML = '<input value=Tea>'; a.firstChild.focus() };
      a.onkeydown = e => { if (e.key === 'Enter') r.innerHTML = `<td>${e.target.value}<td id=b>3` }</script>""")
    reply = agent.fill(selector="#a", value="Coffee")
    assert (reply["next"], reply["value"]["actual"], agent.js("r.cells[0].textContent")) == (
        "proceed",
        "Coffee",
        "Coffee",
    )
    assert "no text editor" in agent.refused("fill", "not_actionable", selector="#b", value="4")["error"]


def test_a_paragraph_of_an_editor(agent):
    agent.open("<div id=e contenteditable><p>Keep</p><p id=q>Old</p><p>And this</p></div>")
    assert agent.fill(selector="#q", value="Middle")["next"] == "proceed"
    assert agent.js("[...e.children].map(each => each.textContent)") == ["Keep", "Middle", "And this"]


def test_an_editor_shows_its_formatting_and_switching_it_is_an_effect(agent):
    agent.open("""<div id=e contenteditable aria-label=Body><h2>Title</h2><p>Plain</p></div><script>
      e.oninput = () => { if (/^-\\s$/.test(getSelection().anchorNode.data)) for (const each of ['delete', 'delete', 'insertUnorderedList']) document.execCommand(each) }</script>""")
    agent.press(selector="#e", key="Enter")
    assert agent.type(text="- item")["verdict_reason"] == "value_formatted"
    assert agent.press(key="ControlOrMeta+b")["verdict_reason"] == "formatting_changed"
    agent.type(text="s")
    assert 'formatting="heading: Title; list: item; list+bold: s"' in agent.snapshot()
    assert verdict(agent.press(key="Shift+ArrowLeft")) == ("changed", "selection_changed", "proceed")


def test_selecting_a_row_is_an_effect_and_a_word_is_not(agent):
    agent.open("<ul><li id=r onclick='className = `row is-selected`'>notes.txt</ul><span id=p>Words</span>")
    assert agent.click(selector="#r")["verdict_reason"] == "selection_changed"
    assert agent.dblclick(selector="#p")["verdict"] == "no_effect"


def test_a_custom_checkbox_with_no_markup(agent):
    agent.open("""<x-box id=x>Terms</x-box><script>customElements.define('x-box', class extends HTMLElement {
      constructor() { super(); const own = Object.assign(this.attachInternals(), {role: 'checkbox', ariaChecked: 'false'});
        this.onclick = () => own.ariaChecked = String(own.ariaChecked !== 'true') } })</script>""")
    assert agent.check(selector="#x")["value"]["actual"] is True
    assert agent.check(selector="#x")["verdict_reason"] == "already_satisfied"
