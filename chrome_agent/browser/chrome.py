"""Finding, attaching to, launching and closing one named browser."""

import asyncio
import sys
import time
from contextlib import suppress

from msgspec.structs import replace

from chrome_agent.browser import seeding, session_transfer, watchdog_process
from chrome_agent.browser.attach import Headers, attach, try_connect
from chrome_agent.browser.endpoints import is_withheld, run_id, storable, takes_one_connection
from chrome_agent.browser.launch import HEIGHT, WIDTH, LaunchOptions, advertised_endpoint, launch
from chrome_agent.browser.private_pipe import asks_for_port
from chrome_agent.browser.profile import BrowserRecord, Profile
from chrome_agent.browser.versions import BrowserVersion, require_supported
from chrome_agent.cdp.connection import CdpError, Connection
from chrome_agent.errors import Failure
from chrome_agent.store import download_folder
from chrome_agent.store.locks import locked

# Only `close` lifts a policy or a pause, so their files are kept when an ephemeral browser ends in any other way.
_POLICY_FILES = ("policy.json", "paused")
_DELETE_TIMEOUT_S = 3.0


class Chrome:
    def __init__(self, profile: Profile, record: BrowserRecord, connection: Connection) -> None:
        self.profile = profile
        self.record = record
        self.connection = connection
        self.root = connection.root
        # Known once `open` has returned.
        self.version = BrowserVersion()
        # How this process connected. Unlike the record, these may hold a token.
        self.endpoint = record.endpoint
        self.headers: Headers = ()

    @property
    def headless(self) -> bool:
        return not self.record.headed if self.record.launched else self.version.headless

    @property
    def platform(self) -> str:
        """The system that the browser runs on, named as `sys.platform` does."""
        return sys.platform if self.record.launched else self.version.platform

    @classmethod
    async def find(cls, profile: Profile) -> "Chrome | None":
        """The browser of this name, if it is running. Writes nothing, since it may be starting or closing."""
        record = profile.load()
        if record and takes_one_connection(record.endpoint):
            return None
        if record and (connection := await try_connect(record.endpoint)):
            return cls(profile, record, connection)
        endpoint = advertised_endpoint(profile.user_data)
        tried = record is not None and record.endpoint == endpoint
        if endpoint and not tried and (connection := await try_connect(endpoint)):
            return await cls._from_launched(profile, endpoint, connection, None)
        return None

    @classmethod
    async def open(cls, profile: Profile, options: LaunchOptions, *, revive: bool) -> "Chrome":
        """Find, attach or launch. A browser that died since its last use is an error unless `revive` is set."""
        async with locked(profile.launch_lock):
            if options.connect:
                return await cls._attach(profile, options.connect, options.connect_headers)
            if chrome := await cls.find(profile):
                chrome.version = await _supported_version(chrome.connection)
                if chrome.record != profile.load():
                    profile.save(chrome.record)
                if chrome.record.launched:
                    watchdog_process.ensure_running(str(profile.folder))
                return chrome
            previous = profile.load()
            if previous and takes_one_connection(previous.endpoint) and not is_withheld(previous.endpoint):
                return await cls._attach(profile, previous.endpoint, ())
            if previous and not (revive and previous.launched):
                raise _not_running_error(profile, previous)
            if previous:
                options = replace(
                    options,
                    headed=options.headed or previous.headed,
                    private=options.private or (previous.private and not asks_for_port(options.chrome_args)),
                    proxy_server=options.proxy_server or previous.proxy_server,
                    chrome_args=options.chrome_args or previous.chrome_args,
                )
            return await cls._launch_new(profile, options)

    @classmethod
    async def _launch_new(cls, profile: Profile, options: LaunchOptions) -> "Chrome":
        """Launch, as a clone or an ephemeral browser if the options ask for that."""
        is_new = not seeding.has_data(profile)
        lifetime = seeding.resolve_lifetime(profile, options, new=is_new)
        if options.idle_minutes is None and profile.load() is None:
            # --idle-minutes holds only until `close`.
            lifetime.idle_minutes = None
        try:
            source = (
                seeding.clone_source(profile, options.clone_from) if is_new and options.clone_from else None
            )
            profile.save_lifetime(lifetime)
            session_state = await cls._clone(source, profile) if source else None
            chrome = await cls._launch(profile, options)
            if session_state:
                await session_transfer.restore_session(chrome.root, session_state)
        except BaseException:
            if is_new and (lifetime.cloned_from or lifetime.ephemeral):
                # Delete the profile, or the next launch would take a partial clone for a complete one.
                await _end_processes(profile, None, timeout_s=0)
                profile.delete(_POLICY_FILES)
            raise
        return chrome

    @classmethod
    async def _clone(cls, source: Profile, profile: Profile) -> session_transfer.SessionState | None:
        """Copy the source's logins on disk. If the source is running, also return its in-memory session state."""
        running = await cls.find(source)
        try:
            await asyncio.to_thread(seeding.copy_logins, source, profile, cookies=running is None)
            return await session_transfer.capture_session(running.root) if running else None
        finally:
            if running:
                running.connection.close()

    async def reopen(self, options: LaunchOptions) -> None:
        """Restart the browser, headed or headless, and keep its cookies.

        If it does not start in the new mode, it is started in the old one and the failure is raised.
        """
        profile, previous = self.profile, self.record
        async with locked(profile.launch_lock):
            session_state = session_transfer.SessionState(await session_transfer.get_cookies(self.root), {})
            await _end_processes(profile, self, timeout_s=5)
            self.connection.close()
            options = replace(
                options,
                private=previous.private,
                proxy_server=previous.proxy_server,
                chrome_args=previous.chrome_args,
            )
            failure = None
            try:
                chrome = await self._launch(profile, options)
            except Failure as error:
                failure = error
                chrome = await self._launch(profile, replace(options, headed=previous.headed))
            try:
                profile.save(replace(chrome.record, switched=True))
                await session_transfer.restore_session(chrome.root, session_state)
            finally:
                chrome.connection.close()
            if failure:
                raise failure

    def check_flags(self, options: LaunchOptions) -> None:
        """Refuse flags that differ from those this browser was started with."""
        record = self.record
        for flag, requested, actual in (
            ("--proxy-server", options.proxy_server, record.proxy_server),
            ("--chrome-arg", sorted(options.chrome_args), sorted(record.chrome_args)),
            ("--private", options.private, record.private),
            ("--headed", options.headed and record.launched and not record.switched, record.headed),
        ):
            if requested and requested != actual:
                raise Failure(
                    "bad_request",
                    f"Browser {self.profile.name!r} is already running with a different {flag}.",
                    "Leave the flag out, run close first, or pick another --browser name."
                    + " show reopens it in a window." * (flag == "--headed"),
                )

    @classmethod
    async def _attach(cls, profile: Profile, address: str, headers: Headers) -> "Chrome":
        connection, endpoint = await attach(address, headers)
        version = await _supported_version(connection)
        stored = storable(endpoint, has_headers=bool(headers))
        record, previous = BrowserRecord(endpoint=stored, launched=False, since=time.time()), profile.load()
        if previous and not previous.launched:
            # Connecting to the earlier browser would tell nothing more.
            record.since = previous.since if run_id(previous.endpoint) == run_id(stored) else record.since
        elif running := await cls.find(profile):
            running.connection.close()
            if run_id(running.record.endpoint) != run_id(stored):
                connection.close()
                raise Failure(
                    "bad_request",
                    f"The name {profile.name!r} belongs to a browser that chrome-agent launched.",
                    "Give --connect a --browser name of its own, or run close first.",
                )
            record = running.record
        if record != previous:
            profile.save(record)
        chrome = cls(profile, record, connection)
        chrome.version, chrome.endpoint, chrome.headers = version, endpoint, headers
        return chrome

    @classmethod
    async def _launch(cls, profile: Profile, options: LaunchOptions) -> "Chrome":
        await _end_processes(profile, None, timeout_s=0)
        endpoint = await launch(profile, options)
        connection = await try_connect(endpoint)
        if connection is None:
            raise Failure("browser_unavailable", "The browser ended as it started.", f"See {profile.log}.")
        # Asked now, so that it shares a round trip with the next call.
        connection.browser_version()
        chrome = await cls._from_launched(profile, endpoint, connection, options)
        try:
            chrome.version = await _supported_version(connection)
        except Failure:
            await _end_processes(profile, None, timeout_s=0)
            raise
        profile.save(chrome.record)
        profile.mark_used()
        if not options.headed and not any(arg.startswith("--window-size") for arg in options.chrome_args):
            await chrome._size_viewport()
        return chrome

    @classmethod
    async def _from_launched(
        cls, profile: Profile, endpoint: str, connection: Connection, options: LaunchOptions | None
    ) -> "Chrome":
        """Wrap a browser that we launched. `options` is None if its record was lost: its command line is read."""
        from chrome_agent.browser.processes import browser_process

        pid = await browser_pid(connection)
        process = browser_process(profile.user_data, pid)
        recovered = options is None
        if options is None:
            arguments = " ".join(process.cmdline()).split() if process else []
            proxies = [
                argument.partition("=")[2] for argument in arguments if argument.startswith("--proxy-server=")
            ]
            options = LaunchOptions(
                headed="--headless" not in arguments, proxy_server=next(iter(proxies), None)
            )
        record = BrowserRecord(
            endpoint=endpoint,
            launched=True,
            pid=pid,
            process_started=process.create_time() if process else None,
            since=process.create_time() if process and recovered else time.time(),
            headed=options.headed,
            proxy_server=options.proxy_server,
            chrome_args=options.chrome_args,
        )
        return cls(profile, record, connection)

    async def _size_viewport(self) -> None:
        """Set the viewport's size, because --window-size includes a toolbar even in a headless window."""
        with suppress(CdpError, StopIteration):
            targets = (await self.root.send("Target.getTargets"))["targetInfos"]
            tab = next(target["targetId"] for target in targets if target["type"] == "page")
            window = (await self.root.send("Browser.getWindowForTarget", targetId=tab))["windowId"]
            await self.root.send("Browser.setContentsSize", windowId=window, width=WIDTH, height=HEIGHT)


async def _supported_version(connection: Connection) -> BrowserVersion:
    try:
        return await require_supported(connection)
    except BaseException:
        connection.close()
        raise


async def browser_pid(connection: Connection) -> int:
    processes = (await connection.root.send("SystemInfo.getProcessInfo"))["processInfo"]
    return next(int(process["id"]) for process in processes if process["type"] == "browser")


async def shut_down(profile: Profile, *, purge: bool = False) -> BrowserRecord | None:
    """End the browser if we launched it, else only disconnect. Returns its record if it was running."""
    if not profile.folder.exists():
        return None
    async with locked(profile.launch_lock):
        chrome = await Chrome.find(profile)
        previous = profile.load()
        # Delete the record first, so that other processes treat the disconnect as a close and not a crash.
        profile.delete_record()
        profile.delete_page_logins()
        if chrome is None:
            hung = await _end_processes(profile, None, timeout_s=0)
            previous = previous if hung or (previous and takes_one_connection(previous.endpoint)) else None
        elif chrome.record.launched:
            await _end_processes(profile, chrome, timeout_s=5)
        elif chrome.record.live:
            await asyncio.wait([chrome.root.send("Live.release")], timeout=10)
        if chrome:
            chrome.connection.close()
        if purge := purge or profile.lifetime().ephemeral:
            profile.delete()
    if purge:
        await finish_deleting(profile)
    return chrome.record if chrome else previous


async def finish_deleting(profile: Profile) -> None:
    """Windows cannot delete an open file: the launch lock, or one that an ending process still has."""
    deadline = time.monotonic() + _DELETE_TIMEOUT_S
    while sys.platform == "win32" and profile.folder.exists() and profile.load() is None:
        profile.delete()
        if time.monotonic() > deadline:
            return
        await asyncio.sleep(0.05)


async def retire(profile: Profile, chrome: Chrome | None) -> None:
    """End a browser that nobody closed, keeping its flags and policy. The caller holds the launch lock."""
    try:
        if chrome:
            # On a full disk the browser must still end.
            with suppress(Failure):
                profile.save(replace(chrome.record, retired=True))
        await _end_processes(profile, chrome, timeout_s=5 if chrome else 0)
    finally:
        if chrome:
            chrome.connection.close()
    if profile.lifetime().ephemeral:
        profile.delete(_POLICY_FILES)


async def _end_processes(profile: Profile, chrome: Chrome | None, timeout_s: float) -> bool:
    """Ask a reachable browser to quit, which flushes its cookies, then kill whatever is left.

    Returns whether there was any process.
    """
    if not profile.user_data.exists():
        return False
    from chrome_agent.browser import crash_cleanup, processes

    main = processes.browser_process(profile.user_data, chrome.record.pid) if chrome else None
    tree = processes.process_tree(main) if main else processes.profile_processes(profile.user_data)
    if chrome:
        await asyncio.wait([chrome.root.send("Browser.close")], timeout=timeout_s)
    for wait_s in (timeout_s, 5):
        deadline = time.monotonic() + wait_s
        while any(map(processes.is_alive, tree)) and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        processes.kill(tree)
    crash_cleanup.remove_stale_files(profile.user_data)
    download_folder.remove_abandoned_downloads()
    return bool(tree)


def _not_running_error(profile: Profile, previous: BrowserRecord) -> Failure:
    if is_withheld(previous.endpoint):
        return Failure(
            "browser_unavailable",
            f"Browser {profile.name!r} was attached with a token, which is not stored, and this process is not connected.",
            "Give --connect again, or set CHROME_AGENT_CONNECT to the address; or run close to launch a browser instead.",
        )
    if previous.retired:
        return Failure(
            "browser_unavailable",
            f"Browser {profile.name!r} was ended for being idle, and its pages with it.",
            "Run goto to start it again. --idle-minutes 0 keeps a browser up.",
        )
    if previous.launched:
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
