"""--copy-cookies: copying cookies from the user's own profile, which is never modified.

Cookies are encrypted with a key that the system gives to the browser alone. So the file is copied, and a
browser of the same brand is briefly started on the copy to decrypt them.
"""

import asyncio
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from chrome_agent.browser import cookie_db, crash_cleanup, private_pipe, processes, session_transfer
from chrome_agent.browser.attach import try_connect
from chrome_agent.browser.installations import (
    UserDataFolder,
    check_readable,
    executable_for,
    user_data_folders,
)
from chrome_agent.browser.launch import NO_RELAUNCH_FLAGS, advertised_endpoint, is_root
from chrome_agent.browser.subprocesses import env_without_secrets
from chrome_agent.cdp.connection import Connection, Session
from chrome_agent.cdp.local import LocalSocket
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# Long enough for a person to answer the keychain's prompt.
_DECRYPT_TIMEOUT_S = 60.0
_FLAGS = (
    "--headless",
    "--no-first-run",
    *NO_RELAUNCH_FLAGS,
    "--disable-features=MacAppCodeSignClone",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_SET_USER_DATA_HINT = (
    "Set CHROME_AGENT_USER_DATA to the profile's folder; chrome://version shows it as Profile Path."
)


class CookieSource(NamedTuple):
    user_data: UserDataFolder
    profile: Path
    file: Path


class CookieCopyResult(NamedTuple):
    profile: Path
    copied: int
    # Cookies that are in the file, but were not decrypted or were rejected.
    missed: int


def find_source(env: Mapping[str, str]) -> CookieSource:
    """The profile last used, of the first browser that has one."""
    folders = user_data_folders(sys.platform, env)
    for user_data in folders:
        for profile in (user_data.folder / _last_used_profile(user_data.folder), user_data.folder):
            for file in (profile / relative_path for relative_path in cookie_db.RELATIVE_PATHS):
                if os.path.isfile(file):
                    return CookieSource(user_data, profile, file)
    check_readable(each.folder for each in folders)
    searched = ", ".join(str(user_data.folder) for user_data in folders[:4])
    raise Failure(
        "not_found", f"There is no profile with cookies to copy in {searched}.", _SET_USER_DATA_HINT
    )


async def copy_into(
    root: Session, source: CookieSource, scratch: Path, env: Mapping[str, str]
) -> CookieCopyResult:
    """Set the source's cookies in a browser. The private folder `scratch` holds the database's copy meanwhile."""
    for leftover in scratch.glob("cookies-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="cookies-", dir=scratch, ignore_cleanup_errors=True) as folder:
        # Chrome drops session cookies as it starts, so the copy gives them an expiry that identifies them.
        session_expiry = int(time.time()) + 86_400
        stored_count = _copy_database(source, Path(folder), session_expiry)
        try:
            async with asyncio.timeout(_DECRYPT_TIMEOUT_S):
                cookies = (
                    await _decrypt_cookies(executable_for(source.user_data, env), Path(folder), env)
                    if stored_count
                    else []
                )
        except TimeoutError:
            raise Failure(
                "timeout",
                f"The cookies of {source.profile} were not decrypted within {_DECRYPT_TIMEOUT_S:g} s.",
                "Unlock the keychain or allow its prompt, then try again.",
            ) from None
    for cookie in cookies:
        if cookie.get("expires") == session_expiry:
            del cookie["expires"]
    count = await session_transfer.set_cookies(root, cookies)
    if stored_count and not count:
        raise Failure(
            "unsupported",
            f"None of the {stored_count} cookies of {source.profile} could be decrypted.",
            "Unlock the keychain, or use the browser itself with --connect.",
        )
    return CookieCopyResult(source.profile, count, max(stored_count - count, 0))


def _last_used_profile(folder: Path) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Path(orjson.loads((folder / "Local State").read_bytes())["profile"]["last_used"]).name
    return "Default"


def _copy_database(source: CookieSource, folder: Path, session_expiry: int) -> int:
    """Returns the number of unexpired cookies. SQLite opens only the copy, since it might repair the original."""
    copy = folder / "Default" / source.file.relative_to(source.profile)
    try:
        copy.parent.mkdir(parents=True)
        for suffix in cookie_db.SUFFIXES:
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{source.file}{suffix}", f"{copy}{suffix}")
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute(
                "update cookies set is_persistent = 1, has_expires = 1, expires_utc = ? where not is_persistent",
                [cookie_db.to_chrome_time(session_expiry)],
            )
            unexpired = "select count(*) from cookies where expires_utc > ?"
            (stored_count,) = database.execute(unexpired, [cookie_db.to_chrome_time(time.time())]).fetchone()
    except (OSError, sqlite3.Error) as error:
        check_readable([source.user_data.folder])
        raise Failure(
            "io",
            f"{source.file} could not be read: {getattr(error, 'strerror', None) or error}.",
            "Close the browser that is using it and try again, or use that browser with --connect.",
        ) from error
    # On Windows, Local State holds the encryption key.
    with suppress(OSError, ValueError, LookupError, TypeError):
        state = orjson.loads((source.profile.parent / "Local State").read_bytes())
        (folder / "Local State").write_bytes(orjson.dumps({"os_crypt": state["os_crypt"]}))
    return int(stored_count)


async def _decrypt_cookies(executable: str, folder: Path, env: Mapping[str, str]) -> list[Json]:
    as_root = ["--no-sandbox"] if is_root() else []
    arguments = [executable, f"--user-data-dir={folder}", *_FLAGS, *as_root, "about:blank"]
    # This browser holds all the user's cookies, so it gets no port where the system has an alternative.
    ours, theirs = socket.socketpair()
    with theirs:
        reader = psutil.Popen(
            private_pipe.with_pipe_from_stdin([*arguments, private_pipe.FLAG])
            if private_pipe.SUPPORTED
            else [*arguments, "--remote-debugging-port=0"],
            stdin=theirs.fileno() if private_pipe.SUPPORTED else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=env_without_secrets(env),
        )
    try:
        if connection := await _connect_to_reader(reader, ours, folder):
            with closing(connection), suppress(Failure):
                return await session_transfer.get_cookies(connection.root)
        raise Failure(
            "browser_unavailable",
            f"{executable} ended before it had read the cookies.",
            "Check that it starts with --headless, or use the browser itself with --connect.",
        )
    finally:
        tree = processes.process_tree(reader)
        processes.kill(tree)
        # Wait for the processes to exit, since they may still write to the folder that is about to be removed.
        while any(map(processes.is_alive, tree)):
            await asyncio.sleep(0.01)
        reader.wait()
        crash_cleanup.remove_stale_files(folder)


async def _connect_to_reader(reader: psutil.Process, pipe: socket.socket, folder: Path) -> Connection | None:
    if private_pipe.SUPPORTED:
        return Connection(
            (await asyncio.get_running_loop().create_unix_connection(LocalSocket, sock=pipe))[1]
        )
    pipe.close()
    while not (connection := await try_connect(advertised_endpoint(folder))) and processes.is_alive(reader):
        await asyncio.sleep(0.02)
    return connection
