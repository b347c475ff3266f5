"""The activity log: JSON lines in `activity/`, a file a day, bounded in age and in size."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from chrome_agent.store import config, files
from chrome_agent.store.home import home, private_folder

VERSION = 1
RETENTION_DAYS = 7.0
FILE_BYTES = 1 << 20
TOTAL_BYTES = 16 << 20
_DAY_S = 86_400


class ActivityEntry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One command. No key holds typed text, a script or a result."""

    version: int
    # When the command ended, in seconds since 1970.
    ts: float
    front: str
    browser: str
    cmd: str
    ok: bool
    ms: int
    page: str | None = None
    task: str | None = None
    # The command, such as batch, of which this one was a step.
    step_of: str | None = None
    target: str | None = None
    # The URL without its credentials, query or fragment.
    url: str | None = None
    code: str | None = None
    verdict: str | None = None
    verdict_reason: str | None = None
    next: str | None = None
    # For a document that was not served as asked: `error`, `challenge` or `unreadable`, and its status.
    serving: str | None = None
    http_status: int | None = None
    # Only for a command that failed or is in doubt: why, and what was sent and answered.
    message: str | None = None
    request: dict[str, Any] | None = None
    reply: dict[str, Any] | None = None
    # The outcome came after the command's reply.
    late: bool = False
    # On a line that holds a late outcome: the `ts` of the entry that it corrects. Readers merge the two.
    corrects: float | None = None

    @property
    def is_problem(self) -> bool:
        return not self.ok or self.next not in (None, "proceed") or self.serving is not None


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(ActivityEntry).decode


class ActivityLog:
    def __init__(self) -> None:
        self.folder = home() / "activity"
        self._prefix = f"{self.folder}{os.sep}"

    def append(self, entry: ActivityEntry, days: float) -> None:
        """One write to a file opened for appending, so that processes need no lock."""
        line, stem = _encode(entry) + b"\n", self._prefix + time.strftime("%Y-%m-%d", time.gmtime(entry.ts))
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        try:
            file = os.open(f"{stem}.jsonl", flags, 0o600)
        except FileNotFoundError:
            private_folder(self.folder)
            file = os.open(f"{stem}.jsonl", flags, 0o600)
        try:
            os.write(file, line)
            size = os.lseek(file, 0, os.SEEK_CUR)
        finally:
            os.close(file)
        # Only the writer that takes the file over the limit rotates it, to a name that sorts before the current one.
        is_full = size >= FILE_BYTES > size - len(line) or size > 2 * FILE_BYTES
        if is_full:
            with suppress(OSError):
                os.rename(f"{stem}.jsonl", f"{stem}.{time.time_ns()}.jsonl")
        if is_full or size == len(line):
            self.trim(days)

    def trim(self, days: float) -> None:
        bytes_left, oldest = TOTAL_BYTES - FILE_BYTES, time.time() - days * _DAY_S
        for path in self._newest_first():
            with suppress(FileNotFoundError):
                stat = path.stat()
                bytes_left -= stat.st_size
                if bytes_left < 0 or stat.st_mtime < oldest:
                    path.unlink()

    def clear(self) -> None:
        for path in self._newest_first():
            path.unlink(missing_ok=True)

    def read(self, days: float, damaged: list[Path] | None = None) -> Iterator[ActivityEntry]:
        """Newest first. A line that cannot be read is passed over, and its file added to `damaged`."""
        corrections: dict[tuple[object, ...], ActivityEntry] = {}
        for entry in self._read_lines(days, damaged):
            key = (entry.corrects or entry.ts, entry.browser, entry.page, entry.cmd)
            if entry.corrects:
                corrections.setdefault(key, entry)
            elif late := corrections.pop(key, None):
                yield msgspec.structs.replace(late, ts=entry.ts, corrects=None)
            else:
                yield entry

    def _read_lines(self, days: float, damaged: list[Path] | None) -> Iterator[ActivityEntry]:
        oldest = time.time() - days * _DAY_S
        for path in self._newest_first():
            try:
                # What follows the last newline is still being written.
                lines = path.read_bytes().split(b"\n")[:-1]
            except FileNotFoundError:
                continue
            for line in reversed(lines):
                entry = _parse_entry(line, path)
                if entry is None and damaged is not None and path not in damaged:
                    damaged.append(path)
                if entry and entry.ts >= oldest:
                    yield entry

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("*.jsonl"), reverse=True)


def _parse_entry(line: bytes, path: Path) -> ActivityEntry | None:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        files.check_version(path, line, VERSION)
        return _decode(line)
    return None


def retention_days() -> float:
    """How long entries are kept; 0 turns the log off."""
    days = config.load().log_retention_days
    return RETENTION_DAYS if days is None else days


def bare_url(url: str) -> str:
    """Where a URL points, without the parts that carry tokens and typed values."""
    scheme, _, rest = url.partition(":")
    if not rest.startswith("//"):
        return url if url == "about:blank" else f"{scheme[:20]}:"
    host, slash, path = rest[2:].partition("?")[0].partition("#")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path.partition(';')[0]}"
