"""Verified actions and snapshots, timed for each tool on a fresh Chrome with the same flags."""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TypeVar

import psutil

from scripts.benchmarks import feed
from scripts.benchmarks.server import serve
from scripts.benchmarks.tools import EXECUTABLE, OWN_TOOLS, PEERS, Cli, Pipe, Tool

# Milliseconds, by measure, tool and number of stories.
Results = dict[tuple[str, str, int], float]
Samples = dict[tuple[str, str, int], list[float]]
_ToolT = TypeVar("_ToolT", bound=Tool)
BASELINE = "a bare python -c pass"
# Each target: the measure, the chrome-agent frontend, the peers to beat, and the speedup at each size.
TARGETS = (
    ("verified click", Pipe, PEERS, {2: 1.5, 200: 10, 2000: 60}),
    ("verified fill", Pipe, PEERS, {2: 1, 200: 5, 2000: 20}),
    ("verified click", Cli, PEERS, {2: 0.7, 200: 2.5, 2000: 12}),
    ("inspect again", Pipe, PEERS, {200: 3, 2000: 5}),
    ("first inspect", Pipe, PEERS, {200: 2, 2000: 2}),
)


def time_call(work: Callable[..., str], *arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    output = work(*arguments)
    return (time.perf_counter() - start) * 1000, output


def start_python() -> str:
    return subprocess.run([sys.executable, "-c", "pass"], capture_output=True, text=True).stdout


def measure(
    tool: Tool, url: str, stories: int, rounds: int, notes: dict[str, float]
) -> Iterator[tuple[str, float]]:
    """Each measure's samples, one at a time."""
    # The peers take seconds for each step on the largest page.
    rounds = max(3, rounds // 4) if stories > 1000 else rounds
    for visit in range(max(6, rounds) + 1):
        tool.goto(f"{url}?{visit}")
        elapsed_ms, snapshot = time_call(tool.inspect)
        yield "first inspect", elapsed_ms
    for round_number in range(1, rounds + 2):
        click_ms, output = time_call(tool.click, tool.find(snapshot, "button", "Upvote 1"))
        assert f"Votes cast {round_number}." in output, f"{tool.name} did not show the click: {output[:400]}"
        if isinstance(tool, Cli):
            notes["characters in a click's text reply"] = len(output)
        yield "verified click", click_ms
        elapsed_ms, snapshot = time_call(tool.inspect)
        assert f"Votes cast {round_number}." in snapshot
        yield "inspect again", elapsed_ms
    if isinstance(tool, Pipe) and stories == 200:
        notes["characters in the 200-story snapshot"] = len(snapshot)
        notes["characters in its compact format"] = len(tool.send("inspect", format="compact")["snapshot"])
    for round_number in range(rounds + 1):
        elapsed_ms, output = time_call(
            tool.fill, tool.find(snapshot, "textbox", "Search"), f"word{round_number}"
        )
        assert f"Looking for word{round_number}" in output, (
            f"{tool.name} did not show the fill: {output[:400]}"
        )
        snapshot = snapshot if isinstance(tool, OWN_TOOLS) else output
        yield "verified fill", elapsed_ms
    if isinstance(tool, Pipe) and stories == 200:
        notes["MB of engine memory at 200 stories"] = psutil.Process(tool.process.pid).memory_info().rss / 1e6


@contextmanager
def tool_with_fresh_chrome(kind: type[_ToolT]) -> Iterator[_ToolT]:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "CHROME_AGENT_HOME": folder, "CHROME_AGENT_RESIDENT": "0"}
        # The peers attach to a port. chrome-agent runs as it does by default, through its relay.
        env["CHROME_AGENT_PRIVATE"] = "1" if issubclass(kind, OWN_TOOLS) else "0"
        subprocess.run([EXECUTABLE, "tabs"], check=True, capture_output=True, env=env)
        try:
            endpoint = json.loads(Path(folder, "profiles/default/browser.json").read_text())["endpoint"]
            with closing(kind(endpoint, folder)) as tool:
                yield tool
        finally:
            subprocess.run([EXECUTABLE, "close"], capture_output=True, env=env)


def run_pass(
    kinds: Sequence[type[Tool]], origin: str, sizes: list[int], rounds: int, notes: dict[str, float]
) -> Samples:
    """The tools take turns at every sample, in a shuffled order, so that drift affects them all alike."""
    samples: Samples = defaultdict(list)
    with ExitStack() as stack:
        tools = [stack.enter_context(tool_with_fresh_chrome(kind)) for kind in kinds]
        for stories in sizes:
            print(f"{stories} stories", file=sys.stderr)
            url = f"{origin}/{stories}"
            runs = {tool.name: measure(tool, url, stories, rounds, notes) for tool in tools}
            while runs:
                for name in random.sample([*runs, BASELINE], len(runs) + 1):
                    if name == BASELINE:
                        samples["start", BASELINE, stories].append(time_call(start_python)[0])
                    elif sample := next(runs[name], None):
                        samples[sample[0], name, stories].append(sample[1])
                    else:
                        del runs[name]
    # The first sample of each measure is a warm-up.
    return {key: each[1:] for key, each in samples.items()}


def print_table(head: str, sizes: list[int], rows: dict[str, list[str]]) -> None:
    print(f"\n| {head} | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'---|' * len(sizes)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |")


def speedup_rows(results: Results, sizes: list[int]) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for (name, frontend, peers, goals), size in itertools.product(TARGETS, sizes):
        speedup = min(results[name, peer.name, size] for peer in peers) / results[name, frontend.name, size]
        goal = (
            f" (target {goals[size]:g}x{'' if speedup >= goals[size] else ', missed'})"
            if size in goals
            else ""
        )
        rows.setdefault(f"{name}, {frontend.name}", []).append(f"{speedup:.1f}x{goal}")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--stories", type=int, nargs="+", default=[2, 200, 2000])
    parser.add_argument("--rounds", type=int, default=16, help="samples of each action in a pass")
    parser.add_argument("--passes", type=int, default=2, help="each on fresh browsers")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    origin, sizes = serve(feed.page), options.stories
    samples: Samples = {}
    notes: dict[str, float] = {}
    kinds = OWN_TOOLS if options.alone else OWN_TOOLS + PEERS
    for _ in range(options.passes):
        for key, each in run_pass(kinds, origin, sizes, options.rounds, notes).items():
            samples.setdefault(key, []).extend(each)
    results = {key: statistics.median(each) for key, each in samples.items()}

    labels = [(name, kind.name) for name in sorted({target[0] for target in TARGETS}) for kind in kinds]
    print_table(
        "median ms", sizes, {", ".join(each): [f"{results[*each, n]:.1f}" for n in sizes] for each in labels}
    )
    if not options.alone:
        print_table("times faster than the fastest peer", sizes, speedup_rows(results, sizes))
    notes[f"ms for {BASELINE}"] = statistics.median(results["start", BASELINE, n] for n in sizes)
    extra = [results["verified click", Cli.name, n] - results["verified click", Pipe.name, n] for n in sizes]
    notes["ms that a CLI click costs over the pipe"] = statistics.median(extra)
    print("", *(f"- {value:,.0f} {what}" for what, value in notes.items()), sep="\n")


if __name__ == "__main__":
    main()
