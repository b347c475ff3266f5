"""The history of visited pages, as JSON lines in two files: when the current one is full it replaces the old one."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from chrome_agent.store.files import DamagedFile, check_version, retry_while_open
from chrome_agent.store.home import home, private_folder
from chrome_agent.store.locks import locked

VERSION = 1
FILE_BYTES = 512 << 10


class Visit(msgspec.Struct, kw_only=True):
    version: int = VERSION
    # Seconds since the epoch.
    ts: int
    url: str
    title: str
    page: str
    browser: str


def _paths() -> tuple[Path, Path]:
    return home() / "visits.old.jsonl", home() / "visits.jsonl"


async def add(visit: Visit) -> None:
    old, path = _paths()
    private_folder(path.parent)
    async with locked(home() / "visits.lock"):
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            partial_line = False
            if size := file.tell():
                file.seek(0)
                _check_first_line(path, file.readline())
                file.seek(size - 1)
                partial_line = file.read(1) != b"\n"
            file.write(b"\n" * partial_line + msgspec.json.encode(visit) + b"\n")
        if size > FILE_BYTES:
            retry_while_open(lambda: os.replace(path, old))


async def load() -> tuple[list[Visit], list[str]]:
    """Oldest first, and a warning for each file that had lines which could not be read."""
    visits: list[Visit] = []
    warnings = []
    async with locked(home() / "visits.lock"):
        files = {path: path.read_bytes().splitlines() for path in _paths() if path.exists()}
    for path, lines in files.items():
        if lines:
            _check_first_line(path, lines[0])
        before = len(visits)
        for line in lines:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                if (visit := msgspec.json.decode(line, type=Visit)).version <= VERSION:
                    visits.append(visit)
        if skipped := len(lines) - len(visits) + before:
            warnings.append(f"Lines of {path} that could not be read were skipped: {skipped}.")
    return visits, warnings


async def clear() -> None:
    async with locked(home() / "visits.lock"):
        for path in _paths():
            path.unlink(missing_ok=True)


def _check_first_line(path: Path, first_line: bytes) -> None:
    try:
        check_version(path, first_line, VERSION)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DamagedFile(
            "io", f"{path} is damaged: {error}.", "Restore it, or run history --clear."
        ) from error
