"""Verbs that are not commands: they run in the caller's process, and may hold its stdin and stdout.

Each module here is the verb of its name, and declares it as `VERB`.
"""

import asyncio
import importlib
import pkgutil
import signal
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from chrome_agent.commands.base.settings import Settings


class Subcommand(NamedTuple):
    # Its fields are the verb's flags, and its docstring the help.
    flags: type[msgspec.Struct]
    # Returns the exit code. A Failure is printed like any other.
    main: Callable[[Any, Settings], int]
    example: str
    group: str
    positional: tuple[str, ...] = ()


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> Subcommand:
    verb: Subcommand = importlib.import_module(f"{__name__}.{name}").VERB
    return verb


def find(word: str) -> Subcommand | None:
    return load(name) if (name := word.replace("-", "_")) in names() else None


def on_signal(end: Callable[[int], object]) -> None:
    """Have the running loop call `end` with the exit code for Ctrl+C or SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ():
        asyncio.get_running_loop().add_signal_handler(number, end, 128 + number)
