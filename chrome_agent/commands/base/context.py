"""What a handler is given."""

import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.declaration import Command, CommandRequest
from chrome_agent.commands.base.settings import Envelope, Settings
from chrome_agent.errors import Failure
from chrome_agent.macros.history import CommandHistory
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Frame
from chrome_agent.page.page import Page
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets import sources
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json

T = TypeVar("T")
# The `linger` of a client that outlasts a command.
LEASE_LINGER_S = 60.0


@dataclass(eq=False)
class Client:
    """One caller of the engine: a pipe, a CLI invocation, an MCP client."""

    frontend: str
    settings: Settings = field(default_factory=Settings)
    cwd: Path = field(default_factory=Path.cwd)
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    # Seconds for which it keeps a page from other processes after a command.
    linger: float = 0
    # What `frame` has bound, by page name.
    frames: dict[str, Frame] = field(default_factory=dict)
    _states: dict[type, Any] = field(default_factory=dict)

    def state(self, kind: type[T]) -> T:
        """This client's one instance of `kind`, for a feature that remembers something between commands."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: T = self._states[kind]
        return found


class EngineApi(Protocol):
    """The engine, as a handler may use it."""

    secrets: Secrets
    browsers: dict[str, PageManager]
    histories: dict[str, CommandHistory]

    async def run(self, request: object, client: Client, parent: "CommandContext | None" = None) -> Json: ...

    def validate(self, request: object) -> Command:
        """Refuse a request that `run` could not decode."""

    async def ensure_browser(self, context: "CommandContext") -> PageManager: ...

    async def launch_options(self, context: "CommandContext") -> LaunchOptions:
        """How the command's browser would be launched now."""

    def check_path(self, context: "CommandContext", path: Path) -> None: ...

    def check_page(self, context: "CommandContext", page: Page) -> None:
        """Refuse a page that may not be looked at, for a command that does so without owning it."""


@dataclass(eq=False)
class CommandContext:
    engine: EngineApi
    client: Client
    # The batch or macro that this is a step of.
    parent: "CommandContext | None"
    # The request as it was sent, and decoded.
    raw: Json
    command: Command
    request: CommandRequest
    envelope: Envelope
    settings: Settings
    started_at: float = field(default_factory=time.monotonic)
    # Set for a command that needs them.
    pages: PageManager = field(init=False)
    page_context: PageCommandContext = field(init=False)
    # The pages that its steps have used.
    leased_pages: set[tuple[PageManager, str]] = field(default_factory=set)

    @property
    def page(self) -> Page:
        return self.page_context.page

    @property
    def has_browser(self) -> bool:
        """Whether the command got as far as `pages`."""
        return hasattr(self, "pages")

    @property
    def has_page(self) -> bool:
        """Whether it got as far as `turn` and `page`."""
        return hasattr(self, "page_context")

    @property
    def history(self) -> CommandHistory:
        """What this engine has run on the command's browser."""
        name, histories = self.settings.browser, self.engine.histories
        if name not in histories:
            histories[name] = CommandHistory(name, self.engine.secrets)
        histories[name].persistent |= self.client.frontend == "cli"
        return histories[name]

    async def run(self, request: object) -> Json:
        """Run another command as a step of this one, which must not itself need a page."""
        return await self.engine.run(request, self.client, self)

    async def fetch_secret(self, source: str) -> sources.FetchedSecret:
        """The secret that a `value_from` names. From now on it is redacted."""
        fetched = await sources.fetch(
            source, self.client.env, self.page_context.deadline if self.has_page else math.inf
        )
        self.engine.secrets.add([fetched.value])
        return fetched

    def resolve_path(self, name: str) -> Path:
        """A caller's path, made absolute. Every file that a request names goes through here."""
        path = absolute_path(name, self.client.cwd)
        self.engine.check_path(self, path)
        return path


def absolute_path(name: str, cwd: Path) -> Path:
    """The path that a caller in `cwd` means. No policy is asked."""
    if "\0" in name or not name:
        raise Failure("bad_request", f"{name[:80]!r} is not a path.", "Give a file's name or path.")
    return Path(os.path.abspath(cwd / os.path.expanduser(name)))
