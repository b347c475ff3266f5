"""Every example in the skill, the help and the README runs, with example.com served from loopback."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from chrome_agent.browser.installations import find_browser
from chrome_agent.commands.base.declaration import commands
from chrome_agent.frontends import help
from chrome_agent.frontends.subcommand_registry import load_subcommand, subcommand_names
from chrome_agent.frontends.subcommands.skill import SKILL_FOLDER
from tests.support.agent import EXECUTABLE, Home
from tests.support.builds import serve_builds
from tests.support.site import Site, self_signed
from tests.support.tiers import slow_except

ROOT = Path(__file__).parent.parent
PAGE = f"""<title>Example</title><main><h1>Example</h1><p>Order placed. {"Saved leaves are steeped, strained and poured. " * 20}</p>
<form onsubmit="return false"><label>Name <input></label><label>Land <select><option>Peru<option>Norway</select></label>
<label><input type=checkbox>Gift</label><button onclick="note.textContent = 'Saved ' + ++saves">Save</button></form>
<p id=note>Draft</p><input id=search aria-label=Search><input type=password aria-label=Password><input type=file>
<button onclick="note.textContent = prompt('Name?')">Rename</button><a href=/post>Learn more</a><a href=/report.csv download>Export</a>
<ul>{"".join(f"<li><b>{tea}</b> A leaf for every day of the week, 4.50 <a href=/post>Choose</a></li>" for tea in ("Sencha", "Assam", "Pu-erh"))}</ul>
<iframe srcdoc=Framed></iframe></main><script src=/app.js></script>"""
SCRIPT = """saves = 0;
document.modelContext.registerTool({name: "add_to_cart", description: "Add", execute: ({sku}) => note.textContent = sku});"""
FILES = {
    "photo.jpg": "picture",
    "steps.json": '[{"cmd":"inspect"}]',
    "requests.jsonl": '{"cmd":"inspect"}',
    "session.jsonl": '{"cmd":{"cmd":"fill","selector":"[type=password]","value":"{{password}}"},"response":{"ok":true}}',
    "titles.py": "for url in args:\n    print(browser.goto(url).title)",
    "urls.txt": "example.com",
}
# The line that each uid of the examples stands for.
UIDS = {"n12": 'button "Save"', "n14": "checkbox", "n20": 'textbox "Name"', "n30": "combobox"}
OTHER_UIDS = {"upload": {"n12": 'button "Choose File"'}, "download": {"n12": 'link "Export"'}}
# What an example of the help takes for granted.
USE_THE_PAGE = ("batch", "close", "hide", "macro", "pause", "pipe", "replay", "resume", "show")
BEFORE = {
    "diff": ["inspect"],
    "dialog": ["click --role button --name Rename --dialog manual"],
    "macro": ["fill --uid n20 ada@example.com", "macro record order --param email=ada@example.com"],
}
AFTER = {
    "auth": ["auth clear"],
    "debug": ["debug clear"],
    "pause": ["resume"],
    "record": ["record stop"],
    "emulate": ["emulate reset"],
    "show": ["hide"],
    "route": ["route clear"],
}


class Shell:
    def __init__(self, folder, site, display, mirror):
        self.folder, self.home = folder, Home(folder / "state")
        browser = folder / "browser"
        rules = f"MAP * {site.origin.removeprefix('https://')}"
        browser.write_text(
            f'#!/bin/sh\nexec {find_browser(os.environ)} --host-resolver-rules="{rules}" --ignore-certificate-errors "$@"\n'
        )
        browser.chmod(0o755)
        secret = {
            "CHROME_AGENT_SECRET_SHOP": "correct horse",
            "CHROME_AGENT_SECRET_SHOP_HOSTS": "example.com",
        }
        self.home.env |= {
            "CHROME_AGENT_CHROME": str(browser),
            "HOME": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "DISPLAY": display,
            "CHROME_AGENT_MIRROR": mirror,
            **secret,
        }
        for name, text in FILES.items():
            (folder / name).write_text(text)

    def run(self, example):
        if re.search(r"\bn\d+\b", example):
            snapshot = self.home.cli("inspect").stdout
            lines = UIDS | OTHER_UIDS.get(example.split()[0], {})
            example = re.sub(
                r"\bn\d+\b", lambda uid: re.search(rf"uid=(\w+) {lines[uid[0]]}", snapshot)[1], example
            )
        if example.startswith("dashboard"):
            # It serves until it is stopped, and a fixed port may be taken.
            with subprocess.Popen(
                [EXECUTABLE, *shlex.split(example), "--port", "0"], env=self.home.env, stdout=subprocess.PIPE
            ) as server:
                said = server.stdout.readline()
                server.terminate()
            assert b"http://127.0.0.1" in said
            return
        done = subprocess.run(
            f"{EXECUTABLE} {example}",
            shell=True,
            cwd=self.folder,
            env=self.home.env,
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{example}\n{done.stdout}{done.stderr}"


@pytest.fixture(scope="module")
def shell(tmp_path_factory, display):
    mirror = Site()
    folder = tmp_path_factory.mktemp("examples")
    site = Site(self_signed(folder))
    for path in ("/", "/post"):
        site.page(PAGE, path)
    site.file(SCRIPT.encode(), "text/javascript", "/app.js")
    site.file(b"a,b", "text/csv", "/report.csv")
    shell = Shell(folder, site, display, serve_builds(mirror))
    yield shell
    shell.home.close()
    site.close()
    mirror.close()


def in_blocks(path):
    blocks = re.findall(r"```sh\n(.*?)```", path.read_text(encoding="utf-8"), re.S)
    return [re.findall(r"^chrome-agent (.*)", block, re.M) for block in blocks]


@pytest.mark.parametrize(
    "path",
    [*slow_except(sorted(SKILL_FOLDER.glob("*.md")), SKILL_FOLDER / "SKILL.md"), ROOT / "README.md"],
    ids=lambda path: path.name,
)
def test_guides(shell, path):
    assert any(in_blocks(path))
    for block in filter(None, in_blocks(path)):
        for example in ["goto example.com", *block]:
            shell.run(example)


def test_the_first_screen_of_the_help(shell):
    examples = re.findall(r"^  chrome-agent (.*?)  ", help.overview_text(), re.M)
    assert len(examples) == 3
    for example in examples:
        shell.run(example)


# `close` comes last, so that nothing has to start the browser again.
@pytest.mark.parametrize(
    "name",
    slow_except(
        sorted([*commands(), *subcommand_names()], key=lambda name: name == "close"), "click", "fill", "close"
    ),
)
def test_each_verbs_help(shell, name):
    example = commands()[name].cli.example if name in commands() else load_subcommand(name).example
    on_page = name in USE_THE_PAGE or (name in commands() and commands()[name].needs == "page")
    for each in [*["goto example.com"] * on_page, *BEFORE.get(name, ()), example, *AFTER.get(name, ())]:
        shell.run(each)
