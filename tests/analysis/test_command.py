"""The command, through the engine and its worker process."""

import asyncio
import gzip
import json
import os
import subprocess
import sys

import jsonschema
import psutil
import pytest

from chrome_agent.analysis.limits import MAX_BYTES
from chrome_agent.commands.base.context import Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.frontends.cli import Terminal, run_command
from chrome_agent.frontends.mcp import tools
from tests.support.agent import EXECUTABLE
from tests.support.analysis import findings, refusal
from tests.support.paths import ROOT


@pytest.fixture
def send(tmp_path):
    def send(settings=None, **keys):
        engine = Engine()
        reply = asyncio.run(
            engine.run({"cmd": "analyze", **keys}, Client("pipe", settings or Settings(), tmp_path))
        )
        assert not engine.browsers and not engine.histories
        return reply

    return send


def test_a_file_in_and_a_file_out(send, tmp_path):
    (tmp_path / "a.js.gz").write_bytes(gzip.compress(b"f(1+1)"))
    reply = send(kind="js", file="a.js.gz", decode="gzip", rewrite=True, out="b.js")
    jsonschema.validate(reply, json.loads((ROOT / "schemas/analyze.reply.json").read_text()))
    assert (tmp_path / "b.js").read_text() == reply["result"]["code"] == "f(2);\n"
    assert "also an input" in send(kind="js", file="b.js", rewrite=True, out="./b.js")["error"]


def test_binary_stdin_and_the_text_of_a_reply(tmp_path):
    async def read(name, limit):
        return b"\x08\x96\x01\x12\x03a\nb"

    output = asyncio.run(run_command(["analyze", "protobuf", "-"], Terminal(tmp_path, {}, read), Engine()))
    assert output == (0, b'messages:\n  - 1=150 2="a\\nb"\n', b"")


@pytest.mark.slow
def test_a_failure_in_the_worker_keeps_its_offset(send):
    assert send(kind="protobuf", hex="08").items() >= {"code": "bad_request", "offset": 1}.items()


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"kind": "js"}, "one kind of input"),
        ({"kind": "js", "text": "a", "hex": "00"}, "one kind of input"),
        ({"kind": "dns", "hex": "00", "rewrite": True}, "does not go with dns"),
        ({"kind": "js", "text": "a", "rewrite": True, "signs": True}, "do not go together"),
        ({"kind": "grpc", "hex": "00", "status": 0}, "status needs build"),
        ({"kind": "js", "text": "a", "vectors": [1]}, "vectors needs function"),
        ({"kind": "body", "request": "last"}, "no request's number"),
        ({"kind": "js", "file": "missing.js"}, "No such file"),
        ({"kind": "js", "file": "."}, "not a regular file"),
    ],
)
def test_bad_requests(send, keys, error):
    assert error in send(**keys)["error"]


def test_a_large_file_is_refused_unread(send, tmp_path):
    with open(tmp_path / "big", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert send(kind="bytes", file="big")["code"] == "too_large"


@pytest.mark.parametrize(
    "keys", [{"file": "../a"}, {"hex": "00", "out": "../a"}, {"hex": "00", "descriptor": "../a"}]
)
def test_every_path_is_held_to_the_files_root(send, tmp_path, keys):
    assert send(Settings(files_root=(str(tmp_path),)), kind="protobuf", **keys)["code"] == "denied"


def test_vectors_count_as_running_a_script(send):
    assert (
        send(Settings(no_eval=True), kind="js", text="f = a => a", function="f", vectors=[1])["code"]
        == "denied"
    )


def test_a_timeout_ends_the_worker(send):
    assert send(kind="js", text="a", timeout=0.001)["code"] == "timeout"
    assert not [
        each for each in psutil.Process().children() if "chrome_agent.analysis.worker" in each.cmdline()
    ]


def test_a_long_result_is_cut_and_its_file_is_not():
    found = findings("body", json.dumps({"rows": list(range(99)), "text": "x" * 9000}), limit=3)
    assert found.result["data"]["rows"] == [0, 1, 2] and found.truncated == {
        "data.rows": 99,
        "data.text": 9000,
    }
    assert len(json.loads(found.product)["data"]["rows"]) == 99
    assert (
        len(
            json.dumps(
                findings("body", json.dumps([[["x" * 100] * 30] * 30] * 30), limit=50, whole=False).result
            )
        )
        < 70_000
    )


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "chrome_agent.analysis.wasm", raising=False)
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    error = refusal("wasm", b"")
    assert error.code == "unsupported" and "pip install '.[analyze]'" in error.hint


def test_the_core_imports_none_of_the_extra():
    code = (
        "import sys, chrome_agent.frontends.cli, chrome_agent.analysis.worker, chrome_agent.analysis.bodies;"
        "import chrome_agent.features.network.decoding, chrome_agent.features.vectors.runner;"
        "from chrome_agent.commands.base.declaration import commands; commands(); print(*sys.modules)"
    )
    loaded = set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout.split()
    )
    extra = "ast_grep_py brotli cbor2 dns filetype genson h11 hpack hyperframe jsbeautifier msgpack google.protobuf tree_sitter wasmtime zstandard"
    assert "chrome_agent.commands.analyze" in loaded and not loaded & set(extra.split())


def test_mcp_offers_it_with_the_debug_tools():
    assert {group for group, names in tools.tool_groups().items() if "analyze" in names} == {"debug", "all"}
    assert "analyze" not in tools.DEFAULT_TOOLS


@pytest.mark.slow
@pytest.mark.no_browser
def test_twenty_megabytes_of_stdin_through_the_daemon(home):
    data = os.urandom(20 << 20)
    done = subprocess.run(
        [EXECUTABLE, "analyze", "bytes", "-", "--json"], input=data, env=home.env, capture_output=True
    )
    assert json.loads(done.stdout)["result"]["size"] == len(data)
