"""The rules on scripts, input and files, and how a policy is kept."""

import asyncio
import json
import os
import shlex
from urllib.parse import urlsplit

import pytest

from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.declaration import commands
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.frontends import cli
from chrome_agent.policy import policy_file
from tests.support.browsers import record

SCRIPT = "fetch('/ran')"
PAGE = "<h1>Title</h1><input id=i><button onclick='fetch(`/ran`)'>Go</button><div style='height:300vh'></div>"
RUNS_SCRIPT = [
    {"cmd": "eval", "expression": SCRIPT},
    {"cmd": "js", "expression": SCRIPT},
    {"cmd": "wait", "js": SCRIPT},
    {"cmd": "wait", "what": "js", "pattern": [SCRIPT]},
    {"cmd": "wait", "text": "Title", "js": SCRIPT},
    {"cmd": "goto", "url": f"javascript:{SCRIPT}"},
    {"cmd": "goto", "url": f"  JavaScript:{SCRIPT}"},
    {"cmd": "goto", "url": f"data:text/html,<script>{SCRIPT}</script>"},
    {"cmd": "goto", "url": "view-source:DATA:text/html,x"},
    {"cmd": "navigate_and_read", "url": f"data:text/html,<script>{SCRIPT}</script>"},
    {"cmd": "download", "url": f"javascript:{SCRIPT}"},
    {"cmd": "download", "url": f"data:text/html,<script>{SCRIPT}</script>", "out": "page.html"},
    {"cmd": "route", "action": "answer", "pattern": "*.js", "body": SCRIPT},
    {"cmd": "goto", "url": "chrome://inspect"},
    {"cmd": "goto", "url": "about:inspect"},
    {"cmd": "goto", "url": "devtools://devtools/bundled/inspector.html"},
    {"cmd": "cdp", "method": "Runtime.evaluate", "params": {"expression": SCRIPT}},
]
SENDS_INPUT = [
    *(
        {"cmd": name, "selector": "button"}
        for name in ("click", "tap", "dblclick", "hover", "check", "uncheck")
    ),
    *({"cmd": name, "selector": "#i", "value": "x"} for name in ("fill", "select")),
    {"cmd": "fill_form", "pairs": [{"selector": "#i", "value": "x"}]},
    {"cmd": "fill_and_submit", "fields": [{"selector": "#i", "value": "x"}], "submit": "button"},
    {"cmd": "type", "text": "x"},
    {"cmd": "press", "key": "Enter"},
    {"cmd": "dialog", "action": "accept"},
    {"cmd": "download", "selector": "button"},
    {"cmd": "extract", "next": "button"},
    {"cmd": "upload", "selector": "#i", "files": ["a.txt"]},
    {"cmd": "drag", "from": "n1", "to": "n2"},
    {"cmd": "webmcp_call", "name": "buy"},
]


@pytest.fixture(scope="module")
def folder(module_home):
    return module_home


def denied(agent, rule, request):
    """Alone, and as a step of a batch in a batch."""
    alone = agent.send(**request)
    (outer,) = agent.send("batch", commands=[{"cmd": "batch", "commands": [request]}])["results"]
    (nested,) = outer["results"]
    for reply in (alone, nested):
        assert (reply.get("code"), reply.get("rule")) == ("denied", rule), reply
        assert f"--{rule}" in reply["error"] and reply["hint"]


@pytest.fixture
def verb(tmp_path):
    """Runs a command line in this process. With no browser to be had, what the policy lets in fails otherwise."""
    terminal = cli.Terminal(tmp_path, {**os.environ, "CHROME_AGENT_CHROME": str(tmp_path / "none")}, None)
    return lambda *words: json.loads(asyncio.run(cli.run_command(["--json", *words], terminal, Engine())).out)


def name(request):
    return " ".join(map(str, request.values()))[:40]


@pytest.fixture(scope="module")
def no_eval(folder, site):
    return folder.pipe(site, "--browser", "no-eval", "--no-eval")


@pytest.fixture(scope="module")
def read_only(folder, site):
    return folder.pipe(site, "--browser", "read-only", "--read-only")


@pytest.mark.parametrize("sent", RUNS_SCRIPT, ids=name)
def test_no_eval_refuses(no_eval, read_only, sent):
    denied(no_eval, "no-eval", sent)
    denied(read_only, "read-only", sent)


@pytest.mark.parametrize("sent", SENDS_INPUT, ids=name)
def test_read_only_refuses(read_only, sent):
    denied(read_only, "read-only", sent)


@pytest.mark.parametrize(
    "command",
    [each for each in commands().values() if each.acts or each.runs_script],
    ids=lambda each: each.name,
)
def test_a_commands_traits_are_enough_to_refuse_it(verb, command):
    """So a new command is covered by declaring it."""
    expected = "browser_unavailable" if command.name in ("scroll", "extract", "checkpoint") else "denied"
    assert verb("--read-only", *shlex.split(command.cli.example))["code"] == expected


def test_a_macro_is_no_way_round(no_eval, read_only, site, tmp_path):
    steps = [
        {"cmd": "goto", "url": site.origin + site.page(PAGE)},
        {"cmd": "click", "selector": "h1"},
        RUNS_SCRIPT[0],
    ]
    macro = tmp_path / "m.json"
    macro.write_text(json.dumps({"version": 1, "name": "m", "steps": [{"do": step} for step in steps]}))
    for agent, rule in ((no_eval, "--no-eval"), (read_only, "--read-only")):
        assert rule in agent.refused("macro", "denied", action="run", name=str(macro))["error"]


def test_no_eval_still_acts_and_takes_selectors_as_text(no_eval, site):
    no_eval.open("<button onclick='textContent = `Done`'>Go</button>")
    assert no_eval.click(selector="button")["next"] == "proceed"
    no_eval.wait(text="Done")
    no_eval.refused("text", "bad_request", selector=f"'); {SCRIPT}; ('")
    assert not [each for each in site.seen if each["path"] == "/ran"]


def test_read_only_still_opens_scrolls_and_reads(read_only):
    read_only.open(
        PAGE
        + "".join(f"<article><h2><a href=/{n}>Story {n}</a></h2>By someone {n}</article>" for n in range(4))
    )
    assert read_only.extract()["count"] == 4
    assert read_only.download(url="notes.txt?body=hello")["bytes"] == 5
    assert read_only.scroll(target="down")["verdict_reason"] == "scrolled"
    assert 'heading "Title"' in read_only.snapshot()
    read_only.wait(text="Title")
    read_only.route(action="list")
    assert read_only.send("dialog", action="dismiss").get("code") != "denied"
    read_only.screenshot()


@pytest.mark.parametrize(
    "flags", [["--allow-origin", "a.test"], ["--deny-origin", "a.test"], ["--files-root", "."]]
)
def test_any_rule_switches_cdp_off(verb, flags):
    for words in (["cdp", "Browser.getVersion"], ["cdp-events", "poll"]):
        reply = verb(*flags, *words)
        assert (reply["code"], reply["rule"]) == ("denied", flags[0][2:])


def test_a_checkpoint_is_no_way_round(folder, read_only, site):
    free = folder.pipe(site, "--browser", "free")
    free.goto(url=site.other + site.page("<script>localStorage.there = 1</script>There"))
    free.checkpoint(action="save", name="there")
    free.open("<script>localStorage.here = 1</script>Here")
    free.checkpoint(action="save", name="plain")
    read_only.open(PAGE)
    read_only.checkpoint(action="save", name="looked")
    denied(read_only, "read-only", {"cmd": "checkpoint", "action": "restore", "name": "plain"})
    assert folder.json("--browser", "free", "--deny-origin", "localhost", "tabs")["ok"]
    denied(free, "deny-origin", {"cmd": "checkpoint", "action": "restore", "name": "there"})
    free.js("localStorage.clear()")
    free.checkpoint(action="restore", name="plain")
    assert free.js("localStorage.here") == "1"
    free.send("close")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Beside it are secret.html and root-too/, and in it links to them."""
    top = tmp_path_factory.mktemp("files")
    for each in ("root/sub", "root-too"):
        (top / each).mkdir(parents=True)
    (top / "secret.html").write_text("<title>Hidden words</title><p>Hidden words")
    (top / "secret.js").write_text("document.write('Hidden words')")
    (top / "root/own.html").write_text("<p>Own words</p><a href=../secret.html>Out</a><input type=file>")
    (top / "root/link.html").symlink_to(top / "secret.html")
    (top / "root/sub/out").symlink_to(top / "root-too")
    (top / "inward.png").symlink_to(top / "root/own.html")
    return top / "root"


@pytest.fixture(scope="module")
def rooted(folder, site, root):
    return folder.pipe(site, "--browser", "rooted", "--files-root", ".", cwd=root)


@pytest.mark.parametrize(
    "out", ["../a.png", "../root-too/a.png", "sub/out/a.png", "sub/../../a.png", "link.html", "../inward.png"]
)
def test_files_root_refuses_outputs(rooted, root, out):
    before = sorted(root.parent.rglob("*"))
    for request in (
        {"cmd": "screenshot", "out": out},
        {"cmd": "pdf", "out": out},
        {"cmd": "download", "url": "data:,x", "out": out},
        {"cmd": "batch", "commands": [], "junit": out},
        {"cmd": "batch", "commands": [], "report": out},
        {"cmd": "network", "action": "har", "out": out},
        {"cmd": "record", "action": "start", "out": out},
        {"cmd": "text", "_record": out},
        {"cmd": "close", "_record": out},
    ):
        denied(rooted, "files-root", request)
    assert sorted(root.parent.rglob("*")) == before


@pytest.mark.parametrize(
    "url",
    [
        "file://{root}/../secret.html",
        "file://{root}/%2e%2e/secret.html",
        "file://{root}/..\\secret.html",
        "file://{root}/sub%2f..%2f../secret.html",
        "FILE://localhost{top}/secret.html",
        "file:{top}/secret.html",
        "file://{root}/link.html",
        "view-source:file://{top}/secret.html",
        "file://{top}/",
    ],
)
def test_files_root_refuses_file_urls(rooted, root, url):
    denied(rooted, "files-root", {"cmd": "goto", "url": url.format(root=root, top=root.parent)})


def test_a_file_in_the_root_cannot_lead_out_of_it(rooted, root):
    (root / "nest.html").write_text(
        "<p>Own words<iframe src=../secret.html></iframe><script src=../secret.js></script>"
    )
    reply = rooted.goto(url=(root / "nest.html").as_uri(), inspect=True)
    assert "Own words" in reply["snapshot"] and "Hidden words" not in reply["snapshot"]
    rooted.goto(url=(root / "own.html").as_uri())
    assert rooted.screenshot(out="sub/own.png")["path"] == str(root / "sub/own.png")
    assert "Hidden words" not in str(rooted.refused("click", "denied", selector="a"))


def test_files_root_refuses_reading_from_outside(rooted, root):
    (root / "parcel").mkdir()
    (root / "parcel/inner.html").symlink_to(root.parent / "secret.html")
    rooted.open("<input id=one type=file multiple><input id=all type=file webkitdirectory>")
    for files in (["../secret.html"], ["own.html", "link.html"], ["../missing"]):
        denied(rooted, "files-root", {"cmd": "upload", "selector": "#one", "files": files})
    denied(rooted, "files-root", {"cmd": "upload", "selector": "#all", "files": ["parcel"]})
    denied(rooted, "files-root", {"cmd": "download", "url": (root.parent / "secret.html").as_uri()})
    denied(rooted, "files-root", {"cmd": "macro", "action": "show", "name": "../secret.html"})
    denied(rooted, "files-root", {"cmd": "route", "action": "answer", "pattern": "/x", "file": "link.html"})
    denied(rooted, "files-root", {"cmd": "checkpoint", "action": "import", "file": "link.html"})
    assert rooted.js("one.files.length + all.files.length") == 0
    rooted.upload(selector="#one", files=["own.html"])


def test_a_report_inside_the_root_still_gets_its_picture(rooted, root):
    rooted.open(PAGE)
    rooted.send("batch", commands=[{"cmd": "click", "selector": "#none"}], report="report.html")
    assert "data:image/" in (root / "report.html").read_text()


def test_no_rule_lets_a_command_overwrite_the_rules(no_eval, folder):
    for path in ("config.toml", "profiles/no-eval/policy.json"):
        denied(no_eval, "no-eval", {"cmd": "screenshot", "out": str(folder.path / path)})


def test_rules_stay_until_close_and_are_only_tightened(home, site):
    def rule(*arguments):
        return home.json(*arguments).get("rule")

    here, there = (origin + site.page(PAGE) for origin in (site.origin, site.other))
    assert rule("--allow-origin", "a.test", "goto", here) == "allow-origin"
    # No browser was running to keep that rule.
    assert home.json("--allow-origin", f"{site.origin},a.test", "goto", here)["ok"]
    assert rule("goto", there) == rule("--allow-origin", "*", "goto", there) == "allow-origin"
    running = home.pipe(site)
    assert running.js("1") == 1
    assert rule("--no-eval", "eval", "1") == "no-eval"
    denied(running, "no-eval", {"cmd": "eval", "expression": "1"})
    running.close()

    endpoint = record(home)["endpoint"]
    address = endpoint if endpoint.startswith("unix://") else str(urlsplit(endpoint).port)
    assert rule("--browser", "alias", "--connect", address, "eval", "1") == "no-eval"
    assert rule("--browser", "copy", "--clone-from", "default", "eval", "1") == "no-eval"
    home.cli("--browser", "alias", "close")

    for process in home.processes():
        process.kill()
    assert rule("goto", f"{site.origin}/?to={there}") == "allow-origin"
    assert rule("--allow-origin", site.other, "goto", there) == rule("goto", here) == "allow-origin"

    assert home.json("close")["ok"]
    assert home.json("goto", there)["ok"] and home.json("eval", "1")["ok"]


def test_rules_from_the_config_file(home, site):
    home.path.mkdir()
    config, agent = home.path / "config.toml", home.pipe(site)
    agent.open(PAGE)
    config.write_text("[policy]\nno-eval = true")
    denied(agent, "no-eval", {"cmd": "eval", "expression": "1"})
    config.unlink()
    denied(agent, "no-eval", {"cmd": "eval", "expression": "1"})

    for text in ("[policy]\nread_only = tru", "[policy]\nallow_origin = 'a.test/path'"):
        config.write_text(text)
        assert str(config) in agent.refused("click", "io", selector="button")["error"]
    config.write_text("[policy]\nallow_origin = []")
    denied(agent, "allow-origin", {"cmd": "goto", "url": site.origin})


@pytest.mark.parametrize(
    ("text", "code"), [("", "io"), ('{"version":1}', "io"), ('{"version":2}', "unsupported")]
)
def test_a_kept_policy_that_cannot_be_read_refuses_everything_but_close(verb, tmp_path, text, code):
    file = policy_file.path(Profile("default"))
    file.parent.mkdir(parents=True)
    file.write_text(text)
    assert verb("batch", "--commands", json.dumps([{"cmd": "text", "_record": "r"}]))["code"] == code
    assert not (tmp_path / "r").exists()
    reply = verb("eval", "1")
    assert reply["code"] == code and str(file) in reply["error"] and file.read_text() == text
    assert verb("close")["ok"] and not file.exists()
