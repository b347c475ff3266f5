"""--help, from the declarations."""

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
    family,
    fields_of,
    find_verb,
    flag,
    is_repeatable,
    own_fields,
    placeholder,
    split_verb,
)
from chrome_agent.frontends.subcommand_registry import find_subcommand, load_subcommand, subcommand_names

_WIDTH = 100
_GROUPS = ("Go", "Look", "Act", "Check", "Automate", "Debug", "Browser")
_GUIDE = """\
chrome-agent drives Chrome, and after each action says whether the page complied.

  chrome-agent goto example.com --inspect    open a page and see its uids
  chrome-agent click n12                     act: by uid, --selector CSS, or --role R --name N
  chrome-agent fill --uid n20 "Ada"          each action reads the page back

Branch on next:
  proceed  it worked                         confirm  check the outcome; do not just repeat
  inspect  look at the page again            dismiss  something is in the way; close it first
  stop     the page refused; change plan     retry    nothing was sent; the only licence to repeat
"""
_FOOT = """
Flags: --browser NAME  --page NAME  --json  --timeout S  --headed; all of them: chrome-agent help flags
One verb: chrome-agent VERB --help.  Exit: 0 ran, 1 error, 2 an assertion or guard did not hold."""


def about(verb: str, rest: list[str]) -> str:
    """The help that a command line asks for."""
    if verb == "help":
        return about(*split_verb(rest))
    if not verb:
        return guide()
    if verb == "flags":
        return "\n".join(["Global flags, on either side of the verb:", *_rows(fields_by_key(Settings), ())])
    if local := find_subcommand(verb):
        return _page(
            verb, local.flags.__doc__ or "", own_fields(local.flags), local.positional, local.example
        )
    if verb not in commands() and (members := family(verb)) and members.keys().isdisjoint(rest):
        return "\n\n".join(map(_command_page, members.values()))
    return _command_page(find_verb(verb, rest)[0])


def guide() -> str:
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
    return "\n".join([_GUIDE, *rows, _FOOT])


def _command_page(command: Command) -> str:
    cli = command.cli
    return _page(command.name, command.doc, fields_of(command), cli.positional, cli.example, cli.aliases)


def _page(
    name: str, doc: str, own: Fields, positional: Sequence[str], example: str, aliases: Sequence[str] = ()
) -> str:
    words = []
    for key in positional:
        word = key.upper() + "..." * is_repeatable(own[key])
        words.append(word if own[key].required else f"[{word}]")
    return "\n".join(
        [
            f"Usage: chrome-agent {' '.join([name.replace('_', '-'), *words])} [flags]",
            "",
            inspect.cleandoc(doc),
            "",
            *_rows(own, positional),
            *([f"Also called: {', '.join(aliases)}"] if aliases else []),
            f"Example: chrome-agent {example}",
        ]
    )


def _rows(own: Fields, positional: Sequence[str]) -> list[str]:
    rows = []
    for key in [*positional, *(key for key in own if key not in positional)]:
        field = own[key]
        left = key.upper() if key in positional else f"{flag(key)} {placeholder(field)}"
        notes = [type_description(field.type)]
        if key in positional and (options := literal_choices(field.type)):
            notes.append(f"One of {', '.join(options)}.")
        if key not in positional and is_repeatable(field):
            notes.append("Repeatable.")
        if field.default is not msgspec.NODEFAULT and field.default:
            notes.append(f"(={field.default})")
        head = f"  {left:<24} " if len(left) <= 24 else f"  {left}\n{'':<27}"
        rows.append(
            head
            + textwrap.fill(
                " ".join(notes), _WIDTH, initial_indent=" " * 27, subsequent_indent=" " * 27
            ).lstrip()
        )
    return [*rows, ""] if rows else []
