"""Downloading and unpacking a build of Chrome for Testing."""

import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import IO, NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from tqdm import tqdm

from chrome_agent.browser import testing_builds
from chrome_agent.browser.testing_builds import Kind
from chrome_agent.browser.versions import OLDEST_SUPPORTED
from chrome_agent.errors import Failure
from chrome_agent.store.activity import bare_url
from chrome_agent.store.home import private_folder

_VERSIONS_URL = "https://googlechromelabs.github.io/chrome-for-testing"
_ARCHIVES_URL = "https://storage.googleapis.com/chrome-for-testing-public"
_FULL_VERSION = re.compile(r"\d{1,4}(\.\d{1,6}){3}", re.ASCII)
_PLATFORMS = {
    ("linux", "x86_64"): "linux64",
    ("linux", "aarch64"): "linux-arm64",
    ("darwin", "x86_64"): "mac-x64",
    ("darwin", "arm64"): "mac-arm64",
    ("win32", "amd64"): "win64",
    ("win32", "arm64"): "win64",
    ("win32", "x86"): "win32",
}
_TIMEOUT_S = 60


class InstalledBuild(NamedTuple):
    version: str
    executable: Path
    downloaded: bool


def install(kind: Kind, build: str, mirror: str | None) -> InstalledBuild:
    """`build` is a channel, a major version or a full one. The build appears whole or not at all."""
    if mirror and not re.fullmatch(r"https?://[^\s@?#]+", mirror):
        raise Failure(
            "bad_request", "The mirror is not a plain http or https URL.", "Give one with no user or query."
        )
    target = _PLATFORMS.get((sys.platform, platform.machine().lower()))
    if target is None:
        raise Failure(
            "unsupported",
            f"Chrome for Testing has no build for {sys.platform} on {platform.machine()}.",
            "Install Chromium from the system's packages.",
        )
    mirror = mirror and mirror.rstrip("/")
    version = _resolve_version(build.strip(), mirror or _VERSIONS_URL)
    folder = private_folder(testing_builds.builds_folder() / kind) / version
    if executable := testing_builds.executable_in(folder, kind, sys.platform):
        return InstalledBuild(version, executable, downloaded=False)
    url = f"{mirror or _ARCHIVES_URL}/{version}/{target}/{kind}-{target}.zip"
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch,
        tempfile.TemporaryFile(dir=scratch) as archive,
    ):
        _download(url, archive, progress=True)
        unpacked = Path(scratch, version)
        try:
            _unpack(archive, unpacked)
            if not (executable := testing_builds.executable_in(unpacked, kind, sys.platform)):
                raise ValueError("it holds no browser")
        except (zipfile.BadZipFile, zlib.error, ValueError) as error:
            raise Failure(
                "io", f"{url} is not a whole build: {error}.", "Try again, or check the mirror."
            ) from error
        shutil.rmtree(folder, ignore_errors=True)
        unpacked.rename(folder)
    executable = folder / executable.relative_to(unpacked)
    if sys.platform == "win32" and (setup := executable.with_name("setup.exe")).exists():
        # This lets the browser's sandboxed processes read its folder.
        subprocess.run([setup, f"--configure-browser-in-directory={executable.parent}"], check=False)
    return InstalledBuild(version, executable, downloaded=True)


def _resolve_version(build: str, base_url: str) -> str:
    version = build
    if re.fullmatch(r"stable|beta|dev|canary|\d{1,4}", build, re.I | re.ASCII):
        url = f"{base_url}/LATEST_RELEASE_{build.upper()}"
        with tempfile.TemporaryFile() as file:
            _download(url, file, progress=False)
            file.seek(0)
            version = file.read(100).decode(errors="replace").strip()
        if not _FULL_VERSION.fullmatch(version):
            raise Failure(
                "io", f"{url} does not hold a version.", "Give a full version, such as 150.0.7871.24."
            )
    elif not _FULL_VERSION.fullmatch(build):
        raise Failure(
            "bad_request", f"{build[:40]!r} names no build.", "Give stable, beta, dev, canary or a version."
        )
    if int(version.partition(".")[0]) < OLDEST_SUPPORTED:
        raise Failure("unsupported", f"Chrome {version} is too old.", f"Install {OLDEST_SUPPORTED} or later.")
    return version


def _download(url: str, file: IO[bytes], *, progress: bool) -> None:
    try:
        with (
            urlopen(url, timeout=_TIMEOUT_S) as response,
            # With `disable` None, the bar is shown only on a terminal.
            tqdm.wrapattr(
                response, "read", total=response.length, disable=None if progress else True
            ) as source,
        ):
            shutil.copyfileobj(source, file)
    except HTTPError as error:
        raise Failure(
            "not_found" if error.code == 404 else "io",
            f"{bare_url(url)} answered {error.code}.",
            "Check the version, or give a full one if the mirror lists none.",
        ) from error
    except (OSError, HTTPException, ValueError) as error:
        raise Failure(
            "io",
            f"Could not download {bare_url(url)}: {getattr(error, 'reason', error)}.",
            "Check the network and the disk's room, or give --mirror URL.",
        ) from error


def _unpack(archive: IO[bytes], folder: Path) -> None:
    """zipfile keeps neither modes nor links, and a macOS bundle needs both."""
    links = {}
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            path, mode = Path(opened.extract(member, folder)), member.external_attr >> 16
            if stat.S_ISLNK(mode):
                links[path] = path.read_text(encoding="utf-8")
            elif mode & 0o100:
                path.chmod(0o755)
    # Links come last, so that nothing is written through one.
    for path, destination in links.items():
        path.unlink()
        path.symlink_to(destination)
    if not all(Path(os.path.realpath(path)).is_relative_to(folder.resolve()) for path in links):
        raise ValueError("a link in it leads outside it")
