"""Adapters that give the benchmarked tools one interface. `click` and `fill` return text showing the effect."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

MODULES = Path(__file__).parent / "node_modules"
EXECUTABLE = str(Path(sys.executable).parent / "chrome-agent")
_NO_TELEMETRY_ENV = {
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "DO_NOT_TRACK": "1",
}


class Tool:
    name: str
    # Finds an element's reference in a snapshot, given the role and name as {0} and {1}.
    ref_pattern: str

    def goto(self, url: str) -> None:
        raise NotImplementedError

    def inspect(self) -> str:
        raise NotImplementedError

    def click(self, ref: str) -> str:
        raise NotImplementedError

    def fill(self, ref: str, text: str) -> str:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def find(self, snapshot: str, role: str, name: str) -> str:
        match = re.search(self.ref_pattern.format(role, name), snapshot)
        assert match, f"{self.name} does not show {role} {name!r}: {snapshot[:500]}"
        return match[1]


class _Lines(Tool):
    """A tool that runs as a child process and speaks JSON lines."""

    def start(self, arguments: list[str], folder: str) -> None:
        self.process = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**os.environ, **_NO_TELEMETRY_ENV, "CHROME_AGENT_HOME": folder},
        )

    def write(self, message: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


class Pipe(_Lines):
    name = "chrome-agent pipe"
    ref_pattern = r'uid=(\w+) {0} "{1}"'

    def __init__(self, endpoint: str, folder: str) -> None:
        self.start([EXECUTABLE, "pipe"], folder)

    def send(self, cmd: str, **keys: Any) -> dict[str, Any]:
        self.write({"cmd": cmd, "timeout": 120, **keys})
        reply = json.loads(self.process.stdout.readline())
        assert reply["ok"], reply
        return reply

    def goto(self, url: str) -> None:
        self.send("goto", url=url)

    def inspect(self) -> str:
        return self.send("inspect")["snapshot"]

    def click(self, ref: str) -> str:
        return self.send("click", uid=ref)["delta"]

    def fill(self, ref: str, text: str) -> str:
        return self.send("fill", uid=ref, value=text)["delta"]


class Cli(Tool):
    name = "chrome-agent CLI"
    ref_pattern = Pipe.ref_pattern

    def __init__(self, endpoint: str, folder: str) -> None:
        self.env = {**os.environ, "CHROME_AGENT_HOME": folder}

    def run(self, *arguments: str) -> str:
        command = [EXECUTABLE, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, env=self.env).stdout

    def goto(self, url: str) -> None:
        self.run("goto", url)

    def inspect(self) -> str:
        return self.run("inspect")

    def click(self, ref: str) -> str:
        return self.run("click", ref)

    def fill(self, ref: str, text: str) -> str:
        return self.run("fill", "--uid", ref, text)


class AgentBrowser(Tool):
    name = "agent-browser"
    ref_pattern = r'{0} "{1} ?" \[[^\]]*ref=(\w+)'

    def __init__(self, endpoint: str, folder: str) -> None:
        machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        self.binary = MODULES / "agent-browser" / "bin" / f"agent-browser-{sys.platform}-{machine}"
        self.binary.chmod(0o755)
        self.env = {**os.environ, **_NO_TELEMETRY_ENV, "HOME": folder, "AGENT_BROWSER_SOCKET_DIR": folder}
        self.run("connect", endpoint)

    def run(self, *arguments: str) -> str:
        command = [self.binary, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, env=self.env).stdout

    def goto(self, url: str) -> None:
        self.run("open", url)

    def inspect(self) -> str:
        return self.run("snapshot")

    def click(self, ref: str) -> str:
        return self.run("click", f"@{ref}") + self.inspect()

    def fill(self, ref: str, text: str) -> str:
        return self.run("fill", f"@{ref}", text) + self.inspect()

    def close(self) -> None:
        self.run("close")


class _Mcp(_Lines):
    last_id = 0

    def connect(self, arguments: list[str], folder: str) -> None:
        self.start(["node", *arguments], folder)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.write({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.schemas = {tool["name"]: tool["inputSchema"] for tool in self.request("tools/list")["tools"]}

    def request(self, method: str, **params: Any) -> dict[str, Any]:
        self.last_id += 1
        self.write({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        while (message := json.loads(self.process.stdout.readline())).get("id") != self.last_id:
            pass
        return message["result"]

    def call(self, tool: str, **arguments: Any) -> str:
        known = {key: value for key, value in arguments.items() if key in self.schemas[tool]["properties"]}
        result = self.request("tools/call", name=tool, arguments=known)
        text = "\n".join(part.get("text", "") for part in result["content"])
        assert not result.get("isError"), text
        return text


class PlaywrightMcp(_Mcp):
    name = "Playwright MCP"
    ref_pattern = AgentBrowser.ref_pattern.replace(r"\[[^\]]*ref", r"(?:\[\w+\] )?\[ref")

    def __init__(self, endpoint: str, folder: str) -> None:
        self.folder = Path(folder)
        self.connect([str(MODULES / ".bin" / "playwright-mcp"), "--cdp-endpoint", endpoint], folder)

    def with_snapshot(self, text: str) -> str:
        """The snapshot after an action, which Playwright MCP writes to a file and links to."""
        link = re.search(r"\[Snapshot\]\((.+?)\)", text)
        return (self.folder / link[1]).read_text() if link else text + self.inspect()

    def goto(self, url: str) -> None:
        self.call("browser_navigate", url=url)

    def inspect(self) -> str:
        return self.call("browser_snapshot")

    def click(self, ref: str) -> str:
        return self.with_snapshot(self.call("browser_click", target=ref))

    def fill(self, ref: str, text: str) -> str:
        return self.with_snapshot(self.call("browser_type", target=ref, text=text))


class DevtoolsMcp(_Mcp):
    name = "chrome-devtools-mcp"
    ref_pattern = r'uid=(\w+) {0} "{1} ?"'

    def __init__(self, endpoint: str, folder: str) -> None:
        flags = ["--wsEndpoint", endpoint, "--no-usage-statistics", "--no-performance-crux"]
        self.connect([str(MODULES / ".bin" / "chrome-devtools-mcp"), *flags], folder)
        self.page = int(re.search(r"^(\d+):", self.call("list_pages"), re.M)[1])

    def goto(self, url: str) -> None:
        self.call("navigate_page", pageId=self.page, type="url", url=url)

    def inspect(self) -> str:
        return self.call("take_snapshot", pageId=self.page)

    def click(self, ref: str) -> str:
        return self.call("click", pageId=self.page, uid=ref, includeSnapshot=True)

    def fill(self, ref: str, text: str) -> str:
        return self.call("fill", pageId=self.page, uid=ref, value=text, includeSnapshot=True)


OWN_TOOLS = (Pipe, Cli)
PEERS = (AgentBrowser, PlaywrightMcp, DevtoolsMcp)
