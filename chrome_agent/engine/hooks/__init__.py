"""What happens around every command. Each subclass of Hook in this package is made for every engine."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from chrome_agent.browser.launch import Wanted
from chrome_agent.cdp.connection import Json
from chrome_agent.commands.context import Context
from chrome_agent.page.page import Page


class Hook:
    """Any method but `finished` may refuse the command by raising a Failure."""

    async def admit(self, context: Context) -> None:
        """After decoding, before a browser is touched."""

    async def connecting(self, context: Context, wanted: Wanted) -> Wanted:
        """Before this engine finds, attaches to or launches the browser."""
        return wanted

    async def connected(self, context: Context, *, fresh: bool) -> None:
        """For each command that needs the browser, once `context.pages` is set. `fresh`: a new connection."""

    async def opened(self, context: Context) -> None:
        """For each command that needs a page, once it owns `context.page` and before its handler runs."""

    def check_path(self, context: Context, path: Path) -> None:
        """For each file that a request names."""

    def check_page(self, context: Context, page: Page) -> None:
        """For a page that a command looks at without owning it, as a report does."""

    async def finished(self, context: Context, reply: Json) -> None:
        """With the redacted reply, which it may add to. Also for a failure, unless that came from decoding."""


@cache
def kinds() -> list[type[Hook]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return sorted(Hook.__subclasses__(), key=lambda kind: kind.__module__)
