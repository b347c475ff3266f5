"""--private: a browser with no debugging port, shared through its relay."""

import json
import shutil
import signal
import stat
from pathlib import Path

import pytest

from chrome_agent.browser import processes
from chrome_agent.browser.installations import find_browser
from tests.support.agent import eventually
from tests.support.browsers import ALONE, browser, record

PORT = {"CHROME_AGENT_PRIVATE": "0"}
DEFAULT = {"CHROME_AGENT_PRIVATE": ""}


def relay(home):
    (found,) = [each for each in home.processes() if "chrome_agent.browser.private_relay" in each.cmdline()]
    return found


def test_by_default_a_browser_has_no_port_and_serves_several_callers(home, site):
    agent = home.pipe(site, env=DEFAULT)
    agent.open("<button onclick='this.textContent = `Done`'>Go</button>")
    assert agent.click(selector="button")["verdict"] == "changed"
    family = [*processes.process_tree(browser(home)), relay(home)]
    assert [
        link for each in family for link in processes.tcp_connections(each) if link.status == "LISTEN"
    ] == []
    socket = Path(record(home)["endpoint"].removeprefix("unix://"))
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600

    # A caller that is suspended neither holds up another's new tab, nor loses its own page.
    agent.process.send_signal(signal.SIGSTOP)
    try:
        assert home.json("goto", site.origin + site.page("Other"), "--page", "new", env=ALONE)["ok"]
    finally:
        agent.process.send_signal(signal.SIGCONT)
    assert agent.text()["text"] == "Done" and agent.status()["browsers"][0]["private"]
    agent.send("close")
    eventually(lambda: not any(map(processes.is_alive, family)))
    assert not socket.exists()


@pytest.mark.slow
def test_a_killed_caller_leaves_nothing_set_up(home, site):
    first = home.pipe(site, "--private")
    first.open("First")
    first.process.kill()
    second = home.pipe(site)
    second.open("Second", page="new")
    assert second.text(page="new")["text"] == "Second" and second.text()["text"] == "First"


@pytest.mark.slow
def test_large_messages_and_ones_that_imitate_a_session_id_arrive_whole(home, site):
    agent = home.pipe(site, "--private")
    agent.open("")
    text = "\0é" * 500_000 + ',"sessionId":"AB"}'
    assert agent.js(f"{json.dumps(text)}.length") == len(text)
    assert agent.js(f"{json.dumps(text[-2000:])}") == text[-2000:]
    assert agent.js("({a: 1, sessionId: 'AB'})") == {"a": 1, "sessionId": "AB"}


@pytest.mark.slow
@pytest.mark.parametrize("victim", [browser, relay])
def test_the_browser_and_its_relay_end_together_and_come_back_private(home, victim):
    assert home.json("eval", "1", "--private", env=ALONE | PORT)["ok"]
    both = [browser(home), relay(home)]
    victim(home).kill()
    eventually(lambda: not any(map(processes.is_alive, both)))
    assert home.json("eval", "1", env=ALONE | PORT)["code"] == "browser_unavailable"
    assert home.json("goto", "about:blank", env=ALONE | PORT)["ok"]
    assert record(home)["endpoint"].startswith("unix://")


@pytest.mark.slow
def test_a_lost_record_is_recovered_and_a_deleted_profile_ends_the_browser(home):
    home.path.mkdir()
    (home.path / "config.toml").write_text("private = true")
    assert home.json("eval", "window.kept = 7", env=ALONE)["ok"]
    both = [browser(home), relay(home)]
    (home.path / "profiles/default/browser.json").unlink()
    assert home.json("eval", "kept", env=ALONE)["result"] == 7
    shutil.rmtree(home.path / "profiles", ignore_errors=True)
    eventually(lambda: not any(map(processes.is_alive, both)))


@pytest.mark.slow
def test_private_is_refused_where_it_would_not_hold(home):
    port = home.json("eval", "1", "--private", "--chrome-arg", "--remote-debugging-port=0", env=ALONE)
    assert port["code"] == "bad_request" and "no debugging port" in port["error"]
    assert home.json("eval", "1", env=ALONE | PORT)["ok"]
    assert "different --private" in home.json("eval", "1", "--private", env=ALONE)["error"]
    attached = home.json("eval", "1", "--private", "--connect", record(home)["endpoint"], env=ALONE)
    assert attached["code"] == "bad_request"


@pytest.mark.slow
def test_a_caller_who_names_a_port_gets_it_even_after_a_private_run(home):
    assert home.json("eval", "1", env=ALONE | DEFAULT)["ok"]
    both = [browser(home), relay(home)]
    both[0].kill()
    eventually(lambda: not any(map(processes.is_alive, both)))
    assert home.json("goto", "about:blank", "--chrome-arg", "--remote-debugging-port=0", env=ALONE | DEFAULT)[
        "ok"
    ]
    assert record(home)["endpoint"].startswith("ws://")


@pytest.mark.slow
def test_a_wrapper_that_drops_the_pipe_gets_a_port_unless_privacy_was_asked_for(home, tmp_path):
    (wrapper := tmp_path / "wrapper").write_text(f'#!/bin/sh\nexec "{find_browser()}" "$@" 3<&- 4<&-\n')
    wrapper.chmod(0o755)
    env = ALONE | DEFAULT | {"CHROME_AGENT_CHROME": str(wrapper)}
    assert home.json("eval", "1", "--private", env=env)["code"] == "browser_unavailable"
    assert home.json("eval", "1", env=env)["ok"] and not home.json("status")["browsers"][0].get("private")


@pytest.mark.slow
def test_ctrl_z_does_not_hold_up_new_tabs_of_a_browser_with_a_port(home, site):
    agent = home.pipe(site, env=PORT, process_group=0)
    popup = site.page("Popup")
    agent.open(f"<a href='{popup}' target=_blank>Open</a>")
    agent.process.send_signal(signal.SIGTSTP)
    try:
        eventually(lambda: processes.is_suspended(agent.process.pid))
        assert home.json("goto", site.origin + popup, "--page", "new", "--timeout", "15", env=ALONE)["ok"]
    finally:
        agent.process.send_signal(signal.SIGCONT)
    agent.click(selector="a")
    assert agent.text(page="popup-1")["text"] == "Popup"
