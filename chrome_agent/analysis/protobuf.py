"""Protocol Buffers without a schema: the wire format as data, and a .proto that fits some samples."""

import struct
from typing import Any, NamedTuple

from chrome_agent.analysis.limits import MAX_DATA_DEPTH, too_deep
from chrome_agent.analysis.reader import ByteReader
from chrome_agent.analysis.values import as_text, group_pairs, json_number
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_VARINT, _FIXED64, _DELIMITED, _GROUP, _GROUP_END, _FIXED32 = range(6)
_MAX_FIELD_NUMBER = 2**29 - 1
_RESERVED_NUMBERS = range(19_000, 20_000)


class WireField(NamedTuple):
    number: int
    wire_type: int
    # An int for a varint, a list of fields for a group, and otherwise bytes.
    value: Any


def read_fields(data: bytes) -> list[WireField]:
    return _read_fields(ByteReader(data, "protobuf"), None, 0)


def _read_fields(reader: ByteReader, group: int | None, depth: int) -> list[WireField]:
    if depth > MAX_DATA_DEPTH:
        raise too_deep("The message")
    fields: list[WireField] = []
    while reader.offset < reader.end:
        start = reader.offset
        number, wire_type = divmod(reader.varint("a field's tag"), 8)
        if not 0 < number <= _MAX_FIELD_NUMBER:
            raise reader.error(f"a field number from 1 to {_MAX_FIELD_NUMBER}, found {number}", start)
        value: Any
        if wire_type == _VARINT:
            value = reader.varint("a value") & (2**64 - 1)
        elif wire_type == _DELIMITED:
            value = reader.take(reader.varint("a length"), f"field {number}")
        elif wire_type in (_FIXED32, _FIXED64):
            value = reader.take(4 if wire_type == _FIXED32 else 8, f"field {number}")
        elif wire_type == _GROUP:
            value = _read_fields(reader, number, depth + 1)
        elif wire_type == _GROUP_END and number == group:
            return fields
        else:
            raise reader.error(f"wire type 0, 1, 2, 3 or 5, found {wire_type}", start)
        fields.append(WireField(number, wire_type, value))
    if group is not None:
        raise reader.error(f"the end of group {group}")
    return fields


def _as_message(data: bytes) -> list[WireField] | None:
    try:
        return read_fields(data)
    except Failure:
        return None


def _interpret(data: bytes) -> str | list[WireField] | bytes:
    """The wire does not say whether a length-delimited field is text, a message or bytes."""
    text = as_text(data)
    # Short words often parse as messages, so text wins. But a line feed is also the tag of field 1.
    if text is not None and not text.startswith("\n"):
        return text
    return _as_message(data) or text or data


def decode_raw(data: bytes) -> Json:
    """The fields by number. A field that occurs more than once has a list."""
    return _to_data(read_fields(data), 0)


def _to_data(fields: list[WireField], depth: int) -> Json:
    if depth > MAX_DATA_DEPTH:
        raise too_deep("The message")
    return group_pairs([(str(field.number), _field_value(field, depth)) for field in fields])


def _field_value(field: WireField, depth: int) -> Any:
    _, wire_type, value = field
    if wire_type == _VARINT:
        return json_number(value - 2**64 if value >= 2**63 else value)
    if wire_type in (_FIXED32, _FIXED64):
        return {
            f"fixed{8 * len(value)}": json_number(int.from_bytes(value, "little")),
            "float" if len(value) == 4 else "double": json_number(_as_float(value)),
        }
    if wire_type == _DELIMITED:
        value = _interpret(value)
    if isinstance(value, list):
        return _to_data(value, depth + 1)
    return value if isinstance(value, str) else {"hex": value.hex()}


def _as_float(data: bytes) -> float:
    return float(struct.unpack("<f" if len(data) == 4 else "<d", data)[0])


def infer_proto(samples: list[bytes]) -> str:
    """A proto3 file whose `Message` parses every sample. Its names are made up, and its types are guesses."""
    lines = _message_lines("Message", [read_fields(sample) for sample in samples], 0)
    return "\n".join(['syntax = "proto3";', "", *lines, ""])


def _message_lines(name: str, samples: list[list[WireField]], depth: int) -> list[str]:
    if depth > MAX_DATA_DEPTH:
        raise too_deep("The message")
    by_number: dict[int, list[WireField]] = {}
    repeated = set()
    for sample in samples:
        seen = set()
        for field in sample:
            if field.number in seen:
                repeated.add(field.number)
            seen.add(field.number)
            by_number.setdefault(field.number, []).append(field)
    body: list[str] = []
    for number, fields in sorted(by_number.items()):
        wire_types = {field.wire_type for field in fields}
        values = [field.value for field in fields]
        if len(wire_types) > 1 or _GROUP in wire_types or number in _RESERVED_NUMBERS:
            body.append(f"// Field {number}, of wire type {sorted(wire_types)}, has no proto3 declaration.")
            continue
        type_name = _scalar_type(fields[0].wire_type, values)
        if type_name is None:
            type_name = f"Field{number}"
            body += _message_lines(type_name, [read_fields(value) for value in values], depth + 1)
        body.append(f"{'repeated ' * (number in repeated)}{type_name} field_{number} = {number};")
    return [f"message {name} {{", *(f"  {line}" for line in body), "}"]


def _scalar_type(wire_type: int, values: list[Any]) -> str | None:
    """None if the values are messages."""
    if wire_type == _VARINT:
        return "int64"
    if wire_type != _DELIMITED:
        # An integer's bits, read as a float, are nearly always tiny or huge.
        is_float = all(number == 0 or 1e-9 < abs(number) < 1e15 for number in map(_as_float, values))
        return ("fixed32", "float")[is_float] if wire_type == _FIXED32 else ("fixed64", "double")[is_float]
    if all(isinstance(_interpret(value), str) for value in values):
        return "string"
    return "bytes" if any(_as_message(value) is None for value in values) else None
