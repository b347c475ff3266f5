"""Source maps (ECMA-426), plain and indexed. Lines and columns count from 0, columns in UTF-16 units."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from chrome_agent.cdp import codec
from chrome_agent.store.text import decode
from chrome_agent.types import Json

_DIGITS = {
    letter: value
    for value, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
# A JavaScript number holds 53 bits exactly, so no bundler can have meant a larger value.
_MAX_BITS = 53
# Generated column, source, line, column, name. The source or the name may be -1, for none.
Segment = tuple[int, int, int, int, int]


class OriginalPosition(NamedTuple):
    source: str
    line: int
    column: int
    name: str | None


class SourceMap:
    def __init__(self, data: bytes, url: str) -> None:
        """Raises ValueError for anything but a source map."""
        self.sources: list[str] = []
        self.contents: dict[str, str] = {}
        # The sources that the map marks as not the site's own.
        self.third_party: set[str] = set()
        self._names: list[str] = []
        self._lines: dict[int, list[Segment]] = {}
        data = decode(data, "replace").encode()
        try:
            self._add(codec.loads(data.partition(b"\n")[2] if data.startswith(b")]}") else data), url, 0, 0)
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("not a source map") from error
        for segments in self._lines.values():
            segments.sort(key=lambda segment: segment[0])

    def original(self, line: int, column: int) -> OriginalPosition | None:
        segments = self._lines.get(line, [])
        index = bisect_right(segments, column, key=lambda segment: segment[0])
        if not index or segments[index - 1][1] < 0:
            return None
        start, source, source_line, source_column, name = segments[index - 1]
        return OriginalPosition(
            self.sources[source],
            source_line,
            source_column,
            self._names[name] if name >= 0 and start == column else None,
        )

    def generated(self, source: str, line: int, column: int = 0) -> tuple[int, int] | None:
        """The generated line and column of the first code at or after this position in the source."""
        found = min(
            (
                (source_line, source_column, generated_line, start)
                for generated_line, segments in self._lines.items()
                for start, index, source_line, source_column, _ in segments
                if index >= 0
                and (source_line, source_column) >= (line, column)
                and self.sources[index] == source
            ),
            default=None,
        )
        return found[2:] if found else None

    def boundaries(self, sources: set[str]) -> list[tuple[int, int]]:
        """The generated lines and columns at which the code of these sources starts and stops, in turn."""
        indexes = {index for index, source in enumerate(self.sources) if source in sources}
        found: list[tuple[int, int]] = []
        for line in sorted(self._lines) if indexes else ():
            for start, index, *_ in self._lines[line]:
                if index >= 0 and (index in indexes) != len(found) % 2:
                    if found[-1:] == [(line, start)]:
                        found.pop()
                    else:
                        found.append((line, start))
        return found

    def _add(self, raw: Json, url: str, line_offset: int, column_offset: int) -> None:
        if raw["version"] != 3:
            raise ValueError("not version 3")
        if "sections" in raw:
            for section in raw["sections"]:
                offset = section["offset"]
                self._add(section["map"], url, line_offset + offset["line"], offset["column"])
            return
        sources = [_source_path(url, raw.get("sourceRoot") or "", each or "") for each in raw["sources"]]
        names = [str(each) for each in raw.get("names") or ()]
        first_source, first_name = len(self.sources), len(self._names)
        self.sources += sources
        self._names += names
        marked = raw.get("ignoreList") or raw.get("x_google_ignoreList")
        if isinstance(marked, list):
            self.third_party.update(
                sources[each] for each in marked if type(each) is int and 0 <= each < len(sources)
            )
        for source, text in zip(sources, raw.get("sourcesContent") or (), strict=False):
            if isinstance(text, str):
                self.contents[source] = text
        for line, (start, source_index, source_line, source_column, name) in _parse_mappings(raw["mappings"]):
            self._lines.setdefault(line_offset + line, []).append(
                (
                    start + (0 if line else column_offset),
                    first_source + source_index
                    if 0 <= source_index < len(sources) and min(source_line, source_column) >= 0
                    else -1,
                    source_line,
                    source_column,
                    first_name + name if 0 <= name < len(names) else -1,
                )
            )


def _parse_mappings(mappings: str) -> Iterator[tuple[int, Segment]]:
    source = source_line = source_column = name = 0
    for line, group in enumerate(mappings.split(";")):
        start = 0
        for text in filter(None, group.split(",")):
            deltas = _decode_vlq(text)
            start += deltas[0]
            if len(deltas) == 1:
                yield line, (start, -1, 0, 0, -1)
                continue
            source, source_line, source_column = (
                source + deltas[1],
                source_line + deltas[2],
                source_column + deltas[3],
            )
            name += deltas[4] if len(deltas) > 4 else 0
            yield line, (start, source, source_line, source_column, name if len(deltas) > 4 else -1)


@lru_cache(1 << 16)
def _decode_vlq(text: str) -> tuple[int, ...]:
    numbers, value, shift = [], 0, 0
    for letter in text:
        digit = _DIGITS[letter]
        value |= (digit & 31) << shift
        shift += 5
        # The limit is on the value: any number of zero digits may pad it.
        if value >> _MAX_BITS:
            raise ValueError("a number is too large to be a position")
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)


def _source_path(url: str, root: str, source: str) -> str:
    """A source's path as its author knows it, without the server or a bundler's scheme."""
    if root and "://" not in source:
        source = f"{root.removesuffix('/')}/{source}"
    parts = urlsplit(urljoin(url, source))
    path = posixpath.normpath(unquote(parts.path or parts.netloc))
    # Some loaders tell the blocks of one file apart by a query.
    return (path if parts.scheme == "file" else path.lstrip("/")) + (f"?{parts.query}" if parts.query else "")
