"""Waiting until a navigation's document can be used, and describing where it landed."""

import time
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urldefrag

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Frame, LoadState, ScheduledRefresh
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.urls import without_query
from chrome_agent.verdict.landing import Landing, PageSurvey, classify_landing

if TYPE_CHECKING:
    from chrome_agent.injected import results

# How long to wait for `load` once the document is parsed, and for parsing once it has something to show.
_LOAD_TIMEOUT_S = 3.0
# An application shell is given this long to draw something, or longer while it is fetching.
_APP_SHELL_TIMEOUT_S = 0.5
# A new document at a hash route is given this long to fetch its view, and this long to draw each response.
_ROUTE_TIMEOUT_S = 2.0
_ROUTE_QUIET_S = 0.06
_ROUTE_REQUESTS = ("Fetch", "XHR", "Script")
# A refresh with a longer delay leaves time to read the page, which is then the landing.
_REFRESH_FOLLOWED_S = 1.5
_MAX_REFRESHES = 3
# Time reserved before the deadline for the reply.
_RESERVE_S = 0.25
_NET_ERROR_HINTS = {
    "ERR_NAME_NOT_RESOLVED": "Check the host name and the network.",
    "ERR_CONNECTION_REFUSED": "Nothing is listening there: check the port, and that the server is up.",
    "ERR_INTERNET_DISCONNECTED": "The browser is offline. If that is emulated, run emulate set --network online.",
    "ERR_CERT": "If you trust this server, pass --ignore-https-errors.",
    "ERR_SSL": "The server may not speak https: try http://.",
    "ERR_PROXY": "Check --proxy-server.",
    "ERR_TUNNEL": "Check --proxy-server.",
    "ERR_FILE_NOT_FOUND": "Check the path.",
    "ERR_UNSAFE_PORT": "Chrome refuses this port: serve on another.",
    "ERR_TOO_MANY_REDIRECTS": "The site redirects in a loop, often over a cookie.",
    "ERR_CACHE_MISS": "That page was the answer to a form. Go back past it; reload would send the form again.",
    "ERR_ABORTED": "The server sent no document, or a leave-page prompt was dismissed. The page is as it was.",
}


class NavigationResult(NamedTuple):
    url: str
    title: str
    landed: Landing
    loading: bool
    # The network error, when nothing answered.
    error: str | None


def navigation_error(url: str, error: str) -> Failure:
    hint = next(
        (advice for error_code, advice in _NET_ERROR_HINTS.items() if error_code in error),
        "Check the URL, then try again.",
    )
    return Failure("navigation_failed", f"Could not load {url[:300]}: {error}.", hint, net_error=error)


async def wait_for_navigation(
    page: Page, frame: Frame, requested: str, deadline: float, *, new_document: bool = True
) -> NavigationResult:
    """Wait until the frame's document is usable, following any redirect that it makes as it loads."""
    refreshes = 0
    while True:
        await page.wait_until(lambda: not frame.navigating, deadline + 1)
        try:
            surveyed = await _wait_until_usable(page, frame, deadline - _RESERVE_S, new_document)
        except DocumentGone:
            if frame.detached:
                raise
            await page.wait_for_event(0.01)
            continue
        if refreshes < _MAX_REFRESHES and await _follow_refresh(page, frame, deadline - _RESERVE_S):
            refreshes += 1
        elif not frame.navigating:
            break
    request = page.network.get(frame.loader)
    status = request.status if request and request.status else surveyed.get("status")
    error = None
    if frame.unreachable and not status:
        error = (request and request.error) or surveyed["error"] or "no answer"
    final = frame.url if frame.unreachable else surveyed["url"]
    survey = None if frame.unreachable else msgspec.convert(surveyed["survey"], PageSurvey)
    landed = classify_landing(requested, final, status, survey)
    if error:
        landed.hint = f"Nothing answered: {error}."
    elif refresh := _refresh_elsewhere(frame):
        seconds = max(0, round(refresh.due - time.monotonic()))
        notice = f"The page will go to {without_query(refresh.url)[:300]} by itself in {seconds} s."
        landed.hint = f"{landed.hint} {notice}" if landed.hint else notice
    return NavigationResult(final, surveyed["title"], landed, frame.load_state < LoadState.LOADED, error)


def _refresh_elsewhere(frame: Frame) -> ScheduledRefresh | None:
    """A page that only reloads itself is where the caller wanted to be."""
    refresh = frame.refresh
    return refresh if refresh and urldefrag(refresh.url).url != urldefrag(frame.url).url else None


async def _follow_refresh(page: Page, frame: Frame, deadline: float) -> bool:
    """Wait for a refresh that is due soon, which is a redirect by another name. False if there is none."""
    refresh = _refresh_elsewhere(frame)
    if not refresh or refresh.due > min(refresh.scheduled + _REFRESH_FOLLOWED_S, deadline - _LOAD_TIMEOUT_S):
        return False
    return await page.wait_until(lambda: frame.refresh is not refresh, refresh.due + 1)


async def _wait_for_route_data(page: Page, frame: Frame, deadline: float) -> None:
    """The server never saw a hash route, so its view is fetched after the document has loaded."""
    limit = min(deadline, time.monotonic() + _ROUTE_TIMEOUT_S)
    while (now := time.monotonic()) < limit and not frame.navigating:
        requests = [
            each
            for each in page.network
            if each.loader == frame.loader and each.type in _ROUTE_REQUESTS and not each.is_shared
        ]
        if not any(each.awaits_response or now - (each.responded or 0) < _ROUTE_QUIET_S for each in requests):
            return
        await page.wait_for_event(0.015)


async def _wait_until_usable(
    page: Page, frame: Frame, deadline: float, new_document: bool
) -> "results.DocumentSurvey":
    loader = frame.loader

    async def wait_for_state(state: LoadState) -> bool:
        limit = min(deadline, time.monotonic() + _LOAD_TIMEOUT_S)
        return await page.wait_until(
            lambda: frame.load_state >= state or frame.loader != loader or frame.detached, limit
        )

    async def survey() -> "results.DocumentSurvey":
        document = await frame.document()
        found = await document.probe.survey()
        if frame.loader != loader:
            raise DocumentGone
        page.secrets.add(found["secrets"])
        document.elements_at_load = found["elements"]
        return found

    async def connect() -> None:
        await frame.document()

    if frame.load_state < LoadState.LOADED:
        # Connecting takes two round trips, which can be made while the document loads.
        page.spawn(connect())
    while not await wait_for_state(LoadState.PARSED):
        if not _is_empty(found := await survey()) or time.monotonic() >= deadline:
            return found
    await wait_for_state(LoadState.LOADED)
    if new_document and urldefrag(frame.url).fragment.startswith(("/", "!")):
        # The survey's round trip lets the requests of the page's `load` handlers be announced.
        await survey()
        await _wait_for_route_data(page, frame, deadline)
    loaded = time.monotonic()
    while _is_empty(found := await survey()) and found["survey"]["scripts"] and not frame.navigating:
        waited = time.monotonic() - loaded
        fetching = page.network.in_flight() or time.monotonic() - page.network.last_activity < 0.1
        if waited > (_LOAD_TIMEOUT_S if fetching else _APP_SHELL_TIMEOUT_S) or time.monotonic() >= deadline:
            break
        await page.wait_for_event(0.03)
    return found


def _is_empty(found: "results.DocumentSurvey") -> bool:
    survey = found["survey"]
    return not (survey["text"] or survey["controls"] or survey["links"])
