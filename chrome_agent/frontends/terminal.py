"""The caller's arguments, working folder and standard streams. It is on every verb's start-up path."""

import os
import sys

# Global flags that take no value, so that the verb can be told from a flag's value.
SWITCHES = (
    "--headed",
    "--stealth",
    "--copy-cookies",
    "--ignore-https-errors",
    "--json",
    "--ephemeral",
    "--no-eval",
    "--read-only",
)


def asks_for_help(arguments: list[str]) -> bool:
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return "-h" in flags or "--help" in flags


def working_folder() -> str | None:
    """None if it has been deleted."""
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
    """What has come, once something has; nothing at the end."""
    while True:
        try:
            return os.read(0, 1 << 16)
        except BlockingIOError:
            _wait_until_ready([0], [])


def deliver(code: int, out: bytes, err: bytes) -> int:
    for descriptor, data in ((1, out), (2, err)):
        view = memoryview(data)
        while view:
            try:
                view = view[os.write(descriptor, view) :]
            except BlockingIOError:
                _wait_until_ready([], [descriptor])
    return code


def _wait_until_ready(to_read: list[int], to_write: list[int]) -> None:
    """A parent with an event loop may hand down streams that do not block."""
    import select

    select.select(to_read, to_write, [])
