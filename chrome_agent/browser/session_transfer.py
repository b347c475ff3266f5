"""Carrying what a running browser holds only in memory over to another: cookies and web storage."""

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
# Answers a request without the site hearing of it.
BLANK_RESPONSE: Json = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "text/html"},
        {"name": "Cache-Control", "value": "no-store"},
        # No request for an icon either.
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
    """As Storage.setCookies takes them."""
    return [
        {key: cookie[key] for key in _COOKIE_KEYS.split() if key in cookie}
        | ({} if cookie["session"] else {"expires": cookie["expires"]})
        for cookie in (await root.send("Storage.getCookies"))["cookies"]
        if not cookie.get("partitionKeyOpaque")
    ]


async def set_cookies(root: Session, cookies: list[Json]) -> int:
    """Returns how many were taken. One by one, since a single cookie that Chrome refuses fails a whole call."""
    calls = [root.send("Storage.setCookies", cookies=[cookie]) for cookie in cookies]
    return sum(isinstance(done, dict) for done in await asyncio.gather(*calls, return_exceptions=True))


async def capture_session(root: Session) -> SessionState:
    """Chrome writes localStorage to disk some seconds late, so that of the open tabs is asked for."""
    targets = (await root.send("Target.getTargets"))["targetInfos"]
    tabs = [target["targetId"] for target in targets if target["type"] == "page"]
    found = await asyncio.gather(*(read_storage(root, tab, local=True) for tab in tabs))
    return SessionState(await get_cookies(root), {each.origin: each.items for each in found if each})


async def restore_session(root: Session, logins: SessionState) -> None:
    await set_cookies(root, logins.cookies)
    if logins.storage:
        tab = (await root.send("Target.createTarget", url="about:blank", background=True))["targetId"]
        for origin, items in logins.storage.items():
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
    """Storage is reached only through a document of its origin, so the tab gets an empty one, off the network."""
    async with attach_to_tab(root, tab) as session:
        loaded = asyncio.Event()
        session.on("Page.frameNavigated", lambda _: loaded.set())
        await asyncio.gather(session.send("Page.enable"), serve_blank_pages(session))
        await session.send("Page.navigate", url=f"{storage.origin}/.chrome-agent")
        await loaded.wait()
        area = _storage_id(storage.origin, local)
        await asyncio.gather(
            session.send("DOMStorage.clear", storageId=area),
            *(
                session.send("DOMStorage.setDOMStorageItem", storageId=area, key=key, value=value)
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
