"""Finding and ending orphans: browser processes on this state folder's profiles that have no matching record."""

from chrome_agent.browser import processes
from chrome_agent.browser.chrome import Chrome, retire
from chrome_agent.browser.profile import BrowserRecord, Profile
from chrome_agent.errors import Failure
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock


def find_orphans() -> dict[str, list[processes.BrowserProcess]]:
    """Orphans by browser name. Includes a browser that is still starting, since it has no record yet."""
    running: dict[str, list[processes.BrowserProcess]] = {}
    for each in processes.list_browser_processes(home() / "profiles"):
        running.setdefault(each.name, []).append(each)
    return {name: found for name, found in running.items() if not _has_record(name, found)}


async def end_orphans() -> list[str]:
    """End the orphans, and delete the ephemeral profiles that have no browser. Returns the names."""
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
                # A browser that responds is asked to quit, so that its cookies are written.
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


def _has_record(name: str, found: list[processes.BrowserProcess]) -> bool:
    try:
        record: BrowserRecord | None = Profile(name).load()
    except Failure:
        # A newer release wrote the record, or the name is not a valid one: leave the browser alone.
        return True
    # In a sandbox with its own process ids, the recorded pid is not one that we see.
    return record is not None and record.launched and any(each.is_main for each in found)
