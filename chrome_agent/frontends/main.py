"""The `chrome-agent` command: hands a verb to the resident engine, importing as little as it can."""

import _socket
import marshal
import os
import sys

from chrome_agent.frontends.daemon_socket import dial, frame, identity
from chrome_agent.frontends.terminal import (
    SWITCHES,
    asks_for_help,
    deliver,
    read_input,
    working_folder,
)

# Not worth starting an engine for.
_PASSING = ("close", "status", "browsers", "doctor", "logs", "pause", "resume")
_HERE = os.path.dirname(os.path.abspath(__file__))


def main() -> int:
    try:
        return _main(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except OSError as error:
        said = f"error (io): The output could not be written: {error.strerror}. The command may have run.\n"
        return deliver(1, b"", said.encode())


def _main(arguments: list[str]) -> int:
    verb, browser = glance(arguments)
    resident = os.environ.get("CHROME_AGENT_RESIDENT") != "0" and hasattr(_socket, "AF_UNIX")
    # Anything else is refused, and must not be used in a path first.
    plain = all(word[:1].isalnum() and not {"/", "\\"} & set(word) for word in (verb, browser))
    local = verb == "help" or os.path.exists(
        os.path.join(_HERE, "subcommands", f"{verb.replace('-', '_')}.py")
    )
    if resident and plain and not local and not asks_for_help(arguments) and (cwd := working_folder()):
        # Twice more, for an engine that ended or stepped aside before it took the request.
        for _ in range(3):
            connection = _connect(browser, start=verb not in _PASSING)
            if connection is None:
                break
            if (code := _converse(connection, arguments, cwd)) is not None:
                # Nothing is buffered, and tidying the interpreter up takes as long as a click.
                os._exit(code)
    from chrome_agent.frontends.cli import run_here

    return run_here(arguments)


def glance(arguments: list[str]) -> tuple[str, str]:
    """The verb and the browser's name, without parsing the rest."""
    verb, browser = "", "default"
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word == "--browser":
            browser = next(words, "")
        elif word.startswith("--browser="):
            browser = word[10:]
        elif not verb and not word.startswith("-"):
            verb = word
        elif word == "--chrome-arg" or (
            not verb and word.replace("_", "-") not in SWITCHES and "=" not in word
        ):
            next(words, "")
    return verb, browser


def _run_folder() -> str:
    """As `store.home` finds it, which is too slow to import."""
    return os.path.abspath(
        os.path.join(os.path.expanduser(os.environ.get("CHROME_AGENT_HOME") or "~/.chrome-agent"), "run")
    )


def _connect(browser: str, *, start: bool) -> "_socket.socket | None":
    folder, name = _run_folder(), f"{browser}.sock"
    try:
        if connection := dial(folder, name):
            return connection
        if not start:
            return None
        from chrome_agent.frontends.daemon_launcher import start_engine

        return start_engine(folder, name)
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


def _converse(connection: "_socket.socket", arguments: list[str], cwd: str) -> int | None:
    """The exit code, or None if the engine never took the request."""
    taken = False
    try:
        connection.sendall(frame((identity(), arguments, cwd, dict(os.environ))))
        while True:
            kind, *rest = marshal.loads(_receive(connection, int.from_bytes(_receive(connection, 4), "big")))
            if kind == "done":
                break
            taken = True
            if kind == "read":
                connection.sendall(frame(_read_for_engine(*rest)))
    except ConnectionError:
        if not taken:
            return None
        from chrome_agent.frontends.cli import engine_died

        rest = list(engine_died(arguments))
    finally:
        connection.close()
    return deliver(*rest)


def _read_for_engine(name: str, limit: int) -> object:
    """Only this process can open /dev/stdin or a shell's <(…). An OSError goes as its arguments."""
    try:
        return read_input(name, limit)
    except OSError as error:
        return error.errno, error.strerror, error.filename
