"""Running a macro's steps: wait for the target, act once, check the guards."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from chrome_agent.macros import binding, guards
from chrome_agent.macros.format import Step
from chrome_agent.macros.guards import GuardFailure
from chrome_agent.macros.history import InternalRequest
from chrome_agent.types import Json

# Seconds, unless a timeout is given.
_TARGET_TIMEOUT_S = 10.0
_GUARD_TIMEOUT_S = 5.0
# Refusals that a page still being built may give, before anything is sent.
_RETRYABLE_CODES = ("not_found", "not_actionable", "stale")
_FALLBACK_CODES = ("not_found", "ambiguous")


@dataclass
class ExecutedStep:
    """A step that was tried."""

    step: Step
    reply: Json
    page: str
    # 0 for its own target, 1 for its first fallback.
    attempt: int = 0
    seconds: float = 0
    guard_failure: GuardFailure | None = None
    # The reply of the command that failed: the step's, or one that was to check a guard.
    failure: Json | None = None

    @property
    def passed(self) -> bool:
        return self.guard_failure is None and self.failure is None


@dataclass
class MacroRunner:
    send: Callable[[Json], Awaitable[Json]]
    # The caller's.
    page: str
    timeout_s: float | None
    executed: list[ExecutedStep] = field(default_factory=list)
    # The pages that steps have opened, by what the macro calls them.
    _pages: dict[str, str] = field(default_factory=dict)
    _token: str = field(default_factory=lambda: os.urandom(3).hex())

    @property
    def stopped_at(self) -> int | None:
        return next((at for at, each in enumerate(self.executed) if not each.passed), None)

    async def run(self, steps: list[Step]) -> None:
        for step in steps:
            begun, page = time.monotonic(), step.do.get("page") or self.page
            ran = ExecutedStep(step, {}, self._pages.get(page, page))
            self.executed.append(ran)
            await self._act(ran)
            await self._check_guards(ran)
            ran.seconds = time.monotonic() - begun
            if self.stopped_at is not None:
                return

    async def _act(self, ran: ExecutedStep) -> None:
        step = ran.step
        more: Json = {"id": self._request_id(len(self.executed) - 1)}
        if "page" in step.do:
            more["page"] = ran.page
        if step.expect.delivery == "target_hit":
            more["on_intercept"] = "refuse"
        if step.expect.verdict or step.expect.next or step.expect.verbatim:
            more["verdict"] = "auto"
        if step.do["cmd"] == "assert" and "within" not in step.do:
            # Whoever recorded it gave the page time just by thinking.
            more["within"] = self._timeout_s(step, _GUARD_TIMEOUT_S)
        deadline, pause = time.monotonic() + self._timeout_s(step, _TARGET_TIMEOUT_S), 0.03
        while True:
            replies = []
            for attempt, request in enumerate(binding.candidate_requests(step)):
                replies.append(await self._send(request | more))
                if (
                    replies[-1]["ok"]
                    or "verdict" in replies[-1]
                    or replies[-1]["code"] not in _FALLBACK_CODES
                ):
                    ran.attempt, ran.reply = attempt, replies[-1]
                    break
            else:
                ran.attempt, ran.reply = 0, replies[0]
            left = deadline - time.monotonic()
            if (
                not _is_safe_to_retry(ran.reply)
                or left <= 0
                or any(not each.passed for each in self.executed)
            ):
                return
            await asyncio.sleep(min(pause, left))
            pause = min(pause * 2, 0.5)

    async def _check_guards(self, ran: ExecutedStep) -> None:
        step, reply = ran.step, ran.reply
        if not reply["ok"]:
            if reply["code"] == "intercepted" and step.expect.delivery:
                ran.guard_failure = GuardFailure("delivery", step.expect.delivery, "intercepted")
            elif reply["code"] == "assertion_failed" and "assertion" in reply:
                ran.guard_failure = GuardFailure(
                    "assert", reply["assertion"]["expected"], reply["assertion"]["actual"]
                )
            else:
                ran.failure = reply
            return
        if reply.get("verdict_reason") == "still_working" and guards.check_reply(step, reply):
            await self._await_outcome(ran)
        ran.guard_failure = ran.guard_failure or guards.check_reply(step, reply)
        if not ran.passed:
            return
        if guards.was_not_sent(reply):
            ran.failure = {"code": "not_actionable", "error": reply["verdict_hint"], "hint": "Run inspect."}
            return
        self._pages.update(zip(step.opens, (each["page"] for each in reply.get("opened", ())), strict=False))
        if missing := step.opens[len(reply.get("opened", ())) :]:
            ran.guard_failure = GuardFailure("opens", missing, [])
            return
        for guard, expected, request in guards.page_assertions(step.expect):
            within = self._timeout_s(step, _GUARD_TIMEOUT_S)
            answer = await self._send(InternalRequest(request, page=ran.page, within=within))
            if not answer["ok"]:
                if "assertion" in answer:
                    ran.guard_failure = GuardFailure(guard, expected, answer["assertion"]["actual"])
                else:
                    ran.failure = answer | {"error": f"Its {guard} could not be checked: {answer['error']}"}
                return

    async def _await_outcome(self, ran: ExecutedStep) -> None:
        """A slow server is no breach: what the step's work comes to arrives as `late`."""
        deadline = time.monotonic() + self._timeout_s(ran.step, _TARGET_TIMEOUT_S)
        while ran.reply["verdict_reason"] == "still_working" and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            answer = await self._send(InternalRequest(cmd="assert", what="url", contains=":", page=ran.page))
            if not answer["ok"]:
                return

    async def _send(self, request: Json) -> Json:
        reply = await self.send(request)
        reply.pop("id", None)
        for late in reply.get("late", ()):
            for at, ran in enumerate(self.executed):
                if late.get("id") == self._request_id(at) and ran.reply:
                    waiting = ran is self.executed[-1] and ran.reply["verdict_reason"] == "still_working"
                    for key in ("pending", "verdict_hint"):
                        ran.reply.pop(key, None)
                    ran.reply.update({key: value for key, value in late.items() if key not in ("id", "cmd")})
                    if not waiting:
                        ran.guard_failure = ran.guard_failure or guards.check_late_report(ran.step, late)
        return reply

    def _request_id(self, at: int) -> str:
        return f"{self._token}-{at}"

    def _timeout_s(self, step: Step, default: float) -> float:
        return float(step.do.get("timeout") or self.timeout_s or default)


def _is_safe_to_retry(reply: Json) -> bool:
    """Only while it is certain that the page has had no input."""
    if reply["ok"]:
        return reply.get("next") == "retry"
    return reply["code"] in _RETRYABLE_CODES and not reply.keys() & {"verdict", "handoff"}
