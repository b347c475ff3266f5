"""Nothing is left running: the watchdog, close --idle and close --orphans."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from chrome_agent.browser import processes
from chrome_agent.browser.profile import Profile
from chrome_agent.store.locks import locked
from chrome_agent.supervisor import idle_sweep
from tests.support.agent import Home, eventually
from tests.support.browsers import ALONE, browser, record


def watchdogs(home):
    return [each for each in home.processes() if "idle_watchdog.py" in " ".join(each.cmdline())]


def age(home, pattern, minutes):
    """As if it had last been used so long ago."""
    then = time.time() - minutes * 60
    for path in home.path.glob(f"profiles/{pattern}"):
        os.utime(path, (then, then))


@pytest.mark.slow
def test_an_idle_browser_ends_after_its_caller_was_killed_and_comes_back_with_its_flags(home, site):
    pipe = home.pipe(site, "--chrome-arg", "--user-agent=Probe")
    pipe.goto(url=f"{site.origin}/?body=x&header=Set-Cookie:kept=1;Max-Age=900")
    pipe.write("goto", url=f"{site.origin}/?hold=killed")
    eventually(lambda: any("hold=killed" in each["path"] for each in site.seen))
    pipe.process.kill()
    # Only now, so that a slow start is not taken for idleness. This command itself may be cut off.
    home.cli("tabs", "--idle-minutes", "0.001", env=ALONE)
    eventually(lambda: not home.processes(), 60)
    reply = home.json("text")
    assert reply["code"] == "browser_unavailable" and "idle" in reply["error"]
    again = home.pipe(site, "--idle-minutes", "0")
    again.open("Back")
    assert again.js("[document.cookie, navigator.userAgent]") == ["kept=1", "Probe"]


def test_an_idle_page_closes_while_a_running_command_keeps_the_browser(home, site):
    home.cli("goto", site.origin + site.page("Left"), "--page", "left", env=ALONE)
    pipe = home.pipe(site)
    pipe.write("goto", url=f"{site.origin}/?hold=slow&body=Late", timeout=120)
    eventually(lambda: any("hold=slow" in each["path"] for each in site.seen))
    age(home, "default/pages/left/lease.json", 20)
    age(home, "default/used", 20)
    (home.path / "config.toml").write_text("idle_minutes = 10")

    def pages():
        return [page["name"] for each in home.json("status")["browsers"] for page in each["pages"]]

    eventually(lambda: pages() == ["default"], 60)
    assert home.json("text", "--page", "left", env=ALONE)["code"] == "not_found"
    site.release("slow")
    assert pipe.receive()["ok"] and pipe.text()["text"] == "Late"


def test_a_killed_watchdog_is_replaced_and_a_deleted_state_folder_ends_everything(home):
    home.cli("eval", "1", env=ALONE)
    (first,) = watchdogs(home)
    first.kill()
    eventually(lambda: not processes.is_alive(first))
    home.cli("eval", "1", env=ALONE)
    home.cli("eval", "1", env=ALONE)
    eventually(lambda: len(watchdogs(home)) == 1)
    shutil.rmtree(home.path, ignore_errors=True)
    eventually(lambda: not home.processes(), 60)


@pytest.mark.slow
def test_close_idle_spares_what_is_in_use_and_what_is_attached(home, site, tmp_path):
    for name, page in (("old", "a"), ("fresh", "stale"), ("fresh", "b")):
        assert home.json("eval", "1", "--browser", name, "--page", page, env=ALONE)["ok"]
    guest = Home(tmp_path / "guest")
    assert guest.json("eval", "1", "--connect", record(home, "fresh")["endpoint"], env=ALONE)["ok"]
    assert guest.json("close", "--idle", "0", "--orphans")["closed"] == []
    old = browser(home, "old")
    for pattern in ("old/used", "old/pages/*/lease.json", "fresh/pages/stale/lease.json"):
        age(home, pattern, 20)
    assert home.json("close", "--idle", "25")["closed"] == []
    reply = home.json("close", "--idle", "15")
    assert (reply["closed"], reply["closed_pages"]) == (["old"], ["fresh/stale"])
    assert not processes.is_alive(old) and processes.is_alive(browser(home, "fresh"))
    assert home.json("close", "--idle", "1", "--purge")["code"] == "bad_request"


@pytest.mark.slow
def test_close_orphans_ends_only_unclaimed_browsers_of_its_own_folder(home, agent):
    agent.open("Another folder's")
    for name in ("lost", "kept"):
        home.cli("eval", "1", "--browser", name, env=ALONE)
    lost = browser(home, "lost")
    (home.path / "profiles/lost/browser.json").unlink()
    assert home.json("close", "--orphans")["closed"] == ["lost"]
    assert not processes.is_alive(lost) and processes.is_alive(browser(home, "kept"))
    assert agent.text()["text"] == "Another folder's"
    assert home.json("close", "--orphans")["closed"] == []


@pytest.mark.slow
def test_a_browser_that_does_not_answer_is_not_taken_for_a_stopped_one(home):
    home.cli("eval", "1", env=ALONE)
    hung = browser(home)
    hung.suspend()
    (listed,) = home.json("browsers")["browsers"]
    assert listed["running"] and "does not answer" in listed["problem"]
    assert home.json("close", "--idle", "10")["closed"] == [] and processes.is_alive(hung)
    assert home.json("close")["message"].startswith("Closed") and not processes.is_alive(hung)


def test_a_sweep_that_waited_does_not_bring_back_a_deleted_profile():
    async def scenario():
        profile = Profile("brief")
        async with locked(profile.launch_lock):
            waiting = asyncio.create_task(idle_sweep.sweep(profile, 60))
            await asyncio.sleep(0)
            profile.delete()
        await waiting

    asyncio.run(scenario())
    assert Profile.names() == []


def test_a_reused_pid_is_not_signalled(home):
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    try:
        folder = home.path / "profiles/default"
        (folder / "chrome").mkdir(parents=True)
        stale = {"version": 1, "endpoint": "none", "launched": True, "pid": bystander.pid}
        for flags in (["--orphans"], ["--idle", "0"], []):
            (folder / "browser.json").write_text(json.dumps(stale))
            assert home.json("close", *flags)["ok"]
        assert bystander.poll() is None
    finally:
        bystander.communicate(b"\n")
