"""Finding an installed Chrome, Chromium, Edge or Brave."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping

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


def candidates(platform: str, env: Mapping[str, str]) -> Iterator[str]:
    """Commands and paths to try, best first."""
    if platform == "darwin":
        for app in _MAC:
            for folder in ("/Applications", f"{env.get('HOME', '')}/Applications"):
                yield f"{folder}/{app}.app/Contents/MacOS/{app}"
    elif platform == "win32":
        for tail in _WINDOWS:
            for root in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
                if root in env:
                    yield f"{env[root]}\\{tail}"
    yield from _COMMANDS
    if platform == "linux":
        yield from _LINUX


def find_browser(env: Mapping[str, str] = os.environ) -> str:
    if named := env.get("CHROME_AGENT_CHROME"):
        if found := shutil.which(os.path.expanduser(named), path=env.get("PATH")):
            return found
        raise Failure(
            "browser_unavailable",
            f"CHROME_AGENT_CHROME names {named}, which is not an executable file.",
            "Set it to the browser's full path, or unset it to search the usual places.",
        )
    for candidate in candidates(sys.platform, env):
        if found := shutil.which(candidate, path=env.get("PATH")):
            return found
    raise Failure(
        "browser_unavailable",
        "No Chrome, Chromium, Edge or Brave was found.",
        "Install one, or set CHROME_AGENT_CHROME to its executable.",
    )
