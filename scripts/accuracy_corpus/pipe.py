"""The chrome-agent under measurement, as one `pipe` with a state folder of its own."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .judge import Reply
from .steps import Step


class StepError(Exception):
    """A command failed that was not the one being judged."""


class Pipe:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        # They ride on whichever reply comes next, an oracle's included.
        self.late: list[Reply] = []

    def send(self, step: Step) -> Reply:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(step), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise SystemExit(f"chrome-agent ended during {step}")
        reply: Reply = json.loads(line)
        self.late += reply.get("late", ())
        return reply

    def require(self, step: Step) -> Reply:
        reply = self.send(step)
        if not reply["ok"]:
            raise StepError(f"{json.dumps(step)[:200]}: {reply.get('error')}")
        return reply

    def evaluate(self, expression: str) -> Any:
        return self.require({"cmd": "eval", "expression": expression}).get("result")


@contextmanager
def open_pipe(command: list[str]) -> Iterator[Pipe]:
    with tempfile.TemporaryDirectory(prefix="accuracy-", ignore_cleanup_errors=True) as home:
        env = {**os.environ, "CHROME_AGENT_HOME": home, "CHROME_AGENT_RESIDENT": "0"}
        process = subprocess.Popen(
            [*command, "pipe"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", env=env
        )
        try:
            yield Pipe(process)
        finally:
            process.terminate()
            process.wait()
            # The browser outlives a pipe, and the pipe may be what failed.
            subprocess.run([*command, "close"], env=env, capture_output=True)
