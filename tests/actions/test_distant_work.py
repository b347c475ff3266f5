"""Work that goes on outside the page's own scripts: in a worker, behind a socket, or in Chrome."""

import json
import threading

import pytest
from websockets.sync.server import serve

from tests.actions.test_following import CHANGED, page
from tests.support.agent import eventually, verdict

STILL_WORKING = ("changed", "still_working", "confirm")


def worker(site, code):
    return f"const worker = new Worker('{site.file(code.encode(), 'text/javascript')}')"


def late_entry(agent, **keys):
    entries = []

    def arrived():
        entries.extend(agent.inspect(**keys).get("late", ()))
        return entries

    eventually(arrived)
    (entry,) = entries
    return entry


def test_a_workers_request(agent, site):
    code = "onmessage = () => { fetch('/save?status=500&ms=200', {method: 'POST'}); postMessage(1) }; postMessage(0)"
    agent.open(
        page(
            "worker.postMessage(1)",
            worker(site, code) + "; worker.onmessage = e => e.data ? done() : beats++",
        )
    )
    agent.wait(js="beats")
    reply = agent.click(selector="#go")
    assert verdict(reply) == ("changed", "request_failed", "confirm")
    assert reply["requests"] == [{"method": "POST", "url": f"{site.origin}/save", "status": 500}]
    assert agent.network(filter="/save")["count"] == 1


def test_a_worker_that_was_not_asked(agent, site):
    code = "setInterval(() => fetch('/save?status=500', {method: 'POST'}).then(() => postMessage(0)), 20)"
    agent.open(page("soon()", worker(site, code) + "; worker.onmessage = () => beats++"))
    agent.wait(js="beats")
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and "requests" not in reply


@pytest.mark.parametrize(
    "handler",
    [
        "AbortSignal.timeout(200).onabort = soon",
        "AbortSignal.any([AbortSignal.timeout(200)]).addEventListener('abort', done)",
        "const signal = AbortSignal.timeout(2500); signal.onabort = soon; await fetch('/x', {signal}); done()",
    ],
)
def test_a_signal_that_times_out(agent, handler):
    agent.open(page(handler))
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and '"After"' in reply["delta"] and "pending" not in reply


def refresh(seconds, path):
    return f"<meta http-equiv=refresh content='{seconds};url={path}'>"


def test_a_refresh_that_an_action_sets(agent, site):
    there = site.page("<h1>There</h1>")
    agent.open(page(f'done(); document.head.insertAdjacentHTML("beforeend", "{refresh(1, there)}")'))
    reply = agent.click(selector="#go")
    assert reply["verdict"] == "navigated" and '"There"' in reply["delta"]
    agent.open(page(f'done(); document.head.insertAdjacentHTML("beforeend", "{refresh(60, there)}")'))
    assert verdict(agent.click(selector="#go")) == STILL_WORKING


def test_a_landing_that_refreshes(agent, site):
    there = site.page("<h1>There</h1>")
    assert agent.open(f"{refresh(1, there)}<p>One moment</p>")["url"].endswith(there)
    assert there in agent.open(f"{refresh(60, there)}<p>Moved</p>")["landed"]["hint"]


@pytest.fixture
def jobs():
    """A socket server that answers with the request's `first` at once, and with its `last` when released."""
    release = threading.Event()

    def answer(connection):
        for frame in connection:
            job = json.loads(frame)
            connection.send(json.dumps({"id": job["id"], **job["first"]}).encode())
            release.wait(30)
            connection.send(json.dumps({"id": job["id"], **job["last"]}).encode())

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/jobs", release
        release.set()
        server.shutdown()


def open_jobs(agent, url, first, last):
    job = json.dumps({"id": 7, "first": first, "last": last})
    setup = (
        f"const line = new WebSocket('{url}'); line.binaryType = 'arraybuffer'; line.onopen = () => beats++;"
        "line.onmessage = e => out.innerHTML = JSON.parse(new TextDecoder().decode(e.data)).html"
    )
    agent.open(page(f"await fetch('/log', {{method: 'POST'}}); line.send(JSON.stringify({job}))", setup))
    agent.wait(js="beats")


@pytest.mark.parametrize("first", [{"state": "busy", "html": "[*]"}, {"html": "Saving..."}])
def test_a_job_behind_a_socket_that_fails_later(agent, jobs, first):
    url, release = jobs
    open_jobs(agent, url, first, {"state": "idle", "html": "<b class=error style=color:red>Disk full</b>"})
    reply = agent.click(selector="#go", settle_ms=300)
    assert verdict(reply) == STILL_WORKING and len(reply["requests"]) == 1
    release.set()
    entry = late_entry(agent)
    assert verdict(entry) == ("changed", "page_alerted", "confirm")
    assert [(each["text"], each["tone"]) for each in entry["messages"]] == [("Disk full", "error")]
    assert (entry["cmd"], entry["uid"], entry["name"]) == ("click", reply["uid"], "Go")
    assert "requests" not in entry and "late" not in agent.inspect()


def test_a_late_entry_keeps_to_the_budget_of_the_reply_that_carries_it(agent, jobs):
    url, release = jobs
    html = "".join(f"<div class=error style=color:red>Row {n} failed {'badly ' * 9}</div>" for n in range(4))
    open_jobs(agent, url, {"state": "busy", "html": "[*]"}, {"state": "idle", "html": html})
    agent.click(selector="#go", settle_ms=300)
    release.set()
    entry = late_entry(agent, budget=100)
    assert 0 < len(entry["delta"]) + sum(len(each["text"]) for each in entry.get("messages", ())) <= 100


def test_network_lists_sockets(agent, jobs):
    url, release = jobs
    release.set()
    open_jobs(agent, url, {"state": "busy", "html": "[*]"}, {"state": "idle", "html": "Done"})
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and '"Done"' in reply["delta"] and "pending" not in reply
    (listed,) = agent.network(type="websocket")["requests"]
    assert (listed["url"], listed["status"], listed["state"]) == (url, 101, "open")
    assert (listed["framesSent"], listed["framesReceived"]) == (1, 2) and "pending" not in listed
    assert agent.network(action="har", body=True)["count"] >= 3
    agent.js("line.close()")
    eventually(lambda: agent.network(type="websocket")["requests"][0]["state"] == "closed")


def test_a_job_stays_its_actions_when_another_uses_the_socket(agent, jobs):
    url, release = jobs
    last = {"state": "idle", "html": "<b class=error style=color:red>Disk full</b>"}
    open_jobs(agent, url, {"state": "busy", "html": "[*]"}, last)
    agent.click(selector="#go", settle_ms=300, id="first")
    agent.js("""go.onclick = () => line.send('{"id": 8, "first": {}, "last": {}}');
        line.onmessage = e => (e = JSON.parse(new TextDecoder().decode(e.data))).html && (out.innerHTML = e.html); 0""")
    agent.click(selector="#go", settle_ms=100)
    release.set()
    entry = late_entry(agent)
    assert (entry["id"], entry["messages"][0]["text"]) == ("first", "Disk full")
