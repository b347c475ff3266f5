"""A command line as a request's keys, by the types that the command declares."""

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
from chrome_agent.types import Json

Fields = Mapping[str, types.Field]
_LISTS = (types.ListType, types.VarTupleType)
# Keys of any request that are not global flags too.
_PER_REQUEST = {key: field for key, field in fields_by_key(Envelope).items() if key == "frame"}
_SWITCHES = (*SWITCHES, "-h", "--help", "-V", "--version")
# Their commands may be written as two words. After any other verb, `form` or `list` is a value.
_FAMILIES = ("cdp", "webmcp")
# How each is read, and what to ask for when it cannot be.
_NUMERIC: dict[type[types.Type], tuple[Callable[[str], object], str]] = {
    types.IntType: (int, "a whole number"),
    types.FloatType: (float, "a number"),
    types.TupleType: (lambda text: list(map(float, text.strip("[]").split(","))), "numbers like 100,200"),
}


class ParsedArguments(NamedTuple):
    settings: Settings
    values: Json


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def is_switch(field: types.Field) -> bool:
    return all(isinstance(each, types.BoolType) for each in type_variants(field.type))


def is_repeatable(field: types.Field) -> bool:
    return any(isinstance(each, _LISTS) and _is_word(each.item_type) for each in type_variants(field.type))


def own_fields(*kinds: type[msgspec.Struct] | None) -> dict[str, types.Field]:
    return {key: field for kind in kinds if kind for key, field in fields_by_key(kind).items()}


def fields_of(command: Command) -> Fields:
    framed = command.needs == "page" and not command.during_dialog
    return own_fields(command.request, command.cli.flags) | (_PER_REQUEST if framed else {})


def split_verb(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The verb, and the other arguments."""
    passed, verb, rest = _first_word(arguments)
    known = sorted({*_SWITCHES, *map(flag, fields_by_key(Settings))})
    if unknown := [name for name in passed if name not in known]:
        raise _unknown_flag(unknown[0], known, "chrome-agent")
    return verb, rest


def find_verb(verb: str, rest: list[str]) -> tuple[Command, list[str]]:
    """`webmcp call` is the command webmcp_call."""
    _, word, others = _first_word(rest)
    if command := family(verb).get(word):
        return command, others
    try:
        return find_command(verb), rest
    except Failure as failure:
        close = nearest(verb, [*commands(), *subcommand_names()])
        meant = " or ".join(f"{verb} {word}" for word in family(verb)) or close
        failure.hint = f"Did you mean {meant.replace('_', '-')}?" if meant else "See chrome-agent --help."
        raise


def family(verb: str) -> dict[str, Command]:
    """The commands that are this verb and a second word, by that word."""
    members = commands().items() if verb in _FAMILIES else ()
    return {name.partition("_")[2]: command for name, command in members if name.startswith(f"{verb}_")}


def _first_word(arguments: Sequence[str]) -> tuple[list[str], str, list[str]]:
    """The flags before the first word that is neither a flag nor its value; that word; all but that word."""
    passed, at = [], 0
    while at < len(arguments) and arguments[at].startswith("-"):
        name, equals, _ = arguments[at].partition("=")
        passed.append(name.replace("_", "-"))
        at += 1 if equals or passed[-1] in _SWITCHES else 2
    return passed, "".join(arguments[at : at + 1]), [*arguments[:at], *arguments[at + 1 :]]


def parse(arguments: Sequence[str], verb: str, own: Fields, positional: Sequence[str]) -> ParsedArguments:
    shared = fields_by_key(Settings)
    by_flag = {flag(key): key for key in (*shared, *own)}
    given: dict[str, list[str | bool]] = {}
    loose: list[str] = []
    words = deque(arguments)
    while words:
        word = words.popleft()
        if word == "--":
            loose += words
            break
        if _is_flag(word):
            name, equals, value = word.partition("=")
            key = by_flag.get(name.replace("_", "-"))
            if key is None:
                raise _unknown_flag(name, list(by_flag), verb)
            field = own.get(key) or shared[key]
            given.setdefault(key, []).append(value if equals else _value(name, field, words))
        else:
            loose.append(word)
    _place(loose, given, own, positional, verb)
    values = {key: _typed(key, own.get(key) or shared[key], texts) for key, texts in given.items()}
    settings = as_settings({key: value for key, value in values.items() if key not in own}, "chrome-agent")
    return ParsedArguments(settings, {key: value for key, value in values.items() if key in own})


def as_settings(values: Json, owner: str) -> Settings:
    settings = convert_struct(values, Settings, owner)
    for argument in settings.chrome_arg:
        if not argument.startswith("--"):
            raise Failure(
                "bad_request", f"--chrome-arg got {argument!r}.", "Its value starts with --, like --lang=de."
            )
    return settings


def _is_flag(word: str) -> bool:
    return word.startswith("--") and " " not in word.partition("=")[0]


def _value(name: str, field: types.Field, words: deque[str]) -> str | bool:
    optional = _may_be(field, types.BoolType)
    if is_switch(field) or (optional and (not words or _is_flag(words[0]))):
        return True
    if not words:
        raise Failure("bad_request", f"{name} needs a value.", f"Write {name} VALUE.")
    return words.popleft()


def _place(
    loose: list[str], given: dict[str, list[str | bool]], own: Fields, positional: Sequence[str], verb: str
) -> None:
    open_keys = [key for key in positional if key not in given]
    for at, key in enumerate(open_keys):
        count = len(loose) if at == len(open_keys) - 1 and is_repeatable(own[key]) else 1
        if loose:
            given[key], loose = list(loose[:count]), loose[count:]
    if loose:
        # Not quoted: it may be half of a password.
        raise Failure(
            "bad_request",
            f"{verb} got {len(loose)} argument{'s' * (len(loose) > 1)} too many.",
            f"{_bare(verb, own, positional)} See chrome-agent {verb} --help.",
        )


def _bare(verb: str, own: Fields, positional: Sequence[str]) -> str:
    """What may be given without a flag."""
    if not positional:
        return f"{verb} takes only flags{', such as --out FILE' * ('out' in own)}."
    target = " The target goes in --uid, --selector, or --role with --name." * (
        {"uid", "selector", "role"} <= own.keys() and "uid" not in positional
    )
    bare = " ".join(key.upper() for key in positional)
    return f"Without a flag, {verb} takes only {bare}; quote a value that has spaces in it.{target}"


def _typed(key: str, field: types.Field, texts: list[str | bool]) -> Any:
    takes_text, text = _is_word(field.type), texts[-1]
    if is_repeatable(field) and (len(texts) > 1 or not takes_text):
        return texts
    if isinstance(text, bool):
        return text
    if _may_be(field, types.BoolType) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if takes_text and not (_may_be(field, types.StructType) and text.startswith("{")):
        return text
    if _may_be(field, types.DictType) and not str(texts[0]).lstrip().startswith("{"):
        pairs = [str(each).partition("=") for each in texts]
        if all(equals for _, equals, _ in pairs):
            return {name: value for name, _, value in pairs}
    if numeric := _NUMERIC.get(type(type_variants(field.type)[0])):
        read, wanted = numeric
        try:
            return read(text)
        except ValueError:
            raise Failure("bad_request", f"{flag(key)} got {text[:80]!r}.", f"Give it {wanted}.") from None
    return json_input.parse(
        text.encode(errors="replace"), flag(key), "Give it JSON, in single quotes for the shell."
    )


def _may_be(field: types.Field, kind: type[types.Type]) -> bool:
    return any(isinstance(each, kind) for each in type_variants(field.type))


def _is_word(kind: types.Type) -> bool:
    return any(isinstance(each, types.StrType | types.LiteralType) for each in type_variants(kind))


def _unknown_flag(name: str, known: list[str], verb: str) -> Failure:
    close = nearest(name, known)
    hint = (
        f"Did you mean {close}?"
        if close
        else "See --help. Put -- before a value that starts with two dashes."
    )
    return Failure("bad_request", f"{verb} has no flag {name[:80]}.", hint)


def placeholder(field: types.Field) -> str:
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
    return "TEXT" if is_repeatable(field) or _is_word(field.type) else "JSON"
