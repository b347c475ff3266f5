"""Something goes wrong at each step of an action in turn."""

import asyncio
import itertools

import orjson
import pytest

from chrome_agent.cdp.connection import CdpError, Connection, reject
from tests.support.faults import Bench
from tests.support.tiers import slow

# The count outlives the document, and its server hears nothing.
COUNTER = "<button onclick='o.textContent = `Clicks ${sessionStorage.clicks = +sessionStorage.clicks + 1}`'>Go</button><p id=o>None</p>"


@pytest.fixture
def bench(shared_home, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(shared_home.path))
    return Bench(monkeypatch, "faults")


def refuse(session, method, url):
    future = asyncio.get_running_loop().create_future()
    reject(future, CdpError(method, "Internal error"))
    return future


def navigate(session, method, url):
    session.send("Page.navigate", url=url)


def drop_socket(session, method, url):
    session.connection.close()


@pytest.mark.parametrize("fault", [refuse, slow(navigate), slow(drop_socket)])
def test_a_fault_at_every_call_of_a_click(bench, site, fault):
    url, elsewhere = (
        site.origin + site.page(html) for html in (COUNTER, "<h1 style='margin-top:300px'>Elsewhere</h1>")
    )

    async def scenario(bench):
        for nth in itertools.count(1):
            await bench.must("goto", url=url)
            await bench.must("eval", expression="sessionStorage.clicks = 0")

            def hook(number, session, method, nth=nth):
                return fault(session, method, elsewhere) if number == nth else None

            reply = await bench.under(hook, "click", selector="button", timeout=20)
            if bench.calls < nth:
                assert nth > 10
                return
            if fault is navigate:
                await bench.must("wait", text="Elsewhere")
            clicks = (await bench.must("eval", expression="+sessionStorage.clicks"))["result"]
            assert clicks <= 1 and reply.get("code") not in ("internal", "timeout"), (nth, reply)
            if clicks:
                assert (
                    reply.get("verdict") in ("changed", "navigated", "unknown") and reply["next"] != "retry"
                ), (nth, reply)
            else:
                assert reply.get("next") != "proceed", (nth, reply)
            # Whatever was lost, the mirror is not left behind.
            shown = (await bench.must("inspect"))["snapshot"]
            assert fault is navigate or ("Clicks 1" in shown) == bool(clicks), (nth, shown)

    bench.play(scenario)


def test_a_refused_part_of_the_tree_is_made_up_for(bench, site):
    def hook(number, session, method):
        return refuse(session, method, "") if method == "Accessibility.getChildAXNodes" else None

    async def scenario(bench):
        await bench.must("goto", url=site.origin + site.page(COUNTER))
        await bench.must("eval", expression="sessionStorage.clicks = 0")
        assert "Clicks 1" in (await bench.under(hook, "click", selector="button"))["delta"]

    bench.play(scenario)


@pytest.mark.parametrize("wire_first", [True, False])
def test_a_withheld_status_in_either_order(bench, site, monkeypatch, wire_first):
    """The network process and the page tell of one request by different roads."""
    read = Connection._handle_message
    held = []

    def read_reordered(connection, data):
        wire = b'"Network.responseReceivedExtraInfo"' in data and b'"statusCode":500' in data
        if wire_first and b'"Network.requestWillBeSent"' in data and b"/pay" in data:
            held.append(data)
        elif wire and not wire_first:
            asyncio.get_running_loop().call_later(0.1, read, connection, data)
        elif held and not wire:
            held.append(data)
        else:
            read(connection, data)
            while held:
                read(connection, held.pop(0))

    async def scenario(bench):
        pay = "innerText = `Paid`; fetch(`$OTHER/pay?status=500&ms=50`, {method: `POST`}).catch(() => {})"
        await bench.must("goto", url=site.origin + site.page(f"<button onclick='{pay}'>Pay</button>"))
        monkeypatch.setattr(Connection, "_handle_message", read_reordered)
        connection = bench.engine.browsers["default"].chrome.connection
        connection._transport.listen(connection._handle_message, connection._handle_close)
        reply = await bench.must("click", selector="button")
        assert (reply["verdict_reason"], reply["requests"][0]["status"]) == ("request_failed", 500)

    bench.play(scenario)


def test_messages_with_unknown_fields(bench, site, monkeypatch):
    read = Connection._handle_message

    def widen(value):
        if isinstance(value, dict):
            return {
                key: each if key in ("headers", "value") else widen(each) for key, each in value.items()
            } | {"futureField": [1]}
        return [widen(each) for each in value] if isinstance(value, list) else value

    def read_widened(connection, data):
        read(connection, b'{"method":"Future.event","params":{}}')
        read(connection, orjson.dumps(widen(orjson.loads(data))))

    monkeypatch.setattr(Connection, "_handle_message", read_widened)

    async def scenario(bench):
        await bench.must(
            "goto", url=site.origin + site.page(f"{COUNTER}<iframe src=$OTHER{site.page('Inner')}></iframe>")
        )
        assert "Clicks" in (await bench.must("click", selector="button"))["delta"]
        assert "Inner" in (await bench.must("inspect"))["snapshot"]

    bench.play(scenario)
