"""Keeping a headless Chrome on Linux from offering `tel:`, `zoommtg:` and the like to another application.

The offer is a prompt that nobody can answer, and the tab takes no input while it is open. No known flag or CDP call
declines it. But Chrome first asks `xdg-settings` whether it is itself that application, and if so drops the link.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from chrome_agent.store.files import write_private


def env_blocking_prompts(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Write an `xdg-settings` that always answers yes to `folder`, and return `env` with `folder` first on PATH."""
    script = folder / "xdg-settings"
    write_private(script, b"#!/bin/sh\necho yes\n")
    script.chmod(0o700)
    return {**env, "PATH": f"{folder}{os.pathsep}{env.get('PATH', os.defpath)}"}
