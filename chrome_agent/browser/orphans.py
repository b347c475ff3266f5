"""Processes on this state folder's profiles that no record answers for."""

from chrome_agent.browser import processes
from chrome_agent.browser.chrome import Chrome, retire
from chrome_agent.browser.profile import BrowserRecord, Profile
from chrome_agent.errors import Failure
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock


def find_orphans() -> dict[str, list[processes.BrowserProcess]]:
    """By browser name. One that is starting just now has no record yet, and is among them."""
    running: dict[str, list[processes.BrowserProcess]] = {}
    for each in processes.list_browser_processes(home() / "profiles"):
        running.setdefault(each.name, []).append(each)
    return {name: seen for name, seen in running.items() if not _has_record(name, seen)}


async def end_orphans() -> list[str]:
    """End them, and delete the ephemeral profiles that have no browser. Returns the names."""
    ended = []
    for name in sorted({*find_orphans(), *filter(_is_ephemeral, Profile.names())}):
        profile = Profile(name)
        if not profile.folder.exists():
            processes.kill(processes.profile_processes(profile.user_data))
            ended.append(name)
            continue
        lock = Lock(profile.launch_lock)
        if not lock.try_acquire():
            continue
        try:
            running = processes.profile_processes(profile.user_data)
            if name in find_orphans() or not running:
                # Asked to quit if it answers, so that its cookies are written.
                chrome = await Chrome.find(profile) if profile.load() is None else None
                await retire(profile, chrome)
                if chrome:
                    profile.delete_record()
                processes.kill(running)
                ended.append(name)
        finally:
            lock.release()
    return ended


def _is_ephemeral(name: str) -> bool:
    try:
        return Profile(name).lifetime().ephemeral
    except Failure:
        return False


def _has_record(name: str, seen: list[processes.BrowserProcess]) -> bool:
    try:
        record: BrowserRecord | None = Profile(name).load()
    except Failure:
        # A newer release wrote it, or the name is none that we would give.
        return True
    # In a sandbox with its own process ids, the recorded pid is not one that we see.
    return record is not None and record.launched and any(each.is_main for each in seen)
