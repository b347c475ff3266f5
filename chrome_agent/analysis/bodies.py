"""A body or a socket's message as data, chosen by its content type."""

import email.parser
import email.policy
import io
import json
import re
from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from chrome_agent.analysis import grpc, protobuf
from chrome_agent.analysis.event_stream import parse_events
from chrome_agent.analysis.limits import (
    MAX_BYTES,
    MAX_DATA_DEPTH,
    malformed,
    needs_extra,
    too_deep,
    too_large,
)
from chrome_agent.analysis.values import as_text, group_pairs, text_or_hex, to_json
from chrome_agent.errors import Failure
from chrome_agent.store import text
from chrome_agent.types import Json

# The first pattern that is found in a media type names its format.
_FORMATS = {
    "grpc-web": "grpc-web",
    "grpc": "grpc",
    "event-stream": "event-stream",
    "json-lines": "ndjson|jsonl|json-lines",
    "json": "json",
    "form": "urlencoded|^form$",
    "multipart": "^multipart",
    "protobuf": r"protobuf|[/+]proto$",
    "msgpack": "msgpack|messagepack",
    "cbor": "cbor",
}
_SAYS_NOTHING = ("", "application/octet-stream", "text/plain")
# cbor2 would compute with these tags, or follow them as references, at a cost that the sender chooses.
_UNINTERPRETED_CBOR_TAGS = (4, 5, 28, 29, 30, 35, 36)


class DecodedBody(NamedTuple):
    format: str
    data: Any
    # The content type did not name the format: the bytes only happen to parse as it.
    guessed: bool = False


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def decode_body(
    data: bytes,
    content_type: str = "",
    decode_message: Callable[[bytes], Any] = protobuf.decode_raw,
    limit: int = MAX_BYTES,
) -> DecodedBody:
    """Raises a Failure if the body is not what its type says. A socket's message has no type.

    `limit` is the most that compressed gRPC frames may expand to.
    """
    if len(data) > MAX_BYTES:
        raise too_large("The body")
    mime = media_type(content_type)
    name = next((name for name, pattern in _FORMATS.items() if re.search(pattern, mime)), None)
    decoders: dict[str, Callable[[bytes], Any]] = {
        "json": parse_json,
        "json-lines": _parse_json_lines,
        "event-stream": _parse_event_stream,
        "form": _parse_form,
        "multipart": partial(_parse_multipart, content_type),
        "protobuf": decode_message,
        "msgpack": _parse_msgpack,
        "cbor": _parse_cbor,
    }
    if not data:
        return DecodedBody("empty", None)
    with needs_extra():
        if name in ("grpc", "grpc-web"):
            decode = parse_json if mime.endswith("+json") else decode_message
            return DecodedBody(name, grpc.describe_frames(grpc.read_frames(data, limit=limit), decode))
        if name:
            return DecodedBody(name, decoders[name](data))
        plain = as_text(data)
        for name in _candidates(data, plain) if mime in _SAYS_NOTHING else ():
            with suppress(Failure):
                decoded = decoders[name](data)
                # Nearly any bytes are a row of MessagePack or CBOR values, so a guess needs a single one.
                if not (isinstance(decoded, dict) and "(sequence)" in decoded):
                    return DecodedBody(name, decoded, guessed=True)
    return DecodedBody("binary", {"hex": data.hex()}) if plain is None else DecodedBody("text", plain)


def _candidates(data: bytes, plain: str | None) -> list[str]:
    if plain is not None:
        return ["json"] if re.match(r"\ufeff?\s*[\[{]", plain) else []
    # The first bytes of a map or an array.
    return (
        ["msgpack"] * (0x80 <= data[0] <= 0x9F or 0xDC <= data[0] <= 0xDF)
        + ["cbor"] * (0x80 <= data[0] <= 0xBF or data[0] == 0xD9)
        + ["protobuf"]
    )


def describe_body(data: bytes, content_type: str = "", limit: int = MAX_BYTES) -> Json:
    """Like `decode_body`, for a body among others: one that cannot be decoded is shown as it is."""
    try:
        decoded = decode_body(data, content_type, limit=limit)
    except Failure as failure:
        if failure.code == "too_large":
            raise
        return {"size": len(data), "data": text_or_hex(data), "problem": failure.error}
    return {"size": len(data), "format": decoded.format, "data": decoded.data} | (
        {"guessed": True} if decoded.guessed else {}
    )


def load_json(data: bytes) -> Any:
    """JSON as Python reads it, with whole numbers of any size."""
    # Some servers put this before their JSON, so that it cannot be loaded as a script.
    data = re.sub(rb"\A(\)\]\}',?|for ?\(;;\);|while ?\(1\);)", lambda match: b" " * len(match[0]), data)
    try:
        return json.loads(text.decode(data))
    except json.JSONDecodeError as error:
        expected = (
            error.msg.removeprefix("Expecting ")
            if "Expecting" in error.msg
            else f"valid syntax ({error.msg})"
        )
        raise malformed("JSON", len(error.doc[: error.pos].encode()), expected) from None
    except UnicodeDecodeError as error:
        raise malformed("JSON", error.start, "UTF-8 or UTF-16 text") from None
    except RecursionError:
        raise too_deep("The JSON") from None
    except ValueError:
        raise Failure(
            "too_large", "The JSON has a number of over 4,300 digits.", "Read it as text."
        ) from None


def parse_json(data: bytes) -> Any:
    return to_json(load_json(data), "the JSON")


def _parse_json_lines(data: bytes) -> list[Any]:
    values, offset = [], 0
    for line in data.splitlines(keepends=True):
        try:
            values += [parse_json(line)] if line.strip() else []
        except Failure as failure:
            if "offset" not in failure.evidence:
                raise
            raise malformed("JSON lines", offset + failure.evidence["offset"], "one value a line") from None
        offset += len(line)
    return values


def _parse_event_stream(data: bytes) -> list[Json]:
    # A browser drops an event that no empty line ends, but a saved file has often just lost that line.
    finished = len(parse_events(data))
    return [
        {"event": each.event}
        | ({"unfinished": True} if index >= finished else {})
        | ({"id": each.id} if each.id else {})
        | {"data": decode_body(each.data.encode()).data}
        for index, each in enumerate(parse_events(data + b"\n\n"))
    ]


def _parse_form(data: bytes) -> Json:
    return group_pairs(parse_qsl(data.decode(errors="replace").rstrip("\r\n"), keep_blank_values=True))


def _parse_multipart(content_type: str, data: bytes) -> Json:
    header = Message()
    header["Content-Type"] = content_type
    # A body that was saved without its headers still begins with its boundary.
    boundary = (header.get_boundary() or "").encode() or data.lstrip()[2:200].partition(b"\n")[0].strip()
    delimiters = list(re.finditer(rb"(?:\A|\r?\n)--%s(?:(--)|[ \t]*\r?\n)" % re.escape(boundary), data))
    if not delimiters:
        raise malformed("multipart", 0, "a line with -- and the boundary")
    if not delimiters[-1][1]:
        raise malformed("multipart", len(data), "the closing boundary")
    parser, pairs = email.parser.HeaderParser(policy=email.policy.compat32), []
    for index, (opening, closing) in enumerate(pairwise(delimiters)):
        part = data[opening.end() : closing.start()]
        if not (gap := re.search(rb"(?:\A|\r?\n)\r?\n", part)):
            raise malformed("multipart", opening.end(), "headers and an empty line")
        headers = parser.parsestr(part[: gap.start()].decode(errors="replace"))
        content, part_type, filename = (
            part[gap.end() :],
            headers.get("Content-Type", ""),
            headers.get_filename(),
        )
        value: Any = text_or_hex(content)
        if filename is not None:
            value = {"filename": filename, "type": part_type, "size": len(content), "content": value}
        elif part_type and not media_type(part_type).startswith(("text/", "multipart")):
            value = describe_body(content, part_type, len(content))["data"]
        pairs.append((str(headers.get_param("name", index, "Content-Disposition")), value))
    return group_pairs(pairs)


def _one_or_many(values: list[Any], subject: str) -> Any:
    return to_json(values[0] if len(values) == 1 else {"(sequence)": values}, subject)


def _parse_msgpack(data: bytes) -> Any:
    import msgpack

    unpacker = msgpack.Unpacker(
        max_buffer_size=len(data),
        strict_map_key=False,
        use_list=False,
        timestamp=3,
        ext_hook=lambda code, payload: {"ext": code, "hex": payload.hex()},
    )
    unpacker.feed(data)
    values = []
    try:
        while unpacker.tell() < len(data):
            values.append(unpacker.unpack())
    except msgpack.StackError:
        raise too_deep("The MessagePack") from None
    except msgpack.OutOfData:
        raise malformed("MessagePack", len(data), "the rest of a value") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise malformed("MessagePack", unpacker.tell(), f"a value ({str(error) or 'unknown type'})") from None
    return _one_or_many(values, "the MessagePack")


def _parse_cbor(data: bytes) -> Any:
    import cbor2

    def tagged(tag: int, value: Any, _immutable: bool = False) -> Json:
        return {"tag": tag, "value": value}

    stream, values = io.BytesIO(data), []
    decoder = cbor2.CBORDecoder(
        stream,
        tag_hook=lambda tag, _: tagged(tag.tag, tag.value),
        semantic_decoders={tag: partial(tagged, tag) for tag in _UNINTERPRETED_CBOR_TAGS},
        max_depth=MAX_DATA_DEPTH,
        read_size=1,
    )
    try:
        while stream.tell() < len(data):
            values.append(decoder.decode())
    except cbor2.CBORDecodeError as error:
        if "nesting depth" in str(error):
            raise too_deep("The CBOR") from None
        raise malformed("CBOR", stream.tell(), f"a whole value ({error})") from None
    return _one_or_many(values, "the CBOR")
