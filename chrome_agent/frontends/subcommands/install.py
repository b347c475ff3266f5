"""The `install` subcommand: downloads Chrome for Testing."""

import os
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.browser.installations import find_browser
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import print_result
from chrome_agent.frontends.subcommand_registry import Subcommand


class InstallFlags(msgspec.Struct, kw_only=True):
    """Download Chrome for Testing into the state folder.

    It is used where no other browser is installed, and on macOS for every headless launch.
    """

    build: Annotated[str, Meta(description="stable, beta, dev, canary, or a major or full version.")] = (
        "stable"
    )
    headless_shell: Annotated[bool, Meta(description="The smaller build that has no window.")] = False
    mirror: (
        Annotated[str, Meta(description="A URL to download from instead; or $CHROME_AGENT_MIRROR.")] | None
    ) = None


def main(flags: InstallFlags, settings: Settings) -> int:
    from chrome_agent.browser.build_download import install

    mirror = (flags.mirror or os.environ.get("CHROME_AGENT_MIRROR", "")).strip() or None
    build = install("chrome-headless-shell" if flags.headless_shell else "chrome", flags.build, mirror)
    path, chosen = str(build.executable), None
    with suppress(Failure):
        chosen = find_browser(headless_for=Profile(settings.browser).user_data)
    lines = [f"{'Installed' if build.downloaded else 'Already installed:'} {build.version} at {path}"]
    if chosen != path:
        lines.append(
            f"Launches use {chosen or 'another path'}. To use this one, set CHROME_AGENT_CHROME to its path."
        )
    fields = {"version": build.version, "path": path, "downloaded": build.downloaded, "used": chosen == path}
    return print_result(settings, fields, *lines)


SUBCOMMAND = Subcommand(InstallFlags, main, "install stable", "Browser", ("build",))
