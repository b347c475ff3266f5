"""Registering the native host with Chrome."""

import base64
import hashlib
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec
import orjson

from chrome_agent.browser.installations import default_user_data_folders
from chrome_agent.browser.live.host import live_folder
from chrome_agent.errors import Failure
from chrome_agent.store import files
from chrome_agent.store.home import home

VERSION = 1
# The extension's link.js has the same name.
HOST = "io.github.chrome_agent.live"
EXTENSION = Path(__file__).parent / "extension"


class Installs(msgspec.Struct, kw_only=True):
    version: int = VERSION
    user_data_dirs: list[str] = []


def extension_id() -> str:
    """Chrome derives the id from the manifest's public key, so it is the same wherever the folder is."""
    key = base64.b64decode(orjson.loads((EXTENSION / "manifest.json").read_bytes())["key"])
    return "".join(chr(ord("a") + int(digit, 16)) for digit in hashlib.sha256(key).hexdigest()[:32])


def default_folders(platform: str, env: Mapping[str, str]) -> list[Path]:
    """The default user data folders, except those of a snap or Flatpak, which cannot start a host."""
    return [each.folder for each in default_user_data_folders(platform, env, previews=True)]


def with_shared_host_folders(platform: str, folders: list[Path]) -> list[Path]:
    """On macOS, Brave looks for native hosts in Chrome's folder, even where there is no Chrome."""
    brave = [each for each in folders if platform == "darwin" and each.parent.name == "BraveSoftware"]
    return list(dict.fromkeys([*folders, *(each.parent.parent / "Google/Chrome" for each in brave)]))


def install(user_data: Path | None) -> list[Path]:
    """Register with one user data folder, or with each browser that the user has. Returns the manifests."""
    defaults = default_folders(sys.platform, os.environ)
    folders = [user_data] if user_data else [each for each in defaults if each.is_dir()]
    if not user_data:
        folders = with_shared_host_folders(sys.platform, folders)
    if not folders:
        raise Failure(
            "not_found",
            f"No Chrome, Chromium, Edge or Brave has a profile under {defaults[0].parent}.",
            "Start the browser once, or give --user-data-dir: the parent of Profile Path in chrome://version.",
        )
    _save_installs([*_load_installs(), *folders])
    files.write_private(_launcher_path(), _launcher_script())
    _launcher_path().chmod(0o700)
    manifest = {
        "name": HOST,
        "description": "Connects chrome-agent to its extension",
        "path": str(_launcher_path()),
        "type": "stdio",
        "allowed_origins": [f"chrome-extension://{extension_id()}/"],
    }
    for each in folders:
        files.write_private(_manifest_path(each), orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n")
    return [_manifest_path(each) for each in folders]


def uninstall(user_data: Path | None) -> list[Path]:
    """Returns the manifests that were removed."""
    removed = registered_manifests(user_data)
    for manifest in removed:
        manifest.unlink()
    if registered_manifests(None):
        _save_installs([each for each in _load_installs() if each != user_data])
    else:
        _launcher_path().unlink(missing_ok=True)
        _installs_path().unlink(missing_ok=True)
    return removed


def registered_manifests(user_data: Path | None) -> list[Path]:
    """The manifests that point to this state folder's launcher."""
    folders = [user_data] if user_data else [*_load_installs(), *default_folders(sys.platform, os.environ)]
    return [path for path in map(_manifest_path, dict.fromkeys(folders)) if _points_to_launcher(path)]


def launcher_is_current() -> bool:
    """False once the Python that installed the launcher has been swapped for another."""
    return os.access(_launcher_path(), os.X_OK) and _launcher_path().read_bytes() == _launcher_script()


def _launcher_script() -> bytes:
    # Chrome passes neither our PATH nor our variables. -P keeps its working folder off the import path.
    state, python = shlex.quote(str(home())), shlex.quote(sys.executable)
    return os.fsencode(f"#!/bin/sh\nCHROME_AGENT_HOME={state} exec {python} -P -m {__package__}.host\n")


def _points_to_launcher(manifest: Path) -> bool:
    try:
        return bool(orjson.loads(manifest.read_bytes())["path"] == str(_launcher_path()))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _manifest_path(user_data: Path) -> Path:
    return user_data / "NativeMessagingHosts" / f"{HOST}.json"


def _launcher_path() -> Path:
    return live_folder() / "host"


def _installs_path() -> Path:
    return live_folder() / "installs.json"


def _load_installs() -> list[Path]:
    return [
        Path(each) for each in (files.load(_installs_path(), Installs, VERSION) or Installs()).user_data_dirs
    ]


def _save_installs(folders: list[Path]) -> None:
    files.save(_installs_path(), Installs(user_data_dirs=list(dict.fromkeys(map(str, folders)))))
