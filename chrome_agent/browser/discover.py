"""--connect auto: finding a browser of the user's that can be debugged."""

import os
import re
import socket
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from chrome_agent.browser.attach import HOW_TO_START, fetch_ws_endpoint
from chrome_agent.browser.installations import check_readable, user_data_folders
from chrome_agent.browser.launch import advertised_endpoint
from chrome_agent.browser.processes import SCAN_ERRORS, tcp_connections
from chrome_agent.errors import Failure

# Tried directly, since the port may be forwarded from a container or another machine, with no local process.
DEFAULT_ADDRESS = "http://127.0.0.1:9222"


def discover(env: Mapping[str, str], last_endpoint: str | None) -> str:
    """Find an endpoint. The one that this browser name was last attached to is preferred while it is running."""
    folders = [each.folder for each in user_data_folders(sys.platform, env)]
    folder_only = bool(env.get("CHROME_AGENT_USER_DATA"))
    processes = () if folder_only else psutil.process_iter()
    if found := choose_endpoint(folders, processes, None if folder_only else DEFAULT_ADDRESS, last_endpoint):
        return found
    check_readable(folders)
    where = f"on {folders[0]}" if folder_only else "for this user"
    raise Failure(
        "browser_unavailable",
        f"No browser with debugging switched on is running {where}.",
        f"{HOW_TO_START} Or, from Chrome 144, switch it on at chrome://inspect/#remote-debugging.",
    )


def choose_endpoint(
    folders: list[Path],
    processes: Iterable[psutil.Process],
    default_address: str | None,
    last_endpoint: str | None,
) -> str | None:
    from_folders = [found for folder in folders if (found := _endpoint_of_folder(folder))]
    from_processes = [found for process in processes if (found := _endpoint_of_process(process))]
    if last_endpoint in from_folders + from_processes:
        return last_endpoint
    if from_folders:
        return from_folders[0]
    if default_address and (found := _endpoint_at(default_address)):
        return found
    if len(set(from_processes)) > 1:
        ports = sorted({str(urlsplit(each).port) for each in from_processes})
        raise Failure(
            "ambiguous",
            f"{len(ports)} browsers can be debugged, on ports {', '.join(ports)}.",
            f"Name one, such as --connect {ports[0]}.",
        )
    return next(iter(from_processes), None)


def _endpoint_at(address: str) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return fetch_ws_endpoint(address)
    return None


def _endpoint_of_folder(folder: Path) -> str | None:
    """The endpoint in DevToolsActivePort, checked because that file outlives a crash.

    An open port is enough: debugging that was switched on in the browser has no HTTP interface.
    """
    endpoint = advertised_endpoint(folder)
    if endpoint is None:
        return None
    port = urlsplit(endpoint).port
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        reported = _endpoint_at(f"http://127.0.0.1:{port}")
        return endpoint if reported in (None, endpoint) else None
    return None


def _endpoint_of_process(process: psutil.Process) -> str | None:
    with suppress(*SCAN_ERRORS):
        # Chrome rewrites its title on Linux, which joins the arguments into one.
        line = " ".join(process.cmdline())
        flag = re.search(r" --remote-debugging-port[= ](\d+)", line)
        if not flag or " --type=" in line or process.username() != psutil.Process().username():
            return None
        # Skip browsers that chrome-agent launched: they have names, and belong to whoever is using them.
        if re.search(
            rf"--user-data-dir=.*?profiles{re.escape(os.sep)}[^ /\\]+{re.escape(os.sep)}chrome ", line
        ):
            return None
        # Only ports that this process listens on: a wrapper has the same flags, and another program may own the port.
        ports = {each.laddr.port for each in tcp_connections(process) if each.status == psutil.CONN_LISTEN}
        for port in sorted(ports & {int(flag[1])} if int(flag[1]) else ports):
            if found := _endpoint_at(f"http://127.0.0.1:{port}"):
                return found
    return None
