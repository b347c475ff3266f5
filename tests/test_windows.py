"""The package on Windows' Python under Wine, attached to this machine's Chromium."""

import json
import socket
import subprocess

import pytest

from tests.support.browsers import users_chrome
from tests.support.wine import windows_path, windows_python

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.timeout(900)]

PAGE = """<title>One</title><input aria-label=Name><input id=f type=file onchange="files[0].text().then(text => document.title = text)">
<button onclick="fetch('/?body=Saved').then(r => r.text()).then(text => textContent = text)">Save</button><a id=get href=/?body=tea download=t.txt>Get</a>"""
REPLACE_WHILE_OPEN = """
import sys, threading
from pathlib import Path
from chrome_agent.store import files
path = Path(sys.argv[1])
files.write_private(path, b"old")
reader = open(path, "rb")
threading.Timer(0.3, reader.close).start()
files.write_private(path, b"new")
print(path.read_text())
"""


@pytest.fixture(scope="module")
def wine():
    command, env = windows_python()
    subprocess.run(["wineboot"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    yield command, env
    subprocess.run(["wineserver", "--kill"], env=env)


@pytest.fixture
def python(wine, tmp_path):
    def run(*arguments, input="", **more):
        env = wine[1] | {"CHROME_AGENT_HOME": windows_path(tmp_path / "home")} | more
        # Python under Wine takes only pipes as its streams, and Wine's own processes keep those open after it ends.
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(
            [*wine[0], *arguments], **pipes, stderr=subprocess.STDOUT, env=env, cwd=tmp_path, text=True
        ) as process:
            process.stdin.write(input)
            process.stdin.close()
            return "".join(process.stdout.readline() for _ in input.splitlines() or [""])

    return run


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with users_chrome(tmp_path_factory.mktemp("linux")) as (_, endpoint):
        yield endpoint


def test_a_pipe_does_a_whole_task(python, endpoint, site, tmp_path):
    (tmp_path / "note é.txt").write_text("From Windows")
    first, second = site.origin + site.page(PAGE), site.origin + site.page("<title>Two</title>Two")
    requests = [
        {"cmd": "goto", "url": first},
        {"cmd": "fill", "name": "Name", "role": "textbox", "value": "Åse"},
        {"cmd": "click", "name": "Save"},
        {"cmd": "upload", "selector": "#f", "files": "note é.txt"},
        {"cmd": "wait", "js": "document.title === 'From Windows'"},
        {"cmd": "download", "selector": "#get", "out": "got.txt"},
        {"cmd": "checkpoint", "action": "save"},
        {"cmd": "screenshot"},
        {"cmd": "goto", "url": second},
        # Within one document these commit sooner than the clock ticks.
        {"cmd": "goto", "url": second + "#part"},
        *[{"cmd": "back"}, {"cmd": "forward"}] * 10,
        {"cmd": "close", "purge": True},
    ]
    output = python(
        "-m",
        "chrome_agent",
        "--connect",
        endpoint,
        "pipe",
        input="".join(json.dumps(each) + "\n" for each in requests),
    )
    for request, line in zip(requests, output.splitlines(), strict=True):
        reply = json.loads(line)
        assert reply["ok"] and reply.get("next", "proceed") == "proceed", (request, reply)
    assert (tmp_path / "got.txt").read_text() == "tea" and not (tmp_path / "home/profiles/default").exists()


def test_verbs_share_a_daemon_that_wants_its_key(python, endpoint, site, tmp_path):
    def verb(*words):
        return json.loads(python("-m", "chrome_agent", "--json", *words))

    def holder():
        return json.loads((tmp_path / "home/profiles/default/pages/default/lease.json").read_text())["pid"]

    assert verb("--connect", endpoint, "goto", site.origin + site.page(PAGE))["ok"]
    daemon, address = holder(), (tmp_path / "home/run/default.sock").read_bytes()
    with socket.create_connection(("127.0.0.1", int.from_bytes(address[:2], "big"))) as keyless:
        keyless.sendall(bytes(32))
        assert keyless.recv(32) == b""
    assert verb("click", "--name", "Save")["next"] == "proceed" and holder() == daemon
    assert "deleted" in verb("close", "--purge")["message"]


def test_a_file_is_replaced_once_its_reader_lets_go(python, tmp_path):
    (tmp_path / "replace.py").write_text(REPLACE_WHILE_OPEN)
    assert python("replace.py", windows_path(tmp_path / "state.json")).strip() == "new"
