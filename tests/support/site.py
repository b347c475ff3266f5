"""A web server on loopback, for pages written in the test itself."""

import itertools
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Site:
    """`origin` and `other` are the same server as two sites, so that a frame of one in the other is out of process.

    Any URL takes ?status=, ?ms= (a delay), ?body=, ?to= (a redirect), ?header=Name:value and ?hold=GATE
    (no answer until `release(GATE)`, or a request with ?release=GATE).
    """

    def __init__(self, tls=None):
        self.files = {}
        self.seen = []
        self._gates = {}
        self._numbers = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"site": self}))
        self._server.handle_error = lambda *_: None
        self._server.socket.listen(128)
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        scheme = "https" if tls else "http"
        self.origin = f"{scheme}://127.0.0.1:{self._server.server_port}"
        self.other = f"{scheme}://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def page(self, html, path=None, headers=None):
        """Serve HTML, in which $HERE and $OTHER stand for the two origins. Returns its path."""
        html = html.replace("$HERE", self.origin).replace("$OTHER", self.other)
        return self.file(f"<!doctype html>{html}".encode(), "text/html; charset=utf-8", path, headers)

    def file(self, data, mime, path=None, headers=None):
        path = path or f"/page/{next(self._numbers)}"
        self.files[path] = (data, {"Content-Type": mime, **(headers or {})})
        return path

    def gate(self, name):
        return self._gates.setdefault(name, threading.Event())

    def release(self, name):
        self.gate(name).set()

    def close(self):
        for gate in self._gates.values():
            gate.set()
        self._server.shutdown()
        self._server.server_close()


def self_signed(folder):
    """A TLS context for `Site`, with a certificate that nobody trusts."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        first = {key: values[0] for key, values in query.items()}
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.site.seen.append(
            {"method": self.command, "path": self.path, "headers": self.headers, "body": sent}
        )
        time.sleep(int(first.get("ms", 0)) / 1000)
        if "release" in first:
            self.site.release(first["release"])
        if "hold" in first:
            self.site.gate(first["hold"]).wait(120)
        body, headers = self.site.files.get(
            url.path, (first.get("body", "").encode(), {"Content-Type": "text/plain"})
        )
        headers = {**headers, **dict(each.split(":", 1) for each in query.get("header", ()))}
        if "to" in first:
            headers["Location"] = first["to"]
        self.send_response(int(first.get("status", 302 if "to" in first else 200)))
        for name, value in {"Content-Length": len(body), "Cache-Control": "no-store", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass
