"""What `doctor` checks. Each check says what it saw and, when that is a problem, what to do."""

import asyncio
import os
import re
import shutil
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec

from chrome_agent.browser import snap
from chrome_agent.browser.chrome import Chrome, shut_down
from chrome_agent.browser.installations import find_browser
from chrome_agent.browser.launch import LaunchOptions, is_root
from chrome_agent.browser.profile import Profile
from chrome_agent.errors import Failure, how_to_install
from chrome_agent.store import config, files
from chrome_agent.store.home import home

_LAUNCH_TIMEOUT_S = 45.0
_MB = 1 << 20
_PROXIES = ("https_proxy", "http_proxy", "all_proxy")
_CREDENTIALS = re.compile(r"(^|://).*@", re.S)
# Settings of the kernel that keep Chrome from making the namespace that its sandbox needs.
_NAMESPACE_BLOCKS = (
    ("kernel/unprivileged_userns_clone", "0"),
    ("user/max_user_namespaces", "0"),
    ("kernel/apparmor_restrict_unprivileged_userns", "1"),
)


class HealthCheck(msgspec.Struct, omit_defaults=True):
    name: str
    # `note` is for something optional that is absent.
    status: Literal["ok", "note", "warn", "fail"]
    detail: str
    remedy: str | None = None


async def run_checks(options: LaunchOptions) -> list[HealthCheck]:
    env, folder_check = options.env, check_state_folder(home())
    config_check = check_config()
    executable: str | None = None
    try:
        executable = find_browser(env, headless_for=None if options.headed else Profile("doctor").user_data)
    except Failure as failure:
        browser_check = HealthCheck("browser", "fail", failure.error, failure.hint)
    else:
        if "fail" in (folder_check.status, config_check.status):
            browser_check = HealthCheck(
                "browser", "warn", f"{executable} was found but not tried.", "Mend what failed first."
            )
        else:
            browser_check = await check_browser(executable, options)
    return [
        browser_check,
        check_sandbox(
            Path("/proc/sys"), root=is_root(), flags=options.chrome_args, started=browser_check.status == "ok"
        ),
        check_shared_memory(Path("/dev/shm")),
        folder_check,
        config_check,
        check_proxies(env),
        check_confinement(executable, home()),
        check_orphans(),
        *check_extras(env),
    ]


async def check_browser(executable: str, options: LaunchOptions) -> HealthCheck:
    """Launch the browser on a throwaway profile."""
    profile = Profile(f"doctor-{os.urandom(4).hex()}")
    try:
        async with asyncio.timeout(_LAUNCH_TIMEOUT_S):
            chrome = await Chrome.open(profile, options, revive=True)
            try:
                product = (await chrome.root.send("Browser.getVersion"))["product"]
            finally:
                chrome.connection.close()
        return HealthCheck("browser", "ok", f"{product} at {executable} starts and answers.")
    except Failure as failure:
        return HealthCheck("browser", "fail", failure.error, failure.hint)
    except TimeoutError:
        detail = f"{executable} did not answer within {_LAUNCH_TIMEOUT_S:g} s."
        return HealthCheck(
            "browser", "fail", detail, "Check that it starts by itself, or set CHROME_AGENT_CHROME."
        )
    finally:
        await shut_down(profile, purge=True)


def check_sandbox(kernel: Path, *, root: bool, flags: tuple[str, ...], started: bool) -> HealthCheck:
    if root:
        detail = "Off: Chrome has no sandbox when run as root."
        return HealthCheck(
            "sandbox", "warn", detail, "Run as an ordinary user before opening pages you do not trust."
        )
    if "--no-sandbox" in flags:
        return HealthCheck(
            "sandbox", "warn", "Off, by --chrome-arg --no-sandbox.", "Leave that flag out if you can."
        )
    if started:
        return HealthCheck("sandbox", "ok", "The browser starts without our turning it off.")
    for name, blocking in _NAMESPACE_BLOCKS:
        with suppress(OSError):
            if (kernel / name).read_text().strip() == blocking:
                return HealthCheck(
                    "sandbox",
                    "warn",
                    f"{name.replace('/', '.')} is {blocking}, which can keep the sandbox from starting.",
                    "Install the browser from a system package, which brings its own helper or AppArmor profile; "
                    "or, less safe, pass --chrome-arg --no-sandbox.",
                )
    return HealthCheck(
        "sandbox", "note", "Not tested, since the browser did not start.", "Mend the browser first."
    )


def check_shared_memory(folder: Path) -> HealthCheck:
    if sys.platform != "linux":
        return HealthCheck("shared memory", "ok", "This system sets no small limit.")
    remedy = "Enlarge it (docker run --shm-size=1g), or pass --chrome-arg --disable-dev-shm-usage."
    if not os.access(folder, os.W_OK):
        return HealthCheck("shared memory", "warn", f"{folder} is missing or cannot be written.", remedy)
    free = shutil.disk_usage(folder).free // _MB
    if free < 256:
        return HealthCheck(
            "shared memory", "warn", f"{folder} has {free} MB free; large pages may crash.", remedy
        )
    return HealthCheck("shared memory", "ok", f"{folder} has {free} MB free.")


def check_state_folder(folder: Path) -> HealthCheck:
    probe = folder / f".doctor-{os.getpid()}"
    try:
        files.write_private(probe, b"x")
        probe.unlink()
    except Failure as failure:
        cause = getattr(failure.__cause__, "strerror", None) or "it failed"
        remedy = "Mend its permissions or free some room, or set CHROME_AGENT_HOME to another folder."
        return HealthCheck("state folder", "fail", f"{folder} cannot be written: {cause}.", remedy)
    free = shutil.disk_usage(folder).free // _MB
    if free < 500:
        return HealthCheck(
            "state folder", "warn", f"{folder} has {free} MB free.", "Free some: see browsers prune."
        )
    if sys.platform != "win32" and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        return HealthCheck(
            "state folder", "warn", f"{folder} is open to other users.", f"Run chmod 700 on {folder}."
        )
    return HealthCheck("state folder", "ok", f"{folder} is private and has {free} MB free.")


def check_config() -> HealthCheck:
    try:
        config.load()
    except Failure as failure:
        return HealthCheck("config", "fail", failure.error, failure.hint)
    return HealthCheck(
        "config", "ok", f"{config.path()} is valid." if config.path().exists() else "There is no config.toml."
    )


def check_proxies(env: Mapping[str, str]) -> HealthCheck:
    found = [
        f"{name}={_CREDENTIALS.sub(lambda match: match[1] + '<redacted>@', value)}"
        for name, value in sorted(env.items())
        if name.lower() in _PROXIES and value
    ]
    if not found:
        return HealthCheck("proxy", "ok", "No proxy variable is set.")
    detail = (
        f"{', '.join(found)}. The browser may use it for pages; our connection to the browser never does."
    )
    if any("<redacted>" in each for each in found):
        remedy = "Chrome ignores a password in a proxy's URL. Give it with auth set --proxy."
        return HealthCheck("proxy", "warn", detail, remedy)
    return HealthCheck(
        "proxy", "note", detail, "Choose with --proxy-server URL, or --chrome-arg --no-proxy-server."
    )


def check_confinement(executable: str | None, folder: Path) -> HealthCheck:
    if executable is None:
        return HealthCheck(
            "confinement", "note", "Not tested, since there is no browser.", "Install a browser first."
        )
    real, script = os.path.realpath(executable), b""
    with suppress(OSError), open(real, "rb") as file:
        script = head if (head := file.read(8192)).startswith(b"#!") else b""
    if snap.is_snap(executable):
        kind, allowed = "snap", snap.data_folder()
        if folder.is_relative_to(Path.home()):
            return HealthCheck(
                "confinement",
                "ok",
                "The browser is a snap, and its profiles are kept where it can reach them.",
            )
    elif "/flatpak/" in executable + real or b"flatpak run" in script:
        kind, allowed = "Flatpak", Path.home() / ".var/app"
    else:
        return HealthCheck("confinement", "ok", "The browser is neither a snap nor a Flatpak.")
    if folder.is_relative_to(allowed):
        return HealthCheck(
            "confinement", "ok", f"The browser is a {kind}, and the state folder is in {allowed}."
        )
    inside = allowed / ("chrome-agent" if kind == "snap" else "APP_ID/chrome-agent")
    return HealthCheck(
        "confinement",
        "warn",
        f"The browser is a {kind}, which may not reach {folder}.",
        f"Set CHROME_AGENT_HOME to {inside}, or CHROME_AGENT_CHROME to a browser that is not confined.",
    )


def check_orphans() -> HealthCheck:
    from chrome_agent.browser.orphans import find_orphans

    if names := sorted(find_orphans()):
        return HealthCheck(
            "orphans", "warn", f"No record answers for {', '.join(names)}.", "Run close --orphans."
        )
    return HealthCheck("orphans", "ok", "No stray browser runs on this state folder.")


def check_extras(env: Mapping[str, str]) -> list[HealthCheck]:
    path = env.get("PATH")
    return [
        HealthCheck(name, "ok", f"Installed, for {use}.")
        if found
        else HealthCheck(name, "note", f"Not installed; only {use} needs it.", remedy)
        for name, found, use, remedy in (
            ("mcp", find_spec("mcp"), "the MCP server", how_to_install("mcp")),
            ("cluster", find_spec("distributed"), "crawl --scheduler", how_to_install("cluster")),
            (
                "ffmpeg",
                shutil.which("ffmpeg", path=path),
                "record",
                "Install ffmpeg from the system's packages.",
            ),
            ("bw", shutil.which("bw", path=path), "filling from Bitwarden", "Install the Bitwarden CLI."),
        )
    ]
