"""Whole flows, timed turn about beside a Playwright for Python script that checks each step with `expect`."""

import argparse
import random
import statistics
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from typing import Any

from playwright.sync_api import expect, sync_playwright

from chrome_agent.browser.installations import find_browser
from scripts.benchmarks.actions import tool_with_fresh_chrome
from scripts.benchmarks.flow_steps import FLOWS, Run, Step
from scripts.benchmarks.tools import Pipe

_TARGET_WITH_EXPECT = 1.2
_TARGET_WITHOUT = 0.8


class Verdicts(Pipe):
    """Relies on each reply alone, and checks that it showed what the step was to bring up."""

    name = "without expect"

    def expectation(self, step: Step) -> dict[str, Any]:
        return {}

    def do(self, step: Step) -> None:
        if key := {"goto": "url", "eval": "expression", "wait": "selector"}.get(step.cmd):
            self.send(step.cmd, **{key: step.target})
            return
        value = {"fill": {"value": step.value}, "press": {"key": step.value}}.get(step.cmd, {})
        reply = self.send(step.cmd, selector=step.target, **value, **self.expectation(step))
        navigated = reply["verdict"] == "navigated"
        assert reply["next"] == ("confirm" if step.refused else "inspect" if navigated else "proceed"), (
            step,
            reply,
        )
        if "expected" in reply:
            assert reply["expected"]["held"], (step, reply)
        elif step.shows and not navigated:
            said = " ".join([reply["delta"], *(each["text"] for each in reply.get("messages", ()))])
            assert all(word in said for word in step.shows[1].split()[:1]), (step, reply)


class Expecting(Verdicts):
    name = "with expect"

    def expectation(self, step: Step) -> dict[str, Any]:
        return {"expect": {"text": step.shows[1]}} if step.shows else {}


class Playwright:
    """Launches the same Chromium, with its own flags."""

    name = "Playwright"

    def __init__(self, width: int, height: int) -> None:
        self.driver = sync_playwright().start()
        browser = self.driver.chromium.launch(executable_path=find_browser())
        self.page = browser.new_page(viewport={"width": width, "height": height})

    def do(self, step: Step) -> None:
        if step.cmd == "goto":
            self.page.goto(step.target)
        elif step.cmd == "wait":
            self.page.wait_for_selector(step.target)
        elif step.cmd == "eval":
            self.page.evaluate(step.target)
        else:
            target = self.page.locator(step.target).first
            getattr(target, step.cmd)(*filter(None, [step.value]))
            if step.shows:
                expect(self.page.locator(step.shows[0]).first).to_contain_text(
                    step.shows[1], ignore_case=True
                )
            elif step.cmd == "fill":
                expect(target).to_have_value(step.value)

    def close(self) -> None:
        self.driver.stop()


Driver = Verdicts | Playwright


def time_steps(tool: Driver, run: Run) -> list[float]:
    run.reset()
    for step in run.setup:
        tool.do(step)
    times = []
    for step in run.steps:
        start = time.perf_counter()
        tool.do(step)
        times.append((time.perf_counter() - start) * 1000)
    # An animation that is left running would take a core from the next tool.
    tool.do(Step("goto", "about:blank"))
    return times


def sample(tools: list[Driver], run: Run, rounds: int) -> dict[str, list[list[float]]]:
    """Each tool's times for each step of each round, after one round to warm up."""
    samples = defaultdict(list)
    for tool in tools:
        for step in run.login:
            tool.do(step)
    for _ in range(rounds + 1):
        for tool in random.sample(tools, len(tools)):
            samples[tool.name].append(time_steps(tool, run))
    return {tool.name: samples[tool.name][1:] for tool in tools}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench flows", description=__doc__)
    parser.add_argument("flows", nargs="*", metavar="FLOW", help=", ".join(FLOWS))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--steps", action="store_true", help="also print the median of each step")
    options = parser.parse_args()
    if unknown := set(options.flows) - FLOWS.keys():
        parser.error(f"no flow is named {', '.join(unknown)}")
    rows = []
    with ExitStack() as stack:
        expecting = stack.enter_context(tool_with_fresh_chrome(Expecting))
        verdicts = stack.enter_context(tool_with_fresh_chrome(Verdicts))
        viewport = verdicts.send("eval", expression="[innerWidth, innerHeight]")["result"]
        tools: list[Driver] = [stack.enter_context(closing(Playwright(*viewport))), expecting, verdicts]
        for name in options.flows or FLOWS:
            title, start = FLOWS[name]
            print(title, file=sys.stderr)
            with start() as run:
                samples = sample(tools, run, options.rounds)
            for at, step in enumerate(run.steps if options.steps else ()):
                medians = [statistics.median(times[at] for times in each) for each in samples.values()]
                print(*(f"{each:7.1f}" for each in medians), step.cmd, step.target[-40:], file=sys.stderr)
            peer, *ours = (statistics.median(map(sum, each)) for each in samples.values())
            targets = (_TARGET_WITH_EXPECT, 0.5 if name == "components" else _TARGET_WITHOUT)
            cells = [f"{peer:,.0f}"] + [
                f"{each:,.0f} ({peer / each:.2f}x{'' if peer / each >= target else ', missed'})"
                for each, target in zip(ours, targets, strict=True)
            ]
            rows.append(f"| {title} | {' | '.join(cells)} |")
    print(
        "", f"| median ms | {' | '.join(tool.name for tool in tools)} |", "|---|--:|--:|--:|", *rows, sep="\n"
    )


if __name__ == "__main__":
    main()
