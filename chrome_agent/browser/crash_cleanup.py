"""Removing the files that a killed or crashed Chrome leaves behind."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

from chrome_agent.browser import private_pipe

_SOCKET = "SingletonSocket"
_COOKIE = "SingletonCookie"


def remove_stale_files(user_data: Path) -> None:
    """Call only when no browser runs on the profile. Its lock is then stale even if it names another host."""
    with suppress(OSError):
        _remove_socket_folder((user_data / _SOCKET).readlink())
    for name in ("SingletonLock", _SOCKET, _COOKIE, "DevToolsActivePort"):
        (user_data / name).unlink(missing_ok=True)
    for path in private_pipe.socket_files(user_data):
        path.unlink(missing_ok=True)


def _remove_socket_folder(path: Path) -> None:
    """Remove the folder that Chrome creates for its socket, in the system's temporary folder, on each run.

    A socket that still accepts connections is kept: a copied profile may link to a running browser's.
    """
    if sys.platform == "win32":
        return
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
