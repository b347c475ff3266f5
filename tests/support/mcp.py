"""The MCP server, reached with the SDK's own client."""

import re
import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.agent import EXECUTABLE


def over_stdio(home, *flags, cwd=None, **options):
    return Client(
        StdioServerParameters(command=EXECUTABLE, args=["mcp", *flags], env=home.env, cwd=cwd), **options
    )


@contextmanager
def http_server(home, *flags, cwd=None):
    """Gives the URL."""
    command = [EXECUTABLE, "mcp", "--http", "--port", "0", *flags]
    with subprocess.Popen(command, env=home.env, cwd=cwd, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def bearer(home):
    return {"Authorization": f"Bearer {(home.path / 'mcp-token').read_text().strip()}"}


@asynccontextmanager
async def over_http(home, url, **options):
    async with (
        httpx2.AsyncClient(headers=bearer(home), timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def call(client, tool, /, *, fails=False, **arguments):
    """The text of the result."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content[0].text
    return result.content[0].text
