"""Starting a browser that outlives this process."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from chrome_agent.browser import external_protocols, private_pipe, snap, watchdog_process
from chrome_agent.browser.installations import find_browser
from chrome_agent.browser.profile import Profile
from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.errors import Failure
from chrome_agent.store import download_folder
from chrome_agent.store.files import write_private
from chrome_agent.store.home import home, private_folder

log = logging.getLogger(__name__)

WIDTH, HEIGHT = 1280, 800

# On Windows, Chrome in an administrator's shell, and Edge, would start themselves again as another process.
NO_RELAUNCH_FLAGS = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
_FLAGS = (
    *NO_RELAUNCH_FLAGS,
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-quic",
    "--no-pings",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-smooth-scrolling",
    "--disable-back-forward-cache",
    f"--window-size={WIDTH},{HEIGHT}",
)
# Headless Chrome says that nothing can hover, which switches off styles under `@media (hover: hover)`.
_MOUSE_FLAG = (
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
)
# A warning bar over the first tab would leave later ones a different height.
_HEADLESS_FLAGS = ("--headless", "--hide-scrollbars", "--mute-audio", "--disable-infobars", _MOUSE_FLAG)
_FEATURES_ON = ("WebMCP",)
_FEATURES_OFF = (
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
    # Chrome drops input to a new document until its first frame.
    "PaintHolding",
    # After input, Chrome holds the page's tasks back until the next frame.
    "DeferRendererTasksAfterInput",
    # Each window would start renderers for an address bar that nobody uses.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    # On macOS each launch copies the app, and a browser that is killed leaves the copy behind.
    "MacAppCodeSignClone",
)
_PREFERENCES = {
    "credentials_enable_service": False,
    "profile": {"password_manager_enabled": False, "password_manager_leak_detection": False},
    "autofill": {"credit_card_enabled": False, "profile_enabled": False},
    "translate": {"enabled": False},
}
# Callers cannot set these flags, because we rely on them to find and identify our browsers.
_RESERVED_FLAGS = ("--user-data-dir", "--remote-debugging-pipe", "--type")
_SANDBOXED_HINT = (
    "A sandbox around chrome-agent, such as a coding agent's, may have stopped the browser. Ask the user to allow "
    "chrome-agent outside it, or to start a browser outside it for --connect."
)
# Set by the sandboxes of coding agents.
_SANDBOX_VARIABLES = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX_RUNTIME")
# Matched against what Chrome printed, which is the only evidence of why a launch failed.
_HINTS = (
    ("bootstrap_check_in", _SANDBOXED_HINT),
    ("socket() failed: operation not permitted", _SANDBOXED_HINT),
    ("setsockopt: operation not permitted", _SANDBOXED_HINT),
    ("sandbox_host_linux", _SANDBOXED_HINT),
    ("x server", "There is no display. Leave out --headed, or run under xvfb-run."),
    ("$display", "There is no display. Leave out --headed, or run under xvfb-run."),
    ("singleton", "Another Chrome is using this profile. End it, or pick another --browser name."),
    ("in use", "Another Chrome is using this profile. End it, or pick another --browser name."),
    ("sandbox", "Allow unprivileged user namespaces, or (less safe) pass --chrome-arg --no-sandbox."),
    ("shared librar", "Install the missing library, or the browser through the system's package manager."),
    ("no space", "Free some disk space."),
)


class LaunchOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The caller's options for launching or attaching to a browser."""

    connect: str | None = None
    connect_headers: tuple[tuple[str, str], ...] = ()
    headed: bool = False
    private: bool = False
    proxy_server: str | None = None
    chrome_args: tuple[str, ...] = ()
    # Flags of our own, such as the policy's, which are neither recorded nor compared.
    own_args: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    clone_from: str | None = None
    ephemeral: bool = False
    idle_minutes: float | None = None


def is_root() -> bool:
    """Whether we run as root, where Chrome will not start with its sandbox on."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def command_line(executable: str, user_data: Path, options: LaunchOptions, *, root: bool) -> list[str]:
    # Chrome reads only the last of each of these switches, so the caller's lists are merged with ours.
    features = {"--enable-features": list(_FEATURES_ON), "--disable-features": list(_FEATURES_OFF)}
    extra = []
    for argument in (*options.own_args, *options.chrome_args):
        switch, _, value = argument.partition("=")
        if switch in features:
            features[switch].append(value)
        elif switch in _RESERVED_FLAGS:
            raise Failure(
                "bad_request",
                f"--chrome-arg cannot set {switch}.",
                "Use --browser NAME for another profile, or start Chrome yourself and use --connect.",
            )
        else:
            extra.append(argument)
    return [
        executable,
        f"--user-data-dir={user_data}",
        private_pipe.FLAG if options.private else "--remote-debugging-port=0",
        *_FLAGS,
        *(f"{switch}={','.join(names)}" for switch, names in features.items()),
        *([f"--window-name={user_data.parent.name} - chrome-agent"] if options.headed else _HEADLESS_FLAGS),
        *(["--no-sandbox"] if root else []),
        *([f"--proxy-server={options.proxy_server}"] if options.proxy_server else []),
        *extra,
        "about:blank",
    ]


def advertised_endpoint(user_data: Path) -> str | None:
    """The address that a Chrome on this profile last listened on."""
    try:
        port, path = (user_data / "DevToolsActivePort").read_text().split()
        return f"ws://127.0.0.1:{int(port)}{path}"
    except (OSError, ValueError):
        return private_pipe.socket_endpoint(user_data)


async def launch(profile: Profile, options: LaunchOptions) -> str:
    """Start the browser, on a profile cleared of leftovers, and return its endpoint. Cancelling ends it again."""
    env = options.env or os.environ
    executable = find_browser(env, headless_for=None if options.headed else profile.user_data)
    is_snap = sys.platform == "linux" and snap.is_snap(executable)
    *preferred, last = (
        command_line(
            executable, profile.user_data, msgspec.structs.replace(options, private=private), root=is_root()
        )
        for private in _privacy_to_try(options, env, is_snap=is_snap)
    )
    idle_seconds = profile.idle_minutes() * 60
    private_folder(profile.user_data)
    if is_snap:
        snap.make_reachable(profile.user_data)
        snap.make_reachable(download_folder.staging_folder())
    preferences = profile.user_data / "Default" / "Preferences"
    if not preferences.exists():
        # Where a download goes while no engine is connected to direct it.
        download = {"default_directory": str(private_folder(home() / "tmp")), "prompt_for_download": False}
        write_private(preferences, msgspec.json.encode(_PREFERENCES | {"download": download}))
    write_private(profile.log, b"")
    if sys.platform == "linux" and not options.headed:
        env = external_protocols.env_blocking_prompts(env, profile.folder / "bin")
    # Start the watchdog first, so that a caller killed at any moment never leaves a browser without one.
    watchdog = watchdog_process.start(str(profile.folder), idle_seconds)
    try:
        for arguments in preferred:
            with suppress(Failure):
                return await _start(profile, arguments, env)
            log.warning("%s did not start on its debugging pipe, so it is given a port.", executable)
        return await _start(profile, last, env)
    except BaseException:
        watchdog.kill()
        watchdog.wait()
        raise


def _privacy_to_try(options: LaunchOptions, env: Mapping[str, str], *, is_snap: bool) -> list[bool]:
    """For each attempt at a launch, whether it is private. A caller who asks for privacy never gets a port."""
    wanted = options.private or private_pipe.configured(env)
    if wanted:
        private_pipe.check_launch(options.chrome_args)
        return [True]
    # A snap's confinement may refuse a socket that it inherits.
    if (
        wanted is False
        or is_snap
        or not private_pipe.SUPPORTED
        or private_pipe.asks_for_port(options.chrome_args)
    ):
        return [False]
    # A wrapper script may not pass the pipe on, and some file systems cannot hold the relay's socket.
    return [True, False]


async def _start(profile: Profile, arguments: list[str], env: Mapping[str, str]) -> str:
    with profile.log.open("ab") as log_output, ExitStack() as opened:
        # Our copies of the two ends are closed, so that the browser and its relay each see the other end.
        pipe = [*map(opened.enter_context, socket.socketpair())] if private_pipe.FLAG in arguments else None
        try:
            process = subprocess.Popen(
                private_pipe.with_pipe_from_stdin(arguments) if pipe else arguments,
                stdin=pipe[0].fileno() if pipe else subprocess.DEVNULL,
                stdout=log_output,
                stderr=log_output,
                cwd=profile.folder.anchor,
                env=env_without_secrets(env),
                **detached_options(),
            )
            if pipe:
                private_pipe.start_relay(pipe[1], profile.user_data, process.pid)
        except OSError as error:
            raise _launch_error(f"{arguments[0]} could not be run: {error.strerror}.", "", env) from error
    try:
        while not (endpoint := advertised_endpoint(profile.user_data)):
            if process.poll() is not None:
                output = profile.log.read_text(errors="replace")
                raise _launch_error(
                    f"{arguments[0]} exited with status {process.returncode} as it started.", output, env
                )
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        process.kill()
        process.wait()
        raise
    return endpoint


def _launch_error(message: str, output: str, env: Mapping[str, str]) -> Failure:
    tail = "\n".join(output.strip().splitlines()[-8:])[-1500:]
    hint = next(
        (hint for marker, hint in _HINTS if marker in tail.lower()),
        _SANDBOXED_HINT
        if any(map(env.get, _SANDBOX_VARIABLES))
        else "Check that this browser starts by itself, or set CHROME_AGENT_CHROME to another.",
    )
    return Failure("browser_unavailable", f"{message} It said:\n{tail}" if tail else message, hint)
