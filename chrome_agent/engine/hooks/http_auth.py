"""Gives a page its stored HTTP logins. Their passwords may have to come from the caller's environment."""

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.features.auth.http_auth import HttpAuth


class HttpAuthHook(Hook):
    async def before_page_handler(self, context: CommandContext) -> None:
        await context.page.feature(HttpAuth).load(context.fetch_secret)
