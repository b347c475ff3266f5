"""The folder of one named browser, and what is remembered about it."""

from pathlib import Path

import msgspec

from chrome_agent.store import files
from chrome_agent.store.home import checked_name, home

VERSION = 1


class Record(msgspec.Struct, kw_only=True):
    """Exists from a launch or attach until `close`, so a record with no browser behind it means a crash."""

    version: int = VERSION
    endpoint: str
    launched: bool
    pid: int | None = None
    # With the pid, this tells our process from a later one that reuses the number.
    process_started: float | None = None
    since: float = 0
    headed: bool = False
    proxy_server: str | None = None
    chrome_args: tuple[str, ...] = ()


class Profile:
    def __init__(self, name: str) -> None:
        self.name = checked_name("browser", name)
        self.folder = home() / "profiles" / name
        self.user_data = self.folder / "chrome"
        self.log = self.folder / "chrome.log"
        self.launch_lock = self.folder / "launch.lock"
        self._record = self.folder / "browser.json"

    @staticmethod
    def names() -> list[str]:
        return sorted(path.name for path in (home() / "profiles").glob("[!.]*") if path.is_dir())

    def page_folder(self, page: str) -> Path:
        return self.folder / "pages" / checked_name("page", page)

    def page_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("pages/*/page.json"))

    def load(self) -> Record | None:
        return files.load_or_none(self._record, Record, VERSION)

    def save(self, record: Record) -> None:
        files.save(self._record, record)

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)
