"""A tab's screencast with secrets masked, over a DevTools session that no engine shares."""

import asyncio
import base64
import os
import time
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.screenshot.masking import fingerprints
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json

# Well within the time after which mask.js lifts a mask that nobody renews.
_RENEW_INTERVAL_S = 5.0


class _RecordedFrame(NamedTuple):
    id: str
    parent: str | None
    session: Session
    context: int
    size: list[float]


class Screencast:
    def __init__(self, session: Session, secrets: Secrets) -> None:
        self.latest_jpeg: bytes | None = None
        self.page_size = (1.0, 1.0)
        # Each click's time, and its x and y as fractions of the viewport.
        self.clicks: list[tuple[float, float, float]] = []
        self.last_activity = time.monotonic()
        self._session, self._secrets = session, secrets
        self._mask_holder = f"video-{os.urandom(4).hex()}"
        # For each session, the id of its script for new documents, and the fingerprints in that script.
        self._sessions: dict[Session, tuple[str, object]] = {}
        self._frames: dict[str, _RecordedFrame] = {}
        # False from when a new secret is seen until every frame masks it. Screencast frames are dropped meanwhile.
        self._all_masked = False
        self._renewal_due = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Keep `latest_jpeg` current, until cancelled."""
        self._session.on("Page.screencastFrame", self._on_screencast_frame)
        # Without focus emulation, a background tab draws nothing.
        self._session.send("Emulation.setFocusEmulationEnabled", enabled=True)
        await self._attach(self._session)
        while True:
            self._renewal_due.clear()
            secret_hashes = fingerprints(self._secrets)
            await self._renew_masks(secret_hashes)
            if secret_hashes != fingerprints(self._secrets):
                self._all_masked = False
                continue
            if not self._all_masked:
                with suppress(CdpError):
                    await self._session.send("Page.stopScreencast")
                    self._all_masked = secret_hashes == fingerprints(self._secrets)
                    await self._session.send("Page.startScreencast", format="jpeg", quality=85)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._renewal_due.wait(), _RENEW_INTERVAL_S)

    async def unmask(self) -> None:
        with suppress(TimeoutError, Failure):
            await asyncio.wait_for(self._renew_masks(None), 3)

    async def _attach(self, session: Session) -> None:
        session.on("Runtime.bindingCalled", lambda event: self._on_binding_called(session, event))
        session.on("Page.frameNavigated", self._on_navigated)
        session.on("Target.attachedToTarget", self._on_target_attached)
        bundles = scripts.bundles()
        session.send("Page.enable")
        session.send(
            "Page.addScriptToEvaluateOnNewDocument",
            source=bundles.probe,
            worldName=bundles.world,
            runImmediately=True,
        )
        secret_hashes = fingerprints(self._secrets)
        installed = self._install_mask(session, secret_hashes, now=True)
        session.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True)
        session.send("Runtime.runIfWaitingForDebugger")
        self._sessions[session] = ((await installed)["identifier"], secret_hashes)
        self._renewal_due.set()

    def _install_mask(self, session: Session, secret_hashes: object, *, now: bool) -> "asyncio.Future[Json]":
        watch, mask = (
            scripts.source(name).rstrip().removesuffix(";") for name in ("video/watch", "secrets/mask")
        )
        # A script for new documents takes no arguments. Inlining is safe: these are only our own name and numbers.
        source = f"({watch})(({mask}), ...{orjson.dumps([self._mask_holder, secret_hashes]).decode()})"
        return session.send(
            "Page.addScriptToEvaluateOnNewDocument",
            source=source,
            worldName=scripts.bundles().world,
            runImmediately=now,
        )

    async def _renew_masks(self, secret_hashes: object) -> None:
        for session, (script, installed_hashes) in list(self._sessions.items()):
            try:
                if secret_hashes != installed_hashes:
                    if secret_hashes is not None:
                        self._sessions[session] = (
                            (await self._install_mask(session, secret_hashes, now=False))["identifier"],
                            secret_hashes,
                        )
                    await session.send("Page.removeScriptToEvaluateOnNewDocument", identifier=script)
                tree = (await session.send("Page.getFrameTree"))["frameTree"]
                await asyncio.gather(
                    *(self._renew_frame(session, frame, secret_hashes) for frame in _walk_frames(tree))
                )
            except CdpError:
                if session.detached:
                    del self._sessions[session]

    async def _renew_frame(self, session: Session, frame: Json, secret_hashes: object) -> None:
        world = scripts.bundles().world
        with suppress(CdpError):
            created = await session.send("Page.createIsolatedWorld", frameId=frame["id"], worldName=world)
            recorded = _RecordedFrame(
                frame["id"], frame.get("parentId"), session, created["executionContextId"], [1, 1]
            )
            recorded.size[:] = self._frames.get(recorded.id, recorded).size
            self._frames[recorded.id] = recorded
            session.send("Runtime.addBinding", name="filmed", executionContextName=world)
            response = await session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=scripts.source("video/renew"),
                executionContextId=recorded.context,
                arguments=[
                    {"value": each} for each in (self._mask_holder, secret_hashes, not self._all_masked)
                ],
                awaitPromise=True,
                returnByValue=True,
            )
            if state := response["result"].get("value"):
                recorded.size[:] = state["size"]
                self._add_secrets(state["secrets"])

    def _add_secrets(self, values: list[str]) -> None:
        before = list(self._secrets)
        self._secrets.add(values)
        if list(self._secrets) != before:
            self._all_masked = False
            self._renewal_due.set()

    def _on_screencast_frame(self, event: Json) -> None:
        self._session.send("Page.screencastFrameAck", sessionId=event["sessionId"])
        if self._all_masked:
            self.latest_jpeg = base64.b64decode(event["data"])
            self.page_size = (event["metadata"]["deviceWidth"] or 1, event["metadata"]["deviceHeight"] or 1)

    def _on_navigated(self, event: Json) -> None:
        if "parentId" not in event["frame"]:
            self.last_activity = time.monotonic()
        if event.get("type") == "BackForwardCacheRestore":
            self._all_masked = False
        self._renewal_due.set()

    def _on_target_attached(self, event: Json) -> None:
        session = self._session.connection.session(event["sessionId"])
        if event["targetInfo"]["type"] == "iframe":
            self._all_masked = self._all_masked and event["waitingForDebugger"]
            self._spawn(self._attach(session))
        else:
            session.send("Runtime.runIfWaitingForDebugger")

    def _on_binding_called(self, session: Session, event: Json) -> None:
        if event["name"] != "filmed":
            return
        report = orjson.loads(event["payload"])
        self.last_activity = time.monotonic()
        if "secret" in report:
            self._add_secrets([report["secret"]])
        for frame in self._frames.values() if "click" in report else ():
            if (frame.session, frame.context) == (session, event["executionContextId"]):
                self._spawn(self._record_click(frame, *report["click"]))

    async def _record_click(self, frame: _RecordedFrame, x: float, y: float) -> None:
        while frame.parent:
            outer = self._frames[frame.parent]
            owner = await outer.session.send("DOM.getFrameOwner", frameId=frame.id)
            box = await outer.session.send("DOM.getBoxModel", backendNodeId=owner["backendNodeId"])
            # Chrome measures from the outermost frame of a session.
            while outer.parent and self._frames[outer.parent].session is outer.session:
                outer = self._frames[outer.parent]
            quad = box["model"]["content"]
            x, y = [
                (quad[axis] + x * (quad[axis + 2] - quad[axis]) + y * (quad[axis + 6] - quad[axis]))
                / outer.size[axis]
                for axis in (0, 1)
            ]
            frame = outer
        self.clicks.append((time.monotonic(), x, y))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _walk_frames(tree: Json) -> Iterator[Json]:
    yield tree["frame"]
    for child in tree.get("childFrames", ()):
        yield from _walk_frames(child)
