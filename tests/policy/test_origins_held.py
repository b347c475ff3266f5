"""Each way that a page has of reaching an origin, tried against a server that notes what arrives."""

import itertools
import json

import psutil
import pytest

from tests.support.agent import Home, eventually
from tests.support.live import UsersChrome
from tests.support.site import Site
from tests.support.tiers import slow

pytestmark = pytest.mark.browser

# Each is the body of an async function of `url`, and ends when its attempt has succeeded or failed.
PRELUDE = """
const ended = (target, ...types) => new Promise(done => types.forEach(type => target.addEventListener(type, done)));
const get = url => fetch(url, {mode: "no-cors"}).catch(() => {});
const socket = url => ended(new WebSocket(url.replace("http", "ws")), "close");
"""
WORKER = (
    PRELUDE
    + """
const serve = async ({data: [how, url], ports}) => { await ({get, socket})[how](url); ports[0].postMessage(1) };
onmessage = serve; onconnect = event => { event.ports[0].onmessage = serve };
"""
)
HELPERS = (
    PRELUDE
    + """
const add = (tag, keys) => { const el = Object.assign(document.createElement(tag), keys);
  const done = ended(el, "load", "error"); document.body.append(el); return done };
const ask = (port, how, url) => new Promise(done => { const c = new MessageChannel;
  c.port1.onmessage = done; port.postMessage([how, url], [c.port2]) });
const service = async () => { await navigator.serviceWorker.register("/worker.js");
  return (await navigator.serviceWorker.ready).active };
"""
)
WAYS = {
    "fetch": "await get(url)",
    "redirected fetch": "await get('/hop?to=' + url)",
    "keepalive": "await fetch(url, {mode: 'no-cors', keepalive: true, method: 'POST'}).catch(() => {})",
    "xhr": "const x = new XMLHttpRequest; x.open('GET', url); x.send(); await ended(x, 'loadend')",
    "event source": "const s = new EventSource(url); await ended(s, 'error'); s.close()",
    "image": "await add('img', {src: url})",
    "script": "await add('script', {src: url})",
    "style sheet": "await add('link', {rel: 'stylesheet', href: url})",
    "prefetch": "await add('link', {rel: 'prefetch', href: url})",
    "frame": "await add('iframe', {src: url})",
    "redirected frame": "await add('iframe', {src: '/hop?to=' + url})",
    "sandboxed frame": "await add('iframe', {sandbox: '', srcdoc: `<img src=${url}>`})",
    "socket": "await socket(url)",
    "worker": "await ask(new Worker('/worker.js'), 'get', url)",
    "worker's socket": "await ask(new Worker('/worker.js'), 'socket', url)",
    "shared worker": "await ask(new SharedWorker('/worker.js').port, 'get', url)",
    "service worker": "await ask(await service(), 'get', url)",
    "service worker's socket": "await ask(await service(), 'socket', url)",
}
SHARED = "shared worker's socket"
# Only the launch flags stop these.
UNSEEN_WAYS = {
    SHARED: "await ask(new SharedWorker('/worker.js').port, 'socket', url)",
    "speculation": "add('script', {type: 'speculationrules', text: JSON.stringify({prefetch: [{urls: [url]}]})})",
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def outside():
    server = Site()
    yield server
    server.close()


@pytest.fixture(scope="module")
def start(site):
    site.file(WORKER.encode(), "text/javascript", "/worker.js")
    return site.origin + site.page(f"<body><h1>Start</h1><script>{HELPERS}</script>")


@pytest.fixture(scope="module", params=["allowed from launch", "denied later"])
def ruled(request, tmp_path_factory, site, outside, start):
    """A pipe with no flags of its own, on a browser that keeps a rule against `outside`."""
    home = Home(tmp_path_factory.mktemp("ruled"))
    if request.param == "allowed from launch":
        rule, reply = "allow-origin", home.json("--allow-origin", site.origin, "goto", start)
    else:
        assert home.json("goto", start)["ok"]
        port = outside.origin.rpartition(":")[2]
        rule, reply = "deny-origin", home.json("--deny-origin", f"{outside.origin},localhost:{port}", "text")
    assert reply["ok"], reply
    assert ("already running" in str(reply.get("warnings"))) == (rule == "deny-origin")
    agent = home.pipe(site)
    agent.rule = rule
    yield agent
    home.close()


def arrived(server, mark):
    return any(each["path"].startswith(mark) for each in server.seen)


def attempt(agent, way, server):
    mark = f"/mark-{next(_numbers)}-"
    agent.js(f"const url = args; {WAYS[way]}; return 1", args=server.origin + mark)
    return arrived(server, mark)


@pytest.mark.parametrize("way", WAYS)
def test_a_page_reaches_its_own_origin_this_way_but_not_the_refused_one(ruled, site, outside, way):
    assert not attempt(ruled, way, outside)
    assert attempt(ruled, way, site)


@pytest.mark.parametrize("ruled", ["allowed from launch"], indirect=True)
@pytest.mark.parametrize("way", UNSEEN_WAYS)
def test_rules_given_at_launch_also_stop_what_devtools_does_not_see(ruled, site, outside, way):
    mark = f"/mark-{next(_numbers)}-"
    for server in (outside, site):
        ruled.js(f"const url = args; {UNSEEN_WAYS[way]}; return 1", args=server.origin + mark)
    eventually(lambda: arrived(site, mark))
    assert not arrived(outside, mark)


def test_goto_and_its_redirects_are_denied_by_name(ruled, site, outside):
    port = outside.origin.rpartition(":")[2]
    for url in (
        f"{outside.origin}/nav",
        f"{site.origin}/hop?to={outside.origin}/nav",
        f"{site.origin}/hop?to={site.origin}/hop?to={outside.other}/nav",
        f"http://{site.origin[7:]}@127.0.0.1:{port}/nav",
        f"HTTP://2130706433:{port}/nav",
        f"http://localhost.:{port}/nav",
        f"view-source:{outside.origin}/nav",
        site.origin + site.page(f"<script>location = '{outside.origin}/nav'</script>"),
    ):
        reply = ruled.refused("goto", "denied", url=url, page="nav")
        assert reply["rule"] == ruled.rule and ruled.rule in reply["error"], url
    assert not arrived(outside, "/nav")
    assert ruled.goto(url=site.origin + site.page("<p>Back in"), page="nav")


@pytest.mark.parametrize(
    "html",
    [
        "<a id=go href=URL>Go</a>",
        slow("<form action=URL method=post><button id=go>Go</button></form>"),
        slow("<button id=go onclick='location = `/hop?to=URL`'>Go</button>"),
    ],
)
def test_a_click_that_leads_there_is_denied(ruled, outside, html):
    ruled.open(html.replace("URL", f"{outside.origin}/led"), page="nav")
    reply = ruled.refused("click", "denied", selector="#go", page="nav")
    assert (reply["rule"], reply["next"]) == (ruled.rule, "inspect")
    assert not arrived(outside, "/led")


@pytest.mark.parametrize(
    "html",
    [
        "<a id=go href=URL target=_blank>Go</a>",
        slow("<button id=go onclick='window.open(`URL`, ``, `noopener`)'>Go</button>"),
        slow("<button id=go onclick='window.open().location = `/hop?to=URL`'>Go</button>"),
    ],
)
def test_a_popup_does_not_get_there(ruled, outside, html):
    url = f"{outside.origin}/popup-{next(_numbers)}"
    ruled.open(html.replace("URL", url), page="nav")
    ruled.click(selector="#go", page="nav")
    tab = eventually(lambda: [tab for tab in ruled.tabs()["tabs"] if tab["url"] == url and tab["title"]])[0]
    assert not arrived(outside, "/popup")
    ruled.tabs(action="close", tab=tab["id"])


def test_download_and_read_are_no_way_round(ruled, site, outside):
    ruled.open(f"<a download href=/link?to={outside.origin}/file>Get</a>", page="nav")
    for url in (f"{outside.origin}/file", f"{outside.origin[5:]}/file", f"/hop?to={outside.origin}/file"):
        assert ruled.refused("download", "denied", url=url, page="nav")["rule"] == ruled.rule
    ruled.send("click", selector="a", page="nav")
    eventually(lambda: arrived(site, f"/link?to={outside.origin}/file"))
    ruled.refused("navigate_and_read", "denied", url=f"{site.origin}/?to={outside.origin}/file", page="nav")
    assert not arrived(outside, "/file")


def test_an_action_says_which_of_its_requests_were_stopped(ruled, outside):
    ruled.open(
        f"<button onclick='fetch(`{outside.origin}/save`, {{method: `POST`}})'>Save</button>", page="nav"
    )
    reply = ruled.click(selector="button", page="nav")
    assert reply["next"] != "proceed"
    assert [each for each in reply["warnings"] if ruled.rule in each and outside.origin in each]


def test_a_denied_host_does_not_resolve_in_a_browser_launched_with_the_rule(home, site, outside, start):
    agent = home.pipe(site, "--deny-origin", outside.origin)
    agent.goto(url=start)
    for server in (outside, site):
        agent.js(f"const url = args; {UNSEEN_WAYS[SHARED]}; return 1", args=f"{server.origin}/resolved")
    assert arrived(site, "/resolved") and not arrived(outside, "/resolved")


def enforcers(home):
    return [each for each in home.processes() if "supervisor.origin_enforcer" in " ".join(each.cmdline())]


def test_rules_hold_with_no_engine_running_and_the_enforcer_ends_with_the_browser(home, site, outside):
    alone = {"CHROME_AGENT_RESIDENT": "0"}
    url = json.dumps(f"{outside.origin}/between")
    page = site.page(
        f"<script>{PRELUDE} (async () => {{ for (const n of [1, 2]) {{ await get('/?hold=between' + n);"
        f"await get({url}); await socket({url}); await get('/tried-' + n) }} }})()</script>"
    )
    assert home.json("--allow-origin", site.origin, "goto", site.origin + page, env=alone)["ok"]
    site.release("between1")
    eventually(lambda: arrived(site, "/tried-1"))

    # The launch flags hold by themselves.
    (first,) = enforcers(home)
    first.kill()
    psutil.wait_procs([first], 5)
    site.release("between2")
    eventually(lambda: arrived(site, "/tried-2"))
    assert not arrived(outside, "/between")

    assert home.json("text", env=alone)["ok"]
    assert len(enforcers(home)) == 1
    home.cli("close")
    eventually(lambda: not enforcers(home))
    assert home.json("goto", f"{outside.origin}/?body=free")["ok"]


def test_what_was_loaded_before_the_rule_is_not_shown_or_acted_on(home, site, tmp_path):
    inner = site.page("<button onclick='fetch(`/pressed`)'>Private</button>")
    agent = home.pipe(site)
    agent.goto(url=site.other + inner, page="top")
    agent.open(f"<iframe src=$OTHER{inner}></iframe>")
    uid = agent.uid("button", "Private")
    assert home.json("--deny-origin", "localhost", "tabs")["ok"]
    agent.refused("text", "denied", page="top")
    agent.refused("batch", "denied", commands=[{"cmd": "inspect"}], report=str(tmp_path / "report.html"))
    assert "data:image/" not in (tmp_path / "report.html").read_text()
    agent.refused("click", "denied", uid=uid)
    assert not arrived(site, "/pressed")
    agent.reload()
    assert "Private" not in agent.snapshot()
    agent.open("<p>Elsewhere", page="top")
    agent.refused("back", "denied", page="top")


def test_a_proxy_is_no_way_round(home, site, outside):
    """`outside` plays the proxy, and sees each request that the browser sends on."""
    agent = home.pipe(site, "--proxy-server", outside.origin, "--allow-origin", "http://good.test")
    assert agent.goto(url="http://good.test/?body=hello")["landed"]["http_status"] == 200
    agent.refused("goto", "denied", url="http://good.test/?to=http://bad.test/")
    assert not arrived(outside, "http://bad.test")


@pytest.mark.slow
def test_rules_outlast_show(display, home, site, outside, start):
    assert home.json("--allow-origin", site.origin, "goto", start)["ok"]
    agent = home.pipe(site, env={"DISPLAY": display})
    assert agent.show()["pages"]
    agent.js(f"const url = args; {UNSEEN_WAYS[SHARED]}; return 1", args=f"{outside.origin}/shown")
    agent.refused("goto", "denied", url=f"{site.origin}/?to={outside.origin}/shown")
    assert not arrived(outside, "/shown")


@pytest.mark.slow
def test_driven_tabs_are_held_in_live_mode(home, site, outside, start, tmp_path):
    with UsersChrome(home, tmp_path / "user"):
        agent = home.pipe(site, "--connect", "live", "--allow-origin", site.origin)
        assert "live mode" in str(agent.goto(url=start)["warnings"])
        for way in ("fetch", "redirected fetch", "image", "frame", "socket", "worker"):
            assert not attempt(agent, way, outside) and attempt(agent, way, site), way
        agent.refused("goto", "denied", url=f"{site.origin}/?to={outside.origin}/live")
        assert not arrived(outside, "/live")
