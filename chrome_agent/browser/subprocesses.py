"""Starting processes that outlive their caller."""

import subprocess
import sys
from collections.abc import Mapping
from typing import Any


def detached_options() -> dict[str, Any]:
    """Popen options for a child that survives Ctrl+C and the exit of this process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def env_without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in env.items() if not key.startswith(("CHROME_AGENT_SECRET_", "BW_"))}
