"""Finding, measuring and killing the processes of the browsers that we launched."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

# On macOS, psutil raises the last two for some processes that it may not look at.
SCAN_ERRORS = (psutil.Error, SystemError, PermissionError)


class BrowserProcess(NamedTuple):
    """A process of a browser whose profile is in our folder."""

    name: str
    process: psutil.Process
    is_main: bool


def list_browser_processes(profiles: Path, pid: int | None = None) -> list[BrowserProcess]:
    """This user's processes that run on a profile under `profiles`; given `pid`, that one if it does."""
    separator = re.escape(os.sep)
    flag = re.compile(rf" --user-data-dir={re.escape(str(profiles))}{separator}([\w.@+-]+){separator}chrome ")
    found = []
    for candidate in [pid] if pid else psutil.pids():
        with suppress(*SCAN_ERRORS):
            process = psutil.Process(candidate)
            arguments = process.cmdline()
            # Chrome rewrites its title on Linux, which joins the arguments into one.
            line = " ".join(arguments) + " "
            if (match := flag.search(line)) and _is_browser(process, line):
                found.append(BrowserProcess(match[1], process, " --type=" not in line))
    return found


def _is_browser(process: psutil.Process, line: str) -> bool:
    """A grep or a shell may have the profile's flag among its arguments too."""
    if sys.platform != "win32" and process.uids().real != os.getuid():
        return False
    return " --type=" in line or " --remote-debugging-port=" in line or " --remote-debugging-pipe " in line


def browser_process(user_data: Path, pid: int | None = None) -> psutil.Process | None:
    """The main process of the browser on this profile. Given `pid`, only that process is checked."""
    found = list_browser_processes(user_data.parent.parent, pid)
    return next((each.process for each in found if each.is_main and each.name == user_data.parent.name), None)


def profile_processes(user_data: Path) -> list[psutil.Process]:
    """Every process on this profile, including child processes that outlived the main one."""
    found: set[psutil.Process] = set()
    for each in list_browser_processes(user_data.parent.parent):
        if each.name == user_data.parent.name:
            found.update(process_tree(each.process) if each.is_main else [each.process])
    return list(found)


def memory_bytes(processes: list[psutil.Process]) -> int:
    """Shared memory is counted once where the system can tell."""
    total = 0
    for process in processes:
        with suppress(*SCAN_ERRORS):
            try:
                full = process.memory_full_info()
                total += getattr(full, "pss", full.uss)
            except psutil.AccessDenied:
                total += process.memory_info().rss
    return total


def process_tree(process: psutil.Process) -> list[psutil.Process]:
    with suppress(*SCAN_ERRORS):
        return [process, *process.children(recursive=True)]
    return []


def is_alive(process: psutil.Process) -> bool:
    with suppress(*SCAN_ERRORS):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_suspended(pid: int) -> bool:
    """Whether the process was stopped by Ctrl+Z or SIGSTOP."""
    with suppress(*SCAN_ERRORS):
        return bool(psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    return False


def suspended_clients(port: int) -> list[int]:
    """The pids of suspended processes that are connected to this port of this machine."""
    found = []
    for pid in filter(is_suspended, psutil.pids()):
        with suppress(*SCAN_ERRORS):
            if any(
                each.raddr in (("127.0.0.1", port), ("::1", port))
                for each in tcp_connections(psutil.Process(pid))
            ):
                found.append(pid)
    return found


def tcp_connections(process: psutil.Process) -> list[Any]:
    # psutil renamed this in version 6.
    return list(
        (process.net_connections if hasattr(process, "net_connections") else process.connections)("tcp")
    )


def kill(processes: list[psutil.Process]) -> None:
    """psutil checks each process's start time first, so a reused pid is safe."""
    for process in processes:
        with suppress(*SCAN_ERRORS):
            process.kill()
