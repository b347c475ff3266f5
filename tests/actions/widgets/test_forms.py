"""Values: what is typed, and what the page keeps."""

import pytest

from tests.support.agent import verdict

FORM = """<form onsubmit="done.textContent = 'Sent ' + new URLSearchParams(new FormData(this)); return false">
<label>Name <input name=name></label><label>Size <select name=size><option>S<option value=m>Medium</select></label>
<label><input type=checkbox name=gift> Gift</label><label>Zip <input name=zip maxlength=4></label><button>Send</button></form><p id=done></p>"""


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("<input id=f value=old>", "Zoë 漢字 🎉"),
        ("<input id=f value=old>", ""),
        ("<input id=f type=email value=a@b.test>", "c@d.test"),
        ("<input id=f type=number value=3>", "4.5"),
        ("<textarea id=f>old</textarea>", "two\nlines"),
        ("<input id=f type=date>", "2031-12-01"),
        ("<input id=f type=range>", "70"),
        ("<div id=f contenteditable><b>old</b> text</div>", "new\ntext"),
    ],
)
def test_fill_replaces(agent, field, value):
    agent.open(f"{field}<script>f.oninput = () => heard = true</script>")
    reply = agent.fill(selector="#f", value=value)
    assert (reply["next"], reply["value"]["verbatim"]) == ("proceed", True)
    assert agent.js("[f.value ?? f.innerText, heard]") == [value, True]


def test_fill_is_trusted_and_ends_with_keyup(agent):
    agent.open("<input id=f oninput='trusted = event.isTrusted' onkeyup='o.textContent = value'><p id=o></p>")
    assert '"owl"' in agent.fill(selector="#f", value="owl")["delta"]
    assert agent.js("[trusted, o.textContent]") == [True, "owl"]


@pytest.mark.parametrize(
    ("attributes", "reason", "actual"),
    [
        ("oninput='value = \"\"'", "value_reverted", ""),
        ("value=old oninput='value = \"old\"'", "value_reverted", "old"),
        ("oninput='value = value.toUpperCase()'", "value_rewritten", "HELLO"),
        ("maxlength=3", "value_rewritten", "hel"),
        ("type=number", "value_reverted", ""),
    ],
)
def test_a_value_that_is_not_kept(agent, attributes, reason, actual):
    agent.open(f"<input id=f {attributes}>")
    reply = agent.fill(selector="#f", value="hello")
    assert (verdict(reply), reply["value"]["actual"]) == (("not_kept", reason, "stop"), actual)


@pytest.mark.parametrize(
    "html",
    [
        "<input id=f value=keep readonly>",
        "<input id=f value=keep disabled>",
        "<input id=f value=keep hidden>",
        "<input id=f value=keep type=checkbox>",
        "<input id=f value=keep onfocus='other.focus()'>",
        "<input id=f value=keep><dialog id=d>Wait</dialog><script>d.showModal()</script>",
    ],
)
def test_fill_refuses_before_changing_anything(agent, html):
    agent.open(f"<input id=other value=keep>{html}")
    assert "verdict" not in agent.refused("fill", "not_actionable", selector="#f", value="new")
    assert agent.js("[f.value, other.value]") == ["keep", "keep"]


def test_a_field_that_goes_away(agent):
    agent.open("<input oninput='this.remove()'>")
    assert verdict(agent.fill(selector="input", value="x")) == ("unknown", "identity_unreadable", "inspect")


def test_select(agent):
    agent.open(
        "<select id=s><option value=2>1<option value=3>2<option disabled>Off<option value=z>Last</select><select id=m multiple><option>A<option>B<option>C</select>"
    )
    assert agent.select(selector="#s", value="last")["value"]["verbatim"] and agent.js("s.value") == "z"
    assert verdict(agent.select(selector="#s", value="z")) == ("unchanged", "already_satisfied", "proceed")
    agent.refused("select", "ambiguous", selector="#s", value="2")
    agent.refused("select", "not_actionable", selector="#s", value="Off")
    assert "Last" in agent.refused("select", "not_found", selector="#s", value="9")["hint"]
    agent.select(selector="#s", value="2", by="label")
    assert agent.js("s.value") == "3"
    agent.select(selector="#m", value=["C", "A"])
    assert agent.js("[...m.selectedOptions].map(o => o.value)") == ["A", "C"]
    agent.js("void (s.onchange = () => s.value = '3')")
    assert agent.select(selector="#s", value="Last")["verdict_reason"] == "value_reverted"


def test_check(agent):
    agent.open(
        "<label><input id=a type=checkbox style='display:none'>Styled</label><input id=b type=checkbox onclick='event.preventDefault()'>"
        "<input id=r type=radio checked><span id=s role=switch aria-checked=false onclick='ariaChecked = ariaChecked != \"true\"'>Dark</span>"
    )
    for selector in ("#a", "#s"):
        assert agent.check(selector=selector)["value"]["actual"] is True
        assert agent.check(selector=selector)["dispatched"] is False
        assert agent.uncheck(selector=selector)["value"]["actual"] is False
    assert verdict(agent.check(selector="#b")) == ("not_kept", "value_reverted", "stop")
    agent.refused("uncheck", "not_actionable", selector="#r")


def test_type_adds_and_press_edits(agent):
    agent.open("<input id=f value='To: '><input id=g>")
    assert agent.type(selector="#f", text="Zoë+1!")["value"]["actual"] == "To: Zoë+1!"
    agent.press(key="Backspace")
    assert agent.js("f.value") == "To: Zoë+1"
    assert verdict(agent.press(key="Tab")) == ("changed", "focus_only", "proceed")
    assert verdict(agent.press(key="F2")) == ("unchanged", "identical_tree", "confirm")


@pytest.mark.parametrize("move", ["next()", "setTimeout(next)", "requestAnimationFrame(next)"])
def test_keys_that_move_on_through_fields(agent, move):
    agent.open(
        "<input maxlength=1>" * 4
        + f"<script>oninput = ({{target}}) => {{ const next = () => target.nextSibling.focus(); {move} }}</script>"
    )
    reply = agent.type(selector="input", text="4821")
    assert reply["next"] == "proceed" and [value["actual"] for value in reply["values"]] == list("4821")


def test_typing_that_is_dropped(agent):
    agent.open("<input id=f onkeydown='return /\\d/.test(event.key)'>")
    assert agent.type(selector="#f", text="a1b2")["verdict_reason"] == "value_rewritten"


def pairs(zip_code):
    values = {"name": "Ada", "size": "Medium", "gift": True, "zip": zip_code}
    return [{"selector": f"[name={name}]", "value": value, "secret": None} for name, value in values.items()]


def test_fill_form(agent):
    agent.open(FORM)
    agent.refused("fill_form", "not_found", pairs=[pairs("1")[0], {"selector": "#none", "value": "x"}])
    assert agent.js("document.forms[0].elements.name.value") == ""
    reply = agent.fill_form(pairs=pairs("123456"))
    assert reply["verdict"] == "not_kept" and [value["verbatim"] for value in reply["values"]] == [
        True,
        True,
        True,
        False,
    ]
    assert agent.fill_form(pairs=pairs("1234"))["next"] == "proceed"


def test_fill_and_submit(agent):
    agent.open(FORM)
    held_back = agent.fill_and_submit(fields=pairs("123456"), submit="button")
    assert (held_back["verdict"], held_back["submitted"], agent.js("done.textContent")) == (
        "not_kept",
        False,
        "",
    )
    sent = agent.fill_and_submit(fields=pairs("1234"), submit="button", wait_for="Sent")
    assert sent["next"] == "proceed" and len(sent["values"]) == 4
    assert "Sent name=Ada&size=m&gift=on&zip=1234" in sent["content"]


@pytest.mark.parametrize(
    ("mark", "attributes", "keys"),
    [
        (1, "type=password", {}),
        (2, "autocomplete=cc-number", {}),
        (3, "name=otpCode", {}),
        (4, "", {"secret": True}),
    ],
)
def test_a_secret_is_in_no_reply(agent, mark, attributes, keys):
    agent.open(
        f"<form><input id=f {attributes} oninput='o.textContent = \"Echo \" + value'><input type=hidden name=e id=e></form><p id=o></p>"
    )
    # One of its own for each case, since the engine remembers them.
    secret = f'h0rse{mark}"b &ttery'
    replies = [
        agent.fill(selector="#f", value=secret, inspect=True, **keys),
        agent.inspect(verbose=True),
        agent.text(),
        agent.assert_(what="value", selector="#f", equals=secret),
        agent.refused("assert", "assertion_failed", what="text", contains="0rse"),
        agent.refused("assert", "bad_request", what="value", selector="#f", contains="h"),
        agent.refused("wait", "timeout", text="absent", timeout=0.2),
    ]
    assert replies[0]["value"] | {"observed_after_ms": 0, "uid": ""} == {
        "redacted": True,
        "verbatim": True,
        "committed": True,
        "requested_length": 15,
        "actual_length": 15,
        "observed_after_ms": 0,
        "uid": "",
    }
    assert agent.js("e.value = f.value") == secret
    replies.append(agent.press(key="Enter"))
    assert "e=<redacted>" in replies[-1]["landed"]["final"] and "Echo <redacted>" in replies[2]["text"]
    assert "h0rse" not in str(replies).lower() and "ttery" not in str(replies)
