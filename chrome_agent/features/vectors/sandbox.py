"""A page with no network and no access to the browser's profile, for running code that is not trusted."""

import asyncio
import base64
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.types import Json

# No such host can exist. The address is https so that the page has crypto.subtle.
_URL = "https://vectors.invalid/"
# Stops what the policy below and interception do not see, such as a preconnect.
_UNREACHABLE_PROXY = "http://proxy.invalid"
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'unsafe-eval'; form-action 'none'; sandbox allow-scripts allow-same-origin"
    ),
}


class SandboxPage:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._loaded = asyncio.Event()

    async def load(self) -> None:
        session = self._session
        session.on("Fetch.requestPaused", self._on_request)
        session.on("Page.loadEventFired", lambda _: self._loaded.set())
        session.on("Inspector.targetCrashed", lambda _: session.fail_pending(_crashed))
        harness = f"{scripts.expression('vectors/harness')}()"
        await asyncio.gather(
            session.send("Inspector.enable"),
            session.send("Page.enable"),
            session.send("Fetch.enable"),
            session.send("Page.addScriptToEvaluateOnNewDocument", source=harness),
        )
        self._loaded.clear()
        if error := (await session.send("Page.navigate", url=_URL)).get("errorText"):
            raise Failure(
                "page_error", f"The throw-away page did not load: {error}.", "Try another --browser."
            )
        await self._loaded.wait()

    async def evaluate(self, expression: str, seconds: float, *, wait: bool = True) -> Json:
        """The Runtime.evaluate answer. Raises TimeoutError, after which the page is of no further use."""
        async with asyncio.timeout(seconds):
            return await self._session.send("Runtime.evaluate", expression=expression, awaitPromise=wait)

    def _on_request(self, event: Json) -> None:
        if event["request"]["url"] == _URL and not self._loaded.is_set():
            self._session.send(
                "Fetch.fulfillRequest",
                requestId=event["requestId"],
                responseCode=200,
                responseHeaders=[{"name": name, "value": value} for name, value in _HEADERS.items()],
                body=base64.b64encode(b"<!doctype html><body>").decode(),
            )
        else:
            # An aborted navigation leaves the document in place.
            self._session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")


def _crashed(method: str) -> CdpError:
    return CdpError(method, "the page crashed")


@asynccontextmanager
async def sandbox_page(root: Session) -> AsyncIterator[SandboxPage]:
    """Chrome also discards the page if this process dies."""
    context = await root.send(
        "Target.createBrowserContext",
        disposeOnDetach=True,
        proxyServer=_UNREACHABLE_PROXY,
        proxyBypassList="<-loopback>",
    )
    context_id, created, session = context["browserContextId"], None, None
    try:
        created = await root.send(
            "Target.createTarget",
            url="about:blank",
            browserContextId=context_id,
            hidden=True,
            background=True,
        )
        attached = await root.send("Target.attachToTarget", targetId=created["targetId"], flatten=True)
        page = SandboxPage(session := root.connection.session(attached["sessionId"]))
        await page.load()
        yield page
    finally:
        if session:
            session.send("Runtime.terminateExecution")
        if created:
            # Disposing of a context does not close a hidden page, and Chrome later crashes over the one that is left.
            with suppress(CdpError, Failure):
                await root.send("Target.closeTarget", targetId=created["targetId"])
        with suppress(CdpError, Failure):
            await root.send("Target.disposeBrowserContext", browserContextId=context_id)
