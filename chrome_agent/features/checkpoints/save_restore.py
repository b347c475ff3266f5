"""Taking a checkpoint of a page's browser, and putting one back."""

import os
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from chrome_agent.browser.session_transfer import BLANK_RESPONSE
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.checkpoints import cookies, storage
from chrome_agent.features.checkpoints.format import Checkpoint, StorageItem, WebStorage, origin_of
from chrome_agent.features.checkpoints.visited_origins import MAX_ORIGINS, VisitedOrigins
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.urls import hostname

# How long a page may take to grow as long as it was.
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
    enough = time.monotonic() + page_context.time_left / 2
    async with storage.storage_tab(page) as errands:
        for origin in [each for each in _visited_origins(page) if each not in origins]:
            unread.append(origin)
            if time.monotonic() < enough:
                with suppress(CdpError, TimeoutError):
                    origins[origin] = (await errands.update_and_read(origin)).storage
                    unread.pop()
    if unread:
        warnings.append(f"The local storage of {len(unread)} origins was not read: {', '.join(unread[:5])}.")
    return Checkpoint(
        saved_at=time.time(),
        url=url if origin_of(url) or url.startswith("file:") else None,
        scroll=tuple(await document.call("checkpoints/scroll", None)),
        cookies=await cookies.read_cookies(page, _cookie_hosts(page, [url, *origins])),
        origins={name: each for name, each in origins.items() if each.local or each.session},
        unread=unread,
    )


async def restore_checkpoint(
    page: Page,
    checkpoint: Checkpoint,
    go: Callable[[str], Awaitable[object]],
    merge: bool,
    warnings: list[str],
) -> int:
    """Returns how many cookies were restored. With a URL, it leaves a blank page there, ready to be reloaded."""
    home = origin_of(checkpoint.url or "")
    origins = dict(checkpoint.origins)
    if not merge:
        emptied = [
            each for each in _visited_origins(page) if each not in origins and each not in checkpoint.unread
        ]
        origins |= {each: WebStorage() for each in emptied}
    done = set()
    if home:
        # The old page is left first, since it may write as it goes.
        in_tab = [name for name, each in origins.items() if each.session and name != home]
        for origin in [*in_tab, home]:
            await _open_blank_page(page, origin, go)
            wanted = origins.get(origin, WebStorage())
            # A script may not give a document a URL with a password in it.
            renamed = origin == home and "@" not in urlsplit(checkpoint.url or "").netloc
            seen = await storage.update_and_read(
                page.session,
                page.frames.main.id,
                local=_pairs(wanted.local),
                session=_pairs(wanted.session),
                merge=merge,
                url=checkpoint.url if renamed else origin,
            )
            _warn_of_missing_items(origin, wanted, seen.storage, warnings)
            done.add(origin)
    async with storage.storage_tab(page) as errands:
        for origin, wanted in origins.items():
            if origin in done:
                continue
            try:
                if wanted.local:
                    seen = await errands.update_and_read(origin, local=_pairs(wanted.local), merge=merge)
                    _warn_of_missing_items(origin, wanted, seen.storage, warnings)
                elif not merge:
                    await page.session.send(
                        "Storage.clearDataForOrigin", origin=origin, storageTypes="local_storage"
                    )
            except (CdpError, TimeoutError):
                warnings.append(f"The local storage of {origin} could not be restored.")
    reach = _cookie_hosts(page, [checkpoint.url or "", *checkpoint.origins])
    outdated = [] if merge else await cookies.read_cookies(page, reach)
    return await cookies.write_cookies(page, checkpoint.cookies, outdated, warnings)


async def restore_scroll(
    page_context: PageCommandContext, to: tuple[float, float], warnings: list[str]
) -> None:
    limit = time.monotonic() + min(_SCROLL_TIMEOUT_S, page_context.time_left / 2)
    while True:
        x, y = await (await page_context.page.frames.main.document()).call("checkpoints/scroll", to)
        if abs(x - to[0]) <= 1 and abs(y - to[1]) <= 1:
            return
        if time.monotonic() >= limit:
            warnings.append(f"The page scrolls to {x:g},{y:g} only, not {to[0]:g},{to[1]:g}.")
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
            seen = await storage.update_and_read(frame.session, frame.id)
            key = frame.parent and await frame.session.send("Storage.getStorageKeyForFrame", frameId=frame.id)
        except CdpError:
            if not frame.parent:
                warnings.append("The page's own storage could not be read.")
            continue
        # A frame of another site has storage of its own for each site that embeds it.
        if key and "^" in key["storageKey"]:
            if seen.storage.local or seen.storage.session:
                warnings.append(f"The storage of the embedded site {seen.origin} is not saved.")
            continue
        origins[seen.origin] = seen.storage
        if seen.databases:
            warnings.append(f"{seen.origin} also uses IndexedDB, which is not saved.")
    return origins


def _visited_origins(page: Page) -> list[str]:
    return page.feature(VisitedOrigins).all() if page.chrome.record.launched else []


def _cookie_hosts(page: Page, urls: Iterable[str]) -> set[str] | None:
    """The hosts whose cookies are ours to take or remove. In the user's own browser that is not all of them."""
    return None if page.chrome.record.launched else {hostname(url) for url in urls}


async def _open_blank_page(page: Page, origin: str, go: Callable[[str], Awaitable[object]]) -> None:
    url = f"{origin}/.checkpoint-{os.urandom(4).hex()}"

    async def answer(request: InterceptedRequest) -> None:
        if request.url == url:
            request.answer("Fetch.fulfillRequest", **BLANK_RESPONSE)

    try:
        await page.session.send("Network.setBypassServiceWorker", bypass=True)
        await page.interception.set("stand-in", InterceptionRule([{"urlPattern": url}], answer))
        await go(url)
    finally:
        with suppress(Failure, CdpError):
            page.session.send("Network.setBypassServiceWorker", bypass=False)
            await page.interception.set("stand-in", None)
    if page.frames.main.url != url:
        raise Failure(
            "navigation_failed", f"The page could not be taken to {origin}.", "Run inspect to see it."
        )


def _pairs(items: list[StorageItem]) -> list[tuple[str, str]]:
    return [item.pair for item in items]


def _warn_of_missing_items(origin: str, wanted: WebStorage, held: WebStorage, warnings: list[str]) -> None:
    for area in ("local", "session"):
        if missing := set(_pairs(getattr(wanted, area))) - set(_pairs(getattr(held, area))):
            warnings.append(f"{len(missing)} items of {origin}'s {area} storage were not kept.")
