"""Browsers on another machine, behind a provider's gateway, or inside an application."""

import asyncio
import hashlib
import random
from contextlib import closing

import pytest

from chrome_agent.browser import endpoints
from chrome_agent.browser.attach import attach
from chrome_agent.errors import Failure
from tests.support.agent import Home
from tests.support.browsers import ALONE, users_chrome
from tests.support.remote import Gateway, chrome_without
from tests.support.site import Site, self_signed

DIGEST = """async (file) => [file.name, file.type, [...new Uint8Array(await crypto.subtle.digest('SHA-1', await file.arrayBuffer()))].map(b => b.toString(16).padStart(2, '0')).join('')]"""
DATA = random.Random(3).randbytes(2_500_000)
browser_test = lambda test: pytest.mark.slow(pytest.mark.browser(test))  # noqa: E731


@pytest.fixture
def gateway(tmp_path):
    with users_chrome(tmp_path / "theirs") as (_, endpoint), closing(Gateway(endpoint)) as gateway:
        yield gateway


@pytest.fixture
def far(tmp_path, monkeypatch, site):
    """A pipe to a browser that sees neither its state folder nor its files."""
    (here := tmp_path / "here").mkdir()
    with chrome_without(here, tmp_path, monkeypatch) as endpoint, closing(Home(here / "home")) as home:
        yield home.pipe(site, "--connect", endpoint, cwd=here), here


@browser_test
def test_an_upload_sends_the_bytes(far):
    agent, here = far
    (here / "photo.png").write_bytes(DATA)
    (here / "empty.txt").touch()
    agent.open(f"""<input id=i type=file multiple onchange="got = Promise.all([...files].map({DIGEST})); value = ''">
        <button onclick="Object.assign(document.createElement('input'), {{type: 'file', onchange() {{ document.title = this.files[0].size }}}}).click()">Pick</button>
        <input id=folder type=file webkitdirectory>""")
    assert agent.upload(selector="#i", files=["photo.png", "empty.txt"])["next"] == "proceed"
    assert agent.js("got") == [
        ["photo.png", "image/png", hashlib.sha1(DATA).hexdigest()],
        ["empty.txt", "text/plain", hashlib.sha1().hexdigest()],
    ]
    agent.upload(selector="button", files="photo.png")
    assert agent.js("document.title") == str(len(DATA))
    (here / "album").mkdir()
    (here / "album/a.txt").write_text("a")
    agent.refused("upload", "unsupported", selector="#folder", files="album")


@browser_test
def test_a_download_is_brought_here(far, site):
    agent, here = far
    path = site.file(
        DATA, "application/octet-stream", headers={"Content-Disposition": "attachment; filename=big.bin"}
    )
    agent.open(
        f"<a id=link href={path}>Get</a><a id=made download=made.txt>Made</a><script>made.href = URL.createObjectURL(new Blob(['tea']))</script>"
    )
    for keys, data in (
        ({"selector": "#link"}, DATA),
        ({"url": site.other + path}, DATA),
        ({"selector": "#made"}, b"tea"),
    ):
        assert agent.download(out="got", **keys)["downloaded"] and (here / "got").read_bytes() == data
    assert not agent.download(selector="#link", max_bytes=1000)["downloaded"]


@browser_test
def test_a_token_is_not_stored_and_one_connection_does_everything(home, site, gateway):
    address, path = f"{gateway.url}?token={Gateway.TOKEN}", site.page("<p>Ours</p>")
    opened = home.json("--connect", address, "--deny-origin", site.other, "goto", site.origin + path)
    assert "only while this engine is connected" in opened["warnings"][-1]
    site.seen.clear()
    reach = f"Promise.all([fetch('{site.other}/f').catch(() => 0), new Promise(done => new WebSocket('{site.other.replace('http', 'ws')}/w').onerror = done)]).then(() => 1)"
    assert home.json("eval", reach)["result"] == 1 and not [
        each for each in site.seen if each["path"] in ("/f", "/w")
    ]
    assert home.json("status")["browsers"][0]["pages"][0]["url"] == site.origin + path
    assert home.json("browsers", "list")["ok"] and home.json("record", "start")["code"] == "unsupported"
    assert gateway.connections == 1
    assert "not stored" in home.json("text", env=ALONE)["error"]
    assert home.json("text", env=ALONE | {"CHROME_AGENT_CONNECT": address})["text"] == "Ours"
    assert not [
        each
        for each in home.path.rglob("*")
        if each.is_file() and Gateway.TOKEN.encode() in each.read_bytes()
    ]
    assert home.json("close")["message"].startswith("Detached") and gateway.connections == 2


@browser_test
def test_headers_come_from_a_flag_or_the_environment(home, site, gateway):
    header = f"Authorization: Bearer {Gateway.TOKEN}"
    assert home.json("--connect", gateway.url, "--connect-header", header, "goto", site.origin, env=ALONE)[
        "ok"
    ]
    assert home.json(
        "--connect",
        gateway.url,
        "tabs",
        env=ALONE | {"CHROME_AGENT_CONNECT_HEADERS": f"X-A: 1\r\n{header}\n"},
    )["ok"]
    assert home.json("--connect-header", header, "tabs", env=ALONE)["code"] == "bad_request"


@browser_test
def test_rules_that_the_browser_refuses_are_refused(home, site, gateway):
    gateway.answers["Network.emulateNetworkConditionsByRule"] = {"error": {"message": "Not allowed"}}
    agent = home.pipe(site, "--connect", f"{gateway.url}?t={Gateway.TOKEN}", "--deny-origin", site.other)
    assert agent.refused("goto", "denied", url=site.origin)["rule"] == "deny-origin"


@browser_test
def test_an_application_that_opens_no_tabs_gives_its_page(home, site, gateway):
    gateway.answers["Target.createTarget"] = {"error": {"message": "Not supported"}}
    agent = home.pipe(site, "--connect", f"{gateway.url}?t={Gateway.TOKEN}")
    agent.open("<button onclick='textContent = `Done`'>Go</button>")
    assert agent.click(selector="button")["next"] == "proceed" and len(agent.tabs()["tabs"]) == 1
    agent.refused("goto", "unsupported", url=site.origin, page="second")
    agent.refused("tabs", "unsupported", action="close")


@browser_test
def test_keys_follow_the_browsers_system(home, site, gateway):
    gateway.answers["Browser.getVersion"] = {
        "result": {"product": "Chrome/150.0.0.0", "userAgent": "Mozilla/5.0 (Macintosh)"}
    }
    agent = home.pipe(site, "--connect", f"{gateway.url}?t={Gateway.TOKEN}")
    agent.open("<input id=i>")
    agent.fill(selector="#i", value="one two three", commit="none")
    assert agent.press(key="ControlOrMeta+a")["message"].startswith("Pressed Meta+a")
    assert agent.js("[i.selectionStart, i.selectionEnd]") == [0, 13]
    for key, state in (
        ("Cmd+ArrowRight", [13, 13, 13]),
        ("Alt+ArrowLeft", [8, 8, 13]),
        ("Cmd+Shift+ArrowRight", [8, 13, 13]),
        ("ArrowLeft", [8, 8, 13]),
        ("Cmd+Backspace", [0, 0, 5]),
    ):
        agent.press(key=key)
        assert agent.js("[i.selectionStart, i.selectionEnd, i.value.length]") == state, key


def refusal(address):
    with pytest.raises(Failure) as raised:
        asyncio.run(attach(address))
    return raised.value


def test_a_refused_handshake_is_named(site):
    with closing(Gateway(None)) as gateway:
        assert "401" in refusal(gateway.url).error and "--connect-header" in refusal(gateway.url).hint
    assert "--connect-header" in refusal(f"{site.origin}/?status=403").hint
    assert "TLS" in refusal(site.origin.replace("http", "wss")).error


@pytest.mark.slow
def test_an_untrusted_certificate_is_named(tmp_path):
    with closing(Site(self_signed(tmp_path))) as site:
        for address in (site.origin, site.origin.replace("https", "wss")):
            assert "certificate is not trusted" in refusal(address).error


@pytest.mark.parametrize(
    ("endpoint", "withheld", "single"),
    [
        ("ws://127.0.0.1:9222/devtools/browser/0b1c2d3e-aaaa-bbbb-cccc-1234567890ab", False, False),
        ("ws://a-rather-long-host-name.example:3000/", False, True),
        ("ws://host:3000/chromium", False, True),
        ("wss://host/devtools/browser/0b1c?token=SECRET", True, True),
        ("wss://host?apiKey=SECRET/more", True, True),
        ("wss://ada:SECRET@host:9222", True, True),
        ("wss://host/session/SECRET0123456789abcdef/cdp", True, True),
    ],
)
def test_what_is_stored_of_an_address(endpoint, withheld, single):
    stored = endpoints.storable(endpoint)
    assert (endpoints.is_withheld(stored), endpoints.takes_one_connection(stored)) == (withheld, single)
    assert (
        "SECRET" not in stored + endpoints.run_id(endpoint)
        and endpoints.run_id(stored) == endpoints.run_id(endpoint) != ""
    )
