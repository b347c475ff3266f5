"""The product, driven as its users drive it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from chrome_agent.browser import crash_cleanup, processes

EXECUTABLE = str(Path(sys.executable).parent / "chrome-agent")


class Home:
    """A temporary state folder, and the processes that use it."""

    def __init__(self, path):
        self.path = path
        self.env = {**os.environ, "CHROME_AGENT_HOME": str(path)}
        self._pipes = []

    def use_port(self):
        """Launch browsers with a debugging port, for a test that attaches to it."""
        self.env["CHROME_AGENT_PRIVATE"] = "0"

    def cli(self, *arguments, env=None, **options):
        options.setdefault("text", not isinstance(options.get("input"), bytes))
        command = [EXECUTABLE, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env | (env or {}), capture_output=True, timeout=120, **options
        )

    def json(self, *arguments, **options):
        return json.loads(self.cli("--json", *arguments, **options).stdout)

    def pipe(self, site, *flags, **options):
        self._pipes.append(Agent(self, site, flags, **options))
        return self._pipes[-1]

    def processes(self):
        """Those started on this folder: browsers, their helpers and resident engines."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if f"{self.path}/" in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def close(self):
        for pipe in self._pipes:
            pipe.close()
        for record in self.path.glob("profiles/*/browser.json"):
            if _is_attached(record):
                # Its tabs are in a browser that may go on to serve other tests.
                self.cli("close", "--browser", record.parent.name)
        eventually(self._end_processes, 60)
        for user_data in self.path.glob("profiles/*/chrome"):
            with suppress(OSError):
                crash_cleanup.remove_stale_files(user_data)

    def _end_processes(self):
        """Whether none was left. Killing saves the engine and the orderly shutdown that `close` would cost."""
        found = [each for process in self.processes() for each in processes.process_tree(process)]
        if "COVERAGE_PROCESS_CONFIG" in os.environ:
            # A killed process would not write its coverage.
            for process in found:
                with suppress(psutil.Error):
                    process.terminate()
            with suppress(AssertionError):
                eventually(lambda: not any(map(processes.is_alive, found)), 10)
        processes.kill(found)
        eventually(lambda: not any(map(processes.is_alive, found)))
        return not found


def _is_attached(record):
    with suppress(OSError, ValueError, AttributeError):
        return not json.loads(record.read_text()).get("launched")
    return False


class Agent:
    """A pipe. `agent.click(selector="#b")` sends a command and requires `ok`; `send` gives any reply."""

    def __init__(self, home, site, flags, env=None, **options):
        self.home, self.site = home, site
        self.process = subprocess.Popen(
            [EXECUTABLE, "pipe", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=home.env | (env or {}),
            **options,
        )

    def write(self, cmd, **keys):
        self.process.stdin.write(json.dumps({"cmd": cmd, **keys}).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def send(self, cmd, **keys):
        self.write(cmd, **keys)
        return self.receive()

    def __getattr__(self, cmd):
        def call(**keys):
            reply = self.send(cmd.rstrip("_"), **keys)
            assert reply["ok"], reply
            return reply

        return call

    def refused(self, cmd, code, /, **keys):
        reply = self.send(cmd, **keys)
        assert (reply["ok"], reply.get("code")) == (False, code), reply
        assert reply["error"] and reply["hint"]
        return reply

    def open(self, html, **keys):
        """Serve this HTML and go to it."""
        return self.goto(url=self.site.origin + self.site.page(html), **keys)

    def js(self, expression, **keys):
        return self.eval(expression=expression, **keys)["result"]

    def snapshot(self, **keys):
        return self.inspect(**keys)["snapshot"]

    def outline(self, **keys):
        """The snapshot's lines without their uids or the root."""
        return [line[2:] for line in re.sub(r"uid=\w+ ", "", self.snapshot(**keys)).splitlines()[1:]]

    def uid(self, role, name, **keys):
        snapshot = self.snapshot(**keys)
        match = re.search(rf"uid=(\w+) {role} {re.escape(json.dumps(name, ensure_ascii=False))}", snapshot)
        assert match, snapshot
        return match[1]

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()


def verdict(reply):
    return reply["verdict"], reply["verdict_reason"], reply["next"]


def eventually(holds, seconds=20):
    """Poll for something that has no event to wait on, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result
