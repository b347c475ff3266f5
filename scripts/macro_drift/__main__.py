"""Records flows in real applications, then replays each with fresh data and with seeded changes of outcome.

The macros are run as recorded, with no editing and no assertion. Each application's own state says whether a task was done.
"""

import argparse
import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from ..accuracy_corpus.case import Site
from ..accuracy_corpus.pipe import Pipe, StepError, open_pipe
from .django_sites import DJANGO_ADMIN, WAGTAIL
from .flow import Application, Flow, Trial
from .jupyter import JUPYTERLAB

APPLICATIONS = (DJANGO_ADMIN, WAGTAIL, JUPYTERLAB)
HELD, STOPPED = "held", "stopped at its step"
CONTENT_GUARDS = ("shows", "heading", "dialog_closed")
FIRST_WORDS = ("Harbour", "Winter", "Zürich", "Spare", "Quarterly", "Failed", "New", "Night")
LAST_WORDS = ("ferry", "invoices", "plan 2031", "keys & locks", "review", "pier no 7", "menu for May")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/drift", description=__doc__)
    parser.add_argument(
        "prefixes", nargs="*", metavar="NAME-PREFIX", help="such as wagtail or wagtail/publish"
    )
    parser.add_argument("--seed", type=int, default=1, help="decides the data")
    parser.add_argument("--replays", type=int, default=2, help="unchanged replays of each flow")
    parser.add_argument(
        "--no-content-guards", action="store_true", help="take them out, to see what they add"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="print each macro and each stop")
    return parser.parse_args()


class FlowRun:
    def __init__(self, pipe: Pipe, application: Application, site: Site, flow: Flow, seed: int) -> None:
        self._pipe, self._application, self._site, self._flow = pipe, application, site, flow
        self._random = Random(f"{seed} {flow.name}")
        self._subjects = [f"{first} {last}" for first in FIRST_WORDS for last in LAST_WORDS]
        self._random.shuffle(self._subjects)

    def record(self) -> Path:
        trial = self._prepare()
        self._pipe.require({"cmd": "goto", "url": self._site.url + self._flow.path})
        for step in (steps := self._flow.steps(trial.subject)):
            self._pipe.require(step)
        if not self._application.is_done(self._site, trial):
            raise StepError("the task was not done when it was recorded")
        request = {"cmd": "macro", "action": "record", "name": self._flow.name}
        made = self._pipe.require(request | {"params": {"subject": trial.subject}})
        if made["steps"] != len(steps) + 1:
            raise StepError(f"steps were left out: {made['dropped']} {made['refused']}")
        return Path(made["path"])

    def replay(self, change: str = "") -> tuple[str, str]:
        """The outcome, and the run's error if it stopped."""
        trial = self._prepare(change)
        request = {"cmd": "macro", "action": "run", "name": self._flow.name}
        reply = self._pipe.send(request | {"vars": {"subject": trial.subject}})
        is_done, error = self._application.is_done(self._site, trial), reply.get("error", "")
        if not change:
            return ("false stop" if not reply["ok"] else HELD if is_done else "held, but not done"), error
        if is_done:
            return "broken: the change changed nothing", error
        if reply["ok"]:
            return "missed", error
        at_its_step = reply.get("stopped_at") == self._flow.changes[change] and reply["stopped_by"] == "guard"
        return STOPPED if at_its_step else "stopped elsewhere", error

    def _prepare(self, change: str = "") -> Trial:
        # A page that is still open may save over the fresh data.
        self._pipe.require({"cmd": "goto", "url": "about:blank"})
        self._subjects.append(self._subjects.pop(0))
        trial = Trial(self._flow.name, self._subjects[0], self._random.getrandbits(30), change)
        self._application.prepare(self._site, trial)
        return trial


def remove_content_guards(path: Path) -> None:
    macro = json.loads(path.read_text())
    for step in macro["steps"]:
        step["expect"] = {
            key: each for key, each in step.get("expect", {}).items() if key not in CONTENT_GUARDS
        }
    path.write_text(json.dumps(macro))


def measure_flow(run: FlowRun, flow: Flow, options: argparse.Namespace) -> Iterator[tuple[str, str, str]]:
    """For each trial: its change or "", its outcome and its error."""
    changes = [*[""] * options.replays, *flow.changes]
    try:
        path = run.record()
    except StepError as error:
        yield from ((change, "broken: not recorded", str(error)) for change in changes)
        return
    if options.no_content_guards:
        remove_content_guards(path)
    for step in json.loads(path.read_text())["steps"] if options.verbose else ():
        print("   ", json.dumps([step["do"], step.get("expect")], ensure_ascii=False))
    for change in changes:
        yield change, *run.replay(change)


def main() -> int:
    options = parse_arguments()
    # So that servers and the browser are ended as they are on Ctrl+C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    prefixes = tuple(options.prefixes or [""])
    unchanged, changed = Counter[str](), Counter[str]()
    with open_pipe([sys.executable, "-m", "chrome_agent"]) as pipe:
        for application in APPLICATIONS:
            if not any(application.name.startswith(prefix.partition("/")[0]) for prefix in prefixes):
                continue
            with application.serve() as site:
                for step in site.opening:
                    pipe.require(step)
                for flow in application.flows(site):
                    if not (name := f"{application.name}/{flow.name}").startswith(prefixes):
                        continue
                    run = FlowRun(pipe, application, site, flow, options.seed)
                    for change, outcome, error in measure_flow(run, flow, options):
                        (changed if change else unchanged)[outcome] += 1
                        detail = error if options.verbose or outcome not in (HELD, STOPPED) else ""
                        print(f"{name} {change or 'unchanged'}: {outcome}. {detail}".strip(), flush=True)
                pipe.send({"cmd": "goto", "url": "about:blank"})
    if not unchanged + changed:
        raise SystemExit("No flow has such a name.")
    print(f"{unchanged[HELD]} of {unchanged.total()} unchanged replays held.")
    print(f"{changed[STOPPED]} of {changed.total()} changes were stopped at their step.")
    return 0 if set(unchanged + changed) <= {HELD, STOPPED} else 1


if __name__ == "__main__":
    sys.exit(main())
