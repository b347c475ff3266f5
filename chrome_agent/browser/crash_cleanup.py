"""What a Chrome that was killed, or that crashed, leaves behind."""

import socket
from contextlib import suppress
from pathlib import Path

_SOCKET = "SingletonSocket"
_COOKIE = "SingletonCookie"


def remove_stale_files(user_data: Path) -> None:
    """For a profile with no browser on it. Its lock is then stale even if it names another host."""
    with suppress(OSError):
        _remove_socket_folder((user_data / _SOCKET).readlink())
    for name in ("SingletonLock", _SOCKET, _COOKIE, "DevToolsActivePort"):
        (user_data / name).unlink(missing_ok=True)


def _remove_socket_folder(path: Path) -> None:
    """Chrome makes one in the system's temporary folder for each run.

    In a profile that was copied, the link may lead to that of a browser that is still running.
    """
    if path.name != _SOCKET or not path.is_socket():
        return
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
            path.with_name(_COOKIE).unlink(missing_ok=True)
            path.parent.rmdir()
