"""The `chrome-agent` command: passes the command line to the daemon, importing as little as it can."""

import _socket
import marshal
import os
import sys

from chrome_agent.frontends.daemon_socket import connect_to_daemon, encode_message, installation_id
from chrome_agent.frontends.terminal import SWITCHES, asks_for_help, read_input, working_folder, write_output

# These commands use a running daemon, but are not worth starting one for.
_NO_DAEMON_START = ("close", "status", "browsers", "doctor", "logs", "pause", "resume")
_FRONTENDS_FOLDER = os.path.dirname(os.path.abspath(__file__))


def main() -> int:
    try:
        return _main(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except OSError as error:
        message = (
            f"error (io): The output could not be written: {error.strerror}. The command may have run.\n"
        )
        return write_output(1, b"", message.encode())


def _main(arguments: list[str]) -> int:
    command_name, browser = peek_command_and_browser(arguments)
    daemon_enabled = os.environ.get("CHROME_AGENT_RESIDENT") != "0"
    # Both names go into file paths below. Unsafe ones are left to `run_in_process`, which refuses them.
    names_are_safe = all(
        word[:1].isalnum() and not {"/", "\\"} & set(word) for word in (command_name, browser)
    )
    runs_locally = command_name == "help" or os.path.exists(
        os.path.join(_FRONTENDS_FOLDER, "subcommands", f"{command_name.replace('-', '_')}.py")
    )
    if (
        daemon_enabled
        and names_are_safe
        and not runs_locally
        and not asks_for_help(arguments)
        and (cwd := working_folder())
    ):
        # Retry twice, in case the daemon exits or starts shutting down before it accepts the request.
        for _ in range(3):
            connection = _connect(browser, start=command_name not in _NO_DAEMON_START)
            if connection is None:
                break
            if (code := _run_on_daemon(connection, arguments, cwd)) is not None:
                # Skip the interpreter's shutdown, which takes as long as a click. No output is buffered.
                os._exit(code)
    from chrome_agent.frontends.cli import run_in_process

    return run_in_process(arguments)


def peek_command_and_browser(arguments: list[str]) -> tuple[str, str]:
    """The command's name and the browser's name, without parsing the rest."""
    command_name, browser = "", "default"
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word == "--browser":
            browser = next(words, "")
        elif word.startswith("--browser="):
            browser = word[10:]
        elif not command_name and not word.startswith("-"):
            command_name = word
        elif word == "--chrome-arg" or (
            not command_name and word.replace("_", "-") not in SWITCHES and "=" not in word
        ):
            next(words, "")
    return command_name, browser


def _run_folder() -> str:
    """The folder of daemon sockets. Repeats the logic of `store.home`, which is too slow to import."""
    return os.path.abspath(
        os.path.join(os.path.expanduser(os.environ.get("CHROME_AGENT_HOME") or "~/.chrome-agent"), "run")
    )


def _connect(browser: str, *, start: bool) -> "_socket.socket | None":
    folder, name = _run_folder(), f"{browser}.sock"
    try:
        if connection := connect_to_daemon(folder, name):
            return connection
        if not start:
            return None
        from chrome_agent.frontends.daemon_launcher import start_daemon

        return start_daemon(folder, name)
    except OSError:
        return None


def _receive(connection: "_socket.socket", size: int) -> bytes:
    chunks = []
    while size:
        chunk = connection.recv(min(size, 1 << 20))
        if not chunk:
            raise ConnectionResetError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


def _run_on_daemon(connection: "_socket.socket", arguments: list[str], cwd: str) -> int | None:
    """The exit code, or None if the daemon never accepted the request."""
    accepted = False
    try:
        connection.sendall(encode_message((installation_id(), arguments, cwd, dict(os.environ))))
        while True:
            kind, *rest = marshal.loads(_receive(connection, int.from_bytes(_receive(connection, 4), "big")))
            if kind == "done":
                break
            accepted = True
            if kind == "read":
                connection.sendall(encode_message(_read_for_daemon(*rest)))
    except ConnectionError:
        if not accepted:
            return None
        from chrome_agent.frontends.cli import daemon_died_output

        rest = list(daemon_died_output(arguments))
    finally:
        connection.close()
    return write_output(*rest)


def _read_for_daemon(name: str, limit: int) -> object:
    """Only this process can open /dev/stdin or a shell's <(…). An OSError is returned as its arguments."""
    try:
        return read_input(name, limit)
    except OSError as error:
        return error.errno, error.strerror, error.filename
