"""show and hide, on a display of the test's own."""

import subprocess

import pytest

from chrome_agent.browser.installations import find_browser
from tests.support.agent import eventually

STATE = "[document.cookie, localStorage.a, sessionStorage.b, navigator.userAgent.includes('Headless')]"


def windows(display):
    return subprocess.run(
        ["xwininfo", "-display", display, "-root", "-tree"], capture_output=True, text=True
    ).stdout


def test_show_and_hide_keep_the_pages_and_the_logins(display, home, site):
    pipe = home.pipe(site, "--browser", "shop", "--ephemeral", env={"DISPLAY": display})
    first = pipe.open("<button>One</button>")["url"]
    second = pipe.goto(url=f"{site.other}/?body=Two&header=Set-Cookie:hidden=1;HttpOnly", page="two")["url"]
    pipe.js("document.cookie = 'brief=1'; localStorage.a = 'local'; sessionStorage.b = 'session'")
    uid = pipe.uid("button", "One")

    pipe.emulate(action="device", width=412, height=915, page="two")
    pipe.pause()
    shown = pipe.show()
    pipe.resume()
    assert shown["pages"] == [{"name": "default", "url": first}, {"name": "two", "url": second}]
    assert pipe.js(STATE) == ["brief=1", "local", "session", False]
    eventually(lambda: "shop - chrome-agent" in windows(display))
    pipe.refused("click", "stale", uid=uid)
    assert "already" in pipe.show()["message"]

    pipe.js("document.cookie = 'brief=person'")
    theirs = site.origin + site.page("Opened by a person")
    pipe.cdp(method="Target.createTarget", params={"url": theirs}, scope="browser")
    eventually(lambda: theirs in [tab["url"] for tab in pipe.tabs()["tabs"]])
    assert [page["name"] for page in pipe.hide()["pages"]] == ["default", "two", "tab-1"]
    assert pipe.js(STATE) == ["brief=person", "local", "session", True]
    assert len(pipe.tabs()["tabs"]) == 3
    assert pipe.js("screen.width", page="two") == 412
    pipe.goto(url=f"{site.other}/after-hide", page="two")
    assert [each["headers"]["Cookie"] for each in site.seen if each["path"] == "/after-hide"] == ["hidden=1"]
    assert "shop" not in windows(display)


@pytest.mark.slow
def test_a_device_and_a_disguise_outlast_the_restart(display, home, site):
    url = site.origin + site.page("<script>atLoad = [screen.width === 412, navigator.webdriver]</script>")
    home.cli("goto", url, "--page", "hidden", "--stealth")
    pipe = home.pipe(site, env={"DISPLAY": display})
    for page in ("phone", "blank"):
        pipe.emulate(action="device", width=412, height=915, page=page)
    pipe.goto(url=url, page="phone")
    assert [page["name"] for page in pipe.show()["pages"]] == ["hidden", "phone"]
    pipe.goto(url=url, page="blank")
    found = [pipe.js("atLoad", page=page) for page in ("hidden", "phone", "blank")]
    assert found == [[False, False], [True, True], [True, True]]


@pytest.mark.slow
def test_a_window_that_cannot_open_costs_no_login(home, site, tmp_path):
    url = f"{site.origin}/?body=Here"
    home.cli("goto", url)
    home.cli("eval", "document.cookie = 'brief=1'")
    assert home.json("show", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})["code"] == "unsupported"
    picky = tmp_path / "chrome"
    picky.write_text(
        f'#!/bin/sh\ncase "$*" in *--headless*) exec {find_browser()} "$@";; esac\necho Missing X server >&2; exit 1\n'
    )
    picky.chmod(0o755)
    reply = home.json("show", env={"DISPLAY": "unused", "CHROME_AGENT_CHROME": str(picky)})
    assert reply["code"] == "browser_unavailable" and "Missing X server" in reply["error"]
    assert home.json("eval", "[location.href, document.cookie]")["result"] == [url, "brief=1"]

    home.pipe(site, "--page", "held").open("In use")
    assert home.json("show", env={"DISPLAY": "unused", "CHROME_AGENT_CHROME": str(picky)})["code"] == "busy"


@pytest.mark.slow
def test_neither_a_window_nor_an_idle_end_loosens_the_policy(display, home, site):
    url = site.origin + site.page("<img src=$OTHER/fenced>")
    assert home.json("goto", url, "--allow-origin", site.origin, "--ephemeral")["ok"]
    assert home.json("show", env={"DISPLAY": display})["pages"] == [{"name": "default", "url": url}]
    assert home.json("goto", site.other)["code"] == "denied"
    assert eventually(lambda: home.json("close", "--idle", "0")["closed"]) == ["default"]
    assert not (home.path / "profiles/default/chrome").exists()
    assert home.json("browsers", "prune", "--yes")["pruned"] == []
    assert home.json("goto", site.other)["code"] == "denied"
    assert not any(each["path"] == "/fenced" for each in site.seen)
