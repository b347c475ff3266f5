"""The cache of what the corpus installs. Several checkouts may share it at once."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("ACCURACY_CACHE") or Path(__file__).parents[2] / ".cache/accuracy").resolve()


def digest(*parts: str | Path) -> str:
    """Stands for these texts and the files in these folders."""
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            found.update(part.encode())
            continue
        for file in sorted(part.rglob("*")):
            if file.is_file() and file.suffix != ".pyc":
                found.update(file.name.encode() + file.read_bytes())
    return found.hexdigest()[:12]


def cached(name: str, version: str, make: Callable[[Path], None]) -> Path:
    """A folder of the cache, on which `make` has been run for this version."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    stamp = folder / ".installed"
    with FileLock(CACHE / f"{name}.lock"):
        if not stamp.exists() or stamp.read_text() != version:
            print(f"Making {folder}.", file=sys.stderr)
            make(folder)
            stamp.write_text(version)
    return folder


def python_packages(name: str, *requirements: str) -> Path:
    """The interpreter of a venv that has them."""

    def make(folder: Path) -> None:
        python = folder / "bin/python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([python, *pip, *requirements], check=True)

    return cached(name, " ".join(requirements), make) / "bin/python"


def npm_packages(name: str, dependencies: dict[str, str]) -> Path:
    """A node_modules that has them."""
    manifest = json.dumps({"private": True, "dependencies": dependencies}, sort_keys=True)

    def make(folder: Path) -> None:
        (folder / "package.json").write_text(manifest)
        flags = "--no-package-lock --no-audit --no-fund --ignore-scripts --legacy-peer-deps --loglevel=error"
        npm = shutil.which("npm") or "npm"
        subprocess.run([npm, "install", *flags.split()], cwd=folder, check=True, stdout=sys.stderr)

    return cached(name, manifest, make) / "node_modules"
