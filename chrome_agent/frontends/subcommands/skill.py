"""The `skill` subcommand: prints or installs the guide for agents."""

import itertools
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import print_result
from chrome_agent.frontends.subcommand_registry import Subcommand
from chrome_agent.frontends.terminal import write_output

SKILL_FOLDER = Path(__file__).parent.parent / "skill"
# Claude Code reads the first. Codex, Gemini CLI and others read the second.
_DEFAULT_FOLDERS = ("~/.claude/skills", "~/.agents/skills")


class SkillFlags(msgspec.Struct, kw_only=True):
    """Print the guide that teaches an agent this tool, or one of its topics; or install it as a skill."""

    topic: Annotated[str, Meta(description="`install`, or a topic that the guide names.")] = "SKILL"
    dir: (
        Annotated[
            str, Meta(description="The folder of skills: ~/.claude/skills and ~/.agents/skills by default.")
        ]
        | None
    ) = None


def main(flags: SkillFlags, settings: Settings) -> int:
    paths = {path.stem: path for path in SKILL_FOLDER.glob("*.md")}
    if flags.topic == "install":
        folders = _DEFAULT_FOLDERS if flags.dir is None else [flags.dir]
        results = [_install(absolute_path(each, Path.cwd())) for each in folders]
        lines = [f"Installed {each['path']}" for each in results]
        lines += [f"The one that was there is now {each['backup']}" for each in results if "backup" in each]
        return print_result(settings, {**results[0], "installed": results}, *lines)
    if flags.topic not in paths:
        topics = ", ".join(sorted(paths.keys() - {"SKILL"}))
        raise Failure(
            "bad_request", f"There is no topic {flags.topic[:80]!r}.", f"Give install, or one of {topics}."
        )
    return write_output(0, paths[flags.topic].read_bytes(), b"")


def _install(skills: Path) -> dict[str, str]:
    """Topics are not copied: the guide loads them with `skill TOPIC`, so they match the release in use."""
    path, text = skills / "chrome-agent" / "SKILL.md", (SKILL_FOLDER / "SKILL.md").read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = {"path": str(path)}
    if path.exists() and path.read_bytes() != text:
        backups = (path.with_name(f"SKILL.md.{number}.bak") for number in itertools.count(1))
        fields["backup"] = str(path.rename(next(backup for backup in backups if not backup.exists())))
    path.write_bytes(text)
    return fields


SUBCOMMAND = Subcommand(SkillFlags, main, "skill install --dir .claude/skills", "Automate", ("topic",))
