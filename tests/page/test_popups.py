"""Tabs and popups that a page opens."""

import pytest

from tests.support.agent import verdict

OPENED = ("changed", "opened_page", "inspect")
HELP = "<button onclick='this.textContent = \"Done\"'>Help</button>"


@pytest.mark.parametrize(
    ("html", "keys"),
    [
        ("<a id=t href=$URL target=_blank>Go</a>", {}),
        ("<a id=t href=$OTHER$URL target=_blank rel=noreferrer>Go</a>", {}),
        ("<button id=t onclick=\"window.open('$URL', '', 'noopener,width=400')\">Go</button>", {}),
        (
            "<button id=t onclick=\"w = window.open(); setTimeout(() => w.location = '$URL', 100)\">Go</button>",
            {},
        ),
        ("<form action=$URL method=post target=_blank><button id=t>Go</button></form>", {}),
        ("<a id=t href=$URL>Go</a>", {"button": "middle"}),
        ("<a id=t href=$URL>Go</a>", {"modifiers": ["ControlOrMeta"]}),
        ("<a id=t href=$URL>Go</a>", {"modifiers": ["Shift"]}),
    ],
    ids=["blank", "noreferrer", "noopener", "steered", "form", "middle", "control", "shift"],
)
def test_it_gets_a_name_that_works_at_once(agent, site, html, keys):
    path = site.page(HELP)
    agent.open(html.replace("$URL", path))
    reply = agent.click(selector="#t", **keys)
    assert verdict(reply) == OPENED
    (opened,) = reply["opened"]
    try:
        assert opened["url"].endswith(path)
        assert "Done" in agent.click(selector="button", page=opened["page"])["delta"]
    finally:
        agent.tabs(action="close", tab=opened["page"])


def test_from_a_cross_site_frame(agent, site):
    agent.open(f"<iframe src=$OTHER{site.page(f'<a href={site.page(HELP)} target=_blank>Go</a>')}></iframe>")
    reply = agent.click(role="link", name="Go")
    assert verdict(reply) == OPENED
    agent.tabs(action="close", tab=reply["opened"][0]["page"])


def test_one_that_closes_itself_at_once_is_still_told(agent, site):
    login = site.page("<script>opener.postMessage('Ada', '*'); close()</script>")
    agent.open(
        f"<button onclick=\"window.open('{login}')\">Log in</button><p id=o></p><script>onmessage = event => o.textContent = 'Hello ' + event.data</script>"
    )
    reply = agent.click(selector="button")
    assert verdict(reply) == OPENED and reply["opened"][0]["url"].endswith(login)
    agent.wait(text="Hello Ada")
    agent.refused("inspect", "not_found", page=reply["opened"][0]["page"])


@pytest.mark.slow
def test_a_new_page_leaves_a_windows_front_tab_in_front(display, home, site):
    agent = home.pipe(site, "--headed", env={"DISPLAY": display})
    front = agent.open(HELP)["url"]
    agent.open(HELP, page="second")
    assert "Done" in agent.click(selector="button", page="second")["delta"]
    tabs = agent.cdp(method="Target.getTargets", params={"filter": [{"type": "tab"}]}, scope="browser")
    assert [tab["url"] for tab in tabs["result"]["targetInfos"] if tab["embedderData"]["tabActive"]] == [
        front
    ]
