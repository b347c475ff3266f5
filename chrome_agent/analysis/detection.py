"""What some bytes look like: their format, the encodings around it, and their entropy."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import filetype
import orjson

from chrome_agent.analysis import grpc, protobuf
from chrome_agent.analysis.encodings import decode_chain
from chrome_agent.analysis.values import as_text
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_MAX_LAYERS = 8
_DEFAULT_BLOCKS = 16
_SIGNATURES = {
    "gzip": rb"\x1f\x8b\x08",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "deflate": rb"\x78[\x01\x5e\x9c\xda]",
    "wasm": rb"\0asm",
    "http2": rb"PRI \* HTTP/2\.0",
    "http": rb"HTTP/1\.[01] \d{3}|[A-Z]{3,10} \S+ HTTP/1\.[01]\r?\n",
    "cbor": rb"\xd9\xd9\xf7",
    "html": rb"(?i)\s*<(!doctype html|html)",
    "xml": rb"\s*<\?xml",
    "pem": rb"-----BEGIN ",
    "jwt": rb"eyJ[\w-]++\.[\w-]++\.[\w-]*+\s*\Z",
}
_TEXT_ENCODINGS = {
    "hex": rb"(?:[0-9a-fA-F]{2}[\s:]*+){4,}+\Z",
    "base64": rb"[\w+/-]{8}[\w+/\r\n-]*+={0,2}\s*\Z",
    "url": rb"[\w.~+-]*+(?:%[0-9a-fA-F]{2}[\w.~+-]*+)++\s*\Z",
}
_LAYERS = ("gzip", "zstd", "deflate", "brotli", *_TEXT_ENCODINGS)
# These formats have no signature, so all that can be observed is that the bytes parse.
_PARSERS: dict[str, Callable[[bytes], object]] = {
    "grpc": grpc.split_frames,
    "protobuf": protobuf.read_fields,
    "brotli": lambda data: decode_chain(data, "brotli"),
}


def detect_format(data: bytes) -> tuple[str, str]:
    """The format's name, and the evidence for it: `signature`, `parses` or `alphabet`."""
    if not data:
        return "empty", "parses"
    for name, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return name, "signature"
    if known := filetype.guess(data):
        return known.extension, "signature"
    if re.match(rb'\s*[\[{"]', data):
        with suppress(orjson.JSONDecodeError):
            orjson.loads(data)
            return "json", "parses"
    if as_text(data) is not None:
        return next(
            (name for name, form in _TEXT_ENCODINGS.items() if re.match(form, data)), "text"
        ), "alphabet"
    for name, parse in _PARSERS.items():
        with suppress(Failure):
            if parse(data):
                return name, "parses"
    return "binary", "alphabet"


def entropy(data: bytes) -> float:
    """Shannon entropy, in bits a byte."""
    return round(
        sum(count * math.log2(len(data) / count) for count in Counter(data).values()) / (len(data) or 1), 3
    )


def describe_bytes(data: bytes, block: int | None = None) -> Json:
    name, evidence = detect_format(data)
    result: Json = {"size": len(data), "format": name, "evidence": evidence}
    layers: list[str] = []
    inner = data
    while name in _LAYERS and len(layers) < _MAX_LAYERS:
        try:
            inner = decode_chain(inner, name)
        except Failure as failure:
            if name not in _TEXT_ENCODINGS:
                result["problem"] = failure.error
            break
        layers.append(name)
        name = detect_format(inner)[0]
    # Any long word is valid base64, so that alone, with nothing recognised inside, is not worth a mention.
    if layers and (layers, name) != (["base64"], "binary"):
        result["inside"] = {"decode": ",".join(layers), "format": name, "size": len(inner)}
    block = block or max(256, -(-len(data) // _DEFAULT_BLOCKS))
    result |= {"sha256": hashlib.sha256(data).hexdigest(), "entropy": entropy(data)}
    if len(data) > block:
        result["blocks"] = [
            {"offset": offset, "entropy": entropy(data[offset : offset + block])}
            for offset in range(0, len(data), block)
        ]
    return result
