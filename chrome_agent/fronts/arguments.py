"""A command line as a request's keys, by the types that the command declares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import msgspec.inspect as types

from chrome_agent.cdp.connection import Json
from chrome_agent.commands import jsontext
from chrome_agent.commands.settings import Envelope, Settings
from chrome_agent.engine.decode import choices, convert, fields, variants
from chrome_agent.errors import Failure, nearest

Fields = Mapping[str, types.Field]
_LISTS = (types.ListType, types.VarTupleType)
# Keys of any request that are not global flags too.
PER_REQUEST = {key: field for key, field in fields(Envelope).items() if key == "frame"}


class Parsed(NamedTuple):
    settings: Settings
    values: Json


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def is_switch(field: types.Field) -> bool:
    return all(isinstance(each, types.BoolType) for each in variants(field.type))


def is_repeatable(field: types.Field) -> bool:
    return any(isinstance(each, _LISTS) and _is_word(each.item_type) for each in variants(field.type))


def split_verb(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The verb, and the other arguments."""
    switches = {flag(key) for key, field in fields(Settings).items() if is_switch(field)} | {
        "-h",
        "--help",
        "--version",
        "-V",
    }
    valued = {flag(key) for key in fields(Settings)} - switches
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        name = arguments[at].partition("=")[0].replace("_", "-")
        if name not in switches | valued:
            raise _unknown_flag(name, sorted(switches | valued), "chrome-agent")
        at += 2 if name in valued and "=" not in arguments[at] else 1
    return "".join(arguments[at : at + 1]), [*arguments[:at], *arguments[at + 1 :]]


def parse(arguments: Sequence[str], verb: str, own: Fields, positional: Sequence[str]) -> Parsed:
    shared = fields(Settings)
    by_flag = {flag(key): key for key in (*shared, *own)}
    given: dict[str, list[str | bool]] = {}
    loose: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            loose += words
        elif word.startswith("--") and " " not in word.partition("=")[0]:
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
    settings = convert(
        {key: value for key, value in values.items() if key not in own}, Settings, "chrome-agent"
    )
    for argument in settings.chrome_arg:
        if not argument.startswith("--"):
            raise Failure(
                "bad_request", f"--chrome-arg got {argument!r}.", "Its value starts with --, like --lang=de."
            )
    return Parsed(settings, {key: value for key, value in values.items() if key in own})


def _value(name: str, field: types.Field, words: Iterator[str]) -> str | bool:
    if is_switch(field):
        return True
    value = next(words, None)
    optional = any(isinstance(each, types.BoolType) for each in variants(field.type))
    if value is None and not optional:
        raise Failure("bad_request", f"{name} needs a value.", f"Write {name} VALUE.")
    return True if value is None else value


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
            f"Quote a value that has spaces in it, and see chrome-agent {verb} --help.",
        )


def _typed(key: str, field: types.Field, texts: list[str | bool]) -> Any:
    kinds = variants(field.type)
    if is_repeatable(field) and (len(texts) > 1 or not any(map(_is_word, kinds))):
        return texts
    if any(isinstance(kind, types.DictType) for kind in kinds) and not str(texts[0]).lstrip().startswith("{"):
        pairs = [str(text).partition("=") for text in texts]
        if all(equals for _, equals, _ in pairs):
            return {name: value for name, _, value in pairs}
    text = texts[-1]
    if isinstance(text, bool):
        return text
    if any(isinstance(kind, types.BoolType) for kind in kinds) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    structured = any(isinstance(kind, types.StructType) for kind in kinds) and text.startswith("{")
    if any(map(_is_word, kinds)) and not structured:
        return text
    try:
        if isinstance(kinds[0], types.TupleType):
            return [float(part) for part in text.strip("[]").split(",")]
        if isinstance(kinds[0], types.IntType | types.FloatType):
            return int(text) if isinstance(kinds[0], types.IntType) else float(text)
    except ValueError:
        wanted = (
            "numbers like 100,200"
            if isinstance(kinds[0], types.TupleType)
            else "a whole number"
            if isinstance(kinds[0], types.IntType)
            else "a number"
        )
        raise Failure("bad_request", f"{flag(key)} got {text[:80]!r}.", f"Give it {wanted}.") from None
    return jsontext.parse(
        text.encode(errors="replace"), flag(key), "Give it JSON, in single quotes for the shell."
    )


def _is_word(kind: types.Type) -> bool:
    return any(isinstance(each, types.StrType | types.LiteralType) for each in variants(kind))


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
    if options := choices(field.type):
        return "|".join(options)
    kind = variants(field.type)[0]
    if isinstance(kind, types.IntType | types.FloatType):
        return "N"
    if isinstance(kind, types.TupleType):
        return ",".join("N" * len(kind.item_types))
    return "TEXT" if is_repeatable(field) or _is_word(field.type) else "JSON"


def own_fields(*kinds: type[msgspec.Struct] | None) -> dict[str, types.Field]:
    return {key: field for kind in kinds if kind for key, field in fields(kind).items()}
