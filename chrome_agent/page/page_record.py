"""What is remembered about a named page between processes."""

from pathlib import Path

import msgspec

from chrome_agent.store import files

VERSION = 1


class PageRecord(msgspec.Struct, kw_only=True):
    version: int = VERSION
    # The tab, and the run of the browser that it belongs to.
    target: str = ""
    endpoint: str = ""
    # No uid above this has been handed out. See uid_allocator.py for the rest.
    ceiling: int = 0
    process: str = ""
    shift: int = 0
    frame_processes: dict[str, int] = {}


def load(folder: Path) -> PageRecord:
    return files.load_or_none(folder / "page.json", PageRecord, VERSION) or PageRecord()


def save(folder: Path, record: PageRecord) -> None:
    files.save(folder / "page.json", record)
