"""Prepares the debugger for each command, and marks verdicts that a debugger pause made unknown."""

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.features.devtools.source_map_cache import SourceMapCache
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.policy import policy_file
from chrome_agent.types import Json


class DebuggerHook(Hook):
    async def before_page_handler(self, context: CommandContext) -> None:
        devtools, profile = context.page.feature(DevToolsState), context.pages.chrome.profile
        context.page.feature(SourceMapCache).has_origin_rules = lambda: (
            policy_file.load(profile).limits_origins
        )
        if devtools.debugger:
            await devtools.debugger.before_command(leaving=context.request.leaves_page())

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        if "paused" in reply and reply.get("verdict") == "unknown":
            # The read failed because the debugger paused the page, so report that as the reason.
            reply["verdict_reason"] = "paused"
