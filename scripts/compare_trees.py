"""Compares the snapshot that the probe works out for a large page with the one from Chrome's own tree.

Give it saved HTML files. Each is served from its own folder on loopback, and may load nothing from elsewhere.
"""

import argparse
import asyncio
import difflib
import functools
import os
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from chrome_agent.commands.base.context import Client
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.page.frame import Frame
from chrome_agent.page.reading import read_visible
from chrome_agent.snapshot.render import RenderOptions, render_lines


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # Without scripts the page holds still between the two reads.
        self.send_header(
            "Content-Security-Policy",
            "default-src 'self' data:; style-src 'self' 'unsafe-inline'; script-src 'none'; script-src-attr 'unsafe-inline'",
        )
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


async def compare(frame: Frame) -> tuple[int, list[str] | None]:
    """The number of lines, and those that differ. None if the probe left the page to Chrome."""
    ours = render_lines(await read_visible(frame), RenderOptions(urls=True), str)
    if not (await frame.document()).probe_tree.version:
        return len(ours), None
    chromes = render_lines(await read_visible(frame, from_chrome=True), RenderOptions(urls=True), str)
    differences = list(difflib.unified_diff(chromes, ours, n=0))[2:]
    return len(chromes), [line for line in differences if line[0] in "+-"]


async def run(files: list[Path], shown: int) -> None:
    root = os.path.commonpath([file.parent.parent for file in files])
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=root))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    engine, client, results = Engine(), Client("compare"), []
    try:
        for file in files:
            url = f"http://127.0.0.1:{server.server_port}/{quote(file.relative_to(root).as_posix())}"
            if not (await engine.run({"cmd": "goto", "url": url}, client))["ok"]:
                continue
            lines, different = await compare(engine.browsers["default"].open["default"].frames.main)
            if different is None:
                print(f"{file.name}: {lines} lines, read by Chrome")
                continue
            results.append((lines, len(different)))
            print(f"{file.name}: {lines} lines, {len(different)} differ", *different[:shown], sep="\n    ")
    finally:
        await engine.run({"cmd": "close"}, client)
        await engine.close()
    print(
        f"\nThe probe read {len(results)} of {len(files)} pages, with {sum(lines for lines, _ in results):,} lines. "
        f"{sum(not count for _, count in results)} are equal, and {sum(count for _, count in results)} lines differ."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.compare_trees", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=6, help="differing lines to print for each page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHROME_AGENT_HOME"] = home
        asyncio.run(run([file.resolve() for file in options.files], options.show))


if __name__ == "__main__":
    main()
