import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import ROOT

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def run_scripts():
    """Runs each script in a context of its own in Node, and gives what each passed to `out`, or threw."""

    def run(scripts):
        done = subprocess.run(
            ["node", HERE / "run-scripts.js"], input=json.dumps(scripts), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def producers():
    """A folder in which the npm packages of producers/package.json are installed."""
    from filelock import FileLock

    folder, manifest = ROOT / ".cache" / "producers", HERE / "producers" / "package.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        stamp = folder / "installed.json"
        if not stamp.exists() or stamp.read_bytes() != manifest.read_bytes():
            shutil.copy(manifest, folder)
            subprocess.run(
                ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"], cwd=folder, check=True
            )
            shutil.copy(manifest, stamp)
    return folder


@pytest.fixture(scope="session")
def grpc_tools():
    """Installs grpcio, protoc and h2, which only the slow tier needs."""
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "grpcio-tools", "h2"], check=True)
