"""Starts the daemon. The client binds the socket and passes it on, so it can connect without polling."""

import _socket
import fcntl
import os
import subprocess
import sys

from chrome_agent.frontends.daemon_socket import connect_to_daemon, with_socket_path
from chrome_agent.store import log_file


def start_daemon(folder: str, name: str) -> "_socket.socket | None":
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    path = os.path.join(folder, name)
    lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection := connect_to_daemon(folder, name):
            return connection
        if os.path.lexists(path):
            os.unlink(path)
        listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        try:
            with_socket_path(folder, name, listener.bind)
            os.chmod(path, 0o600)
            listener.listen(128)
            _spawn(listener.fileno(), path)
        finally:
            listener.close()
        return connect_to_daemon(folder, name)
    finally:
        os.close(lock)


def _spawn(listener: int, path: str) -> None:
    # Each request brings its caller's environment, so the daemon's own needs no secrets.
    env = {
        key: value for key, value in os.environ.items() if not key.startswith(("CHROME_AGENT_SECRET_", "BW_"))
    }
    env["CHROME_AGENT_HOME"] = os.path.dirname(os.path.dirname(path))
    # Not os.posix_spawn: the Pythons of conda and uv are built without its `setsid`.
    with log_file.opened() as output:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "chrome_agent.frontends.daemon", path, str(listener)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            pass_fds=[listener],
            start_new_session=True,
        )
