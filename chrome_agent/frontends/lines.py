"""Splits a UTF-8 or UTF-16 stream into lines, with a limit on their size."""

import codecs
from collections.abc import Callable, Iterator

from chrome_agent.commands.base.json_input import MAX_BYTES
from chrome_agent.store.text import detect_encoding


def read_lines(read: Callable[[], bytes], limit: int = MAX_BYTES) -> Iterator[bytes | None]:
    """Each line that is not blank, as UTF-8 without its ending; None for one over the limit."""
    parts: list[bytes] = []
    size = 0
    for chunk in _utf8_chunks(read):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line = b"".join([*parts, end]).removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
            if size > limit + 4 or len(line) > limit:
                yield None
            elif line.strip():
                yield line
            parts, size = [], 0
        size += len(rest)
        parts = [] if size > limit + 4 else [*parts, rest]


def _utf8_chunks(read: Callable[[], bytes]) -> Iterator[bytes]:
    """The stream's chunks as UTF-8, then a newline that ends any unterminated last line."""
    chunk = read()
    while len(chunk) == 1 and chunk != b"\n" and (more := read()):
        chunk += more
    # Detect from two bytes only: a caller that is waiting for a reply may not have sent more.
    encoding = detect_encoding(chunk[:2])
    # UTF-8 passes through as it is, so that a line with a bad byte is refused and not repaired.
    decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)("replace")
    while chunk:
        yield decoder.decode(chunk).encode() if decoder else chunk
        chunk = read()
    yield b"\n"
