"""Declaring and finding the subcommands, each a module of `subcommands/`."""

import asyncio
import importlib
import pkgutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from chrome_agent.commands.base.settings import Settings


class Subcommand(NamedTuple):
    # The struct's fields are the subcommand's flags, and its docstring is the help.
    flags: type[msgspec.Struct]
    # Returns the exit code. A Failure that it raises is printed like a command's.
    main: Callable[[Any, Settings], int]
    example: str
    group: str
    positional: tuple[str, ...] = ()


def subcommand_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("subcommands"))])]


def load_subcommand(name: str) -> Subcommand:
    subcommand: Subcommand = importlib.import_module(f"{__package__}.subcommands.{name}").SUBCOMMAND
    return subcommand


def find_subcommand(word: str) -> Subcommand | None:
    return load_subcommand(name) if (name := word.replace("-", "_")) in subcommand_names() else None


def on_exit_signal(callback: Callable[[int], object]) -> None:
    """Have the running loop call `callback` with the exit code for Ctrl+C or SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ():
        asyncio.get_running_loop().add_signal_handler(number, callback, 128 + number)
