"""Starting processes that outlive their caller."""

import subprocess
import sys
from collections.abc import Mapping
from typing import Any

_SECRET_PREFIXES = ("CHROME_AGENT_SECRET_", "CHROME_AGENT_CONNECT", "BW_")
# JobObjectBasicLimitInformation, and its flag JOB_OBJECT_LIMIT_BREAKAWAY_OK.
_JOB_LIMITS, _BREAKAWAY_OK = 2, 0x800


def detached_options() -> dict[str, Any]:
    """Popen options for a child that survives Ctrl+C and the exit of this process."""
    if sys.platform == "win32":
        # A hidden console and not none: without one, each console program that the child runs opens a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # An MCP client may end its server's whole job. Asking to leave a job that forbids it fails the launch.
        return {
            "creationflags": flags
            | (subprocess.CREATE_BREAKAWAY_FROM_JOB if _job_limits() & _BREAKAWAY_OK else 0)
        }
    return {"start_new_session": True}


def _job_limits() -> int:
    """The limit flags of the Windows job that this process is in, or 0."""
    if sys.platform != "win32":
        return 0
    import ctypes

    # Two 64-bit times come before the flags.
    limits = (ctypes.c_uint32 * (16 if sys.maxsize > 1 << 32 else 12))()
    ctypes.windll.kernel32.QueryInformationJobObject(None, _JOB_LIMITS, limits, ctypes.sizeof(limits), None)
    return int(limits[4])


def env_without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in env.items() if not key.startswith(_SECRET_PREFIXES)}
