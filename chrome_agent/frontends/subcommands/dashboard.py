"""The `dashboard` subcommand: serves the dashboard until Ctrl+C or SIGTERM."""

import asyncio
import threading
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import print_result
from chrome_agent.frontends.subcommand_registry import Subcommand, on_exit_signal


class DashboardFlags(msgspec.Struct, kw_only=True):
    """Serve a page that shows the browsers, their pages and the latest commands, until Ctrl+C.

    It listens on 127.0.0.1 only, and prints its address, which holds a new token each time.
    """

    port: Annotated[int, Meta(ge=0, le=65_535, description="By default, any that is free.")] = 0
    open: Annotated[bool, Meta(description="Open it in your own browser.")] = False


async def _serve(flags: DashboardFlags, settings: Settings) -> int:
    from chrome_agent.frontends.dashboard.board import Dashboard
    from chrome_agent.frontends.dashboard.server import DashboardServer

    loop, dashboard = asyncio.get_running_loop(), Dashboard()
    try:
        server = DashboardServer(flags.port, dashboard, loop)
    except OSError as error:
        raise Failure(
            "io", f"Port {flags.port} cannot be used: {error.strerror}.", "Give another --port, or none."
        ) from error
    exit_codes: asyncio.Queue[int] = asyncio.Queue()
    on_exit_signal(exit_codes.put_nowait)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print_result(settings, {"url": server.url}, server.url)
    if flags.open:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    try:
        return await exit_codes.get()
    finally:
        server.shutdown()
        server.server_close()
        await dashboard.close()


def main(flags: DashboardFlags, settings: Settings) -> int:
    return asyncio.run(_serve(flags, settings))


SUBCOMMAND = Subcommand(DashboardFlags, main, "dashboard --port 8900", "Browser")
