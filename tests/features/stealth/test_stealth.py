from pathlib import Path

import pytest

from chrome_agent.features.stealth import state
from chrome_agent.store import files
from tests.support.agent import verdict
from tests.support.paths import SAMPLES
from tests.support.site import Site

TELLS = (Path(__file__).parent / "tells.js").read_text()
CHECKED = f"<script>{TELLS}; found = tells()</script>"


@pytest.fixture(scope="module")
def hidden(module_home):
    site = Site()
    yield module_home.pipe(site, "--stealth")
    site.close()


def test_the_checks_find_an_ordinary_session(agent):
    agent.open(CHECKED, page="plain")
    agent.cdp(method="Runtime.enable", page="plain")
    found = set(agent.js("tells()", page="plain"))
    agent.tabs(action="close", page="plain")
    assert found >= {
        "webdriver",
        "agent",
        "blank_frame",
        "chrome_runtime",
        "screen",
        "wrapped",
        "runtime_domain",
    }


def test_a_page_its_frames_and_its_popups_find_nothing(hidden):
    site = hidden.site
    inner = site.page(CHECKED)
    hidden.open(
        f"{CHECKED}<iframe id=same src={inner}></iframe><iframe id=cross src=$OTHER{inner}></iframe><a href={inner} target=_blank>Open</a>"
    )
    popup = hidden.click(selector="a")["opened"][0]["page"]
    hidden.wait(js="window.found", page=popup)
    for where in ({}, {"frame": "#same"}, {"frame": "#cross"}, {"page": popup}):
        assert hidden.js("found", **where) == [], where
    hidden.tabs(action="close", page=popup)
    assert not any("Headless" in each["headers"]["User-Agent"] for each in site.seen)
    hints = [each["headers"]["Sec-CH-UA"] for each in site.seen if each["path"] == "/seen"]
    assert hints and all("Chromium" in each for each in hints)


def test_no_command_leaves_the_runtime_domain_on(hidden):
    hidden.open(f"{CHECKED}<input><p>Words")
    hidden.fill(selector="input", value="x")
    for cmd in ("inspect", "console", "network", "screenshot", "read", "webmcp_list"):
        assert hidden.send(cmd)["ok"], cmd
    assert hidden.js("tells()") == []


@pytest.mark.parametrize("kind", ["dedicated", "nested", "shared", "service"])
def test_workers_find_nothing(hidden, kind):
    def script(code):
        return hidden.site.file(f"{TELLS}; const found = tells(); {code}".encode(), "text/javascript")

    plain = script("found.then(postMessage)")
    nested = script(f"new Worker('{plain}').onmessage = (e) => postMessage(e.data)")
    shared = script("onconnect = async (e) => e.ports[0].postMessage(await found)")
    service = script("onmessage = async (e) => e.source.postMessage(await found)")
    start = {
        "dedicated": f"new Worker('{plain}').onmessage = done",
        "nested": f"new Worker('{nested}').onmessage = done",
        "shared": f"new SharedWorker('{shared}').port.onmessage = done",
        "service": f"const all = navigator.serviceWorker; all.onmessage = done; all.register('{service}'); all.ready.then((r) => r.active.postMessage(0))",
    }[kind]
    hidden.open("")
    hidden.site.seen.clear()
    assert hidden.js(f"(await new Promise((done) => {{ {start} }})).data") == []
    # The browser itself fetches a service worker's script, where no override reaches.
    told = {each["path"] for each in hidden.site.seen if "Headless" in each["headers"]["User-Agent"]}
    assert told <= {service}


def test_clicks_have_screen_coordinates_and_verdicts(hidden):
    button = (
        "<button onclick='textContent = event.screenY > event.clientY + 50 ? `Real` : `Fake`'>Go</button>"
    )
    hidden.open(f"{button}<iframe src=$OTHER{hidden.site.page(button.replace('Go', 'Framed'))}></iframe>")
    for name in ("Go", "Framed"):
        reply = hidden.click(role="button", name=name)
        assert verdict(reply) == ("changed", "tree_delta", "proceed") and '"Real"' in reply["delta"]
        assert reply["watch"] == "window"


@pytest.mark.slow
def test_it_stays_with_the_tab_across_processes(home, site):
    url, alone = site.origin + site.page(CHECKED), {"env": {"CHROME_AGENT_RESIDENT": "0"}}
    home.cli("--stealth", "goto", url, **alone)
    home.cli("reload")
    assert home.json("eval", "found")["result"] == []
    home.cli("goto", url, "--page", "other")
    assert "webdriver" in home.json("eval", "found", "--page", "other")["result"]


def test_the_stored_mark_of_version_1():
    sample = SAMPLES / "stealth-v1.json"
    assert files.load(sample, state.StealthFile, state.VERSION).target == "5B2E"
