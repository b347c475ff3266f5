"""What is generated, shipped and shown first."""

import json
import re
import subprocess
import sys
import venv
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from scripts import generate

ROOT = Path(__file__).parent.parent


def test_generated_files_are_current():
    made = generate.generated_files()
    stale = [
        path
        for path, text in made.items()
        if not (ROOT / path).exists() or (ROOT / path).read_text(encoding="utf-8") != text
    ]
    stale += [path.name for path in ROOT.glob("schemas/*") if f"schemas/{path.name}" not in made]
    assert not stale, "run python -m scripts.generate"


def test_real_requests_and_replies_fit_their_schemas(agent, site):
    url = site.origin + site.page(
        "<input id=i><button id=b onclick='fetch(`/x`)'>Go</button><a href=/next>Next</a>"
    )
    for request in (
        {"cmd": "goto", "url": url, "inspect": True},
        {"cmd": "fill", "selector": "#i", "value": "x", "id": 3},
        {"cmd": "click", "selector": "#b", "budget": 50},
        {"cmd": "inspect"},
        {"cmd": "click", "selector": "a"},
        {"cmd": "text", "selector": "#none"},
    ):
        reply = agent.send(**request)
        for value, name in (
            (request, f"{request['cmd']}.request"),
            (reply, f"{request['cmd']}.reply" if reply["ok"] else "failure"),
        ):
            jsonschema.validate(value, json.loads((ROOT / "schemas" / f"{name}.json").read_text()))


@pytest.mark.browser
def test_the_demo():
    done = subprocess.run(
        [sys.executable, "-m", "scripts.shop.tour"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Order 1042 is on its way" in done.stdout


@pytest.mark.slow
def test_the_wheel_runs_from_a_clean_environment(home, site, tmp_path):
    def pip(*words):
        subprocess.run([sys.executable, "-m", "pip", *words], check=True, capture_output=True)

    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    venv.create(tmp_path / "venv")
    pip("--python", tmp_path / "venv/bin/python", "install", "--no-compile", *tmp_path.glob("*.whl"))

    def run(*words):
        return subprocess.run(
            [tmp_path / "venv/bin/chrome-agent", *words],
            cwd="/",
            env=home.env,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    run("goto", site.origin + site.page("<button onclick='textContent = `Done`'>Start</button>"))
    uid = run("inspect", "--filter", "button").split()[0].removeprefix("uid=")
    assert '"Start" -> "Done"' in run("click", uid)


def test_the_docs_link_to_what_exists_and_the_index_to_every_page():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = {
        page: {
            (page.parent / link).resolve()
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
        }
        for page in [*pages, ROOT / "CONTRIBUTING.md"]
    }
    assert not [(page.name, str(link)) for page in links for link in links[page] if not link.exists()]
    index = ROOT / "docs/README.md"
    assert {index.resolve(), (ROOT / "docs/tutorial.md").resolve()} <= links[pages[0]]
    assert not {page.resolve() for page in pages[1:] if page != index} - links[index]


def test_the_docs_link_to_headings_that_exist():
    def anchors(page):
        prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
        headings = re.findall(r"^#+ (.*)", prose, re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    assert not [
        (page.name, f"{path}#{anchor}")
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8"))
        if anchor not in anchors(page.parent / (path or page.name))
    ]


def test_no_two_classes_share_a_name():
    names = Counter(
        name
        for path in (ROOT / "chrome_agent").rglob("*.py")
        for name in re.findall(r"^class _?(\w+)", path.read_text(encoding="utf-8"), re.M)
    )
    assert len(names) > 300 and [name for name, count in names.items() if count > 1] == []
