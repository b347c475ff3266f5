"""Folders for Snap's Chromium, which may not use one that is hidden at the top of the user's home.

Such a folder is moved to the snap's own data folder, and a link is left in its place. The confinement judges the
path that a link leads to, so every other path in chrome-agent stays the same.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from chrome_agent.store.home import private_folder


def is_snap(executable: str) -> bool:
    real = os.path.realpath(executable)
    if executable.startswith("/snap/") or real.endswith("/snap"):
        return True
    # Ubuntu's chromium-browser is a script that runs the snap.
    with suppress(OSError), open(real, "rb") as file:
        return file.read(2) == b"#!" and b"/snap/bin/" in file.read(8192)
    return False


def data_folder() -> Path:
    return Path.home() / "snap/chromium/common"


def make_reachable(folder: Path) -> None:
    """Move `folder` to where the snap can use it, unless it can already."""
    real, user_home = private_folder(folder).resolve(), Path.home().resolve()
    if not (real.is_relative_to(user_home) and real.relative_to(user_home).as_posix().startswith(".")):
        return
    # A name of its own each time, so that a profile never comes back from an earlier one that was deleted by hand.
    moved = (
        private_folder(_moved_root())
        / f"{folder.parent.name.lstrip('.')}-{folder.name}-{os.urandom(4).hex()}"
    )
    shutil.move(real, moved)
    folder.unlink(missing_ok=True)
    folder.symlink_to(moved)


def delete_moved(folder: Path) -> None:
    if folder.is_symlink() and folder.readlink().parent == _moved_root():
        shutil.rmtree(folder.readlink(), ignore_errors=True)


def _moved_root() -> Path:
    return data_folder() / "chrome-agent-folders"
