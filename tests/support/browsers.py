"""The browsers that the product launched, and ones that stand for the user's own."""

import json
import subprocess
from contextlib import contextmanager

import psutil

from chrome_agent.browser import crash_cleanup, processes
from chrome_agent.browser.installations import find_browser
from chrome_agent.browser.launch import advertised_endpoint, is_root
from tests.support.agent import eventually

# For a CLI verb with no resident engine.
ALONE = {"CHROME_AGENT_RESIDENT": "0"}


def record(home, name="default"):
    return json.loads((home.path / "profiles" / name / "browser.json").read_text())


def browser(home, name="default"):
    return psutil.Process(record(home, name)["pid"])


@contextmanager
def users_chrome(folder, *flags):
    """A Chrome with none of our tuning and no network but loopback. Gives its process and endpoint."""
    process = psutil.Popen(
        [
            find_browser(),
            f"--user-data-dir={folder}",
            "--headless",
            "--remote-debugging-port=0",
            "--no-first-run",
            "--password-store=basic",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
            *["--no-sandbox"] * is_root(),
            *flags,
            "about:blank",
        ],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process, eventually(lambda: advertised_endpoint(folder), 60)
    finally:
        family = processes.process_tree(process)
        processes.kill(family)
        eventually(lambda: not any(map(processes.is_alive, family)))
        process.wait()
        crash_cleanup.remove_stale_files(folder)
