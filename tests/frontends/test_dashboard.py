"""The dashboard, driven by the product itself from a browser of another state folder."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.support import failures
from tests.support.agent import EXECUTABLE, eventually

MARKUP = "<img src=x onerror=alert(1)>"
# The colour in the middle of each thumbnail.
COLOURS = """[...document.querySelectorAll('figure img:not([hidden])')].map(image => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d');
  pen.drawImage(image, 600, 400, 1, 1, 0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3).map(part => +(part > 127)).join('');
}).join()"""


@pytest.fixture
def url(home):
    server = subprocess.Popen([EXECUTABLE, "dashboard"], env=home.env, stdout=subprocess.PIPE, text=True)
    yield server.stdout.readline().strip()
    server.terminate()
    server.communicate()


@pytest.mark.no_browser
def test_it_answers_only_its_own_host_with_its_token(url, home):
    address = urlsplit(url)
    token = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}

    def ask(path, headers, method="GET"):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()

    assert address.hostname == "127.0.0.1"
    for path, headers, method, status in (
        (f"/?{address.query}", {}, "GET", 200),
        ("/state", token, "GET", 200),
        ("/", {}, "GET", 401),
        ("/?token=%C3%A9", {}, "GET", 401),
        ("/state", {"Authorization": "Bearer wrong"}, "GET", 401),
        (f"/act?action=clear&{address.query}", {}, "POST", 401),
        ("/act?action=clear", token, "GET", 404),
        (f"/?{address.query}", {"Host": f"other.test:{address.port}"}, "GET", 403),
        ("/act?action=clear", token | {"Origin": "http://other.test"}, "POST", 403),
        ("/thumbnail?browser=../x&tab=1", token, "GET", 204),
    ):
        assert ask(path, headers, method)[0] == status, (path, headers)
    assert json.loads(ask("/act?action=eval", token, "POST")[1])["code"] == "bad_request"
    assert home.json("dashboard", "--port", address.port)["code"] == "io"


def test_it_shows_the_work_and_its_buttons_act(url, home, site, agent):
    worker = home.pipe(site, "--browser", "shop", "--task", MARKUP)
    worker.open(
        f"<title>{MARKUP}</title><body bgcolor=red><button onclick='document.bgColor = `blue`; textContent = `Paid`'>Pay</button>"
    )
    worker.goto(url=site.origin + site.page("<body bgcolor=lime>") + "?key=hidden-query", page="second")
    (home.path / "macros").mkdir()
    (home.path / "macros/order.json").write_text('{"name":"order","steps":[{"do":{"cmd":"reload"}}]}')
    worker.note(host="shop.test", add=f"Mind {MARKUP}")

    agent.goto(url=url)
    agent.wait(text="Mind")
    eventually(lambda: agent.js(COLOURS) == "100,010", 60)
    assert worker.click(selector="button")["next"] == "proceed"
    eventually(lambda: agent.js(COLOURS) == "001,010", 60)
    agent.wait(text="tree_delta → proceed")
    text = agent.text()["text"]
    assert agent.js("document.querySelector('.title').textContent") == MARKUP
    assert f"Mind {MARKUP}" in text and "1 step" in text
    assert "hidden-query" not in text and agent.js("document.querySelector('[onerror]')") is None
    assert agent.js("performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")

    agent.fill(role="searchbox", name="Filter", value="click pay")
    agent.wait(js="document.querySelectorAll('.entry').length == 1")
    agent.click(role="button", name="Pause shop")
    agent.wait(text="Paused browser")
    assert worker.refused("text", "busy")["paused"]
    agent.click(role="button", name="Resume shop")
    agent.wait(text="Resumed browser")
    assert worker.text()["text"] == "Paid"
    agent.click(role="button", name="Close shop")
    agent.wait(text="Closed browser", timeout=60)
    assert home.json("status")["browsers"] == [] and home.json("logs")["entries"][-1]["front"] == "dashboard"
    agent.click(role="button", name="Clear log")
    agent.wait(text="Cleared")
    assert home.json("logs")["entries"] == []
    agent.goto(url="about:blank")


ROWS = "[...document.querySelectorAll('.entry')].map((row) => row.innerText)"


@pytest.mark.slow
def test_ten_failures_can_be_read_from_their_rows(url, home, site, untracked, tmp_path):
    worker, viewer, seeded = home.pipe(site), untracked, failures.cases(site, tmp_path)
    for name, case in seeded.items():
        failures.run(worker, name, case, tmp_path / "report.html")
    viewer.goto(url=url)
    viewer.wait(text="gone.json")
    viewer.js("document.querySelectorAll('.entry details').forEach((each, at) => (each.open = at < 8))")
    viewer.wait(selector=".exchange pre")
    for screen in ((1280, 800, "light"), (360, 740, "dark")):
        failures.view_as(viewer, *screen)
        assert viewer.js(failures.CUT_OFF) == [] and viewer.js(failures.IS_DARK) == (screen[2] == "dark")
    summaries = viewer.js("[...document.querySelectorAll('.entry summary')].map((row) => row.innerText)")
    for name, case in seeded.items():
        rows = [row for row in summaries if f"task {name}" in row]
        assert any(all(each in row for each in case.in_row) for row in rows), (name, rows)
    assert any(row.startswith("batch") and "reading 'total'" in row for row in summaries)
    assert '"action": "run"' in viewer.js(ROWS)[0] and '"hint": "Run macro list' in viewer.js(ROWS)[0]
    # The macro looked for its button many times, and only its own row and the batch's say so.
    assert sum("task nested" in row and "not_found" in row for row in summaries) == 2


@pytest.mark.slow
def test_the_filter_notes_pause_pictures_and_an_old_token(url, home, site, untracked):
    worker, viewer = home.pipe(site), untracked
    worker.open("<button onclick='debugger'>Stop</button>")
    worker.debug(action="break", exceptions="uncaught")
    worker.refused("click", "busy", selector="button")
    worker.debug(action="resume")
    for _ in range(210):
        worker.note(host="shop.test")
    for number in range(60):
        worker.note(host="shop.test", add=f"Line {number} of a long note, which goes on for a while")
    viewer.goto(url=url)
    viewer.wait(text="Line 59 of")
    assert "Line 0 of" not in viewer.text()["text"]
    assert viewer.js(
        "((p) => p.scrollTop + p.clientHeight >= p.scrollHeight - 1)(document.querySelector('#notes p'))"
    )

    viewer.fill(role="searchbox", name="Filter", value="click")
    viewer.wait(js="document.querySelectorAll('.entry').length == 1")
    (row,) = viewer.js(ROWS)
    assert "paused in the debugger" in row and "read_failed" not in row

    # The second click comes once the button has turned into Resume.
    x, y = viewer.js(
        "((box) => [box.x + 9, box.y + 9])(document.querySelector('.pause').getBoundingClientRect())"
    )
    for count in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": count}
            viewer.cdp(method="Input.dispatchMouseEvent", params=event)
        viewer.wait(js="document.querySelector('.pause:enabled')?.textContent == 'Resume'", timeout=5)
    assert worker.refused("text", "busy")["paused"]

    viewer.wait(selector="figure img:not([hidden])")
    viewer.click(role="button", name="Enlarge default/default")
    assert viewer.js("document.querySelector('dialog[open] img').width") > 800
    viewer.click(role="button", name="Close picture")
    assert viewer.js("document.querySelector('dialog[open]')") is None

    # As after a restart, the server no longer knows the page's token.
    viewer.js(
        "{ const real = fetch; window.fetch = (path) => real(path, {headers: {Authorization: 'Bearer old'}}); 0 }"
    )
    viewer.wait(text="chrome-agent dashboard --open")
