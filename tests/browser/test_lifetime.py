"""Finding, launching, sharing and ending the browser."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from chrome_agent.browser.launch import Wanted, command_line
from tests.support.agent import Home, eventually
from tests.support.site import Site, self_signed

ALONE = {"CHROME_AGENT_RESIDENT": "0"}


def record(home, name="default"):
    return json.loads((home.path / "profiles" / name / "browser.json").read_text())


def test_commands_that_start_at_once_share_one_browser(home, site):
    with ThreadPoolExecutor(4) as pool:
        urls = [site.origin + site.page(f"Page {n}") for n in range(4)]
        done = pool.map(
            lambda n: home.json("goto", urls[n], "--page", f"p{n}", env=ALONE if n % 2 else None), range(4)
        )
        assert [reply["ok"] for reply in done] == [True] * 4
    (browser,) = home.json("status")["browsers"]
    assert sorted(page["url"] for page in browser["pages"]) == sorted(urls)


def test_it_is_found_again_without_our_records(home, site):
    home.cli("goto", site.origin + site.page("<title>Still here</title>"), env=ALONE)
    pid = record(home)["pid"]
    (home.path / "profiles/default/browser.json").unlink()
    shutil.rmtree(home.path / "profiles/default/pages")
    assert home.json("eval", "document.title", env=ALONE)["result"] == "Still here"
    assert record(home)["pid"] == pid


def test_uids_hold_across_processes(home, site):
    url = site.page("<button onclick='this.textContent = `Hit`'>Aim</button>")
    first = home.pipe(site)
    first.goto(url=site.origin + url)
    old = first.uid("button", "Aim")
    first.goto(url=site.other + url)
    new = first.uid("button", "Aim")
    first.close()
    assert home.json("click", old, env=ALONE)["code"] == "stale"
    reply = home.json("click", new, env=ALONE)
    assert '"Hit"' in reply["delta"] and "watch" not in reply


def test_a_page_has_one_owner(home, site):
    home.cli("goto", site.origin + site.page("Shared"))
    pipe = home.pipe(site)
    assert pipe.text()["text"] == "Shared"
    busy = home.json("text", "--timeout", "0.3")
    assert (busy["code"], busy["holder"]["pid"]) == ("busy", pipe.process.pid)
    assert home.json("text", "--page", "other")["ok"]
    pipe.process.kill()
    assert home.json("text")["text"] == "Shared"


def test_launch_flags_are_fixed_for_a_browsers_life(home):
    assert home.json("eval", "navigator.userAgent", "--chrome-arg", "--user-agent=Probe")["result"] == "Probe"
    assert home.json("eval", "[navigator.userAgent, innerWidth, innerHeight]")["result"] == [
        "Probe",
        1280,
        800,
    ]
    for flags in (["--chrome-arg", "--user-agent=Other"], ["--proxy-server", "127.0.0.1:1"]):
        assert home.json("eval", "1", *flags)["code"] == "bad_request"
    elsewhere = f"--user-data-dir={home.path}/elsewhere"
    assert home.json("eval", "1", "--browser", "new", "--chrome-arg", elsewhere)["code"] == "bad_request"


def test_a_proxy(home, site):
    reply = home.json("goto", "http://shop.test/?body=Proxied", "--proxy-server", site.origin)
    assert reply["ok"] and home.json("text")["text"] == "Proxied"


def test_close_and_purge(home, site):
    home.cli("goto", f"{site.origin}/?body=x&header=Set-Cookie:kept=1;Max-Age=900")
    home.cli("close")
    eventually(lambda: not home.processes())
    home.cli("goto", f"{site.origin}/?body=x")
    assert home.json("eval", "document.cookie")["result"] == "kept=1"
    home.cli("close", "--purge")
    assert not (home.path / "profiles" / "default").exists()


def test_an_attached_browser_is_left_running(home, site, tmp_path):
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
    assert (
        psutil.pid_exists(record(home)["pid"]) and home.json("eval", "document.title")["result"] == "Theirs"
    )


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
        "--no-sandbox" in command_line("chrome", Path("p"), Wanted(), root=root) for root in (True, False)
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
