"""Chains of text encodings, compression and digests, in both directions."""

import base64
import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from chrome_agent.analysis.limits import MAX_BYTES, malformed, needs_extra, too_large
from chrome_agent.errors import Failure, nearest
from chrome_agent.store.text import detect_encoding

_ALIASES = {"br": "brotli", "zlib": "deflate", "x-gzip": "gzip"}
_DIGESTS = ("md5", "sha1", "sha256", "sha384", "sha512", "sha3-256", "crc32")
# Compressed input is fed in pieces, so that a fault has an offset and a bomb is stopped early.
_PIECE = 512
_DUMP_START = re.compile(
    rb"\s*0{4,8}(?:: [0-9a-f]{2}| {2,3}[0-9a-f]{2}\s|(?: [0-9a-f]{2})+\s*\n[0-9a-f]{6})", re.I
)
# An offset, and then xxd's groups or single bytes. A wider gap, or a bar, begins the column of text.
_DUMP_ROW = re.compile(
    rb"([0-9a-f]{4,8})(?::((?: (?:[0-9a-f]{2})+)+)| {0,2}((?: {1,2}[0-9a-f]{2}(?!\S)){1,16})|\s*$)", re.I
)


def _ascii(data: bytes) -> bytes:
    """Text that an editor or PowerShell saved, without its byte-order mark or UTF-16."""
    encoding = detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding, "replace").encode()


def from_hex(data: bytes) -> bytes:
    """Takes `0a0b`, `0a 0b`, `0a:0b`, `0x0a, 0x0b`, `\\x0a\\x0b`, and the dumps of xxd, hexdump -C, od and Wireshark."""
    # Hex that was copied from a web page may have no-break spaces.
    text = _ascii(data).replace("\xa0".encode(), b"  ")
    if _DUMP_START.match(text):
        return _from_dump(text)
    text = re.sub(rb"\b0[xX]|\\x", b"  ", text).translate(bytes.maketrans(b":,", b"  "))
    valid = re.match(rb"(?:\s*+[0-9a-fA-F]{2})*+\s*", text)
    if valid and valid.end() < len(text):
        raise malformed(
            "hex", valid.end(), "two hex digits", "Give only the bytes, or a whole dump from xxd."
        )
    return bytes.fromhex(text.decode())


def _from_dump(text: bytes) -> bytes:
    data = bytearray()
    for line in re.finditer(rb"\S[^\r\n]*", text):
        row = _DUMP_ROW.match(line[0])
        if not row or int(row[1], 16) != len(data):
            raise malformed(
                "hex dump",
                line.start(),
                f"a row for offset {len(data):#x}",
                "Dump all of it, with no rows left out: xxd, or hexdump -Cv.",
            )
        data += bytes.fromhex((row[2] or row[3] or b"").decode())
    return bytes(data)


def from_base64(data: bytes) -> bytes:
    """Takes both alphabets, line breaks, missing padding, and padded pieces in a row, as gRPC-web sends."""
    text = _ascii(data)
    if bad := re.search(rb"[^\w+/=\s-]", text):
        raise malformed("base64", bad.start(), "a letter, a digit or one of + / - _ =")
    pieces = []
    for match in re.finditer(rb"[^=]+", text):
        piece = match[0].translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n\v\f")
        if len(piece) % 4 == 1:
            raise malformed("base64", match.end(), "at least one more character")
        pieces.append(base64.b64decode(piece + b"=="))
    return b"".join(pieces)


def _inflate(name: str, start: Callable[[], Any], fault: type[Exception], data: bytes) -> Iterator[bytes]:
    """For decompressors with zlib's interface. Streams may follow one another."""
    offset = 0
    while True:
        stream = start()
        while not stream.eof:
            piece = data[offset : offset + _PIECE]
            if not piece:
                raise malformed(name, offset, "the rest of the stream")
            try:
                yield stream.decompress(piece)
            except fault as error:
                raise malformed(name, offset, f"a sound stream within {len(piece)} bytes ({error})") from None
            offset += len(piece) - len(stream.unused_data)
        if offset == len(data):
            return


def _from_brotli(data: bytes) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    for offset in range(0, len(data), _PIECE):
        piece = data[offset : offset + _PIECE]
        try:
            while output := stream.process(piece, output_buffer_limit=1 << 20):
                yield output
                piece = b""
        except brotli.error:
            raise malformed("Brotli", offset, f"a sound stream within {_PIECE} bytes") from None
    if not stream.is_finished():
        raise malformed("Brotli", len(data), "the rest of the stream")


def _from_zstd(data: bytes) -> Iterator[bytes]:
    import zstandard

    return _inflate("zstd", zstandard.ZstdDecompressor().decompressobj, zstandard.ZstdError, data)


def _to_brotli(data: bytes) -> bytes:
    import brotli

    return bytes(brotli.compress(data, quality=5))


def _to_zstd(data: bytes) -> bytes:
    import zstandard

    return zstandard.compress(data)


def _digest(name: str, data: bytes) -> bytes:
    if name == "crc32":
        return zlib.crc32(data).to_bytes(4)
    return hashlib.new(name.replace("-", "_"), data, usedforsecurity=False).digest()


_DECOMPRESSORS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": partial(_inflate, "gzip", partial(zlib.decompressobj, 31), zlib.error),
    "deflate": partial(_inflate, "deflate", zlib.decompressobj, zlib.error),
    "deflate-raw": partial(_inflate, "raw deflate", partial(zlib.decompressobj, -15), zlib.error),
    "brotli": _from_brotli,
    "zstd": _from_zstd,
}
_TEXT_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": from_base64,
    "base64url": from_base64,
    "hex": from_hex,
    "url": lambda data: unquote_to_bytes(_ascii(data).rstrip(b"\r\n")),
}
_ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": base64.b64encode,
    "base64url": lambda data: base64.urlsafe_b64encode(data).rstrip(b"="),
    "hex": lambda data: data.hex().encode(),
    "url": lambda data: quote_from_bytes(data, safe="").encode(),
    "gzip": partial(gzip.compress, compresslevel=6, mtime=0),
    "deflate": zlib.compress,
    "deflate-raw": partial(zlib.compress, wbits=-15),
    "brotli": _to_brotli,
    "zstd": _to_zstd,
    **{name: partial(_digest, name) for name in _DIGESTS},
}


def _steps(chain: str, known: Iterable[str]) -> list[str]:
    names = list(known)
    steps = [
        _ALIASES.get(word, word) for word in chain.lower().replace(",", " ").split() if word != "identity"
    ]
    for step in steps:
        if step not in names:
            closest = None if step in _DIGESTS else nearest(step, names)
            raise Failure(
                "bad_request",
                f"{step} is a digest, which cannot be undone."
                if step in _DIGESTS
                else f"No encoding is named {step[:40]!r}.",
                f"Did you mean {closest}?" if closest else f"Use {', '.join(names)}.",
            )
    return steps


def decode_chain(data: bytes, chain: str, limit: int = MAX_BYTES) -> bytes:
    """Undo each encoding of a chain such as `base64,gzip`, from left to right."""
    for step in _steps(chain, [*_TEXT_DECODERS, *_DECOMPRESSORS]):
        if step in _TEXT_DECODERS:
            data = _TEXT_DECODERS[step](data)
            continue
        output = bytearray()
        with needs_extra():
            for piece in _DECOMPRESSORS[step](data):
                output += piece
                if len(output) > limit:
                    raise too_large(f"What the {step} data decompresses to")
        data = bytes(output)
    return data


def encode_chain(data: bytes, chain: str) -> bytes:
    for step in _steps(chain, _ENCODERS):
        with needs_extra():
            data = _ENCODERS[step](data)
        if len(data) > 3 * MAX_BYTES:
            raise too_large(f"The input of {step}")
    return data


def undo_content_encoding(data: bytes, header: str, limit: int = MAX_BYTES) -> bytes:
    """A Content-Encoding header lists its steps in the order that they were applied."""
    return decode_chain(data, ",".join(reversed(header.split(","))), limit)
