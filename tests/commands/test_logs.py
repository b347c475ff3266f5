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


@pytest.mark.slow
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


def test_a_problem_keeps_its_cause_request_and_reply_but_no_typed_text(agent, site):
    def send(cmd, **keys):
        return agent.send(cmd, task="causes", **keys)

    page = """<input id=t aria-label=Town maxlength=9><select id=s><option>One</select>
    <button onclick="o.textContent = 'Error: no town ' + t.value">Go</button><p id=o role=alert></p>"""
    send("goto", url=f"{site.origin}{site.page(page)}?status=500&key=private-query#private-hash")
    send("fill", selector="#t", value="private-town")
    send("fill", selector="#t", value="privateer")
    send("click", selector="button")
    send("select", selector="#s", value="private-choice")
    steps = [
        {"cmd": "assert", "what": "value", "selector": "#t", "equals": "p7"},
        {"cmd": "eval", "expression": "throw 'private-thrown'"},
    ]
    send("batch", commands=steps)
    entries = agent.logs(task="causes", problems=True, details=True)["entries"]
    assert [each["cmd"] for each in entries] == ["goto", "fill", "click", "select", "assert", "eval", "batch"]
    assert "private" not in str(entries) and "p7" not in str(entries)
    assert entries[0]["http_status"] == 500 and "holds 9 characters" in entries[1]["message"]
    assert entries[2]["message"] == 'The page said "Error: no town <withheld>".'
    assert entries[3]["request"] == {
        "cmd": "select",
        "task": "causes",
        "selector": "#s",
        "value": "<withheld>",
    }
    assert entries[3]["reply"]["hint"] == "The options are 'One'."
    (found,) = agent.logs(task="causes", search="ERROR town")["entries"]
    assert found["cmd"] == "click" and "reply" not in found
