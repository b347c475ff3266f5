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

import psutil

from scripts.benchmarks import feed
from scripts.benchmarks.server import serve
from scripts.benchmarks.tools import EXECUTABLE, OURS, PEERS, AgentBrowser, Cli, Pipe, Tool

# Milliseconds, by measure, tool and number of stories.
Results = dict[tuple[str, str, int], float]
Samples = dict[tuple[str, str, int], list[float]]
BARE = "a bare python -c pass"
# The measure, which of ours, the peers to beat, and by how many times at each size.
TARGETS = (
    ("verified click", Pipe, PEERS, {2: 1, 200: 5, 2000: 20}),
    ("verified fill", Pipe, PEERS, {2: 1, 200: 5, 2000: 20}),
    ("verified click", Cli, PEERS, {200: 2.5, 2000: 12}),
    ("inspect again", Pipe, PEERS, {200: 3, 2000: 5}),
    ("first inspect", Pipe, (AgentBrowser,), {200: 1, 2000: 1}),
)


def timed(work: Callable[..., str], *arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    shown = work(*arguments)
    return (time.perf_counter() - start) * 1000, shown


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
        took, snapshot = timed(tool.inspect)
        yield "first inspect", took
    for turn in range(1, rounds + 2):
        clicked, shown = timed(tool.click, tool.find(snapshot, "button", "Upvote 1"))
        assert f"Votes cast {turn}." in shown, f"{tool.name} did not show the click: {shown[:400]}"
        if isinstance(tool, Cli):
            notes["characters in a click's text reply"] = len(shown)
        yield "verified click", clicked
        took, snapshot = timed(tool.inspect)
        assert f"Votes cast {turn}." in snapshot
        yield "inspect again", took
    if isinstance(tool, Pipe) and stories == 200:
        notes["characters in the 200-story snapshot"] = len(snapshot)
    for turn in range(rounds + 1):
        took, shown = timed(tool.fill, tool.find(snapshot, "textbox", "Search"), f"word{turn}")
        assert f"Looking for word{turn}" in shown, f"{tool.name} did not show the fill: {shown[:400]}"
        snapshot = snapshot if isinstance(tool, OURS) else shown
        yield "verified fill", took
    if isinstance(tool, Pipe) and stories == 200:
        notes["MB of engine memory at 200 stories"] = psutil.Process(tool.process.pid).memory_info().rss / 1e6


@contextmanager
def on_its_own_chrome(kind: type[Tool]) -> Iterator[Tool]:
    with tempfile.TemporaryDirectory() as folder:
        alone = {**os.environ, "CHROME_AGENT_HOME": folder, "CHROME_AGENT_RESIDENT": "0"}
        subprocess.run([EXECUTABLE, "tabs"], check=True, capture_output=True, env=alone)
        try:
            endpoint = json.loads(Path(folder, "profiles/default/browser.json").read_text())["endpoint"]
            with closing(kind(endpoint, folder)) as tool:
                yield tool
        finally:
            subprocess.run([EXECUTABLE, "close"], capture_output=True, env=alone)


def run_pass(
    kinds: Sequence[type[Tool]], origin: str, sizes: list[int], rounds: int, notes: dict[str, float]
) -> Samples:
    """The tools take turns at every sample, in a shuffled order, so that the machine's drift meets them all."""
    samples: Samples = defaultdict(list)
    with ExitStack() as stack:
        tools = [stack.enter_context(on_its_own_chrome(kind)) for kind in kinds]
        for stories in sizes:
            print(f"{stories} stories", file=sys.stderr)
            url = f"{origin}/{stories}"
            runs = {tool.name: measure(tool, url, stories, rounds, notes) for tool in tools}
            while runs:
                for name in random.sample([*runs, BARE], len(runs) + 1):
                    if name == BARE:
                        samples["start", BARE, stories].append(timed(start_python)[0])
                    elif sample := next(runs[name], None):
                        samples[sample[0], name, stories].append(sample[1])
                    else:
                        del runs[name]
    # The first of each warms up.
    return {key: each[1:] for key, each in samples.items()}


def table(head: str, sizes: list[int], rows: dict[str, list[str]]) -> None:
    print(f"\n| {head} | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'---|' * len(sizes)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |")


def against_peers(results: Results, sizes: list[int]) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for (name, ours, peers, goals), size in itertools.product(TARGETS, sizes):
        times = min(results[name, peer.name, size] for peer in peers) / results[name, ours.name, size]
        goal = (
            f" (target {goals[size]:g}x{'' if times >= goals[size] else ', missed'})" if size in goals else ""
        )
        rows.setdefault(f"{name}, {ours.name}", []).append(f"{times:.1f}x{goal}")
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
    kinds = OURS if options.alone else OURS + PEERS
    for _ in range(options.passes):
        for key, each in run_pass(kinds, origin, sizes, options.rounds, notes).items():
            samples.setdefault(key, []).extend(each)
    results = {key: statistics.median(each) for key, each in samples.items()}

    labels = [(name, kind.name) for name in sorted({target[0] for target in TARGETS}) for kind in kinds]
    table(
        "median ms", sizes, {", ".join(each): [f"{results[*each, n]:.1f}" for n in sizes] for each in labels}
    )
    if not options.alone:
        table("times faster than the fastest peer", sizes, against_peers(results, sizes))
    notes[f"ms for {BARE}"] = statistics.median(results["start", BARE, n] for n in sizes)
    extra = [results["verified click", Cli.name, n] - results["verified click", Pipe.name, n] for n in sizes]
    notes["ms that a CLI click costs over the pipe"] = statistics.median(extra)
    print("", *(f"- {value:,.0f} {what}" for what, value in notes.items()), sep="\n")


if __name__ == "__main__":
    main()
