"""The caller's arguments, working folder and standard streams. Every CLI call imports this, so keep it light."""

import os
import sys

# Global flags that take no value, so that the command name can be told from a flag's value.
SWITCHES = (
    "--headed",
    "--private",
    "--stealth",
    "--copy-cookies",
    "--ignore-https-errors",
    "--json",
    "--debug",
    "--ephemeral",
    "--no-eval",
    "--read-only",
)


def asks_for_help(arguments: list[str]) -> bool:
    """Whether they certainly do. After a flag, only the command's declaration can tell -h from a value."""
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return any(
        word in ("-h", "--help") and (not before.startswith("--") or "=" in before or before in SWITCHES)
        for before, word in zip(["", *flags], flags, strict=False)
    )


def working_folder() -> str | None:
    """The current folder, or None if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None


def read_input(name: str, limit: int) -> bytes:
    """Up to `limit` bytes of a file, or of stdin for `-`."""
    if name != "-":
        with open(os.path.expanduser(name), "rb") as file:
            return file.read(limit)
    data = bytearray()
    while sys.stdin and len(data) < limit and (chunk := read_stdin()):
        data += chunk
    return bytes(data[:limit])


def read_stdin() -> bytes:
    """Block until stdin has data, and return it. Empty at the end of input."""
    while True:
        try:
            return os.read(0, 1 << 16)
        except BlockingIOError:
            _wait_until_ready([0], [])


def write_output(code: int, out: bytes, err: bytes) -> int:
    """Write to stdout and stderr, unbuffered, and return `code` for the caller to exit with."""
    for descriptor, data in ((1, out), (2, err)):
        remaining = memoryview(data)
        while remaining:
            try:
                remaining = remaining[os.write(descriptor, remaining) :]
            except BlockingIOError:
                _wait_until_ready([], [descriptor])
    return code


def _wait_until_ready(to_read: list[int], to_write: list[int]) -> None:
    """A parent with an event loop may pass on non-blocking streams."""
    import select

    select.select(to_read, to_write, [])
