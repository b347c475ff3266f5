"""Decoding of a JSON value into a typed request, with errors that say what to change."""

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
_JSON_TYPE_NAMES = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "a boolean",
    "array": "an array",
    "object": "an object",
}
_FORMAT_HINT = 'Send one JSON object a line, such as {"cmd":"goto","url":"example.com"}.'


def find_command(name: str) -> Command:
    if found := lookup_command(name):
        return found
    suggestion = nearest(name.replace("-", "_"), commands_and_aliases())
    raise Failure(
        "bad_request",
        f"There is no command {name[:80]!r}.",
        f"Did you mean {commands_and_aliases()[suggestion].name!r}?"
        if suggestion
        else f"The commands are {', '.join(commands())}.",
    )


def decode_request(raw: object) -> tuple[Command, CommandRequest, Envelope]:
    if not isinstance(raw, dict):
        hint = 'For a list, send {"cmd":"batch","commands":[...]}.' if isinstance(raw, list) else _FORMAT_HINT
        raise Failure("bad_request", "A request must be a JSON object.", hint)
    if not isinstance(raw.get("cmd"), str):
        raise Failure("bad_request", "The request has no `cmd` that is a string.", _FORMAT_HINT)
    command = find_command(raw["cmd"])
    command_fields, envelope_fields = fields_by_key(command.request), fields_by_key(Envelope)
    values = {key: value for key, value in raw.items() if value is not None and key != "cmd"}
    for key in values:
        if key not in command_fields and key not in envelope_fields:
            raise unknown_key_error(
                command.name, key, [*command_fields, *envelope_fields], list(command_fields)
            )
    request = convert_struct(
        {key: value for key, value in values.items() if key in command_fields}, command.request, command.name
    )
    envelope = convert_struct(
        {key: value for key, value in values.items() if key not in command_fields}, Envelope, command.name
    )
    request.check()
    if traits := request.traits():
        command = dataclasses.replace(command, **traits)
    return command, request, envelope


def convert_struct(values: Json, struct_type: type[S], owner: str) -> S:
    try:
        return msgspec.convert(values, struct_type)
    except msgspec.ValidationError as error:
        message, _, path = str(error).partition(" - at `$.")
        path = path.rstrip("`")
        field = fields_by_key(struct_type).get(re.split(r"[.\[]", path)[0])
        if match := re.fullmatch(r"Object contains unknown field `(.*)`", message, re.S):
            keys = [
                each.encode_name
                for struct in _nested_structs(field.type if field else None)
                for each in struct.fields
            ]
            raise unknown_key_error(path or owner, match[1], keys, keys) from None
        if match := re.fullmatch(r"Object missing required field `(.*)`", message):
            field = field if path else fields_by_key(struct_type)[match[1]]
            raise Failure("bad_request", f"{path or owner} needs `{match[1]}`.", _field_hint(field)) from None
        raise Failure(
            "bad_request", f"`{path}` of {owner}: {_reword_error(message)[:200]}.", _field_hint(field)
        ) from None


def _reword_error(message: str) -> str:
    """Reword a msgspec validation message, with JSON's type names in place of Python's."""
    if match := re.fullmatch(r"Invalid enum value (.*)", message, re.S):
        return f"{match[1][:80]} is not one of its choices"
    return re.sub(
        r"`([a-z |]+)`",
        lambda found: " or ".join(
            _JSON_TYPE_NAMES.get(each, each) for each in found[1].removesuffix(" | null").split(" | ")
        ),
        message,
    )


@cache
def fields_by_key(struct_type: type[msgspec.Struct]) -> dict[str, types.Field]:
    """A Struct's fields by their keys."""
    info = types.type_info(struct_type)
    assert isinstance(info, types.StructType)
    return {field.encode_name: field for field in info.fields}


def type_variants(field_type: types.Type) -> list[types.Type]:
    """The types that a field may have, apart from null."""
    if isinstance(field_type, types.Metadata):
        return type_variants(field_type.type)
    if isinstance(field_type, types.UnionType):
        return [variant for each in field_type.types for variant in type_variants(each)]
    return [] if isinstance(field_type, types.NoneType) else [field_type]


def type_description(field_type: Any) -> str:
    if isinstance(field_type, types.Metadata):
        return str((field_type.extra_json_schema or {}).get("description", ""))
    return next(filter(None, map(type_description, getattr(field_type, "types", ()))), "")


def literal_choices(field_type: types.Type) -> list[str]:
    return [
        str(value)
        for each in type_variants(field_type)
        if isinstance(each, types.LiteralType)
        for value in each.values
    ]


def _nested_structs(field_type: types.Type | None) -> list[types.StructType]:
    found = []
    for each in type_variants(field_type) if field_type else ():
        found += (
            [each]
            if isinstance(each, types.StructType)
            else _nested_structs(getattr(each, "item_type", None))
        )
    return found


def _field_hint(field: types.Field | None) -> str:
    if field is None:
        return "See the command's --help."
    hint, options = f"{field.encode_name}: {type_description(field.type)}", literal_choices(field.type)
    if options:
        return f"{hint} One of {', '.join(options)}."
    lists = [each.item_type for each in type_variants(field.type) if isinstance(each, types.CollectionType)]
    if options := [choice for each in lists for choice in literal_choices(each)]:
        return f"{hint} Any of {', '.join(options)}."
    keys = [each.encode_name for struct in _nested_structs(field.type) for each in struct.fields]
    return f"{hint} An object here takes {', '.join(keys)}." if keys else hint


def unknown_key_error(owner: str, key: str, candidates: list[str], listed: list[str]) -> Failure:
    # Other browser tools call a uid a ref, which is spelled most like role.
    suggestion = "uid" if key == "ref" and "uid" in candidates else nearest(key, candidates)
    hint = (
        f"Did you mean `{suggestion}`?"
        if suggestion
        else f"It takes {', '.join(listed) or 'no keys of its own'}."
    )
    return Failure("bad_request", f"{owner} has no key `{key[:80]}`.", hint)
