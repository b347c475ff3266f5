"""Other builds of the browser: a mirror of stand-ins for `install`, and old releases from npm."""

import io
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

from chrome_agent.browser.installations import find_browser
from tests.support.paths import ROOT

VERSION = "150.0.7871.24"
PLATFORMS = ("linux64", "linux-arm64", "mac-x64", "mac-arm64", "win64")
# Releases of @sparticuz/chromium, which ships the headless shell for Linux on x86-64.
OLD_RELEASES = {
    123: "123.0.1",
    126: "126.0.0",
    131: "131.0.1",
    143: "143.0.4",
    147: "147.0.2",
    149: "149.0.0",
}
UNPACK = "process.stdout.write(zlib.brotliDecompressSync(fs.readFileSync(0)))"


def archive(members):
    """A zip of {name: (mode, content)}."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        for name, (mode, content) in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            file.writestr(member, content)
    return data.getvalue()


def serve_builds(site, browser=None, path="/mirror"):
    """Serve builds whose executable runs this machine's browser. Returns the mirror's URL."""
    script = (stat.S_IFREG | 0o755, f'#!/bin/sh\nexec "{browser or find_browser()}" "$@"\n')
    for name in ("STABLE", VERSION.partition(".")[0]):
        site.file(VERSION.encode(), "text/plain", f"{path}/LATEST_RELEASE_{name}")
    for kind in ("chrome", "chrome-headless-shell"):
        for platform in PLATFORMS:
            app = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
            name = app if kind == "chrome" and "mac" in platform else kind
            members = {
                f"{kind}-{platform}/{name}": script,
                f"{kind}-{platform}/Current": (stat.S_IFLNK | 0o777, name),
            }
            site.file(
                archive(members), "application/zip", f"{path}/{VERSION}/{platform}/{kind}-{platform}.zip"
            )
    return site.origin + path


def old_chromium(major):
    """The path of an old headless shell, which is downloaded on first use."""
    if sys.platform != "linux":
        pytest.skip("the old builds are for Linux")
    folder = ROOT / ".cache/chromium" / str(major)
    if not (folder / "chromium").exists():
        folder.mkdir(parents=True, exist_ok=True)
        pack = ["npm", "pack", "--silent", f"@sparticuz/chromium@{OLD_RELEASES[major]}"]
        package = folder / subprocess.check_output(pack, cwd=folder, text=True).strip()
        with tarfile.open(package) as files:
            graphics, browser = (
                subprocess.check_output(
                    ["node", "-e", UNPACK], input=files.extractfile(f"package/bin/{name}.br").read()
                )
                for name in ("swiftshader.tar", "chromium")
            )
        with tarfile.open(fileobj=io.BytesIO(graphics)) as files:
            files.extractall(folder, filter="data")
        package.write_bytes(browser)
        package.chmod(0o755)
        package.rename(folder / "chromium")
    return str(folder / "chromium")
