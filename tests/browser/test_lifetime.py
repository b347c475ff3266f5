"""Finding, launching, sharing and ending the browser."""

import signal
from pathlib import Path

import pytest

from chrome_agent.browser import processes
from chrome_agent.browser.launch import LaunchOptions, command_line
from tests.support.agent import Home, eventually
from tests.support.browsers import ALONE, browser, record
from tests.support.site import Site, self_signed


@pytest.fixture(scope="module")
def running(module_home):
    """A home with its browser up, for tests that each keep to a page of their own."""
    module_home.cli("tabs")
    return module_home


def test_uids_hold_across_processes(running, site):
    url, page = site.page("<button onclick='this.textContent = `Hit`'>Aim</button>"), ("--page", "uids")
    first = running.pipe(site, *page)
    first.goto(url=site.origin + url)
    old = first.uid("button", "Aim")
    first.goto(url=site.other + url)
    new = first.uid("button", "Aim")
    first.close()
    assert running.json("click", old, *page, env=ALONE)["code"] == "stale"
    reply = running.json("click", new, *page, env=ALONE)
    assert '"Hit"' in reply["delta"] and "watch" not in reply


def test_a_page_has_one_owner(running, site):
    page = ("--page", "owned")
    running.cli("goto", site.origin + site.page("Shared"), *page)
    pipe = running.pipe(site, *page)
    assert pipe.text()["text"] == "Shared"
    busy = running.json("text", "--timeout", "0.3", *page)
    assert (busy["code"], busy["holder"]["pid"]) == ("busy", pipe.process.pid)
    assert running.json("text", "--page", "other")["ok"]
    pipe.process.kill()
    pipe.process.wait()
    assert running.json("text", *page)["text"] == "Shared"


def test_a_suspended_pipe_is_named_by_those_that_it_holds_up(running, site):
    url, pipe = site.origin + site.page("Loaded"), running.pipe(site, "--page", "suspended")
    pipe.goto(url=url)
    pipe.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: processes.is_suspended(pipe.process.pid))
        assert (
            "suspended, is resumed"
            in running.json("text", "--page", "suspended", "--timeout", "0.1")["error"]
        )
        reply = running.json("goto", url, "--page", "new", "--timeout", "3")
        if record(running)["endpoint"].startswith("unix://"):
            assert reply["ok"]
        else:
            assert reply["code"] == "timeout" and f"process {pipe.process.pid} is suspended" in reply["error"]
    finally:
        pipe.process.send_signal(signal.SIGCONT)
    assert running.json("goto", url, "--page", "new")["ok"]


def test_the_viewport_outlasts_the_first_tab(home, site):
    agent = home.pipe(site)
    agent.open("")
    agent.open("", page="second")
    agent.tabs(action="close", tab="default")
    agent.open("", page="third")
    assert agent.js("[innerWidth, innerHeight]", page="third") == [1280, 800]


def test_launch_flags_are_fixed_for_a_browsers_life(home, site):
    flags = ("--proxy-server", site.origin, "--chrome-arg", "--user-agent=Probe")
    assert home.json("goto", "http://shop.test/?body=Proxied", *flags)["ok"]
    assert home.json("text")["text"] == "Proxied"
    assert home.json("eval", "[navigator.userAgent, innerWidth, innerHeight]")["result"] == [
        "Probe",
        1280,
        800,
    ]
    for flags in (["--chrome-arg", "--user-agent=Other"], ["--proxy-server", "127.0.0.1:1"]):
        assert home.json("eval", "1", *flags)["code"] == "bad_request"
    elsewhere = f"--user-data-dir={home.path}/elsewhere"
    assert home.json("eval", "1", "--browser", "new", "--chrome-arg", elsewhere)["code"] == "bad_request"


def test_close_and_purge(home, site):
    home.cli("goto", f"{site.origin}/?body=x&header=Set-Cookie:kept=1;Max-Age=900")
    home.cli("close")
    eventually(lambda: not home.processes())
    home.cli("goto", f"{site.origin}/?body=x")
    assert home.json("eval", "document.cookie")["result"] == "kept=1"
    sockets = (home.path / "profiles/default/chrome/SingletonSocket").readlink().parent
    killed = browser(home)
    killed.kill()
    eventually(lambda: not processes.is_alive(killed))
    home.cli("close", "--purge")
    assert not sockets.exists()
    assert not (home.path / "profiles" / "default").exists()


def test_an_attached_browser_is_left_running(home, site, tmp_path):
    home.use_port()
    home.cli("goto", site.origin + site.page("<title>Theirs</title>"))
    guest = Home(tmp_path / "guest")
    try:
        address = "http://" + record(home)["endpoint"].split("/")[2]
        assert guest.json("goto", site.origin + site.page("<title>Ours</title>"), "--connect", address)["ok"]
        assert {tab["title"] for tab in guest.json("tabs")["tabs"]} == {"Theirs", "Ours"}
        (theirs,) = [tab["id"] for tab in guest.json("tabs")["tabs"] if "page" not in tab]
        guest.cli("tabs", "adopt", theirs, "--page", "borrowed")
        assert guest.json("eval", "document.title", "--page", "borrowed")["result"] == "Theirs"
    finally:
        guest.close()
    assert processes.is_alive(browser(home)) and home.json("eval", "document.title")["result"] == "Theirs"


@pytest.mark.no_browser
def test_a_failed_launch_quotes_the_browser(home, tmp_path):
    fake = tmp_path / "chrome"
    fake.write_text("#!/bin/sh\necho 'error while loading shared libraries: libnss3.so' >&2\nexit 127\n")
    fake.chmod(0o755)
    reply = home.json("inspect", env={"CHROME_AGENT_CHROME": str(fake)})
    assert (
        reply["code"] == "browser_unavailable"
        and "libnss3.so" in reply["error"]
        and "Install" in reply["hint"]
    )
    assert (
        home.json("inspect", env={"CHROME_AGENT_CHROME": str(tmp_path / "none")})["code"]
        == "browser_unavailable"
    )


def test_the_sandbox_is_off_only_for_root():
    assert [
        "--no-sandbox" in command_line("chrome", Path("p"), LaunchOptions(), root=root)
        for root in (True, False)
    ] == [True, False]


def test_untrusted_certificates(agent, tmp_path):
    secure = Site(self_signed(tmp_path))
    trusting = agent.home.pipe(secure, "--ignore-https-errors", "--page", "trusting")
    try:
        assert (
            "--ignore-https-errors" in agent.refused("goto", "navigation_failed", url=secure.origin)["hint"]
        )
        assert trusting.open("<title>Secure</title>")["title"] == "Secure"
        trusting.tabs(action="close")
    finally:
        trusting.close()
        secure.close()
