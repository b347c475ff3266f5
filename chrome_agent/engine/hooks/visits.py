"""Records the URL that each command navigated to, for the `history` command."""

import time

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.secrets.credentials import redact_url
from chrome_agent.store import visits
from chrome_agent.types import Json


class VisitsHook(Hook):
    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if not context.has_page or context.settings.ephemeral:
            return
        main, scrub = context.page.frames.main, context.page.secrets.scrub
        if main.committed_at < context.started_at or main.unreachable or main.url.startswith("about:"):
            return
        await visits.add(
            visits.Visit(
                ts=int(time.time()),
                url=redact_url(scrub(main.url))[:2000],
                title=redact_url(reply.get("title") or "")[:300],
                page=context.page.name,
                browser=context.settings.browser,
            )
        )
