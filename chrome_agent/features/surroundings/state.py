"""Keeps a page's surroundings in force. Chrome drops them with a session, so each engine applies them again."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.stealth import evasions
from chrome_agent.features.surroundings import overrides, settings
from chrome_agent.features.surroundings.overrides import Calls
from chrome_agent.features.surroundings.permissions import send_permission
from chrome_agent.features.surroundings.settings import Clock, Surroundings, SurroundingsFile
from chrome_agent.injected import scripts
from chrome_agent.page.options import PageOptions
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json
from chrome_agent.urls import origin_of

if TYPE_CHECKING:
    from chrome_agent.page.page import Page

_POLL_INTERVAL_S = 0.2
# How long another engine gets to notice a change and lift its own time zone or locale.
_HANDOVER_TIMEOUT_S = 3.0
# A page that is stuck in a script must not keep the command that would free it from starting.
_RESEND_TIMEOUT_S = 1.0


class PageSurroundings(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        self.state = SurroundingsFile(target=page.target)
        self._loaded = False
        self._watching = False
        self._clock_scripts: dict[Session, asyncio.Future[Json]] = {}
        # Sessions of the service workers that the network's conditions were given to, by target.
        self._service_workers: dict[str, Session] = {}
        # The permissions that this engine has set, as (origin, name).
        self._permissions_sent: set[tuple[str, str]] = set()

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if self.state.is_empty:
            return ()
        return [*self._send_overrides(session, Surroundings()), *self._install_clock(session)]

    def attach_worker(self, session: Session) -> None:
        if self.state.settings.network:
            overrides.send_network(session, self.state.settings)

    def reload(self) -> None:
        self._loaded = False

    def inherit_from(self, target: str) -> None:
        if not (stored := settings.load(self.page.folder, target)).is_empty:
            settings.save(self.page.folder, replace(stored, target=self.page.target))
            self.reload()

    async def prepare(self, options: PageOptions) -> None:
        """Everything is sent again: another engine that lets go of the tab lifts it, and no event says so."""
        owner_changed, self._loaded = not self._loaded, True
        state = settings.load(self.page.folder, self.page.target) if owner_changed else self.state
        if state.is_empty and self.state.is_empty:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_RESEND_TIMEOUT_S):
                await self._apply(state, resend_position=owner_changed)

    async def update(self, state: SurroundingsFile) -> None:
        """Put `state` in force and store it. If Chrome refuses a part, all stays as it was."""
        previous, deadline = self.state, time.monotonic() + _HANDOVER_TIMEOUT_S
        if previous.clock and not state.clock:
            state = replace(state, clock=Clock(0, time.time()))
        settings.save(self.page.folder, state)
        try:
            while refusal := await self._apply(state, previous):
                if _is_held_elsewhere(refusal) and _zone_and_locale(state) == _zone_and_locale(previous):
                    break
                if not _is_held_elsewhere(refusal) or time.monotonic() > deadline:
                    raise _refusal_error(refusal, state.settings)
                await asyncio.sleep(_POLL_INTERVAL_S / 4)
        except Failure:
            settings.save(self.page.folder, previous)
            await self._apply(previous)
            raise

    async def _apply(
        self, state: SurroundingsFile, old: SurroundingsFile | None = None, *, resend_position: bool = False
    ) -> CdpError | None:
        """Returns the first refusal, if there was one."""
        page, old, clock_changed = self.page, old or self.state, state.clock != self.state.clock
        self.state = state
        calls: Calls = []
        for session in page.sessions:
            sent = self._send_overrides(session, old.settings)
            sent += self._install_clock(session) if clock_changed else []
            calls += sent if session is page.session else []
        # Sending the same position again would call the page's watchers.
        position = state.settings.geolocation
        if position != old.settings.geolocation or (position and resend_position):
            calls.append(overrides.send_position(page.session, position))
        calls += self._send_permissions()
        if not self._watching:
            self._watching = True
            page.session.on("Network.requestWillBeSent", self._on_request)
            page.spawn(self._follow_file())
        if state.settings.network or old.settings.network:
            await self._throttle_service_workers()
        results = await asyncio.gather(*calls, return_exceptions=True)
        refusals = [each for each in results if isinstance(each, CdpError)]
        # Lifting a time zone or locale that another session set is refused, and is that session's to do.
        wanted = state.settings.timezone or state.settings.locale
        return next((each for each in refusals if wanted or not _is_held_elsewhere(each)), None)

    def _send_overrides(self, session: Session, old: Surroundings) -> Calls:
        agent = evasions.user_agent_of(session.connection) if self.page.stealth else None
        return overrides.send_overrides(session, self.state.settings, old, agent)

    def _install_clock(self, session: Session) -> Calls:
        if not (clock := self.state.clock):
            return []

        def remove(installed: "asyncio.Future[Json]") -> None:
            if not installed.cancelled() and not installed.exception():
                session.send(
                    "Page.removeScriptToEvaluateOnNewDocument", identifier=installed.result()["identifier"]
                )

        if earlier := self._clock_scripts.get(session):
            earlier.add_done_callback(remove)
        source = f"{scripts.expression('surroundings/clock')}({msgspec.json.encode(clock).decode()})"
        self._clock_scripts = {each: call for each, call in self._clock_scripts.items() if not each.detached}
        self._clock_scripts[session] = session.send(
            "Page.addScriptToEvaluateOnNewDocument", source=source, runImmediately=True
        )
        return [self._clock_scripts[session]]

    def _send_permissions(self, next_url: str = "") -> Calls:
        """An emulated position comes with the permission to read it, for the page's own origin."""
        wanted: dict[tuple[str, str], str] = {}
        if self.state.settings.geolocation:
            origins = filter(None, map(origin_of, (self.page.frames.main.url, next_url)))
            wanted = {(origin, "geolocation"): "granted" for origin in origins}
        for origin, states in self.state.permissions.items():
            wanted |= {(origin, name): state for name, state in states.items()}
        # Browser.resetPermissions would also undo those of other pages.
        lifted = dict.fromkeys(self._permissions_sent - wanted.keys(), "prompt")
        self._permissions_sent = set(wanted)
        return [
            send_permission(self.page.chrome.root, *key, state) for key, state in (lifted | wanted).items()
        ]

    def _on_request(self, event: Json) -> None:
        is_main_document = event.get("type") == "Document" and event.get("frameId") == self.page.target
        if is_main_document and self.state.settings.geolocation:
            self._send_permissions(event["request"]["url"])

    async def _throttle_service_workers(self) -> None:
        """A service worker fetches for the page, but over a network of its own."""
        root, origins = self.page.chrome.root, {origin_of(frame.url) for frame in self.page.frames}
        known = self._service_workers = {
            target: session for target, session in self._service_workers.items() if not session.detached
        }
        with suppress(CdpError):
            for each in (await root.send("Target.getTargets"))["targetInfos"]:
                target = each["targetId"]
                if (
                    each["type"] == "service_worker"
                    and origin_of(each["url"]) in origins
                    and target not in known
                ):
                    attached = await root.send("Target.attachToTarget", targetId=target, flatten=True)
                    known[target] = root.connection.session(attached["sessionId"])
                    known[target].send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0)
            if calls := [overrides.send_network(session, self.state.settings) for session in known.values()]:
                await asyncio.wait(calls, timeout=_RESEND_TIMEOUT_S / 2)
        if not self.state.settings.network:
            self.dispose()

    def dispose(self) -> None:
        for session in self._service_workers.values():
            self.page.chrome.root.send("Target.detachFromTarget", sessionId=session.id)
        self._service_workers = {}

    async def _follow_file(self) -> None:
        """Only the session that set an override can lift it, so an idle engine follows what others store."""
        while True:
            await asyncio.sleep(_POLL_INTERVAL_S)
            with suppress(Failure, OSError):
                if self.state.is_empty or self.page.lease.is_owner:
                    continue
                stored = settings.load(self.page.folder, self.page.target)
                if self.state not in (stored, _without_zone_and_locale(stored)):
                    await self._apply(_without_zone_and_locale(stored))


def _zone_and_locale(state: SurroundingsFile) -> tuple[str | None, str | None]:
    return state.settings.timezone, state.settings.locale


def _without_zone_and_locale(state: SurroundingsFile) -> SurroundingsFile:
    """One session at a time can hold these, and it should be that of the page's owner."""
    return replace(state, settings=replace(state.settings, timezone=None, locale=None))


def _is_held_elsewhere(refusal: CdpError) -> bool:
    return "already in effect" in refusal.message


def _refusal_error(refusal: CdpError, wanted: Surroundings) -> Failure:
    if isinstance(refusal, Failure):
        return refusal
    if _is_held_elsewhere(refusal):
        return Failure(
            "busy",
            "Another page in the same renderer process has a time zone or locale set. Nothing was changed.",
            "Run emulate reset on that page, or use another --browser name.",
        )
    if refusal.method == "Emulation.setTimezoneOverride":
        return Failure(
            "bad_request",
            f"Chrome knows no time zone {wanted.timezone!r}.",
            "Give an IANA name, such as Europe/Oslo.",
        )
    return Failure(
        "unsupported", f"Chrome refused {refusal}. Nothing was changed.", "Leave that setting out."
    )
