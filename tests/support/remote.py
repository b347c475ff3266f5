"""A browser on what is in effect another machine, and a gateway like a cloud provider's in front of it."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from chrome_agent.browser.installations import find_browser
from tests.support.browsers import users_chrome


@contextmanager
def chrome_without(hidden, folder, monkeypatch):
    """A Chrome that sees `hidden` as an empty, read-only folder. Gives its endpoint."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs mount namespaces")
    wrapper = folder / "browser"
    inner = f'mount -t tmpfs -o ro none "{hidden}" && exec "{find_browser()}" --no-sandbox "$@"'
    wrapper.write_text(f"#!/bin/sh\nexec {' '.join(unshare)} sh -c '{inner}' sh \"$@\"\n")
    wrapper.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("CHROME_AGENT_CHROME", str(wrapper))
        with users_chrome(folder / "profile") as (_, endpoint):
            yield endpoint


class Gateway:
    """Relays to `endpoint` for a client with the token. `answers` holds what to say to a method instead."""

    TOKEN = "s3cretT0ken"

    def __init__(self, endpoint, tls=None):
        self.endpoint, self.connections, self.answers, self.calls = endpoint, 0, {}, []
        self._server = serve(self._relay, "127.0.0.1", 0, process_request=self._admit, max_size=None, ssl=tls)
        self.url = f"{'wss' if tls else 'ws'}://127.0.0.1:{self._server.socket.getsockname()[1]}/chromium"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def _admit(self, connection, request):
        if self.TOKEN not in request.path + request.headers.get("Authorization", ""):
            return connection.respond(401, "No token")
        return None

    def _relay(self, client):
        self.connections += 1
        with (
            connect(self.endpoint, max_size=None, proxy=None, ping_interval=None) as browser,
            suppress(ConnectionClosed),
        ):

            def back():
                with suppress(ConnectionClosed):
                    for message in browser:
                        client.send(message)

            threading.Thread(target=back, daemon=True).start()
            for message in client:
                call = json.loads(message)
                self.calls.append(call)
                if answer := self.answers.get(call["method"]):
                    client.send(json.dumps({"id": call["id"], **answer}))
                else:
                    browser.send(message)
