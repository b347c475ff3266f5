"""Breakpoints, and a page that is paused at one."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Literal, NamedTuple

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.devtools import source_files
from chrome_agent.features.devtools.script_catalog import ParsedScript, ScriptCatalog
from chrome_agent.features.devtools.skip_list import SkipList
from chrome_agent.features.devtools.source_resolver import PathChecker, SourceResolver
from chrome_agent.page.page import Page
from chrome_agent.types import Json
from chrome_agent.verdict.source_location import SourceLocation, format_location

# Much shorter than the time after which another process would treat the paused page as hung.
_LEASE_POLL_S = 0.05
_ABANDONED_AFTER_S = 600.0
# How long a step waits at an `await`.
_STEP_TIMEOUT_S = 2.0
_REASONS = {"promiseRejection": "exception", "other": "debugger", "XHR": "request", "EventListener": "event"}


class Breakpoint(NamedTuple):
    location: SourceLocation
    condition: str | None
    # The Debugger.setBreakpointByUrl parameters, by Chrome's breakpoint id, which is the same in every session.
    params_by_id: dict[str, Json]


class TriggerBreakpoint(NamedTuple):
    """Stops where a request whose URL contains `value` is sent, or in a listener for that type of event."""

    kind: Literal["request", "event"]
    value: str

    def send(self, session: Session, *, on: bool) -> None:
        if self.kind == "request":
            session.send(
                "DOMDebugger.setXHRBreakpoint" if on else "DOMDebugger.removeXHRBreakpoint", url=self.value
            )
        else:
            method = (
                "DOMDebugger.setEventListenerBreakpoint"
                if on
                else "DOMDebugger.removeEventListenerBreakpoint"
            )
            session.send(method, eventName=self.value)


class DebuggerPause(NamedTuple):
    session: Session
    reason: str
    # The page's own call frames, innermost first.
    frames: list[tuple[ParsedScript, Json]]
    thrown: Json
    # The request's URL or the event's type, at a breakpoint on one.
    trigger: str | None


class Debugger:
    def __init__(self, page: Page, check_path: PathChecker, on_stop: Callable[[], None]) -> None:
        self._on_stop = on_stop
        self.page = page
        self.catalog = ScriptCatalog(page)
        self.resolver = SourceResolver(page, check_path)
        self.breakpoints: dict[int, Breakpoint] = {}
        self.triggers: dict[int, TriggerBreakpoint] = {}
        self.watches: list[str] = []
        self.skip_list = SkipList()
        self.exceptions = "none"
        # Cross-site frames pause separately. Commands act on the first pause.
        self._pauses: dict[Session, DebuggerPause] = {}
        self._subscriptions = ExitStack()
        self._last_number = 0
        self._stepping = False
        # The ids of the breakpoints that `run_to` has set.
        self._goal_ids: set[str] = set()
        self._leaving_loader: str | None = None

    async def start(self) -> None:
        try:
            await self.catalog.wait_until_attached([self.attach(session) for session in self.page.sessions])
        except BaseException:
            if not self.pause:
                self.stop()
            raise

    @property
    def pause(self) -> DebuggerPause | None:
        return next(iter(self._pauses.values()), None)

    def attach(self, session: Session) -> "asyncio.Future[Json]":
        for event, listener in {
            "Debugger.paused": lambda event: self._on_paused(session, event),
            "Debugger.resumed": lambda _: self._on_resumed(session),
            "Inspector.targetCrashed": lambda _: self._on_resumed(session),
        }.items():
            self._subscriptions.enter_context(session.listening(event, listener))
        enabled = self.catalog.attach(session)
        # Skip injected scripts, none of which has a URL.
        session.send("Debugger.setBlackboxPatterns", patterns=[], skipAnonymous=True)
        # Reset two settings that an earlier user of this session's debugger may have left behind.
        session.send("Debugger.setSkipAllPauses", skip=False)
        session.send("Debugger.setBreakpointsActive", active=True)
        session.send("Debugger.setPauseOnExceptions", state=self.exceptions)
        for each in self.breakpoints.values():
            for params in each.params_by_id.values():
                session.send("Debugger.setBreakpointByUrl", **params)
        for trigger in self.triggers.values():
            trigger.send(session, on=True)
        return enabled

    def stop(self) -> None:
        """Turn the debugger off, which makes Chrome resume the page."""
        # Chrome would bring breakpoints back the next time that the debugger is on.
        for number in [*self.breakpoints, *self.triggers]:
            self.remove_breakpoint(number)
        self._subscriptions.close()
        self.catalog.close()
        self._on_stop()
        for session in list(self._pauses):
            self._on_resumed(session)

    async def before_command(self, *, leaving: bool) -> None:
        """Before a command that leaves the document, resume it and ignore its further pauses."""
        self._leaving_loader = self.page.frames.main.loader if leaving and self.pause else None
        self.apply_skip_list()
        while leaving and self.pause:
            await self._leave_pause(self.pause, "Debugger.resume")

    def set_pause_on_exceptions(self, exceptions: str) -> None:
        self.exceptions = exceptions
        self._send_to_all("Debugger.setPauseOnExceptions", state=exceptions)

    def apply_skip_list(self) -> None:
        self.skip_list.apply(list(self.catalog), self.resolver)

    def add_trigger(self, trigger: TriggerBreakpoint) -> None:
        if trigger not in self.triggers.values():
            self._last_number += 1
            self.triggers[self._last_number] = trigger
            for session in self.page.sessions:
                trigger.send(session, on=True)

    async def _served_positions(
        self, name: str, line: int, column: int
    ) -> dict[tuple[str, int, int], ParsedScript]:
        """The URL, line and column that a position in a script or in an original file is served at."""
        scripts = self.catalog.scripts_with_url()
        await self.resolver.load(scripts)
        positions: dict[tuple[str, int, int], ParsedScript] = {}
        for script, source in source_files.find_by_name(
            source_files.list_files(scripts, self.resolver), name
        ):
            if source is None:
                positions.setdefault((script.url, line, column), script)
            elif (source_map := self.resolver.source_map(script)) and (
                position := source_map.generated(source, line, column)
            ):
                positions[script.url, *script.to_file_position(*position)] = script
        return positions

    async def add_breakpoint(self, name: str, line: int, column: int, condition: str | None) -> None:
        """Set a breakpoint at the first code from this position on."""
        positions = await self._served_positions(name, line, column)
        params_by_id, locations = {}, []
        for (url, script_line, script_column), script in positions.items():
            params = {
                "url": url,
                "lineNumber": script_line,
                "columnNumber": script_column,
                "condition": condition,
            }
            # Setting a breakpoint at the same position again replaces its condition.
            for number, each in list(self.breakpoints.items()):
                if params in [old | {"condition": condition} for old in each.params_by_id.values()]:
                    self.remove_breakpoint(number)
            response = await self._send_to_all("Debugger.setBreakpointByUrl", **params)[script.session]
            params_by_id[response["breakpointId"]] = params
            for position in response["locations"]:
                if containing_script := self.catalog.get(script.session, position["scriptId"]):
                    locations.append(
                        self.resolver.resolve(
                            containing_script, position["lineNumber"], position["columnNumber"]
                        )
                    )
        if not locations:
            for id in params_by_id:
                self._send_to_all("Debugger.removeBreakpoint", breakpointId=id)
            raise _no_code_error(name, line)
        self._last_number += 1
        self.breakpoints[self._last_number] = Breakpoint(locations[0], condition, params_by_id)

    def remove_breakpoint(self, number: int) -> None:
        if trigger := self.triggers.pop(number, None):
            for session in self.page.sessions:
                trigger.send(session, on=False)
            return
        for id in self.breakpoints.pop(number).params_by_id:
            self._send_to_all("Debugger.removeBreakpoint", breakpointId=id)

    async def run_to(self, pause: DebuggerPause, name: str, line: int, column: int, deadline: float) -> None:
        """Resume, with a breakpoint that lasts only for this call."""
        with ExitStack() as cleanup:
            cleanup.callback(self._goal_ids.clear)
            for (_, *position), script in (await self._served_positions(name, line, column)).items():
                location = {"scriptId": script.id, "lineNumber": position[0], "columnNumber": position[1]}
                # Chrome refuses a position that has no code after it.
                with suppress(CdpError):
                    id = (await script.session.send("Debugger.setBreakpoint", location=location))[
                        "breakpointId"
                    ]
                    cleanup.callback(script.session.send, "Debugger.removeBreakpoint", breakpointId=id)
                    self._goal_ids.add(id)
            if not self._goal_ids:
                raise _no_code_error(name, line)
            await self.resume_or_step(pause, "Debugger.resume", deadline)
            await self.wait_for_pause(min(deadline, time.monotonic() + _STEP_TIMEOUT_S))

    async def resume_or_step(self, pause: DebuggerPause, method: str, deadline: float) -> None:
        """Resume or step, and return once the page has paused again or has finished what it was doing."""
        self._stepping = method != "Debugger.resume"
        try:
            await self._leave_pause(pause, method)
            if not self.pause:
                # Chrome answers this call only once the script has ended. A new pause interrupts the call.
                idle = pause.session.send("Runtime.getIsolateId")
                await asyncio.wait([idle], timeout=max(deadline - time.monotonic(), 0))
            if self._stepping:
                await self.wait_for_pause(min(deadline, time.monotonic() + _STEP_TIMEOUT_S))
        finally:
            self._stepping = False

    async def wait_for_pause(self, deadline: float) -> None:
        """Wait until the page pauses or the deadline passes."""
        try:
            await self.page.wait_until(lambda: self.pause, deadline)
        except Failure:
            if not (self.pause or self.page.dialogs.open):
                raise

    def frame_location(self, script: ParsedScript, frame: Json) -> SourceLocation:
        position = frame["location"]
        return self.resolver.resolve(script, position["lineNumber"], position.get("columnNumber", 0))

    def _send_to_all(self, method: str, **params: object) -> dict[Session, "asyncio.Future[Json]"]:
        return {session: session.send(method, **params) for session in self.page.sessions}

    async def _leave_pause(self, pause: DebuggerPause, method: str) -> None:
        # The next pause may interrupt the call before its answer is read.
        with suppress(Failure, CdpError):
            await pause.session.send(method)
        while self._pauses.get(pause.session) is pause and not self.page.session.connection.closed:
            if self.page.closed:
                self.page.raise_if_blocked()
            await asyncio.sleep(0.002)
        if self.page.session.connection.closed:
            self.page.raise_if_blocked()

    def _on_paused(self, session: Session, event: Json) -> None:
        frames = [
            (script, frame)
            for frame in event["callFrames"]
            if (script := self.catalog.get(session, frame["location"]["scriptId"]))
        ]
        chrome_reason: str = event["reason"]
        reason, data = _REASONS.get(chrome_reason, chrome_reason), event.get("data") or {}
        if hit := event.get("hitBreakpoints"):
            reason = "until" if self._goal_ids.intersection(hit) else "breakpoint"
        own = [
            each for each in frames if not self.skip_list.skips(each[0], each[1]["location"], self.resolver)
        ]
        # A breakpoint in a skipped file still shows where it is.
        frames = frames if hit or not own else own
        # A step off the end of a script would stop in whichever runs next, however much later.
        is_stray_step = reason == "step" and not self._stepping
        if (
            not frames
            or is_stray_step
            or self._leaving_loader == self.page.frames.main.loader
            or not self.page.lease.is_owner
        ):
            session.send("Debugger.resume")
            return
        trigger = {
            "request": data.get("url"),
            "event": data.get("eventName", "").removeprefix("listener:"),
        }.get(reason)
        thrown = data if reason == "exception" else {}
        pause = self._pauses[session] = DebuggerPause(session, reason, frames, thrown, trigger)
        self.page.blocked_by = self._paused_failure
        self.page.fail_pending_calls(self._paused_failure)
        self.page.spawn(self._resume_if_abandoned(pause))

    def _on_resumed(self, session: Session) -> None:
        self._pauses.pop(session, None)
        if not self._pauses and self.page.blocked_by == self._paused_failure:
            self.page.blocked_by = None
        self.page.wake_waiters()

    async def _resume_if_abandoned(self, pause: DebuggerPause) -> None:
        """Resume the page if another process takes its lease, or its owner has not used it for a long time."""
        lease, paused_at = self.page.lease, time.time()
        while self._pauses.get(pause.session) is pause:
            if pause.session.detached:
                self._on_resumed(pause.session)
            elif time.time() - max(paused_at, lease.last_used_at() or 0) > _ABANDONED_AFTER_S:
                self.stop()
            elif not lease.is_owner:
                pause.session.send("Debugger.resume")
            await asyncio.sleep(_LEASE_POLL_S)

    def _paused_failure(self) -> Failure:
        assert self.pause
        location = msgspec.to_builtins(self.frame_location(*self.pause.frames[0]))
        return Failure(
            "busy",
            f"The page is paused in the debugger at {format_location(location)} ({self.pause.reason}).",
            "Look with debug stack or debug eval; go on with debug step or debug resume.",
            paused=location,
        )


def _no_code_error(name: str, line: int) -> Failure:
    return Failure(
        "not_found",
        f"There is no code to stop at in {name[:200]} at line {line + 1}.",
        "Choose a line with a statement; scripts search finds one.",
    )
