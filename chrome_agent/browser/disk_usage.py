"""A profile's size on disk, and whether it may hold logins."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from chrome_agent.browser import cookie_db
from chrome_agent.browser.profile import Profile
from chrome_agent.browser.seeding import COOKIE_FILES


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def may_hold_logins(profile: Profile) -> bool:
    """Any unexpired cookie or site storage counts as a possible login, and so does an unreadable file."""
    import sqlite3

    data = profile.user_data
    try:
        for file in filter(Path.exists, (data / name for name in COOKIE_FILES)):
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=0)) as database:
                unexpired = "SELECT 1 FROM cookies WHERE expires_utc > ? OR NOT has_expires"
                if database.execute(unexpired, [cookie_db.to_chrome_time(time.time())]).fetchone():
                    return True
        for path in data.glob("Default/Local Storage/leveldb/*"):
            if path.suffix == ".ldb" or (path.suffix == ".log" and b"_http" in path.read_bytes()):
                return True
    except (OSError, sqlite3.Error):
        return True
    return any(data.glob("Default/IndexedDB/*")) or any(data.glob("Default/WebStorage/*/IndexedDB/*"))
