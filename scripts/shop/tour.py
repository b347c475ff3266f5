"""The demo: an order placed through the pipe, past a cookie banner and a field that rewrites itself."""

import json
import os
import subprocess
import sys
import tempfile
from typing import Any

from chrome_agent.engine.decode import find_command
from chrome_agent.frontends.reply_text import render_reply
from scripts.shop.server import Shop


def run_tour(pipe: subprocess.Popen[str]) -> None:
    def send(caption: str, expected: str | None, **request: Any) -> dict[str, Any]:
        print(f"\n# {caption}\n> {json.dumps(request)}")
        print(json.dumps(request), file=pipe.stdin, flush=True)
        reply = json.loads(pipe.stdout.readline())
        print(render_reply(reply, find_command(request["cmd"])))
        if not reply["ok"] or reply.get("verdict") != expected:
            raise SystemExit(f"The demo expected {expected or 'success'}.")
        return reply

    add = {"cmd": "click", "role": "button", "name": "Add to basket"}
    quantity = {"cmd": "fill", "role": "textbox", "name": "Quantity"}
    send("Open the shop.", None, cmd="goto", url=Shop().origin, inspect=True)
    blocked = send("The click lands on a cookie banner, and we are told so.", "intercepted", **add)
    send(
        "Dismiss it with the button that the reply named.",
        "changed",
        cmd="click",
        uid=blocked["dismiss_with"][0]["uid"],
    )
    send("The shop rewrites the quantity 300 ms later.", "not_kept", **quantity, value="12")
    send("Ask for what is in stock.", "changed", **quantity, value="3")
    send("Now the click arrives.", "changed", **add)
    send("The reply waits for the order's request.", "changed", cmd="click", selector="#order")
    send("Check the outcome.", None, cmd="assert", what="text", contains="is on its way")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        program, env = [sys.executable, "-m", "chrome_agent"], {**os.environ, "CHROME_AGENT_HOME": home}
        try:
            with subprocess.Popen(
                [*program, "pipe"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", env=env
            ) as pipe:
                run_tour(pipe)
        finally:
            subprocess.run([*program, "close"], env=env, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
