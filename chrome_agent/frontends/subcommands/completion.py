"""The `completion` subcommand: builds a completion script for bash or zsh from the declarations."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.declaration import commands
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import fields_by_key, literal_choices
from chrome_agent.frontends.arguments import Fields, command_fields, flag_name, is_switch, struct_fields
from chrome_agent.frontends.subcommand_registry import Subcommand, load_subcommand, subcommand_names
from chrome_agent.frontends.terminal import write_output

_ZSH_PRELUDE = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n"


class CompletionFlags(msgspec.Struct, kw_only=True):
    """Print shell completion.

    Add to ~/.bashrc or ~/.zshrc:  eval "$(chrome-agent completion bash)"  (or zsh)
    """

    shell: Annotated[Literal["bash", "zsh"], Meta(description="The shell.")]


def _completions(command_name: str, declared: Fields, positional: tuple[str, ...]) -> dict[str, list[str]]:
    """The entries of the script's lookup table for `NAME flags`, `NAME words` and `NAME --flag`."""
    completions = {f"{command_name} flags": [flag_name(key) for key in declared], f"{command_name} words": []}
    if positional:
        completions[f"{command_name} words"] = literal_choices(declared[positional[0]].type)
    return completions | {
        f"{command_name} {flag_name(key)}": literal_choices(field.type)
        for key, field in declared.items()
        if not is_switch(field)
    }


def main(flags: CompletionFlags, _: Settings) -> int:
    completions = _completions("", fields_by_key(Settings), ())
    for name, command in commands().items():
        for command_name in (name.replace("_", "-"), *command.cli.aliases):
            completions |= _completions(command_name, command_fields(command), command.cli.positional)
    for name in subcommand_names():
        subcommand = load_subcommand(name)
        completions |= _completions(name, struct_fields(subcommand.flags), subcommand.positional)
    completions[" words"] = [*(name.replace("_", "-") for name in commands()), *subcommand_names(), "help"]
    completions["help words"] = [*completions[" words"], "flags"]
    cases = "".join(
        f"    {shlex.quote(key)}) echo {shlex.quote(' '.join(words))};;\n"
        for key, words in completions.items()
    )
    script = (
        (_ZSH_PRELUDE if flags.shell == "zsh" else "")
        + f'_chrome_agent_knows() {{\n  case "$1 $2" in\n{cases}    *) return 1;;\n  esac\n}}\n'
        + (Path(__file__).parent / "completion.sh").read_text()
    )
    return write_output(0, script.encode(), b"")


SUBCOMMAND = Subcommand(CompletionFlags, main, "completion bash", "Automate", ("shell",))
