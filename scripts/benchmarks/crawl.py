"""Crawl throughput beside a Playwright for Python script with as many pages, and memory by number of URLs.

Each run is a new process and a new browser, timed from its start until the browser has ended.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import chrome_agent
from chrome_agent.browser import processes
from chrome_agent.browser.installations import find_browser
from scripts.benchmarks.server import serve

_TARGET = 1.5
_CHROME_AGENT = [sys.executable, "-m", "chrome_agent"]
_READABILITY = Path(chrome_agent.__file__).parent / "injected/vendor/readability/Readability.js"
_PROSE = "<p>" + "Tea is picked in spring, then withered, rolled and dried before it is graded and sold. " * 6
_NAVIGATION = "".join(f"<a href=/story/{n}>Section {n}</a> " for n in range(20))


class Run(NamedTuple):
    seconds: float
    # Peak memory of the crawl's process and of the browser, in MB.
    process: float
    browser: float


def story_html(path: str) -> str | None:
    number = path.removeprefix("/story/")
    if not number.isdigit():
        return None
    return (
        f"<!doctype html><title>Story {number}</title><link rel=icon href=data:,><nav>{_NAVIGATION}</nav>"
        f"<article><h1>Story {number}</h1><img src=/{number}-a.png>{_PROSE * 12}<img src=/{number}-b.png>"
        f"<p>That was story {number}, and this is its end.</article>"
    )


def browser_megabytes(home: str) -> float:
    return (
        processes.memory_bytes(
            [each.process for each in processes.list_browser_processes(Path(home, "profiles"))]
        )
        / 1e6
    )


def run_crawl(
    tool: str, kind: str, origin: str, count: int, pages: int, *, measure_memory: bool = False
) -> Run:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        urls, out = Path(home, "urls.txt"), Path(home, "out.jsonl")
        env = os.environ | {"CHROME_AGENT_HOME": home}
        urls.write_text("".join(f"{origin}/story/{n}\n" for n in range(count)))
        if tool == "ours":
            flags = ["--out", out, "--do", kind, "--workers", pages, "--per-host", pages]
            command = [*_CHROME_AGENT, "crawl", urls, *flags]
        else:
            script = Path(__file__).with_name("crawl_playwright.py")
            command = [sys.executable, script, urls, out, pages, kind, find_browser(), _READABILITY]
        started_at, process_mb, browser_mb = time.monotonic(), 0.0, 0.0
        child = psutil.Popen([str(word) for word in command], env=env, stdout=subprocess.DEVNULL)
        try:
            while measure_memory and child.poll() is None:
                with suppress(psutil.Error):
                    process_mb = max(process_mb, child.memory_info().rss / 1e6)
                browser_mb = max(browser_mb, browser_megabytes(home))
                time.sleep(0.5)
            code = child.wait()
        finally:
            if tool == "ours":
                subprocess.run([*_CHROME_AGENT, "close"], env=env, stdout=subprocess.DEVNULL, check=True)
        seconds = time.monotonic() - started_at
        results = [json.loads(line) for line in out.read_bytes().splitlines()] if not code else []
    correct_urls = {
        each["url"]
        for each in results
        if each["ok"] and f"That was story {each['url'].rpartition('/')[2]}," in each["result"]["text"]
    }
    if not len(correct_urls) == len(results) == count:
        sys.exit(f"{tool} read {len(correct_urls)} of {count} pages rightly, in {len(results)} lines")
    return Run(seconds, process_mb, browser_mb)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench crawl", description=__doc__)
    parser.add_argument("--urls", type=int, default=300, help="for each run of the throughput table")
    parser.add_argument("--pages", type=int, default=4)
    parser.add_argument("--passes", type=int, default=3, help="turns for each tool, which evens out drift")
    parser.add_argument("--sizes", type=int, nargs="*", default=[200, 2000], help="for the memory table")
    options, origin = parser.parse_args(), serve(story_html)
    if options.passes and not importlib.util.find_spec("playwright"):
        sys.exit("The peer is missing: pip install playwright. It needs no browser of its own.")

    if options.passes:
        print(
            f"\n| pages a second, {options.urls} URLs on {options.pages} pages | crawl | Playwright | ratio |"
        )
        print("|---|--:|--:|--:|")
    for kind in ("text", "read") if options.passes else ():
        rates: dict[str, list[float]] = {"ours": [], "playwright": []}
        for tool in [*rates] * options.passes:
            rates[tool].append(
                options.urls / run_crawl(tool, kind, origin, options.urls, options.pages).seconds
            )
        our_rate, playwright_rate = map(statistics.median, rates.values())
        missed = "" if our_rate >= _TARGET * playwright_rate else f" (target {_TARGET}x, missed)"
        print(
            f"| {kind} | {our_rate:.1f} | {playwright_rate:.1f} | {our_rate / playwright_rate:.2f}x{missed} |",
            flush=True,
        )

    if options.sizes:
        print("\n| peak MB, reading | crawl process (RSS) | browser (PSS) |\n|---|--:|--:|")
    for size in options.sizes:
        measured = run_crawl("ours", "read", origin, size, options.pages, measure_memory=True)
        print(f"| {size:,} URLs | {measured.process:.1f} | {measured.browser:.0f} |", flush=True)


if __name__ == "__main__":
    main()
