"""Running a macro's steps: wait for the target, act once, check the guards."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import msgspec

from chrome_agent.macros import binding, content_guards, guards, successor
from chrome_agent.macros.format import VERSION, Step
from chrome_agent.macros.guards import GuardFailure
from chrome_agent.macros.history import InternalRequest, ObservedRequest
from chrome_agent.macros.observation import Observation
from chrome_agent.macros.successor import Successor
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.types import Json

# Defaults, for when neither the step nor the caller gives a timeout.
_TARGET_TIMEOUT_S = 10.0
_GUARD_TIMEOUT_S = 5.0
# Errors that a page which is still rendering may cause, before any input is sent.
_RETRYABLE_CODES = ("not_found", "not_actionable", "stale")
# Errors after which the step's next fallback target is tried.
_FILL_COMMANDS = ("fill", "fill_form", "fill_and_submit")
_FALLBACK_CODES = ("not_found", "ambiguous")
# A check that is aimed at something else would no longer check the same thing.
_CHECKS = ("assert", "wait")


@dataclass
class ExecutedStep:
    """A step that was tried."""

    step: Step
    reply: Json
    page: str
    # 0 for the step's own target, 1 for its first fallback, and so on.
    attempt: int = 0
    seconds: float = 0
    guard_failure: GuardFailure | None = None
    # The reply of the command that failed: the step's, or one that was to check a guard.
    failure: Json | None = None
    observation: Observation = field(default_factory=Observation)
    # What has taken the place of a target that is gone, and whether the step was run on that instead.
    successor: Successor | None = None
    tried_successor: bool = False

    @property
    def passed(self) -> bool:
        return self.guard_failure is None and self.failure is None


@dataclass
class MacroRunner:
    send: Callable[[Json], Awaitable[Json]]
    # The caller's page, for steps that name none.
    page: str
    timeout_s: float | None
    # The macro's format version, which says what verdicts its guards were recorded from.
    version: int = VERSION
    # Whether a step whose target is gone is run on its successor.
    repair: bool = False
    scrub: Callable[[str], str] = str
    executed: list[ExecutedStep] = field(default_factory=list)
    # The pages that steps have opened, by what the macro calls them.
    _pages: dict[str, str] = field(default_factory=dict)
    _step_count: int = 0
    _token: str = field(default_factory=lambda: os.urandom(3).hex())

    @property
    def stopped_at(self) -> int | None:
        return next((index for index, each in enumerate(self.executed) if not each.passed), None)

    async def run(self, steps: list[Step], templates: list[Step]) -> None:
        """`templates` are the same steps as the file has them, with placeholders."""
        self._step_count = len(steps)
        for step, template in zip(steps, templates, strict=True):
            started, page = time.monotonic(), step.do.get("page") or self.page
            executed = ExecutedStep(step, {}, self._pages.get(page, page))
            self.executed.append(executed)
            await self._act(executed)
            if _target_is_gone(executed.reply) and step.do["cmd"] not in _CHECKS and self.stopped_at is None:
                await self._follow_successor(executed, template)
            await self._check_guards(executed)
            executed.seconds = time.monotonic() - started
            if self.stopped_at is not None:
                return

    async def _act(self, executed: ExecutedStep) -> None:
        step = executed.step
        extra: Json = {"id": self._request_id(len(self.executed) - 1)}
        if "page" in step.do:
            extra["page"] = executed.page
        if step.expect.delivery == "target_hit":
            extra["on_intercept"] = "refuse"
        if step.expect.verdict or step.expect.next or step.expect.verbatim or step.expect.reads_content:
            extra["verdict"] = "auto"
        if self.version == 1 and step.do["cmd"] in _FILL_COMMANDS and "commit" not in step.do:
            # Its guards were recorded from fills that kept focus, before any validator had spoken.
            extra["commit"] = "none"
        if step.do["cmd"] == "assert" and "within" not in step.do:
            # During recording the page had time to update between commands, so the assertion must wait too.
            extra["within"] = self._timeout_s(step, _GUARD_TIMEOUT_S)
        deadline, delay_s = time.monotonic() + self._timeout_s(step, _TARGET_TIMEOUT_S), 0.03
        while True:
            replies = []
            for attempt, request in enumerate(binding.candidate_requests(step)):
                observed = ObservedRequest(request | extra)
                replies.append(await self._send(observed))
                executed.observation = observed.observation
                if (
                    replies[-1]["ok"]
                    or "verdict" in replies[-1]
                    or replies[-1]["code"] not in _FALLBACK_CODES
                ):
                    executed.attempt, executed.reply = attempt, replies[-1]
                    break
            else:
                executed.attempt, executed.reply = 0, replies[0]
            remaining_s = deadline - time.monotonic()
            if (
                not _is_safe_to_retry(executed.reply)
                or remaining_s <= 0
                or any(not each.passed for each in self.executed)
            ):
                return
            await asyncio.sleep(min(delay_s, remaining_s))
            delay_s = min(delay_s * 2, 0.5)

    async def _follow_successor(self, executed: ExecutedStep, template: Step) -> None:
        step, root = executed.step, await self._read_page(executed)
        found = executed.successor = (
            successor.find_successor(step, template, root, self.scrub) if root else None
        )
        if found and self.repair and not found.risk and self.stopped_at is None:
            request = successor.retargeted(step.do, found.position, found.target)
            executed.step = msgspec.structs.replace(step, do=request, fallbacks=[])
            executed.tried_successor = True
            await self._act(executed)

    async def _check_guards(self, executed: ExecutedStep) -> None:
        step, reply = executed.step, executed.reply
        if not reply["ok"]:
            if reply["code"] == "intercepted" and step.expect.delivery:
                executed.guard_failure = GuardFailure("delivery", step.expect.delivery, "intercepted")
            elif reply["code"] == "assertion_failed" and "assertion" in reply:
                executed.guard_failure = GuardFailure(
                    "assert", reply["assertion"]["expected"], reply["assertion"]["actual"]
                )
            elif reply["code"] == "assertion_failed" and "expected" in reply:
                executed.guard_failure = GuardFailure(
                    "expect", step.do.get("expect"), reply["error"].partition(": ")[2].rstrip(".")
                )
            else:
                executed.failure = reply
            return
        if reply.get("verdict_reason") == "still_working" and self._check_reply(step, reply):
            await self._await_outcome(executed)
        executed.guard_failure = executed.guard_failure or self._check_reply(step, reply)
        if not executed.passed:
            return
        if guards.was_not_sent(reply):
            executed.failure = {
                "code": "not_actionable",
                "error": reply["verdict_hint"],
                "hint": "Run inspect.",
            }
            return
        self._pages.update(zip(step.opens, (each["page"] for each in reply.get("opened", ())), strict=False))
        if missing := step.opens[len(reply.get("opened", ())) :]:
            executed.guard_failure = GuardFailure("opens", missing, [])
            return
        for guard, expected, request in guards.page_assertions(step.expect):
            within = self._timeout_s(step, _GUARD_TIMEOUT_S)
            check_reply = await self._send(InternalRequest(request, page=executed.page, within=within))
            if not check_reply["ok"]:
                if "assertion" in check_reply:
                    executed.guard_failure = GuardFailure(guard, expected, check_reply["assertion"]["actual"])
                else:
                    executed.failure = check_reply | {
                        "error": f"Its {guard} could not be checked: {check_reply['error']}"
                    }
                return
        await self._check_content(executed)

    async def _check_content(self, executed: ExecutedStep) -> None:
        """The reply usually settles it. Otherwise the page may be slower than it was when recorded."""
        deadline, root = time.monotonic() + self._timeout_s(executed.step, _GUARD_TIMEOUT_S), None
        while failure := content_guards.check_content(
            executed.step, executed.reply, executed.observation, root, self.scrub
        ):
            if time.monotonic() >= deadline or self.stopped_at is not None:
                executed.guard_failure = executed.guard_failure or failure
                return
            await asyncio.sleep(0.1)
            root = await self._read_page(executed) or root

    async def _read_page(self, executed: ExecutedStep) -> SnapshotNode | None:
        # This assertion always holds. Unlike `inspect`, it reads the tree without moving the baseline of `diff`.
        request = InternalRequest(
            cmd="assert", what="exists", role="heading", name="any", min=0, frame="main", page=executed.page
        )
        return request.observation.tree if (await self._send(request))["ok"] else None

    def _check_errors(self, step: Step, reply: Json) -> GuardFailure | None:
        return content_guards.check_errors(step, reply) if self.version > 1 else None

    def _check_reply(self, step: Step, reply: Json) -> GuardFailure | None:
        if self.version == 1:
            reply = guards.as_first_recorded(step, reply, is_last=len(self.executed) == self._step_count)
        return guards.check_reply(step, reply) or self._check_errors(step, reply)

    async def _await_outcome(self, executed: ExecutedStep) -> None:
        """Poll until the step's outcome arrives in a `late` report, so that a slow server does not fail a guard."""
        deadline = time.monotonic() + self._timeout_s(executed.step, _TARGET_TIMEOUT_S)
        while executed.reply["verdict_reason"] == "still_working" and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            check_reply = await self._send(
                InternalRequest(cmd="assert", what="url", contains=":", page=executed.page)
            )
            if not check_reply["ok"]:
                return

    async def _send(self, request: Json) -> Json:
        reply = await self.send(request)
        reply.pop("id", None)
        for late in reply.get("late", ()):
            for index, executed in enumerate(self.executed):
                if late.get("id") == self._request_id(index) and executed.reply:
                    waiting = (
                        executed is self.executed[-1] and executed.reply["verdict_reason"] == "still_working"
                    )
                    for key in ("pending", "verdict_hint"):
                        executed.reply.pop(key, None)
                    executed.reply.update(
                        {key: value for key, value in late.items() if key not in ("id", "cmd")}
                    )
                    if not waiting:
                        executed.guard_failure = (
                            executed.guard_failure
                            or guards.check_late_report(executed.step, late)
                            or self._check_errors(executed.step, late)
                        )
        return reply

    def _request_id(self, index: int) -> str:
        return f"{self._token}-{index}"

    def _timeout_s(self, step: Step, default_s: float) -> float:
        return float(step.do.get("timeout") or self.timeout_s or default_s)


def _target_is_gone(reply: Json) -> bool:
    return reply.get("code") == "not_found" and _is_safe_to_retry(reply)


def _is_safe_to_retry(reply: Json) -> bool:
    """True only when it is certain that the page has had no input."""
    if reply["ok"]:
        return reply.get("next") == "retry"
    return reply["code"] in _RETRYABLE_CODES and not reply.keys() & {"verdict", "handoff"}
