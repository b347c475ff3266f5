"""completion: a script for bash or zsh, from the declarations."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.declaration import commands
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import fields_by_key, literal_choices
from chrome_agent.frontends.arguments import Fields, fields_of, flag, is_switch, own_fields
from chrome_agent.frontends.subcommand_registry import Subcommand, load_subcommand, subcommand_names
from chrome_agent.frontends.terminal import deliver

_AS_BASH = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n"


class CompletionFlags(msgspec.Struct, kw_only=True):
    """Print shell completion.

    Add to ~/.bashrc or ~/.zshrc:  eval "$(chrome-agent completion bash)"  (or zsh)
    """

    shell: Annotated[Literal["bash", "zsh"], Meta(description="The shell.")]


def _answers(verb: str, own: Fields, positional: tuple[str, ...]) -> dict[str, list[str]]:
    """What the script's lookup says for `VERB flags`, `VERB words` and `VERB --flag`."""
    answers = {f"{verb} flags": [flag(key) for key in own], f"{verb} words": []}
    if positional:
        answers[f"{verb} words"] = literal_choices(own[positional[0]].type)
    return answers | {
        f"{verb} {flag(key)}": literal_choices(field.type)
        for key, field in own.items()
        if not is_switch(field)
    }


def main(flags: CompletionFlags, _: Settings) -> int:
    answers = _answers("", fields_by_key(Settings), ())
    for name, command in commands().items():
        for verb in (name.replace("_", "-"), *command.cli.aliases):
            answers |= _answers(verb, fields_of(command), command.cli.positional)
    for name in subcommand_names():
        local = load_subcommand(name)
        answers |= _answers(name, own_fields(local.flags), local.positional)
    answers[" words"] = [*(name.replace("_", "-") for name in commands()), *subcommand_names(), "help"]
    answers["help words"] = [*answers[" words"], "flags"]
    cases = "".join(
        f"    {shlex.quote(key)}) echo {shlex.quote(' '.join(words))};;\n" for key, words in answers.items()
    )
    script = (
        (_AS_BASH if flags.shell == "zsh" else "")
        + f'_chrome_agent_knows() {{\n  case "$1 $2" in\n{cases}    *) return 1;;\n  esac\n}}\n'
        + (Path(__file__).parent / "completion.sh").read_text()
    )
    return deliver(0, script.encode(), b"")


SUBCOMMAND = Subcommand(CompletionFlags, main, "completion bash", "Automate", ("shell",))
