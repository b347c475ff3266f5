"""Windows' Python under Wine. Wine comes from the system's packages, and the Python from conda-forge."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.support.paths import ROOT

FOLDER = ROOT / ".cache/windows"
# The last version whose monotonic clock is coarse on Windows is 3.12.
PYTHON = "3.11"


def windows_python():
    """The command that runs it, and its environment. Both are set up on first use."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or not (
        shutil.which("wine") and shutil.which("micromamba")
    ):
        pytest.skip("needs wine and micromamba, on Linux for x86-64")
    python = FOLDER / "python"
    if not (python / "ready").exists():
        shutil.rmtree(python, ignore_errors=True)
        subprocess.run(
            [
                "micromamba",
                "create",
                "-qy",
                "-p",
                python,
                "--platform",
                "win-64",
                "-c",
                "conda-forge",
                f"python={PYTHON}",
            ],
            check=True,
        )
        needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        for_windows = ["--platform", "win_amd64", "--python-version", PYTHON, "--only-binary=:all:"]
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "install",
                "-q",
                *for_windows,
                "--target",
                python / "Lib/site-packages",
                *needed,
                "colorama",
            ],
            check=True,
        )
        (python / "ready").touch()
    env = {
        "WINEPREFIX": str(FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        "PYTHONPATH": windows_path(ROOT),
        "WINEPATH": windows_path(python / "Library/bin"),
    }
    return ["wine", str(python / "python.exe")], {**os.environ, **env}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")
