"""The results file, and the journal beside it that says which macro rows were begun.

A row is done when its line is whole in the results. Both files are only appended to, so a kill can
tear no more than the last line.
"""

import asyncio
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from chrome_agent.crawl.job import CrawlRow
from chrome_agent.errors import Failure
from chrome_agent.store import files
from chrome_agent.store.files import too_new
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock
from chrome_agent.types import Json

VERSION = 1
_OPENING = b'{"line":'
T = TypeVar("T")


class _JournalHeader(msgspec.Struct):
    version: int
    task: Any = None


class _StartedRow(msgspec.Struct):
    line: int
    mark: int
    # False takes it back: nothing was sent after all.
    begun: bool


class _ResultLine(msgspec.Struct):
    line: int
    ok: bool
    attempts: int
    code: str | None = None
    url: str | None = None
    vars: dict[str, str] = {}


def journal_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.journal")


class Journal:
    def __init__(self, out: Path, task: Json) -> None:
        self._out, self._journal, self._task = out, journal_of(out), task
        self._closing = ExitStack()
        # By line, what each row held. A bad row has no mark, so that it can be corrected.
        self._done: dict[int, int | None] = {}
        self._begun: dict[int, int] = {}

    def open(self, rows: Iterable[CrawlRow], *, resume: bool, earlier: Callable[[Json], None]) -> int:
        """Returns the number of rows. Nothing is changed until all has been found in order."""
        lock = Lock(home() / "crawls" / f"{sha256(os.fsencode(self._out.resolve())).hexdigest()[:16]}.lock")
        if not lock.take():
            raise Failure(
                "busy", f"Another crawl is writing {self._out}.", "Wait for it, or give another --out."
            )
        self._closing.callback(lock.release)
        if self._out.exists() and not self._out.is_file():
            raise Failure("bad_request", f"{self._out} is not a file.", "Give --out a file's name.")
        written = self._out.exists() and self._out.stat().st_size > 0
        fresh = not (resume and self._journal.exists() and (written or self._has_begun()))
        if not resume and (written or (self._out.exists() and self._has_begun())):
            raise Failure(
                "bad_request",
                f"{self._out} is there already, and was left as it is.",
                "Add --resume to go on with it, or delete it, or give another --out.",
            )
        if written and fresh and "macro" in self._task:
            raise Failure(
                "not_found",
                f"{self._journal} is missing, so nothing says which rows may have acted.",
                "Restore it, or put the rows that you know did not run in a new crawl.",
            )
        journal_end = 0 if fresh else self._read_journal()
        results_end = self._read_results(earlier) if written else 0
        total = self._compare(rows)
        if fresh:
            files.save(self._journal, _JournalHeader(VERSION, self._task), durable=True)
        self._notes = self._appending(self._journal, None if fresh else journal_end)
        self._results = self._appending(self._out, results_end)
        return total

    def is_done(self, row: CrawlRow) -> bool:
        return row.line in self._done

    def was_begun(self, row: CrawlRow) -> bool:
        return row.line in self._begun

    async def note(self, row: CrawlRow, *, begun: bool) -> None:
        """On the disk when this returns."""
        _append(self._notes, self._journal, _StartedRow(row.line, _mark_of(row), begun))
        await asyncio.to_thread(os.fsync, self._notes.fileno())

    def write(self, result: Json) -> None:
        _append(self._results, self._out, result)

    def close(self) -> None:
        self._closing.close()

    def _has_begun(self) -> bool:
        return self._journal.exists() and self._journal.read_bytes().count(b"\n") > 1

    def _read_journal(self) -> int:
        lines = _whole_lines(self._journal)
        _, end, first = next(lines, (1, 0, b""))
        header = _decoded(self._journal, 1, first, _JournalHeader)
        if header.version > VERSION:
            raise too_new(self._journal, header.version, VERSION)
        if header.task != self._task:
            raise Failure(
                "bad_request",
                f"{self._out} is of another crawl: {msgspec.json.encode(header.task).decode()}.",
                "Resume it with the same flags, or give another --out.",
            )
        for at, after, line in lines:
            note, end = _decoded(self._journal, at, line, _StartedRow), after
            if note.begun:
                self._begun[note.line] = note.mark
            else:
                self._begun.pop(note.line, None)
        return end

    def _read_results(self, earlier: Callable[[Json], None]) -> int:
        end = 0
        for at, after, line in _whole_lines(self._out):
            result, end = _decoded(self._out, at, line, _ResultLine), after
            bad = result.code == "bad_request" and not result.attempts
            self._done[result.line] = None if bad else _mark(result.url, result.vars)
            earlier(msgspec.json.decode(line))
        return end

    def _compare(self, rows: Iterable[CrawlRow]) -> int:
        """Rows are known by their lines, so those that have run must be where they were."""
        expected = self._begun | {line: mark for line, mark in self._done.items() if mark is not None}
        total = 0
        for row in rows:
            total += 1
            if expected.get(row.line) == _mark_of(row):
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

    def _appending(self, path: Path, end: int | None) -> BinaryIO:
        file = open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._closing.enter_context(file)
        if end is not None:
            file.truncate(end)
        return file


def _mark(url: str | None, values: dict[str, str]) -> int:
    return zlib.crc32(msgspec.json.encode([url, values], order="sorted"))


def _mark_of(row: CrawlRow) -> int:
    return _mark(row.shown["url"], row.shown.get("vars", {}))


def _whole_lines(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Each with its number and the offset of its end. A last line of ours that was torn is left out."""
    end = 0
    with path.open("rb") as file:
        for at, line in enumerate(file, 1):
            end += len(line)
            if not line.endswith(b"\n"):
                # A power cut may leave zeros.
                if not _OPENING.startswith(line.rstrip(b"\0")[: len(_OPENING)]):
                    raise _damaged(path, at)
            elif line.strip():
                yield at, end, line


def _decoded(path: Path, at: int, line: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(line, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise _damaged(path, at) from None


def _damaged(path: Path, at: int) -> Failure:
    return files.DamagedFile(
        "io",
        f"Line {at} of {path} is damaged, or was not written by a crawl.",
        "Restore the file, or give another --out. It was left as it is.",
    )


def _append(file: BinaryIO, path: Path, record: object) -> None:
    data = memoryview(msgspec.json.encode(record) + b"\n")
    try:
        while data:
            data = data[file.write(data) :]
    except (OSError, ValueError) as error:
        # Nothing may follow a torn line.
        file.close()
        raise Failure(
            "io", f"Could not write {path}: {error}.", "Make room on the disk, then run again with --resume."
        ) from error
