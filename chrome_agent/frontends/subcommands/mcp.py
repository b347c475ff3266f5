"""The `mcp` subcommand: starts and stops the MCP server, on stdio or HTTP."""

import asyncio
import importlib.util
import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure, how_to_install
from chrome_agent.frontends.mcp import token, tools
from chrome_agent.frontends.output import print_result
from chrome_agent.frontends.subcommand_registry import Subcommand, on_exit_signal
from chrome_agent.policy import policy_sources
from chrome_agent.store.home import home


class McpFlags(msgspec.Struct, kw_only=True):
    """Serve the commands as MCP tools, on stdin and stdout or over HTTP.

    Clients have no cdp, and their files stay in this directory and the state folder's tmp/, unless
    --tools cdp or --files-root says otherwise. The browser stays up when the server ends.
    """

    tools: Annotated[
        tuple[str, ...], Meta(description="Add a group of --help (such as automate), a command, or all.")
    ] = ()
    http: Annotated[bool, Meta(description="Serve Streamable HTTP at /mcp, behind a bearer token.")] = False
    host: Annotated[str, Meta(min_length=1, description="With --http, the address to listen on.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, Meta(ge=0, le=65535, description="With --http, the port; 0 picks a free one.")] = (
        8924
    )
    allow_host: Annotated[
        tuple[str, ...], Meta(description="With --http, another name that clients reach this machine by.")
    ] = ()
    token_file: (
        Annotated[str, Meta(description="Where the token is; by default mcp-token in the state folder.")]
        | None
    ) = None
    renew_token: Annotated[
        bool, Meta(description="Replace the token, for running servers too, and exit.")
    ] = False


def main(flags: McpFlags, settings: Settings) -> int:
    token_file = absolute_path(flags.token_file, Path.cwd()) if flags.token_file else home() / "mcp-token"
    if flags.renew_token:
        token.renew_token(token_file)
        return print_result(settings, {"path": str(token_file)}, f"The new token is in {token_file}")
    specs = tools.select_tools(flags.tools)
    if not flags.http and flags != McpFlags(tools=flags.tools):
        raise Failure("bad_request", "Those flags are for the HTTP transport.", "Add --http.")
    # Load the policy now, so that a mistake in it is reported to the person who starts the server, not the model.
    policy_sources.from_flags(settings, Path.cwd())
    policy_sources.from_config()
    if importlib.util.find_spec("mcp") is None:
        raise Failure("unsupported", "The MCP SDK is not installed.", how_to_install("mcp"))
    asyncio.run(_serve(flags, settings, specs, token_file))
    return 0


async def _serve(flags: McpFlags, settings: Settings, specs: list[tools.ToolSpec], token_file: Path) -> None:
    from chrome_agent.frontends.job_control import release_tabs_on_suspend
    from chrome_agent.frontends.mcp.calls import ToolRunner
    from chrome_agent.frontends.mcp.server import build_server, serve_stdio

    runner = ToolRunner(settings, specs)
    server = build_server(runner, specs)
    release_tabs_on_suspend(runner.engine)

    def close_and_exit(code: int) -> None:
        # The SDK reads stdin on a thread that nothing interrupts, so the process has to exit abruptly.
        asyncio.create_task(runner.close()).add_done_callback(lambda _: os._exit(code))

    try:
        if flags.http:
            from chrome_agent.frontends.mcp.http import serve_http

            await serve_http(server, flags.host, flags.port, flags.allow_host, token_file)
        else:
            on_exit_signal(close_and_exit)
            await serve_stdio(server)
    finally:
        await runner.close()


SUBCOMMAND = Subcommand(McpFlags, main, "mcp --tools automate", "Automate")
