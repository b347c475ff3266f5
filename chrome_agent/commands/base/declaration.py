"""How a command is declared. Every front, the schemas and the reference derive from this."""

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
        """Refuse what the types cannot, before a browser is touched."""

    def traits(self) -> dict[str, Any]:
        """Those of Command's traits that differ for this request, as for `list` among other actions."""
        return {}

    def timeout_s(self, timeout: float | None) -> float:
        """The seconds that it may take, given the caller's `timeout`."""
        return timeout or 30

    def url_to_open(self) -> str | None:
        """The URL that it asks to have loaded, for the policy to judge. That of a file to save may be relative."""
        return None

    def leaves_page(self) -> bool:
        """Whether it takes the page elsewhere without reading it or acting on it first."""
        return self.url_to_open() is not None


class Shell(Protocol):
    """The terminal that a CLI verb was typed in."""

    cwd: Path

    async def read(self, name: str) -> str:
        """The text of a file, or of stdin for `-`."""


class CliSpec(NamedTuple):
    # Without the program's name.
    example: str
    positional: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # Flags that only the CLI has, and what turns the parsed arguments into the request's keys.
    flags: type[msgspec.Struct] | None = None
    adapt: Callable[[Json, Shell], Awaitable[Json]] | None = None
    # A reply as text, given the parsed arguments too.
    show: Callable[[Json, Json], str] | None = None
    exit_code: Callable[[Json], int] | None = None


# Takes the request and its CommandContext.
Handler = Callable[[Any, Any], Awaitable[Any]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True, kw_only=True)
class Command:
    name: str
    handler: Handler
    cli: CliSpec
    # Where the help lists it.
    group: str
    # What the dispatcher has ready for the handler. One that needs nothing has no deadline either.
    needs: Literal["page", "browser", "nothing"] = "page"
    # It sends input to the page.
    acts: bool = False
    # That input only moves the view or declines something, so --read-only allows it.
    allowed_when_read_only: bool = False
    # It opens a URL, so it may start a browser that died or reopen a page that was closed.
    navigates: bool = False
    runs_script: bool = False
    # It hands the caller the DevTools Protocol, with which any rule could be undone.
    exposes_cdp: bool = False
    writes_files: bool = False
    # It may run while the page cannot answer: in a dialog, say.
    during_dialog: bool = False
    # Keys of the reply that are given as they are, secrets and all.
    unredacted: tuple[str, ...] = ()
    # Running it twice does no harm, so it is run again if the page navigates under it.
    repeatable: bool = False
    # It may change one of our settings or buffers.
    changes_settings: bool = False
    # It runs the caller's commands as its steps.
    has_steps: bool = False

    @property
    def is_read_only(self) -> bool:
        """It changes no page, file or browser."""
        return self.repeatable and not (
            self.acts or self.changes_settings or self.navigates or self.writes_files
        )

    @property
    def request(self) -> type[CommandRequest]:
        kind: type[CommandRequest] = _hints(self.handler)["request"]
        return kind

    @property
    def reply(self) -> Any:
        return _hints(self.handler)["return"]

    @property
    def doc(self) -> str:
        return "\n".join(line.strip() for line in (self.request.__doc__ or "").strip().splitlines())

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


_hints = cache(typing.get_type_hints)
_declared: dict[str, Command] = {}


def command(name: str, cli: CliSpec, **traits: Any) -> Callable[[H], H]:
    """Declare `async def handler(request: SomeRequest, context: Context) -> SomeReply`. `traits` are Command's."""

    def declare(handler: H) -> H:
        _declared[name] = Command(name=name, handler=handler, cli=cli, **traits)
        return handler

    return declare


@cache
def commands() -> dict[str, Command]:
    """Every command declared in a module of `commands/`."""
    for module in pkgutil.iter_modules([str(Path(__file__).parents[1])]):
        importlib.import_module(f"chrome_agent.commands.{module.name}")
    return dict(sorted(_declared.items()))


@cache
def commands_and_aliases() -> dict[str, Command]:
    """The commands by their names and aliases."""
    return commands() | {alias: each for each in commands().values() for alias in each.cli.aliases}


def lookup_command(word: str) -> Command | None:
    return commands_and_aliases().get(word.replace("-", "_"))
