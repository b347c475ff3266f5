"""Finding Chrome for Testing and the headless shell: builds that are separate from the user's own browser."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from chrome_agent.browser.versions import OLDEST_SUPPORTED
from chrome_agent.store.home import home

Kind = Literal["chrome", "chrome-headless-shell"]

_MAC_APP = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)\.(\d+)$")


def builds_folder() -> Path:
    """Holds KIND/VERSION/, each an unpacked archive."""
    return home() / "builds"


def executable_in(folder: Path, kind: Kind, platform: str) -> Path | None:
    name = _MAC_APP if (platform, kind) == ("darwin", "chrome") else kind + ".exe" * (platform == "win32")
    return next(folder.glob(f"*/{name}"), None)


def candidates(platform: str, env: Mapping[str, str], headless_for: Path | None) -> Iterator[str]:
    """Ours and Puppeteer's, newest first. None is older than the browser that last wrote the profile."""
    last_major = _last_major(headless_for) if headless_for else None
    puppeteer = Path(
        env.get("PUPPETEER_CACHE_DIR") or Path(env.get("HOME") or Path.home()) / ".cache/puppeteer"
    )

    def builds(kind: Kind) -> Iterator[str]:
        folders = [each for root in (builds_folder(), puppeteer) for each in (root / kind).glob("[!.]*")]
        for folder in sorted(folders, key=_version, reverse=True):
            recent = _version(folder) >= (max(last_major or 0, OLDEST_SUPPORTED),)
            if recent and (executable := executable_in(folder, kind, platform)):
                yield str(executable)

    yield from builds("chrome")
    # The shell has no window, and does not read all of a full browser's profile.
    if headless_for and last_major is None:
        yield from builds("chrome-headless-shell")


def _version(folder: Path) -> tuple[int, ...]:
    return tuple(map(int, match.groups())) if (match := _VERSION.search(folder.name)) else ()


def _last_major(user_data: Path) -> int | None:
    with suppress(OSError, ValueError):
        return int((user_data / "Last Version").read_text().partition(".")[0])
    return None
