"""Holding back the commands of a paused browser, and telling its keeper that it is in use."""

import os
from contextlib import suppress

from msgspec.structs import replace

from chrome_agent.browser import seeding
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.types import Json

# A person who has paused the agents may still take the browser into a window and hand it back.
_WHILE_PAUSED = ("show", "hide")


class LifetimeHook(Hook):
    def __init__(self) -> None:
        self._profiles: dict[str, Profile] = {}

    async def before_command(self, context: CommandContext) -> None:
        if context.command.needs == "nothing":
            return
        name = context.settings.browser
        profile = self._profiles.get(name) or self._profiles.setdefault(name, Profile(name))
        handing_over = context.parent and context.parent.command.name in _WHILE_PAUSED
        if os.access(profile.pause_marker, os.F_OK) and not handing_over:
            raise Failure(
                "busy",
                f"Browser {name!r} is paused, so {context.command.name} was not run.",
                "Wait for whoever paused it to run resume, or ask them to.",
                paused=True,
            )

    async def before_connect(self, context: CommandContext, wanted: LaunchOptions) -> LaunchOptions:
        wanted = _with_life(wanted, context)
        if wanted.connect and (wanted.clone_from or wanted.ephemeral):
            raise Failure(
                "bad_request",
                "--clone-from and --ephemeral are for a browser that chrome-agent launches.",
                "Leave them out, or leave out --connect.",
            )
        return wanted

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        settings, profile = context.settings, context.pages.chrome.profile
        with suppress(OSError, Failure):
            profile.mark_used()
        if settings.ephemeral or settings.clone_from or settings.idle_minutes is not None:
            applied = context.client.state(_CheckedBrowsers)
            if fresh or profile.name not in applied:
                life = seeding.resolve_lifetime(profile, _with_life(LaunchOptions(), context), new=False)
                if life != profile.lifetime():
                    profile.save_lifetime(life)
                applied.add(profile.name)

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        # A page's lease tells of the end of its own commands.
        if context.command.needs == "browser" and context.has_browser:
            with suppress(OSError, Failure):
                context.pages.chrome.profile.mark_used()


class _CheckedBrowsers(set[str]):
    """The browsers that a client's flags have been checked against."""


def _with_life(wanted: LaunchOptions, context: CommandContext) -> LaunchOptions:
    settings = context.settings
    return replace(
        wanted,
        clone_from=settings.clone_from,
        ephemeral=settings.ephemeral,
        idle_minutes=settings.idle_minutes,
    )
