"""`analyze js --vectors`."""

import hashlib
import socket

import pytest

from chrome_agent.analysis.js.runnable import runnable_programs
from chrome_agent.analysis.js.syntax import ScriptTree
from chrome_agent.errors import Failure
from tests.support.agent import eventually

BUNDLE = """(() => { "use strict";
  const table = []; for (let n = 0; n < 4; n++) table[n] = n * n;
  return;
  async function pick(key, data) {
    if (key === "sha") return crypto.subtle.digest("SHA-1", data);
    if (key === "loop") for (;;);
    if (key === "strict") return this;
    return table[key].toFixed(1);
  }
})()"""


def test_a_function_runs_with_its_scripts_state(agent):
    tabs = agent.tabs()["tabs"]
    vectors = [3, ["sha", {"hex": "ff00"}], "loop", "strict", 9]
    result = agent.analyze(kind="js", text=BUNDLE, function="pick", vectors=vectors, seconds=1.5)["result"]
    assert [
        {key: value for key, value in row.items() if key != "arguments"} for row in result["vectors"]
    ] == [
        {"returned": "9.0"},
        {"returned": {"hex": hashlib.sha1(b"\xff\0").hexdigest()}},
        {"stopped": "no result in 1.5 s"},
        {"returned": {"js": "undefined"}},
        {"threw": "TypeError: Cannot read properties of undefined (reading 'toFixed')"},
    ]
    assert result["functions"][0]["ran"] == "whole" and agent.tabs()["tabs"] == tabs


def test_no_hidden_page_is_left_behind(agent):
    code = "function f(n) { while (n); return n }"
    agent.analyze(kind="js", text=code, function="f", vectors=[1, 0], seconds=0.5)

    def targets():
        listed = agent.cdp(method="Target.getTargets", params={"filter": [{}]}, scope="browser")
        return [each["url"] for each in listed["result"]["targetInfos"]]

    eventually(lambda: "https://vectors.invalid/" not in targets(), 10)


@pytest.mark.slow
def test_two_functions_are_compared(agent):
    first = "export const f = n => [1, {a: 1, b: NaN}, 1, new WeakMap][n]"
    second = "define(() => { const base = 1; function g(n) { return [base, {b: NaN, a: 1}, true, new WeakMap][n] } })"
    reply = agent.analyze(kind="js", text=[first, second], function="f", compare="g", vectors=[0, 1, 2, 3])
    result = reply["result"]
    assert (result["same"], result["different"], result["unknown"]) == (2, 1, 1)
    assert result["vectors"][0] == {
        "arguments": [2],
        "outcomes": "different",
        "first": {"returned": 1},
        "second": {"returned": True},
    }
    assert [each["ran"] for each in result["functions"]] == ["whole", "alone"]
    assert "define is not defined" in reply["warnings"][0]


def test_the_page_reaches_no_server_and_has_no_login(agent, site):
    code = """async function reach(url) {
      const add = (tag, more) => document.body.appendChild(Object.assign(document.createElement(tag), more));
      const failed = target => new Promise(done => target.onerror = () => done('failed'));
      add('link', {rel: 'preconnect', href: url}); navigator.sendBeacon(url); add('iframe', {src: url}); alert(1);
      const found = [await fetch(url).catch(() => 'failed'), await failed(add('img', {src: url})),
        await failed(new WebSocket(url.replace('http', 'ws'))), open(url), document.cookie,
        typeof RTCPeerConnection, typeof add('iframe').contentWindow.RTCPeerConnection];
      location = url;
      return found;
    }"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        rows = agent.analyze(kind="js", text=code, function="reach", vectors=[url, url])["result"]["vectors"]
        assert [each.get("returned") for each in rows] == 2 * [
            ["failed"] * 3 + [None, "", "undefined", "undefined"]
        ]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        ("var f = function g() {}", "f"),
        ("window.api.f = () => 1", "window.api.f.bind(window.api)"),
        ("const $a = {b: {f() {}}}", "$a.b.f.bind($a.b)"),
        ("class A { static f() {} }", "A.f.bind(A)"),
        ("run(function f() {})", "(function f() {})"),
    ],
)
def test_how_a_function_is_reached(code, reference):
    assert runnable_programs(ScriptTree(code.encode()), "f")["programs"]["alone"].endswith(f"=> {reference};")


def test_a_method_of_instances_is_refused():
    with pytest.raises(Failure, match="which object"):
        runnable_programs(ScriptTree(b"class A { f() {} }"), "f")


@pytest.mark.slow
def test_the_cli_takes_vectors_as_json(agent):
    vectors = '[[1, [[2.5]], null], "a"]'
    reply = agent.home.json(
        "analyze", "js", "--text", "f = (...all) => all", "--function", "f", "--vectors", vectors
    )
    assert [each["returned"] for each in reply["result"]["vectors"]] == [[1, [[2.5]], None], ["a"]]
