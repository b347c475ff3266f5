"""Scores verdicts against the state of real libraries and applications."""

import argparse
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator

from .case import Case, Suite
from .corpus import APPLICATIONS, HELD_OUT, OPEN
from .judge import Outcome
from .pipe import Pipe, StepError, open_pipe
from .report import print_result, print_table
from .trial import Result, run_case


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/accuracy", description=__doc__)
    parser.add_argument(
        "prefixes", nargs="*", metavar="NAME-PREFIX", help="such as wagtail or mantine/select"
    )
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--held-out", action="store_true", help="only the part that nothing may be tuned to")
    part.add_argument("--all", action="store_true", help="both parts")
    part.add_argument("--serve", choices=APPLICATIONS, help="only start this application, with fresh data")
    parser.add_argument(
        "--exe", metavar="PATH", help="the chrome-agent to measure; by default this checkout's"
    )
    parser.add_argument(
        "--validate", action="store_true", help="do every case by hand too, not only failed ones"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="print every action and its whole reply")
    return parser.parse_args()


def serve(suite: Suite) -> None:
    with suite.serve() as site:
        login = f"user {site.user}, password {site.password}" if site.user else f"token {site.password}"
        print(f"{site.url}\n{login}\ndata in {site.folder}", flush=True)
        threading.Event().wait()


def run_suite(pipe: Pipe, suite: Suite, options: argparse.Namespace) -> Iterator[tuple[Case, Result]]:
    prefixes = tuple(options.prefixes or [""])
    if not any(suite.name.startswith(prefix) or prefix.startswith(f"{suite.name}/") for prefix in prefixes):
        return
    with suite.serve() as site:
        cases = [case for case in suite.cases(site) if f"{suite.name}/{case.name}".startswith(prefixes)]
        try:
            for step in site.opening:
                pipe.require(step)
        except StepError as error:
            yield from ((case, Result(Outcome.BROKEN, note=str(error))) for case in cases)
            return
        for case in cases:
            yield case, run_case(pipe, site, case, validate=options.validate)
        pipe.send({"cmd": "goto", "url": "about:blank"})


def measure(options: argparse.Namespace) -> int:
    scores: dict[str, Counter[Outcome]] = {}
    with open_pipe([options.exe] if options.exe else [sys.executable, "-m", "chrome_agent"]) as pipe:
        for suite in OPEN + HELD_OUT if options.all else HELD_OUT if options.held_out else OPEN:
            for case, result in run_suite(pipe, suite, options):
                scores.setdefault(suite.name, Counter())[result.outcome] += 1
                print_result(f"{suite.name}/{case.name}", case, result, verbose=options.verbose)
    if not scores:
        raise SystemExit("No case has such a name.")
    print_table(scores)
    return 0 if all(set(counts) == {Outcome.RIGHT} for counts in scores.values()) else 1


def main() -> int:
    options = parse_arguments()
    # So that servers and the browser are ended as they are on Ctrl+C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.serve:
            serve(APPLICATIONS[options.serve])
        return measure(options)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
