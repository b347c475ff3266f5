"""The `chrome-agent` command: hands a verb to the resident engine, importing as little as it can."""

import _socket
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Global flags that take no value, so that the verb can be told from a flag's value.
SWITCHES = (
    "--headed",
    "--stealth",
    "--copy-cookies",
    "--ignore-https-errors",
    "--json",
    "--ephemeral",
    "--no-eval",
    "--read-only",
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


def asks_for_help(arguments: list[str]) -> bool:
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return "-h" in flags or "--help" in flags


def working_folder() -> str | None:
    """None if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None


def _run_folder() -> str:
    """As `store.home` finds it, which is too slow to import."""
    return os.path.abspath(
        os.path.join(os.path.expanduser(os.environ.get("CHROME_AGENT_HOME") or "~/.chrome-agent"), "run")
    )


def identity() -> str:
    """Which installation this is."""
    return f"{sys.prefix}\0{_HERE}"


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


def within(folder: str, name: str, use: "Callable[[str], None]") -> None:
    """A socket's path may be about 100 bytes long at most, so a long one is used from its folder."""
    path = os.path.join(folder, name)
    if len(os.fsencode(path)) < 100:
        return use(path)
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        return use(name)
    finally:
        os.fchdir(back)
        os.close(back)


def dial(folder: str, name: str) -> "_socket.socket | None":
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        within(folder, name, connection.connect)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def frame(message: object) -> bytes:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    return len(data).to_bytes(4, "big") + data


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


def read_input(name: str, limit: int) -> bytes:
    """Up to `limit` bytes of a file, or of stdin for `-`."""
    if name != "-":
        with open(os.path.expanduser(name), "rb") as file:
            return file.read(limit)
    data = bytearray()
    while sys.stdin and len(data) < limit and (chunk := read_stdin()):
        data += chunk
    return bytes(data[:limit])


def read_stdin() -> bytes:
    """What has come, once something has; nothing at the end."""
    while True:
        try:
            return os.read(0, 1 << 16)
        except BlockingIOError:
            _wait_until_ready([0], [])


def deliver(code: int, out: bytes, err: bytes) -> int:
    for descriptor, data in ((1, out), (2, err)):
        view = memoryview(data)
        while view:
            try:
                view = view[os.write(descriptor, view) :]
            except BlockingIOError:
                _wait_until_ready([], [descriptor])
    return code


def _wait_until_ready(to_read: list[int], to_write: list[int]) -> None:
    """A parent with an event loop may hand down streams that do not block."""
    import select

    select.select(to_read, to_write, [])
