"""Framing, and requests that are wrong."""

import codecs
import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support.agent import EXECUTABLE

STATUS = '{"cmd":"status","id":"é"}'


def replies(home, data, **options):
    done = home.cli("pipe", input=data, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.decode().splitlines()]


@pytest.mark.parametrize(
    "data",
    [
        f"{STATUS}\n{STATUS}".encode(),
        f"\r\n{STATUS}\r\n  \r\n{STATUS}\r\n".encode(),
        (codecs.BOM_UTF8 + f"{STATUS}\n".encode()) * 2,
        f"{STATUS}\r\n{STATUS}\r\n".encode("utf-16"),
        codecs.BOM_UTF16_BE + f"{STATUS}\n{STATUS}".encode("utf-16-be"),
    ],
)
def test_input_as_it_is_really_saved(home, data):
    assert [(reply["ok"], reply["id"]) for reply in replies(home, data, env={"LC_ALL": "C"})] == [
        (True, "é")
    ] * 2


BAD = [
    (b"not json", "bad_request", "not valid JSON"),
    (b'{"cmd":"status",}', "bad_request", "trailing comma"),
    (b"{'cmd':'status'}", "bad_request", "double quotes"),
    (b'{"cmd":"\xff"}', "bad_request", "UTF-8"),
    (b"```json", "bad_request", "Markdown fence"),
    (b'{"cmd":"status"}\r{"cmd":"status"}', "bad_request", "bare CR"),
    (b"[]", "bad_request", "batch"),
    (b"{}", "bad_request", "cmd"),
    (b'{"cmd":"inspekt"}', "bad_request", "inspect"),
    (b'{"cmd":"fill","uid":"n1","valeu":"x"}', "bad_request", "`value`"),
    (b'{"cmd":"fill","uid":"n1"}', "bad_request", "needs `value`"),
    (b'{"cmd":"fill-form","pairs":[{"uidd":"n1","value":""}]}', "bad_request", "`uid`"),
    (b'{"cmd":"click","ref":"e1"}', "bad_request", "Did you mean `uid`"),
    (b'{"cmd":"fill","uid":"n1","value":3}', "bad_request", "Expected a string, got a whole number"),
    (b'{"cmd":"fill-form","pairs":{"#a":"b"}}', "bad_request", "An object here takes uid, selector"),
    (b'{"cmd":"wait","what":"2"}', "bad_request", "'2' is not one of its choices"),
    (b'{"cmd":"click"}', "bad_request", "no target"),
    (b'{"cmd":"click","uid":"#b"}', "bad_request", "not a uid"),
    (b'{"cmd":"click","inside":"Eggs"}', "bad_request", "narrow a target"),
    (b'{"cmd":"click","uid":"n1","xy":[1,2]}', "bad_request", "exactly one"),
    (b'{"cmd":"click","uid":"n1","on_intercept":"no"}', "bad_request", "refuse"),
    (b'{"cmd":"inspect","timeout":-1}', "bad_request", "timeout"),
    (b'{"cmd":"press","key":"Entr"}', "bad_request", "Enter"),
    (b'{"cmd":"eval","args":' + b"[" * 5000 + b"]" * 5000 + b"}", "too_large", "64"),
    (b'{"cmd":"eval","expression":"' + b"x" * (17 << 20) + b'"}', "too_large", "16 MiB"),
    (b'{"cmd":"batch","commands":[' + b"{}," * 10_000 + b"{}]}", "too_large", "10,000"),
]


@pytest.mark.no_browser
def test_bad_lines_are_answered_and_start_nothing(home):
    *refusals, last = replies(
        home, b"\n".join([*(line for line, _, _ in BAD), b'{"cmd":"status","page":null}'])
    )
    for (line, code, words), reply in zip(BAD, refusals, strict=True):
        assert (reply["ok"], reply["code"]) == (False, code), line[:80]
        assert words in reply["error"] + reply["hint"], reply
    assert last == {"ok": True, "browsers": []}


def test_the_browser_outlives_the_pipe(shared_home, site):
    def alone(**request):
        return replies(shared_home, json.dumps({"page": "outlives", **request}).encode())[0]

    alone(cmd="goto", url=site.origin + site.page("<title>Kept</title>"))
    assert alone(cmd="eval", expression="document.title")["result"] == "Kept"
    assert alone(cmd="tabs", action="close")["ok"]


@pytest.mark.no_browser
def test_streams_that_do_not_block_are_waited_for(home):
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    with theirs:
        pipe = subprocess.Popen([EXECUTABLE, "pipe"], stdin=theirs, stdout=theirs, env=home.env)
    with pipe, ours, ours.makefile("rb") as answers:
        # The second is more than the socket holds, and is sent once the pipe has found nothing to read.
        for label in ("short", "long" * 500_000):
            ours.sendall(json.dumps({"cmd": "status", "id": label}).encode() + b"\n")
            assert json.loads(answers.readline())["id"] == label
    assert pipe.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.no_browser
def test_a_path_that_is_not_utf8_still_gets_its_reply(home, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (reply,) = replies(home, b'{"cmd":"batch","commands":[],"junit":"a.xml"}', cwd=folder)
    assert reply["junit"].endswith("caf\ufffd/a.xml") and (folder / "a.xml").exists()


def test_batch(agent):
    agent.open("<script>n = 0</script>")
    steps = [
        {"cmd": "eval", "expression": "++n", "id": 1},
        {"cmd": "nonsense"},
        {"cmd": "eval", "expression": "++n"},
    ]
    whole = agent.send("batch", commands=steps)
    assert (whole["ok"], [each["ok"] for each in whole["results"]], whole["results"][0]["id"]) == (
        False,
        [True, False, True],
        1,
    )
    cut = agent.send("batch", commands=steps, stop_on_error=True)
    assert (cut["stopped_at"], cut["skipped"], agent.js("n")) == (1, 1, 3)
    assert agent.batch(commands=[]) == {"ok": True, "results": []}
