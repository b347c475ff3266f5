"""`emulate set`, `cookies`, `storage`, `clipboard` and `permissions`."""

import json
from typing import get_args

import pytest

from chrome_agent.features.surroundings import settings
from chrome_agent.features.surroundings.permissions import PermissionName
from chrome_agent.store import files
from tests.support.agent import eventually, verdict
from tests.support.browsers import ALONE
from tests.support.paths import SAMPLES

SEEN = """[Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.language, (1.5).toLocaleString(), new Date().getFullYear(),
matchMedia('(prefers-color-scheme: dark)').matches, matchMedia('(prefers-reduced-motion: reduce)').matches, navigator.userAgent]"""
POSITION = "new Promise(done => navigator.geolocation.getCurrentPosition(p => done(p.coords.latitude), e => done(e.message)))"
ALL = {
    "timezone": "Asia/Tokyo",
    "locale": "de_DE.UTF-8",
    "color_scheme": "dark",
    "reduced_motion": True,
    "user_agent": "Teapot/1",
    "time": "2031-03-09T08:00",
    "geolocation": [59.9, 10.7],
}
IN_TOKYO = ["Asia/Tokyo", "de-DE", "1,5", 2031, True, True, "Teapot/1"]
WORKER = "oninstall = () => skipWaiting(); onactivate = e => e.waitUntil(clients.claim()); onfetch = e => e.respondWith(fetch(e.request))"


@pytest.fixture
def page(agent):
    agent.open("<p>Here</p>")
    yield agent
    agent.emulate(action="reset")
    agent.permissions(action="reset")


def test_the_page_sees_each_setting_from_its_first_script_until_reset(page, site):
    usual = page.js(SEEN)
    reply = page.emulate(action="set", **ALL)
    assert (
        reply["observed"]["time"].startswith("2031-03-08T23:0") and reply["surroundings"]["locale"] == "de-DE"
    )
    frame = site.other + site.page(f"<script>parent.postMessage({SEEN}, '*')</script>")
    page.open(
        f"<script>atLoad = {SEEN}; position = {POSITION}; framed = new Promise(done => onmessage = e => done(e.data))</script><iframe src={frame}></iframe>"
    )
    assert page.js("Promise.all([atLoad, framed, position])") == [IN_TOKYO, IN_TOKYO, 59.9]
    headers = next(each["headers"] for each in reversed(site.seen) if frame.endswith(each["path"]))
    assert (headers["User-Agent"], headers["Accept-Language"][:5]) == ("Teapot/1", "de-DE")
    clock = "[new Date(0).getTime(), Date().includes('2031'), new Intl.DateTimeFormat().format(), new Date() instanceof Date]"
    assert page.js(clock) == [0, True, "9.3.2031", True]
    assert "surroundings" not in page.emulate(action="reset")
    assert page.js("new Date().getFullYear()") == usual[3]
    page.reload()
    assert page.js(SEEN) == usual and "denied" in page.js(POSITION)


def test_a_refused_setting_changes_nothing(page):
    page.emulate(action="set", timezone="Europe/Oslo")
    assert (
        "Mars/Base"
        in page.refused("emulate", "bad_request", action="set", timezone="Mars/Base", color_scheme="dark")[
            "error"
        ]
    )
    status = page.emulate(action="status")
    assert status["surroundings"] == {"timezone": "Europe/Oslo"}
    assert (status["observed"]["timezone"], status["observed"]["color_scheme"]) == ("Europe/Oslo", "light")
    for keys in (
        {},
        {"locale": "a b"},
        {"time": "tomorrow"},
        {"geolocation": [100, 0]},
        {"user_agent": "a\nb"},
        {"width": 3},
    ):
        page.refused("emulate", "bad_request", action="set", **keys)
    page.refused("emulate", "bad_request", action="reset", cpu=2)


@pytest.mark.slow
def test_offline_and_routes_reach_a_page_with_a_service_worker(page, site):
    script = site.file(WORKER.encode(), "text/javascript", "/offline/worker.js")
    page.goto(
        url=site.origin
        + site.page(f"<script>navigator.serviceWorker.register('{script}')</script>", "/offline/")
    )
    page.wait(js="!!navigator.serviceWorker.controller")
    ask = "fetch('/api?body=real').then(r => r.text(), () => 'failed')"
    assert page.emulate(action="set", network="offline")["observed"]["online"] is False
    assert page.js(ask) == "failed"
    assert "surroundings" not in page.emulate(action="set", network="online")
    page.route(action="answer", pattern="/api", body="mock")
    assert page.js(ask) == "mock"
    page.route(action="clear")
    assert page.js(ask) == "real"


@pytest.mark.slow
def test_a_slow_network_delays_responses_and_offline_fails_an_action(page):
    page.open("<button onclick='textContent = `Saving`; fetch(`/s`).catch(() => {})'>Save</button>")
    page.emulate(action="set", network="slow-3g", cpu=2)
    # The page's own timer must win a race against the two seconds of latency.
    assert (
        page.js(
            "Promise.race([fetch('/s').then(() => 'answer'), new Promise(done => setTimeout(done, 1000, 'timer'))])"
        )
        == "timer"
    )
    page.emulate(action="set", network="offline")
    assert verdict(page.click(selector="button"))[1] == "request_failed"
    assert "--network online" in page.refused("reload", "navigation_failed")["hint"]


@pytest.mark.slow
@pytest.mark.parametrize("env", [{}, ALONE], ids=["daemon", "alone"])
def test_settings_pass_between_engines(home, site, env):
    def seen():
        return home.json("eval", SEEN, env=env)["result"]

    url = site.origin + site.page("<p>Here</p>")
    home.cli("goto", url, env=env)
    usual = seen()
    flags = [
        f"--{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in ALL.items()
    ]
    assert "The page finds" in home.cli("emulate", "set", *flags, env=env).stdout
    home.cli("permissions", "grant", "notifications", "camera", env=env)
    home.cli("reload", env=env)
    assert seen() == IN_TOKYO
    pipe = home.pipe(site)
    assert pipe.js(f"Promise.all([{SEEN}, {POSITION}, Notification.permission])") == [
        IN_TOKYO,
        59.9,
        "granted",
    ]
    pipe.emulate(action="set", timezone="Europe/Oslo", locale="nb-NO", time="2040-06-01T00:00Z")
    pipe.reload()
    assert pipe.js(SEEN)[:4] == ["Europe/Oslo", "nb-NO", "1,5", 2040]
    pipe.goto(url=url, page="other")
    assert pipe.js(SEEN, page="other") == usual
    pipe.close()
    assert seen()[:4] == ["Europe/Oslo", "nb-NO", "1,5", 2040]
    pipe = home.pipe(site)
    pipe.emulate(action="reset")
    eventually(lambda: pipe.reload() and pipe.js(SEEN) == usual)


def test_cookies(page, site):
    page.cookies(action="clear")
    page.cookies(action="set", name="basket", value="two-teas", max_age=60)
    page.cookies(action="set", name="sid", value="9f8A7b6c5D4e", http_only=True)
    page.cookies(action="set", name="far", value="1", url=site.other)
    assert page.js("document.cookie") == "basket=two-teas"
    listed = page.cookies()
    assert [(each["name"], each["value_length"], "expires" in each) for each in listed["cookies"]] == [
        ("basket", 8, True),
        ("sid", 12, False),
    ]
    assert "two-teas" not in json.dumps(listed)
    assert page.cookies(name="sid", show_values=True)["cookies"][0]["value"] == "9f8A7b6c5D4e"
    for keys in ({"value": "a;b"}, {"value": "1", "domain": "shop.example"}, {}):
        page.refused("cookies", "bad_request", action="set", name="bad", **keys)
    assert page.cookies(action="clear", name="sid")["message"].startswith("Cleared 1 of 1")
    assert page.cookies(action="clear")["cookies"] == [] and page.js("document.cookie") == ""
    assert page.cookies(action="clear", url=site.other, name="far")["message"].startswith("Cleared 1 of 1")


def test_storage(page):
    page.storage(action="clear")
    page.storage(action="set", key="theme", value="dark é")
    page.storage(action="set", key="step", value="2", area="session")
    page.js("localStorage.authToken = 'abcdef'; localStorage.long = 'x'.repeat(999); 0")
    assert page.js("[localStorage.theme, sessionStorage.step]") == ["dark é", "2"]
    assert page.storage()["items"] == {"authToken": "<redacted>", "long": "x" * 200 + "…", "theme": "dark é"}
    assert (page.storage(key="authToken")["value"], page.storage(key="step")["found"]) == ("abcdef", False)
    assert page.storage(action="clear", key="long")["message"].startswith("Removed 1 item ")
    page.storage(action="clear")
    assert page.js("[localStorage.length, sessionStorage.step]") == [0, "2"]
    page.goto(url="about:blank")
    page.refused("storage", "not_actionable")
    page.refused("cookies", "bad_request")


def test_the_clipboard_is_reached_without_the_page_noticing(page):
    page.open(
        "<button onclick='navigator.clipboard.writeText(`tea`)'>Copy</button><input id=i><script>pastes = 0; addEventListener('paste', () => pastes++)</script>"
    )
    page.click(selector="button")
    page.click(selector="#i")
    assert page.clipboard()["text"] == "tea"
    page.clipboard(action="write", text="milk <b>é")
    page.press(key="ControlOrMeta+v")
    assert page.js("[i.value, pastes]") == ["milk <b>é", 1]
    assert len(page.tabs()["tabs"]) == 1


def test_permissions(page, site):
    states = "Promise.all(['notifications', 'camera'].map(name => navigator.permissions.query({name}).then(p => p.state)))"
    page.permissions(action="grant", names=["notifications"])
    reply = page.permissions(action="deny", names=["camera"])
    assert reply["permissions"] == {site.origin: {"notifications": "granted", "camera": "denied"}}
    assert page.js(states) == ["granted", "denied"]
    page.permissions(action="reset", names=["camera"])
    assert page.js(states) == ["granted", "prompt"]
    page.permissions(action="reset")
    assert page.js(states) == ["prompt", "prompt"]
    assert (
        "geolocation"
        in page.refused("permissions", "bad_request", action="grant", names=["location"])["hint"]
    )


@pytest.mark.slow
def test_every_permission_name_is_one_that_chrome_takes(page):

    assert "warnings" not in page.permissions(action="grant", names=list(get_args(PermissionName)))


@pytest.mark.slow
def test_the_policy_holds(home, site):
    agent = home.pipe(site, "--read-only", "--deny-origin", site.other)
    agent.open("<p>Here</p>")
    for cmd, keys in (
        ("cookies", {"action": "set", "name": "a", "value": "1"}),
        ("cookies", {"url": site.other}),
        ("storage", {"action": "clear"}),
        ("clipboard", {"action": "write", "text": "x"}),
        ("permissions", {"action": "grant", "names": ["camera"]}),
        ("permissions", {"action": "deny", "names": ["camera"], "origin": site.other}),
        ("auth", {"action": "passkey"}),
    ):
        agent.refused(cmd, "denied", **keys)
    assert agent.cookies()["cookies"] == [] and agent.storage()["items"] == {}
    agent.emulate(action="set", network="4g")
    agent.open(
        f"<script>new WebSocket('{site.other.replace('http', 'ws')}/throttled').onerror = () => document.write('Stopped')</script>"
    )
    agent.wait(text="Stopped")
    assert "/throttled" not in [each["path"] for each in site.seen]


def test_the_sample_opens():
    stored = files.load(SAMPLES / "surroundings-v1.json", settings.SurroundingsFile, settings.VERSION)
    assert stored.settings.geolocation == (59.9, 10.7) and stored.clock.offset_ms == 86400000
    assert stored.permissions == {"https://shop.example": {"notifications": "granted"}}
