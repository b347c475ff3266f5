"""Starts the daemon. The client binds the socket and passes it on, so it can connect without polling."""

import _socket
import os
import subprocess
import sys
import time

from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.frontends.daemon_socket import connect_to_daemon, with_socket_path
from chrome_agent.store import log_file

_START_TIMEOUT_S = 30.0


def start_daemon(folder: str, name: str) -> "_socket.socket | None":
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    path = os.path.join(folder, name)
    if sys.platform == "win32":
        return _start_on_port(folder, name)
    import fcntl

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


def _start_on_port(folder: str, name: str) -> "_socket.socket | None":
    """Windows passes no socket to a child, so the daemon binds its own and the client waits for its address."""
    import filelock

    path = os.path.join(folder, name)
    with filelock.FileLock(f"{path}.lock"):
        if connection := connect_to_daemon(folder, name):
            return connection
        if os.path.lexists(path):
            os.unlink(path)
        daemon, deadline = _spawn(None, path), time.monotonic() + _START_TIMEOUT_S
        while not os.path.exists(path) and daemon.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        return connect_to_daemon(folder, name)


def _spawn(listener: int | None, path: str) -> "subprocess.Popen[bytes]":
    # Each request brings its caller's environment, so the daemon's own needs no secrets.
    env = env_without_secrets(os.environ) | {"CHROME_AGENT_HOME": os.path.dirname(os.path.dirname(path))}
    inherited = [] if listener is None else [listener]
    # Not os.posix_spawn: the Pythons of conda and uv are built without its `setsid`.
    with log_file.opened() as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "chrome_agent.frontends.daemon", path, *map(str, inherited)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            pass_fds=inherited,
            **detached_options(),
        )
