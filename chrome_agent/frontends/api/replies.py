"""Replies and failures as Python objects."""

import keyword
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import msgspec.inspect as types

from chrome_agent.engine.decode import type_variants
from chrome_agent.types import Json


def python_name(key: str) -> str:
    return key.replace("-", "_") + "_" * keyword.iskeyword(key)


class Reply:
    """A reply, or a part of one. Each key is an attribute; one that was left out has its default.

    `reply["key"]`, `"key" in reply` and `to_dict()` give the JSON as the pipe would.
    """

    def __init__(self, data: Json, shapes: Sequence[types.StructType] = ()) -> None:
        self._data = data
        self._fields = {python_name(field.encode_name): field for shape in shapes for field in shape.fields}

    def to_dict(self) -> Json:
        return self._data

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __contains__(self, key: str) -> bool:
        return key in self._data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reply) and other._data == self._data

    def __repr__(self) -> str:
        return f"Reply({self._data!r})"

    def __dir__(self) -> list[str]:
        return [*self._fields, *map(python_name, self._data), "to_dict"]

    # Hidden from type checkers, so that they catch a misspelt key.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            field = None if name.startswith("_") else self._fields.get(name)
            if field is None:
                if name.startswith("_") or name not in self._data:
                    raise AttributeError(f"This reply has no {name!r}.")
                return self._data[name]
            if field.encode_name in self._data:
                return _wrap_value(self._data[field.encode_name], field.type)
            if field.default_factory is not msgspec.NODEFAULT:
                return field.default_factory()
            return None if field.default is msgspec.NODEFAULT else field.default


def _wrap_value(value: Any, kind: types.Type) -> Any:
    kinds = type_variants(kind)
    if isinstance(value, dict) and (
        structs := [each for each in kinds if isinstance(each, types.StructType)]
    ):
        return Reply(value, structs)
    for each in kinds:
        if isinstance(value, list) and isinstance(each, types.CollectionType):
            return [_wrap_value(item, each.item_type) for item in value]
    return value


class ChromeAgentError(Exception):
    """A reply that is not `ok`. `reply` has all of it, with any evidence."""

    def __init__(self, reply: Json) -> None:
        super().__init__(reply)
        self.reply = reply
        self.code: str = reply.get("code", "")
        self.error: str = reply.get("error", "")
        self.hint: str = reply.get("hint", "")

    def __str__(self) -> str:
        return f"{self.code}: {self.error} {self.hint}"
