"""A cursor over bytes whose errors name the offset and what was expected there."""

from chrome_agent.analysis.limits import malformed
from chrome_agent.errors import Failure


class ByteReader:
    def __init__(self, data: bytes, format_name: str, start: int = 0, end: int | None = None) -> None:
        self.data = data
        self.format_name = format_name
        self.offset = start
        self.end = len(data) if end is None else end

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def error(self, expected: str, offset: int | None = None) -> Failure:
        return malformed(self.format_name, self.offset if offset is None else offset, expected)

    def skip(self, size: int, what: str) -> int:
        """Move past `size` bytes, and return where they start."""
        if size > self.remaining:
            raise self.error(f"{size} byte{'s' * (size != 1)} of {what}, found {self.remaining}")
        self.offset += size
        return self.offset - size

    def take(self, size: int, what: str) -> bytes:
        return self.data[self.skip(size, what) : self.offset]

    def byte(self, what: str) -> int:
        return self.data[self.skip(1, what)]

    def part(self, size: int, what: str) -> "ByteReader":
        """A reader of the next `size` bytes, which keeps the offsets of the whole."""
        return ByteReader(self.data, self.format_name, self.skip(size, what), self.offset)

    def varint(self, what: str) -> int:
        """An unsigned LEB128 number of up to ten bytes, as protobuf and WebAssembly write them."""
        value = shift = 0
        position = self.offset
        while position < self.end and shift < 70:
            byte = self.data[position]
            position += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                self.offset = position
                return value
            shift += 7
        raise self.error(f"{what} as a varint")
