"""How a command is declared. Every frontend, the schemas and the reference derive from these declarations."""

import importlib
import pkgutil
import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec

from chrome_agent.types import Json


class CommandRequest(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A command's own keys. Its docstring is the command's help, and the first line its summary."""

    def check(self) -> None:
        """Validate what the field types cannot express. Runs before a browser is touched."""

    def traits(self) -> dict[str, Any]:
        """Overrides of `Command` fields for this request: a `list` action may need no page, for example."""
        return {}

    def timeout_s(self, timeout: float | None) -> float:
        """The seconds that the command may take, given the caller's `timeout`."""
        return timeout or 30

    def url_to_open(self) -> str | None:
        """The URL that the request would load, for the policy to check. A download's URL may be relative."""
        return None

    def leaves_page(self) -> bool:
        """Whether the request navigates away without first reading or acting on the current page."""
        return self.url_to_open() is not None


class Shell(Protocol):
    """The terminal that a CLI command was typed in."""

    cwd: Path

    async def read(self, name: str) -> str:
        """The text of a file, or of stdin for `-`."""

    @property
    def read_input(self) -> Callable[[str, int], Awaitable[bytes]]:
        """Reads up to so many bytes of a file, or of stdin for `-`."""


class CliSpec(NamedTuple):
    # An example command line, without the program's name.
    example: str
    positional: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # Flags that only the CLI has, and the function that turns parsed arguments into request keys.
    flags: type[msgspec.Struct] | None = None
    adapt: Callable[[Json, Shell], Awaitable[Json]] | None = None
    # Formats a reply as text. The second argument is the parsed command line.
    show: Callable[[Json, Json], str] | None = None
    exit_code: Callable[[Json], int] | None = None


# A handler takes the request and its CommandContext.
Handler = Callable[[Any, Any], Awaitable[Any]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True, kw_only=True)
class Command:
    name: str
    handler: Handler
    cli: CliSpec
    # The section of the help that lists the command.
    group: str
    # What the dispatcher prepares for the handler. A command that needs nothing also gets no deadline.
    needs: Literal["page", "browser", "nothing"] = "page"
    # The command sends input to the page.
    acts: bool = False
    # The command's input only scrolls or dismisses something, so --read-only allows it.
    allowed_when_read_only: bool = False
    # The command opens a URL, so it may restart a browser that died or reopen a page that was closed.
    navigates: bool = False
    runs_script: bool = False
    # The command gives the caller raw DevTools Protocol access, which could undo any policy rule.
    exposes_cdp: bool = False
    writes_files: bool = False
    # The command may run while the page is blocked, by a dialog for example.
    during_dialog: bool = False
    # Reply keys that are exempt from secret redaction.
    unredacted: tuple[str, ...] = ()
    # Running the command twice does no harm, so it is retried if the page navigates meanwhile.
    repeatable: bool = False
    # The command may change one of chrome-agent's own settings or buffers.
    changes_settings: bool = False
    # The command runs other commands of the caller's as its steps.
    has_steps: bool = False
    # The command goes into the history and into recordings. Off where a request may hold megabytes of a file.
    recorded: bool = True

    @property
    def is_read_only(self) -> bool:
        """Whether the command changes no page, file or browser."""
        return self.repeatable and not (
            self.acts or self.changes_settings or self.navigates or self.writes_files
        )

    @property
    def request(self) -> type[CommandRequest]:
        request_type: type[CommandRequest] = _cached_type_hints(self.handler)["request"]
        return request_type

    @property
    def reply(self) -> Any:
        return _cached_type_hints(self.handler)["return"]

    @property
    def doc(self) -> str:
        return "\n".join(line.strip() for line in (self.request.__doc__ or "").strip().splitlines())

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


_cached_type_hints = cache(typing.get_type_hints)
_registry: dict[str, Command] = {}


def command(name: str, cli: CliSpec, **traits: Any) -> Callable[[H], H]:
    """Declare `async def handler(request: SomeRequest, context: CommandContext) -> SomeReply`.

    `traits` are fields of `Command`.
    """

    def declare(handler: H) -> H:
        _registry[name] = Command(name=name, handler=handler, cli=cli, **traits)
        return handler

    return declare


@cache
def commands() -> dict[str, Command]:
    """Every command declared in a module of `commands/`."""
    for module in pkgutil.iter_modules([str(Path(__file__).parents[1])]):
        importlib.import_module(f"chrome_agent.commands.{module.name}")
    return dict(sorted(_registry.items()))


@cache
def commands_and_aliases() -> dict[str, Command]:
    """The commands by their names and aliases."""
    return commands() | {alias: each for each in commands().values() for alias in each.cli.aliases}


def lookup_command(name: str) -> Command | None:
    return commands_and_aliases().get(name.replace("-", "_"))
