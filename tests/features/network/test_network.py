"""network, route, console, history and cdp events."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft6Validator
from referencing import Registry, Resource

from chrome_agent.features.network.har import _uri
from tests.support.agent import eventually
from tests.support.paths import ROOT

HAR_SCHEMA = ROOT / "tests/libraries/node_modules/har-schema/lib"
LOGIN = """fetch('/login?api_key=QUERYKEY&q=tea', {method: 'POST',
  headers: {Authorization: 'Bearer BEARERTOKEN', 'Content-Type': 'application/json'},
  body: JSON.stringify({user: 'ada', password: 'BODYPASSWORD'})}).then(r => r.text())"""
CREDENTIALS = ("QUERYKEY", "BEARERTOKEN", "BODYPASSWORD", "OLDCOOKIE", "NEWCOOKIE", "ISSUEDTOKEN")


def fetch(agent, url, options="{}"):
    return agent.js(
        f"fetch(args, {options}).then(async r => [r.status, await r.text()], () => 'failed')", args=url
    )


@pytest.fixture
def signed_in(agent, site):
    site.file(
        b'{"access_token": "ISSUEDTOKEN", "name": "Ada"}',
        "application/json",
        "/login",
        {"Set-Cookie": "fresh=NEWCOOKIE; Path=/login"},
    )
    agent.open("<script>document.cookie = 'old=OLDCOOKIE; Path=/login'</script>")
    agent.js(LOGIN)
    return agent


@pytest.fixture
def routed(agent):
    agent.open("<p>Shop")
    yield agent
    agent.route(action="clear")


def test_lists_only_the_current_document(agent):
    agent.open("<p>One")
    fetch(agent, "/api/old")
    agent.open("<p>Two")
    fetch(agent, "/api/a?body=first")
    fetch(agent, "/api/b?status=503")
    rows = agent.network(filter="/API/", body=True)["requests"]
    assert [(row["method"], row["status"], row["resourceType"]) for row in rows] == [
        ("GET", 200, "Fetch"),
        ("GET", 503, "Fetch"),
    ]
    assert rows[0]["body"] == "first"
    assert [row["status"] for row in agent.network(failed=True)["requests"]] == [503]
    cut = agent.network(filter="/api/", limit=1)
    assert (cut["count"], cut["truncated"], cut["requests"][0]["status"]) == (2, True, 503)


def test_bodies_are_cut_and_binary_ones_left_out(agent, site):
    agent.open("<p>Bodies")
    fetch(agent, site.file(b"x" * 5000, "text/plain", "/b/long"))
    fetch(agent, site.file(b"\0\xff\1", "application/octet-stream", "/b/binary"))
    long, binary = agent.network(filter="/b/", body=True)["requests"]
    assert (len(long["body"]), long["bodyTruncated"]) == (2000, True)
    assert "body" not in binary and "3 bytes" in binary["bodyOmitted"]


def test_a_body_that_the_page_has_not_read(agent):
    agent.open("<p>Unread")
    agent.js("fetch('/unread?body=waiting').then(r => void (window.answer = r))")

    def row():
        return agent.network(filter="/unread", body=True)["requests"][0]

    eventually(lambda: "pending" not in row())
    assert row()["body"] == row()["body"] == "waiting"
    agent.js("answer.text()")
    assert row()["body"] == "waiting"


def test_credentials_are_hidden_unless_asked_for(signed_in):
    number = signed_in.network(filter="/login")["requests"][0]["number"]
    hidden = json.dumps(signed_in.network(request=number))
    assert [each for each in CREDENTIALS if each in hidden] == []
    assert all(each in hidden for each in ("q=tea", "ada", "Ada", "application/json"))
    shown = json.dumps(signed_in.network(request=number, credentials=True))
    assert [each for each in CREDENTIALS if each not in shown] == []
    assert signed_in.network(filter="QUERYKEY")["requests"] == []
    signed_in.refused("network", "not_found", request=10**6)


def test_har_fits_its_schema(signed_in, tmp_path):
    fetch(signed_in, "/hop?to=/landed")
    signed_in.route(action="block", pattern="/blocked", times=1)
    fetch(signed_in, "/blocked")
    signed_in.route(action="clear")
    path = Path(signed_in.network(action="har", body=True, out=str(tmp_path / "a.har"))["path"])
    schemas = {each.name: json.loads(each.read_text()) for each in HAR_SCHEMA.glob("*.json")}
    registry = Registry().with_resources(
        (name, Resource.from_contents(each)) for name, each in schemas.items()
    )
    har = json.loads(path.read_text())
    Draft6Validator(
        schemas["har.json"], registry=registry, format_checker=Draft6Validator.FORMAT_CHECKER
    ).validate(har)
    answers = [each["response"] for each in har["log"]["entries"] if "favicon" not in each["request"]["url"]]
    assert [(each["status"], each["redirectURL"]) for each in answers] == [
        (200, ""),
        (200, ""),
        (302, "/landed"),
        (200, ""),
        (0, ""),
    ]
    assert [each for each in CREDENTIALS if each in path.read_text()] == []
    assert path.stat().st_mode & 0o777 == 0o600
    whole = Path(signed_in.network(action="har", body=True, credentials=True)["path"]).read_text()
    assert [each for each in CREDENTIALS if each not in whole] == []


def test_a_har_url_has_brackets_only_around_its_host():
    assert _uri("http://[::1]:8000/a[0]?b[]=|") == "http://[::1]:8000/a%5B0%5D?b%5B%5D=%7C"


def test_stats(agent, site):
    agent.open("<p>Stats")
    fetch(agent, site.file(b"x" * 50_000, "text/plain", "/s/big"))
    fetch(agent, "/s/missing?status=404")
    stats = agent.network(action="stats", type="fetch")["stats"]
    assert (stats["count"], stats["failed"], stats["by_status"]) == (2, 1, {"200": 1, "404": 1})
    assert stats["largest"][0]["url"].endswith("/s/big") and stats["by_type"]["Fetch"]["size"] > 50_000


def test_live_abort_lasts_while_it_watches(agent):
    agent.open(
        "<script>(async () => { for (;;) { await fetch('/beat').catch(() => {}); await new Promise(r => setTimeout(r, 30)) } })()</script>"
    )
    reply = eventually(lambda: (seen := agent.network(live=0.3, abort="*/beat"))["blocked"] and seen)
    assert any("BLOCKED" in row.get("error", "") for row in reply["requests"])
    assert fetch(agent, "/beat") == [200, ""]
    agent.open("<p>Quiet")


def test_abort_alone_lasts_until_cleared(routed):
    routed.network(abort="*track*")
    assert fetch(routed, "/track.gif") == "failed"
    assert routed.route(action="clear")["cleared"] == 1
    assert fetch(routed, "/track.gif") == [200, ""]


def test_routes_answer_without_the_server(routed, site):
    routed.route(action="answer", pattern="/mocked", body={"n": 1}, status=599, method="put", times=1)
    options = "{method: 'PUT', headers: {'X-Own': '1'}}"
    assert fetch(routed, site.other + "/mocked", options) == [599, '{"n":1}']
    assert not [each for each in site.seen if each["path"] == "/mocked"]
    assert fetch(routed, "/mocked", options) == [200, ""]
    assert routed.route(action="list")["routes"][0]["hits"] == 1


def test_a_delayed_request_is_held(routed, site):
    routed.route(action="delay", pattern="/held", ms=600_000)
    routed.js("void fetch('/held')")
    eventually(lambda: routed.route(action="list")["routes"][0]["hits"])
    routed.route(action="delay", pattern="/brief", ms=1)
    assert fetch(routed, "/brief?body=late") == [200, "late"]
    assert not [each for each in site.seen if each["path"] == "/held"]


@pytest.mark.parametrize(
    "keys",
    [
        {"action": "block"},
        {"action": "delay", "pattern": "x"},
        {"action": "block", "pattern": "x", "status": 500},
        {"action": "answer", "pattern": "x", "headers": ["A: b\r\nC: d"]},
    ],
)
def test_bad_routes(agent, keys):
    agent.refused("route", "bad_request", **keys)


def test_console(agent):
    agent.open("<script>console.log('earlier page')</script>")
    agent.open(
        """<button onclick="textContent = 'Done'">Go</button><script>
        const cart = {items: [{sku: 7}], tags: new Set(['a']), get trap() { window.sprung = true }}; cart.self = cart;
        console.log('%c%s has %d', 'color: red', 'Ada', 3, cart, null, true); console.warn('low');
        boom()</script><iframe src="$OTHER/?header=Content-Type:text/html&body=<script>console.info(1%2B1)</script>"></iframe>"""
    )
    said = [(each["level"], each["message"].partition("\n")[0]) for each in agent.console()["messages"]]
    assert said[:3] == [
        ("log", 'Ada has 3 {items: [{sku: 7}], tags: Set {"a"}, trap: (getter), self: [Circular]} null true'),
        ("warn", "low"),
        ("exception", "Uncaught ReferenceError: boom is not defined"),
    ]
    assert said[3:] == [("info", "2")]
    assert agent.js("window.sprung") is None
    assert agent.click(selector="button")["delivery"] == "target_hit"
    assert [each["level"] for each in agent.console(level="error", clear=True)["messages"]] == ["exception"]
    assert agent.console()["messages"] == []


def test_console_is_bounded_and_holds_no_secret(agent):
    agent.open(
        "<input type=password oninput='for (let i = 0; i < 1500; i++) console.log(i); console.log({typed: value})'>"
    )
    agent.fill(selector="input", value="console-hunter2")
    reply = agent.console(limit=1)
    assert reply["messages"][0]["message"] == '{typed: "<redacted>"}'
    assert reply["truncated"] and reply["count"] <= 1000


@pytest.mark.slow
def test_another_process_sees_the_history_the_console_and_the_timings(home, site):
    alone = {"CHROME_AGENT_RESIDENT": "0"}
    second = site.page(
        "<title>Second</title><script src=/lib.js></script><script>console.log('hello')</script>"
    )
    first = site.page(f"<title>First</title><a href='{second}?token=URLTOKEN'>On</a>")
    home.cli("goto", site.origin + first, env=alone)
    home.cli("click", "--selector", "a", env=alone)
    entries = home.json("history")["entries"]
    assert [(each["title"], each["page"]) for each in entries] == [
        ("First", "default"),
        ("Second", "default"),
    ]
    assert "URLTOKEN" not in (home.path / "visits.jsonl").read_text()
    assert home.json("history", "--filter", "first")["count"] == 1
    assert home.cli("console").stdout == "log: hello\n"
    listed = home.json("network", "--filter", "lib.js")
    assert listed["requests"][0]["status"] == 200 and listed["warnings"]


def test_events_by_cursor(agent):
    agent.open("<p>Events")
    start = agent.cdp_events(action="subscribe", events=["Runtime.consoleAPICalled"])["cursor"]
    agent.js("console.log('a'); console.log('b')")
    agent.console()
    agent.js("console.log('c')")
    first = agent.cdp_events(cursor=start, limit=1)
    rest = agent.cdp_events()
    assert first["more"] and "more" not in rest
    assert [each["params"]["args"][0]["value"] for each in first["events"] + rest["events"]] == [
        "a",
        "b",
        "c",
    ]
    agent.js("for (let i = 0; i < 1200; i++) console.log(i)")
    assert agent.cdp_events(limit=1)["dropped"] == 200
    end = agent.cdp_events(action="unsubscribe")["cursor"]
    agent.js("console.log('unheard')")
    assert agent.cdp_events(cursor=end)["events"] == []
    agent.refused("cdp_events", "stale", cursor=end + 1)
    agent.cdp(method="Runtime.disable")
