"""Running one case, and making sure that it is the product that a wrong outcome counts against."""

import time
from dataclasses import dataclass, field

from .case import Case, Site
from .judge import Outcome, Reply, judge_accepted, judge_refused
from .pipe import Pipe, StepError
from .steps import Step

# Seconds for the state to follow a reply. All of it is spent only on an action that did not work.
PATIENCE = 1.5
SLOW_PATIENCE = 10


class InvalidCaseError(Exception):
    pass


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reply: Reply = field(default_factory=dict)
    note: str = ""


def run_case(pipe: Pipe, site: Site, case: Case, *, validate: bool) -> Result:
    reply: Reply = {}
    try:
        _arrange(pipe, site, case)
        pipe.late.clear()
        reply = pipe.send(case.action)
        held = _comes_true(pipe, case, SLOW_PATIENCE if case.slow else PATIENCE)
        if case.slow and reply.get("verdict_reason") == "still_working":
            reply = _late_reply(pipe) or reply
        if validate or not held:
            _do_by_hand(pipe, site, case)
    except (StepError, InvalidCaseError) as error:
        return Result(Outcome.BROKEN, reply, str(error))
    return Result(judge_refused(reply) if case.refused else judge_accepted(reply, done=held), reply)


def _arrange(pipe: Pipe, site: Site, case: Case) -> None:
    if case.path is not None:
        # A page that is still open may save over the fresh data.
        pipe.require({"cmd": "goto", "url": "about:blank"})
    site.reset()
    if case.path is not None:
        pipe.require({"cmd": "goto", "url": site.url + case.path})
        if thrown := pipe.require({"cmd": "console", "level": "exception"}).get("messages"):
            raise InvalidCaseError(f"the page threw as it loaded: {thrown[0]}")
    for step in case.setup:
        pipe.require(step)
    # An agent looks before it acts.
    pipe.require({"cmd": "inspect"})
    if case.oracle(pipe):
        raise InvalidCaseError("the oracle is true before the action")


def _comes_true(pipe: Pipe, case: Case, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not case.oracle(pipe):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _late_reply(pipe: Pipe) -> Reply | None:
    deadline = time.monotonic() + PATIENCE
    while not pipe.late and time.monotonic() < deadline:
        pipe.require({"cmd": "inspect", "limit": 1})
        time.sleep(0.1)
    return {"ok": True, **pipe.late[-1]} if pipe.late else None


def _do_by_hand(pipe: Pipe, site: Site, case: Case) -> None:
    _arrange(pipe, site, case)
    ticks = case.action["cmd"] in ("check", "uncheck")
    steps = case.by_hand or [{**case.action, "cmd": "click"} if ticks else case.action]
    target: Step = {key: case.action[key] for key in ("selector", "role", "name") if key in case.action}
    if target and case.action not in steps:
        pipe.require({"cmd": "assert", "what": "exists", **target})
    for step in steps:
        pipe.require(step)
    if not _comes_true(pipe, case, SLOW_PATIENCE):
        raise InvalidCaseError("the oracle stays false after a person's input")
