"""The activity log, as commands fill it and logs shows it."""

import pytest

FORM = "<input id=p type=password aria-label=Password><input id=t aria-label=Town><button id=b onclick='textContent = `Hi ` + p.value'>Go</button>"


def test_it_tells_what_was_done_and_keeps_nothing_that_was_typed_or_returned(agent, site):
    pipe = agent.home.pipe(site, "--task", "sign in", "--page", "logged")
    path = site.page(FORM)
    pipe.goto(url=f"{site.origin}{path}?key=marker-query#marker-hash", headers=["X-Key: marker-header"])
    pipe.fill(selector="#p", value="marker-password")
    pipe.type(selector="#t", text="marker-town")
    pipe.press(key="q")
    pipe.press(key="Tab")
    pipe.click(selector="#b")
    pipe.click(selector="button")
    pipe.refused("click", "not_found", selector="[title=marker-password]")
    pipe.js("'marker-' + 'result' // marker-script")
    pipe.refused("eval", "page_error", expression="throw new Error('marker-error')")
    pipe.batch(commands=[{"cmd": "text"}], task="another")
    pipe.tabs(action="close", task="another")
    pipe.close()

    written = b"".join(path.read_bytes() for path in agent.home.path.glob("activity/*"))
    assert b"sign in" in written and b"marker" not in written
    entries = agent.logs(task="sign in")["entries"]
    assert [(each["cmd"], each.get("target")) for each in entries[1:8]] == [
        ("fill", 'textbox "Password"'),
        ("type", 'textbox "Town"'),
        ("press", None),
        ("press", "Tab"),
        ("click", 'button "Go"'),
        ("click", 'button "Hi <redacted>"'),
        ("click", "[title=<redacted>]"),
    ]
    assert (entries[0]["url"], entries[0]["front"], entries[0]["page"]) == (
        site.origin + path,
        "pipe",
        "logged",
    )
    assert [each.get("step_of") for each in agent.logs(task="another")["entries"]] == ["batch", None, None]
    shown = agent.home.cli("logs", "--task", "sign in", "--problems").stdout.splitlines()
    assert [line.split(" -> ")[1].split()[0] for line in shown][-2:] == ["not_found", "page_error"]
    assert len(shown) < len(entries) and len(agent.logs(limit=2)["entries"]) == 2


def test_filters_clearing_and_keeping_no_log(home):
    def logged(*flags):
        return [(each["front"], each["browser"]) for each in home.json("logs", *flags)["entries"]]

    for name in "ab":
        home.cli("resume", "--browser", name)
    assert (logged(), logged("--browser", "b")) == ([("cli", "a"), ("cli", "b")], [("cli", "b")])
    assert home.json("logs", "--clear", "--browser", "b")["code"] == "bad_request"
    assert home.json("logs", "--clear")["ok"] and logged() == []
    (home.path / "config.toml").write_text("log_retention_days = 0")
    home.cli("resume")
    assert not list(home.path.glob("activity/*"))


@pytest.mark.no_browser
def test_a_log_that_cannot_be_written_costs_no_command_and_is_said_once(home, site):
    home.path.mkdir()
    (home.path / "activity").write_text("in the way")
    pipe = home.pipe(site)
    assert ["warnings" in pipe.resume() for _ in range(2)] == [True, False]
