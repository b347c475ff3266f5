"""Telling our browser's processes from everyone else's, and ending them."""

from contextlib import suppress
from pathlib import Path

import psutil


def browser_process(user_data: Path, pid: int | None = None) -> psutil.Process | None:
    """The main process of the browser on this profile. A pid is only a place to look first."""
    flag = f"--user-data-dir={user_data}"
    for candidate in [pid] if pid else psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(candidate)
            # Chrome rewrites its title on Linux, which joins the arguments into one.
            line = " ".join(process.cmdline()) + " "
            if f" {flag} " in line and " --type=" not in line and "--remote-debugging-port" in line:
                return process
    return None


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill(processes: list[psutil.Process]) -> None:
    """psutil checks each one's start time first, so a reused pid is safe."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
