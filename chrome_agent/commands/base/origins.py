"""The web origin that a command is about: the one that it names, or else the page's."""

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Failure
from chrome_agent.urls import origin_of


def require_web_origin(url: str, context: CommandContext, key: str) -> str:
    """The origin of `url`. `key` is the request's key that can name another."""
    if origin := origin_of(url):
        return origin
    raise Failure(
        "bad_request",
        f"{context.command.name} is for an http or https site, and {url[:100] or 'about:blank'} is not one.",
        f"Run goto first, or give `{key}`.",
    )
