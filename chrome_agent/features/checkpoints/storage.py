"""Reading and writing an origin's web storage, through a frame or a blank page of that origin."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

from chrome_agent.browser.session_transfer import serve_blank_pages
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.features.checkpoints.format import StorageItem, WebStorage
from chrome_agent.injected import scripts
from chrome_agent.page.page import Page

_ORIGIN_TIMEOUT_S = 10.0


class StorageReading(NamedTuple):
    origin: str
    storage: WebStorage
    databases: int
    session: Session
    frame: str


async def update_and_read(session: Session, frame: str, /, **change: Any) -> StorageReading:
    """Make the change that storage.js describes, if any, and read the frame's storage."""
    world = await session.send("Page.createIsolatedWorld", frameId=frame, worldName="storage")
    response = await session.send(
        "Runtime.callFunctionOn",
        functionDeclaration=scripts.source("checkpoints/storage"),
        executionContextId=world["executionContextId"],
        arguments=[{"value": json.dumps(change)}],
        awaitPromise=True,
    )
    if "exceptionDetails" in response:
        raise CdpError("storage", "the document may not use it")
    stored = json.loads(response["result"]["value"])
    local, session_items = (
        [StorageItem.of(*pair) for pair in sorted(stored[key])] for key in ("local", "session")
    )
    return StorageReading(
        stored["origin"], WebStorage(local, session_items), stored["databases"], session, frame
    )


class StorageTab:
    """A hidden tab, made when first needed, for the local storage of origins that no page is showing."""

    def __init__(self, page: Page, cleanup: AsyncExitStack) -> None:
        self._root = page.chrome.root
        self._cleanup = cleanup
        self._session: Session | None = None

    async def session(self) -> Session:
        self._session = self._session or await self._open()
        return self._session

    async def update_and_read(self, origin: str, **change: Any) -> StorageReading:
        async with asyncio.timeout(_ORIGIN_TIMEOUT_S):
            session = await self.session()
            navigation = await session.send("Page.navigate", url=f"{origin}/")
            if navigation.get("errorText"):
                raise CdpError("Page.navigate", navigation["errorText"])
            while await _loader_id(session) != navigation["loaderId"]:
                await asyncio.sleep(0.005)
            return await update_and_read(session, navigation["frameId"], **change)

    async def _open(self) -> Session:
        root = self._root
        target = await root.send("Target.createTarget", url="about:blank", hidden=True, background=True)
        self._cleanup.callback(root.send, "Target.closeTarget", targetId=target["targetId"])
        attached = await root.send("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        session = root.connection.session(attached["sessionId"])
        await serve_blank_pages(session)
        return session


async def _loader_id(session: Session) -> str:
    return str((await session.send("Page.getFrameTree"))["frameTree"]["frame"]["loaderId"])


@asynccontextmanager
async def storage_tab(page: Page) -> AsyncIterator[StorageTab]:
    async with AsyncExitStack() as cleanup:
        yield StorageTab(page, cleanup)
