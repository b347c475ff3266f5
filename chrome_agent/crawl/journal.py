"""The results file, and the journal beside it that says which macro rows were started.

A row is done when its line is whole in the results. Both files are only appended to, so a kill can
tear no more than the last line.
"""

import asyncio
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import filelock
import msgspec

from chrome_agent.crawl.job import CrawlRow
from chrome_agent.errors import Failure
from chrome_agent.store import files
from chrome_agent.store.files import newer_version_error
from chrome_agent.store.home import home, private_folder
from chrome_agent.store.locks import Lock
from chrome_agent.types import Json

VERSION = 1
_RECORD_PREFIX = b'{"line":'
T = TypeVar("T")


class _JournalHeader(msgspec.Struct):
    version: int
    task: Any = None


class _StartedRow(msgspec.Struct):
    line: int
    # The row's checksum.
    mark: int
    # False cancels an earlier entry for the row: nothing was sent after all.
    begun: bool


class _ResultLine(msgspec.Struct):
    line: int
    ok: bool
    attempts: int
    code: str | None = None
    url: str | None = None
    vars: dict[str, str] = {}


def journal_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.journal")


class Journal:
    def __init__(self, out: Path, task: Json) -> None:
        self._out, self._journal_path, self._task = out, journal_path(out), task
        self._exit_stack = ExitStack()
        # Each row's checksum, by line number. An invalid row has None, so that it can be corrected.
        self._done: dict[int, int | None] = {}
        self._started: dict[int, int] = {}

    def open(
        self, rows: Iterable[CrawlRow], *, resume: bool, on_earlier_result: Callable[[Json], None]
    ) -> int:
        """Returns the number of rows. No file is changed until every check has passed."""
        self._exit_stack.enter_context(_output_lock(self._out))
        if self._out.exists() and not self._out.is_file():
            raise Failure("bad_request", f"{self._out} is not a file.", "Give --out a file's name.")
        has_results = self._out.exists() and self._out.stat().st_size > 0
        is_new = not (resume and self._journal_path.exists() and (has_results or self._has_started_rows()))
        if not resume and (has_results or (self._out.exists() and self._has_started_rows())):
            raise Failure(
                "bad_request",
                f"{self._out} is there already, and was left as it is.",
                "Add --resume to go on with it, or delete it, or give another --out.",
            )
        if has_results and is_new and "macro" in self._task:
            raise Failure(
                "not_found",
                f"{self._journal_path} is missing, so nothing says which rows may have acted.",
                "Restore it, or put the rows that you know did not run in a new crawl.",
            )
        journal_end = 0 if is_new else self._read_journal()
        results_end = self._read_results(on_earlier_result) if has_results else 0
        total = self._verify_input(rows)
        if is_new:
            files.save(self._journal_path, _JournalHeader(VERSION, self._task), durable=True)
        self._journal_file = self._open_for_append(self._journal_path, None if is_new else journal_end)
        self._results_file = self._open_for_append(self._out, results_end)
        return total

    def is_done(self, row: CrawlRow) -> bool:
        return row.line in self._done

    def was_started(self, row: CrawlRow) -> bool:
        return row.line in self._started

    async def record_start(self, row: CrawlRow, *, started: bool) -> None:
        """Record that a row has started, or did not after all. The entry is on disk when this returns."""
        _append(self._journal_file, self._journal_path, _StartedRow(row.line, _row_checksum(row), started))
        await asyncio.to_thread(os.fsync, self._journal_file.fileno())

    def write(self, result: Json) -> None:
        _append(self._results_file, self._out, result)

    def close(self) -> None:
        self._exit_stack.close()

    def _has_started_rows(self) -> bool:
        return self._journal_path.exists() and self._journal_path.read_bytes().count(b"\n") > 1

    def _read_journal(self) -> int:
        lines = _complete_lines(self._journal_path)
        _, end, first = next(lines, (1, 0, b""))
        header = _decode_line(self._journal_path, 1, first, _JournalHeader)
        if header.version > VERSION:
            raise newer_version_error(self._journal_path, header.version, VERSION)
        if header.task != self._task:
            raise Failure(
                "bad_request",
                f"{self._out} is of another crawl: {msgspec.json.encode(header.task).decode()}.",
                "Resume it with the same flags, or give another --out.",
            )
        for number, line_end, line in lines:
            entry, end = _decode_line(self._journal_path, number, line, _StartedRow), line_end
            if entry.begun:
                self._started[entry.line] = entry.mark
            else:
                self._started.pop(entry.line, None)
        return end

    def _read_results(self, on_earlier_result: Callable[[Json], None]) -> int:
        end = 0
        for number, line_end, line in _complete_lines(self._out):
            result, end = _decode_line(self._out, number, line, _ResultLine), line_end
            is_invalid = result.code == "bad_request" and not result.attempts
            self._done[result.line] = None if is_invalid else _checksum(result.url, result.vars)
            on_earlier_result(msgspec.json.decode(line))
        return end

    def _verify_input(self, rows: Iterable[CrawlRow]) -> int:
        """Count the rows, and check that those already run have not moved: a row is identified by its line."""
        expected = self._started | {
            line: checksum for line, checksum in self._done.items() if checksum is not None
        }
        total = 0
        for row in rows:
            total += 1
            if expected.get(row.line) == _row_checksum(row):
                del expected[row.line]
            if row.line in self._done and self._done[row.line] is None and not row.problem:
                del self._done[row.line]
        if expected:
            raise Failure(
                "bad_request",
                f"Line {min(expected)} of the input is not the row that {self._out} has run.",
                "Resume with the same input; rows may be added at its end. Or give another --out.",
            )
        return total

    def _open_for_append(self, path: Path, end: int | None) -> BinaryIO:
        file = open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._exit_stack.enter_context(file)
        if end is not None:
            file.truncate(end)
        return file


@contextmanager
def _output_lock(out: Path) -> Iterator[None]:
    """Keep other crawls from this file. The lock's own file is removed afterwards."""
    lock = Lock(
        private_folder(home() / "crawls") / f"{sha256(os.fsencode(out.resolve())).hexdigest()[:16]}.lock"
    )
    # Without the guard, one crawl could lock a file that another is just removing.
    guard = filelock.FileLock(home() / "crawls.lock", mode=0o600)
    with guard:
        if not lock.try_acquire():
            raise Failure("busy", f"Another crawl is writing {out}.", "Wait for it, or give another --out.")
    try:
        yield
    finally:
        with guard:
            lock.delete()


def _checksum(url: str | None, values: dict[str, str]) -> int:
    return zlib.crc32(msgspec.json.encode([url, values], order="sorted"))


def _row_checksum(row: CrawlRow) -> int:
    return _checksum(row.shown["url"], row.shown.get("vars", {}))


def _complete_lines(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Each line's number, end offset and bytes. A partly written last record is left out."""
    end = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            end += len(line)
            if not line.endswith(b"\n"):
                # A power cut may leave zeros.
                if not _RECORD_PREFIX.startswith(line.rstrip(b"\0")[: len(_RECORD_PREFIX)]):
                    raise _damaged_file_error(path, number)
            elif line.strip():
                yield number, end, line


def _decode_line(path: Path, number: int, line: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(line, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise _damaged_file_error(path, number) from None


def _damaged_file_error(path: Path, number: int) -> Failure:
    return files.DamagedFile(
        "io",
        f"Line {number} of {path} is damaged, or was not written by a crawl.",
        "Restore the file, or give another --out. It was left as it is.",
    )


def _append(file: BinaryIO, path: Path, record: object) -> None:
    data = memoryview(msgspec.json.encode(record) + b"\n")
    try:
        while data:
            data = data[file.write(data) :]
    except (OSError, ValueError) as error:
        # Close the file, so that nothing is appended after a partly written line.
        file.close()
        raise Failure(
            "io", f"Could not write {path}: {error}.", "Make room on the disk, then run again with --resume."
        ) from error
