"""What a batch or a macro run leaves for CI."""

import json
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import failures
from tests.support.agent import EXECUTABLE, eventually
from tests.support.browsers import ALONE
from tests.support.tiers import slow

BEFORE_AND_AFTER = [["lead", "Before", True], ["lead", "After", True]]
MARKUP = "</pre><img src=/seen onerror=alert(1)>]]>&amp;"
PAGE = f"<input id=p type=password><button id=b onclick='o.textContent = {json.dumps(MARKUP.replace('&', '&amp;') + chr(1))}'>Go</button><button id=d>Dead</button><p id=o></p>"


@pytest.fixture
def files(tmp_path):
    return {"junit": str(tmp_path / "out/junit.xml"), "report": str(tmp_path / "out/report.html")}


def cases(files):
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    marks = [[each.tag for each in case if each.tag != "system-out"] for case in suite]
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(suite.get(total)) == marks.count([tag])
    return suite, ["".join(each) for each in marks]


def view(agent, site, files):
    with open(files["report"], "rb") as page:
        agent.goto(url=site.origin + site.file(page.read(), "text/html"))
    return agent.js(
        """({headline: document.querySelector('h1').textContent, text: document.body.textContent,
            pictures: [...document.images].map(each => [each.closest('.step, #lead')?.id ?? 'end', each.alt, each.naturalWidth > 0])})"""
    )


def test_a_batch_is_reported_step_by_step_and_page_text_stays_text(agent, site, files):
    steps = [
        {"cmd": "goto", "url": site.origin + site.page(PAGE)},
        {"cmd": "fill", "selector": "#p", "value": "~q"},
        {"cmd": "click", "selector": "#b"},
        {"cmd": "fill", "selector": "#p", "valeu": "~q"},
        {"cmd": "assert", "what": "text", "contains": "Paid"},
        "nonsense",
    ]
    reply = agent.send("batch", commands=steps, **files)
    assert (reply["junit"], reply["report"]) == (files["junit"], files["report"])
    suite, marks = cases(files)
    assert marks == ["", "", "", "error", "failure", "error"]
    assert MARKUP in suite[2].find("system-out").text
    page = view(agent, site, files)
    assert page["headline"] == "3 of 6 steps failed" and MARKUP in page["text"]
    # The two requests that could not be decoded never reached the page.
    assert page["pictures"] == [["step-4", "Before the last action", True], ["step-4", "After", True]]
    assert "~q" not in page["text"] + ElementTree.tostring(suite, encoding="unicode")


def test_a_step_that_ran_to_no_effect_is_not_shown_as_passed(agent, site, files):
    agent.open(PAGE)
    agent.batch(commands=[{"cmd": "click", "selector": "#d"}], **files)
    page = view(agent, site, files)
    assert (page["headline"], page["pictures"]) == ("1 step ran, 1 to check", BEFORE_AND_AFTER)


def test_a_macro_is_reported_with_a_picture_of_where_it_stopped(agent, site, files, tmp_path):
    steps = [
        {"do": {"cmd": "goto", "url": site.origin + site.page(PAGE)}},
        {"do": {"cmd": "click", "selector": "#d"}, "expect": {"verdict": "changed"}},
        {"do": {"cmd": "fill", "selector": "#p", "value": "{{pin}}"}},
    ]
    (tmp_path / "m.json").write_text(
        json.dumps({"name": "pay", "params": {"pin": {"secret": True}}, "steps": steps})
    )
    agent.refused(
        "macro", "guard_failed", action="run", name=str(tmp_path / "m.json"), vars={"pin": "~q"}, **files
    )
    suite, marks = cases(files)
    assert marks == ["", "failure", "skipped"] and "no_effect" in suite[1].find("failure").get("message")
    page = view(agent, site, files)
    assert (page["headline"], page["pictures"]) == ("Stopped at step 1", BEFORE_AND_AFTER)
    assert "~q" not in page["text"]


def test_a_path_that_cannot_be_written_stops_the_run_from_starting(agent, tmp_path):
    agent.open(PAGE)
    agent.refused("batch", "bad_request", commands=[{"cmd": "click", "selector": "#b"}], report=str(tmp_path))
    assert agent.js("o.textContent") == ""


@pytest.mark.no_browser
@pytest.mark.parametrize(
    ("words", "given", "said"),
    [
        (["macro", "run", "absent"], "", "no macro"),
        slow(["batch"], "[{", "not valid JSON"),
        slow(["batch", "--stirct"], "[]", "no flag --stirct"),
        slow(["--hedaed", "batch"], "[]", "no flag --hedaed"),
        slow(["batch", "absent.json"], "", "absent.json"),
        slow(["batch", "--timeout", "-1"], "[]", "timeout"),
        slow(["batch"], json.dumps([{}] * 10_001), "at most"),
        slow(["macro", "run", "needy.json"], "", "email"),
    ],
    ids=["macro", "json", "flag", "global-flag", "file", "value", "size", "parameter"],
)
def test_a_refused_run_replaces_the_earlier_files(home, files, tmp_path, words, given, said):
    needy = {
        "name": "needy",
        "params": {"email": {}},
        "steps": [{"do": {"cmd": "goto", "url": "a.test/{{email}}"}}],
    }
    (tmp_path / "needy.json").write_text(json.dumps(needy))
    flags = ["--junit", files["junit"], "--report", files["report"]]
    assert home.cli("batch", *flags, input="[]", env=ALONE).returncode == 0
    assert home.cli(*words, *flags, input=given, env=ALONE, cwd=tmp_path).returncode == 1
    suite, marks = cases(files)
    assert marks == ["error"] and said in suite[0][0].get("message")
    assert "<h1>Did not start</h1>" in Path(files["report"]).read_text()


@pytest.mark.slow
def test_a_refusal_writes_only_where_the_run_could_have(home, site, files, tmp_path):
    (steps := tmp_path / "steps.json").write_text("[]")
    assert home.cli("batch", "--report", steps, input="", env=ALONE).returncode == 1
    assert steps.read_text() == "[]"
    rooted = home.pipe(site, "--files-root", str(tmp_path / "elsewhere"))
    assert "report" not in rooted.refused("batch", "bad_request", command=[], **files)
    assert not (tmp_path / "out").exists()
    agent = home.pipe(site)
    agent.batch(commands=[], **files)
    (home.path / "config.toml").write_text("idle_minutes = [")
    assert agent.refused("batch", "io", commands=[], **files)["report"] == files["report"]
    assert cases(files)[1] == ["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "expected"), [(signal.SIGINT, ["", "error"]), (signal.SIGKILL, ["error"])]
)
def test_a_run_that_is_cut_off_says_so(home, site, files, ending, expected):
    held = f"/?hold=cut-off-{ending}"
    steps = json.dumps([{"cmd": "goto", "url": "about:blank"}, {"cmd": "goto", "url": site.origin + held}])
    words = [EXECUTABLE, "batch", "--commands", steps, "--junit", files["junit"], "--report", files["report"]]
    with subprocess.Popen(words, env=home.env | ALONE) as run:
        eventually(lambda: any(each["path"] == held for each in site.seen), 60)
        run.send_signal(ending)
    assert cases(files)[1] == expected and "<h1>Did not finish</h1>" in Path(files["report"]).read_text()


def test_inner_steps_are_shown_and_a_doubtful_one_marks_its_parent(agent, site, files):
    agent.open(PAGE)
    inner = [{"cmd": "fill", "selector": "#p", "value": "~q"}, {"cmd": "click", "selector": "#d"}]
    agent.batch(commands=[{"cmd": "batch", "commands": inner}], **files)
    assert '0.1 click "#d": to check' in cases(files)[0][0].find("system-out").text
    page = view(agent, site, files)
    assert page["headline"] == "1 step ran, 1 to check" and "~q" not in page["text"]
    assert agent.js(
        "[...document.querySelectorAll('.step')].map((each) => each.id + ' ' + each.classList[1])"
    ) == [*["step-0 doubtful", "step-0.0 passed", "step-0.1 doubtful"]]


@pytest.mark.slow
@pytest.mark.parametrize("status", [200, 500])
def test_a_late_outcome_corrects_its_own_step(agent, site, files, status):
    gate = f"report-late-{status}"
    fetch = f"fetch('/save?hold={gate}&status={status}', {{method: 'POST'}}).then(() => textContent = 'Done')"
    agent.open(f'<button onclick="{fetch}">Save</button>')
    steps = [
        {"cmd": "click", "selector": "button", "settle_ms": 100},
        {"cmd": "eval", "expression": f"void fetch('/?release={gate}')"},
        {"cmd": "wait", "text": "Done"},
    ]
    reply = agent.batch(commands=steps, task=gate, **files)
    assert reply["results"][0]["verdict_reason"] == "still_working"
    reason = {200: "tree_delta", 500: "request_failed"}[status]
    assert cases(files)[0][0].find("system-out").text.startswith(f"changed ({reason})")
    assert view(agent, site, files)["headline"] == (
        "3 steps passed" if status == 200 else "3 steps ran, 1 to check"
    )
    (click,) = [each for each in agent.logs(task=gate)["entries"] if each["cmd"] == "click"]
    assert (click["verdict_reason"], click["late"]) == (reason, True)


@pytest.mark.slow
def test_a_strict_batch_fails_the_step_that_a_late_outcome_is_about(agent, site, files):
    agent.open("""<button onclick="s.textContent = 'Saved'; setTimeout(() => (o.textContent = 'Error: sold out'), 3000)">
        Send</button><p id=s role=status></p><p id=o role=alert></p>""")
    steps = [{"cmd": "click", "selector": "button"}, {"cmd": "wait", "text": "sold out"}, {"cmd": "text"}]
    assert agent.send("batch", commands=steps, strict=True, **files)["stopped_at"] == 1
    assert cases(files)[1] == ["failure", "", "skipped"]
    assert view(agent, site, files)["headline"] == "Stopped at step 0"


@pytest.mark.slow
def test_ten_failures_can_be_read_from_the_first_screen(home, site, tmp_path):
    agent, seeded = home.pipe(site), failures.cases(site, tmp_path)
    for name, case in seeded.items():
        assert not failures.run(agent, name, case, tmp_path / f"{name}.html")["ok"]
    for screen in ((1280, 800, "light"), (360, 740, "dark")):
        failures.view_as(agent, *screen)
        for name, case in seeded.items():
            agent.goto(url=(tmp_path / f"{name}.html").as_uri())
            shown = agent.js(failures.FIRST_SCREEN)
            assert [each for each in case.in_report if each not in shown] == [], (name, screen)
            assert agent.js(failures.CUT_OFF) == [] and agent.js(failures.IS_DARK) == (screen[2] == "dark")

    agent.goto(url=(tmp_path / "covered.html").as_uri())
    tops = agent.js(
        "[...document.querySelectorAll('.outline')].map((each) => [each.classList[1], parseFloat(each.style.top)])"
    )
    assert [kind for kind, _ in tops] == ["cover", "target"] * 2
    assert tops[0][1] == pytest.approx(330 / 8) and tops[0][1] < tops[1][1] < 60
    width = "document.images[0].width"
    small = agent.js(width)
    for expected in (True, False):
        agent.click(selector="figure:first-child label")
        assert (agent.js(width) > small) == expected
