"""The demo shop. To keep it running: python -m scripts.shop.server [PORT [BREAKAGE]]"""

import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGES = Path(__file__).parent / "pages"
PASSWORD = "second-flush"
PAGE_SIZE = 5
TEAS = {
    "Smoked oolong": "9.50",
    "Milk oolong": "8.00",
    "Assam breakfast": "5.20",
    "Darjeeling": "11.00",
    "Earl Grey": "5.80",
    "Genmaicha": "6.40",
    "Sencha": "7.10",
    "Jasmine pearls": "12.30",
    "Silver needle": "15.00",
    "Rooibos": "4.60",
    "Peppermint": "3.90",
    "Aged pu-erh": "18.75",
}
# Faults that the shop can simulate, as when a real site changes under a macro.
BREAKAGES = {
    "locked": "Signing in leads to a notice instead of the shop.",
    "banner": "An offer covers the list of teas.",
    "stock": "The quantity is put back to 1.",
    "dead_button": "Continue does nothing.",
    "payments": "The order's request fails, and the page thanks the customer anyway.",
}


class Shop(ThreadingHTTPServer):
    def __init__(self, port: int = 0, broken: str = "") -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        # One of BREAKAGES, or empty.
        self.broken = broken
        self.orders: list[dict[str, str]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        tea = next((name for name in TEAS if url.path == _tea_path(name)), None)
        if url.path == "/":
            self._send(200, (PAGES / "index.html").read_text(encoding="utf-8"))
        elif url.path == "/login":
            self._send_page(
                "Sign in", _render_template("login", problem="Wrong email or password." * ("failed" in query))
            )
        elif url.path == "/locked":
            self._send_page("Account locked", "<p>Please call us to unlock your account.</p>")
        elif url.path == "/teas":
            self._send_page("Teas", _render_tea_list(query.get("q", ""), query.get("page", "1")))
        elif tea:
            self._send_page(tea, _render_template("tea", tea=tea, price=TEAS[tea]))
        elif url.path == "/checkout":
            self._send_page(
                "Checkout",
                _render_template("checkout", tea=query.get("tea", ""), quantity=query.get("quantity", "1")),
            )
        else:
            self._send_page("Not found", "", 404)

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if self.path == "/login":
            destination = "/locked" if self.server.broken == "locked" else "/teas"
            self._send(
                303, "", Location=destination if form.get("password") == PASSWORD else "/login?failed=1"
            )
        elif self.server.broken == "payments":
            self._send(502, "")
        else:
            self.server.orders.append(form)
            self._send(201, str(1041 + len(self.server.orders)))

    def log_message(self, *_: object) -> None:
        pass

    def _send_page(self, title: str, main: str, status: int = 200) -> None:
        self._send(status, _render_template("layout", {"main": main}, title=title, broken=self.server.broken))

    def _send(self, status: int, text: str, **headers: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _render_template(name: str, markup: dict[str, str] | None = None, **texts: str) -> str:
    template = Template((PAGES / f"{name}.html").read_text(encoding="utf-8"))
    return template.safe_substitute(markup or {}, **{key: escape(text) for key, text in texts.items()})


def _tea_path(tea: str) -> str:
    return f"/teas/{tea.lower().replace(' ', '-')}"


def _render_tea_list(search: str, page: str) -> str:
    found = [name for name in TEAS if search.lower() in name.lower()]
    number = max(1, int(page)) if page.isdecimal() else 1
    rows = [
        f'<li><h2>{name}</h2><span class="price">£{TEAS[name]}</span> <a href="{_tea_path(name)}">Choose</a></li>'
        for name in found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    ]
    next_link = (
        f'<a rel="next" href="/teas?{escape(urlencode({"q": search, "page": number + 1}))}">Next page</a>'
    )
    markup = {"rows": "\n".join(rows), "next": next_link * (number * PAGE_SIZE < len(found))}
    return _render_template("teas", markup, search=search, count=str(len(found)))


if __name__ == "__main__":
    port, broken = int(sys.argv[1]) if sys.argv[1:] else 8000, "".join(sys.argv[2:3])
    if broken and broken not in BREAKAGES:
        raise SystemExit("\n".join(f"{name}: {what}" for name, what in BREAKAGES.items()))
    print(Shop(port, broken).origin, flush=True)
    threading.Event().wait()
