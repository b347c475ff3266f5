"""Processes that die, in the middle of a command and between two."""

import json
import signal
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from chrome_agent.browser import processes
from tests.support.agent import EXECUTABLE, eventually, verdict
from tests.support.browsers import ALONE, browser
from tests.support.tiers import slow

UNKNOWN = ("unknown", "read_failed", "inspect")
RESIDENT = "chrome_agent.frontends.daemon"


@pytest.fixture
def home(module_home):
    """Each test ends in a recovery, so one browser serves them all. No engine is left attached to it."""
    yield module_home
    end(running(module_home, RESIDENT))


@pytest.fixture
def agent(home, site):
    with closing(home.pipe(site)) as agent:
        yield agent


def running(home, word):
    """The processes of this home that have `word` in their command line."""
    found = []
    for process in home.processes():
        with suppress(psutil.Error):
            found += [process] * (word in " ".join(process.cmdline()))
    return found


def end(victims):
    processes.kill(victims)
    eventually(lambda: not any(map(processes.is_alive, victims)))


def saving(site, gate):
    """A page whose click stays at work until the gate opens."""
    return site.origin + site.page(
        f"<button onclick=\"fetch('/save?hold={gate}', {{method: 'POST'}})\">Save</button>"
    )


def saves(site, gate):
    return sum(each["path"] == f"/save?hold={gate}" for each in site.seen)


@pytest.mark.parametrize("during", [True, False], ids=["during", "between"])
@pytest.mark.parametrize(
    ("victim", "code"), [("renderer", "page_crashed"), ("browser", "browser_unavailable")]
)
def test_a_death_is_named_and_goto_recovers(home, agent, site, victim, code, during):
    gate = f"{victim}{during}"
    agent.goto(url=saving(site, gate))
    if during:
        agent.write("click", selector="button", settle_ms=60_000, timeout=90)
        eventually(lambda: saves(site, gate))
    end(running(home, "--type=renderer") if victim == "renderer" else [browser(home)])
    if during:
        reply = agent.receive()
        assert (reply["code"], verdict(reply)) == (code, UNKNOWN)
    for _ in range(2):
        agent.refused("inspect", code)
    agent.goto(url=saving(site, gate))
    assert agent.outline() == ['button "Save"'] and saves(site, gate) == during


@pytest.mark.parametrize(
    ("victim", "code"), [("renderer", "page_crashed"), slow("browser", "browser_unavailable")]
)
@pytest.mark.slow
def test_a_death_that_no_engine_saw(home, site, victim, code):
    home.cli("goto", saving(site, "unseen"), env=ALONE)
    end(running(home, "--type=renderer") if victim == "renderer" else [browser(home)])
    assert home.json("inspect", env=ALONE)["code"] == code
    assert "Save" in home.json("goto", saving(site, "unseen"), "--inspect", env=ALONE)["snapshot"]
    assert home.json("click", "--selector", "button", "--settle-ms", "50", env=ALONE)["pending"]


def test_a_dead_frame_leaves_its_page_usable(home, agent, site):
    agent.open("<button onclick='textContent = `Done`'>Outer</button>")
    agent.js(
        "new Promise(ok => document.body.append(Object.assign(document.createElement('iframe'), {src: args, onload: ok})))",
        args=site.other + site.page("<button>Inner</button>"),
    )
    inner = agent.uid("button", "Inner")
    agent.write("eval", expression="fetch('/save?hold=frame')", frame="iframe", timeout=60)
    eventually(lambda: saves(site, "frame"))

    def cdp(method, **params):
        return home.json("cdp", method, json.dumps(params), "--scope", "browser", "--page", "spare")["result"]

    (target,) = [each for each in cdp("Target.getTargets")["targetInfos"] if each["type"] == "iframe"]
    session = cdp("Target.attachToTarget", targetId=target["targetId"])["sessionId"]
    cdp("Target.sendMessageToTarget", sessionId=session, message='{"id":1,"method":"Page.crash"}')
    assert agent.receive()["code"] == "page_crashed"
    assert "unreadable" in agent.snapshot()
    assert agent.send("click", uid=inner)["code"] in ("stale", "page_crashed")
    assert '"Done"' in agent.click(selector="button")["delta"]
    agent.js(
        "new Promise(ok => Object.assign(document.querySelector('iframe'), {onload: ok, src: args}))",
        args=site.other + site.page("Revived"),
    )
    assert "Revived" in agent.snapshot()
    agent.open(f"<iframe src=$OTHER{site.page('Back')}></iframe>")
    assert "Back" in agent.snapshot()


@pytest.mark.parametrize("during", [True, False], ids=["during", "between"])
def test_a_killed_resident_engine(home, site, during):
    gate = f"engine{during}"
    home.cli("goto", saving(site, gate))
    if during:
        click = subprocess.Popen(
            [EXECUTABLE, "click", "--selector", "button", "--settle-ms", "60000", "--json"],
            env=home.env,
            stdout=subprocess.PIPE,
        )
        eventually(lambda: saves(site, gate))
    (engine,) = running(home, RESIDENT)
    end([engine])
    if during:
        assert (verdict(json.loads(click.communicate()[0])), click.returncode) == (UNKNOWN, 1)
    assert home.json("text")["text"] == "Save" and saves(site, gate) == during


def test_a_page_closed_under_us(agent, site):
    agent.goto(url=saving(site, "closed"), page="doomed")
    (tab,) = [each["id"] for each in agent.tabs()["tabs"] if each.get("page") == "doomed"]
    agent.write("eval", expression="fetch('/save?hold=closed')", page="doomed", timeout=60)
    eventually(lambda: saves(site, "closed"))
    agent.home.cli(
        "cdp", "Target.closeTarget", json.dumps({"targetId": tab}), "--scope", "browser", "--page", "closer"
    )
    assert "closed" in agent.receive()["error"]
    agent.refused("inspect", "not_found", page="doomed")
    agent.goto(url=saving(site, "closed"), page="doomed")


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signalled_pipe_answers_the_request_in_hand(home, agent, site, how, code):
    gate = f"signal{code}"
    agent.goto(url=saving(site, gate))
    agent.write("click", selector="button", settle_ms=60_000, timeout=90, id=5)
    eventually(lambda: saves(site, gate))
    agent.process.send_signal(how)
    reply = agent.receive()
    assert (reply["ok"], reply["id"], verdict(reply), agent.process.wait()) == (False, 5, UNKNOWN, code)
    assert home.json("text")["text"] == "Save"


def test_a_reader_that_goes_away(home, agent):
    agent.open("<script>n = 0</script>")
    agent.process.stdout.close()
    agent.process.stdin.write(b'{"cmd":"eval","expression":"++n"}\n' * 5)
    agent.process.stdin.flush()
    assert agent.process.wait() == 1 and home.json("eval", "n")["result"] == 1


def test_a_reader_that_stalls_holds_up_nobody_else(home, agent, site):
    agent.open("Stalled")
    agent.write("eval", expression="'x'.repeat(2e6)")
    assert home.json("goto", site.origin + site.page("Other"), "--page", "other")["ok"]
    assert len(agent.receive()["result"]) == 2_000_000


@pytest.mark.parametrize("resident", ["1", slow("0")])
def test_a_page_that_hangs_between_commands(home, site, resident):
    env, gate = {"CHROME_AGENT_RESIDENT": resident}, f"hang{resident}"
    url = site.origin + site.page(
        f"<script>fetch('/?hold={gate}').then(() => {{ navigator.sendBeacon('/save?hold={gate}'); for (;;); }})</script>"
    )
    home.cli("goto", url, env=env)
    site.release(gate)
    eventually(lambda: saves(site, gate))
    assert (
        home.json("goto", site.origin + site.page("<title>Free</title>"), "--timeout", "20", env=env).get(
            "title"
        )
        == "Free"
    )
