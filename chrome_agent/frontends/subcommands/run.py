"""The `run` subcommand: runs a Python script with a `browser` global."""

import os
import sys
import traceback
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import format_output
from chrome_agent.frontends.subcommand_registry import Subcommand
from chrome_agent.frontends.terminal import write_output


class RunFlags(msgspec.Struct, kw_only=True):
    """Run a Python script that has `browser` and `args` at hand, for flows that need loops.

    `browser` is a chrome_agent.Browser with the global flags. A failure that the script does not catch ends
    it as that command would end on the command line.
    """

    file: Annotated[str, Meta(description="The script.")]
    args: Annotated[tuple[str, ...], Meta(description="Its `args`; put -- before any that are flags.")] = ()


def main(flags: RunFlags, settings: Settings) -> int:
    import runpy

    from chrome_agent import Browser, ChromeAgentError

    if not os.path.isfile(flags.file):
        raise Failure("not_found", f"There is no file {flags.file!r}.", "Give the path of a Python script.")
    sys.argv = [flags.file, *flags.args]
    sys.path.insert(0, os.path.dirname(os.path.abspath(flags.file)))
    try:
        with Browser(**msgspec.to_builtins(settings)) as browser:
            runpy.run_path(flags.file, {"browser": browser, "args": list(flags.args)}, "__main__")
    except ChromeAgentError as error:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == flags.file
        ]
        sys.stdout.flush()
        return write_output(
            *format_output({**error.reply, "at": f"{flags.file}:{lines[-1] if lines else 0}"}, settings.json)
        )
    except Exception as error:
        # An error in the script itself: print its traceback as Python would, without this package's frames.
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != flags.file:
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        return 1
    return 0


SUBCOMMAND = Subcommand(RunFlags, main, "run titles.py example.com", "Automate", ("file", "args"))
