"""The skill and shell completion."""

import subprocess
from pathlib import Path

import pytest

from chrome_agent.frontends.subcommands.skill import SKILL_FOLDER


def test_the_skill_is_short_and_names_its_topics(home):
    skill = home.cli("skill").stdout
    assert skill.startswith("---\nname: chrome-agent\n") and len(skill.split()) <= 1500
    for topic in {path.stem for path in SKILL_FOLDER.glob("*.md")} - {"SKILL"}:
        assert f"`chrome-agent skill {topic}`" in skill and home.cli("skill", topic).stdout.startswith("# ")
    assert home.json("skill", "../client")["code"] == "bad_request"


@pytest.mark.no_browser
def test_installing_keeps_an_edited_copy(home, tmp_path):
    path = tmp_path / ".claude/skills/chrome-agent/SKILL.md"
    home.cli("skill", "install", env={"HOME": str(tmp_path)})
    assert path.read_text() == home.cli("skill").stdout
    assert (tmp_path / ".agents/skills/chrome-agent/SKILL.md").read_text() == path.read_text()
    path.write_text("mine")
    reply = home.json("skill", "install", "--dir", path.parent.parent)
    assert Path(reply["backup"]).read_text() == "mine" != path.read_text()


COMPLETED = {
    "fill-f": "fill-form",
    "--page click --headed insp": "inspect",
    "click --sel": "--selector",
    "tap n1 --button m": "middle",
    "click --on-intercept r": "refuse",
    "assert ex": "exists",
    "assert text ex": "",
}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(home, tmp_path, shell):
    mode = "emulate -L sh; setopt kshglob noshglob braceexpand" if shell == "zsh" else ":"
    script = [
        home.cli("completion", shell).stdout,
        f'ask() {{ {mode}; COMP_WORDS=(chrome-agent "$@"); COMP_CWORD=$#; _chrome_agent; echo ${{COMPREPLY[@]}}; }}',
        *(f"ask {typed}" for typed in COMPLETED),
    ]
    done = subprocess.run(
        [shell],
        input="\n".join(script),
        capture_output=True,
        text=True,
        env=home.env | {"HOME": str(tmp_path)},
    )
    for (typed, expected), offers in zip(COMPLETED.items(), done.stdout.splitlines(), strict=True):
        # zsh's compgen leaves it to the shell to drop what does not match.
        matching = [word for word in offers.split() if word.startswith(typed.split()[-1])]
        assert matching == expected.split(), (typed, done.stderr)
