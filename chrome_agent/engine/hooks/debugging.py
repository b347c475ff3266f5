"""What a debugger's pause means for other commands."""

from chrome_agent.cdp.connection import Json
from chrome_agent.commands.context import Context
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.policy import kept
from chrome_agent.page.parts.instruments import Instruments


class Debugging(Hook):
    async def opened(self, context: Context) -> None:
        part, profile = context.page.part(Instruments), context.pages.chrome.profile
        part.fenced = lambda: kept.load(profile).limits_origins
        if part.debugger:
            await part.debugger.before_command(leaving=context.request.leaves())

    async def amend_reply(self, context: Context, reply: Json) -> None:
        if "paused" in reply and reply.get("verdict") == "unknown":
            # The page is not unreadable, only stopped.
            reply["verdict_reason"] = "paused"
