"""Prepares a browser for --stealth, and keeps stealth on for a tab that has used it."""

import msgspec

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.features.stealth import evasions
from chrome_agent.features.stealth.state import is_stealth_tab


class StealthHook(Hook):
    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        settings, pages = context.settings, context.pages
        if not settings.stealth and context.command.needs == "page":
            page = pages.open.get(settings.page)
            if page and page.stealth:
                return
            if is_stealth_tab(page.folder if page else pages.chrome.profile.page_folder(settings.page)):
                context.settings = msgspec.structs.replace(settings, stealth=True)
        if context.settings.stealth:
            await evasions.prepare_browser(pages.chrome.connection)
