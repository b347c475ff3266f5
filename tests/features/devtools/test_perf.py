import json
from pathlib import Path

import pytest

from tests.support.agent import eventually
from tests.support.bundles import at


def artifact(reply):
    path = Path(reply["path"])
    assert path.stat().st_mode & 0o777 == 0o600
    return json.loads(path.read_text())


def test_metrics_name_the_largest_paint_a_shift_and_a_long_task(agent):
    agent.open("<div id=gap></div><h1 style='font-size:90px'>Large words</h1><p>small</p>")
    calm = eventually(lambda: "lcp_ms" in (reply := agent.perf(action="metrics")) and reply)
    assert calm["cls"] == 0
    assert calm["lcp_element"] == f"{agent.uid('heading', 'Large words')} <h1>"
    assert calm["ttfb_ms"] <= calm["fcp_ms"] <= calm["lcp_ms"]
    agent.js(
        "void setTimeout(() => { gap.style.height = '300px'; for (const end = Date.now() + 200; Date.now() < end; ); })"
    )
    reply = eventually(lambda: (reply := agent.perf(action="metrics"))["cls"] and reply)
    assert reply["longest_task_ms"] >= 195 and reply["blocking_ms"] >= 145
    assert {"layout-shift", "longtask", "navigation"} <= {each["entryType"] for each in artifact(reply)}


def test_the_hot_function_has_its_original_name_and_line(agent, shop):
    agent.goto(url=shop)
    agent.perf(action="cpu", phase="start")
    agent.refused("perf", "busy", action="cpu", phase="start")
    agent.click(selector="#grind")
    agent.refused("perf", "bad_request", action="cpu", phase="stop", filename="../x")
    reply = agent.perf(action="cpu", phase="stop")
    hot = reply["functions"][0]
    assert (hot["name"], at(hot["place"])) == ("grind", ("src/cart.ts", 14))
    profile = artifact(reply)
    assert set(profile["samples"]) <= {node["id"] for node in profile["nodes"]}
    assert len(profile["samples"]) == len(profile["timeDeltas"])
    # The tracker ran the timer, and the probe watched the click.
    frames = [node["callFrame"] for node in profile["nodes"]]
    assert {each["url"].rpartition("/")[2] for each in frames if each["scriptId"] != "0"} == {"app.js"}
    agent.refused("perf", "not_found", action="cpu", phase="stop")


def test_a_load_is_profiled_with_the_code_that_it_evals(agent):
    agent.open(
        "<script>eval('(function made() { for (let n = 0, x = 0; n < 3e7; n++) x = (x * 31 + n) % 1009 })')()</script>"
    )
    assert agent.perf(action="cpu", reload=True, seconds=0)["functions"][0]["name"] == "made"


def test_a_trace_shows_the_long_script(agent, shop):
    agent.goto(url=shop)
    agent.perf(action="trace", phase="start")
    agent.click(selector="#grind")
    agent.js("fetch('/x?token=hunter2hunter2').then(() => 0)")
    reply = agent.perf(action="trace", phase="stop")
    assert reply["long_tasks"] >= 1 and reply["longest_task_ms"] >= 390
    assert reply["main_thread_ms"]["scripting"] >= 390
    events = artifact(reply)["traceEvents"]
    calls = [
        each["args"]["data"]["url"] for each in events if each["name"] == "FunctionCall" and each["ph"] == "X"
    ]
    assert calls and all(url.endswith("app.js") for url in calls)
    assert "/x?token=" in json.dumps(events) and "hunter2" not in json.dumps(events)


def test_the_heap_shows_the_leak_and_no_secret(agent):
    agent.open("""<input type=password id=p oninput='window.copy = value'><script>
        class Leak { constructor() { this.a = this.b = this.c = 1 } }
        const leaks = Array.from({length: 50000}, () => new Leak());
        const loose = Array.from({length: 7}, () => document.createElement('div'));</script>""")
    agent.fill(selector="#p", value="heap-only-Zq81")
    reply = agent.perf(action="heap")
    assert next(each["count"] for each in reply["classes"] if each["name"] == "Leak") in range(50000, 50003)
    assert reply["detached_elements"] >= 7
    strings = artifact(reply)["strings"]
    assert "<redacted>" in strings and not any("heap-only-Zq81" in each for each in strings)


def test_coverage_finds_the_unused_half(agent, site):
    body = "window.n = performance.now();" * 30
    code = f"function first() {{{body}}}\nfunction later() {{{body}}}\nfirst(); debugger;"
    script = site.file(code.encode(), "text/javascript", "/half.js")
    sheet = site.file(b"button { color: red }\n.never { color: tan }", "text/css", "/half.css")
    agent.open(
        f"<link rel=stylesheet href={sheet}><button onclick=later()>Go</button><script src={script}></script>"
    )

    def shares(reply):
        return {
            each["url"].rpartition("/")[2]: each["unused_chars"] / each["chars"] for each in reply["files"]
        }

    reply = agent.perf(action="coverage", seconds=0)
    found = shares(reply)
    assert (found["half.js"], found["half.css"]) == pytest.approx((0.5, 0.5), abs=0.03)
    assert all(each["url"].startswith(site.origin) for each in reply["files"])
    (entry,) = (each for each in artifact(reply) if each["url"].endswith("half.css"))
    assert [entry["text"][each["start"] : each["end"]] for each in entry["ranges"]] == [
        "button { color: red }"
    ]
    agent.perf(action="coverage", phase="start")
    agent.click(selector="button")
    assert shares(agent.perf(action="coverage", phase="stop"))["half.js"] == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"action": "heap", "phase": "start"},
        {"action": "cpu", "phase": "start", "seconds": 0},
        {"action": "cpu", "phase": "stop", "reload": True},
    ],
)
def test_keys_that_would_be_ignored_are_refused(agent, keys):
    agent.refused("perf", "bad_request", **keys)


def test_allocations_name_the_function_whose_memory_is_kept(agent):
    agent.open("""<script>
        function hoard() { window.kept = Array.from({length: 200}, () => new Array(5000).fill(1)) }
        function churn() { for (let n = 0; n < 800; n++) window.last = new Array(5000).fill(1) }
        function both() { hoard(); churn() }</script>""")
    agent.perf(action="allocations", phase="start")
    agent.js("both()")
    reply = agent.perf(action="allocations", phase="stop")
    first = reply["allocators"][0]
    assert first["place"]["line"] == 2 and 3e6 < first["bytes"] <= reply["bytes"] < 10e6
    assert artifact(reply)["head"]["children"] and reply["path"].endswith(".heapprofile")
