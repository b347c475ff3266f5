"""Recording a macro and running it, in a real browser."""

import json
from pathlib import Path

import pytest

from tests.support.agent import eventually
from tests.support.tiers import slow

LOGIN = (
    "<label>Email <input id=e></label><label>Card PIN <input id=p type=password></label>"
    "<button onclick='o.textContent = `Welcome ${e.value}`'>Enter</button><p id=o></p>"
)
HIT = {"delivery": "target_hit", "verdict": "changed", "next": "proceed"}


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "task.json")


@pytest.fixture
def run(agent, site, file):
    """Writes a macro that opens some HTML and goes on with `steps`, and runs it."""

    def run(html, *steps, params=None, **keys):
        opening = {"do": {"cmd": "goto", "url": site.origin + site.page(html)}}
        macro = {"version": 1, "name": "task", "params": params or {}, "steps": [opening, *steps]}
        Path(file).write_text(json.dumps(macro))
        return agent.send("macro", action="run", name=file, **keys)

    return run


def recorded(agent, file, **keys):
    reply = agent.macro(action="record", name=file, **keys)
    return reply, json.loads(Path(file).read_text())["steps"]


def stop(reply):
    return reply.get("stopped_at"), reply.get("stopped_by"), reply.get("guard")


def click(expect=HIT, **target):
    return {"do": {"cmd": "click", **(target or {"selector": "button"})}, "expect": expect}


def test_the_task_is_kept_without_its_dead_ends_uids_or_secrets(agent, file):
    agent.open("<p>Before")
    agent.open(LOGIN)
    agent.fill(uid=agent.uid("textbox", "Email"), value="ada@example.org")
    agent.refused("click", "not_found", selector="#nothing")
    agent.fill(uid=agent.uid("textbox", "Card PIN"), value="q7Z")
    agent.click(uid=agent.uid("button", "Enter"), inspect=True)
    agent.assert_(what="text", contains="Welcome ada@example.org")
    reply, steps = recorded(agent, file, params={"email": "ada@example.org"})
    assert (reply["steps"], reply["params"], reply["refused"]) == (5, ["email", "card_pin"], [])
    assert {each["cmd"] for each in reply["dropped"]} == {"inspect", "click"}
    assert [step["do"] for step in steps[2:]] == [
        {"cmd": "fill", "role": "textbox", "name": "Card PIN", "value": "{{card_pin}}"},
        {"cmd": "click", "role": "button", "name": "Enter"},
        {"cmd": "assert", "what": "text", "contains": "Welcome {{email}}"},
    ]
    assert steps[3]["expect"] == HIT | {"shows": ["Welcome {{email}}"]}

    done = agent.macro(action="run", name=file, vars={"email": 'o"{{card_pin}}', "card_pin": "z9Q"})
    assert done["steps_run"] == 5 and "z9Q" not in json.dumps(done)
    assert agent.js("[o.textContent, p.value]") == ['Welcome o"{{card_pin}}', "z9Q"]


def test_a_repeated_name_is_stored_with_its_row_and_found_after_the_rows_move(agent, site, file):
    def table(*names):
        rows = "".join(
            f"<tr><td>{at}<td>{name}<td><button onclick='o.append(`{name}`); this.closest(`tr`).remove()'>Delete</button>"
            for at, name in enumerate(names)
        )
        return site.page(f"<table><tr><th>No<th>Who<th>Do{rows}</table><p id=o></p>", "/rows")

    agent.goto(url=site.origin + table("Ada", "Grace"))
    agent.click(uid=agent.snapshot(filter="button").splitlines()[-1].split()[0].removeprefix("uid="))
    _, steps = recorded(agent, file)
    assert steps[1]["do"] == {"cmd": "click", "role": "button", "name": "Delete", "inside": "Grace"}
    table("Grace", "Edith", "Ada")
    agent.macro(action="run", name=file)
    assert agent.js("o.textContent") == "Grace"


@pytest.mark.parametrize(
    "html",
    [
        "<main><h1>Order 1</h1><ul><li><b>Order 2</b> <button>Delete</button></ul></main>",
        "<main><p role=status>Deleted Order 1</p><div><p>Order 2</p><button>Delete</button></div></main>",
        "<ul><li><p>Order 12</p><button>Delete</button><li><p>Order 3</p><button>Delete</button></ul>",
    ],
)
def test_a_row_that_is_gone_is_not_taken_for_another(agent, html):
    agent.open(html)
    agent.refused("click", "not_found", role="button", name="Delete", inside="Order 1")


def test_what_acted_and_cannot_be_aimed_again_is_refused_with_the_reason(agent, file):
    agent.open("<button onclick=o.append(1)>Go</button><button onclick=o.append(2)>Go</button><p id=o></p>")
    agent.click(uid=agent.snapshot(filter="button").splitlines()[-1].split()[0].removeprefix("uid="))
    agent.click(xy=[20, 15])
    twin, point = recorded(agent, file)[0]["refused"]
    assert '2 elements are button "Go"' in twin["reason"] and "point" in point["reason"]


def test_a_step_that_promises_nothing_is_reported(agent, file):
    agent.open("<input>")
    agent.fill(selector="input", value="{{kept}} as typed", verdict="off")
    assert recorded(agent, file)[0]["unguarded_steps"] == 1
    assert "not_checked" in agent.macro(action="run", name=file)["steps"][1]["unguarded"]
    assert agent.js("document.querySelector('input').value") == "{{kept}} as typed"


def test_a_popup_and_a_dismissed_dialog_are_part_of_the_task(agent, site, file):
    inner = site.page(
        "<button onclick='opener.o.textContent = textContent = confirm(`Sure?`); close()'>Ask</button>"
    )
    agent.open(f"<button onclick='window.open(`{inner}`)'>Open</button><p id=o></p>")
    popup = agent.click(selector="button")["opened"][0]["page"]
    agent.wait(selector="button", page=popup)
    agent.click(selector="button", page=popup, dialog="dismiss", verdict="off")
    assert recorded(agent, file)[0]["steps"] == 4
    agent.macro(action="run", name=file)
    agent.assert_(what="text", selector="#o", equals="false", within=10)


def test_a_drag_an_upload_a_download_and_a_frames_field_are_recorded_by_name(agent, site, file, tmp_path):
    (tmp_path / "note.txt").write_text("note")
    agent.open(
        "<button draggable=true>Card</button>"
        "<button ondragover='event.preventDefault()' ondrop='o.append(`dropped `)'>Bin</button>"
        "<label>Papers <input type=file onchange='o.append(files[0].name)'></label>"
        f"<a download=r.txt href='/r?body=receipt'>Receipt</a><p id=o></p><iframe src=$OTHER{site.page('<label>Inner <input></label>')}></iframe>"
    )
    agent.drag(**{"from": agent.uid("button", "Card"), "to": agent.uid("button", "Bin")})
    agent.upload(selector="input", files=[str(tmp_path / "note.txt")])
    agent.download(uid=agent.uid("link", "Receipt"))
    agent.fill(uid=agent.uid("textbox", "Inner"), value="deep")
    reply, steps = recorded(agent, file)
    assert (reply["steps"], reply["refused"], steps[3]["expect"]["downloaded"]) == (5, [], True)
    done = agent.macro(action="run", name=file)
    assert Path(done["output"][0]["path"]).read_text() == "receipt"
    assert agent.js("o.textContent") == "dropped note.txt" and 'value="deep"' in agent.snapshot()
    (tmp_path / "note.txt").unlink()
    assert "Nothing was run" in agent.refused("macro", "not_found", action="run", name=file)["error"]


def test_a_password_that_spells_its_own_selector_is_still_recorded(agent, file):
    agent.open("<label>Key <input id=sesame7 type=password></label>")
    agent.fill(selector="#sesame7", value="sesame7")
    assert recorded(agent, file)[1][1]["do"] == {
        "cmd": "fill",
        "value": "{{key}}",
        "role": "textbox",
        "name": "Key",
    }


def test_from_begins_earlier_and_keep_makes_a_read_the_output(agent, file):
    agent.open("<h1>First</h1>")
    start = agent.macro(action="history")["entries"][-1]["index"]
    agent.text(selector="h1")
    agent.open("<h1>Second</h1>")
    recorded(agent, file, keep=["text"], **{"from": start})
    assert agent.macro(action="run", name=file)["output"] == [{"step": 1, "cmd": "text", "text": "First"}]


def test_a_step_waits_for_its_target_to_appear_and_be_enabled(agent, run):
    html = """<p id=o></p><script>setTimeout(() => {
        o.insertAdjacentHTML('afterend', '<button id=b disabled onclick=o.append(1)>Go</button>');
        setTimeout(() => b.disabled = false, 300) }, 300)</script>"""
    assert run(html, click(role="button", name="Go"))["ok"]
    assert agent.js("o.textContent") == "1"


def test_a_fallback_is_used_and_named(run):
    step = click(selector="#old") | {"fallbacks": [{"selector": "#older"}, {"role": "button", "name": "Go"}]}
    used = run("<button onclick=this.append(1)>Go</button>", step)["steps"][1]
    assert (used["fallback"], used["matched"]) == (2, {"role": "button", "name": "Go"})


def test_a_target_that_never_comes_is_an_error(run):
    reply = run("<p>Empty", click(selector="#none", timeout=2))
    assert (*stop(reply), reply["code"]) == (1, "error", None, "not_found")


def test_a_step_that_was_sent_is_never_sent_again(agent, run):
    step = click(selector="#a") | {"fallbacks": [{"selector": "#b"}]}
    reply = run(
        "<script>n = 0</script><button id=a onclick=n++>A</button><button id=b onclick=n++>B</button>",
        step,
        click(),
    )
    assert (*stop(reply), reply["expected"], reply["observed"]) == (
        1,
        "guard",
        "verdict",
        "changed",
        "no_effect",
    )
    assert agent.js("n") == 1


@pytest.mark.parametrize(
    ("guard", "held", "broken"),
    [
        ("text_contains", "Saved", "Sent"),
        ("exists", {"selector": "b"}, {"selector": "b", "min": 2}),
        ("url_matches", "/page/", "/done$"),
    ],
)
def test_guards_that_look_at_the_page(run, guard, held, broken):
    html = "<button onclick='innerHTML = `<b>Saved</b>`'>Save</button>"
    assert run(html, click({guard: held}))["ok"]
    assert stop(run(html, click({guard: broken}, selector="button", timeout=3))) == (1, "guard", guard)


def test_an_error_page_at_the_right_address_stops_it(run, site):
    html = f"<a href='{site.page('<p>Oops')}?status=500'>On</a>"
    step = click({"verdict": "navigated", "next": "inspect", "url_matches": "/page/"}, selector="a")
    assert stop(run(html, step)) == (1, "guard", "serving")
    assert run(html, step | {"tolerate": ["error"]})["ok"]


@pytest.mark.parametrize(("status", "stopped"), [(200, (None, None, None)), (500, (1, "guard", "next"))])
def test_a_slow_request_is_judged_by_its_outcome(run, status, stopped):
    html = f"<button onclick='fetch(`/x?ms=500&status={status}`).then(() => o.append(`Done`))'>Go</button><p id=o></p>"
    assert stop(run(html, click(selector="button", settle_ms=100))) == stopped


def test_a_value_dropped_after_its_step_passed_stops_the_run(agent, run):
    fill = {
        "do": {"cmd": "fill", "selector": "#i", "value": "kept", "settle_ms": 100},
        "expect": {"verbatim": True},
    }
    dropping = {"do": {"cmd": "eval", "expression": "drop = true"}}
    html = "<input id=i oninput='window.t = setTimeout(() => value = ``, 1500)'>"
    reply = run(html, fill, {"do": {"cmd": "wait", "js": "!i.value"}}, dropping)
    assert stop(reply) == (1, "guard", "verbatim")
    assert agent.js("typeof drop") == "undefined"


def test_a_box_that_is_already_checked_holds(run):
    step = {"do": {"cmd": "check", "selector": "input"}, "expect": HIT | {"verbatim": True}}
    assert run("<input type=checkbox checked>", step)["ok"]


def test_a_value_stays_data_in_a_selector_and_a_script(run):
    name = '1 a"], h1, [x="\\'
    steps = [
        {"do": {"cmd": "text", "selector": '[title="{{who}}"]'}},
        {"do": {"cmd": "eval", "expression": "args.selector", "args": {"selector": "{{who}}!"}}},
    ]
    reply = run(f"<h1>Wrong</h1><p title='{name}'>Right", *steps, params={"who": {}}, vars={"who": name})
    assert (reply["output"][0]["text"], reply["output"][1]["result"]) == ("Right", f"{name}!")


@pytest.mark.parametrize(
    ("last", "given", "said"),
    [
        ({"cmd": "text"}, {}, "needs who"),
        ({"cmd": "text"}, {"who": "x", "whom": "y"}, "no parameter 'whom'"),
        ({"cmd": "clik"}, {"who": "x"}, "Step 1"),
        ({"cmd": "click", "uid": "n5"}, {"who": "x"}, "uid"),
        ({"cmd": "text", "selector": "{{what}}"}, {"who": "x"}, "not among its params"),
        ({"cmd": "eval", "expression": "'{{who}}'"}, {"who": "x"}, "script"),
        ({"cmd": "macro", "action": "run", "name": "task"}, {"who": "x"}, "cannot be a macro"),
    ],
)
def test_faults_are_found_before_the_first_step(run, site, last, given, said):
    before = sum("/page/" in each["path"] for each in site.seen)
    reply = run("<p>Unseen", {"do": last}, params={"who": {}}, vars=given)
    assert reply["code"] == "bad_request" and said in reply["error"]
    assert sum("/page/" in each["path"] for each in site.seen) == before


def test_a_secret_parameter_can_come_from_the_environment(shared_home, site, file):
    env = {"CHROME_AGENT_SECRET_PIN": "s3same-9", "CHROME_AGENT_SECRET_PIN_HOSTS": "127.0.0.1"}
    agent = shared_home.pipe(site, "--page", "secret-parameter", env=env)
    agent.open(LOGIN)
    agent.fill(selector="#p", value="typed-once")
    recorded(agent, file)
    unset = agent.refused("macro", "not_found", action="run", name=file, vars={"card_pin": "env:NONE"})
    assert "Nothing was run" in unset["error"]
    agent.macro(action="run", name=file, vars={"card_pin": "env:PIN"})
    assert agent.js("p.value") == "s3same-9"
    reply, steps = recorded(agent, file)
    assert (reply["params"], steps[1]["do"]["value_from"]) == ([], "env:PIN")
    agent.tabs(action="close")
    agent.close()


@pytest.mark.parametrize("resident", ["1", slow("0")])
def test_cli_verbs_are_recorded_without_their_secrets(home, site, resident):
    def cli(*words):
        return home.cli(*words, env={"CHROME_AGENT_RESIDENT": resident})

    cli("goto", site.origin + site.page(LOGIN, "/cli"))
    uid = cli("inspect", "--filter", "button").stdout.split()[0].removeprefix("uid=")
    cli("fill", "--selector", "#p", "x9~")
    cli("click", uid)
    cli("close", "--idle", "60")
    assert "params: card_pin" in cli("macro", "record", "enter").stdout
    assert "Ran enter: 3 steps" in cli("macro", "run", "enter", "--var", "card_pin=x9~").stdout
    assert not [
        path
        for path in home.path.glob("**/*.json*")
        if "chrome" not in path.parts and b"x9~" in path.read_bytes()
    ]


def test_runs_are_counted_beside_the_file(agent, site, file):
    agent.goto(url=site.origin + site.page(LOGIN, "/counted"))
    agent.click(selector="button")
    recorded(agent, file)
    stored = Path(file).read_bytes()
    agent.macro(action="run", name=file)
    site.page(LOGIN.replace("onclick", "title"), "/counted")
    agent.refused("macro", "guard_failed", action="run", name=file)
    assert "held 1 of 2 runs" in agent.home.cli("macro", "show", file).stdout
    assert Path(file).read_bytes() == stored
    agent.macro(action="remove", name=file)
    assert not list(Path(file).parent.glob("task.*"))


def test_a_script_that_the_page_navigated_under_is_not_run_again(run, site):
    script = "await fetch('/ran-once'); location.reload(); await new Promise(done => window.never = done)"
    reply = run("<p>Here", {"do": {"cmd": "eval", "expression": script}})
    assert (*stop(reply), reply["reply"]["verdict"]) == (1, "error", None, "unknown")
    assert [each["path"] for each in site.seen].count("/ran-once") == 1


def test_a_box_that_was_already_checked_is_a_step_with_verdicts_off_too(agent, file):
    agent.open("<input type=checkbox checked>")
    agent.check(selector="input", verdict="off")
    assert recorded(agent, file)[0]["steps"] == agent.macro(action="run", name=file)["steps_run"] == 2


def test_a_run_leaves_the_frame_that_its_caller_bound_on_another_page(agent, site, file):
    pipe = agent.home.pipe(site, "--concurrent", "--page", "framed")
    pipe.open(f"<iframe src={site.page('<title>Inner</title>')}></iframe>")
    pipe.frame(target="iframe")
    step = {"do": {"cmd": "goto", "url": f"{site.origin}/running?hold=running"}}
    Path(file).write_text(json.dumps({"name": "task", "steps": [step]}))
    pipe.write("macro", action="run", name=file, page="running")
    eventually(lambda: any(each["path"].startswith("/running") for each in site.seen))
    title = pipe.js("document.title")
    site.release("running")
    assert pipe.receive()["ok"]
    for page in ("framed", "running"):
        pipe.tabs(action="close", page=page)
    pipe.close()
    assert title == "Inner"
