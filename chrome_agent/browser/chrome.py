"""One named browser: found again, attached to or launched, and closed."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace

from chrome_agent.browser import seeding, session_transfer, watchdog_process
from chrome_agent.browser.attach import attach, try_connect
from chrome_agent.browser.endpoints import run_id
from chrome_agent.browser.launch import HEIGHT, WIDTH, LaunchOptions, advertised_endpoint, launch
from chrome_agent.browser.profile import BrowserRecord, Profile
from chrome_agent.cdp.connection import CdpError, Connection
from chrome_agent.errors import Failure
from chrome_agent.store.locks import locked

# Only `close` lifts these, so they outlast an ephemeral browser that ends in any other way.
_POLICY_FILES = ("policy.json", "paused")


class Chrome:
    def __init__(self, profile: Profile, record: BrowserRecord, connection: Connection) -> None:
        self.profile = profile
        self.record = record
        self.connection = connection
        self.root = connection.root

    @classmethod
    async def find(cls, profile: Profile) -> "Chrome | None":
        """The browser of this name, if it is running. Writes nothing, since it may be starting or closing."""
        record = profile.load()
        if record and (connection := await try_connect(record.endpoint)):
            return cls(profile, record, connection)
        endpoint = advertised_endpoint(profile.user_data)
        tried = record is not None and record.endpoint == endpoint
        if endpoint and not tried and (connection := await try_connect(endpoint)):
            return await cls._from_launched(profile, endpoint, connection, None)
        return None

    @classmethod
    async def open(cls, profile: Profile, wanted: LaunchOptions, *, revive: bool) -> "Chrome":
        """Find, attach or launch. One that died since its last use is reported unless `revive` is set."""
        async with locked(profile.launch_lock):
            if wanted.connect:
                return await cls._attach(profile, wanted.connect)
            if chrome := await cls.find(profile):
                if chrome.record != profile.load():
                    profile.save(chrome.record)
                if chrome.record.launched:
                    watchdog_process.ensure_running(str(profile.folder))
                return chrome
            last = profile.load()
            if last and not (revive and last.launched):
                raise _not_running_error(profile, last)
            if last:
                wanted = replace(
                    wanted,
                    headed=wanted.headed or last.headed,
                    proxy_server=wanted.proxy_server or last.proxy_server,
                    chrome_args=wanted.chrome_args or last.chrome_args,
                )
            return await cls._launch_new(profile, wanted)

    @classmethod
    async def _launch_new(cls, profile: Profile, wanted: LaunchOptions) -> "Chrome":
        """Launch, as a clone or an ephemeral browser if that is wanted."""
        new = not seeding.has_data(profile)
        life = seeding.resolve_lifetime(profile, wanted, new=new)
        if wanted.idle_minutes is None and profile.load() is None:
            # --idle-minutes holds only until `close`.
            life.idle_minutes = None
        try:
            source = seeding.clone_source(profile, wanted.clone_from) if new and wanted.clone_from else None
            profile.save_lifetime(life)
            logins = await cls._clone(source, profile) if source else None
            chrome = await cls._launch(profile, wanted)
            if logins:
                await session_transfer.restore_session(chrome.root, logins)
        except BaseException:
            if new and (life.cloned_from or life.ephemeral):
                # Half a clone would pass for a whole one next time.
                await _end_processes(profile, None, patience=0)
                profile.delete(_POLICY_FILES)
            raise
        return chrome

    @classmethod
    async def _clone(cls, source: Profile, profile: Profile) -> session_transfer.SessionState | None:
        """Copy what is on disk. Returns what a running browser has not written there."""
        running = await cls.find(source)
        try:
            await asyncio.to_thread(seeding.copy_logins, source, profile, cookies=running is None)
            return await session_transfer.capture_session(running.root) if running else None
        finally:
            if running:
                running.connection.close()

    async def reopen(self, wanted: LaunchOptions) -> None:
        """End the browser and start it again, with its cookies, with a window or without.

        If it will not start that way it is started as it was, and the failure is raised.
        """
        profile, last = self.profile, self.record
        async with locked(profile.launch_lock):
            logins = session_transfer.SessionState(await session_transfer.get_cookies(self.root), {})
            await _end_processes(profile, self, patience=5)
            self.connection.close()
            wanted = replace(wanted, proxy_server=last.proxy_server, chrome_args=last.chrome_args)
            failure = None
            try:
                chrome = await self._launch(profile, wanted)
            except Failure as error:
                failure = error
                chrome = await self._launch(profile, replace(wanted, headed=last.headed))
            try:
                profile.save(replace(chrome.record, switched=True))
                await session_transfer.restore_session(chrome.root, logins)
            finally:
                chrome.connection.close()
            if failure:
                raise failure

    def check_flags(self, wanted: LaunchOptions) -> None:
        """Refuse flags that differ from those this browser was started with."""
        record = self.record
        for flag, asked, has in (
            ("--proxy-server", wanted.proxy_server, record.proxy_server),
            ("--chrome-arg", sorted(wanted.chrome_args), sorted(record.chrome_args)),
            ("--headed", wanted.headed and record.launched and not record.switched, record.headed),
        ):
            if asked and asked != has:
                raise Failure(
                    "bad_request",
                    f"Browser {self.profile.name!r} is already running with a different {flag}.",
                    "Leave the flag out, run close first, or pick another --browser name."
                    + " show reopens it in a window." * (flag == "--headed"),
                )

    @classmethod
    async def _attach(cls, profile: Profile, address: str) -> "Chrome":
        connection, endpoint = await attach(address)
        if running := await cls.find(profile):
            running.connection.close()
            if run_id(running.record.endpoint) == run_id(endpoint):
                return cls(profile, running.record, connection)
            if running.record.launched:
                connection.close()
                raise Failure(
                    "bad_request",
                    f"The name {profile.name!r} belongs to a browser that chrome-agent launched.",
                    "Give --connect a --browser name of its own, or run close first.",
                )
        record = BrowserRecord(endpoint=endpoint, launched=False, since=time.time())
        profile.save(record)
        return cls(profile, record, connection)

    @classmethod
    async def _launch(cls, profile: Profile, wanted: LaunchOptions) -> "Chrome":
        await _end_processes(profile, None, patience=0)
        endpoint = await launch(profile, wanted)
        connection = await try_connect(endpoint)
        if connection is None:
            raise Failure("browser_unavailable", "The browser ended as it started.", f"See {profile.log}.")
        chrome = await cls._from_launched(profile, endpoint, connection, wanted)
        profile.save(chrome.record)
        profile.mark_used()
        if not wanted.headed and not any(arg.startswith("--window-size") for arg in wanted.chrome_args):
            await chrome._size_viewport()
        return chrome

    @classmethod
    async def _from_launched(
        cls, profile: Profile, endpoint: str, connection: Connection, wanted: LaunchOptions | None
    ) -> "Chrome":
        """A browser on our profile. Without `wanted` the record was lost, and the process is asked."""
        from chrome_agent.browser.processes import browser_process

        pid = await browser_pid(connection)
        process = browser_process(profile.user_data, pid)
        recovered = wanted is None
        if wanted is None:
            words = " ".join(process.cmdline()).split() if process else []
            proxies = [word.partition("=")[2] for word in words if word.startswith("--proxy-server=")]
            wanted = LaunchOptions(headed="--headless" not in words, proxy_server=next(iter(proxies), None))
        record = BrowserRecord(
            endpoint=endpoint,
            launched=True,
            pid=pid,
            process_started=process.create_time() if process else None,
            since=process.create_time() if process and recovered else time.time(),
            headed=wanted.headed,
            proxy_server=wanted.proxy_server,
            chrome_args=wanted.chrome_args,
        )
        return cls(profile, record, connection)

    async def _size_viewport(self) -> None:
        """--window-size counts a toolbar that even a headless window has."""
        with suppress(CdpError, StopIteration):
            targets = (await self.root.send("Target.getTargets"))["targetInfos"]
            tab = next(target["targetId"] for target in targets if target["type"] == "page")
            window = (await self.root.send("Browser.getWindowForTarget", targetId=tab))["windowId"]
            await self.root.send("Browser.setContentsSize", windowId=window, width=WIDTH, height=HEIGHT)


async def browser_pid(connection: Connection) -> int:
    processes = (await connection.root.send("SystemInfo.getProcessInfo"))["processInfo"]
    return next(int(process["id"]) for process in processes if process["type"] == "browser")


async def shut_down(profile: Profile, *, purge: bool = False) -> BrowserRecord | None:
    """End the browser if we launched it, else only let go of it. Returns its record if it was running."""
    if not profile.folder.exists():
        return None
    async with locked(profile.launch_lock):
        chrome = await Chrome.find(profile)
        last = profile.load()
        # Forgotten first, so that other processes take the disconnect for a close and not a crash.
        profile.delete_record()
        if chrome is None:
            hung = await _end_processes(profile, None, patience=0)
            last = last if hung else None
        elif chrome.record.launched:
            await _end_processes(profile, chrome, patience=5)
        elif chrome.record.live:
            await asyncio.wait([chrome.root.send("Live.release")], timeout=10)
        if chrome:
            chrome.connection.close()
        if purge or profile.lifetime().ephemeral:
            profile.delete()
    return chrome.record if chrome else last


async def retire(profile: Profile, chrome: Chrome | None) -> None:
    """End a browser that nobody closed, keeping its flags and policy. The caller holds the launch lock."""
    try:
        if chrome:
            # On a full disk the browser must still end.
            with suppress(Failure):
                profile.save(replace(chrome.record, retired=True))
        await _end_processes(profile, chrome, patience=5 if chrome else 0)
    finally:
        if chrome:
            chrome.connection.close()
    if profile.lifetime().ephemeral:
        profile.delete(_POLICY_FILES)


async def _end_processes(profile: Profile, chrome: Chrome | None, patience: float) -> bool:
    """Ask a reachable browser to quit, which flushes its cookies, then kill whatever is left.

    Returns whether there was any process.
    """
    if not profile.user_data.exists():
        return False
    from chrome_agent.browser import crash_cleanup, processes

    main = processes.browser_process(profile.user_data, chrome.record.pid) if chrome else None
    family = processes.process_tree(main) if main else processes.profile_processes(profile.user_data)
    if chrome:
        await asyncio.wait([chrome.root.send("Browser.close")], timeout=patience)
    for wait in (patience, 5):
        deadline = time.monotonic() + wait
        while any(map(processes.is_alive, family)) and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        processes.kill(family)
    crash_cleanup.remove_stale_files(profile.user_data)
    return bool(family)


def _not_running_error(profile: Profile, last: BrowserRecord) -> Failure:
    if last.retired:
        return Failure(
            "browser_unavailable",
            f"Browser {profile.name!r} was ended for being idle, and its pages with it.",
            "Run goto to start it again. --idle-minutes 0 keeps a browser up.",
        )
    if last.launched:
        return Failure(
            "browser_unavailable",
            f"Browser {profile.name!r} is no longer running: it crashed or was ended, and its pages with it.",
            "Run goto to start it again.",
        )
    return Failure(
        "browser_unavailable",
        f"The browser that {profile.name!r} was attached to no longer answers.",
        "Attach again with --connect, or run close so that the next command launches one.",
    )
