"""The points at which a hook can take part in a command."""

from pathlib import Path

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.page.page import Page
from chrome_agent.types import Json


class Hook:
    """Raising a Failure refuses the command, except in `amend_reply` and `after_command`, where it adds a warning."""

    async def before_command(self, context: CommandContext) -> None:
        """After decoding, before a browser is touched."""

    async def before_connect(self, context: CommandContext, options: LaunchOptions) -> LaunchOptions:
        """Before this engine finds, attaches to or launches the browser."""
        return options

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        """For each command that needs the browser, once `context.pages` is set. `fresh`: a new connection."""

    async def before_page_handler(self, context: CommandContext) -> None:
        """For each command that needs a page, once `context.page` is leased and before the handler runs."""

    def check_path(self, context: CommandContext, path: Path) -> None:
        """Raise to refuse a path. Called for each file that a request names."""

    def check_page(self, context: CommandContext, page: Page) -> None:
        """Raise to refuse a page that a command reads without holding its lease, as a run report does."""

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        """Edit the reply before it is redacted. Also called for a failure, unless decoding failed."""

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        """Observe the final, redacted reply, which must not be edited here."""
