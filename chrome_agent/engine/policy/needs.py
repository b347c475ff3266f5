"""What one request would do: its command's traits, as its own keys change them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from chrome_agent.commands.checkpoint import Checkpoint
from chrome_agent.commands.declare import Command, Request
from chrome_agent.commands.navigate import full_url
from chrome_agent.errors import Failure
from chrome_agent.page.checkpoints import format as checkpoints

Test = Callable[[Any], object]

# For the commands whose traits hold only for some requests.
_SENDS_INPUT: dict[str, Test] = {
    "scroll": lambda _: False,
    "download": lambda request: not request.url,
    "dialog": lambda request: request.action != "dismiss",
}
_RUNS_SCRIPT: dict[str, Test] = {
    "route": lambda request: request.action not in ("list", "clear"),
    "wait": lambda request: any(each.what == "js" for each in request.conditions()),
}
_HISTORY = ("back", "forward", "reload")


def sends_input(command: Command, request: Request) -> bool:
    test = _SENDS_INPUT.get(command.name)
    return bool(test(request)) if test else command.acts


def runs_script(command: Command, request: Request) -> bool:
    test = _RUNS_SCRIPT.get(command.name)
    return bool(test(request)) if test else command.runs_script


def speaks_cdp(command: Command) -> bool:
    return command.name.partition("_")[0] == "cdp"


def only_looks(command: Command) -> bool:
    """Whether no request of this command changes a page, a file or a browser."""
    return command.reads and not (command.acts or command.navigates or command.writes_files)


def opens(command: Command, request: Request) -> str | None:
    """The URL that it asks to have loaded. That of a file to save may be relative."""
    url = getattr(request, "url", None)
    if isinstance(request, Checkpoint) and request.action == "restore":
        saved = checkpoints.load(request.name)
        url = saved and saved.url
    if not isinstance(url, str) or not command.navigates:
        return None
    with suppress(Failure):
        return url if command.writes_files else full_url(url)
    return url


def leaves(command: Command, request: Request) -> bool:
    """Whether it takes the page elsewhere without reading it or acting on it first."""
    return command.name in _HISTORY or bool(opens(command, request) and not command.writes_files)
