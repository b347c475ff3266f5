"""What is said of a macro's run, in its reply and in its reports."""

from collections.abc import Callable

from chrome_agent.macros.format import Macro, Step
from chrome_agent.macros.run_result import StepResult, as_json, describe_request, redact_request
from chrome_agent.macros.runner import ExecutedStep, MacroRunner
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json
from chrome_agent.verdict.rules import RULES

# Commands that are no action and still give nothing worth keeping.
_NO_OUTPUT = ("goto", "back", "forward", "reload", "wait", "assert", "frame")
# Of the reply that stopped a run, the keys that only repeat or clutter.
_OMITTED_REPLY_KEYS = (
    "ok",
    "code",
    "error",
    "hint",
    "verdict_hint",
    "changed",
    "observed_after_ms",
    "assertion",
)
# What a breach means, for guards that the step's verdict does not explain.
_GUARD_EXPLANATIONS = {
    "url_matches": "The page is at another address. ",
    "text_contains": "The page does not say what it should. ",
    "exists": "Something is missing from the page. ",
    "serving": "The site did not serve the page. ",
    "downloaded": "No file arrived. ",
    "opens": "No page opened. ",
}


def run_reply(macro: Macro, run: MacroRunner, reads: Callable[[str], bool]) -> Json:
    """The keys of `macro run`'s reply."""
    at = run.stopped_at
    held = [(index, ran) for index, ran in enumerate(run.executed) if ran.passed]
    reply: Json = {
        "ok": at is None,
        "macro": macro.name,
        "steps_run": len(held),
        "steps": [_passed_step_summary(index, ran) for index, ran in held],
        "unguarded_steps": macro.unguarded_steps,
        "output": [
            {"step": index, "cmd": cmd, **{key: value for key, value in ran.reply.items() if key != "ok"}}
            for index, ran in held
            if (cmd := ran.step.do["cmd"]) not in _NO_OUTPUT
            and (reads(cmd) or cmd == "download" or "verdict" not in ran.reply)
        ],
    }
    if at is None:
        return reply
    ran = run.executed[at]
    code, problem, hint = _explain_failure(ran)
    if (later := len(run.executed) - 1) > at:
        problem += f" That came to light only during step {later}."
    return reply | {
        "stopped_at": at,
        "stopped_by": "guard" if ran.guard_failure else "error",
        "cmd": ran.step.do["cmd"],
        "code": code,
        "error": f"Macro {macro.name!r} stopped at step {at} ({ran.step.do['cmd']}). {problem}",
        "hint": hint,
        "reply": {key: value for key, value in ran.reply.items() if key not in _OMITTED_REPLY_KEYS} or None,
        **(ran.guard_failure._asdict() if ran.guard_failure else {}),
    }


def step_results(
    run: MacroRunner, steps: list[Step], requests: list[Json], secrets: Secrets
) -> list[StepResult]:
    found = []
    for at, (step, request) in enumerate(zip(steps, requests, strict=True)):
        ran = run.executed[at] if at < len(run.executed) else None
        row = StepResult(request=redact_request(request, ran.reply if ran else {}, secrets), state="skipped")
        found.append(row)
        if ran is None:
            continue
        row.state = "failed" if ran.guard_failure else "error" if ran.failure else "passed"
        row.reply, row.seconds, row.guards = ran.reply, ran.seconds, _guard_names(step)
        if ran.attempt:
            row.note = f"Fallback {ran.attempt} matched: {describe_request(step.fallbacks[ran.attempt - 1])}"
        if not ran.passed:
            row.kind, row.problem, row.hint = _explain_failure(ran)
        if ran.guard_failure:
            row.kind, row.comparison = (
                ran.guard_failure.guard,
                (ran.guard_failure.expected, ran.guard_failure.observed),
            )
    return found


def _passed_step_summary(at: int, ran: ExecutedStep) -> Json:
    step = ran.step
    said: Json = {"step": at, "cmd": step.do["cmd"], "guards": _guard_names(step)}
    said |= {key: ran.reply[key] for key in ("verdict", "matches") if key in ran.reply}
    if not step.guarded:
        said["unguarded"] = step.unguarded or "it expects nothing"
    if ran.attempt:
        said |= {"fallback": ran.attempt, "matched": step.fallbacks[ran.attempt - 1]}
    return said


def _guard_names(step: Step) -> list[str]:
    return step.expect.names() or [step.do["cmd"]] * step.guarded


def _explain_failure(ran: ExecutedStep) -> tuple[str, str, str]:
    """The code, the cause and the hint."""
    if ran.guard_failure:
        guard, expected, observed = ran.guard_failure
        what = "The assertion" if guard == "assert" else f"The guard {guard}"
        sent = ran.reply.get("dispatched", True) and "verdict" in ran.reply
        reason = None if guard in _GUARD_EXPLANATIONS else ran.reply.get("verdict_reason")
        plainly = next((f"{row.meaning} " for row in RULES if row.reason == reason), "")
        plainly = _GUARD_EXPLANATIONS.get(guard, plainly)
        return (
            "guard_failed",
            f"{plainly}{what} did not hold: expected {as_json(expected)}, observed {as_json(observed)}.",
            ("The page got this step's input, so do not repeat the run blindly. " if sent else "")
            + "Run inspect: the page is as the run left it. If the site has changed, record the macro again.",
        )
    assert ran.failure
    return ran.failure["code"], ran.failure["error"], ran.failure["hint"]
