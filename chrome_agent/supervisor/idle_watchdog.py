"""A small process that watches a launched browser for idleness, and outlives the caller that launched it.

It runs as a script on the bare standard library and only waits. When something may be due it runs
`chrome_agent.supervisor.idle_sweep`, which decides, acts and says when to look again.
"""

import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_POLL_INTERVAL_S = 0.5
_LAUNCH_TIMEOUT_S = 60.0
_RETRY_DELAY_S = 60.0
_LOCK_FILE = "keeper.lock"


def _has_ended(connection: "Any", timeout_s: float) -> bool:
    """Chrome never writes to our connection, so it is readable only once the browser has ended."""
    return bool(select.select([connection], [], [], timeout_s)[0])


class IdleWatchdog:
    def __init__(self, folder: str, token: str) -> None:
        self._folder = folder
        self._token = token
        self._endpoint = ""
        self._home = os.path.dirname(os.path.dirname(folder))

    def run(self, first_sweep_s: float) -> None:
        settings = self._settings()
        due = time.time() + (first_sweep_s or float("inf"))
        connection = self._connect(time.monotonic() + _LAUNCH_TIMEOUT_S)
        while True:
            ended = connection is None or _has_ended(connection, _POLL_INTERVAL_S)
            # The folder was deleted, or the browser started again.
            if self._read(_LOCK_FILE) != self._token:
                break
            # An ordinary close.
            if ended and connection and self._read("browser.json") is None:
                return
            if ended or time.time() >= due or settings != self._settings():
                settings = self._settings()
                next_sweep_s = self._sweep()
                if next_sweep_s is None or (
                    ended and (connection := self._connect(time.monotonic() + _POLL_INTERVAL_S)) is None
                ):
                    break
                due = time.time() + next_sweep_s
        running = not _has_ended(connection, 0) if connection else self._read(_LOCK_FILE) is None
        if running:
            self._sweep(self._endpoint)

    def _connect(self, deadline: float) -> "Any":
        import _socket

        while time.monotonic() < deadline and self._read(_LOCK_FILE) == self._token:
            # A private browser has its relay's socket in place of a port.
            name = self._socket_name()
            connection = _socket.socket(getattr(_socket, "AF_UNIX" if name else "AF_INET"))
            try:
                if name:
                    # Its full path may be too long to connect to.
                    os.chdir(user_data := os.path.join(self._folder, "chrome"))
                    connection.connect(name)
                    self._endpoint = f"unix://{os.path.join(user_data, name)}"
                else:
                    port, path = (self._read("chrome", "DevToolsActivePort") or "").split()
                    connection.connect(("127.0.0.1", int(port)))
                    self._endpoint = f"ws://127.0.0.1:{port}{path}"
                return connection
            except (OSError, ValueError):
                connection.close()
                time.sleep(0.1)
        return None

    def _socket_name(self) -> str | None:
        try:
            names = os.listdir(os.path.join(self._folder, "chrome"))
        except OSError:
            return None
        return next((name for name in names if name.startswith("DevToolsSocket-")), None)

    def _sweep(self, *abandoned_endpoint: str) -> float | None:
        """Run a sweep. Returns the seconds until the next, or None when there is no browser left to watch."""
        import subprocess

        package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        command = [
            sys.executable,
            "-m",
            "chrome_agent.supervisor.idle_sweep",
            self._folder,
            *abandoned_endpoint,
        ]
        env = {**os.environ, "CHROME_AGENT_HOME": self._home}
        try:
            result = subprocess.run(
                command, env=env, cwd=package, stdout=subprocess.PIPE, timeout=120, check=True
            )
            return float(result.stdout) if result.stdout.strip() else None
        except (OSError, ValueError, subprocess.SubprocessError):
            return _RETRY_DELAY_S

    def _settings(self) -> tuple[str | None, ...]:
        return self._read("life.json"), self._read(self._home, "config.toml")

    def _read(self, *parts: str) -> str | None:
        try:
            with open(os.path.join(self._folder, *parts), "rb") as file:
                return file.read().decode("latin-1")
        except OSError:
            return None


if __name__ == "__main__":
    IdleWatchdog(sys.argv[1], sys.argv[2]).run(float(sys.argv[3]))
