"""The small process that stays beside a launched browser, whatever becomes of its caller.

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


def _has_ended(line: "Any", patience: float) -> bool:
    """Chrome never writes to our connection, so it is readable only once the browser has ended."""
    return bool(select.select([line], [], [], patience)[0])


class IdleWatchdog:
    def __init__(self, folder: str, token: str) -> None:
        self._folder = folder
        self._token = token
        self._endpoint = ""
        self._home = os.path.dirname(os.path.dirname(folder))

    def run(self, wait: float) -> None:
        settings = self._settings()
        due = time.time() + (wait or float("inf"))
        line = self._connect(time.monotonic() + _LAUNCH_TIMEOUT_S)
        while True:
            ended = line is None or _has_ended(line, _POLL_INTERVAL_S)
            # The folder was deleted, or the browser started again.
            if self._read(_LOCK_FILE) != self._token:
                break
            # An ordinary close.
            if ended and line and self._read("browser.json") is None:
                return
            if ended or time.time() >= due or settings != self._settings():
                settings = self._settings()
                again = self._sweep()
                if again is None or (
                    ended and (line := self._connect(time.monotonic() + _POLL_INTERVAL_S)) is None
                ):
                    break
                due = time.time() + again
        running = not _has_ended(line, 0) if line else self._read(_LOCK_FILE) is None
        if running:
            self._sweep(self._endpoint)

    def _connect(self, deadline: float) -> "Any":
        import _socket

        while time.monotonic() < deadline and self._read(_LOCK_FILE) == self._token:
            line = _socket.socket()
            try:
                port, path = (self._read("chrome", "DevToolsActivePort") or "").split()
                line.connect(("127.0.0.1", int(port)))
                self._endpoint = f"ws://127.0.0.1:{port}{path}"
                return line
            except (OSError, ValueError):
                line.close()
                time.sleep(0.1)
        return None

    def _sweep(self, *abandoned: str) -> float | None:
        """Seconds until the next one, or None when there is no browser left to keep."""
        import subprocess

        package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        command = [sys.executable, "-m", "chrome_agent.supervisor.idle_sweep", self._folder, *abandoned]
        env = {**os.environ, "CHROME_AGENT_HOME": self._home}
        try:
            done = subprocess.run(command, env=env, cwd=package, capture_output=True, timeout=120, check=True)
            return float(done.stdout) if done.stdout.strip() else None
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
