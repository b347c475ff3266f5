"""Recordings, and their replay."""

import json
from pathlib import Path

import pytest

from tests.support.paths import SAMPLES

FORM = "<label>User <input id=u></label><label>Password <input id=p type=password></label><button id=b onclick='o.append(u.value)'>Go</button><p id=o></p>"
SHORT = "¤q%"
PAIRS = [{"selector": "#u", "value": "ada"}, {"selector": "#p", "value": SHORT}]


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(
    "sent",
    [
        {"cmd": "fill", "selector": "#p", "value": SHORT},
        {"cmd": "fill", "selector": "#p", "value": SHORT, "verdict": "off"},
        {"cmd": "fill", "selector": "#u", "value": SHORT, "secret": True},
        {"cmd": "fill", "selector": "#mistyped", "value": f"{SHORT}never seen"},
        {"cmd": "type", "selector": "#p", "text": SHORT},
        {"cmd": "type", "selector": "#u", "text": f"ada\t{SHORT}unread", "verdict": "off"},
        {"cmd": "press", "selector": "#p", "key": "¤"},
        {"cmd": "fill-form", "pairs": PAIRS},
        {"cmd": "fill_and_submit", "fields": PAIRS, "submit": "#b"},
        {"cmd": "assert", "what": "value", "selector": "#p", "equals": SHORT},
        {
            "cmd": "batch",
            "commands": [
                {"cmd": "fill", "selector": "#p", "value": SHORT},
                {"cmd": "eval", "expression": "p.value"},
            ],
        },
        {"cmd": "goto", "url": "$HERE/x", "headers": [f"Authorization: {SHORT}"]},
    ],
    ids=lambda sent: sent["cmd"],
)
def test_no_secret_is_recorded_however_short(agent, site, tmp_path, sent):
    agent.open(FORM)
    agent.send(**json.loads(json.dumps(sent).replace("$HERE", site.origin)), _record=str(tmp_path / "r"))
    assert lines(tmp_path / "r") and "¤" not in (tmp_path / "r").read_text()


def test_nor_is_the_pages_echo_of_a_short_one(agent, tmp_path):
    path = str(tmp_path / "r")
    agent.open(
        "<form><label>CVC <input name=cvc></label></form><script>document.write(location.search)</script>"
    )
    agent.fill(selector="input", value="xq7", _record=path)
    assert "xq7" in agent.press(key="Enter", _record=path)["url"]
    agent.assert_(what="text", contains="cvc=xq7", _record=path)
    assert "xq7" not in Path(path).read_text()
    assert lines(path)[-1]["cmd"]["contains"] == "cvc={{cvc}}"


def test_a_command_that_cannot_be_recorded_is_not_run(agent, tmp_path):
    agent.open(FORM)
    agent.refused("fill", "io", selector="#u", value="ada", _record=str(tmp_path))
    assert agent.js("u.value") == ""


def test_a_recorded_pipe_replays_and_becomes_a_macro(shared_home, site, tmp_path):
    def cli(*words):
        return shared_home.cli(*words, "--page", "recorded")

    path, macro = tmp_path / "session.jsonl", tmp_path / "enter.json"
    agent = shared_home.pipe(site, "--record", str(path), "--page", "recorded")
    agent.open(FORM)
    agent.fill(uid=agent.uid("textbox", "User"), value="ada {{x}}")
    agent.fill(selector="#p", value="correct horse")
    agent.refused("fill", "not_found", selector="#q", value="correct")
    agent.click(selector="#b")
    agent.eval(expression="[o.textContent, p.value.length, p.value]")
    agent.close()
    assert path.stat().st_mode & 0o777 == 0o600 and "correct" not in path.read_text()
    assert [line["cmd"]["cmd"] for line in lines(path)] == [
        "goto",
        "inspect",
        "fill",
        "fill",
        "fill",
        "click",
        "eval",
    ]

    missing = cli("replay", path)
    assert (missing.returncode, missing.stdout) == (1, "") and "needs password" in missing.stderr
    done = cli("replay", path, "--vars", "password=a,b c")
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout.splitlines()[-1])["result"][:2] == ["ada {{x}}", 5]

    made = json.loads(cli("macro", "record", macro, "--from-recording", path, "--json").stdout)
    assert (made["steps"], made["params"]) == (4, ["password"])
    assert "4 steps" in cli("macro", "run", macro, "--var", "password=an0ther").stdout

    path.write_bytes('# by hand\r\n{"cmd":"click","selector":"#{{id}}"}\r\n'.encode("utf-16"))
    assert cli("replay", path, "--vars", "id=b,unused=1").returncode == 0
    assert cli("replay", path, "--vars", "id=none").returncode == 1
    cli("tabs", "close")


@pytest.mark.parametrize(
    ("sample", "version"),
    [("recording-v2.jsonl", 2), ("recording-v1.jsonl", 1), ("recording-unversioned.jsonl", 2)],
)
def test_stored_recordings_still_open(agent, tmp_path, sample, version):
    made = agent.macro(action="record", name=str(tmp_path / "m.json"), from_recording=str(SAMPLES / sample))
    assert made["params"] == ["pin"]
    macro = json.loads((tmp_path / "m.json").read_text())
    assert macro["version"] == version
    assert macro["steps"][1]["do"] == {"cmd": "fill", "role": "textbox", "name": "PIN", "value": "{{pin}}"}
    assert [step["expect"].get("heading") for step in macro["steps"][2:]] == ["Hall"] * (
        sample == "recording-v2.jsonl"
    )


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("# nothing", "not_found", "is empty"),
        ('{"cmd":{"cmd":"goto"},"response":{"ok":true,"landed":7}}', "io", "line 2"),
        ('{"cmd":{"cmd":"goto"},"resp', "io", "line 2"),
        ('[{"cmd":"text"}]', "io", "JSON array"),
        ('{"version":3,"cmd":{}}', "unsupported", "version 3"),
    ],
)
def test_an_empty_damaged_or_newer_recording_is_refused_by_name(agent, tmp_path, line, code, said):
    path = tmp_path / "r.jsonl"
    path.write_text(f"\n{line}")
    error = agent.refused(
        "macro", code, action="record", name="never", from_recording=str(path), **{"from": 0}
    )["error"]
    assert str(path) in error and said in error
