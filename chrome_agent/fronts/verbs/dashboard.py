"""dashboard."""

import asyncio
import signal
import sys
import threading
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.fronts.client import deliver
from chrome_agent.fronts.text import json_line
from chrome_agent.fronts.verbs import Verb


class Flags(msgspec.Struct, kw_only=True):
    """Serve a page that shows the browsers, their pages and the latest commands, until Ctrl+C.

    It listens on 127.0.0.1 only, and prints its address, which holds a new token each time.
    """

    port: Annotated[int, Meta(ge=0, le=65_535, description="By default, any that is free.")] = 0
    open: Annotated[bool, Meta(description="Open it in your own browser.")] = False


async def _serve(flags: Flags, settings: Settings) -> int:
    from chrome_agent.fronts.dashboard.board import Board
    from chrome_agent.fronts.dashboard.server import Server

    loop, board = asyncio.get_running_loop(), Board()
    try:
        server = Server(flags.port, board, loop)
    except OSError as error:
        raise Failure(
            "io", f"Port {flags.port} cannot be used: {error.strerror}.", "Give another --port, or none."
        ) from error
    ended: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ():
        loop.add_signal_handler(number, ended.put_nowait, 128 + number)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    deliver(
        0, json_line({"ok": True, "url": server.url}) if settings.json else f"{server.url}\n".encode(), b""
    )
    if flags.open:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    try:
        return await ended.get()
    finally:
        server.shutdown()
        server.server_close()
        await board.close()


def main(flags: Flags, settings: Settings) -> int:
    return asyncio.run(_serve(flags, settings))


VERB = Verb(Flags, main, "dashboard --port 8900", "Browser")
