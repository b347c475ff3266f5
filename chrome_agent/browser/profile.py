"""The folder of one named browser, and the records stored in it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from chrome_agent.browser import snap
from chrome_agent.browser.endpoints import is_live, is_private
from chrome_agent.errors import Failure
from chrome_agent.store import config, files
from chrome_agent.store.home import checked_name, home

VERSION = 1
IDLE_MINUTES = 30.0
# In a page's folder: its HTTP logins and passkeys.
AUTH_FILE = "auth.json"


class BrowserRecord(msgspec.Struct, kw_only=True):
    """Exists from a launch or attach until `close`, so a record with no browser behind it means a crash."""

    version: int = VERSION
    endpoint: str
    launched: bool
    pid: int | None = None
    # With the pid, this distinguishes our process from a later one that reuses the number.
    process_started: float | None = None
    since: float = 0
    headed: bool = False
    proxy_server: str | None = None
    chrome_args: tuple[str, ...] = ()
    # `show` or `hide` chose `headed`, which then overrides the --headed flag.
    switched: bool = False
    # Ended for being idle. The record stays, so that the next launch has the same flags.
    retired: bool = False

    @property
    def live(self) -> bool:
        return is_live(self.endpoint)

    @property
    def private(self) -> bool:
        return is_private(self.endpoint)


class LifetimeSettings(msgspec.Struct, kw_only=True):
    """Written before the launch, so that it holds even if the caller is killed during it."""

    version: int = VERSION
    # None means the value in config.toml.
    idle_minutes: float | None = None
    ephemeral: bool = False
    cloned_from: str | None = None


class Profile:
    def __init__(self, name: str) -> None:
        self.name = checked_name("browser", name)
        self.folder = home() / "profiles" / name
        self.user_data = self.folder / "chrome"
        self.log = self.folder / "chrome.log"
        self.launch_lock = self.folder / "launch.lock"
        self.pause_marker = self.folder / "paused"
        self._record_file = self.folder / "browser.json"
        self._lifetime_file = self.folder / "life.json"
        self._used_marker = self.folder / "used"

    @staticmethod
    def names() -> list[str]:
        folders = (home() / "profiles").glob("*")
        return sorted(path.name for path in folders if path.is_dir() and _is_valid_name(path.name))

    def page_folder(self, page: str) -> Path:
        return self.folder / "pages" / checked_name("page", page)

    def page_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("pages/*/page.json"))

    def load(self) -> BrowserRecord | None:
        return files.load_or_none(self._record_file, BrowserRecord, VERSION)

    def save(self, record: BrowserRecord) -> None:
        files.save(self._record_file, record)

    def delete_record(self) -> None:
        files.retry_while_open(lambda: self._record_file.unlink(missing_ok=True))

    def delete_page_logins(self) -> None:
        for path in self.folder.glob(f"pages/*/{AUTH_FILE}"):
            path.unlink(missing_ok=True)

    def lifetime(self) -> LifetimeSettings:
        return files.load_or_none(self._lifetime_file, LifetimeSettings, VERSION) or LifetimeSettings()

    def save_lifetime(self, lifetime: LifetimeSettings) -> None:
        files.save(self._lifetime_file, lifetime)

    def idle_minutes(self) -> float:
        """The idle limit; 0 means that the browser is never ended for being idle."""
        minutes = self.lifetime().idle_minutes
        if minutes is None:
            minutes = config.load().idle_minutes
        return IDLE_MINUTES if minutes is None else minutes

    def mark_used(self) -> None:
        try:
            os.utime(self._used_marker)
        except FileNotFoundError:
            if self.folder.is_dir():
                files.write_private(self._used_marker, b"")

    def last_used_at(self) -> float:
        """When a command last reached the browser."""
        for path in (self._used_marker, self._record_file, self.user_data, self.folder):
            with suppress(OSError):
                return path.stat().st_mtime
        return 0

    def delete(self, keep: tuple[str, ...] = ()) -> None:
        """Remove the folder, or all of it but the files to `keep`."""
        if not self.folder.is_symlink():
            snap.delete_moved(self.user_data)
        if not any((self.folder / name).exists() for name in keep):
            if self.folder.is_symlink():
                self.folder.unlink()
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        for path in self.folder.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            elif path.name not in keep and path != self.launch_lock:
                path.unlink(missing_ok=True)


def _is_valid_name(name: str) -> bool:
    with suppress(Failure):
        return bool(checked_name("browser", name))
    return False
