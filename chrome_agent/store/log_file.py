"""`debug.log` in the state folder: what the daemon and the helper processes print, and the tracebacks of faults."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chrome_agent.store.home import home, private_folder

MAX_BYTES = 1 << 20


def path() -> Path:
    return home() / "debug.log"


@contextmanager
def opened() -> Iterator[BinaryIO]:
    """The file, open for appending, to write to or to give a child as its output. A full one is first set aside."""
    try:
        private_folder(home())
        file = open(path(), "ab", buffering=0, opener=_open_private)  # noqa: SIM115
    except OSError:
        # Having nowhere to log to must not keep a process from starting.
        file = open(os.devnull, "ab", buffering=0)  # noqa: SIM115
    with file:
        if os.fstat(file.fileno()).st_size >= MAX_BYTES:
            # It is copied and emptied, not renamed, because running processes have it open as their output.
            with (
                suppress(OSError),
                open(path(), "rb") as full,
                open(f"{path()}.1", "wb", opener=_open_private) as older,
            ):
                full.seek(-MAX_BYTES, os.SEEK_END)
                shutil.copyfileobj(full, older)
            file.truncate(0)
        yield file


class RedactingFormatter(logging.Formatter):
    def __init__(self, pattern: str, redact: Callable[[str], str]) -> None:
        super().__init__(pattern, "%Y-%m-%d %H:%M:%S")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


class LogFileHandler(logging.Handler):
    """Opens the file for each record, since records are rare and several processes write to it."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__(logging.WARNING)
        self.setFormatter(
            RedactingFormatter("%(asctime)s [%(process)d] %(levelname)s %(name)s: %(message)s", redact)
        )

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError), opened() as file:
            file.write(f"{self.format(record)}\n".encode(errors="replace"))


def _open_private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
