"""Taking a checkpoint of a page's browser, and restoring one."""

import os
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from chrome_agent.browser.session_transfer import BLANK_RESPONSE
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.auth.auth_file import Passkey
from chrome_agent.features.auth.passkeys import PasskeyAuthenticator
from chrome_agent.features.checkpoints import cookies, indexed_db, storage
from chrome_agent.features.checkpoints.format import Checkpoint, StorageItem, WebStorage
from chrome_agent.features.checkpoints.visited_origins import MAX_ORIGINS, VisitedOrigins
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.urls import hostname, origin_of

# How long to wait for the page to grow enough to reach the saved scroll position.
_SCROLL_TIMEOUT_S = 2.0


async def take_checkpoint(page_context: PageCommandContext, warnings: list[str]) -> Checkpoint:
    page = page_context.page
    origins, unread = await _read_frame_storage(page, warnings), []
    document = await page.frames.main.document()
    url = page.frames.main.url
    await document.collect_secrets()
    if page.secrets.scrub(url) != url:
        url = url.partition("?")[0].partition("#")[0]
        warnings.append("The URL held a secret, and was saved without its query.")
    if len(_visited_origins(page)) >= MAX_ORIGINS:
        warnings.append(f"Only the latest {MAX_ORIGINS} origins that this browser has shown are covered.")
    read_deadline = time.monotonic() + page_context.time_left / 2
    async with storage.storage_tab(page) as tab:
        for origin in [each for each in _visited_origins(page) if each not in origins]:
            unread.append(origin)
            if time.monotonic() < read_deadline:
                with suppress(CdpError, TimeoutError):
                    origins[origin] = await _with_databases(await tab.update_and_read(origin), warnings)
                    unread.pop()
    if unread:
        warnings.append(f"The local storage of {len(unread)} origins was not read: {', '.join(unread[:5])}.")
    scroll_x, scroll_y = await document.probe.scroll_position()
    return Checkpoint(
        saved_at=time.time(),
        url=url if origin_of(url) or url.startswith("file:") else None,
        scroll=(scroll_x, scroll_y),
        cookies=await cookies.read_cookies(page, _cookie_hosts(page, [url, *origins])),
        origins={name: each for name, each in origins.items() if each != WebStorage(databases=[])},
        unread=unread,
        covers_indexed_db=True,
        passkeys=page.feature(PasskeyAuthenticator).passkeys,
    )


async def restore_checkpoint(
    page: Page,
    checkpoint: Checkpoint,
    navigate: Callable[[str], Awaitable[object]],
    merge: bool,
    warnings: list[str],
) -> int:
    """Returns how many cookies were restored. Leaves a blank page at the saved URL, if any, to be reloaded."""
    main_origin = origin_of(checkpoint.url or "")
    origins, nothing = (
        dict(checkpoint.origins),
        WebStorage(databases=[] if checkpoint.covers_indexed_db else None),
    )
    if not merge:
        emptied = [
            each for each in _visited_origins(page) if each not in origins and each not in checkpoint.unread
        ]
        origins |= dict.fromkeys(emptied, nothing)
    restored = set()
    if main_origin:
        # Leave the old page first, since it may write to storage as it unloads.
        with_session_storage = [
            name for name, each in origins.items() if each.session and name != main_origin
        ]
        for origin in [*with_session_storage, main_origin]:
            await _open_blank_page(page, origin, navigate)
            expected = origins.get(origin, nothing)
            # A script may not give a document a URL with a password in it.
            uses_saved_url = origin == main_origin and "@" not in urlsplit(checkpoint.url or "").netloc
            reading = await storage.update_and_read(
                page.session,
                page.frames.main.id,
                local=_pairs(expected.local),
                session=_pairs(expected.session),
                merge=merge,
                url=checkpoint.url if uses_saved_url else origin,
            )
            _warn_of_missing_items(origin, expected, reading.storage, warnings)
            await _restore_databases(page, reading, expected, merge, warnings)
            restored.add(origin)
    async with storage.storage_tab(page) as tab:
        for origin, expected in origins.items():
            if origin in restored:
                continue
            try:
                if expected.local or expected.databases:
                    reading = await tab.update_and_read(origin, local=_pairs(expected.local), merge=merge)
                    _warn_of_missing_items(origin, expected, reading.storage, warnings)
                    await _restore_databases(page, reading, expected, merge, warnings)
                elif not merge:
                    kinds = "local_storage" if expected.databases is None else "local_storage,indexeddb"
                    await page.session.send("Storage.clearDataForOrigin", origin=origin, storageTypes=kinds)
            except (CdpError, TimeoutError):
                warnings.append(f"The local storage of {origin} could not be restored.")
    if checkpoint.passkeys is not None:
        await _restore_passkeys(page, checkpoint.passkeys, merge, warnings)
    hosts = _cookie_hosts(page, [checkpoint.url or "", *checkpoint.origins])
    outdated = [] if merge else await cookies.read_cookies(page, hosts)
    return await cookies.write_cookies(page, checkpoint.cookies, outdated, warnings)


async def restore_scroll(
    page_context: PageCommandContext, position: tuple[float, float], warnings: list[str]
) -> None:
    deadline = time.monotonic() + min(_SCROLL_TIMEOUT_S, page_context.time_left / 2)
    while True:
        x, y = await (await page_context.page.frames.main.document()).probe.scroll_to(*position)
        if abs(x - position[0]) <= 1 and abs(y - position[1]) <= 1:
            return
        if time.monotonic() >= deadline:
            warnings.append(f"The page scrolls to {x:g},{y:g} only, not {position[0]:g},{position[1]:g}.")
            return
        await page_context.page.wait_for_event(0.05)


async def _read_frame_storage(page: Page, warnings: list[str]) -> dict[str, WebStorage]:
    """The storage of the page's own frames."""
    origins = {}
    for frame in page.frames:
        if not origin_of(frame.url) or origin_of(frame.url) in origins:
            if not frame.parent and frame.url.startswith("file:"):
                warnings.append("The storage of a file: page is not saved.")
            continue
        try:
            reading = await storage.update_and_read(frame.session, frame.id)
            key = frame.parent and await frame.session.send("Storage.getStorageKeyForFrame", frameId=frame.id)
        except CdpError:
            if not frame.parent:
                warnings.append("The page's own storage could not be read.")
            continue
        # A frame of another site has storage of its own for each site that embeds it.
        if key and "^" in key["storageKey"]:
            if reading.storage.local or reading.storage.session:
                warnings.append(f"The storage of the embedded site {reading.origin} is not saved.")
            continue
        origins[reading.origin] = await _with_databases(reading, warnings)
    return origins


async def _with_databases(reading: storage.StorageReading, warnings: list[str]) -> WebStorage:
    reading.storage.databases = (
        await indexed_db.read(reading.session, reading.frame, reading.origin, warnings)
        if reading.databases
        else []
    )
    return reading.storage


async def _restore_databases(
    page: Page, reading: storage.StorageReading, expected: WebStorage, merge: bool, warnings: list[str]
) -> None:
    if expected.databases is not None and reading.databases and not merge:
        await page.session.send("Storage.clearDataForOrigin", origin=reading.origin, storageTypes="indexeddb")
    if expected.databases:
        await indexed_db.write(reading.session, reading.frame, reading.origin, expected.databases, warnings)


async def _restore_passkeys(page: Page, saved: list[Passkey], merge: bool, warnings: list[str]) -> None:
    authenticator = page.feature(PasskeyAuthenticator)
    held = {each.credential_id: each for each in authenticator.passkeys or ()}
    # A site takes a counter that has gone back for a cloned key, so a restore never lowers one.
    restored = {
        each.credential_id: max(each, held.get(each.credential_id, each), key=lambda key: key.sign_count)
        for each in saved
    }
    wanted = list((held | restored if merge else restored).values())
    try:
        await authenticator.set(wanted)
    except Failure as failure:
        warnings.append(f"The passkeys were not restored. {failure.error}")
        return
    if refused := len(wanted) - len(authenticator.passkeys or ()):
        warnings.append(f"{refused} passkeys were refused by the browser.")


def _visited_origins(page: Page) -> list[str]:
    return page.feature(VisitedOrigins).all() if page.chrome.record.launched else []


def _cookie_hosts(page: Page, urls: Iterable[str]) -> set[str] | None:
    """The hosts whose cookies may be saved or removed: all (None) in a launched browser, else those of `urls`."""
    return None if page.chrome.record.launched else {hostname(url) for url in urls}


async def _open_blank_page(page: Page, origin: str, navigate: Callable[[str], Awaitable[object]]) -> None:
    url = f"{origin}/.checkpoint-{os.urandom(4).hex()}"

    async def serve_blank(request: InterceptedRequest) -> None:
        if request.url == url:
            request.answer("Fetch.fulfillRequest", **BLANK_RESPONSE)

    try:
        await page.interception.set(
            "stand-in", InterceptionRule([{"urlPattern": url}], serve_blank, bypass_service_worker=True)
        )
        await navigate(url)
    finally:
        with suppress(Failure, CdpError):
            await page.interception.set("stand-in", None)
    if page.frames.main.url != url:
        raise Failure(
            "navigation_failed", f"The page could not be taken to {origin}.", "Run inspect to see it."
        )


def _pairs(items: list[StorageItem]) -> list[tuple[str, str]]:
    return [item.pair for item in items]


def _warn_of_missing_items(
    origin: str, expected: WebStorage, actual: WebStorage, warnings: list[str]
) -> None:
    for area in ("local", "session"):
        if missing := set(_pairs(getattr(expected, area))) - set(_pairs(getattr(actual, area))):
            warnings.append(f"{len(missing)} items of {origin}'s {area} storage were not kept.")
