"""Mixed commands and navigations through one `chrome-agent pipe`, checking each verdict and what it holds on to."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tests.support.agent import Agent, Home
from tests.support.site import Site

# A request, and the verdict_reason that it must get.
Step = tuple[dict[str, Any], str | None]

PAGE = """<button id=count onclick="out.textContent = 'Count ' + ++n">Count</button><button id=dead>Dead</button>
<button id=save onclick="fetch('/save').then(() => out.textContent = 'Saved ' + ++n)">Save</button>
<button id=fail onclick="fetch('/save?status=500', {method: 'POST'})">Fail</button>
<button id=ask onclick="out.textContent = confirm('Sure?') + ' ' + ++n">Ask</button>
<span style="position:relative"><button id=covered>Covered</button><i style="position:absolute;inset:-9px"></i></span>
<input id=kept aria-label=Kept><input id=dropped aria-label=Dropped oninput="setTimeout(() => value = '', 20)">
<p id=out>None</p><p id=clock></p><iframe src="$OTHER/frame"></iframe><a href=/soak>Again</a>
<div hidden><img src=/1><img src=/2><img src=/3><img src=/4><img src=/5></div>
<script>n = t = 0; setInterval(() => clock.textContent = ++t, 25)</script>"""
STEPS: list[Step] = [
    ({"cmd": "click", "selector": "#count"}, "tree_delta"),
    ({"cmd": "click", "role": "button", "name": "Save"}, "tree_delta"),
    ({"cmd": "click", "selector": "#dead"}, "delivered_no_change"),
    ({"cmd": "click", "selector": "#fail"}, "request_failed"),
    ({"cmd": "click", "selector": "#ask"}, "tree_delta"),
    ({"cmd": "click", "selector": "#covered"}, "hit_test_receiver"),
    ({"cmd": "fill", "selector": "#kept"}, "tree_delta"),
    ({"cmd": "fill", "selector": "#dropped"}, "value_reverted"),
    ({"cmd": "inspect"}, None),
    ({"cmd": "text"}, None),
    ({"cmd": "eval", "expression": "({n})"}, None),
    ({"cmd": "assert", "what": "exists", "selector": "#out"}, None),
]
_NAVIGATE_EVERY = 20
_READINGS = 10
# The slowest buffer to fill, the page's last 1,000 requests, takes about 2,000 commands.
_WARM_UP_COMMANDS = 4000
# The allocator takes memory from the system a mebibyte at a time.
_MB_SLACK = 1.1


class ResourceUsage(NamedTuple):
    megabytes: float
    descriptors: int
    tasks: int


def steps(site: Site) -> Iterator[Step]:
    rng, number = random.Random(1), 0
    while True:
        goto = {"cmd": "goto", "url": f"{rng.choice([site.origin, site.other])}/soak"}
        for navigation in ((goto, None), ({"cmd": "click", "selector": "a"}, "document_replaced")):
            yield navigation
            yield {"cmd": "wait", "js": "t > 4"}, None
            for request, reason in rng.choices(STEPS, k=_NAVIGATE_EVERY - 2):
                number += 1
                yield {**request, "value": f"v{number}"} if request["cmd"] == "fill" else request, reason


def resource_usage(pipe: Agent) -> ResourceUsage:
    pipe.wait(what="network-idle", idle_ms=100)
    tasks = pipe.status(tasks=True)["tasks"]
    # `status` has a connection of its own, which is gone by the next reply.
    pipe.js("0")
    process = psutil.Process(pipe.process.pid)
    return ResourceUsage(process.memory_info().rss / 1e6, process.num_fds(), tasks)


def soak(pipe: Agent, total: int) -> bool:
    wrong, readings = 0, {}
    for number, (request, reason) in zip(range(1, total + 1), steps(pipe.site), strict=False):
        reply = pipe.send(**request)
        if not reply["ok"] or reply.get("verdict_reason") != reason:
            wrong += 1
            print(f"wrong: {request} gave {reply}")
        if number % max(total // _READINGS, 1) == 0:
            readings[number] = resource_usage(pipe)
            line = "{:,} commands: {:.1f} MB, {} descriptors, {} tasks".format(number, *readings[number])
            print(line, flush=True)
    first, *_, last = readings.values()
    warm = [each.megabytes for number, each in readings.items() if number >= _WARM_UP_COMMANDS]
    grown = {
        "memory": len(warm) > 1 and warm[-1] > warm[0] + _MB_SLACK,
        "descriptors": last.descriptors > first.descriptors,
        "tasks": last.tasks > first.tasks,
    }
    print(f"{wrong} wrong of {total:,}; grew: {', '.join(filter(grown.get, grown)) or 'nothing'}")
    if len(warm) < 2:
        print(f"Memory was not judged, since the first {_WARM_UP_COMMANDS:,} commands are warm-up.")
    return not wrong and not any(grown.values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--commands", type=int, default=10_000, help="one in twenty is a navigation")
    total = parser.parse_args().commands
    if total < _NAVIGATE_EVERY:
        parser.error(f"--commands must be at least {_NAVIGATE_EVERY}")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Site()) as site,
        closing(Home(Path(folder))) as home,
    ):
        site.page("<button>Framed</button>", "/frame")
        site.page(PAGE, "/soak")
        passed = soak(home.pipe(site), total)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
