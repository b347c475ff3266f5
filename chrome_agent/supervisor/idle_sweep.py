"""Closing the pages, and retiring the browsers, that nobody has used for a while.

Run as a script by a browser's keeper: it prints the seconds until it should run again, or nothing.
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

# A command that is running has been idle for less than any limit, 0 included.
_MIN_IDLE_S = 0.05
# How long deleting a profile may take.
_DELETE_TIMEOUT_S = 5.0


class SweepResult(NamedTuple):
    retired: bool = False
    pages: tuple[str, ...] = ()
    # When something may next be due; None once there is no browser of ours.
    due: float | None = None


def last_use(profile: Profile, *, headed: bool = False) -> float:
    moments = [
        profile.last_used_at(),
        *(Lease(profile.page_folder(name)).last_used_at() for name in profile.page_names()),
    ]
    # A person who browses in the window sends no commands, but leaves history.
    for path in profile.user_data.glob("Default/History*") if headed else ():
        with suppress(OSError):
            moments.append(path.stat().st_mtime)
    return max(moment or 0 for moment in moments)


async def sweep(profile: Profile, seconds: float) -> SweepResult:
    """End what has been idle for `seconds`. Nothing of a browser that was only attached to is touched."""
    from chrome_agent.browser import processes

    seconds = max(seconds, _MIN_IDLE_S)
    if not profile.folder.exists():
        return SweepResult()
    async with locked(profile.launch_lock):
        if list(profile.folder.iterdir()) == [profile.launch_lock]:
            # It was deleted while we waited, and taking the lock made the folder again.
            profile.delete()
            return SweepResult()
        stored = profile.load()
        if stored and not stored.launched:
            return SweepResult()
        chrome = await Chrome.find(profile)
        if chrome is None:
            # One that is in use but slow to answer gets the same time as any other.
            due = last_use(profile) + seconds
            if due > time.time() and processes.browser_process(profile.user_data):
                return SweepResult(due=due)
            await retire(profile, None)
            return SweepResult()
        try:
            due = last_use(profile, headed=chrome.record.headed) + seconds
            if due <= time.time():
                await retire(profile, chrome)
                return SweepResult(retired=True)
            # In a window, somebody may be reading any tab.
            return SweepResult(due=due) if chrome.record.headed else await _close_pages(chrome, seconds, due)
        finally:
            chrome.connection.close()


async def _close_pages(chrome: Chrome, seconds: float, due: float) -> SweepResult:
    pages = PageManager(chrome, Secrets())
    closed: list[str] = []
    tabs, names = [tab["targetId"] for tab in await pages.tabs()], pages.names()
    for tab in filter(names.__contains__, tabs):
        lease = Lease(chrome.profile.page_folder(names[tab]))
        used = lease.last_used_at()
        ends = (time.time() if used is None else used) + seconds
        if ends <= time.time():
            with lease.if_free() as free, suppress(CdpError):
                if free and lease.last_used_at() == used:
                    if len(closed) == len(tabs) - 1:
                        await chrome.root.send("Target.createTarget", url="about:blank")
                    # The name stays bound, so that its next command is told and not given a blank page.
                    await chrome.root.send("Target.closeTarget", targetId=tab)
                    closed.append(names[tab])
                    continue
        due = min(due, ends)
    return SweepResult(pages=tuple(sorted(closed)), due=due)


async def _scheduled_sweep(profile: Profile) -> float | None:
    try:
        seconds = profile.idle_minutes() * 60 or float("inf")
    except Failure:
        seconds = IDLE_MINUTES * 60
    due = (await sweep(profile, seconds)).due
    # Pages that fall due close together are closed together.
    return None if due is None else max(due - time.time(), seconds / 30, 0.5)


async def _kill_if_abandoned(profile: Profile, endpoint: str) -> None:
    """The keeper's lock is gone. If the profile went with it, nobody could find this browser again.

    It is not asked to quit, since it would write its profile again.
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
        # The name has a new browser, which must be spared.
        main = processes.browser_process(profile.user_data, await browser_pid(connection))
        processes.kill(processes.process_tree(main) if main else [])


if __name__ == "__main__":
    kept = Profile(Path(sys.argv[1]).name)
    print(
        asyncio.run(_kill_if_abandoned(kept, sys.argv[2]) if sys.argv[2:] else _scheduled_sweep(kept)) or ""
    )
