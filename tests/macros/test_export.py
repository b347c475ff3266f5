"""`macro export`: the test that it writes is checked, and run."""

import ast
import json
import subprocess
import sys

import pytest

from chrome_agent.errors import Failure
from chrome_agent.macros import library
from chrome_agent.macros.pytest_export import PytestWriter
from tests.support.paths import ROOT, SAMPLES

AWKWARD = 'it\'s "{x}" \\ """\n\u2028 {{!y}} \\'
SHOP = """<label>Tea <input id=t></label><label>PIN <input id=p type=password></label>
<button onclick='d.showModal()'>Place order</button><div id=o></div>
<dialog id=d aria-label='Really order?'>Really order?<button onclick='d.close()'>No</button>
<button onclick='d.close(); o.innerHTML = p.value.length > 8 && `<h1>Thank "you" {all}</h1><p>Order ${Date.now()} of ${t.value} is STATE`'>Yes</button></dialog>"""


def run_module(folder, *arguments, env=None):
    return subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, env=env, capture_output=True, text=True
    )


def assert_tidy(path):
    for words in (["check", "--select", "E4,E7,E9,F,W,I,B,UP,SIM,C4"], ["format", "--diff"]):
        done = run_module(path.parent, "ruff", *words, "--isolated", "--no-cache", path.name)
        assert done.returncode == 0, done.stdout + path.read_text()


def export(tmp_path, macro, **values):
    (tmp_path / "m.json").write_text(json.dumps({"version": 2, "name": "m"} | macro))
    return PytestWriter(library.load(tmp_path / "m.json"), values, lambda _: False).source()


@pytest.mark.parametrize(
    ("state", "outcome"),
    [("placed", "1 passed"), pytest.param("on hold", "1 failed", marks=pytest.mark.slow)],
)
def test_the_exported_test_judges_the_outcome(agent, home, task, tmp_path, state, outcome):
    task.open(SHOP.replace("STATE", "placed"))
    agent.fill(role="textbox", name="Tea", value="Sencha")
    agent.fill(role="textbox", name="PIN", value="typed-once")
    assert agent.click(role="button", name="Place order")["verdict_reason"] == "page_asked"
    agent.click(role="button", name="Yes")
    task.record(tea="Sencha")
    path = tmp_path / "test_order.py"
    done = agent.home.cli(
        "macro", "export", task.path, "--to", "pytest", "--var", "tea=Earl (Grey)", "--out", path
    )
    assert done.returncode == 0, done.stderr
    assert 'value_from="env:PIN"' in path.read_text() and "typed-once" not in path.read_text()
    assert_tidy(path)

    env = home.env | {"CHROME_AGENT_SECRET_PIN": "from-the-env", "CHROME_AGENT_SECRET_PIN_HOSTS": "127.0.0.1"}
    task.serve(SHOP.replace("STATE", state))
    printed = run_module(tmp_path, "pytest", path.name, env=env).stdout
    assert outcome in printed and (state == "placed" or f"(Grey) is {state}" in printed), printed


def test_text_stays_a_literal(tmp_path):
    steps = [
        {"do": {"cmd": "goto", "url": "{{re}}/find?q={{class}}"}},
        {"do": {"cmd": "click", "selector": '[title="{{class}}"]'}, "expect": {"shows": [AWKWARD]}},
        {"do": {"cmd": "fill", "role": "textbox", "name": AWKWARD, "value": AWKWARD + "{{class}}"}},
    ]
    macro = {"name": '"""\nraise SystemExit', "params": {"re": {}, "class": {}}, "steps": steps}
    source = export(tmp_path, macro, **{"re": "http://shop.example", "class": AWKWARD})
    (tmp_path / "test_m.py").write_text(source)
    assert_tidy(tmp_path / "test_m.py")

    class Page:
        def __getattr__(self, cmd):
            return lambda *values, **keys: calls.append((*values, keys))

    calls, names, text = [], {}, AWKWARD.replace("{{!", "{{")
    exec(source, names)
    names["test_raise_systemexit"](Page())
    assert calls[0][0].startswith("http://shop.example/find?q=it%27s%20")
    assert calls[1][0]["selector"].startswith('[title="it\\000027 s') and calls[1][0]["expect"] == {
        "text": text
    }
    assert calls[2] == ({"role": "textbox", "name": text, "value": text + AWKWARD},)


@pytest.mark.parametrize(
    "path",
    [*sorted((ROOT / "macros").glob("*.json")), *SAMPLES.glob("macro-*[d12].json")],
    ids=lambda path: path.stem,
)
def test_the_examples_and_every_format_export(path, tmp_path):
    (tmp_path / "test_m.py").write_text(PytestWriter(library.load(path), {}, lambda _: True).source())
    assert_tidy(tmp_path / "test_m.py")


def test_a_secret_comes_only_from_its_source(tmp_path):
    steps = [
        {"do": {"cmd": "type", "text": "{{pin}}"}},
        {"do": {"cmd": "fill", "selector": "#p", "value": "{{pin}}"}},
    ]
    macro = {"params": {"pin": {"secret": True}}, "steps": steps}
    body = [ast.unparse(each) for each in ast.parse(export(tmp_path, macro, pin="env:DOOR")).body[-1].body]
    assert body == [
        "pin = os.environ['CHROME_AGENT_SECRET_DOOR']",
        "chrome_page.type(text=pin, secret=True)",
        "chrome_page.fill(selector='#p', value_from='env:DOOR')",
    ]
    with pytest.raises(Failure, match="is a secret"):
        export(tmp_path, macro, pin="hunter22")
