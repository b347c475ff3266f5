"""Builds the --help texts from the declarations of commands and subcommands."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from chrome_agent.commands.base.declaration import Command, commands
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import fields_by_key, literal_choices, type_description
from chrome_agent.frontends.arguments import (
    Fields,
    command_family,
    command_fields,
    flag_name,
    is_repeatable,
    resolve_command,
    split_command_name,
    struct_fields,
    value_placeholder,
)
from chrome_agent.frontends.subcommand_registry import find_subcommand, load_subcommand, subcommand_names

_WIDTH = 100
_GROUPS = ("Go", "Look", "Act", "Check", "Automate", "Debug", "Browser")
_INTRO = """\
chrome-agent drives Chrome, and after each action says whether the page complied.

  chrome-agent goto example.com --inspect    open a page and see its uids
  chrome-agent click --name Save             act: by --name, --uid or --selector; add --expect-text T
  chrome-agent fill --uid n20 "Ada"          each action reads the page back

Branch on next:
  proceed  it worked                         confirm  check the outcome; do not just repeat
  inspect  look at the page again            dismiss  something is in the way; close it first
  stop     the page refused; change plan     retry    nothing was sent; the only licence to repeat
"""
_FOOTER = """
Flags: --browser NAME  --page NAME  --json  --timeout S  --headed; all of them: chrome-agent help flags
One command: chrome-agent COMMAND --help.  Exit: 0 ran, 1 error, 2 an expectation or guard did not hold."""


def help_text(command_name: str, rest: list[str]) -> str:
    """The help that a command line asks for."""
    if command_name == "help":
        return help_text(*split_command_name(rest))
    if not command_name:
        return overview_text()
    if command_name == "flags":
        return "\n".join(
            ["Global flags, on either side of the command:", *_option_rows(fields_by_key(Settings), ())]
        )
    if subcommand := find_subcommand(command_name):
        return _format_help(
            command_name,
            subcommand.flags.__doc__ or "",
            struct_fields(subcommand.flags),
            subcommand.positional,
            subcommand.example,
        )
    if (
        command_name not in commands()
        and (members := command_family(command_name))
        and members.keys().isdisjoint(rest)
    ):
        return "\n\n".join(map(_command_help, members.values()))
    return _command_help(resolve_command(command_name, rest)[0])


def overview_text() -> str:
    grouped: dict[str, list[str]] = defaultdict(list, {group: [] for group in _GROUPS})
    for command in commands().values():
        grouped[command.group].append(command.name)
    for name in subcommand_names():
        grouped[load_subcommand(name).group].append(name)
    rows = [
        textwrap.fill(
            " ".join(names).replace("_", "-"),
            _WIDTH,
            initial_indent=f"{group:<10}",
            subsequent_indent=" " * 10,
            break_on_hyphens=False,
        )
        for group, names in grouped.items()
    ]
    return "\n".join([_INTRO, *rows, _FOOTER])


def _command_help(command: Command) -> str:
    cli = command.cli
    return _format_help(
        command.name, command.doc, command_fields(command), cli.positional, cli.example, cli.aliases
    )


def _format_help(
    name: str,
    doc: str,
    own_fields: Fields,
    positional: Sequence[str],
    example: str,
    aliases: Sequence[str] = (),
) -> str:
    words = []
    for key in positional:
        word = key.upper() + "..." * is_repeatable(own_fields[key])
        words.append(word if own_fields[key].required else f"[{word}]")
    return "\n".join(
        [
            f"Usage: chrome-agent {' '.join([name.replace('_', '-'), *words])} [flags]",
            "",
            inspect.cleandoc(doc),
            "",
            *_option_rows(own_fields, positional),
            *([f"Also called: {', '.join(aliases)}"] if aliases else []),
            f"Example: chrome-agent {example}",
        ]
    )


def _option_rows(own_fields: Fields, positional: Sequence[str]) -> list[str]:
    rows = []
    for key in [*positional, *(key for key in own_fields if key not in positional)]:
        field = own_fields[key]
        label = key.upper() if key in positional else f"{flag_name(key)} {value_placeholder(field)}"
        notes = [type_description(field.type)]
        if key in positional and (options := literal_choices(field.type)):
            notes.append(f"One of {', '.join(options)}.")
        if key not in positional and is_repeatable(field):
            notes.append("Repeatable.")
        if field.default is not msgspec.NODEFAULT and field.default:
            notes.append(f"(={field.default})")
        head = f"  {label:<24} " if len(label) <= 24 else f"  {label}\n{'':<27}"
        rows.append(
            head
            + textwrap.fill(
                " ".join(notes), _WIDTH, initial_indent=" " * 27, subsequent_indent=" " * 27
            ).lstrip()
        )
    return [*rows, ""] if rows else []
