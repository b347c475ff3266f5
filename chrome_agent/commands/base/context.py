"""The context that a command's handler receives: its client, settings, browser and page."""

import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TextIO, TypeVar

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.declaration import Command, CommandRequest
from chrome_agent.commands.base.settings import Envelope, Settings
from chrome_agent.errors import Failure
from chrome_agent.macros.history import CommandHistory
from chrome_agent.macros.run_trace import RunTrace
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Frame
from chrome_agent.page.page import Page
from chrome_agent.page.page_manager import PageManager
from chrome_agent.secrets import sources
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json

T = TypeVar("T")
# The `Client.linger` of a long-lived client, such as a pipe.
LEASE_LINGER_S = 60.0


@dataclass(eq=False)
class Client:
    """One caller of the engine: a pipe, a CLI invocation, an MCP client."""

    frontend: str
    settings: Settings = field(default_factory=Settings)
    cwd: Path = field(default_factory=Path.cwd)
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    # Seconds for which the client keeps a page's lease after a command, locking out other processes.
    linger: float = 0
    # The frame that the `frame` command selected, by page name.
    frames: dict[str, Frame] = field(default_factory=dict)
    # Where the debug log goes, if not to this process's stderr.
    log_stream: TextIO | None = None
    _states: dict[type, Any] = field(default_factory=dict)

    def state(self, state_type: type[T]) -> T:
        """This client's single instance of `state_type`, for a feature that keeps state between commands."""
        if state_type not in self._states:
            self._states[state_type] = state_type()
        instance: T = self._states[state_type]
        return instance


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
        """Raise if the page may not be read. For a command that reads a page without holding its lease."""


@dataclass(eq=False)
class CommandContext:
    engine: EngineApi
    client: Client
    # The batch or macro that this command is a step of.
    parent: "CommandContext | None"
    # The request as it was sent; `request` is its decoded form.
    raw: Json
    command: Command
    request: CommandRequest
    envelope: Envelope
    settings: Settings
    started_at: float = field(default_factory=time.monotonic)
    # `pages` and `page_context` are set only for a command that needs a browser or a page.
    pages: PageManager = field(init=False)
    page_context: PageCommandContext = field(init=False)
    # The pages that this command's steps have leased, to be released when it ends.
    leased_pages: set[tuple[PageManager, str]] = field(default_factory=set)
    # Set for a batch or macro run that is reported, once it has started.
    run_trace: RunTrace | None = None

    @property
    def enclosing_trace(self) -> RunTrace | None:
        """That of this run, or of the nearest reported run that this command is a step of."""
        return self.run_trace or (self.parent.enclosing_trace if self.parent else None)

    @property
    def page(self) -> Page:
        return self.page_context.page

    @property
    def has_browser(self) -> bool:
        """Whether `pages` has been set."""
        return hasattr(self, "pages")

    @property
    def has_page(self) -> bool:
        """Whether `page_context`, and so `page`, has been set."""
        return hasattr(self, "page_context")

    @property
    def history(self) -> CommandHistory:
        """The commands that this engine has run on this command's browser."""
        name, histories = self.settings.browser, self.engine.histories
        if name not in histories:
            histories[name] = CommandHistory(name, self.engine.secrets)
        histories[name].persistent |= self.client.frontend == "cli"
        return histories[name]

    async def run(self, request: object) -> Json:
        """Run another command as a step of this one, which must not itself need a page."""
        return await self.engine.run(request, self.client, self)

    async def fetch_secret(self, source: str) -> sources.FetchedSecret:
        """Fetch the secret that a `value_from` names, and register it for redaction."""
        fetched = await sources.fetch_secret(
            source, self.client.env, self.page_context.deadline if self.has_page else math.inf
        )
        self.engine.secrets.add([fetched.value])
        return fetched

    def resolve_path(self, name: str) -> Path:
        """Make a caller's path absolute and check it against the policy. Use this for every path in a request."""
        path = absolute_path(name, self.client.cwd)
        self.engine.check_path(self, path)
        return path


def absolute_path(name: str, cwd: Path) -> Path:
    """Resolve a caller's path against `cwd`, without checking the policy."""
    if "\0" in name or not name:
        raise Failure("bad_request", f"{name[:80]!r} is not a path.", "Give a file's name or path.")
    return Path(os.path.abspath(cwd / os.path.expanduser(name)))
