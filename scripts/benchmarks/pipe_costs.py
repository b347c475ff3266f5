"""What the private relay adds to a verified click, and what a long `fill` takes.

Run `scripts/tool python -m scripts.benchmarks.pipe_costs`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import mean, median

PAGE = (
    "data:text/html,<button id=b onclick='o.textContent++'>Go</button><p id=o>0</p><textarea id=t></textarea>"
)
LAUNCHES, TURNS, CLICKS_A_TURN = 6, 50, 4
TEXTS = {
    "500 lines": "\n".join(["nineteen characters"] * 500),
    "5,000 lines": "\n".join(["nineteen characters"] * 5000),
    "one line of 100 KB": "word " * 20_000 + "end",
    "one line of 1 MB": "word " * 200_000 + "end",
}


@contextmanager
def open_pipe(*, private: bool) -> Iterator[Callable[..., float]]:
    """Gives a function that sends a command to a fresh browser, and returns the milliseconds that it took."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env = os.environ | {"CHROME_AGENT_HOME": folder, "CHROME_AGENT_PRIVATE": str(int(private))}
        command = [sys.executable, "-m", "chrome_agent", "pipe"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:

            def timed(cmd: str, **keys: object) -> float:
                assert process.stdin and process.stdout
                started = time.perf_counter()
                process.stdin.write(json.dumps({"cmd": cmd, **keys}).encode() + b"\n")
                process.stdin.flush()
                reply = json.loads(process.stdout.readline())
                assert reply["ok"] and reply.get("verdict", "changed") == "changed", reply
                return (time.perf_counter() - started) * 1000

            try:
                timed("goto", url=PAGE, inspect=True)
                yield timed
            finally:
                timed("close")


def click_medians() -> list[float]:
    """With a port, and private. The two take turns, and the first click of each turn only warms up."""
    with open_pipe(private=False) as port, open_pipe(private=True) as private:
        samples: list[list[float]] = [[], []]
        for _ in range(TURNS):
            for timed, times in zip((port, private), samples, strict=True):
                times += [timed("click", selector="#b") for _ in range(CLICKS_A_TURN)][1:]
    return [median(each) for each in samples]


def main() -> None:
    pairs = [click_medians() for _ in range(LAUNCHES)]
    added = [private - port for port, private in pairs]
    print(f"click with a port: {mean(port for port, _ in pairs):.1f} ms")
    print(f"private adds: {mean(added):+.2f} ms ({min(added):+.2f} to {max(added):+.2f})")
    with open_pipe(private=True) as timed:
        for name, text in TEXTS.items():
            times = []
            for _ in range(3):
                timed("goto", url=PAGE, inspect=True)
                times.append(timed("fill", selector="#t", value=text))
            print(f"fill, {name}: {median(times) / 1000:.2f} s")


if __name__ == "__main__":
    main()
