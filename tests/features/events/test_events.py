"""The feed of tab events."""

from contextlib import closing

import pytest

from chrome_agent.features.events.feed import MAX_EVENTS, EventFeed
from tests.support.agent import eventually


@pytest.fixture(scope="module")
def observer(agent, shared_home, site):
    """Another process than the one that acts, which has no page of its own."""
    with closing(shared_home.pipe(site, "--concurrent")) as pipe:
        assert pipe.events() == {"ok": True, "cursor": 0, "events": [], "started": True}
        yield pipe


def until(observer, kind, **keys):
    """The events from the last read up to one of this type."""
    seen = []
    eventually(
        lambda: (
            seen.extend(observer.events(wait=5, **keys)["events"]) or kind in [each["type"] for each in seen]
        )
    )
    return seen


def test_the_life_of_a_tab(agent, observer, site):
    popup = site.origin + site.page("<a href='/file?body=abc' download=a.txt>Get</a>") + "?token=HIDDEN"
    agent.open(f"""<button onclick="window.open('{popup}')">Open</button>""")
    start = observer.events()["cursor"]
    name = agent.click(selector="button")["opened"][0]["page"]
    agent.js("document.title = 'Mail (2)'", page=name)
    until(observer, "retitled")
    agent.js("history.pushState(0, '', '#sent'), confirm('Sure?')", page=name, dialog="dismiss")
    agent.click(selector="a", page=name)
    until(observer, "download_ended")
    agent.tabs(action="close", tab=name)
    until(observer, "closed")
    events = observer.events(cursor=start, pages=[name])["events"]
    shown = popup.replace("HIDDEN", "<redacted>")
    if events[0]["url"] == shown:
        # The popup loaded before the observer was told of it.
        events.insert(1, events[0] | {"type": "navigated"})
    keys = ("type", "url", "title", "same_document", "message", "accepted", "filename", "size")
    assert [[each[key] for key in keys if key in each] for each in events[1:]] == [
        ["navigated", shown],
        ["retitled", "Mail (2)"],
        ["navigated", f"{shown}#sent", True],
        ["dialog", f"{shown}#sent", "Sure?"],
        ["dialog_closed", False],
        ["download", f"{site.origin}/file?body=abc", "a.txt"],
        ["download_ended", f"{site.origin}/file?body=abc", "a.txt", 3],
        ["closed", f"{shown}#sent"],
    ]
    assert (events[0]["type"], events[0]["opener"]) == ("opened", agent.tabs()["tabs"][0]["id"])
    assert observer.events(cursor=start, page="default", type=["dialog", "closed"])["events"] == []
    first = observer.events(cursor=start, limit=1)
    assert first["more"] and observer.events(limit=1)["events"][0]["cursor"] == first["cursor"] + 1
    observer.refused("events", "stale", cursor=10**6)


@pytest.mark.slow
def test_a_crash_ends_a_wait_that_holds_up_no_other_command(agent, observer):
    agent.open("<p>Doomed", page="doomed")
    observer.write("events", type=["crashed"], wait=60, id="wait")
    assert "tabs" in observer.tabs()
    agent.send("cdp", method="Page.crash", page="doomed")
    assert [(each["type"], each["page"]) for each in observer.receive()["events"]] == [("crashed", "doomed")]
    agent.tabs(action="close", tab="doomed")


def test_the_feed_counts_what_it_dropped():
    feed = EventFeed()
    for _ in range(MAX_EVENTS + 5):
        feed.add("opened", None, {})
    assert (feed.dropped_after(2), feed.after(2)[0].cursor, feed.dropped_after(5)) == (3, 6, 0)


@pytest.mark.slow
def test_a_flood_and_a_refused_origins_dialog(home, site):
    agent = home.pipe(site)
    agent.open("<p>Busy")
    agent.events()
    agent.js(
        f"for (let n = 0; n < {MAX_EVENTS + 20}; n++) history.replaceState(0, '', '#' + n); alert('Private')"
    )
    assert eventually(lambda: agent.events(cursor=0, type=["dialog_closed"])["events"])
    assert agent.events(cursor=0)["dropped"] >= 22
    assert agent.events(cursor=0, type=["dialog"])["events"][0]["message"] == "Private"
    home.cli("tabs", "--deny-origin", site.origin)
    assert "message" not in agent.events(cursor=0, type=["dialog"])["events"][0]
