"""Storing downloaded files: under a safe name, private, and without overwriting another file."""

import errno
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from chrome_agent.errors import Failure
from chrome_agent.store.files import retry_while_open
from chrome_agent.store.home import home, private_folder

_UNSAFE = re.compile('[\x00-\x1f\x7f-\x9f<>:"|?*\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)
_SUFFIX = re.compile(r"(\.tar)?\.\w{1,10}$", re.ASCII)
_STEM_BYTES = 160
# What Chrome adds to the name of a file until it is whole.
PARTIAL_SUFFIX = ".crdownload"


def folder() -> Path:
    return private_folder(home() / "tmp")


def staging_folder() -> Path:
    """Where a download is kept until it is complete."""
    return private_folder(home() / "incoming")


def safe_filename(suggested: str) -> str:
    """One path component that is neither hidden nor special, on any system."""
    name = _UNSAFE.sub("_", re.split(r"[/\\]", suggested)[-1]).strip(". ") or "download"
    stem, suffix = _split_suffix(f"_{name}" if _DEVICE.match(name) else name)
    return stem.encode()[:_STEM_BYTES].decode(errors="ignore") + suffix


def reserve_path(staged: Path, suggested: str) -> Path:
    """Reserve a free name for a download that is in progress.

    The name is a symlink to the staged path. It dangles until the download is complete, and then resolves
    even if this process has ended.
    """
    for path in _candidate_paths(suggested):
        try:
            path.symlink_to(staged)
        except FileExistsError:
            continue
        except OSError:
            # Windows lets few users make links.
            if os.path.lexists(path):
                continue
        return path
    raise AssertionError("the names never run out")


def release_path(path: Path) -> None:
    """Give up the name reserved for a download that will not finish."""
    if path.is_symlink():
        path.unlink(missing_ok=True)


def move_into_place(staged: Path, path: Path) -> None:
    """Move a complete file to `path`, mode 0600. If that fails, both are left as they were."""
    scratch = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        private_folder(path.parent)
        staged.chmod(0o600)
        try:
            retry_while_open(lambda: os.replace(staged, path))
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            scratch.touch(0o600, exist_ok=False)
            shutil.copyfile(staged, scratch)
            retry_while_open(lambda: os.replace(scratch, path))
            staged.unlink()
    except OSError as error:
        with suppress(OSError):
            scratch.unlink()
        raise Failure(
            "io",
            f"Could not write {path}: {error.strerror or error}. The file is at {staged}.",
            "Check that the folder can be written to and that the disk has room.",
        ) from error


def move_finished_downloads() -> None:
    """Move into place the downloads that completed after the process that reserved their names had ended."""
    incoming = staging_folder()
    if not any(incoming.iterdir()):
        return
    for path in folder().iterdir():
        with suppress(OSError, Failure):
            if path.is_symlink() and (staged := path.readlink()).parent == incoming and staged.is_file():
                move_into_place(staged, path)


def remove_abandoned_downloads() -> None:
    """Delete the partial files that no process is writing, and give up the names that were reserved for them."""
    if not (partial := set((home() / "incoming").glob(f"*{PARTIAL_SUFFIX}"))):
        return
    import psutil

    # Every browser of the state folder downloads to the same place.
    in_use: set[str] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            in_use.update(os.path.basename(each.path) for each in process.open_files())
    abandoned = {path for path in partial if path.name not in in_use}
    for path in abandoned:
        with suppress(OSError):
            path.unlink()
    for path in folder().iterdir():
        with suppress(OSError):
            if (
                path.is_symlink()
                and not path.exists()
                and path.readlink().with_suffix(PARTIAL_SUFFIX) in abandoned
            ):
                path.unlink()


def _split_suffix(name: str) -> tuple[str, str]:
    match = _SUFFIX.search(name)
    return (name[: match.start()], match[0]) if match else (name, "")


def _candidate_paths(suggested: str) -> Iterator[Path]:
    stem, suffix = _split_suffix(safe_filename(suggested))
    parent = folder()
    yield parent / f"{stem}{suffix}"
    yield from (parent / f"{stem}-{number}{suffix}" for number in itertools.count(2))
