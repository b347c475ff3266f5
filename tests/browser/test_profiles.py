"""Clones, ephemeral browsers, and listing and pruning profiles."""

import json
import stat

import psutil
import pytest

from chrome_agent.browser import profile
from chrome_agent.store import files
from tests.support.agent import eventually
from tests.support.paths import SAMPLES

LOG_IN = "document.cookie = 'brief=1'; document.cookie = 'lasting=2; max-age=900'; localStorage.token = 'tök'"
LOGINS = "[document.cookie.split('; ').sort(), localStorage.token]"


def listed(home):
    return {each["name"]: each for each in home.json("browsers", "list")["browsers"]}


@pytest.mark.slow
def test_a_clone_starts_logged_in_and_then_goes_its_own_way(home, site):
    work = home.pipe(site, "--browser", "work")
    work.open("Work")
    work.js(LOG_IN)
    work.js("new Promise(done => indexedDB.open('vault', 7).onsuccess = () => done(true))")
    clone = home.pipe(site, "--browser", "copy", "--clone-from", "work", "--ephemeral")
    clone.open("Copy")
    assert clone.js(LOGINS) == [["brief=1", "lasting=2"], "tök"]
    assert clone.js("indexedDB.databases()") == [{"name": "vault", "version": 7}]
    assert len(clone.tabs()["tabs"]) == 1
    assert not any(".chrome-agent" in each["path"] for each in site.seen)
    clone.js("localStorage.token = 'other'; document.cookie = 'lasting=3'")
    assert work.js(LOGINS) == [["brief=1", "lasting=2"], "tök"]
    for flags in (["--ephemeral"], ["--clone-from", "copy"]):
        assert home.json("tabs", "--browser", "work", *flags)["code"] == "bad_request"
    assert "deleted" in clone.send("close")["message"]
    assert set(listed(home)) == {"work"}

    work.send("close")
    assert home.json("tabs", "--browser", "work", "--ephemeral")["code"] == "bad_request"
    clone.open("A copy of the stopped one")
    assert clone.js(LOGINS) == [["lasting=2"], "tök"]
    assert stat.S_IMODE((home.path / "profiles/copy").stat().st_mode) == 0o700


@pytest.mark.no_browser
def test_a_clone_of_nothing_leaves_nothing(home):
    for source, code in (("nobody", "not_found"), ("new", "bad_request"), ("../x", "bad_request")):
        assert home.json("tabs", "--browser", "new", "--clone-from", source)["code"] == code
    assert not list(home.path.glob("profiles/*/chrome"))


@pytest.mark.slow
def test_an_ephemeral_profile_goes_when_its_browser_crashes(home, site):
    pipe = home.pipe(site, "--ephemeral")
    pipe.open("Brief")
    psutil.Process(listed(home)["default"]["pid"]).kill()
    eventually(lambda: not (home.path / "profiles/default").exists(), 60)
    eventually(lambda: not home.processes())


@pytest.mark.slow
def test_list_and_prune(home, site):
    for name, script in (("empty", "1"), ("cookie", "document.cookie = 'a=1; max-age=900'"), ("stored", "localStorage.a = 1")):  # fmt: skip
        pipe = home.pipe(site, "--browser", name)
        pipe.open("Page")
        pipe.js(script)
        pipe.send("close")
    home.pipe(site, "--browser", "up").open("Up")
    found = listed(home)
    assert {name: (each["running"], each["logged_in"]) for name, each in found.items()} == {
        "empty": (False, False),
        "cookie": (False, True),
        "stored": (False, True),
        "up": (True, False),
    }
    assert (
        found["up"]["pages"] == 1 and found["up"]["memory_bytes"] > 10e6 and found["empty"]["disk_bytes"] > 0
    )
    assert "up: running, up " in home.cli("browsers").stdout

    dry = home.json("browsers", "prune")
    assert (dry["pruned"], dry["dry_run"], set(listed(home))) == (["empty"], True, set(found))
    assert home.json("browsers", "prune", "--yes", "--older-than", "1")["pruned"] == []
    assert home.json("browsers", "prune", "--yes")["pruned"] == ["empty"]
    assert set(listed(home)) == {"cookie", "stored", "up"}


@pytest.mark.no_browser
def test_what_cannot_be_read_is_not_pruned(home):
    for name, path, text in (("newer", "browser.json", '{"version":99}'), ("torn", "chrome/Default/Cookies", "not a database" * 20)):  # fmt: skip
        files.write_private(home.path / "profiles" / name / path, text.encode())
    reply = home.json("browsers", "prune", "--yes")
    assert (reply["pruned"], [each["name"] for each in reply["spared"]]) == ([], ["newer", "torn"])


def test_the_released_format_opens():
    sample = SAMPLES / "life-v1.json"
    assert files.load(sample, profile.LifetimeSettings, profile.VERSION) == profile.LifetimeSettings(
        **json.loads(sample.read_text())
    )
