"""Parses a command line into a request's keys, using the types that the command declares."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import msgspec.inspect as types

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.declaration import Command, commands
from chrome_agent.commands.base.settings import Envelope, Settings
from chrome_agent.engine.decode import (
    convert_struct,
    fields_by_key,
    find_command,
    literal_choices,
    type_variants,
)
from chrome_agent.errors import Failure, nearest
from chrome_agent.frontends.subcommand_registry import subcommand_names
from chrome_agent.frontends.terminal import SWITCHES
from chrome_agent.page.expectation import Expect
from chrome_agent.types import Json

Fields = Mapping[str, types.Field]
_LIST_TYPES = (types.ListType, types.VarTupleType)
# Keys that any request takes and that are not also global flags.
_PER_REQUEST_FIELDS = {key: field for key, field in fields_by_key(Envelope).items() if key == "frame"}
_SWITCHES = (*SWITCHES, "-h", "--help", "-V", "--version")
_SHORT_FLAGS = {"-h": "--help", "-V": "--version"}
# Commands with these prefixes may be written as two words. After other names, `form` or `list` is a value.
_COMMAND_FAMILIES = ("cdp", "webmcp")
# For each numeric type: its parser, and what the error's hint asks for.
_NUMERIC_PARSERS: dict[type[types.Type], tuple[Callable[[str], object], str]] = {
    types.IntType: (int, "a whole number"),
    types.FloatType: (float, "a number"),
    types.TupleType: (lambda text: list(map(float, text.strip("[]").split(","))), "numbers like 100,200"),
}


class ParsedArguments(NamedTuple):
    settings: Settings
    values: Json


def flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")


def is_switch(field: types.Field) -> bool:
    return all(isinstance(each, types.BoolType) for each in type_variants(field.type))


def is_repeatable(field: types.Field) -> bool:
    return any(
        isinstance(each, _LIST_TYPES) and _accepts_text(each.item_type) for each in type_variants(field.type)
    )


def struct_fields(*kinds: type[msgspec.Struct] | None) -> dict[str, types.Field]:
    return {key: field for kind in kinds if kind for key, field in fields_by_key(kind).items()}


def command_fields(command: Command) -> Fields:
    accepts_frame = command.needs == "page" and not command.during_dialog
    fields = struct_fields(command.request, command.cli.flags)
    if "expect" in fields:
        fields |= {f"expect_{key}": field for key, field in fields_by_key(Expect).items()}
    return fields | (_PER_REQUEST_FIELDS if accepts_frame else {})


def fold_expect_flags(values: Json) -> Json:
    """Turn --expect-text and its like into the keys of `expect`."""
    flags = {key: values.pop(f"expect_{key}") for key in fields_by_key(Expect) if f"expect_{key}" in values}
    if flags and isinstance(given := values.get("expect", {}), dict):
        values["expect"] = given | flags
    return values


def split_command_name(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The name of the command or subcommand, and the other arguments."""
    leading_flags, command_name, rest = _split_first_word(arguments)
    known = sorted({*_SWITCHES, *map(flag_name, fields_by_key(Settings))})
    if unknown := [name for name in leading_flags if name not in known]:
        raise _unknown_flag(unknown[0], known, "chrome-agent")
    return command_name, rest


def resolve_command(command_name: str, rest: list[str]) -> tuple[Command, list[str]]:
    """The command and its remaining arguments. Two words may name it: `webmcp call` is webmcp_call."""
    _, word, others = _split_first_word(rest)
    if command := command_family(command_name).get(word):
        return command, others
    try:
        return find_command(command_name), rest
    except Failure as failure:
        closest = nearest(command_name, [*commands(), *subcommand_names()])
        suggestion = " or ".join(f"{command_name} {word}" for word in command_family(command_name)) or closest
        failure.hint = (
            f"Did you mean {suggestion.replace('_', '-')}?" if suggestion else "See chrome-agent --help."
        )
        raise


def command_family(command_name: str) -> dict[str, Command]:
    """The two-word commands that start with `command_name`, keyed by their second word."""
    members = commands().items() if command_name in _COMMAND_FAMILIES else ()
    return {
        name.partition("_")[2]: command for name, command in members if name.startswith(f"{command_name}_")
    }


def _split_first_word(arguments: Sequence[str]) -> tuple[list[str], str, list[str]]:
    """The leading flags, the first word that is neither a flag nor a flag's value, and all but that word."""
    leading_flags, index = [], 0
    while index < len(arguments) and arguments[index].startswith("-"):
        name, equals, _ = arguments[index].partition("=")
        leading_flags.append(name.replace("_", "-"))
        index += 1 if equals or leading_flags[-1] in _SWITCHES else 2
    return leading_flags, "".join(arguments[index : index + 1]), [*arguments[:index], *arguments[index + 1 :]]


def parse_arguments(
    arguments: Sequence[str], command_name: str, declared: Fields, positional_keys: Sequence[str]
) -> ParsedArguments:
    global_fields = fields_by_key(Settings)
    by_flag = {flag_name(key): key for key in (*global_fields, *declared)}
    raw_values: dict[str, list[str | bool]] = {}
    positionals: list[str] = []
    words = deque(arguments)
    while words:
        word = words.popleft()
        if word == "--":
            positionals += words
            break
        if _is_flag(word):
            name, equals, value = word.partition("=")
            key = by_flag.get(name.replace("_", "-"))
            if key is None:
                raise _unknown_flag(name, list(by_flag), command_name)
            field = declared.get(key) or global_fields[key]
            raw_values.setdefault(key, []).append(value if equals else _take_flag_value(name, field, words))
        else:
            positionals.append(word)
    _assign_positionals(positionals, raw_values, declared, positional_keys, command_name)
    values = {
        key: _convert_value(key, declared.get(key) or global_fields[key], texts)
        for key, texts in raw_values.items()
    }
    settings = parse_settings(
        {key: value for key, value in values.items() if key not in declared}, "chrome-agent"
    )
    return ParsedArguments(settings, {key: value for key, value in values.items() if key in declared})


def given_flags(arguments: Sequence[str], declared: Fields) -> dict[str, list[str | bool]]:
    """The values of each flag, by its key, however faulty the command line is. A flag's value is never a flag."""
    fields = {**fields_by_key(Settings), **declared}
    given: dict[str, list[str | bool]] = {}
    words = deque(arguments)
    while words and (word := words.popleft()) != "--":
        word = _SHORT_FLAGS.get(word, word)
        if _is_flag(word):
            name, equals, text = word.partition("=")
            key = name[2:].replace("-", "_")
            takes_value = words and key in fields and not equals
            value = _take_flag_value(name, fields[key], words) if takes_value else text if equals else True
            given.setdefault(key, []).append(value)
    return given


def parse_settings(values: Json, owner: str) -> Settings:
    settings = convert_struct(values, Settings, owner)
    for argument in settings.chrome_arg:
        if not argument.startswith("--"):
            raise Failure(
                "bad_request", f"--chrome-arg got {argument!r}.", "Its value starts with --, like --lang=de."
            )
    return settings


def _is_flag(word: str) -> bool:
    return word.startswith("--") and " " not in word.partition("=")[0]


def _take_flag_value(name: str, field: types.Field, words: deque[str]) -> str | bool:
    value_is_optional = _accepts_type(field, types.BoolType)
    if is_switch(field) or (value_is_optional and (not words or _is_flag(words[0]) or words[0] == "-h")):
        return True
    if not words:
        raise Failure("bad_request", f"{name} needs a value.", f"Write {name} VALUE.")
    return words.popleft()


def _assign_positionals(
    positionals: list[str],
    raw_values: dict[str, list[str | bool]],
    declared: Fields,
    positional_keys: Sequence[str],
    command_name: str,
) -> None:
    unfilled_keys = [key for key in positional_keys if key not in raw_values]
    for index, key in enumerate(unfilled_keys):
        count = len(positionals) if index == len(unfilled_keys) - 1 and is_repeatable(declared[key]) else 1
        if positionals:
            raw_values[key], positionals = list(positionals[:count]), positionals[count:]
    if positionals:
        # The error does not quote the extra arguments, which may be part of a password.
        raise Failure(
            "bad_request",
            f"{command_name} got {len(positionals)} argument{'s' * (len(positionals) > 1)} too many.",
            f"{_positional_hint(command_name, declared, positional_keys)} See chrome-agent {command_name} --help.",
        )


def _positional_hint(command_name: str, declared: Fields, positional_keys: Sequence[str]) -> str:
    """A hint that says which arguments may be given without a flag."""
    if not positional_keys:
        return f"{command_name} takes only flags{', such as --out FILE' * ('out' in declared)}."
    target_hint = " The target goes in --uid, --selector, --name or --role." * (
        {"uid", "selector", "role"} <= declared.keys() and "uid" not in positional_keys
    )
    names = " ".join(key.upper() for key in positional_keys)
    return f"Without a flag, {command_name} takes only {names}; quote a value that has spaces in it.{target_hint}"


def _convert_value(key: str, field: types.Field, texts: list[str | bool]) -> Any:
    takes_text, text = _accepts_text(field.type), texts[-1]
    if is_repeatable(field) and (len(texts) > 1 or not takes_text):
        return texts
    if isinstance(text, bool):
        return text
    if _accepts_type(field, types.BoolType) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    # A row's text may begin with a brace too.
    is_object = text.startswith("{") and (key != "inside" or text[1:].lstrip().startswith('"'))
    if takes_text and not (_accepts_type(field, types.StructType) and is_object):
        return text
    if _accepts_type(field, types.DictType) and not str(texts[0]).lstrip().startswith("{"):
        pairs = [str(each).partition("=") for each in texts]
        if all(equals for _, equals, _ in pairs):
            return {name: value for name, _, value in pairs}
    if numeric := _NUMERIC_PARSERS.get(type(type_variants(field.type)[0])):
        convert_text, expected = numeric
        try:
            return convert_text(text)
        except ValueError:
            raise Failure(
                "bad_request", f"{flag_name(key)} got {text[:80]!r}.", f"Give it {expected}."
            ) from None
    return json_input.parse(
        text.encode(errors="replace"), flag_name(key), "Give it JSON, in single quotes for the shell."
    )


def _accepts_type(field: types.Field, kind: type[types.Type]) -> bool:
    return any(isinstance(each, kind) for each in type_variants(field.type))


def _accepts_text(kind: types.Type) -> bool:
    return any(isinstance(each, types.StrType | types.LiteralType) for each in type_variants(kind))


def _unknown_flag(name: str, known: list[str], command_name: str) -> Failure:
    closest = nearest(name, known)
    hint = (
        f"Did you mean {closest}?"
        if closest
        else "See --help. Put -- before a value that starts with two dashes."
    )
    return Failure("bad_request", f"{command_name} has no flag {name[:80]}.", hint)


def value_placeholder(field: types.Field) -> str:
    """How the help writes a flag's value."""
    if is_switch(field):
        return ""
    if options := literal_choices(field.type):
        return "|".join(options)
    kind = type_variants(field.type)[0]
    if isinstance(kind, types.IntType | types.FloatType):
        return "N"
    if isinstance(kind, types.TupleType):
        return ",".join("N" * len(kind.item_types))
    return "TEXT" if is_repeatable(field) or _accepts_text(field.type) else "JSON"
