"""Bundles the libraries' pages and serves them."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ..case import Site
from ..install import cached, digest, npm_packages

PAGES = Path(__file__).parents[1] / "pages"
FOLDERS = (PAGES, PAGES / "held_out")
API: dict[str, tuple[int, object]] = {
    "/api/ok": (200, {"ok": True}),
    "/api/not-ok": (200, {"success": False, "message": "The token has expired"}),
    "/api/graphql-errors": (200, {"data": None, "errors": [{"message": "That name is reserved"}]}),
    "/api/server-error": (500, {"message": "Out of disk space"}),
}
API_SECONDS = 0.08
# Some style sheets name fonts on the internet.
LOOPBACK_ONLY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
ESBUILD_FLAGS = [
    *(
        "--bundle",
        "--minify",
        "--jsx=automatic",
        "--tsconfig-raw={}",
        "--log-level=error",
        "--entry-names=[name]",
    ),
    '--define:process.env.NODE_ENV="production"',
    "--define:global=window",
    # The build that compiles templates.
    "--alias:vue=vue/dist/vue.esm-bundler.js",
    *(f"--loader:.{kind}=file" for kind in ("eot", "png", "svg", "ttf", "woff", "woff2")),
]


@cache
def bundles() -> Path:
    dependencies: dict[str, str] = {}
    for folder in FOLDERS:
        dependencies |= json.loads((folder / "package.json").read_text())["dependencies"]

    def make(out: Path) -> None:
        modules = npm_packages("libraries", dependencies)
        sources = [path for folder in FOLDERS for path in folder.iterdir() if path.suffix in (".js", ".jsx")]
        command: list[str | Path] = [modules / ".bin/esbuild", *sources, *ESBUILD_FLAGS, f"--outdir={out}"]
        subprocess.run(command, cwd=modules.parent, env={**os.environ, "NODE_PATH": str(modules)}, check=True)
        for name in (source.stem for source in sources):
            style = f'<link rel="stylesheet" href="{name}.css">' if (out / f"{name}.css").exists() else ""
            (out / f"{name}.html").write_text(
                f'<!doctype html><meta charset="utf-8"><title>Settings</title>{style}'
                f'<body><main style="margin: 24px; max-width: 900px"></main><script src="{name}.js"></script>'
            )

    version = digest(PAGES, *ESBUILD_FLAGS)
    return cached(f"pages-{version}", version, make)


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        status, answer = API[self.path]
        body = json.dumps(answer).encode()
        time.sleep(API_SECONDS)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", LOOPBACK_ONLY)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve_page(name: str) -> Iterator[Site]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(bundles()))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Site(f"http://127.0.0.1:{server.server_port}/{name}.html", bundles())
        finally:
            server.shutdown()
