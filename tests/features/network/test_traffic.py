"""Messages, workers' requests, decoded bodies and the summary of an API."""

import base64
import json
import threading
from pathlib import Path

import cbor2
import msgpack
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator
from websockets.sync.server import serve

from chrome_agent.analysis.grpc import build_frames
from chrome_agent.page import stream_messages
from chrome_agent.page.stream_messages import MessageBuffer, StreamMessage
from tests.support.agent import eventually, verdict

TYPED = "typed-hunter2"
JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.c2ln"
EVENTS = b'data: one\n\nevent: price\nid: 4\ndata: {"token": "SSETOKEN",\ndata: "n": 2}\n\n'
POST = """(async ([url, type, bytes]) => void await (await fetch(url,
  {method: 'POST', headers: {'Content-Type': type}, body: new Uint8Array(bytes)})).arrayBuffer())(args)"""


@pytest.fixture(scope="module")
def echo():
    def handle(socket):
        for message in socket:
            socket.send(message)

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/echo"


def exchange(agent, url, *messages):
    """Opens a socket, and sends each message once the one before has come back."""
    agent.js(
        """(async ([url, messages]) => {
          const line = window.line = new WebSocket(url);
          await new Promise(done => line.onopen = done);
          for (const each of messages) await new Promise(done => {
            line.onmessage = done; line.send(Array.isArray(each) ? new Uint8Array(each) : each) });
        })(args)""",
        args=[url, [each if isinstance(each, str) else list(each) for each in messages]],
    )


def field(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


def test_a_sockets_messages(agent, echo):
    agent.open("<p>Chat")
    exchange(agent, echo, '{"auth": "WSTOKEN", "room": 1}', msgpack.packb({"password": "PACKED", "n": 2}))
    listed = agent.network(action="messages")
    number = listed["requests"][0]["number"]
    assert [(m["request"], m["nth"], m["direction"], m.get("text")) for m in listed["stream_messages"]] == [
        (number, 1, "sent", '{"auth": "<redacted>", "room": 1}'),
        (number, 2, "received", '{"auth": "<redacted>", "room": 1}'),
        (number, 3, "sent", None),
        (number, 4, "received", None),
    ]
    decoded = agent.network(action="messages", request=number, decode=True, limit=1)
    assert (decoded["count"], decoded["truncated"]) == (4, True)
    assert decoded["stream_messages"][0]["decoded"] == {
        "format": "msgpack",
        "guessed": True,
        "data": {"password": "<redacted>", "n": 2},
    }
    assert "WSTOKEN" in agent.network(action="messages", credentials=True)["stream_messages"][0]["text"]
    assert agent.network(action="messages", live=0.01)["stream_messages"] == []


def test_server_sent_events_from_an_event_source_and_from_fetch(agent, site):
    agent.open("<p>Prices")
    agent.js(
        """new Promise(done => { const source = new EventSource(args);
          source.addEventListener('price', () => done(source.close())) }).then(() => fetch(args)).then(r => r.text())""",
        args=site.file(EVENTS, "text/event-stream"),
    )
    messages = agent.network(action="messages")["stream_messages"]
    assert [(each["event"], each.get("eventId"), each["text"]) for each in messages] == 2 * [
        ("message", None, "one"),
        ("price", "4", '{"token": "<redacted>",\n"n": 2}'),
    ]


def test_the_buffer_is_bounded_by_count_and_by_size(monkeypatch):
    monkeypatch.setattr(stream_messages, "MAX_MESSAGES", 3)
    monkeypatch.setattr(stream_messages, "MAX_CHARS", 10)
    buffer, kept = MessageBuffer(), []
    for nth, size in enumerate([1, 1, 1, 1, 11, 9], 1):
        buffer.add(StreamMessage(1, nth, "sent", "x" * size))
        kept.append([each.nth for each in buffer])
    assert kept[3:] == [[2, 3, 4], [2, 3, 4], [4, 6]]


def test_requests_of_every_kind_of_worker(agent, site):
    def script(code, path):
        return site.file(code.encode(), "text/javascript", f"/workers/{path}.js")

    script("fetch('/by/worker?body=w').then(r => r.text()).then(postMessage)", "own")
    script(
        "onconnect = e => fetch('/by/shared?body=s').then(r => r.text()).then(t => e.ports[0].postMessage(t))",
        "shared",
    )
    script(
        """onactivate = e => e.waitUntil(clients.claim());
        onfetch = e => e.request.url.endsWith('/by/page') && e.respondWith(fetch('/by/service?body=v'))""",
        "service",
    )
    agent.goto(url=site.origin + site.page("<p>Workers", "/workers/"))
    agent.js("""(async () => {
      await new Promise(done => new Worker('own.js').onmessage = done);
      await new Promise(done => (window.shared = new SharedWorker('shared.js')).port.onmessage = done);
      const claimed = new Promise(done => navigator.serviceWorker.oncontrollerchange = done);
      const registration = await navigator.serviceWorker.register('service.js');
      await claimed; await (await fetch('/by/page')).text(); await registration.unregister();
    })()""")

    def rows():
        found = agent.network(filter="/by/", body=True)["requests"]
        return [(each.get("worker"), each.get("fromServiceWorker"), each.get("body")) for each in found]

    expected = {
        ("worker", None, "w"),
        ("shared_worker", None, "s"),
        (None, True, "v"),
        ("service_worker", None, None),
    }
    eventually(lambda: set(rows()) == expected)
    assert len(rows()) == 4


def test_bodies_are_decoded_and_then_redacted(agent, site):
    agent.open("<input type=password>")
    agent.fill(selector="input", value=TYPED)
    message = (
        b"\x08\x96\x01"
        + field(2, TYPED.encode())
        + field(3, JWT.encode())
        + field(4, b"\xff" + TYPED.encode())
    )
    hidden = {"1": 150, "2": "<redacted>", "3": "<redacted>", "4": {"hex": b"\xff<redacted>".hex()}}
    frames = build_frames([message], "gzip", 0)
    named, shown = {"secret": "NAMED", TYPED: [1]}, {"secret": "<redacted>", "<redacted>": [1]}
    multipart = b'--b\r\nContent-Disposition: form-data; name="password"\r\n\r\nNAMED\r\n--b--\r\n'
    cases = {
        "application/json": (json.dumps(named).encode(), shown),
        "application/x-msgpack": (msgpack.packb(named), shown),
        "application/cbor": (cbor2.dumps(named), shown),
        "application/x-www-form-urlencoded": (b"code=NAMED&q=a+b", {"code": "<redacted>", "q": "a b"}),
        "multipart/form-data; boundary=b": (multipart, {"password": "<redacted>"}),
        "application/x-own": (
            b"\0\0" + JWT.encode(),
            {"strings": ["<redacted>"], "hex": b"\0\0<redacted>".hex()},
        ),
        "application/x-protobuf": (message, hidden),
        "application/grpc": (build_frames([message]), hidden),
        "application/grpc-web+proto": (frames, hidden),
        "application/grpc-web-text": (base64.b64encode(frames), hidden),
    }
    for number, (mime, (body, _)) in enumerate(cases.items()):
        agent.js(POST, args=[site.file(body, mime, f"/coded/{number}"), mime, list(body)])
    agent.js(
        POST,
        args=[
            site.file(b"[" + b"1," * 5000 + b"1]", "application/json", "/coded/last"),
            "application/cbor",
            [0x82, 1],
        ],
    )
    *rows, last = agent.network(filter="/coded/", decode=True)["requests"]
    for row, (mime, (_, expected)) in zip(rows, cases.items(), strict=True):
        for key in ("requestDecoded", "decoded"):
            data = row[key]["data"]
            assert (data["messages"][0]["data"] if "grpc" in mime else data) == expected, (mime, key)
    assert "offset 2" in last["requestDecoded"]["problem"]
    assert last["decoded"]["truncated"] and 50 < len(last["decoded"]["data"]) < 2000
    shown = agent.network(request=rows[1]["number"], decode=True, credentials=True)["requests"][0]
    assert shown["decoded"]["data"] == {"secret": "NAMED", "<redacted>": [1]}


def test_the_api_as_openapi(agent, site, tmp_path):
    agent.open("<img src=/picture>")
    for number, item in enumerate([{"id": 1, "token": 5}, {"id": 2, "token": 6, "note": "PRIVATE"}], 1):
        path = site.file(json.dumps(item).encode(), "application/json", f"/shop/items/{number}")
        agent.js(
            "fetch(args + '?api_key=PRIVATE&page=2', {headers: {Authorization: 'Bearer PRIVATE'}}).then(r => r.text())",
            args=path,
        )
    agent.js(POST, args=["/shop/items?status=201", "application/cbor", list(cbor2.dumps({"sku": "tea"}))])
    reply = agent.network(action="api", filter="/shop/", out=str(tmp_path / "api.json"))
    text = Path(reply["path"]).read_text()
    OpenAPIV31SpecValidator(document := json.loads(text)).validate()
    assert reply["count"] == 3 and "PRIVATE" not in text + json.dumps(reply)
    post, get = reply["operations"]
    assert post["request"]["application/cbor"]["properties"] == {"sku": {"type": "string"}}
    assert (get["path"], get["auth"]) == ("/shop/items/{itemId}", ["bearer"]) and get["path"] in document[
        "paths"
    ]
    schema = get["responses"]["200"]["application/json"]
    assert (schema["required"], schema["properties"]["token"]) == (["id", "token"], {"type": "integer"})


@pytest.mark.parametrize(
    ("mime", "body", "headers", "error"),
    [
        (
            "+proto",
            b"",
            {"Grpc-Status": "7", "grpc-message": "no%20entry"},
            "gRPC status 7 PERMISSION_DENIED: no entry",
        ),
        ("+json", build_frames([b"{}"], status=5), {}, "gRPC status 5 NOT_FOUND"),
        ("-text", base64.b64encode(build_frames([b"\x08\x01"], status=13)), {}, "gRPC status 13 INTERNAL"),
        ("", build_frames([b"\x08\x01"], status=0), {}, None),
    ],
    ids=["headers", "trailers", "text", "ok"],
)
def test_a_grpc_status_decides_whether_a_call_failed(agent, site, mime, body, headers, error):
    path = site.file(body, f"application/grpc-web{mime}", headers=headers)
    agent.open(
        f"""<button onclick="fetch('{path}', {{method: 'POST'}}).then(r => r.arrayBuffer()).then(() => textContent = 'Next')">Go"""
    )
    reply = agent.click(selector="button")
    assert verdict(reply)[1:] == (("request_failed", "confirm") if error else ("tree_delta", "proceed"))
    assert reply["requests"][0].get("error") == error


def test_a_failed_grpc_call_that_its_client_then_aborts(agent, site):
    # The length promises more, so the response is still open when the page has read the trailers.
    path = site.file(
        build_frames([], status=5),
        "application/grpc-web",
        headers={"Content-Length": "999", "Connection": "keep-alive"},
    )
    agent.open(f"""<button>Go</button><script>document.querySelector('button').onclick = async ({{target}}) => {{
      const call = new AbortController(), response = await fetch('{path}', {{method: 'POST', signal: call.signal}});
      await response.body.getReader().read(); call.abort(); target.textContent = 'Next' }}</script>""")
    assert agent.click(selector="button")["requests"][0]["error"] == "gRPC status 5 NOT_FOUND"
    assert agent.network(filter=path, type="fetch")["requests"][0]["error"] == "net::ERR_ABORTED"


def test_analyze_takes_a_script_a_body_and_messages_from_the_page(agent, site, echo):
    site.file(b"localStorage.getItem('cart')", "text/javascript", "/taken/app.js")
    agent.open("<input type=password><script src=/taken/app.js></script>")
    agent.fill(selector="input", value=TYPED)
    assert agent.analyze(kind="js", script="app.js")["result"]["storage"][0]["key"] == "cart"
    answer = site.file(cbor2.dumps({"token": "NAMED", "n": 1}), "application/cbor", "/taken/data")
    agent.js(POST, args=[answer, "application/x-protobuf", list(b"\x08\x01" + field(2, TYPED.encode()))])
    exchange(agent, echo, b"\x08\x07", b"\x08\x08")
    number, socket = (
        agent.network(filter=each)["requests"][0]["number"] for each in ("/taken/data", "/echo")
    )
    assert agent.analyze(kind="body", request=number)["result"]["data"] == {"token": "<redacted>", "n": 1}
    sent = agent.analyze(kind="bytes", request=number, direction="sent", encode="hex")["result"]
    assert bytes.fromhex(sent["text"]) == b"\x08\x01" + field(2, b"*" * len(TYPED))
    found = agent.analyze(kind="protobuf", request=[f"{socket}.3", socket], direction="sent")["result"]
    assert found["messages"] == [{"1": 8}, {"1": 7}, {"1": 8}]
    agent.refused("analyze", "not_found", kind="body", request=f"{socket}.9")
    agent.refused("analyze", "not_found", kind="body", request=10**6)


@pytest.mark.slow
def test_a_request_that_a_service_worker_passes_on_counts_once(agent, site):
    site.file(
        b"onactivate = e => e.waitUntil(clients.claim()); onfetch = e => e.respondWith(fetch(e.request))",
        "text/javascript",
        "/passed/sw.js",
    )
    agent.goto(
        url=site.origin
        + site.page("<button onclick=\"fetch('save?status=500', {method: 'POST'})\">Save", "/passed/")
    )
    agent.js(
        "new Promise(done => { navigator.serviceWorker.oncontrollerchange = () => done(); navigator.serviceWorker.register('sw.js') })"
    )
    reply = agent.click(selector="button")
    assert verdict(reply)[1] == "request_failed" and len(reply["requests"]) == 1
    assert agent.network(filter="/passed/save")["count"] == 2
    assert agent.network(action="api", filter="/passed/save")["count"] == 1
    agent.js("navigator.serviceWorker.getRegistration().then(each => each.unregister())")
