"""Old releases of the headless shell: those that are supported work, and the rest are refused by name."""

import pytest

from chrome_agent.browser import versions
from tests.support.agent import verdict
from tests.support.browsers import users_chrome
from tests.support.builds import old_chromium

PAGE = """<input aria-label=Name><select aria-label=Land><option>Peru<option>Norway</select><input type=checkbox aria-label=Gift><input id=f type=file>
<button onclick="fetch('/?ms=50&body=Saved').then(r => r.text()).then(text => o.textContent = text)">Save</button><p id=o></p><a href=/next?body=Next>On</a>
<iframe src="$OTHER$FRAME"></iframe>"""


@pytest.mark.slow
@pytest.mark.parametrize("major", [versions.OLDEST_SUPPORTED, 131])
def test_the_oldest_supported_release_works(home, site, tmp_path, major):
    agent = home.pipe(site, env={"CHROME_AGENT_CHROME": old_chromium(major)})
    agent.open(PAGE.replace("$FRAME", site.page("<button onclick='textContent = `Paid`'>Pay</button>")))
    (tmp_path / "a.txt").write_text("tea")
    for reply in (
        agent.fill(role="textbox", name="Name", value="Ada"),
        agent.select(role="combobox", name="Land", value="Norway"),
        agent.check(name="Gift"),
        agent.upload(selector="#f", files=str(tmp_path / "a.txt")),
        agent.click(name="Save"),
        agent.click(uid=agent.uid("button", "Pay")),
    ):
        assert reply["next"] == "proceed", reply
    assert "Saved" in agent.snapshot() and agent.screenshot()["path"]
    path = site.file(b"a,b", "text/csv", headers={"Content-Disposition": "attachment; filename=r.csv"})
    assert agent.goto(url=site.origin + path)["download"]["suggested_filename"] == "r.csv"
    assert agent.download(url=site.other + path)["bytes"] == 3
    assert verdict(agent.click(name="On"))[0] == "navigated"
    assert agent.back()["landed"]["serving"] == "page"
    assert agent.emulate(action="set", timezone="Asia/Tokyo")["observed"]["timezone"] == "Asia/Tokyo"
    agent.clipboard(action="write", text="tea")
    agent.checkpoint(action="save")
    assert agent.checkpoint(action="restore")["warnings"] == []
    refused = home.json("--deny-origin", site.other, "goto", site.origin)
    assert refused["code"] == "denied" and f"/{major}." in refused["error"]


@pytest.mark.slow
def test_an_older_one_is_refused_by_name(home, site, tmp_path, monkeypatch):
    env = {"CHROME_AGENT_CHROME": old_chromium(123)}
    reply = home.json("goto", site.origin, env=env)
    assert reply["code"] == "unsupported" and "/123." in reply["error"] and "126" in reply["error"]
    assert home.json("status")["browsers"] == [] and not home.json("doctor", env=env)["healthy"]
    monkeypatch.setenv("CHROME_AGENT_CHROME", old_chromium(123))
    with users_chrome(tmp_path / "theirs") as (_, endpoint):
        assert home.json("--connect", endpoint, "tabs")["code"] == "unsupported"


@pytest.mark.slow
@pytest.mark.parametrize("major", [143, 147])
def test_origin_rules_are_refused_unless_the_launch_flags_stop_sockets(
    home, site, tmp_path, monkeypatch, major
):
    monkeypatch.setenv("CHROME_AGENT_CHROME", old_chromium(major))
    with users_chrome(tmp_path / "theirs") as (_, endpoint):
        refused = home.json("--connect", endpoint, "--deny-origin", site.other, "goto", site.origin)
        assert refused["code"] == "denied" and f"/{major}." in refused["error"]
    home.env = {key: value for key, value in home.env.items() if not key.lower().endswith("_proxy")}
    agent = home.pipe(
        site,
        "--browser",
        "ours",
        "--deny-origin",
        site.other,
        env={"CHROME_AGENT_CHROME": old_chromium(major)},
    )
    agent.open("<p>Here</p>")
    agent.js(
        f"new Promise(done => new WebSocket('{site.other.replace('http', 'ws')}/old').onerror = () => done(1))"
    )
    assert "/old" not in [each["path"] for each in site.seen]


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["allow", "deny"])
def test_origin_rules_stop_sockets_of_an_attached_browser(home, site, tmp_path, monkeypatch, rule):
    monkeypatch.setenv("CHROME_AGENT_CHROME", old_chromium(versions.OLDEST_FOR_ORIGIN_RULES))
    with users_chrome(tmp_path / "theirs") as (_, endpoint):
        agent = home.pipe(
            site, "--connect", endpoint, f"--{rule}-origin", site.origin if rule == "allow" else site.other
        )
        agent.open("<p>Here</p>")
        # Another session that throttles the tab must not undo the rule.
        agent.emulate(action="set", network="4g")
        site.seen.clear()
        for name, origin in (("ours", site.origin), ("theirs", site.other)):
            url = f"{origin.replace('http', 'ws')}/{name}"
            agent.js(f"new Promise(done => new WebSocket('{url}').onerror = () => done(1))")
            worker = f"new WebSocket('{url}-worker').onerror = () => postMessage(1)"
            agent.js(
                f'new Promise(done => new Worker(URL.createObjectURL(new Blob(["{worker}"]))).onmessage = () => done(1))'
            )
        assert [each["path"] for each in site.seen if each["path"] != "/favicon.ico"] == [
            "/ours",
            "/ours-worker",
        ]


@pytest.mark.parametrize(
    ("product", "agent", "expected"),
    [
        ("HeadlessChrome/123.0.1.2", "Mozilla/5.0 (X11; Linux) HeadlessChrome/123", (123, True, "linux")),
        ("Edg/140.0.1.2", "Mozilla/5.0 (Windows NT 10.0)", (140, False, "win32")),
        ("Other/2.0", "Mozilla/5.0 (Macintosh; Intel Mac OS X)", (None, False, "darwin")),
    ],
)
def test_reading_a_version(product, agent, expected):
    assert versions.parse_version(product, agent)[1:] == expected
