"""The skill and shell completion."""

import subprocess

import pytest

from chrome_agent.fronts.verbs.skill import FOLDER


def test_the_skill_is_short_and_names_its_topics(home):
    skill = home.cli("skill").stdout
    assert skill.startswith("---\nname: chrome-agent\n") and len(skill.split()) <= 1500
    for topic in {path.stem for path in FOLDER.glob("*.md")} - {"SKILL"}:
        assert f"`chrome-agent skill {topic}`" in skill and home.cli("skill", topic).stdout.startswith("# ")
    assert home.json("skill", "../client")["code"] == "bad_request"


def test_installing_keeps_an_edited_copy(home, tmp_path):
    path = tmp_path / ".claude/skills/chrome-agent/SKILL.md"
    home.cli("skill", "install", env={"HOME": str(tmp_path)})
    assert path.read_text() == home.cli("skill").stdout
    path.write_text("mine")
    home.cli("skill", "install", "--dir", path.parent.parent)
    assert sorted(each.read_text() == "mine" for each in path.parent.iterdir()) == [False, True]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(home, tmp_path, shell):
    script = home.cli("completion", shell).stdout
    for typed, expected in (
        ("fill-f", "fill-form"),
        ("--page click --headed insp", "inspect"),
        ("click --sel", "--selector"),
        ("tap n1 --button m", "middle"),
        ("click --on-intercept r", "refuse"),
        ("assert ex", "exists"),
        ("assert text ex", ""),
    ):
        words = ["chrome-agent", *typed.split()]
        ask = f"ask() {{ {'emulate -L sh; setopt kshglob noshglob braceexpand' if shell == 'zsh' else ':'}; COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}; _chrome_agent; echo ${{COMPREPLY[@]}}; }}; ask"
        done = subprocess.run(
            [shell],
            input=f"{script}\n{ask}\n",
            capture_output=True,
            text=True,
            env={**home.env, "HOME": str(tmp_path)},
        )
        # zsh's compgen leaves it to the shell to drop what does not match.
        assert [word for word in done.stdout.split() if word.startswith(words[-1])] == expected.split(), (
            typed,
            done.stderr,
        )
