"""From a JSON value to a typed request, or to an error that says what to change."""

import dataclasses
import re
from functools import cache
from typing import Any, TypeVar

import msgspec
import msgspec.inspect as types

from chrome_agent.commands.base.declaration import (
    Command,
    CommandRequest,
    commands,
    commands_and_aliases,
    lookup_command,
)
from chrome_agent.commands.base.settings import Envelope
from chrome_agent.errors import Failure, nearest
from chrome_agent.types import Json

S = TypeVar("S", bound=msgspec.Struct)
_KINDS = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "a boolean",
    "array": "an array",
    "object": "an object",
}
_EXAMPLE = 'Send one JSON object a line, such as {"cmd":"goto","url":"example.com"}.'


def find_command(name: str) -> Command:
    if found := lookup_command(name):
        return found
    close = nearest(name.replace("-", "_"), commands_and_aliases())
    raise Failure(
        "bad_request",
        f"There is no command {name[:80]!r}.",
        f"Did you mean {commands_and_aliases()[close].name!r}?"
        if close
        else f"The commands are {', '.join(commands())}.",
    )


def decode_request(raw: object) -> tuple[Command, CommandRequest, Envelope]:
    if not isinstance(raw, dict):
        hint = 'For a list, send {"cmd":"batch","commands":[...]}.' if isinstance(raw, list) else _EXAMPLE
        raise Failure("bad_request", "A request must be a JSON object.", hint)
    if not isinstance(raw.get("cmd"), str):
        raise Failure("bad_request", "The request has no `cmd` that is a string.", _EXAMPLE)
    command = find_command(raw["cmd"])
    own, shared = fields_by_key(command.request), fields_by_key(Envelope)
    given = {key: value for key, value in raw.items() if value is not None and key != "cmd"}
    for key in given:
        if key not in own and key not in shared:
            raise unknown_key_error(command.name, key, [*own, *shared], list(own))
    request = convert_struct(
        {key: value for key, value in given.items() if key in own}, command.request, command.name
    )
    envelope = convert_struct(
        {key: value for key, value in given.items() if key not in own}, Envelope, command.name
    )
    request.check()
    if traits := request.traits():
        command = dataclasses.replace(command, **traits)
    return command, request, envelope


def convert_struct(values: Json, kind: type[S], owner: str) -> S:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        what, _, path = str(error).partition(" - at `$.")
        path = path.rstrip("`")
        field = fields_by_key(kind).get(re.split(r"[.\[]", path)[0])
        if match := re.fullmatch(r"Object contains unknown field `(.*)`", what, re.S):
            keys = [
                each.encode_name
                for struct in _structs(field.type if field else None)
                for each in struct.fields
            ]
            raise unknown_key_error(path or owner, match[1], keys, keys) from None
        if match := re.fullmatch(r"Object missing required field `(.*)`", what):
            field = field if path else fields_by_key(kind)[match[1]]
            raise Failure("bad_request", f"{path or owner} needs `{match[1]}`.", _advice(field)) from None
        raise Failure(
            "bad_request", f"`{path}` of {owner}: {_plainly(what)[:200]}.", _advice(field)
        ) from None


def _plainly(complaint: str) -> str:
    """msgspec's words as JSON's."""
    if match := re.fullmatch(r"Invalid enum value (.*)", complaint, re.S):
        return f"{match[1][:80]} is not one of its choices"
    return re.sub(
        r"`([a-z |]+)`",
        lambda found: " or ".join(
            _KINDS.get(each, each) for each in found[1].removesuffix(" | null").split(" | ")
        ),
        complaint,
    )


@cache
def fields_by_key(kind: type[msgspec.Struct]) -> dict[str, types.Field]:
    """A Struct's fields by their keys."""
    info = types.type_info(kind)
    assert isinstance(info, types.StructType)
    return {field.encode_name: field for field in info.fields}


def type_variants(kind: types.Type) -> list[types.Type]:
    """The types that a field may have, apart from null."""
    if isinstance(kind, types.Metadata):
        return type_variants(kind.type)
    if isinstance(kind, types.UnionType):
        return [variant for each in kind.types for variant in type_variants(each)]
    return [] if isinstance(kind, types.NoneType) else [kind]


def type_description(kind: Any) -> str:
    if isinstance(kind, types.Metadata):
        return str((kind.extra_json_schema or {}).get("description", ""))
    return next(filter(None, map(type_description, getattr(kind, "types", ()))), "")


def literal_choices(kind: types.Type) -> list[str]:
    return [
        str(value)
        for each in type_variants(kind)
        if isinstance(each, types.LiteralType)
        for value in each.values
    ]


def _structs(kind: types.Type | None) -> list[types.StructType]:
    found = []
    for each in type_variants(kind) if kind else ():
        found += [each] if isinstance(each, types.StructType) else _structs(getattr(each, "item_type", None))
    return found


def _advice(field: types.Field | None) -> str:
    if field is None:
        return "See the command's --help."
    advice, options = f"{field.encode_name}: {type_description(field.type)}", literal_choices(field.type)
    if options:
        return f"{advice} One of {', '.join(options)}."
    keys = [each.encode_name for struct in _structs(field.type) for each in struct.fields]
    return f"{advice} An object here takes {', '.join(keys)}." if keys else advice


def unknown_key_error(owner: str, key: str, candidates: list[str], listed: list[str]) -> Failure:
    # Other browser tools call a uid a ref, which is spelled most like role.
    close = "uid" if key == "ref" and "uid" in candidates else nearest(key, candidates)
    hint = f"Did you mean `{close}`?" if close else f"It takes {', '.join(listed) or 'no keys of its own'}."
    return Failure("bad_request", f"{owner} has no key `{key[:80]}`.", hint)
