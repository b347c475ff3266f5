"""Chrome's own prompts are declined and reported, and never block the tab."""

import pytest

from tests.support.tiers import slow_except

COUNTER = "<button id=count onclick='textContent = ++window.n'>Count</button><script>n = 0</script>"
# For each: the page's call, what it then gets, and words of the remedy.
PROMPTS = {
    "location": (
        "new Promise((a, b) => navigator.geolocation.getCurrentPosition(a, b))",
        "1",
        "--geolocation",
    ),
    "watch": ("new Promise((a, b) => navigator.geolocation.watchPosition(a, b))", "1", "--geolocation"),
    "clipboard": ("navigator.clipboard.readText()", "NotAllowedError", "grant clipboard-read"),
    "notifications": ("Notification.requestPermission()", "denied", "grant notifications"),
    "camera": ("navigator.mediaDevices.getUserMedia({video: true})", "NotAllowedError", "grant camera"),
    "passkey": (
        "navigator.credentials.get({publicKey: {challenge: new Uint8Array(8)}})",
        "NotAllowedError",
        "auth passkey",
    ),
    "screen": ("navigator.mediaDevices.getDisplayMedia()", "NotAllowedError", "run show"),
    "print": ("Promise.resolve(print())", "undefined", "pdf"),
    "login": (
        "fetch('/vault?status=401&header=WWW-Authenticate:Basic realm=vault')",
        "TypeError",
        "auth set",
    ),
}


def check_declined(agent, site, name):
    call, outcome, remedy = PROMPTS[name]
    button = f'<button id=ask onclick="got = {call}.then(String, e => e.name ?? String(e.code))">Ask</button>'
    agent.goto(url=site.other + site.page(button + COUNTER))
    reply = agent.click(selector="#ask")
    counted = agent.click(selector="#count")
    (dialog,) = reply.get("dialogs") or counted["dialogs"]
    assert dialog["answer"] == "dismiss" and remedy in dialog["message"] and reply["next"] != "proceed"
    assert agent.js("got") == outcome and counted["next"] == "proceed"


@pytest.mark.parametrize("name", slow_except(list(PROMPTS), "location", "login"))
def test_headless(agent, site, name):
    if name == "login":
        # A page remembers the origins that have challenged it, so this needs a new one.
        agent.tabs(action="close")
    check_declined(agent, site, name)
    if name == "login":
        # From now on, that origin's challenges are declined without a prompt, and the page gets the 401.
        assert agent.js(f"{PROMPTS[name][0]}.then(r => r.status)") == 401
        agent.tabs(action="close")


@pytest.mark.slow
def test_in_a_window(home, site, display):
    agent = home.pipe(site, "--headed", env={"DISPLAY": display})
    for name in PROMPTS:
        check_declined(agent, site, name)
    assert agent.open("<script>print()</script>Receipt")["dialogs"][0]["type"] == "print"


@pytest.mark.slow
def test_a_prompt_at_load_is_reported_and_a_granted_one_is_not(agent):
    assert agent.open("<script>print()</script>Receipt")["dialogs"][0]["type"] == "print"
    agent.permissions(action="grant", names=["notifications"])
    reply = agent.eval(expression="Notification.requestPermission()")
    agent.permissions(action="reset")
    assert reply["result"] == "granted" and "dialogs" not in reply


@pytest.mark.slow
@pytest.mark.parametrize(
    "state",
    [
        *(f"document.querySelector('{each}').focus()" for each in ("input", "select", "iframe")),
        "document.open(); document.write('New'); document.close()",
        "document.documentElement.remove()",
    ],
)
def test_a_request_that_is_only_slow_is_left_alone_and_the_page_hears_no_key(agent, site, state):
    agent.open(
        "<input><select><option>One</select><iframe src=$OTHER/?body=x></iframe><script>keys = 0; addEventListener('keyup', () => keys++, true)</script>"
    )
    agent.eval(expression=state)
    reply = agent.eval(
        expression="fetch('/?ms=1500&body=late').then(r => r.text()).then(text => [text, keys])"
    )
    assert reply["result"] == ["late", 0] and "dialogs" not in reply
