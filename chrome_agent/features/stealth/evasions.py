"""What --stealth does to a session. None of it enables the Runtime domain, which a page can notice."""

import asyncio
import platform
from contextlib import suppress
from weakref import WeakKeyDictionary

from chrome_agent.cdp.connection import CdpError, Connection, Session
from chrome_agent.injected import scripts
from chrome_agent.types import Json

# For each browser, the user agent override. None if its own user agent does not say "Headless".
_user_agent_overrides: WeakKeyDictionary[Connection, Json | None] = WeakKeyDictionary()


async def prepare_browser(connection: Connection) -> None:
    """Work out the user agent override. Call this before any page attaches, since a new target cannot wait for it."""
    if connection in _user_agent_overrides:
        return
    root, agent = connection.root, ""
    with suppress(CdpError):
        agent = (await connection.browser_version())["userAgent"]
    _user_agent_overrides[connection] = user_agent_override(agent) if "Headless" in agent else None
    if _user_agent_overrides[connection]:
        # Service and shared workers belong to no page. They need a second browser session, since
        # the root session's only auto-attach is used for tabs.
        with suppress(CdpError):
            watcher = connection.session((await root.send("Target.attachToBrowserTarget"))["sessionId"])
            await _auto_attach_workers(watcher, "service_worker", "shared_worker")


def user_agent_override(agent: str) -> Json:
    """Includes some client hints: Chrome blanks them all if given none, but fills in any that are left out."""
    system, version = "Linux", ""
    if "Windows" in agent:
        system, version = "Windows", "10.0.0"
    elif "Macintosh" in agent:
        system, version = "macOS", platform.mac_ver()[0]
    arm = platform.machine().lower().startswith(("arm", "aarch"))
    hints = {"platform": system, "platformVersion": version, "architecture": "arm" if arm else "x86"}
    return {
        "userAgent": agent.replace("HeadlessChrome", "Chrome"),
        "userAgentMetadata": hints | {"model": "", "mobile": False},
    }


def user_agent_of(connection: Connection) -> Json | None:
    """The override that --stealth gives this browser's pages."""
    return _user_agent_overrides.get(connection)


def apply_to_frames(session: Session) -> list["asyncio.Future[Json]"]:
    install = "Page.addScriptToEvaluateOnNewDocument"
    calls = [session.send(install, source=scripts.source("disguise"), runImmediately=True)]
    if override := _user_agent_overrides.get(session.connection):
        calls.append(session.send("Emulation.setUserAgentOverride", **override))
    return calls


def apply_to_worker(session: Session) -> None:
    # A user agent override would blank a worker's client hints, so the script and a header do its work.
    if override := _user_agent_overrides.get(session.connection):
        session.send("Network.enable")
        session.send("Network.setExtraHTTPHeaders", headers={"User-Agent": override["userAgent"]})
    session.send("Runtime.evaluate", expression=scripts.source("disguise"))
    _auto_attach_workers(session, "worker")


def _auto_attach_workers(parent: Session, *types: str) -> "asyncio.Future[Json]":
    def on_attached(event: Json) -> None:
        session = parent.connection.session(event["sessionId"])
        apply_to_worker(session)
        session.send("Runtime.runIfWaitingForDebugger")

    parent.on("Target.attachedToTarget", on_attached)
    return parent.send(
        "Target.setAutoAttach",
        autoAttach=True,
        waitForDebuggerOnStart=True,
        flatten=True,
        filter=[{"type": type} for type in types],
    )
