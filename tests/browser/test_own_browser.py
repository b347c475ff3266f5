"""Every test names the folder or the processes to look at, so no browser but its own can be found."""

import asyncio
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from chrome_agent.browser import discover, processes
from chrome_agent.browser.attach import attach, try_connect
from chrome_agent.browser.installations import user_data_folders
from chrome_agent.engine.hooks import user_browser
from chrome_agent.errors import Failure
from chrome_agent.store import files
from tests.support.agent import eventually
from tests.support.browsers import record, users_chrome
from tests.support.paths import SAMPLES

# Keeps any real keyring out of reach.
NO_KEYRING = {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "XDG_CURRENT_DESKTOP": "", "DESKTOP_SESSION": ""}


@pytest.fixture(scope="module")
def users_home(tmp_path_factory):
    """A home folder whose Chromium was last used with a second profile, and has three cookies in it."""
    home = tmp_path_factory.mktemp("user")
    folder = home / ".config/chromium"
    cookies = [
        {"name": "login", "value": "s3same", "httpOnly": True, "expires": 2e9},
        {"name": "visit", "value": "today"},
        {"name": "locked", "value": "x", "url": "http://localhost/", "expires": 2e9},
    ]

    async def log_in(endpoint):
        connection = await try_connect(endpoint)
        await connection.root.send(
            "Storage.setCookies", cookies=[{"url": "http://127.0.0.1/", **each} for each in cookies]
        )
        await asyncio.wait([connection.root.send("Browser.close")])
        connection.close()

    with users_chrome(folder, "--profile-directory=Profile 2") as (process, endpoint):
        asyncio.run(log_in(endpoint))
        eventually(lambda: not processes.is_alive(process), 60)
    with closing(sqlite3.connect(next(folder.glob("Profile 2/**/Cookies")))) as database, database:
        database.execute("update cookies set encrypted_value = ? where name = 'locked'", [b"v11" + bytes(48)])
    return home


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_cookies_are_copied_once_and_the_profile_is_untouched(home, site, users_home):
    env = {
        "XDG_CONFIG_HOME": str(users_home / ".config"),
        "HOME": str(users_home),
        "CHROME_CONFIG_HOME": "",
        "CHROME_AGENT_USER_DATA": "",
        **NO_KEYRING,
    }
    profile = users_home / ".config/chromium/Profile 2"
    before = contents(profile)

    def visit():
        reply = home.json("--copy-cookies", "goto", f"{site.origin}/account?body=x", env=env)
        assert reply["ok"], reply
        sent = [each for each in site.seen if each["path"].startswith("/account")][-1]
        return reply, set(sent["headers"]["Cookie"].split("; "))

    reply, sent = visit()
    assert sent == {"login=s3same", "visit=today"} and "s3same" not in json.dumps(reply)
    kept = home.json("cdp", "Storage.getCookies", "--scope", "browser")["result"]["cookies"]
    assert {each["name"]: each["session"] for each in kept} == {"login": False, "visit": True}
    assert reply["notes"][0].endswith("Profile 2: 2.") and reply["warnings"][0].endswith(": 1.")
    assert (
        home.json("eval", "document.cookie = 'visit=renewed;path=/'; document.cookie")["result"]
        == "visit=renewed"
    )
    env["CHROME_AGENT_RESIDENT"] = "0"
    assert visit()[1] == {"login=s3same", "visit=renewed"}
    assert contents(profile) == before
    assert not list(home.path.glob("profiles/*/cookies-*"))
    assert not [each for each in home.processes() if "cookies-" in " ".join(each.cmdline())]


def test_profiles_that_cannot_be_copied(home, users_home, tmp_path):
    def copy(*flags):
        return home.json(
            "--copy-cookies",
            *flags,
            "tabs",
            env={"CHROME_AGENT_USER_DATA": str(tmp_path / "own"), **NO_KEYRING},
        )

    assert copy()["code"] == "not_found"
    assert copy("--connect", "auto")["code"] == "bad_request"
    (tmp_path / "own").mkdir()
    file = tmp_path / "own/Cookies"
    file.write_text("not a database, though long enough to pass for the header of one")
    assert copy()["code"] == "io"
    shutil.copy(next(users_home.glob(".config/chromium/Profile 2/**/Cookies")), file)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("delete from cookies where name != 'locked'")
    assert copy()["code"] == "unsupported"


def test_connect_auto_finds_a_running_browser_or_explains(home, site, tmp_path):
    env = {"CHROME_AGENT_USER_DATA": str(tmp_path / "own")}
    missing = home.json("--connect", "auto", "tabs", env=env)
    assert missing["code"] == "browser_unavailable" and "--remote-debugging-port" in missing["hint"]
    with users_chrome(tmp_path / "own") as (process, endpoint):
        assert home.json(
            "--connect", "auto", "goto", site.origin + site.page("<title>Ours</title>"), env=env
        )["ok"]
        assert record(home)["endpoint"] == endpoint
        assert {tab["title"] for tab in home.json("tabs")["tabs"]} == {"about:blank", "Ours"}
        home.cli("close")
        assert processes.is_alive(process)


@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_an_address_that_fails_is_named_without_its_credentials(site, scheme):
    place = site.origin.removeprefix("http://")
    with pytest.raises(Failure, match=place) as raised:
        asyncio.run(attach(f"{scheme}://ada:s3same@{place}/?token=s3same"))
    assert raised.value.code == "browser_unavailable" and "s3same" not in raised.value.error


def test_a_port_that_is_too_large_does_not_wrap_round(site):
    with pytest.raises(Failure, match="out of range"):
        asyncio.run(attach(str(urlsplit(site.origin).port + 65536)))


@pytest.mark.slow
@pytest.mark.browser
def test_choosing_among_processes(tmp_path):
    ours = tmp_path / "profiles/default/chrome"
    with (
        users_chrome(tmp_path / "a b") as (one, first),
        users_chrome(tmp_path / "c") as (two, second),
        users_chrome(ours) as (launched, _),
    ):
        both = [*processes.process_tree(one), *processes.process_tree(two)]
        assert (
            discover.choose_endpoint(
                [], [*processes.process_tree(one), launched, psutil.Process(os.getpid())], None, None
            )
            == first
        )
        assert discover.choose_endpoint([], [launched], None, None) is None
        with pytest.raises(Failure, match=str(urlsplit(second).port)) as raised:
            discover.choose_endpoint([], both, None, None)
        assert raised.value.code == "ambiguous"
        assert discover.choose_endpoint([tmp_path / "c"], both, None, None) == second
        assert discover.choose_endpoint([tmp_path / "c"], both, None, first) == first
        assert discover.choose_endpoint([], both, f"http://127.0.0.1:{urlsplit(second).port}", None) == second
        # The file of a browser that crashed, whose port another has now.
        (tmp_path / "DevToolsActivePort").write_text(f"{urlsplit(first).port}\n/devtools/browser/gone")
        assert discover.choose_endpoint([tmp_path], [], None, None) is None


@pytest.mark.parametrize(
    ("platform", "env", "first"),
    [
        ("linux", {"HOME": "/h"}, "/h/.config/google-chrome"),
        ("linux", {"HOME": "/h", "XDG_CONFIG_HOME": "/x"}, "/x/google-chrome"),
        ("darwin", {"HOME": "/h"}, "/h/Library/Application Support/Google/Chrome"),
        ("win32", {"LOCALAPPDATA": "/l"}, "/l/Google/Chrome/User Data"),
    ],
)
def test_where_profiles_are_kept(platform, env, first):
    assert user_data_folders(platform, env)[0].folder == Path(first)


def test_the_stored_mark_of_version_1():
    sample = SAMPLES / "copied-v1.json"
    assert files.load(sample, user_browser.CookieCopyMark, user_browser.VERSION).endpoint.startswith("ws://")
