"""Refuses commands while a browser is paused, applies its lifetime flags, and marks it used for the idle watchdog."""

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

# A person who paused the browser may still open it in a window and hide it again.
_ALLOWED_WHILE_PAUSED = ("show", "hide")


class LifetimeHook(Hook):
    def __init__(self) -> None:
        self._profiles: dict[str, Profile] = {}

    async def before_command(self, context: CommandContext) -> None:
        if context.command.needs == "nothing":
            return
        name = context.settings.browser
        profile = self._profiles.get(name) or self._profiles.setdefault(name, Profile(name))
        is_show_or_hide_step = context.parent and context.parent.command.name in _ALLOWED_WHILE_PAUSED
        if os.access(profile.pause_marker, os.F_OK) and not is_show_or_hide_step:
            raise Failure(
                "busy",
                f"Browser {name!r} is paused, so {context.command.name} was not run.",
                "Wait for whoever paused it to run resume, or ask them to.",
                paused=True,
            )

    async def before_connect(self, context: CommandContext, options: LaunchOptions) -> LaunchOptions:
        options = _with_lifetime_flags(options, context)
        if options.connect and (options.clone_from or options.ephemeral):
            raise Failure(
                "bad_request",
                "--clone-from and --ephemeral are for a browser that chrome-agent launches.",
                "Leave them out, or leave out --connect.",
            )
        return options

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        settings, profile = context.settings, context.pages.chrome.profile
        with suppress(OSError, Failure):
            profile.mark_used()
        if settings.ephemeral or settings.clone_from or settings.idle_minutes is not None:
            checked = context.client.state(_CheckedBrowsers)
            if fresh or profile.name not in checked:
                lifetime = seeding.resolve_lifetime(
                    profile, _with_lifetime_flags(LaunchOptions(), context), new=False
                )
                if lifetime != profile.lifetime():
                    profile.save_lifetime(lifetime)
                checked.add(profile.name)

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        # Page commands need no mark here, since the page's lease records when they end.
        if context.command.needs == "browser" and context.has_browser:
            with suppress(OSError, Failure):
                context.pages.chrome.profile.mark_used()


class _CheckedBrowsers(set[str]):
    """The browsers that a client's flags have been checked against."""


def _with_lifetime_flags(options: LaunchOptions, context: CommandContext) -> LaunchOptions:
    settings = context.settings
    return replace(
        options,
        clone_from=settings.clone_from,
        ephemeral=settings.ephemeral,
        idle_minutes=settings.idle_minutes,
    )
