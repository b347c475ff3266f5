"""The dashboard, driven by the product itself from a browser of another state folder."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest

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
    assert agent.js("document.querySelectorAll('.entry').length") == 1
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
