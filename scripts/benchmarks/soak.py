"""Mixed commands and navigations on one engine, checking each verdict and what the engine holds on to."""

import argparse
import asyncio
import gc
import multiprocessing
import os
import random
import sys
import tempfile
from typing import Any

import orjson
import psutil

from chrome_agent.commands.context import Client
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.fronts.text import json_line
from tests.support.site import Site

PAGE = """<button id=count onclick="out.textContent = 'Count ' + ++n">Count</button><button id=dead>Dead</button>
<button id=save onclick="fetch('/save').then(() => out.textContent = 'Saved ' + ++n)">Save</button>
<button id=fail onclick="fetch('/save?status=500', {method: 'POST'})">Fail</button>
<button id=ask onclick="out.textContent = confirm('Sure?') + ' ' + ++n">Ask</button>
<span style="position:relative"><button id=covered>Covered</button><i style="position:absolute;inset:-9px"></i></span>
<input id=kept aria-label=Kept><input id=dropped aria-label=Dropped oninput="setTimeout(() => value = '', 20)">
<p id=out>None</p><p id=clock></p><iframe src="$OTHER/frame"></iframe><a href=/soak>Again</a>
<script>n = t = 0; setInterval(() => clock.textContent = ++t, 25)</script>"""
# Each request, and the verdict_reason that it must get.
STEPS: list[tuple[dict[str, Any], str | None]] = [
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
_EVERY = 20
_MB_SLACK = 3


def holdings() -> tuple[float, int, int]:
    gc.collect()
    process = psutil.Process()
    return round(process.memory_info().rss / 1e6, 1), process.num_fds(), len(asyncio.all_tasks())


async def soak(total: int, origins: tuple[str, str]) -> bool:
    engine, client, dice = Engine(), Client("pipe", linger=60), random.Random(1)
    wrong, readings = 0, []

    async def send(request: dict[str, Any], reason: str | None) -> None:
        nonlocal wrong
        reply = orjson.loads(json_line(await engine.run(request, client)))
        if not reply["ok"] or reply.get("verdict_reason") != reason:
            wrong += 1
            print(f"wrong: {request} gave {reply}")

    try:
        for number in range(total):
            if number % (2 * _EVERY) == 0:
                await send({"cmd": "goto", "url": f"{dice.choice(origins)}/soak"}, None)
            elif number % _EVERY == 0:
                await send({"cmd": "click", "selector": "a"}, "document_replaced")
            elif number % _EVERY == 1:
                await send({"cmd": "wait", "js": "t > 4"}, None)
            else:
                request, reason = dice.choice(STEPS)
                await send(
                    {**request, "value": f"v{number}"} if request["cmd"] == "fill" else request, reason
                )
            if (number + 1) % (total // 10) == 0:
                await send({"cmd": "wait", "what": "network-idle", "idle_ms": 100}, None)
                # A round trip, after which no call is in flight.
                await send({"cmd": "eval", "expression": "0"}, None)
                readings.append(holdings())
                print(
                    "{:,} commands: {} MB, {} descriptors, {} tasks".format(number + 1, *readings[-1]),
                    flush=True,
                )
    finally:
        await engine.run({"cmd": "close"}, client)
    # The first three tenths are warm-up, in which the bounded buffers fill.
    (memory, descriptors, tasks), last = readings[2], readings[-1]
    grew = last[0] > memory + _MB_SLACK or last[1] > descriptors or last[2] > tasks
    print(f"{wrong} wrong of {total:,}; the engine {'grew' if grew else 'did not grow'}")
    return not wrong and not grew


def serve(connection: Any) -> None:
    site = Site()
    site.page("<button>Framed</button>", "/frame")
    site.page(PAGE, "/soak")
    connection.send((site.origin, site.other))
    connection.recv()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--commands", type=int, default=10_000, help="one in twenty is a navigation")
    total = parser.parse_args().commands
    # The server has a process of its own, so that only the engine is weighed.
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHROME_AGENT_HOME"] = home
        sys.exit(not asyncio.run(soak(total, ours.recv())))


if __name__ == "__main__":
    main()
