"""The SQLite file in which Chrome keeps a profile's cookies."""

# Where the database is within a profile, newest layout first.
RELATIVE_PATHS = ("Network/Cookies", "Cookies")
# The database, and the files beside it that may hold its latest changes.
SUFFIXES = ("", "-journal", "-wal")
_SECONDS_BEFORE_1970 = 11_644_473_600


def to_chrome_time(unix_seconds: float) -> int:
    """The format of the `expires_utc` column: microseconds since 1601."""
    return int((unix_seconds + _SECONDS_BEFORE_1970) * 10**6)
