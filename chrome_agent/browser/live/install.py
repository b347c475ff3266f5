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

from chrome_agent.browser.installations import usual_user_data
from chrome_agent.browser.live.host import folder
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
    """Chrome derives it from the manifest's public key, so it is the same wherever the folder is."""
    key = base64.b64decode(orjson.loads((EXTENSION / "manifest.json").read_bytes())["key"])
    return "".join(chr(ord("a") + int(digit, 16)) for digit in hashlib.sha256(key).hexdigest()[:32])


def usual_folders(platform: str, env: Mapping[str, str]) -> list[Path]:
    """A snap or Flatpak is not among them, since it cannot start a host outside its sandbox."""
    return [each.folder for each in usual_user_data(platform, env, previews=True)]


def install(user_data: Path | None) -> list[Path]:
    """Register with one user data folder, or with each browser that the user has. Returns the manifests."""
    usual = usual_folders(sys.platform, os.environ)
    folders = [user_data] if user_data else [each for each in usual if each.is_dir()]
    if not folders:
        raise Failure(
            "not_found",
            f"No Chrome, Chromium, Edge or Brave has a profile under {usual[0].parent}.",
            "Start the browser once, or give --user-data-dir: the parent of Profile Path in chrome://version.",
        )
    _remember([*_remembered(), *folders])
    files.write_private(_launcher(), _script())
    _launcher().chmod(0o700)
    manifest = {
        "name": HOST,
        "description": "Connects chrome-agent to its extension",
        "path": str(_launcher()),
        "type": "stdio",
        "allowed_origins": [f"chrome-extension://{extension_id()}/"],
    }
    for each in folders:
        files.write_private(_manifest(each), orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n")
    return [_manifest(each) for each in folders]


def uninstall(user_data: Path | None) -> list[Path]:
    """Returns the manifests that were removed."""
    removed = registered(user_data)
    for manifest in removed:
        manifest.unlink()
    if registered(None):
        _remember([each for each in _remembered() if each != user_data])
    else:
        _launcher().unlink(missing_ok=True)
        _list().unlink(missing_ok=True)
    return removed


def registered(user_data: Path | None) -> list[Path]:
    """The manifests that name our launcher. One for another state folder is not ours."""
    folders = [user_data] if user_data else [*_remembered(), *usual_folders(sys.platform, os.environ)]
    return [path for path in map(_manifest, dict.fromkeys(folders)) if _names_our_launcher(path)]


def launcher_is_current() -> bool:
    """False once the Python that installed it has been swapped for another."""
    return os.access(_launcher(), os.X_OK) and _launcher().read_bytes() == _script()


def _script() -> bytes:
    # Chrome passes neither our PATH nor our variables. -P keeps its working folder off the import path.
    state, python = shlex.quote(str(home())), shlex.quote(sys.executable)
    return os.fsencode(f"#!/bin/sh\nCHROME_AGENT_HOME={state} exec {python} -P -m {__package__}.host\n")


def _names_our_launcher(manifest: Path) -> bool:
    try:
        return bool(orjson.loads(manifest.read_bytes())["path"] == str(_launcher()))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _manifest(user_data: Path) -> Path:
    return user_data / "NativeMessagingHosts" / f"{HOST}.json"


def _launcher() -> Path:
    return folder() / "host"


def _list() -> Path:
    return folder() / "installs.json"


def _remembered() -> list[Path]:
    return [Path(each) for each in (files.load(_list(), Installs, VERSION) or Installs()).user_data_dirs]


def _remember(folders: list[Path]) -> None:
    files.save(_list(), Installs(user_data_dirs=list(dict.fromkeys(map(str, folders)))))
