"""One document of one frame, and calls to the probe in it."""

import asyncio
import re
import time
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.injected.probe import DocumentProbe, ElementProbe
from chrome_agent.page import probe_errors
from chrome_agent.page.mirror import AXMirror
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.builder import SnapshotBuilder
from chrome_agent.snapshot.uids import UidNamespace
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Control

if TYPE_CHECKING:
    from chrome_agent.page.frame_manager import Frame

# Remote objects made for one command; see Page.release.
OBJECT_GROUP = "command"
_NODES_BY_ID = {"serialization": "deep", "maxDepth": 1, "additionalParameters": {"maxNodeDepth": 0}}
_HANDLES = 500
_PLACEHOLDER = re.compile(r'\{"\$node":(\d+)\}')

# A probe function and its further arguments, to be called on an element as it is found. Saves a round trip.
FollowUpCall = tuple[Any, ...] | None


class Element(NamedTuple):
    """An element that the probe holds. As an argument of `Document.call`, it arrives as itself."""

    document: "Document"
    node: int
    handle: int
    tag: str
    # How many elements the selector that found it matched.
    matches: int = 1
    # The answer to the `Ahead` that it was found with, if the probe gave one.
    field_info: Any = None

    @property
    def uid(self) -> str:
        return self.document.uids.uid(self.node)

    @property
    def probe(self) -> ElementProbe:
        return ElementProbe(self, self.document.call, self.document.enqueue_call)

    async def call(self, name: str, *args: Any) -> Any:
        return await self.document.call(name, self, *args)

    async def object_id(self, *, main_world: bool = False) -> str:
        """An objectId, good until the command ends."""
        return await self.document.object_id(self.node, main_world=main_world)


class QueuedCall:
    """A call that travels with the document's next one, or alone if it is awaited first."""

    def __init__(self, document: "Document", call: list[Any]) -> None:
        self.call = call
        self.outcome: Json | None = None
        self.carrier: asyncio.Future[Any] | None = None
        self._document = document

    async def answer(self) -> Any:
        carrier = self.carrier or self._document.call("nothing")
        await asyncio.wait([carrier])
        if self.outcome is None:
            raise DocumentGone if carrier.cancelled() else carrier.exception() or DocumentGone
        return _value(self.outcome)


class Document:
    uids: UidNamespace
    node: int
    # Whether the tracker is in it, and whether scripts are off in it.
    tracked = False
    scripts_disabled = False

    def __init__(self, frame: "Frame") -> None:
        self.frame = frame
        self.page = frame.page
        self.session = frame.session
        self.loader = frame.loader
        self.gone = False
        self.opened_at = time.monotonic()
        self.probe = DocumentProbe(self.call)
        self.mirror = AXMirror(self.session, frame.id)
        self.snapshot = SnapshotBuilder(self.mirror)
        self._context = 0
        self.token = ""
        self._added: set[str] = set()
        self._riders: list[QueuedCall] = []
        # The probe's handles for some nodes, which save asking Chrome for them.
        self._handles: dict[int, int] = {}

    async def open(self) -> None:
        bundles = scripts.bundles()
        try:
            isolate = self.session.send("Runtime.getIsolateId")
            world = self.session.send(
                "Page.createIsolatedWorld", frameId=self.frame.id, worldName=bundles.world
            )
            self._context = (await world)["executionContextId"]
            self.session.send("Runtime.addBinding", name="delivered", executionContextName=bundles.world)
            try:
                hello = await self.call("hello")
            except _NoProbe:
                await self.session.send("Runtime.evaluate", expression=bundles.probe, contextId=self._context)
                hello = await self.call("hello")
            process = (await isolate)["id"]
        except CdpError as error:
            raise self._lost() from error
        self.token, self.node = hello["token"], hello["document"]
        self.tracked, self.scripts_disabled = hello["tracked"], hello["deaf"]
        self.opened_at -= hello["age"] / 1000
        self.uids = self.page.uids.namespace(process, main=self.frame.parent is None)

    def call(self, name: str, *args: Any, nodes: tuple[str, ...] = ()) -> "asyncio.Future[Any]":
        """Run `api[name](...nodes, ...args)` in the probe. Written at once, so calls can be pipelined.

        Nodes in the result come back as backend node ids. A name with a slash is the script injected/src/NAME.js,
        loaded on first use: a function that takes the probe's toolkit and returns the function to call.
        """
        self.page.raise_if_blocked()
        if self.gone:
            raise DocumentGone
        if "/" in name and name not in self._added:
            return _unwatched(self._add_and_call(name, args, nodes))
        riders, self._riders = self._riders, []
        calls = [_handled(args), *(rider.call for rider in riders)]
        values = (self.token, name, orjson.dumps(calls).decode())
        answer = self.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.source("call"),
            executionContextId=self._context,
            arguments=[*({"value": value} for value in values), *({"objectId": node} for node in nodes)],
            awaitPromise=True,
            serializationOptions=_NODES_BY_ID,
            objectGroup=OBJECT_GROUP,
        )
        carrier = _unwatched(self._unpack(answer, riders))
        for rider in riders:
            rider.carrier = carrier
        return carrier

    def enqueue_call(self, name: str, *args: Any) -> QueuedCall:
        """As `call`, for a function that answers at once. It runs just before the call that carries it."""
        self._riders.append(QueuedCall(self, [name, *_handled(args)]))
        return self._riders[-1]

    def cache_handles(self, described: list[Json]) -> None:
        if len(self._handles) > _HANDLES:
            self._handles.clear()
        self._handles.update((each["node"], each["handle"]) for each in described)

    def element(self, described: Json) -> Element:
        return Element(
            self,
            described["node"],
            described["handle"],
            described["tag"],
            described.get("matches", 1),
            described.get("ahead"),
        )

    async def collect_secrets(self) -> None:
        """For a read that does not go through the tree, which learns them by itself."""
        self.page.secrets.add(await self.call("secrets"))

    def control(self, node: int) -> Control:
        """A node by its uid, role and name, as of the last read."""
        item = self.snapshot.node_for(node, self.uids)
        name = item.name or item.full_name or item.near if item else ""
        return Control(uid=self.uids.uid(node), role=item.role if item else "generic", name=name)

    async def element_for_node(self, node: int, ahead: FollowUpCall = None) -> Element | None:
        """The element for a backend node id, if that is in this document."""
        described = node in self._handles and await self.call("recall", self._handles[node], ahead)
        if not described:
            try:
                remote = await self.object_id(node)
            except CdpError:
                return None
            described = await self.call("adopt", ahead, nodes=(remote,))
        if not described:
            return None
        if not described.get("stands_for"):
            self.cache_handles([described])
        return self.element(described)

    async def object_id(self, node: int, *, main_world: bool = False) -> str:
        resolved = await self.session.send(
            "DOM.resolveNode",
            backendNodeId=node,
            executionContextId=None if main_world else self._context,
            objectGroup=OBJECT_GROUP,
        )
        if "objectId" not in resolved["object"]:
            raise CdpError("DOM.resolveNode", "the node cannot be reached from this frame")
        return str(resolved["object"]["objectId"])

    async def _add_and_call(self, name: str, args: tuple[Any, ...], nodes: tuple[str, ...]) -> Any:
        try:
            made = await self.session.send(
                "Runtime.evaluate",
                expression=scripts.expression(name),
                contextId=self._context,
                objectGroup=OBJECT_GROUP,
            )
            await self.session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=scripts.source("add"),
                objectId=made["result"]["objectId"],
                arguments=[{"value": name}],
            )
        except CdpError as error:
            raise self._lost() from error
        self._added.add(name)
        return await self.call(name, *args, nodes=nodes)

    async def _unpack(self, pending: "asyncio.Future[Json]", riders: list[QueuedCall]) -> Any:
        try:
            answer = await pending
        except CdpError as error:
            raise self._lost() from error
        if thrown := answer.get("exceptionDetails"):
            said = thrown.get("exception", {}).get("description", thrown["text"])
            if "probe is not defined" in said:
                raise self._lost() if self.token else _NoProbe()
            raise Failure(
                "internal", f"Reading the page failed: {said[:300]}", "Run inspect, or reload the page."
            )
        packed = answer["result"]["deepSerializedValue"]["value"]
        if isinstance(packed, list):
            ids = [str(node["value"]["backendNodeId"]) for node in packed[1:]]
            packed = _PLACEHOLDER.sub(lambda match: ids[int(match[1])], packed[0]["value"])
        result = orjson.loads(packed)
        if result.get("problem") == "other_document":
            raise self._lost()
        for rider, outcome in zip(riders, result.get("riders", ()), strict=True):
            rider.outcome = outcome
        return _value(result)

    def _lost(self) -> DocumentGone:
        self.gone = True
        return DocumentGone()


class _NoProbe(DocumentGone):
    """The document loaded before we attached."""


def _handled(args: tuple[Any, ...]) -> list[Any]:
    return [{"$handle": arg.handle} if isinstance(arg, Element) else arg for arg in args]


def _value(outcome: Json) -> Any:
    if "problem" in outcome:
        raise probe_errors.failure(outcome["problem"], outcome["detail"])
    return outcome.get("value")


def _unwatched(work: Coroutine[Any, Any, Any]) -> "asyncio.Future[Any]":
    """A task whose failure is of no interest unless it is awaited."""
    task = asyncio.ensure_future(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task
