"""Starting a launched browser's idle watchdog, `supervisor/idle_watchdog.py`."""

import os
import subprocess
import sys
from pathlib import Path

from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.store import log_file

# Run by path, on the bare standard library, to keep a process that lives as long as the browser small.
_SCRIPT = str(Path(__file__).parents[1] / "supervisor" / "idle_watchdog.py")
# The watchdog holds this file's lock, and ends when the token in it is no longer its own.
_LOCK_FILE = "keeper.lock"
_FIRST_SWEEP_S = 0.5


def start(folder: str, idle_seconds: float) -> "subprocess.Popen[bytes]":
    """Start a watchdog for this profile; any earlier one exits. The caller holds the launch lock."""
    path = os.path.join(folder, _LOCK_FILE)
    if os.path.lexists(path):
        os.unlink(path)
    token = os.urandom(8).hex()
    lock = os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
    try:
        os.write(lock, token.encode())
        is_locked = _try_lock(lock)
        with log_file.opened() as output:
            return subprocess.Popen(
                [sys.executable, "-I", "-S", _SCRIPT, folder, token, str(idle_seconds)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=os.path.abspath(os.sep),
                env=env_without_secrets(os.environ),
                pass_fds=[lock] if is_locked else [],
                **detached_options(),
            )
    finally:
        os.close(lock)


def ensure_running(folder: str) -> None:
    """Replace a watchdog that was killed. Where the lock cannot be tested (Windows), it is assumed alive."""
    try:
        with open(os.path.join(folder, _LOCK_FILE), "rb") as lock:
            if not _try_lock(lock.fileno()):
                return
    except FileNotFoundError:
        pass
    start(folder, _FIRST_SWEEP_S)


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
