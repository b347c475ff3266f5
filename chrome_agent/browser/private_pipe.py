"""--private: launching a browser on its debugging pipe, with no port, and connecting to it through its relay.

The endpoint is `unix://PATH`. The socket's name is new for each run of the browser, as a WebSocket's path is.
"""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from chrome_agent.browser.endpoints import PRIVATE_SCHEME
from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.cdp.connection import CdpError, Connection
from chrome_agent.cdp.local import LocalSocket
from chrome_agent.errors import Failure
from chrome_agent.store import config, log_file

FLAG = "--remote-debugging-pipe"
SUPPORTED = hasattr(socket, "AF_UNIX") and sys.platform != "win32"
# The idle watchdog looks for the same prefix.
_SOCKET_PREFIX = "DevToolsSocket-"
_ANSWER_TIMEOUT_S = 10.0
# Flags that only make sense to a caller who means to reach the browser's port.
_PORT_FLAGS = ("--remote-debugging-port", "--remote-debugging-address", "--remote-allow-origins")


def configured(env: Mapping[str, str]) -> bool | None:
    """Whether the user's settings ask for a private browser or for a port. None if they do not say."""
    if value := env.get("CHROME_AGENT_PRIVATE"):
        return value != "0"
    return config.load().private


def asks_for_port(chrome_args: tuple[str, ...]) -> bool:
    return any(argument.startswith(_PORT_FLAGS) for argument in chrome_args)


def check_launch(chrome_args: tuple[str, ...]) -> None:
    if not SUPPORTED:
        raise Failure(
            "unsupported",
            "A private browser needs Unix sockets, which Python does not have on this system.",
            "Leave out --private, CHROME_AGENT_PRIVATE and config.toml's `private`.",
        )
    if asks_for_port(chrome_args):
        raise Failure(
            "bad_request",
            "A private browser has no debugging port, and --chrome-arg asks for one.",
            "Leave out that --chrome-arg, or else --private, CHROME_AGENT_PRIVATE and config.toml's `private`.",
        )


def with_pipe_from_stdin(arguments: list[str]) -> list[str]:
    """Chrome reads its pipe from descriptor 3 and writes it to 4, and Popen can only set 0 to 2."""
    return ["/bin/sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", *arguments]


def start_relay(pipe: socket.socket, user_data: Path, browser_pid: int) -> None:
    path = user_data / f"{_SOCKET_PREFIX}{os.urandom(8).hex()}"
    with log_file.opened() as output:
        subprocess.Popen(
            [sys.executable, "-m", "chrome_agent.browser.private_relay", str(path), str(browser_pid)],
            stdin=pipe.fileno(),
            stdout=output,
            stderr=output,
            cwd=Path(__file__).parents[2],
            env=env_without_secrets(os.environ),
            **detached_options(),
        )


def socket_files(user_data: Path) -> list[Path]:
    return list(user_data.glob(f"{_SOCKET_PREFIX}*"))


def socket_endpoint(user_data: Path) -> str | None:
    return next((f"{PRIVATE_SCHEME}{path}" for path in socket_files(user_data)), None)


async def connect_to_relay(endpoint: str) -> Connection | None:
    """None when no browser answers there. The relay accepts connections for a hung browser too."""
    try:
        connection = Connection(await LocalSocket.open(Path(endpoint.removeprefix(PRIVATE_SCHEME))))
    except OSError:
        return None
    try:
        await asyncio.wait_for(connection.browser_version(), _ANSWER_TIMEOUT_S)
    except BaseException as error:
        connection.close()
        if not isinstance(error, Failure | CdpError | TimeoutError):
            raise
        return None
    return connection
