"""The debug log on stderr, and the log file."""

import asyncio
import os
import re
import stat

import pytest

from chrome_agent.commands.base.context import Client
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.store import log_file


def test_a_verb_logs_its_steps_and_traffic_without_secrets(home, site):
    assert (
        home.cli("goto", site.origin + site.page("<input id=i type=password><button>Go</button>")).stderr
        == ""
    )
    steps = home.cli("--debug", "click", "--selector", "button").stderr
    for step in ("prepare", "arm", "dispatch", "settle", "read the page"):
        assert re.search(rf" {step}: \d+\.\d ms", steps)
    assert "verdict: no_effect" in steps and "cdp" not in steps
    for verb, method in (("fill", "Input.insertText"), ("type", "Input.dispatchKeyEvent")):
        traffic = home.cli(verb, "--selector", "#i", 'qz"vex', env={"CHROME_AGENT_LOG": "cdp"}).stderr
        assert method in traffic and not re.search(r'vex|"[qQ]"|KeyQ|KeyCode":\d', traffic)
    assert home.cli("text").stderr == ""
    if os.path.isdir("/proc"):
        helpers = [
            each for each in home.processes() if re.search("daemon|watchdog", " ".join(each.cmdline()[1:4]))
        ]
        assert [os.readlink(f"/proc/{each.pid}/fd/2") for each in helpers] == [
            str(home.path / "debug.log")
        ] * 2


def test_an_internal_error_names_the_file_with_its_traceback(monkeypatch):
    async def broken(*_):
        raise KeyError("hunter" + "22")

    engine = Engine()
    engine.secrets.add(["hunter22"])
    monkeypatch.setattr(engine, "_execute", broken)
    reply = asyncio.run(engine.run({"cmd": "logs"}, Client("test")))
    assert reply["code"] == "internal" and str(log_file.path()) in reply["hint"]
    logged = log_file.path().read_text()
    assert "in broken" in logged and "KeyError: '<redacted>'" in logged and "hunter22" not in logged


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_the_file_is_private_and_bounded():
    with log_file.opened() as held_by_a_helper:
        for _ in range(5):
            held_by_a_helper.write(b"x" * log_file.MAX_BYTES)
            with log_file.opened() as file:
                file.write(b"new\n")
        held_by_a_helper.write(b"still here\n")
    files = sorted(log_file.path().parent.glob("debug.log*"))
    assert [(path.stat().st_size, stat.S_IMODE(path.stat().st_mode)) for path in files] == [
        (15, 0o600),
        (log_file.MAX_BYTES, 0o600),
    ]
