"""Transferring a running browser's in-memory cookies and web storage to another browser."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.types import Json

StorageItems = list[list[str]]
# A page in a dialog or an endless loop never answers.
_READ_TIMEOUT_S = 5.0
_COOKIE_KEYS = "name value domain path secure httpOnly sameSite priority sourceScheme sourcePort partitionKey"
# An empty document, to fulfil a request without contacting the site.
BLANK_RESPONSE: Json = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "text/html"},
        {"name": "Cache-Control", "value": "no-store"},
        # Also prevents the request for a favicon.
        {"name": "Content-Security-Policy", "value": "default-src 'none'"},
    ],
    "body": "",
}


class SessionState(NamedTuple):
    cookies: list[Json]
    # localStorage by origin.
    storage: dict[str, StorageItems]


class OriginStorage(NamedTuple):
    origin: str
    items: StorageItems


async def get_cookies(root: Session) -> list[Json]:
    """All cookies, in the form that Storage.setCookies takes."""
    return [
        {key: cookie[key] for key in _COOKIE_KEYS.split() if key in cookie}
        | ({} if cookie["session"] else {"expires": cookie["expires"]})
        for cookie in (await root.send("Storage.getCookies"))["cookies"]
        if not cookie.get("partitionKeyOpaque")
    ]


async def set_cookies(root: Session, cookies: list[Json]) -> int:
    """Returns how many Chrome accepted. Each is sent separately, since one rejected cookie fails a whole call."""
    calls = [root.send("Storage.setCookies", cookies=[cookie]) for cookie in cookies]
    return sum(isinstance(result, dict) for result in await asyncio.gather(*calls, return_exceptions=True))


async def capture_session(root: Session) -> SessionState:
    """Chrome writes localStorage to disk some seconds late, so it is read from the open tabs."""
    targets = (await root.send("Target.getTargets"))["targetInfos"]
    tabs = [target["targetId"] for target in targets if target["type"] == "page"]
    found = await asyncio.gather(*(read_storage(root, tab, local=True) for tab in tabs))
    return SessionState(await get_cookies(root), {each.origin: each.items for each in found if each})


async def restore_session(root: Session, state: SessionState) -> None:
    await set_cookies(root, state.cookies)
    if state.storage:
        tab = (await root.send("Target.createTarget", url="about:blank", background=True))["targetId"]
        for origin, items in state.storage.items():
            await write_storage(root, tab, OriginStorage(origin, items), local=True)
        await root.send("Target.closeTarget", targetId=tab)


async def read_storage(root: Session, tab: str, *, local: bool) -> OriginStorage | None:
    """The localStorage or sessionStorage of a tab's main frame; None if it has none or does not answer."""
    with suppress(CdpError, TimeoutError):
        async with attach_to_tab(root, tab) as session, asyncio.timeout(_READ_TIMEOUT_S):
            origin = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["securityOrigin"]
            if origin.startswith(("http://", "https://")):
                found = await session.send(
                    "DOMStorage.getDOMStorageItems", storageId=_storage_id(origin, local)
                )
                return OriginStorage(origin, found["entries"])
    return None


async def write_storage(root: Session, tab: str, storage: OriginStorage, *, local: bool) -> None:
    """Storage is only reachable through a document of its origin, so a blank one is served to the tab locally."""
    async with attach_to_tab(root, tab) as session:
        loaded = asyncio.Event()
        session.on("Page.frameNavigated", lambda _: loaded.set())
        await asyncio.gather(session.send("Page.enable"), serve_blank_pages(session))
        await session.send("Page.navigate", url=f"{storage.origin}/.chrome-agent")
        await loaded.wait()
        storage_id = _storage_id(storage.origin, local)
        await asyncio.gather(
            session.send("DOMStorage.clear", storageId=storage_id),
            *(
                session.send("DOMStorage.setDOMStorageItem", storageId=storage_id, key=key, value=value)
                for key, value in storage.items
            ),
        )


async def serve_blank_pages(session: Session) -> None:
    """From now on, every URL in this tab is an empty document of its origin."""
    session.on(
        "Fetch.requestPaused",
        lambda event: session.send("Fetch.fulfillRequest", requestId=event["requestId"], **BLANK_RESPONSE),
    )
    await asyncio.gather(
        session.send("Network.enable"),
        session.send("Network.setBypassServiceWorker", bypass=True),
        session.send("Fetch.enable"),
    )


def _storage_id(origin: str, local: bool) -> Json:
    return {"storageKey": f"{origin}/", "isLocalStorage": local}


@asynccontextmanager
async def attach_to_tab(root: Session, tab: str) -> AsyncIterator[Session]:
    id = (await root.send("Target.attachToTarget", targetId=tab, flatten=True))["sessionId"]
    try:
        yield root.connection.session(id)
    finally:
        root.send("Target.detachFromTarget", sessionId=id)
