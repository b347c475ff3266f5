"""Starting and stopping a page's recorder, from any process."""

import asyncio
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.errors import Failure
from chrome_agent.store import files, log_file
from chrome_agent.store.locks import Lock, locked

VERSION = 1


class RecorderOptions(msgspec.Struct, kw_only=True):
    """Sent on the recorder's stdin, since it holds secrets."""

    folder: str
    endpoint: str
    headers: list[tuple[str, str]] = []
    target: str
    ffmpeg: str
    path: str
    fps: int
    max_seconds: float
    idle_seconds: float
    secrets: list[str]


class RecordingStatus(msgspec.Struct, kw_only=True):
    version: int = VERSION
    path: str
    seconds: float = 0
    clicks: int = 0
    # None while recording. Stays None if the recorder was killed.
    stopped_by: str | None = None
    error: str | None = None


class RecorderProcess:
    """Controls a recorder through files in the page's folder. The recorder holds `lock_file` while it runs."""

    def __init__(self, folder: Path) -> None:
        self.lock_file = folder / "video.lock"
        self.status_file = folder / "video.json"
        self.stop_file = folder / "video.stop"

    @property
    def running(self) -> bool:
        if not self.lock_file.exists():
            return False
        lock = Lock(self.lock_file)
        free = lock.try_acquire()
        lock.release()
        return not free

    def load_status(self) -> RecordingStatus | None:
        return files.load(self.status_file, RecordingStatus, VERSION)

    async def start(self, options: RecorderOptions, env: Mapping[str, str]) -> None:
        """Returns once the first frame is taken. Cancelling ends the recorder."""
        self.status_file.unlink(missing_ok=True)
        self.stop_file.unlink(missing_ok=True)
        with log_file.opened() as output:
            recorder = subprocess.Popen(
                [sys.executable, "-P", "-m", "chrome_agent.features.video.recorder"],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd="/",
                env=env_without_secrets(env),
                **detached_options(),
            )
        try:
            assert recorder.stdin
            with recorder.stdin:
                recorder.stdin.write(msgspec.json.encode(options))
            while recorder.poll() is None and not self.status_file.exists():
                await asyncio.sleep(0.02)
        except BaseException:
            recorder.kill()
            raise
        status = self.load_status()
        if status is None or status.error:
            self.status_file.unlink(missing_ok=True)
            cause = status.error if status else "the recorder ended at once."
            raise Failure(
                "io", f"Recording did not start: {cause}", "Check the path, and that ffmpeg has libx264."
            )

    async def stop(self) -> RecordingStatus | None:
        """Stop any running recorder, and return the last recording's status once its file is complete."""
        if self.running:
            files.write_private(self.stop_file, b"")
            async with locked(self.lock_file):
                self.stop_file.unlink(missing_ok=True)
        status = self.load_status()
        self.status_file.unlink(missing_ok=True)
        return status
