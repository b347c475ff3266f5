"""What a WebAssembly module declares. wasmtime validates it, but shows no sections, and its imports only by compiling."""

import re
from collections.abc import Callable
from typing import TypeVar

import wasmtime

from chrome_agent.analysis.reader import ByteReader
from chrome_agent.errors import Failure
from chrome_agent.types import Json

T = TypeVar("T")
_SECTIONS = (  # noqa: SIM905
    "custom type import function table memory global export start element code data data_count tag"
).split()
_KINDS = ("function", "table", "memory", "global", "tag")
_VALUE_TYPES = {
    0x7F: "i32",
    0x7E: "i64",
    0x7D: "f32",
    0x7C: "f64",
    0x7B: "v128",
    0x70: "funcref",
    0x6F: "externref",
}
_STRING = re.compile(rb"[\x20-\x7e]{6,}")


def parse_wasm(data: bytes) -> Json:
    reader = ByteReader(data, "WebAssembly")
    if reader.take(4, "the signature") != b"\0asm":
        raise reader.error("the signature 00 61 73 6d", 0)
    if reader.take(4, "the version") != b"\1\0\0\0":
        raise reader.error("version 1, a core module and not a component", 4)
    module = _WasmModule()
    while reader.remaining:
        module.read_section(reader)
    return _validity(data) | module.result


def _validity(data: bytes) -> Json:
    config = wasmtime.Config()
    config.wasm_threads = config.wasm_gc = config.wasm_function_references = config.wasm_exceptions = True
    try:
        wasmtime.Module.validate(wasmtime.Engine(config), data)
    except wasmtime.WasmtimeError as error:
        return {"valid": False, "problem": " ".join(str(error).split())[:300]}
    return {"valid": True}


def _vector(reader: ByteReader, read: Callable[[ByteReader], T]) -> list[T]:
    return [read(reader) for _ in range(reader.varint("a count"))]


def _name(reader: ByteReader) -> str:
    return reader.take(reader.varint("a name's length"), "a name").decode(errors="replace")


def _value_type(reader: ByteReader) -> str:
    code = reader.byte("a type")
    if code in (0x63, 0x64):
        reader.varint("a heap type")
    return _VALUE_TYPES.get(code, "ref")


def _limits(reader: ByteReader) -> Json:
    flags = reader.byte("limits")
    limits = {"min": reader.varint("a minimum")} | ({"max": reader.varint("a maximum")} if flags & 1 else {})
    return limits | ({"shared": True} if flags & 2 else {})


def _kind(reader: ByteReader) -> str:
    code = reader.byte("a kind")
    if code >= len(_KINDS):
        raise reader.error(f"a kind from 0 to 4, found {code}", reader.offset - 1)
    return _KINDS[code]


class _WasmModule:
    def __init__(self) -> None:
        self.result: Json = {"sections": [], "imports": [], "exports": []}
        self._signatures: list[str | None] = []
        # The type of each function, imported ones first.
        self._function_types: list[int] = []

    def read_section(self, reader: ByteReader) -> None:
        offset, number = reader.offset, reader.byte("a section's id")
        if number >= len(_SECTIONS):
            raise reader.error(f"a section id from 0 to {len(_SECTIONS) - 1}, found {number}", offset)
        name = _SECTIONS[number]
        body = reader.part(reader.varint("a section's size"), f"the {name} section")
        entry: Json = {"name": name, "offset": offset, "size": body.remaining}
        self.result["sections"].append(entry)
        if name == "custom":
            entry["name"] = f"custom:{(custom := _name(body))}"
            try:
                self._read_custom(custom, body)
            except Failure as failure:
                # A damaged custom section does not make a module invalid.
                entry["problem"] = failure.error
        elif name == "type":
            for _ in range(body.varint("a count")):
                self._read_type(body)
        elif name == "import":
            self.result["imports"] = _vector(body, self._import)
        elif name == "function":
            self._function_types += _vector(body, lambda each: each.varint("a type's index"))
            self.result["functions"] = len(self._function_types)
        elif name == "memory":
            self.result["memories"] = _vector(body, _limits)
        elif name == "export":
            self.result["exports"] = _vector(body, self._export)
        elif name == "start":
            self.result["start"] = body.varint("a function's index")
        elif name == "data":
            self.result["strings"] = [
                {"offset": match.start(), "text": match[0].decode()}
                for segment in _vector(body, _data_segment)
                for match in _STRING.finditer(body.data, segment.offset, segment.end)
            ]

    def _read_type(self, reader: ByteReader, *, in_group: bool = False) -> None:
        form = reader.byte("a type's form")
        if form == 0x4E and not in_group:
            for _ in range(reader.varint("a count")):
                self._read_type(reader, in_group=True)
            return
        if form in (0x4F, 0x50):
            _vector(reader, lambda each: each.varint("a supertype"))
            form = reader.byte("a type's form")
        if form == 0x60:
            parameters, results = (", ".join(_vector(reader, _value_type)) for _ in range(2))
            self._signatures.append(f"({parameters}) -> ({results})")
        elif form in (0x5E, 0x5F):
            for _ in range(1 if form == 0x5E else reader.varint("a count")):
                _value_type(reader)
                reader.byte("a field's mutability")
            self._signatures.append(None)
        else:
            raise reader.error("a function, struct or array type", reader.offset - 1)

    def _signature(self, function: int) -> Json:
        known = function < len(self._function_types) and self._function_types[function] < len(
            self._signatures
        )
        return {"type": self._signatures[self._function_types[function]]} if known else {}

    def _import(self, reader: ByteReader) -> Json:
        entry: Json = {"module": _name(reader), "name": _name(reader), "kind": (kind := _kind(reader))}
        if kind == "function":
            self._function_types.append(reader.varint("a type's index"))
            return entry | self._signature(len(self._function_types) - 1)
        if kind in ("table", "global"):
            entry["type"] = _value_type(reader)
        if kind in ("table", "memory"):
            return entry | _limits(reader)
        flag = reader.byte("an attribute")
        if kind == "global":
            return entry | {"mutable": bool(flag & 1)}
        reader.varint("a type's index")
        return entry

    def _export(self, reader: ByteReader) -> Json:
        entry: Json = {"name": _name(reader), "kind": _kind(reader), "index": reader.varint("an index")}
        return entry | (self._signature(entry["index"]) if entry["kind"] == "function" else {})

    def _read_custom(self, name: str, reader: ByteReader) -> None:
        if name == "producers":
            self.result["producers"] = {
                _name(reader): _vector(reader, lambda each: f"{_name(each)} {_name(each)}".strip())
                for _ in range(reader.varint("a count"))
            }
        elif name == "sourceMappingURL":
            self.result["source_map"] = _name(reader)
        while name == "name" and reader.remaining:
            subject = reader.byte("a subsection's id")
            part = reader.part(reader.varint("a subsection's size"), "names")
            if subject == 0:
                self.result["module"] = _name(part)
            elif subject == 1:
                self.result["names"] = _vector(
                    part, lambda each: {"function": each.varint("an index"), "name": _name(each)}
                )


def _data_segment(reader: ByteReader) -> ByteReader:
    mode = reader.varint("a segment's mode")
    if mode == 2:
        reader.varint("a memory's index")
    # An active segment's address is a constant expression: constants, globals and arithmetic, up to `end`.
    while mode != 1 and (opcode := reader.byte("an address")) != 0x0B:
        if opcode in (0x23, 0x41, 0x42):
            reader.varint("an operand")
    return reader.part(reader.varint("a segment's size"), "a data segment")
