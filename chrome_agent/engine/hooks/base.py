"""The points at which a hook can take part in a command."""

from pathlib import Path

from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.page.page import Page
from chrome_agent.types import Json


class Hook:
    """A Failure refuses the command. From `amend_reply` or `after_command` it only adds a warning."""

    async def before_command(self, context: CommandContext) -> None:
        """After decoding, before a browser is touched."""

    async def before_connect(self, context: CommandContext, wanted: LaunchOptions) -> LaunchOptions:
        """Before this engine finds, attaches to or launches the browser."""
        return wanted

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        """For each command that needs the browser, once `context.pages` is set. `fresh`: a new connection."""

    async def before_page_handler(self, context: CommandContext) -> None:
        """For each command that needs a page, once it owns `context.page` and before its handler runs."""

    def check_path(self, context: CommandContext, path: Path) -> None:
        """For each file that a request names."""

    def check_page(self, context: CommandContext, page: Page) -> None:
        """For a page that a command looks at without owning it, as a report does."""

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        """Edit the reply, before it is redacted. Also for a failure, unless that came from decoding."""

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        """Take note of the final, redacted reply. It must not be edited here."""
