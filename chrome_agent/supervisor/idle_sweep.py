"""Closing the pages, and retiring the browsers, that nobody has used for a while.

Run as a script by a browser's idle watchdog: it prints the seconds until it should run again, or nothing.
"""

import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chrome_agent.browser import watchdog_process
from chrome_agent.browser.attach import try_connect
from chrome_agent.browser.chrome import Chrome, browser_pid, retire
from chrome_agent.browser.launch import advertised_endpoint
from chrome_agent.browser.profile import IDLE_MINUTES, Profile
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.lease import Lease
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store.locks import locked

# A floor for the idle limit, so that a page with a running command never counts as idle, even for a limit of 0.
_MIN_IDLE_S = 0.05
# How long deleting a profile may take.
_DELETE_TIMEOUT_S = 5.0


class SweepResult(NamedTuple):
    retired: bool = False
    pages: tuple[str, ...] = ()
    # The earliest time at which a page or the browser may expire; None if no launched browser is left.
    due: float | None = None


def last_use(profile: Profile, *, headed: bool = False) -> float:
    times = [
        profile.last_used_at(),
        *(Lease(profile.page_folder(name)).last_used_at() for name in profile.page_names()),
    ]
    # A person who browses in the window sends no commands, but leaves history.
    for path in profile.user_data.glob("Default/History*") if headed else ():
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(used_at or 0 for used_at in times)


async def sweep(profile: Profile, idle_s: float) -> SweepResult:
    """End what has been idle for `idle_s`. A browser that was only attached to is left alone."""
    from chrome_agent.browser import processes

    idle_s = max(idle_s, _MIN_IDLE_S)
    if not profile.folder.exists():
        return SweepResult()
    async with locked(profile.launch_lock):
        if list(profile.folder.iterdir()) == [profile.launch_lock]:
            # The profile was deleted while we waited, and taking the lock recreated its folder.
            profile.delete()
            return SweepResult()
        record = profile.load()
        if record and not record.launched:
            return SweepResult()
        chrome = await Chrome.find(profile)
        if chrome is None:
            # The browser may be in use but slow to respond, so it still gets the full idle time.
            due = last_use(profile) + idle_s
            if due > time.time() and processes.browser_process(profile.user_data):
                return SweepResult(due=due)
            await retire(profile, None)
            return SweepResult()
        try:
            due = last_use(profile, headed=chrome.record.headed) + idle_s
            if due <= time.time():
                await retire(profile, chrome)
                return SweepResult(retired=True)
            # In a window, somebody may be reading any tab.
            return SweepResult(due=due) if chrome.record.headed else await _close_pages(chrome, idle_s, due)
        finally:
            chrome.connection.close()


async def _close_pages(chrome: Chrome, idle_s: float, due: float) -> SweepResult:
    pages = PageManager(chrome, Secrets())
    closed: list[str] = []
    tabs, names = [tab["targetId"] for tab in await pages.tabs()], pages.names_by_target()
    for tab in filter(names.__contains__, tabs):
        lease = Lease(chrome.profile.page_folder(names[tab]))
        last_used = lease.last_used_at()
        expires = (time.time() if last_used is None else last_used) + idle_s
        if expires <= time.time():
            with lease.hold_if_free() as free, suppress(CdpError):
                if free and lease.last_used_at() == last_used:
                    if len(closed) == len(tabs) - 1:
                        await chrome.root.send("Target.createTarget", url="about:blank")
                    # The name stays bound, so its next command reports the closure instead of using a blank page.
                    await chrome.root.send("Target.closeTarget", targetId=tab)
                    closed.append(names[tab])
                    continue
        due = min(due, expires)
    return SweepResult(pages=tuple(sorted(closed)), due=due)


async def _scheduled_sweep(profile: Profile) -> float | None:
    try:
        idle_s = profile.idle_minutes() * 60 or float("inf")
    except Failure:
        idle_s = IDLE_MINUTES * 60
    due = (await sweep(profile, idle_s)).due
    # A minimum delay, so that pages which expire at about the same time are closed in one sweep.
    return None if due is None else max(due - time.time(), idle_s / 30, 0.5)


async def _kill_if_abandoned(profile: Profile, endpoint: str) -> None:
    """Run when the watchdog's lock file is gone. Kills a browser whose profile was deleted: nobody could find it.

    The browser is not asked to quit, since it would then write its profile again.
    """
    from chrome_agent.browser import processes

    deadline = time.monotonic() + _DELETE_TIMEOUT_S
    while advertised_endpoint(profile.user_data) == endpoint:
        if time.monotonic() > deadline:
            async with locked(profile.launch_lock):
                watchdog_process.ensure_running(str(profile.folder))
            return
        await asyncio.sleep(0.1)
    if not profile.launch_lock.exists():
        processes.kill(processes.profile_processes(profile.user_data))
    elif connection := await try_connect(endpoint):
        # A new browser now has this name, so kill only the one at the old endpoint.
        main = processes.browser_process(profile.user_data, await browser_pid(connection))
        processes.kill(processes.process_tree(main) if main else [])


if __name__ == "__main__":
    watched = Profile(Path(sys.argv[1]).name)
    print(
        asyncio.run(_kill_if_abandoned(watched, sys.argv[2]) if sys.argv[2:] else _scheduled_sweep(watched))
        or ""
    )
