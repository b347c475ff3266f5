import socket

import pytest

from chrome_agent.errors import Failure
from chrome_agent.urls import full_url
from tests.support.agent import verdict

USABLE = "<title>Usable</title><a href=/>Home</a>"


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com/a?b", "https://example.com/a?b"),
        ("example.com:8443", "https://example.com:8443"),
        ("localhost:3000/x", "http://localhost:3000/x"),
        ("app.localhost", "http://app.localhost"),
        ("127.0.0.1:80", "http://127.0.0.1:80"),
        ("localhost.example.com", "https://localhost.example.com"),
        (" about:blank ", "about:blank"),
    ],
)
def test_a_scheme_is_supplied(typed, url):
    assert full_url(typed) == url


@pytest.mark.parametrize("typed", ["", "two words", "/path", "http://", "http://a:port", "javascript:go()"])
def test_what_is_no_url(typed):
    with pytest.raises(Failure) as caught:
        full_url(typed)
    assert caught.value.code == "bad_request"


@pytest.mark.parametrize(
    ("html", "query", "serving", "status"),
    [
        (USABLE, "", "page", 200),
        (USABLE, "?status=500", "error", 500),
        ("Nothing here", "", "nothing_actionable", 200),
    ],
)
def test_serving(agent, site, html, query, serving, status):
    landed = agent.goto(url=site.origin + site.page(html) + query)["landed"]
    assert (landed["serving"], landed["http_status"], landed["redirected"]) == (serving, status, False)


def test_an_error_without_a_body(agent, site):
    landed = agent.goto(url=f"{site.origin}/none?status=403")["landed"]
    assert (landed["serving"], landed["http_status"]) == ("error", 403)


@pytest.mark.parametrize("way", ["server", "script", "meta"])
def test_redirects(agent, site, way):
    login = site.page(USABLE, "/account/signin")
    start = {
        "server": f"/start?to={login}",
        "script": site.page(f"<script>location.replace('{login}')</script>"),
        "meta": site.page(f"<meta http-equiv=refresh content='0;url={login}'>"),
    }[way]
    landed = agent.goto(url=site.origin + start)["landed"]
    assert (landed["final"], landed["redirected"]) == (site.origin + login, True) and "sign in" in landed[
        "hint"
    ]


def test_nothing_answers(agent):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        refusal = agent.refused("goto", "navigation_failed", url=f"127.0.0.1:{unused.getsockname()[1]}")
    assert refusal["net_error"] == "net::ERR_CONNECTION_REFUSED" and refusal["net_error"] in refusal["error"]


def test_a_server_that_never_answers(agent, site):
    agent.open(USABLE)
    assert (
        "did not answer"
        in agent.refused("goto", "timeout", url=f"{site.origin}/x?hold=silent", timeout=2)["error"]
    )
    assert agent.js("document.title") == "Usable"
    site.release("silent")


def test_a_load_that_never_comes(agent, site):
    reply = agent.open(f"{USABLE}<img src='/x?hold=image'>")
    site.release("image")
    assert reply["loading"] and reply["landed"]["serving"] == "page"


def test_a_url_that_is_a_download(agent, site):
    agent.open(USABLE)
    reply = agent.goto(url=f"{site.origin}/data.csv?body=a&header=Content-Disposition:attachment")
    assert "download" in reply["message"] and reply["title"] == "Usable"


def test_history(agent, site):
    first, second = (
        site.origin + site.page(f"<title>{title}</title>{title}") for title in ("First", "Second")
    )
    for url in (first, second, f"{second}#part"):
        agent.goto(url=url, page="history")
    assert "forward" in agent.forward(page="history")["message"]
    assert [agent.back(page="history")["url"] for _ in range(2)] == [second, first]
    stayed = agent.back(page="history", inspect=True)
    assert "back" in stayed["message"] and stayed["snapshot"].endswith('"First"')
    assert agent.forward(page="history", inspect=True)["snapshot"].endswith('"Second"')
    agent.js("window.mark = 1", page="history")
    assert agent.reload(page="history")["landed"]["http_status"] == 200
    assert agent.js("window.mark", page="history") is None
    agent.tabs(action="close", tab="history")


def test_back_to_the_answer_to_a_form(agent, site):
    form = agent.open(f"<form method=post action={site.page('Done')}><button>Send</button></form>")["url"]
    agent.click(selector="button")
    agent.open(USABLE)
    refusal = agent.refused("back", "navigation_failed")
    assert refusal["net_error"] == "net::ERR_CACHE_MISS" and "send the form again" in refusal["hint"]
    assert agent.back()["url"] == form


def test_headers_go_to_that_origin_only(agent, site):
    agent.open("<img src=$HERE/own.png><img src=$OTHER/foreign.png>", headers=["X-Key: 7"])
    agent.open("<img src=/later.png>")
    sent = {each["path"]: each["headers"]["X-Key"] for each in site.seen if each["path"].endswith(".png")}
    assert (sent["/own.png"], sent["/foreign.png"], sent["/later.png"]) == ("7", None, None)
    agent.refused("goto", "bad_request", url=site.origin, headers=["A: b\r\nC: d"])


def test_headers_go_to_a_host_that_is_not_ascii(agent, site):
    agent.goto(url=f"{site.other.replace('//', '//bücher.')}/books", headers=["X-Key: 7"])
    assert [each["headers"]["X-Key"] for each in site.seen if each["path"] == "/books"] == ["7"]


def test_an_action_waits_for_its_navigation(agent, site):
    done = site.page("<nav><a href=/>Menu</a></nav><main><h1>Done</h1></main><p role=alert>Saved</p>")
    agent.open(f"<form action='{done}?ms=600' method=post><button>Go</button></form>")
    reply = agent.click(selector="button", settle_ms=100)
    assert verdict(reply) == ("navigated", "document_replaced", "inspect")
    assert (reply["delivery"], reply["landed"]["http_status"], reply["changed"]["document_changed"]) == (
        "target_hit",
        200,
        True,
    )
    assert reply["delta"].index("Saved") < reply["delta"].index("Done") < reply["delta"].index("Menu")


@pytest.mark.parametrize("href", ["/empty?status=204", "mailto:a@b.test"])
def test_a_navigation_that_ends_without_a_document(agent, href):
    agent.open(f"<a href='{href}'>Go</a>")
    assert agent.click(selector="a", timeout=10)["next"] == "confirm"
    assert agent.outline() == ['link "Go" focused']


def test_uids(agent, site):
    url = site.page("<button id=b onclick='hits++'>Keep</button><script>hits = 0</script>")
    seen = []
    for origin in (site.origin, site.origin, site.other, site.origin):
        agent.goto(url=origin + url)
        uid = agent.uid("button", "Keep")
        for old in seen:
            agent.refused("click", "stale", uid=old)
        assert uid not in seen and agent.js("hits") == 0
        seen.append(uid)
    agent.js("void b.before(b.cloneNode())")
    assert agent.uid("button", "Keep") == seen[-1]
    agent.js("void document.querySelectorAll('button')[1].remove()")
    agent.refused("click", "stale", uid=seen[-1])


def test_a_hash_route_is_answered_when_its_view_has_loaded(agent, site):
    app = site.origin + site.page(
        "<h1 id=view></h1><script>(onhashchange = async () => { view.textContent = 'Loading';"
        "await fetch('/data?ms=150'); setTimeout(() => view.textContent = 'View ' + location.hash) })()</script>"
    )
    assert "View #/home" in agent.goto(url=f"{app}#/home", inspect=True)["snapshot"]
    assert "View #/orders" in agent.goto(url=f"{app}#/orders", inspect=True)["snapshot"]
    assert "View #/home" in agent.back(inspect=True)["snapshot"]
    assert "View #/orders" in agent.forward(inspect=True)["snapshot"]


def test_a_script_link_does_not_make_a_refusal_a_page(agent, site):
    path = site.page("Not allowed. <a href='javascript:history.back()'>Return</a>")
    assert agent.goto(url=site.origin + path)["landed"]["serving"] == "nothing_actionable"
