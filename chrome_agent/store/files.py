"""Private, atomic writes, and JSON files that carry a version."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.store.home import private_folder

T = TypeVar("T", bound=msgspec.Struct)
R = TypeVar("R")

_IN_USE_TIMEOUT_S = 2.0


class DamagedFile(Failure):
    """A file that is not what its format says."""


class _Versioned(msgspec.Struct):
    version: int


def retry_while_open(operation: Callable[[], R]) -> R:
    """Windows refuses to replace or delete a file that another process has open, or to open one being replaced."""
    deadline = time.monotonic() + _IN_USE_TIMEOUT_S
    while True:
        try:
            return operation()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(0.005)


def write_private(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace `path` whole or not at all, mode 0600. `durable` also survives a power cut."""
    scratch = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}.part")
    try:
        private_folder(path.parent)
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        retry_while_open(lambda: os.replace(scratch, path))
    except OSError as error:
        if os.path.exists(scratch):
            scratch.unlink()
        raise Failure(
            "io",
            f"Could not write {path}: {error.strerror or error}.",
            "Check that the folder can be written to and that the disk has room.",
        ) from error


def save(path: Path, record: msgspec.Struct, *, durable: bool = False) -> None:
    write_private(path, msgspec.json.encode(record) + b"\n", durable=durable)


def newer_version_error(path: Path, found: int, known: int) -> Failure:
    return Failure(
        "unsupported",
        f"{path} is in format version {found}; this release reads up to {known}.",
        "Upgrade chrome-agent. The file was left as it is.",
    )


def check_version(path: Path, record: bytes, known: int) -> None:
    """Refuse a JSON record of a later release. A record with no version raises msgspec.DecodeError."""
    found = msgspec.json.decode(record, type=_Versioned).version
    if found > known:
        raise newer_version_error(path, found, known)


def load(path: Path, kind: type[T], version: int) -> T | None:
    """The record in `path`, or None when there is no such file. Never changes the file."""
    try:
        data = retry_while_open(path.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        check_version(path, data, version)
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DamagedFile("io", f"{path} is damaged: {error}.", "Restore it or remove it.") from error


def load_or_none(path: Path, kind: type[T], version: int) -> T | None:
    """For bookkeeping that can be rebuilt: a damaged file counts as missing."""
    try:
        return load(path, kind, version)
    except DamagedFile:
        return None
