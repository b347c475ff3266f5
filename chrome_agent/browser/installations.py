"""Finding an installed Chrome, Chromium, Edge or Brave, and the folder in which it keeps the user's profiles."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from chrome_agent.browser import testing_builds
from chrome_agent.errors import Failure

_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "msedge",
    "brave-browser",
    "brave",
)
_LINUX = (
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
    "/opt/microsoft/msedge/msedge",
    "/opt/brave.com/brave/brave",
)
_MAC = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
_WINDOWS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"BraveSoftware\Brave-Browser\Application\brave.exe",
)
# For each brand: a word of its executable's path, and its folder on Linux, macOS and Windows.
_BRANDS = (
    ("google", "google-chrome", "Google/Chrome", "Google/Chrome"),
    ("chromium", "chromium", "Chromium", "Chromium"),
    ("edge", "microsoft-edge", "Microsoft Edge", "Microsoft/Edge"),
    ("brave", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser"),
)
_PREVIEW_CHANNELS = (
    ("google", "google-chrome-beta", "Google/Chrome Beta", "Google/Chrome Beta"),
    ("google", "google-chrome-unstable", "Google/Chrome Dev", "Google/Chrome Dev"),
    ("google", "google-chrome-canary", "Google/Chrome Canary", "Google/Chrome SxS"),
)
_SANDBOXED = (
    ("chromium", "snap/chromium/common/chromium"),
    ("google", ".var/app/com.google.Chrome/config/google-chrome"),
    ("chromium", ".var/app/org.chromium.Chromium/config/chromium"),
)


class UserDataFolder(NamedTuple):
    folder: Path
    # Empty for a folder that the user named.
    brand: str = ""


def user_data_folders(platform: str, env: Mapping[str, str]) -> list[UserDataFolder]:
    """Where the user's own browsers may keep their profiles, best first. CHROME_AGENT_USER_DATA replaces the list."""
    if configured := env.get("CHROME_AGENT_USER_DATA"):
        return [UserDataFolder(Path(configured).expanduser())]
    sandboxed = _SANDBOXED if platform not in ("darwin", "win32") else ()
    return default_user_data_folders(platform, env) + [
        UserDataFolder(_home(env) / folder, brand) for brand, folder in sandboxed
    ]


def default_user_data_folders(
    platform: str, env: Mapping[str, str], *, previews: bool = False
) -> list[UserDataFolder]:
    """Where each brand keeps its profiles by default. `previews` adds Chrome's other channels."""
    brands = _BRANDS + _PREVIEW_CHANNELS * previews
    if platform == "darwin":
        return [
            UserDataFolder(_home(env) / "Library/Application Support" / mac, brand)
            for brand, _, mac, _ in brands
        ]
    if platform == "win32":
        local = Path(env.get("LOCALAPPDATA") or _home(env) / "AppData/Local")
        return [UserDataFolder(local / windows / "User Data", brand) for brand, _, _, windows in brands]
    config = Path(env.get("CHROME_CONFIG_HOME") or env.get("XDG_CONFIG_HOME") or _home(env) / ".config")
    return [UserDataFolder(config / linux, brand) for brand, linux, _, _ in brands]


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or env.get("USERPROFILE") or Path.home())


def executable_for(user_data: UserDataFolder, env: Mapping[str, str]) -> str:
    """The browser that wrote this folder, if it is installed: each brand has its own cookie encryption key."""
    same_brand = (
        each
        for each in executable_candidates(sys.platform, env)
        if user_data.brand and user_data.brand in each.lower()
    )
    found = (shutil.which(each, path=env.get("PATH")) for each in same_brand)
    return next(filter(None, found), None) or find_browser(env)


def executable_candidates(platform: str, env: Mapping[str, str]) -> Iterator[str]:
    """Commands and paths to try, best first."""
    if platform == "darwin":
        for app in _MAC:
            for folder in ("/Applications", f"{env.get('HOME', '')}/Applications"):
                yield f"{folder}/{app}.app/Contents/MacOS/{app}"
    elif platform == "win32":
        for tail in _WINDOWS:
            for root in _windows_roots(env):
                yield f"{root}\\{tail}"
    yield from _COMMANDS
    if platform == "linux":
        yield from _LINUX


def _windows_roots(env: Mapping[str, str]) -> list[str]:
    """Where programs are installed. MCP clients pass on few variables, so each has its usual value as a default."""
    drive = env.get("SYSTEMDRIVE") or "C:"
    return [
        env.get("PROGRAMFILES") or f"{drive}\\Program Files",
        env.get("PROGRAMFILES(X86)") or f"{drive}\\Program Files (x86)",
        env.get("LOCALAPPDATA") or f"{_home(env)}\\AppData\\Local",
    ]


def check_readable(folders: Iterable[Path]) -> None:
    """Call after a search found nothing, since a folder that we may not read looks like an empty one."""
    for folder in folders:
        try:
            os.scandir(folder).close()
        except PermissionError as error:
            hint = "Check its permissions, and that no sandbox hides it."
            if sys.platform == "darwin":
                hint = "Give the app that runs chrome-agent Full Disk Access, in System Settings > Privacy & Security."
            raise Failure("denied", f"The system refused access to {folder}.", hint) from error
        except OSError:
            continue


def find_browser(env: Mapping[str, str] = os.environ, *, headless_for: Path | None = None) -> str:
    """`headless_for` is the user data folder of a headless launch."""
    if configured := env.get("CHROME_AGENT_CHROME"):
        if found := shutil.which(os.path.expanduser(configured), path=env.get("PATH")):
            return found
        raise Failure(
            "browser_unavailable",
            f"CHROME_AGENT_CHROME names {configured}, which is not an executable file.",
            "Set it to the browser's full path, or unset it to search the usual places.",
        )
    usual, testing = (
        executable_candidates(sys.platform, env),
        testing_builds.candidates(sys.platform, env, headless_for),
    )
    # macOS takes a headless copy of an app for the app itself, and gives it the Dock icon's clicks and the user's links.
    for candidate in (
        chain(testing, usual) if sys.platform == "darwin" and headless_for else chain(usual, testing)
    ):
        if found := shutil.which(candidate, path=env.get("PATH")):
            return found
    raise Failure(
        "browser_unavailable",
        "No Chrome, Chromium, Edge or Brave was found.",
        "Install one or run chrome-agent install, or set CHROME_AGENT_CHROME to its executable.",
    )
