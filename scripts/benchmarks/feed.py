"""The page that every tool is measured on: a feed of stories."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_TOPICS = ("compilers", "sourdough", "orbital mechanics", "typography", "bird migration", "databases")
_AUTHORS = ("ada", "grace", "edsger", "barbara", "donald")
_HEAD = """<!doctype html><title>Feed</title>
<label>Search <input id=search oninput="echo.textContent = 'Looking for ' + this.value"></label>
<p id=echo>All stories</p><p id=votes>No votes</p>
<script>let count = 0; function vote() { votes.textContent = 'Votes cast ' + ++count + '.' }</script>"""


def feed(stories: int) -> str:
    rows = (
        f"<article><h2><a href=/story/{n}>Story {n}: notes on {_TOPICS[n % 6]}</a></h2>"
        f"<p>{n % 90 + 3} points by <a href=/user/{n % 5}>{_AUTHORS[n % 5]}</a></p>"
        f"<button id=vote{n} onclick=vote()>Upvote {n}</button></article>"
        for n in range(1, stories + 1)
    )
    return f"{_HEAD}<main>{''.join(rows)}</main>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        count = self.path.strip("/").partition("?")[0]
        body = feed(int(count)).encode() if count.isdigit() else b""
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def serve() -> str:
    """Returns the origin; /N is a feed of N stories."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
