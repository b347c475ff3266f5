"""Where state lives. The Rust tool may share the folder, so we avoid its `browsers/` and its files."""

import os
import re
from pathlib import Path

from chrome_agent.errors import Failure

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


def home() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("CHROME_AGENT_HOME") or "~/.chrome-agent")))


def checked_name(kind: str, name: str) -> str:
    """`name`, if it is safe as one path component."""
    if not _NAME.fullmatch(name) or name.endswith("."):
        raise Failure(
            "bad_request",
            f"{name[:80]!r} cannot be a {kind} name.",
            "Use up to 64 letters, digits, '.', '_' or '-', starting with a letter or digit.",
        )
    return name


def private_folder(path: Path) -> Path:
    """Create `path` and any missing parents, each for this user alone."""
    if not path.is_dir():
        if path.parent != path:
            private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path
