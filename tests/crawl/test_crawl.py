import json
import os
import random
import signal
import socket
import stat
import subprocess
import time

import pytest

from tests.support.agent import EXECUTABLE, eventually
from tests.support.crawl import asked, orders
from tests.support.tiers import slow

PROSE = "<p>" + "Tea is picked in spring, withered, rolled and dried before it is sold. " * 12


def test_each_row_gets_one_truthful_line(crawls, site):
    article = site.page(
        f"<title>Tea</title><img src=/heavy/a.png><script src=/light.js></script><article>{PROSE}</article>"
    )
    hashed = site.page("<p id=p></p><script>p.textContent = 'Part ' + location.hash.slice(1)</script>")
    popup = site.page("<p>Opener<script>open('/popped')</script>")
    download = site.file(b"x", "application/zip", headers={"Content-Disposition": "attachment"})
    paths = [
        article,
        f"/go?to={article}",
        "/gone?status=404&body=Gone",
        download,
        f"{hashed}#a",
        f"{hashed}#b",
        popup,
    ]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rows = [*(site.origin + path for path in paths), "no url", f"127.0.0.1:{deaf.getsockname()[1]}"]
        summary = crawls.run(rows, "--workers", 1, "--retries", 1)
    results = crawls.results()
    assert [(each["line"], each["url"]) for each in results] == list(enumerate(rows, 1))
    first, redirected, gone, _, a, b, _, bad, refused = results
    assert first["ok"] and first["result"]["title"] == "Tea" and "withered" in first["result"]["text"]
    assert redirected["landed"]["final"] == rows[0] and redirected["result"] == first["result"]
    assert (gone["ok"], gone["attempts"], gone["landed"]["http_status"], "result" in gone) == (
        False,
        1,
        404,
        False,
    )
    assert (a["result"]["text"], b["result"]["text"]) == ("Part a", "Part b")
    assert bad["attempts"] == 0 and "Line 8" in bad["error"] and "Line 8" in crawls.said
    assert (refused["attempts"], refused["landed"]) == (2, None)
    assert summary["failures"] == {"http_404": 1, "unsupported": 1, "bad_request": 1, "navigation_failed": 1}
    assert summary["succeeded"] == 5 and summary["p95_ms"] == max(each["duration_ms"] for each in results)
    assert asked(site, "/light.js") and not asked(site, "/heavy/")
    assert stat.S_IMODE(crawls.out.stat().st_mode) == 0o600
    assert "crawl-" not in json.dumps(crawls.home.json("tabs"))

    rows[7] = rows[0]
    summary = crawls.run([*rows, rows[0]], "--resume", "--load-all")
    assert [each["line"] for each in crawls.results()] == [1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 10]
    assert (summary["rows"], summary["succeeded"], summary["failed"], summary["left"]) == (10, 7, 3, 0)
    assert asked(site, "/heavy/")


def test_extract_with_a_progress_bar(crawls, site):
    import pty
    import termios

    cards = "".join(
        f"<li><a href=/tea/{n}>Green tea number {n}</a> <span>${n}.50</span></li>" for n in range(1, 6)
    )
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    done = subprocess.run(
        [EXECUTABLE, "crawl", "-", "--out", crawls.out, "--do", "extract", "--limit", "3"],
        input=(site.origin + site.page(f"<main><ul>{cards}</ul></main>")).encode(),
        env=crawls.home.env,
        stdout=subprocess.PIPE,
        stderr=theirs,
    )
    assert b"1 rows: 1 ok" in done.stdout and b"p95" in done.stdout
    assert b"1/1" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert [item["price"] for item in crawls.results()[0]["result"]["items"]] == ["$1.50", "$2.50", "$3.50"]


def test_a_host_at_its_limit_holds_up_no_other(crawls, site):
    rows = [f"{site.origin}/limit/{n}?hold=limit" for n in range(5)] + [
        f"{site.other}/free/{n}" for n in range(4)
    ]
    process = crawls.start(rows, "--do", "text", "--workers", 4, "--per-host", 2, "--timeout", 100)
    eventually(lambda: crawls.written() == 4 and len(asked(site, "/limit/")) >= 2, 90)
    assert len(asked(site, "/limit/")) == 2
    site.release("limit")
    assert crawls.finish(process)["succeeded"] == 9


@pytest.mark.slow
def test_retry_after_pauses_the_whole_host_and_retries_are_bounded(crawls, site):
    rows = [
        f"{site.origin}/slow/a?status=429&header=Retry-After:2",
        f"{site.origin}/slow/b",
        f"{site.other}/shut/a?status=503&header=Retry-After:86400",
        f"{site.other}/shut/b",
    ]
    process = crawls.start(rows, "--do", "text", "--per-host", 1, "--retries", 1)
    before = [time.monotonic()]

    def first_asked():
        now = time.monotonic()
        return asked(site, "/slow/a") or before.append(now)

    eventually(first_asked, 90)
    eventually(lambda: len(asked(site, "/slow/")) > 1, 90)
    assert time.monotonic() - before[-1] >= 2
    crawls.finish(process)
    assert [(each.get("code"), each["attempts"]) for each in crawls.results()] == [
        ("http_error", 2),
        (None, 1),
        ("http_error", 1),
        ("busy", 0),
    ]
    assert (len(asked(site, "/slow/a")), len(asked(site, "/shut/"))) == (2, 1)


@pytest.mark.parametrize("kills", [3, pytest.param(15, marks=pytest.mark.slow)])
@pytest.mark.parametrize("acts", [slow(False), True])
@pytest.mark.slow
def test_killed_at_random_moments_each_row_appears_once(crawls, site, acts, kills):
    dice, gate, count = random.Random(kills), f"kills{kills}x", kills * 5
    rows = [f"tea {n}" if acts else f"{site.origin}/row?body=tea+{n}" for n in range(count)]
    flags = [
        "--resume",
        "--workers",
        2,
        *(["--macro", crawls.order_macro(site, gate)] if acts else ["--do", "text"]),
    ]
    for _ in range(kills):
        goal = min(count, crawls.written() + dice.randint(0, 4))
        process = crawls.start(rows, *flags)
        eventually(lambda goal=goal: crawls.written() >= goal and crawls.out.exists(), 90)
        # Chooses the moment; nothing is waited for.
        time.sleep(dice.random() * 0.1)
        process.kill()
        process.wait()
    crawls.run(rows, *flags)
    results = crawls.results()
    assert [each["line"] for each in results] == list(range(1, count + 1))
    if acts:
        made = orders(site, gate)
        assert len(made) == len(set(made))
        assert all(
            each["vars"]["item"] in made if each["ok"] else each["code"] == "unknown" for each in results
        )
        assert made
    else:
        assert [each["result"]["text"] for each in results] == [f"tea {n}" for n in range(count)]


def test_a_macro_row_that_may_have_acted_is_unknown_and_not_run_again(crawls, site):
    flags = ["--macro", crawls.order_macro(site, "crash"), "--workers", 1]
    process = crawls.start(["Item;PIN", "green;open-sesame", "held;open-sesame", "black;open-sesame"], *flags)
    eventually(lambda: "held" in orders(site, "crash"), 90)
    process.kill()
    process.wait()
    site.release("crash")
    assert crawls.run(None, *flags, "--resume")["failures"] == {"unknown": 1}
    green, held, black = crawls.results()
    assert (held["ok"], held["code"], held["verdict"]) == (False, "unknown", "unknown")
    assert green["result"]["output"][0]["text"] == "Ordered green with <redacted>"
    assert black["ok"] and black["landed"]["final"] == black["url"]
    assert orders(site, "crash") == ["black", "green", "held"]
    assert not any("sesame" in path.read_text() for path in crawls.folder.glob("results*"))


def test_an_interrupt_lets_running_macros_finish(crawls, site):
    process = crawls.start(["held", "green"], "--macro", crawls.order_macro(site, "stop"), "--workers", 1)
    eventually(lambda: orders(site, "stop"), 90)
    process.send_signal(signal.SIGINT)
    assert "Letting" in process.stderr.readline()
    site.release("stop")
    summary = crawls.finish(process, 130)
    assert (summary["succeeded"], summary["left"], orders(site, "stop")) == (1, 1, ["held"])


@pytest.mark.slow
def test_no_browser_uses_up_no_row_and_a_dead_one_is_replaced(own_crawls, site):
    crawls, home = own_crawls, own_crawls.home
    macro, home.env["CHROME_AGENT_CHROME"] = crawls.order_macro(site, "absent"), str(crawls.folder / "none")
    summary = crawls.run(["green"], "--macro", macro, code=1)
    assert (summary["code"], summary["left"], crawls.written()) == ("browser_unavailable", 1, 0)
    home.env = {**os.environ, "CHROME_AGENT_HOME": str(home.path)}
    assert crawls.run(None, "--macro", macro, "--resume")["succeeded"] == 1

    crawls.out.unlink()
    home.json("pause")
    process = crawls.start([f"{site.origin}/dying?hold=dying&body=Back"], "--do", "text")
    assert "paused" in process.stderr.readline()
    home.json("resume")
    eventually(lambda: asked(site, "/dying"), 90)
    os.kill(home.json("status")["browsers"][0]["pid"], signal.SIGKILL)
    site.release("dying")
    crawls.finish(process)
    assert [(each["result"]["text"], each["attempts"]) for each in crawls.results()] == [("Back", 2)]


def test_the_policy_holds(own_crawls, site, tmp_path_factory):
    crawls = own_crawls
    rows = [
        f"{site.origin}/fine?body=Fine",
        f"{site.other}/barred",
        f"{site.origin}/go?to={site.other}/barred",
    ]
    assert crawls.run(rows, "--files-root", tmp_path_factory.mktemp("root"), code=1)["code"] == "denied"
    assert not crawls.out.exists()
    crawls.run(rows, "--allow-origin", site.origin, "--read-only", "--files-root", crawls.folder)
    assert [each.get("code") for each in crawls.results()] == [None, "denied", "denied"]
    assert not asked(site, "/barred")

    # The rules stay with the browser.
    crawls.out.unlink()
    assert crawls.run(["green"], "--macro", crawls.order_macro(site, "policy"))["failures"] == {"denied": 1}
    assert not orders(site, "policy")
    crawls.out = tmp_path_factory.mktemp("outside") / "results.jsonl"
    assert crawls.run(rows, code=1)["code"] == "denied"


@pytest.mark.slow
def test_a_page_that_misbehaves_spoils_no_other_row(crawls, site):
    pages = [
        "<p>Stuck</p><script>for (;;);</script>",
        "<p id=it>Alert</p><script>alert(1); onbeforeunload = () => 'Stay'</script>",
        "<p>Leaving</p><script>onload = () => setTimeout(() => location = '/moved', 200)</script>",
    ]
    site.page("<title>Moved</title><p id=it>Arrived", "/moved")
    rows = [site.origin + site.page(page) for page in pages]
    crawls.run(rows, "--do", "text", "--wait-for", "#it", "--workers", 1, "--retries", 0, "--timeout", 6)
    stuck, alert, moved = crawls.results()
    assert (stuck["code"], alert["result"]["text"]) == ("timeout", "Alert")
    assert (moved["landed"]["final"], moved["result"]) == (
        f"{site.origin}/moved",
        {"title": "Moved", "text": "Arrived"},
    )


def test_flags_that_cannot_work_are_refused_before_anything_is_written(crawls, site):
    macro = crawls.order_macro(site, "never")
    paged = crawls.folder / "paged.json"
    paged.write_text(macro.read_text().replace('"cmd": "text"', '"cmd": "text", "page": "main"'))
    for flags, said in (
        (["--limit", 3], "not for read"),
        (["--macro", macro, "--var", "iten=x"], "no parameter 'iten'"),
        (["--macro", paged], "would share"),
        (["--out", crawls.file], "file of its own"),
    ):
        assert said in crawls.run(["green"], *flags, code=1)["error"]
    assert not crawls.out.exists() and crawls.file.read_text() == "green\n"


@pytest.mark.slow
def test_a_page_is_reused_then_replaced_by_one_that_blocks_as_much(crawls, site):
    page = site.page(
        "<img src=/later/a.png><p id=p></p><script>p.textContent = ++sessionStorage.n || (sessionStorage.n = 1)</script>"
    )
    crawls.run([site.origin + page] * 52, "--do", "text", "--workers", 1)
    assert [int(each["result"]["text"]) for each in crawls.results()] == [*range(1, 51), 1, 2]
    assert not asked(site, "/later/")


# Sixty frames would take a minute in a tab that Chrome has stopped drawing.
DRAWING = (
    "<p id=p>Drawing</p><script>let frames = 0; (function draw() {"
    "p.textContent = ++frames; if (frames < 60) return requestAnimationFrame(draw);"
    "p.className = 'drawn'; p.textContent = `${document.visibilityState} ${innerWidth} ${innerHeight}` })()</script>"
)


def test_pages_are_drawn_at_their_usual_size_and_the_window_is_restored(crawls, site):
    url = site.origin + site.page(DRAWING)
    crawls.run(
        [f"{url}?{n}" for n in range(3)],
        "--workers",
        3,
        "--per-host",
        3,
        "--do",
        "text",
        "--wait-for",
        ".drawn",
    )
    # The shared pipe may still hold the default page.
    page = ("--page", "after-crawl")
    assert crawls.home.json("goto", url, "--wait-for", ".drawn", *page)["ok"]
    usual = crawls.home.json("text", *page)["text"]
    assert [each["result"]["text"] for each in crawls.results()] == [usual] * 3 and usual.startswith(
        "visible 1280"
    )
    window = crawls.home.json("cdp", "Browser.getWindowForTarget", *page)["result"]
    assert window["bounds"]["windowState"] == "normal"
    assert crawls.home.json("tabs", "close", *page)["ok"]


@pytest.mark.slow
def test_a_page_is_drawn_in_a_window_that_a_killed_crawl_left_minimized(home, site):
    alone = {"CHROME_AGENT_RESIDENT": "0"}
    window = home.json("cdp", "Browser.getWindowForTarget", env=alone)["result"]["windowId"]
    bounds = json.dumps({"windowId": window, "bounds": {"windowState": "minimized"}})
    assert home.json("cdp", "Browser.setWindowBounds", bounds, env=alone)["ok"]
    url = site.origin + site.page(DRAWING)
    assert home.json("goto", url, "--wait-for", ".drawn", env=alone)["ok"]
