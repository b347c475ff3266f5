"""The Unix socket between a CLI verb and the daemon. It is on every verb's start-up path, so it imports little."""

import _socket
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def identity() -> str:
    """Which installation this is."""
    return f"{sys.prefix}\0{os.path.dirname(os.path.abspath(__file__))}"


def within(folder: str, name: str, use: "Callable[[str], None]") -> None:
    """A socket's path may be about 100 bytes long at most, so a long one is used from its folder."""
    path = os.path.join(folder, name)
    if len(os.fsencode(path)) < 100:
        return use(path)
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        return use(name)
    finally:
        os.fchdir(back)
        os.close(back)


def dial(folder: str, name: str) -> "_socket.socket | None":
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        within(folder, name, connection.connect)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def frame(message: object) -> bytes:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    return len(data).to_bytes(4, "big") + data
