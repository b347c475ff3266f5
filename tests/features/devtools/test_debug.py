import subprocess
import sys

import pytest

from tests.support import bundles
from tests.support.agent import eventually, verdict
from tests.support.bundles import at


@pytest.fixture(scope="module")
def readable(site, tmp_path_factory):
    """The shop with its variables' names kept."""
    return bundles.serve(site, bundles.build(tmp_path_factory.mktemp("plain"), "--sourcemap"), "/plain")


@pytest.fixture
def debug(agent):
    yield lambda action, **keys: agent.debug(action=action, **keys)
    agent.debug(action="clear")


def test_a_click_that_hits_a_breakpoint_says_so(agent, debug, readable):
    agent.goto(url=readable)
    assert at(debug("break", location="cart.ts:5", condition="price > 200")["breakpoints"][0]) == (
        "src/cart.ts",
        5,
    )
    hit = agent.refused("click", "busy", selector="#add")
    assert (verdict(hit), at(hit["paused"])) == (("unknown", "paused", "inspect"), ("src/cart.ts", 5))
    other = agent.refused("inspect", "busy")
    assert "paused" in other["error"] and "verdict" not in other
    state = debug("stack")
    assert [(each["function"], *at(each)) for each in state["stack"]] == [
        ("subtotal", "src/cart.ts", 5),
        ("showTotal", "src/main.ts", 4),
    ]
    assert state["source"] == "sum += price;"
    assert state["variables"].items() >= {"price": "250", "sum": "100", "prices": "[100, 250]"}.items()
    assert debug("eval", expression="({prices, sum})")["result"] == {"prices": [100, 250], "sum": 100}
    assert debug("eval", expression="typeof sum", depth=1)["result"] == "undefined"
    odd = "(loop => (loop.self = loop, [loop, prices, prices, new Set([1n]), document.querySelector('#add')]))({})"
    assert debug("eval", expression=odd)["result"] == [
        {"self": "[Circular]"},
        [100, 250],
        [100, 250],
        ["1"],
        '<button id="add"></button>',
    ]
    assert debug("eval", expression="null")["result"] is None
    agent.refused("debug", "page_error", action="eval", expression="nothing.here")
    agent.refused("debug", "timeout", action="eval", expression="for (;;);", timeout=1)
    assert agent.scripts(action="search", pattern="out of stock")["count"] == 1
    debug("eval", expression="sum = 1")
    assert "paused" not in debug("resume")
    assert "Total 251" in agent.text()["text"]
    debug("clear", breakpoint=1)
    assert verdict(agent.click(selector="#add")) == ("changed", "tree_delta", "proceed")


def test_steps_stay_in_the_pages_code(agent, debug, shop):
    agent.goto(url=shop)
    debug("break", location="src/main.ts:4")
    agent.refused("click", "busy", selector="#add")
    assert at(debug("step", how="into")["paused"]) == ("src/cart.ts", 3)
    assert debug("stack")["stack"][0]["function"] == "subtotal"
    seen = [at(debug("step", how="out")["paused"])]
    # setTimeout is wrapped by the tracker, and the probe hears the click after the page.
    while "paused" in (state := debug("step", how="into")):
        seen.append(at(state["paused"]))
    assert {file for file, _ in seen} == {"src/main.ts"} and ("src/main.ts", 6) in seen
    assert agent.click(selector="#fail")["errors"]


def test_exceptions_pause_where_they_are_thrown(agent, debug, shop):
    agent.goto(url=shop)
    debug("break", exceptions="uncaught")
    assert at(agent.refused("click", "busy", selector="#fail")["paused"]) == ("src/cart.ts", 11)
    assert debug("stack")["thrown"] == "Error: out of stock"


def test_a_paused_page_can_be_left_and_its_load_can_pause(agent, debug):
    url = agent.open("<script>function f() {\nwindow.ran = 1 }\nf()</script>")["url"]
    debug("break", location=f"{url}:2")
    for _ in range(2):
        assert at(agent.refused("reload", "busy")["paused"]) == (url, 2)
    assert agent.open("<title>Next</title>")["title"] == "Next"


def test_a_pause_between_commands_and_in_a_cross_site_frame(agent, debug, site):
    inner = site.page(
        "<script>async function f() { await fetch('/x?hold=frame-pause');\ndebugger }\nf()</script>"
    )
    agent.open("<p>Top</p>")
    debug("break")
    agent.open(f"<p>Top</p><iframe src=$OTHER{inner}></iframe>")
    site.release("frame-pause")
    state = debug("stack", wait=20)
    assert (state["reason"], at(state["paused"])) == ("debugger", (site.other + inner, 2))
    debug("clear")
    assert "Top" in agent.text()["text"]


def test_variables_hold_no_secret(agent, debug):
    agent.open(
        "<input type=password id=p><button onclick='const word = p.value, all = {word}; debugger'>Go</button>"
    )
    agent.fill(selector="#p", value="paused-Kx93")
    debug("break")
    agent.refused("click", "busy", selector="button")
    assert (
        debug("stack")["variables"].items() >= {"word": '"<redacted>"', "all": '{word: "<redacted>"}'}.items()
    )
    assert debug("eval", expression="word")["result"] == "<redacted>"


def test_bad_requests(agent, debug, shop):
    agent.goto(url=shop)
    agent.refused("debug", "bad_request", action="break", location="cart.ts")
    agent.refused("debug", "bad_request", action="resume", how="into")
    agent.refused("debug", "not_found", action="break", location="gone.ts:1")
    agent.refused("debug", "not_found", action="break", location="cart.ts:900")
    agent.refused("debug", "not_actionable", action="step")


@pytest.mark.slow
def test_across_cli_verbs_and_resumed_when_the_owner_goes(home, site, readable):
    home.cli("goto", readable)
    assert home.cli("debug", "break", "cart.ts:7").stdout.startswith("breakpoint 1 at src/cart.ts:7:")
    assert "paused in the debugger at src/cart.ts:7" in home.cli("click", "--selector", "#add").stderr
    assert home.cli("debug", "eval", "sum * 2").stdout == "700\n"
    assert "Paused at src/main.ts:" in home.cli("debug", "step", "out").stdout
    # Another process takes the page, and the script is finished rather than ended.
    pipe = home.pipe(site)
    assert "Total 350" in pipe.text()["text"]
    pipe.reload()
    pipe.debug(action="break", location="cart.ts:3")
    pipe.refused("click", "busy", selector="#add")
    pipe.process.kill()
    eventually(lambda: "Total 350" in home.cli("text").stdout)
    assert home.json("--no-eval", "debug", "break", "cart.ts:3")["code"] == "denied"


def test_start_up_imports_no_debugger_or_profiler():
    code = (
        "import sys; from chrome_agent.engine.dispatcher import Engine;"
        "from chrome_agent.frontends.mcp import tools; Engine();"
        "assert {'debug', 'perf', 'scripts'} <= set(tools.tool_groups()['debug']) - set(tools.DEFAULT_TOOLS);"
        "loaded = {name.rpartition('.')[2] for name in sys.modules if '.features.devtools.' in name};"
        "assert loaded == {'state', 'source_map_cache', 'cdp_events', 'console'}, loaded"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_watches_and_running_to_a_line(agent, debug, readable):
    agent.goto(url=readable)
    debug("break", location="cart.ts:3")
    for expression in ("prices.length", "sum", "prices.pop()"):
        listed = debug("watch", expression=expression)["watches"]
    assert list(listed.values()) == [None] * 3
    agent.refused("click", "busy", selector="#add")
    agent.refused("debug", "not_found", action="until", location="cart.ts:900")
    state = debug("until", location="cart.ts:5")
    assert (state["reason"], at(state["paused"])) == ("until", ("src/cart.ts", 5))
    assert "side-effect" in state["watches"].pop("prices.pop()")
    assert state["watches"] == {"prices.length": "2", "sum": "0"}
    debug("watch", expression="prices.pop()", remove=True)
    # The loop passes line 5 again, where the first goal must be gone.
    assert debug("until", location="cart.ts:7")["watches"] == {"prices.length": "2", "sum": "350"}
    assert "ReferenceError" in debug("stack", depth=1)["watches"]["sum"]
    assert "without reaching" in debug("until", location="cart.ts:11", timeout=0.8)["message"]
    assert agent.click(selector="#fail")["errors"]


def test_a_skipped_file_of_a_bundle_is_stepped_over(agent, debug, shop):
    agent.goto(url=shop)
    debug("break", location="src/main.ts:4")
    assert debug("skip", pattern="cart.ts")["message"].endswith(": 1.")
    agent.reload()
    agent.refused("click", "busy", selector="#add")
    assert at(debug("step", how="into")["paused"]) == ("src/main.ts", 5)
    debug("resume")
    debug("skip", remove=True)
    agent.refused("click", "busy", selector="#add")
    assert at(debug("step", how="into")["paused"]) == ("src/cart.ts", 3)


def test_breakpoints_on_an_event_and_on_a_request(agent, debug, site):
    site.file(b"function post(url) {\n  return fetch(url);\n}", "text/javascript", "/node_modules/http.js")
    site.file(
        b"function save() {\n  post('/other');\n  post('/api/save?token=HIDDEN');\n}\nb.addEventListener('click', save);",
        "text/javascript",
        "/save.js",
    )
    agent.open(
        "<button id=b>Save</button><p>Text</p><script src=/node_modules/http.js></script><script src=/save.js></script>"
    )
    listed = debug("break", event="click", request="/api/")["triggers"]
    assert listed == [{"number": 1, "request": "/api/"}, {"number": 2, "event": "click"}]
    # Only the injected scripts listen here.
    agent.click(selector="p")
    agent.refused("click", "busy", selector="#b")
    state = debug("stack")
    assert (state["reason"], state["trigger"], state["stack"][0]["function"]) == ("event", "click", "save")
    state = debug("resume")
    assert (state["reason"], state["source"]) == ("request", "return fetch(url);")
    assert state["trigger"].endswith("/api/save?token=<redacted>")
    debug("resume")
    debug("clear", breakpoint=2)
    debug("skip")
    agent.refused("click", "busy", selector="#b")
    assert [(each["function"], each["line"]) for each in debug("stack")["stack"]] == [("save", 3)]
    debug("clear")
    debug("break")
    agent.click(selector="#b")


def test_a_cleared_breakpoint_does_not_come_back(agent, debug, shop):
    agent.goto(url=shop)
    debug("break", location="src/main.ts:6")
    debug("clear")
    agent.reload()
    debug("break")
    agent.click(selector="#add")
    assert debug("break", location="src/main.ts:6")["breakpoints"]
