"""The process that shares a private browser's debugging pipe, through a socket that only this user can open.

Chrome's pipe has one client. So each connection to the socket gets a browser session of its own, which it sees as
its root session, and messages are routed by session id. Detaching that session undoes what the client had set up,
as closing a WebSocket does. Chrome exits when the pipe closes, so the relay and the browser end together.
"""

import itertools
import os
import re
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import orjson

from chrome_agent.cdp import codec
from chrome_agent.types import Json

if sys.platform != "win32":
    from chrome_agent.browser.relay_sockets import MessageSocket, SocketLoop

assert sys.platform != "win32", "the relay needs Unix sockets"

# Chrome and `Connection` both write the session id last, so large messages are routed without being decoded.
_SESSION_SUFFIX = re.compile(rb',"sessionId":"(\w+)"\}$')
_SUFFIX_BYTES = 64
_ATTACHED = b'{"method":"Target.attachedToTarget"'
_DETACHED = b'{"method":"Target.detachedFromTarget"'
_RELAY_CALL = re.compile(rb'\{"id":\d+,"method":"Relay\.')
# Chrome's error for an unknown session names no session, so our call ids must differ from the clients'.
_FIRST_CALL_ID = 1 << 30
# Chrome's own server drops a client at the same backlog.
_MAX_BACKLOG_BYTES = 256 << 20
_CHECK_INTERVAL_MS = 250


class RelayClient:
    socket: MessageSocket

    def __init__(self) -> None:
        self.root: bytes | None = None
        # Calls that came before the root session existed.
        self.queued: list[bytes] = []
        # Set by a client that wants its new tabs resumed while its process is suspended.
        self.pid: int | None = None
        self.waiting_tabs: set[bytes] = set()


class PipeRelay:
    def __init__(self, loop: SocketLoop, pipe: socket.socket) -> None:
        self._loop = loop
        self._chrome = MessageSocket(loop, pipe, self._from_chrome, lambda: None)
        self._clients: set[RelayClient] = set()
        self._owners: dict[bytes, RelayClient] = {}
        self._callbacks: dict[int, Callable[[Json], object]] = {}
        self._call_ids = itertools.count(_FIRST_CALL_ID)

    @property
    def has_ended(self) -> bool:
        return self._chrome.closed

    def call(self, method: str, params: Json, on_answer: Callable[[Json], object] = lambda _: None) -> None:
        self._callbacks[call_id := next(self._call_ids)] = on_answer
        self._chrome.send(orjson.dumps({"id": call_id, "method": method, "params": params}))

    def accept(self, listener: socket.socket) -> None:
        client = RelayClient()
        with suppress(OSError):
            client.socket = MessageSocket(
                self._loop,
                listener.accept()[0],
                partial(self._from_client, client),
                partial(self._drop, client),
            )
            self._clients.add(client)

    def relieve_stalled_clients(self) -> None:
        """Resume the new tabs that wait for a suspended client, and drop a client that has long stopped reading."""
        for client in list(self._clients):
            if len(client.socket.backlog) > _MAX_BACKLOG_BYTES:
                client.socket.close()
            elif client.waiting_tabs and client.pid and _is_suspended(client.pid):
                for session in client.waiting_tabs:
                    resume = {"id": next(self._call_ids), "method": "Runtime.runIfWaitingForDebugger"}
                    self._chrome.send(_with_session(orjson.dumps(resume), session))
                client.waiting_tabs.clear()

    def _from_client(self, client: RelayClient, data: bytes) -> None:
        if client.root is None:
            # The session is made on first use, since the watchdog connects only to see the browser end.
            if not client.queued:
                self.call("Target.attachToBrowserTarget", {}, lambda answer: self._start(client, answer))
            client.queued.append(data)
        elif suffix := _session_suffix(data):
            if client.waiting_tabs and b'"Runtime.runIfWaitingForDebugger"' in data[:80]:
                client.waiting_tabs.discard(suffix[1])
            self._chrome.send(data)
        elif _RELAY_CALL.match(data):
            # The only one is Relay.resumeTabsWhileSuspended.
            call = orjson.loads(data)
            client.pid = call["params"]["pid"]
            client.socket.send(orjson.dumps({"id": call["id"], "result": {}}))
        else:
            self._chrome.send(_with_session(data, client.root))

    def _start(self, client: RelayClient, answer: Json) -> None:
        if "result" not in answer:
            client.socket.close()
            return
        client.root = root = answer["result"]["sessionId"].encode()
        self._owners[root] = client
        for data in client.queued:
            self._from_client(client, data)
        client.queued = []
        if client.socket.closed:
            self._drop(client)

    def _drop(self, client: RelayClient) -> None:
        self._clients.discard(client)
        if client.root:
            self._owners = {session: owner for session, owner in self._owners.items() if owner is not client}
            self.call("Target.detachFromTarget", {"sessionId": client.root.decode()})

    def _from_chrome(self, data: bytes) -> None:
        if not (suffix := _session_suffix(data)):
            message = codec.loads(data)
            if on_answer := self._callbacks.pop(message.get("id"), None):
                on_answer(message)
            return
        if not (client := self._owners.get(suffix[1])):
            return
        on_root = suffix[1] == client.root
        if data.startswith((_ATTACHED, _DETACHED)):
            event = codec.loads(data)["params"]
            session = event["sessionId"].encode()
            if data.startswith(_ATTACHED):
                self._owners[session] = client
                if on_root and event["waitingForDebugger"]:
                    client.waiting_tabs.add(session)
            else:
                self._owners.pop(session, None)
                client.waiting_tabs.discard(session)
        client.socket.send(data[: suffix.start()] + b"}" if on_root else data)


def _session_suffix(data: bytes) -> re.Match[bytes] | None:
    return _SESSION_SUFFIX.search(data, max(len(data) - _SUFFIX_BYTES, 0))


def _with_session(data: bytes, session: bytes) -> bytes:
    return b'%s,"sessionId":"%s"}' % (data[:-1], session)


def _is_suspended(pid: int) -> bool:
    from chrome_agent.browser.processes import is_suspended

    return is_suspended(pid)


def serve(pipe: socket.socket, path: str, browser_pid: int) -> None:
    loop = SocketLoop()
    relay = PipeRelay(loop, pipe)
    answers: list[Json] = []
    relay.call("Browser.getVersion", {}, answers.append)
    while not answers:
        loop.turn(_CHECK_INTERVAL_MS)
        if relay.has_ended:
            return
    # The socket is bound by a bare name, since its full path may be too long. It gets its real name only once it
    # listens, because that name tells callers that the browser is ready.
    os.chdir(os.path.dirname(path))
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(unnamed := f".{os.path.basename(path)}")
    listener.listen(socket.SOMAXCONN)
    loop.watch(listener, lambda _: relay.accept(listener))
    os.rename(unnamed, path)
    try:
        next_check = 0.0
        while not relay.has_ended:
            if (now := time.monotonic()) >= next_check:
                next_check = now + _CHECK_INTERVAL_MS / 1000
                if not os.path.lexists(path):
                    # The profile was deleted, so nobody can reach the browser. Left to quit, it would write a new one.
                    os.killpg(browser_pid, signal.SIGKILL)
                    return
                relay.relieve_stalled_clients()
            loop.turn(_CHECK_INTERVAL_MS)
        # Pass on the browser's last messages.
        loop.turn(0)
    finally:
        with suppress(OSError):
            os.unlink(path)


if __name__ == "__main__":
    os.umask(0o177)
    serve(socket.socket(fileno=os.dup(0)), sys.argv[1], int(sys.argv[2]))
