"""Guards that were recorded before verdicts read a message's tone."""

import json

import pytest

ALERT = {"verdict": "changed", "next": "confirm"}
PROCEED = {"verdict": "changed", "next": "proceed"}
QUESTION = "<div role=dialog>Replace it?<button>No</button><button>Yes</button></div>"


def run(agent, tmp_path, script, version, expect, tolerate=(), then=()):
    agent.open(
        f"<input id=i value=Milk><button id=b>Save</button><div id=o></div><script>b.onclick = () => {{{script}}}</script>"
    )
    steps = [{"do": {"cmd": "click", "selector": "#b"}, "expect": expect, "tolerate": list(tolerate)}, *then]
    (tmp_path / "m.json").write_text(json.dumps({"version": version, "name": "m", "steps": steps}))
    return agent.send("macro", action="run", name=str(tmp_path / "m.json"))


@pytest.mark.parametrize(
    ("script", "expect", "tolerate"),
    [
        ("o.textContent = i.value; i.value = ''", ALERT, ()),
        ("o.innerHTML = '<p role=alert class=success>Tallennettu</p>'", ALERT, ["page_alerted"]),
        ("o.innerHTML = '<p class=\"notice warning\">Vähän jäljellä</p>'", PROCEED, ()),
        (f"o.innerHTML = '{QUESTION}'", PROCEED, ()),
    ],
)
def test_a_corrected_verdict_holds_only_an_older_guard(agent, tmp_path, script, expect, tolerate):
    then = [{"do": {"cmd": "assert", "what": "exists", "selector": "#o"}}]
    assert run(agent, tmp_path, script, 1, expect, tolerate, then)["ok"]
    assert run(agent, tmp_path, script, 2, expect, tolerate, then)["code"] == "guard_failed"


@pytest.mark.parametrize(
    ("markup", "quoted"),
    [("<p style=color:red>Nimi on varattu</p>", "Nimi on varattu"), (QUESTION, "Replace it?")],
)
def test_a_refusal_stops_any_macro_and_is_quoted(agent, tmp_path, markup, quoted):
    reply = run(agent, tmp_path, f"o.innerHTML = '{markup}'", 1, PROCEED)
    assert reply["code"] == "guard_failed" and quoted in reply["error"] and "record" not in reply["hint"]


@pytest.mark.parametrize(("version", "focused"), [(1, "i"), (2, "")])
def test_an_older_fill_keeps_focus(agent, tmp_path, version, focused):
    fill = {"do": {"cmd": "fill", "selector": "#i", "value": "Tea"}}
    assert run(agent, tmp_path, "o.append('Saved')", version, PROCEED, then=[fill])["ok"]
    assert agent.js("document.activeElement.id") == focused
