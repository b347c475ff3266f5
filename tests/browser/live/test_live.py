"""Live mode in real Chromium, with the extension loaded."""

import json
import stat
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.agent import Home, eventually, verdict
from tests.support.live import POPUP, UsersChrome

BUTTON = "<title>Inbox</title><button id=b onclick='setTimeout(() => textContent = `Done`, 50)'>Go</button>"


@pytest.fixture(scope="module")
def running(module_home, tmp_path_factory):
    # Long enough that the socket's path is over the system's limit, and hard on the launcher's quoting.
    home = Home(module_home.path / ("it's a $long name " * 4).strip())
    with UsersChrome(home, tmp_path_factory.mktemp("user")) as chrome, closing(home):
        yield chrome


@pytest.fixture
def chrome(running):
    running.start_afresh()
    return running


@pytest.fixture
def pipe(chrome, site):
    made = []

    def start(*flags, name="default"):
        made.append(chrome.home.pipe(site, "--connect", "live", "--browser", name, *flags))
        return made[-1]

    yield start
    for each in made:
        if each.process.poll() is None:
            each.send("close")
        each.close()


@pytest.fixture
def inbox(chrome, site):
    return chrome.open(site.origin + site.page(BUTTON))


def test_it_works_in_its_own_background_tab_with_the_users_login(chrome, pipe, site):
    login = site.page("In", headers={"Set-Cookie": "who=ada; SameSite=Strict; HttpOnly; Path=/"})
    theirs = chrome.open(site.origin + login)
    before = set(chrome.tabs())
    agent = pipe()
    url = agent.open(BUTTON)["url"]
    assert next(r for r in site.seen if url.endswith(r["path"]))["headers"]["Cookie"] == "who=ada"
    reply = agent.click(selector="#b")
    assert verdict(reply) == ("changed", "tree_delta", "proceed") and "watch" not in reply
    (ours,) = set(chrome.tabs()) - before
    assert (chrome.group(ours), chrome.group(theirs)) == ("chrome-agent", None)
    assert chrome.tabs()[theirs]["active"]
    agent.send("close")
    assert set(chrome.tabs()) == before


def test_the_active_tab_is_taken_once_and_given_back_as_it_was(chrome, pipe, inbox):
    chrome.js(
        f"chrome.tabs.group({{tabIds: {inbox}}}).then((id) => chrome.tabGroups.update(id, {{title: 'Mail'}}))"
    )
    other = chrome.open("about:blank")
    chrome.js(f"chrome.tabs.group({{tabIds: {other}, groupId: {chrome.tabs()[inbox]['groupId']}}})")
    chrome.js(f"chrome.tabs.update({inbox}, {{active: true}})")
    agent = pipe("--tab", "active", name="work")
    assert 'button "Go"' in agent.snapshot()
    assert chrome.group(inbox) == "chrome-agent: work"
    chrome.open("about:blank")
    reply = agent.click(selector="#b")
    assert (reply["verdict"], reply["watch"]) == ("changed", "window")
    agent.refused("tabs", "denied", action="close")
    agent.send("close")
    assert chrome.group(inbox) == "Mail" and chrome.status()["tabs"] == []


@pytest.mark.slow
def test_cli_verbs_take_a_tab_by_text_and_share_it_with_a_pipe(chrome, pipe, inbox):
    home = chrome.home
    assert home.json("--connect", "live", "--tab", "nowhere", "text")["code"] == "not_found"
    assert home.json("--connect", "live", "--tab", "inbox", "text")["text"] == "Go"
    assert home.json("text", env={"CHROME_AGENT_RESIDENT": "0"})["text"] == "Go"
    assert home.json("click", "--selector", "#b")["verdict"] == "changed"
    assert pipe().text()["text"] == "Done"


def test_only_a_tab_that_was_asked_for_can_be_attached_to(chrome, pipe, inbox):
    agent = pipe()
    (tab,) = [tab for tab in agent.tabs()["tabs"] if tab["title"] == "Inbox"]
    attach = {"method": "Target.attachToTarget", "params": {"targetId": tab["id"], "flatten": True}}
    agent.refused("cdp", "not_found", scope="browser", **attach)
    agent.tabs(action="adopt", tab=tab["id"], page="mail")
    assert agent.text(page="mail")["text"] == "Go"


@pytest.mark.slow
def test_the_last_tab_does_not_take_chrome_with_it(chrome, pipe):
    theirs = list(chrome.tabs())
    agent = pipe()
    url = agent.open(BUTTON)["url"]
    chrome.js(f"chrome.tabs.remove({theirs})")
    agent.send("close")
    assert [tab["url"] != url for tab in chrome.tabs().values()] == [True]


@pytest.mark.slow
def test_a_tab_that_the_user_closes_is_told_as_closed(chrome, pipe, inbox):
    agent = pipe("--tab", str(inbox))
    agent.text()
    chrome.js(f"chrome.tabs.remove({inbox})")
    assert "closed" in agent.refused("text", "not_found")["error"]
    assert agent.open(BUTTON)["title"] == "Inbox"


@pytest.mark.slow
def test_a_held_tab_is_busy_until_its_agent_dies(chrome, pipe, inbox):
    first, second = pipe("--tab", "Inbox", name="first"), pipe("--tab", "Inbox", name="second")
    first.text()
    assert "--browser first" in second.refused("text", "busy")["error"]
    first.process.kill()
    eventually(lambda: second.send("text")["ok"])
    assert chrome.group(inbox) == "chrome-agent: second"


@pytest.mark.slow
def test_an_unused_lease_ends(chrome, pipe, inbox):
    was = chrome.tabs()[inbox]["url"]
    agent = pipe("--idle-minutes", "0.05")
    agent.tabs(action="adopt", tab=was)
    agent.send("text")
    eventually(lambda: chrome.group(inbox) is None)
    assert "--tab" in agent.refused("text", "not_found")["hint"]
    agent.open("Elsewhere")
    assert chrome.tabs()[inbox]["url"] == was


def test_the_stop_switch_ends_a_running_command_and_holds_until_lifted(chrome, pipe, site):
    tab = chrome.open(site.origin + site.page("<title>&lt;b>Bank</title>Balance"))
    agent, other = pipe("--tab", "active"), pipe(name="other")
    agent.text()
    assert chrome.popup("document.querySelector('li strong').textContent") == "<b>Bank"
    agent.write("eval", expression="fetch('/?hold=stop')", timeout=100)
    eventually(lambda: any("hold=stop" in request["path"] for request in site.seen))
    chrome.flip_stop_switch()
    try:
        assert agent.receive()["code"] == "denied"
        assert chrome.group(tab) is None
        for each in (agent, other):
            each.refused("goto", "denied", url=site.origin)
            each.refused("tabs", "denied")
        assert chrome.js("chrome.storage.local.get('stopped')") == {"stopped": True}
        assert chrome.home.json("status")["ok"]
    finally:
        chrome.flip_stop_switch()
    assert agent.text()["text"] == "Balance"


def test_an_agent_cannot_reach_the_switch(chrome, pipe):
    pipe().refused("goto", "denied", url=POPUP)
    chrome.open(POPUP)
    pipe("--tab", "active", name="other").refused("text", "denied")


@pytest.mark.slow
def test_a_killed_host_comes_back_and_the_tab_is_still_held(chrome, pipe, inbox):
    agent = pipe()
    agent.tabs(action="adopt", tab=chrome.tabs()[inbox]["url"])
    uid = agent.uid("button", "Go")
    host = chrome.host()
    host.kill()
    eventually(lambda: chrome.host() not in (None, host))
    assert agent.click(uid=uid)["verdict"] == "changed"


@pytest.mark.slow
def test_messages_over_a_mebibyte_pass_both_ways(pipe):
    agent = pipe()
    agent.open("Big")
    text = 'a"\\é😀\n' * 150_000
    assert agent.js("args + args", args=text) == text + text
    assert agent.js("'a\\ud800b'") == "a\ufffdb"


@pytest.mark.slow
def test_popups_and_cross_site_frames(chrome, pipe, site):
    inner = site.page(BUTTON)
    agent = pipe()
    agent.open(f"<a id=a href={inner} target=_blank>Open</a><iframe src=$OTHER{inner}></iframe>")
    assert '"Done"' in agent.click(uid=agent.uid("button", "Go"))["delta"]
    (opened,) = agent.click(selector="#a")["opened"]
    assert opened["url"] == site.origin + inner
    agent.wait(selector="#b", page=opened["page"])
    assert agent.click(selector="#b", page=opened["page"])["verdict"] == "changed"
    assert [tab["opened_by"] for tab in chrome.status()["tabs"]] == ["agent", "agent"]


@pytest.mark.slow
def test_an_endless_script_is_ended_and_a_debugger_statement_does_not_pause(pipe):
    agent = pipe()
    agent.open("<button id=b onclick='for (;;);'>Hang</button>")
    assert agent.js("debugger; return 1") == 1
    assert agent.send("click", selector="#b", timeout=2)["verdict"] == "unknown"
    assert agent.js("2") == 2


def test_what_the_relay_cannot_do_is_unsupported_with_the_reason(chrome, pipe):
    agent = pipe()
    agent.open(BUTTON)
    for method, scope, reason in (
        ("Browser.close", "browser", "end the user's browser"),
        ("Page.close", "page", "end the user's browser"),
        ("Network.clearBrowserCookies", "page", "every site"),
        ("Target.createBrowserContext", "browser", "not the browser itself"),
        ("HeapProfiler.enable", "page", "does not allow it"),
    ):
        assert reason in agent.refused("cdp", "unsupported", method=method, scope=scope)["error"]
    agent.refused("cdp", "bad_request", method="Page.nonsense")
    for url in ("chrome://version", "data:text/html,hello"):
        agent.refused("goto", "unsupported", url=url)
    assert agent.text()["text"] == "Go"
    settings = chrome.open("chrome://version")
    pipe("--tab", "active", name="other").refused("text", "unsupported")
    assert chrome.group(settings) is None


def test_refusals_that_need_the_web_store_or_an_administrator_are_named(chrome):
    codes = {
        "The extensions gallery cannot be scripted.": "unsupported",
        "This page cannot be scripted due to an ExtensionsSettings policy.": "denied",
        "Host access is restricted by policy.": "denied",
        "Screenshot capture is restricted by policy.": "denied",
    }
    errors = chrome.popup(
        f"import('./refusals.js').then(({{asError}}) => {json.dumps(list(codes))}"
        ".map((said) => asError('Live.take', new Error(said))))"
    )
    assert [error["failure"]["code"] for error in errors] == list(codes.values())


@pytest.mark.slow
def test_a_tab_that_goes_where_extensions_may_not_is_not_told_as_closed(chrome, pipe, inbox):
    agent = pipe()
    agent.tabs(action="adopt", tab=chrome.tabs()[inbox]["url"])
    agent.text()
    chrome.js(f"chrome.tabs.update({inbox}, {{url: 'chrome://version'}})")
    eventually(lambda: chrome.tabs()[inbox]["url"].startswith("chrome:"))
    agent.refused("text", "unsupported")
    agent.open("<a href=mailto:a@b.test>Write</a>")
    assert agent.refused("click", "unsupported", selector="a")["verdict"] == "unknown"
    assert agent.text()["text"] == "Write"


def test_a_download_is_moved_out_of_the_users_folder_and_theirs_is_left(chrome, pipe, site):
    def attachment(name, data):
        return site.file(data, "text/csv", headers={"Content-Disposition": f"attachment; filename={name}"})

    agent = pipe()
    agent.open(
        f"<a id=a href={attachment('ours.csv', b'a,b')}>Get</a><a id=big href={attachment('big.csv', b'x' * 9999)}>Big</a>"
    )
    chrome.js(f"chrome.downloads.download({{url: '{site.origin}{attachment('theirs.csv', b'c')}'}})")
    path = Path(agent.download(selector="#a")["path"])
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"a,b", 0o600)
    reply = agent.send("download", selector="#big", max_bytes=100)
    assert reply["downloaded"] is False
    eventually(lambda: [file.name for file in chrome.downloads.glob("*")] == ["theirs.csv"])


@pytest.mark.slow
def test_a_checkpoint_leaves_the_users_other_sites_alone(chrome, pipe, site):
    agent = pipe()
    agent.open("<script>document.cookie = 'step=1'</script>")
    agent.checkpoint(action="save", name="start")
    agent.js("document.cookie = 'step=2'")
    theirs = site.other + site.page("<script>document.cookie = 'bank=open'</script>")
    chrome.open(theirs)
    agent.checkpoint(action="restore", name="start")
    assert "step=1" in agent.js("document.cookie")
    assert chrome.js("document.cookie", theirs) == "bank=open"


def test_the_socket_is_private(chrome):
    (socket,) = chrome.home.path.glob("live/*.sock")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)] == [0o600, 0o700]
    assert chrome.host().net_connections("inet") == []


@pytest.mark.slow
def test_two_browsers_a_restart_and_uninstalling(home, site, tmp_path):
    with (
        UsersChrome(home, tmp_path / "one") as one,
        UsersChrome(home, tmp_path / "two", install=False) as two,
    ):
        eventually(lambda: "host not found" in two.popup("document.body.innerText"))
        home.json("live", "install", "--user-data-dir", two.folder)
        two.wait_until_connected()
        unnamed = home.pipe(site, "--connect", "live")
        assert unnamed.refused("tabs", "ambiguous")["browsers"] == sorted([one.name, two.name])
        named = home.pipe(site, "--connect", f"live:{two.name}")
        url = named.open(BUTTON)["url"]
        assert [url in [tab["url"] for tab in each.tabs().values()] for each in (one, two)] == [False, True]

        two.flip_stop_switch()
        two.quit()
        unnamed.refused("tabs", "browser_unavailable")
        two.start()
        two.wait_until_connected()
        named.refused("goto", "denied", url=url)
        two.flip_stop_switch()
        assert named.goto(url=url)["title"] == "Inbox"

        home.json("live", "uninstall", "--user-data-dir", two.folder)
        eventually(lambda: one.status() and not two.status() and not two.host())
        eventually(lambda: two.js("chrome.tabGroups.query({})") == [], 60)


@pytest.mark.slow
def test_events_are_those_of_granted_tabs(chrome, pipe, site, inbox):
    other = chrome.open(site.origin + site.page("<title>Private</title>"))
    agent = pipe("--tab", "Inbox")
    agent.inspect()
    assert agent.events()["started"]
    seen = []

    def until(kind):
        eventually(
            lambda: seen.extend(agent.events(wait=1)["events"]) or any(each["type"] == kind for each in seen)
        )

    url = site.origin + site.page("<title>Sent</title><script>alert('Done')</script>")
    chrome.js(f"chrome.tabs.update({other}, {{url: '{site.origin}/private'}})")
    chrome.js(f"chrome.tabs.update({inbox}, {{url: '{url}'}})")
    until("retitled")
    until("dialog_closed")
    chrome.js(f"chrome.tabs.remove([{other}, {inbox}])")
    until("closed")
    assert {each["page"] for each in seen} == {"default"} and "rivate" not in json.dumps(seen)
    assert [
        (each["type"], each.get("message") or each.get("url")) for each in seen if each["type"] != "retitled"
    ] == [
        ("navigated", url),
        ("dialog", "Done"),
        ("dialog_closed", None),
        ("closed", url),
    ]
    agent.open(BUTTON)
    until("opened")
    chrome.flip_stop_switch()
    agent.refused("events", "denied")
    chrome.flip_stop_switch()
    until("released")
