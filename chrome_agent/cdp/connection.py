"""Calls and events over one transport. Pending calls are kept per session, so a detach fails only its own."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from chrome_agent.cdp import codec, traffic_log
from chrome_agent.cdp.transport import Transport
from chrome_agent.errors import Failure
from chrome_agent.types import Json

Listener = Callable[[Json], object]

_RESULT = re.compile(rb'\{"id":(\d+),"result"')
log = logging.getLogger(__name__)


class CdpError(Exception):
    """Chrome refused a call."""

    def __init__(self, method: str, message: str) -> None:
        super().__init__(f"{method}: {message}")
        self.method = method
        self.message = message


class Detached(CdpError):
    """The session's target went away."""


class Unsupported(Failure, CdpError):
    """A relay cannot carry the call. Code that can do without it catches CdpError as usual."""

    def __init__(self, method: str, message: str, hint: str) -> None:
        Exception.__init__(self, message)
        self.code, self.error, self.hint, self.evidence = "unsupported", message, hint, {}
        self.method, self.message = method, message


def _to_exception(method: str, error: Json) -> Exception:
    """Chrome's own errors have only a message; a relay's also name the failure."""
    if failure := error.get("failure"):
        if error.get("optional"):
            return Unsupported(method, failure["error"], failure["hint"])
        return Failure(**failure)
    detail = f" ({error['data']})" if error.get("data") else ""
    return CdpError(method, f"{error.get('message')}{detail}")


def disconnected_error() -> Failure:
    return Failure(
        "browser_unavailable",
        "The connection to the browser was lost; it may have crashed or been closed.",
        "Run goto to reconnect, or to start it again.",
    )


def reject(future: asyncio.Future[Any], error: BaseException) -> None:
    """Fail a future that nobody may be waiting for any more."""
    if not future.done():
        future.set_exception(error)
        future.exception()


class Session:
    """The browser itself (`id` is None) or one attached target."""

    def __init__(self, connection: "Connection", id: str | None) -> None:
        self.connection = connection
        self.id = id
        self.detached = False
        self._children: set[str] = set()
        self._pending: dict[int, tuple[str, asyncio.Future[Any]]] = {}
        self._listeners: dict[str, list[Listener]] = {}

    def send(self, method: str, /, **params: Any) -> asyncio.Future[Json]:
        """Write the call at once; await the result or not. Cancelling drops the answer, not the call.

        Parameters that are None are left out.
        """
        return self._call(method, {key: value for key, value in params.items() if value is not None}, False)

    def send_raw(self, method: str, /, **params: Any) -> asyncio.Future[bytes]:
        """Like `send`, but gives the undecoded message, for answers worth a typed decoder."""
        return self._call(method, params, True)

    def on(self, event: str, listener: Listener) -> None:
        """A listener for `*` receives every event, as {method, params}."""
        self._listeners.setdefault(event, []).append(listener)

    def off(self, event: str, listener: Listener) -> None:
        self._listeners[event].remove(listener)

    @contextmanager
    def listening(self, event: str, listener: Listener) -> Iterator[None]:
        self.on(event, listener)
        try:
            yield
        finally:
            self.off(event, listener)

    def fail_pending(self, error: Callable[[str], BaseException]) -> None:
        """Stop waiting for answers that will not come. `error` is given each call's method."""
        for method, future in list(self._pending.values()):
            reject(future, error(method))

    def _call(self, method: str, params: Json, raw: bool) -> asyncio.Future[Any]:
        future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        if self.connection.closed:
            reject(future, disconnected_error())
        elif self.detached:
            reject(future, Detached(method, "the target is gone"))
        else:
            call_id = self.connection._write(self, method, params, raw)
            self._pending[call_id] = (method, future)
            future.add_done_callback(lambda _: self._forget(call_id))
        return future

    def _forget(self, call_id: int) -> None:
        del self._pending[call_id]
        del self.connection._callers[call_id]

    def _resolve(self, call_id: int, result: Any, error: Json | None) -> None:
        method, future = self._pending[call_id]
        if error is not None:
            reject(future, _to_exception(method, error))
        elif not future.done():
            future.set_result(result)

    def _emit(self, event: str, params: Json) -> None:
        for listener in tuple(self._listeners.get(event, ())):
            try:
                listener(params)
            except Exception:
                # One faulty listener must not take the connection down with it.
                log.exception("listener for %s failed", event)


class Connection:
    def __init__(self, transport: Transport) -> None:
        self.root = Session(self, None)
        self.closed = False
        self.on_close: list[Callable[[], object]] = []
        self._transport = transport
        self._sessions: dict[str | None, Session] = {None: self.root}
        self._callers: dict[int, tuple[Session, bool]] = {}
        self._last_id = 0
        self._version: asyncio.Future[Json] | None = None
        transport.listen(self._handle_message, self._handle_close)

    def browser_version(self) -> "asyncio.Future[Json]":
        """The answer to Browser.getVersion, which is asked once."""
        if self._version is None or self._version.cancelled():
            self._version = self.root.send("Browser.getVersion")
        return self._version

    def session(self, id: str) -> Session:
        if id not in self._sessions:
            self._sessions[id] = Session(self, id)
        return self._sessions[id]

    def sessions_under(self, id: str) -> set[str]:
        """This session's id, and those of the sessions that were attached through it."""
        children = self._sessions[id]._children if id in self._sessions else ()
        return {id}.union(*map(self.sessions_under, children))

    def close(self) -> None:
        self._transport.close()
        self._handle_close()

    def _write(self, session: Session, method: str, params: Json, raw: bool) -> int:
        self._last_id += 1
        message: Json = {"id": self._last_id, "method": method, "params": params}
        if session.id:
            message["sessionId"] = session.id
        data = orjson.dumps(message)
        if traffic_log.log.isEnabledFor(logging.DEBUG):
            traffic_log.log_message(">", data)
        self._transport.send(data)
        self._callers[self._last_id] = (session, raw)
        return self._last_id

    def _handle_message(self, data: bytes) -> None:
        if traffic_log.log.isEnabledFor(logging.DEBUG):
            traffic_log.log_message("<", data)
        if head := _RESULT.match(data):
            caller = self._callers.get(int(head[1]))
            if caller is None:
                return
            if caller[1]:
                caller[0]._resolve(int(head[1]), data, None)
                return
        try:
            message = codec.loads(data)
        except orjson.JSONDecodeError as error:
            # Nesting beyond the decoder's depth; the caller must still get an answer.
            if not head:
                return
            message = {"id": int(head[1]), "error": {"message": f"the answer could not be decoded: {error}"}}
        if "id" in message:
            if caller := self._callers.get(message["id"]):
                result = data if caller[1] else message.get("result", {})
                caller[0]._resolve(message["id"], result, message.get("error"))
        elif (session := self._sessions.get(message.get("sessionId"))) and "method" in message:
            method, params = message["method"], message.get("params", {})
            session._emit(method, params)
            session._emit("*", {"method": method, "params": params})
            if method == "Target.attachedToTarget":
                session._children.add(params["sessionId"])
            elif method == "Target.detachedFromTarget":
                session._children.discard(params["sessionId"])
                self._detach(params["sessionId"])

    def _detach(self, id: str) -> None:
        if session := self._sessions.pop(id, None):
            session.detached = True
            session.fail_pending(lambda method: Detached(method, "the target is gone"))
            # When we are the ones to detach, Chrome sends no event for the frames and workers that are detached too.
            for child in session._children:
                self._detach(child)

    def _handle_close(self) -> None:
        if self.closed:
            return
        self.closed = True
        for session in self._sessions.values():
            session.fail_pending(lambda _: disconnected_error())
        for callback in self.on_close:
            callback()
