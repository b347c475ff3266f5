"""The Unix socket between the CLI and the daemon. Every CLI call imports this, so keep it light."""

import _socket
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def installation_id() -> str:
    """Identifies this copy of the package, so that a daemon does not serve a client from another one."""
    return f"{sys.prefix}\0{os.path.dirname(os.path.abspath(__file__))}"


def with_socket_path(folder: str, name: str, operation: "Callable[[str], None]") -> None:
    """Call `operation` with the socket's path. Over the limit of about 100 bytes, a relative path is used."""
    path = os.path.join(folder, name)
    if sys.platform == "win32":
        return operation(path)
    if len(os.fsencode(path)) < 100:
        return operation(path)
    previous_cwd = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        return operation(name)
    finally:
        os.fchdir(previous_cwd)
        os.close(previous_cwd)


def connect_to_daemon(folder: str, name: str) -> "_socket.socket | None":
    if sys.platform == "win32":
        from chrome_agent.frontends.daemon_port import connect_to_port

        return connect_to_port(os.path.join(folder, name))
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        with_socket_path(folder, name, connection.connect)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def encode_message(message: object) -> bytes:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    return len(data).to_bytes(4, "big") + data
