"""Many agents at once: leases, pipe --concurrent, pause and resume."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.agent import eventually

ALONE = {"CHROME_AGENT_RESIDENT": "0"}
COUNTER = "<input aria-label=Name><button onclick='out.textContent = `${++n} for ${document.querySelector(`input`).value}`; if (n == 3) confirm(`Sure?`)'>Add</button><p id=out></p><script>n = 0</script>"


def reached(site, gate):
    eventually(lambda: any(f"hold={gate}" in each["path"] for each in site.seen))


def test_a_slow_page_holds_up_neither_the_others_nor_its_own_order(home, site):
    pipe = home.pipe(site, "--concurrent")
    pipe.write("goto", url=f"{site.origin}/?hold=lane&body=Slow", page="slow", id="slow", timeout=120)
    pipe.write(
        "batch",
        commands=[{"cmd": "eval", "expression": "order = []", "page": "slow"}] * 3,
        page="slow",
        id="batch",
    )
    for n in range(100):
        pipe.write("eval", expression="order.push(args)", args=n, page="slow", id=n)
    pipe.write("goto", url=f"{site.origin}/?body=Quick", id="quick")
    pipe.write("text", id="text")
    pipe.write("close", id="close")
    assert (pipe.receive()["id"], pipe.receive()["text"]) == ("quick", "Quick")
    site.release("lane")
    rest = [pipe.receive() for _ in range(103)]
    assert [reply["id"] for reply in rest] == ["slow", "batch", *range(100), "close"]
    assert [reply["result"] for reply in rest[2:-1]] == list(range(1, 101)) and rest[-1]["ok"]


@pytest.mark.slow
def test_busy_says_when_the_lease_ends_and_pause_lets_running_work_finish(home, site):
    pipe = home.pipe(site)
    pipe.write("goto", url=f"{site.origin}/?hold=pause&body=Done", timeout=120)
    reached(site, "pause")
    busy = home.json("text", "--timeout", "0.2")
    assert busy["holder"] == {"front": "pipe", "pid": pipe.process.pid, "lease_ends_in_s": 60}
    assert "after its running command" in busy["error"]

    assert home.json("pause")["ok"] and "paused" in home.cli("status").stdout
    site.release("pause")
    assert pipe.receive()["ok"]
    assert pipe.refused("eval", "busy", expression="ran = true")["paused"]
    assert home.json("text", "--page", "other")["paused"]
    assert home.json("resume")["ok"] and pipe.js("window.ran ?? false") is False
    assert "unless it uses the page again" in home.json("text", "--timeout", "0.2")["error"]
    assert home.json("pause", "--browser", "nobody")["code"] == "not_found"


def test_a_verb_does_not_queue_behind_another_beyond_its_timeout(shared_home, site):
    verb = partial(shared_home.json, "--page", "queued")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(verb, "goto", f"{site.origin}/?hold=queue&body=Done", "--timeout", "100")
        reached(site, "queue")
        assert verb("text", "--timeout", "0.2")["holder"]["front"] == "cli"
        site.release("queue")
        assert slow.result()["ok"] and verb("text")["text"] == "Done"
    assert verb("tabs", "close")["ok"]


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("apart", ["--page", "--browser"])
def test_ten_agents_never_collide(home, site, apart):
    url = site.origin + site.page(COUNTER)

    def work(n):
        """By turns through a pipe, the resident engine and a process a command."""
        flags = [apart, f"agent{n}", "--timeout", "100"]
        pipe = home.pipe(site, *flags) if n % 3 == 0 else None

        def send(cmd, **keys):
            words = [word for key, value in keys.items() for word in (f"--{key}", value)]
            reply = (
                pipe.send(cmd, **keys)
                if pipe
                else home.json(cmd, *words, *flags, env=ALONE if n % 3 == 1 else None)
            )
            assert reply["ok"], json.dumps(reply)
            return reply

        send("goto", url=url)
        assert send("fill", selector="input", value=f"agent{n}")["next"] == "proceed"
        for count in range(1, 6):
            reply = send("click", selector="button")
            assert reply["verdict"] == "changed" and f"{count} for agent{n}" in reply["delta"], reply
            assert len(reply.get("dialogs", ())) == (count == 3)
        return send("text", selector="#out")["text"]

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(work, range(10))) == [f"5 for agent{n}" for n in range(10)]
    running = home.json("status")["browsers"]
    assert (len(running), sum(len(each["pages"]) for each in running)) == (1 if apart == "--page" else 10, 10)
    assert len(home.json("logs", "--limit", "1000")["entries"]) == 80
    assert home.json("close", "--idle", "0")["closed"] == [each["name"] for each in running]
    eventually(lambda: not home.processes(), 60)
