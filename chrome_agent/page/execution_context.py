"""Calling the probe in one document's isolated world."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

import orjson

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.injected.probe import DocumentProbe
from chrome_agent.page import probe_errors
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.injected import results

# The group of the remote objects that commands make. `Page.release_objects` frees it.
OBJECT_GROUP = "command"
_NODES_BY_ID = {"serialization": "deep", "maxDepth": 1, "additionalParameters": {"maxNodeDepth": 0}}
_NODE_PLACEHOLDER = re.compile(r'\{"\$node":(\d+)\}')


class QueuedCall:
    """A call that is sent with the context's next one, or alone if it is awaited first."""

    def __init__(self, call: list[Any], flush: Callable[[], "asyncio.Future[None]"]) -> None:
        self.call = call
        self.outcome: Json | None = None
        self.sent_with: asyncio.Future[Any] | None = None
        self._flush = flush

    async def answer(self) -> Any:
        sent_with = self.sent_with or self._flush()
        await asyncio.wait([sent_with])
        if self.outcome is None:
            raise DocumentGone if sent_with.cancelled() else sent_with.exception() or DocumentGone
        return _value_or_raise(self.outcome)


class ExecutionContext:
    def __init__(self, tab: Tab, session: Session) -> None:
        self.tab = tab
        self.session = session
        self.gone = False
        # The probe's name for its document. A call that reaches a later document is refused by it.
        self.token = ""
        self.probe = DocumentProbe(self.call, self.enqueue_call)
        self._context_id = 0
        self._loaded_scripts: set[str] = set()
        self._queue: list[QueuedCall] = []

    async def connect(self, frame_id: str) -> "results.DocumentInfo":
        """Find the frame's isolated world, and install the probe there if the document loaded without it."""
        bundles = scripts.bundles()
        world = await self.session.send("Page.createIsolatedWorld", frameId=frame_id, worldName=bundles.world)
        self._context_id = world["executionContextId"]
        self.session.send("Runtime.addBinding", name="delivered", executionContextName=bundles.world)
        try:
            info = await self.probe.describe()
        except _NoProbe:
            await self.evaluate(bundles.probe)
            info = await self.probe.describe()
        self.token = info["token"]
        return info

    def evaluate(self, source: str) -> "asyncio.Future[Json]":
        """Run a script in the isolated world."""
        return self.session.send("Runtime.evaluate", expression=source, contextId=self._context_id)

    def call(self, name: str, *args: Any, nodes: tuple[str, ...] = ()) -> "asyncio.Future[Any]":
        """Run `api[name](...nodes, ...args)` in the probe. Only the typed facade, `probe`, calls this.

        The call is written at once, so calls can be pipelined. Nodes in the result come back as backend node ids.
        A name with a slash is the script injected/src/NAME.js, loaded on first use: a function that takes the
        probe's toolkit and returns the function to call.
        """
        self.tab.raise_if_blocked()
        if self.gone:
            raise DocumentGone
        if "/" in name and name not in self._loaded_scripts:
            return _quiet_task(self._load_and_call(name, args, nodes))
        queued, self._queue = self._queue, []
        calls = [_encode_arguments(args), *(each.call for each in queued)]
        values = (self.token, name, orjson.dumps(calls).decode())
        response = self.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.source("call"),
            executionContextId=self._context_id,
            arguments=[*({"value": value} for value in values), *({"objectId": node} for node in nodes)],
            awaitPromise=True,
            serializationOptions=_NODES_BY_ID,
            objectGroup=OBJECT_GROUP,
        )
        result = _quiet_task(self._decode(response, queued))
        for each in queued:
            each.sent_with = result
        return result

    def enqueue_call(self, name: str, *args: Any) -> QueuedCall:
        """Queue a call to a synchronous function, to save a round trip. It runs just before the next `call`."""
        self._queue.append(QueuedCall([name, *_encode_arguments(args)], self.probe.flush))
        return self._queue[-1]

    async def object_id(self, node: int, *, main_world: bool = False) -> str:
        """The remote object for a backend node id. It is valid until the command ends."""
        resolved = await self.session.send(
            "DOM.resolveNode",
            backendNodeId=node,
            executionContextId=None if main_world else self._context_id,
            objectGroup=OBJECT_GROUP,
        )
        if "objectId" not in resolved["object"]:
            raise CdpError("DOM.resolveNode", "the node cannot be reached from this frame")
        return str(resolved["object"]["objectId"])

    async def _load_and_call(self, name: str, args: tuple[Any, ...], nodes: tuple[str, ...]) -> Any:
        try:
            loaded = await self.session.send(
                "Runtime.evaluate",
                expression=scripts.expression(name),
                contextId=self._context_id,
                objectGroup=OBJECT_GROUP,
            )
            await self.session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=scripts.source("add"),
                objectId=loaded["result"]["objectId"],
                arguments=[{"value": name}],
            )
        except CdpError as error:
            raise self._mark_gone() from error
        self._loaded_scripts.add(name)
        return await self.call(name, *args, nodes=nodes)

    async def _decode(self, pending: "asyncio.Future[Json]", queued: list[QueuedCall]) -> Any:
        try:
            answer = await pending
        except CdpError as error:
            raise self._mark_gone() from error
        if thrown := answer.get("exceptionDetails"):
            message = thrown.get("exception", {}).get("description", thrown["text"])
            if "probe is not defined" in message:
                raise self._mark_gone() if self.token else _NoProbe()
            raise Failure(
                "internal", f"Reading the page failed: {message[:300]}", "Run inspect, or reload the page."
            )
        packed = answer["result"]["deepSerializedValue"]["value"]
        if isinstance(packed, list):
            ids = [str(node["value"]["backendNodeId"]) for node in packed[1:]]
            packed = _NODE_PLACEHOLDER.sub(lambda match: ids[int(match[1])], packed[0]["value"])
        result = orjson.loads(packed)
        if result.get("problem") == "other_document":
            raise self._mark_gone()
        for each, outcome in zip(queued, result.get("riders", ()), strict=True):
            each.outcome = outcome
        return _value_or_raise(result)

    def _mark_gone(self) -> DocumentGone:
        self.gone = True
        return DocumentGone()


class _NoProbe(DocumentGone):
    """The probe is not in the document, which loaded before we attached."""


def _encode_arguments(args: tuple[Any, ...]) -> list[Any]:
    return [{"$handle": arg.handle} if hasattr(arg, "handle") else arg for arg in args]


def _value_or_raise(outcome: Json) -> Any:
    if "problem" in outcome:
        raise probe_errors.problem_error(outcome["problem"], outcome["detail"])
    return outcome.get("value")


def _quiet_task(work: Coroutine[Any, Any, Any]) -> "asyncio.Future[Any]":
    """A task whose exception asyncio does not log when nobody awaits it."""
    task = asyncio.ensure_future(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task
