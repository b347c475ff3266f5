"""Ctrl+Z for a frontend that stays connected to a browser."""

import asyncio
import signal
import sys

from chrome_agent.engine.dispatcher import Engine


def release_tabs_on_suspend(engine: Engine) -> None:
    """Chrome holds each new tab for every engine, so one that is about to be suspended first tells it not to."""
    if sys.platform == "win32":
        return
    loop = asyncio.get_running_loop()

    def suspend() -> None:
        for pages in engine.browsers.values():
            pages.hold_new_tabs(False)
        loop.remove_signal_handler(signal.SIGTSTP)
        # This returns when the process is resumed.
        signal.raise_signal(signal.SIGTSTP)
        loop.add_signal_handler(signal.SIGTSTP, suspend)
        for pages in engine.browsers.values():
            pages.hold_new_tabs(True)

    loop.add_signal_handler(signal.SIGTSTP, suspend)
