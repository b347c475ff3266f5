"""skill: the guide for agents, printed or installed."""

import itertools
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import announce
from chrome_agent.frontends.subcommand_registry import Subcommand
from chrome_agent.frontends.terminal import deliver

FOLDER = Path(__file__).parent.parent / "skill"


class SkillFlags(msgspec.Struct, kw_only=True):
    """Print the guide that teaches an agent this tool, or one of its topics; or install it as a skill."""

    topic: Annotated[str, Meta(description="`install`, or a topic that the guide names.")] = "SKILL"
    dir: Annotated[str, Meta(description="The folder of skills to install into.")] = "~/.claude/skills"


def main(flags: SkillFlags, settings: Settings) -> int:
    texts = {path.stem: path for path in FOLDER.glob("*.md")}
    if flags.topic == "install":
        return _install(absolute_path(flags.dir, Path.cwd()), settings)
    if flags.topic not in texts:
        topics = ", ".join(sorted(texts.keys() - {"SKILL"}))
        raise Failure(
            "bad_request", f"There is no topic {flags.topic[:80]!r}.", f"Give install, or one of {topics}."
        )
    return deliver(0, texts[flags.topic].read_bytes(), b"")


def _install(skills: Path, settings: Settings) -> int:
    """Topics are not copied: the guide loads them through this verb, so they match the installed release."""
    path, text = skills / "chrome-agent" / "SKILL.md", (FOLDER / "SKILL.md").read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    facts, lines = {"path": str(path)}, [f"Installed {path}"]
    if path.exists() and path.read_bytes() != text:
        names = (path.with_name(f"SKILL.md.{number}.bak") for number in itertools.count(1))
        facts["backup"] = str(path.rename(next(name for name in names if not name.exists())))
        lines.append(f"The one that was there is now {facts['backup']}")
    path.write_bytes(text)
    return announce(settings, facts, *lines)


SUBCOMMAND = Subcommand(SkillFlags, main, "skill install --dir .claude/skills", "Automate", ("topic",))
