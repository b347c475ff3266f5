"""Describing a macro's run, for its reply and for its reports."""

from collections.abc import Callable

from chrome_agent.macros.format import Macro, Step
from chrome_agent.macros.run_result import StepResult, as_json, describe_request, redact_request
from chrome_agent.macros.runner import ExecutedStep, MacroRunner
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.types import Json
from chrome_agent.verdict.rules import RULES

# Commands that are not actions, but whose replies are still left out of `output`.
_NO_OUTPUT = ("goto", "back", "forward", "reload", "wait", "assert", "frame")
# Keys left out of the reply that stopped a run, because they are redundant or noise.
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
# What a failure means, for guards that the step's verdict does not explain.
_GUARD_EXPLANATIONS = {
    "url_matches": "The page is at another address. ",
    "text_contains": "The page does not say what it should. ",
    "exists": "Something is missing from the page. ",
    "serving": "The site did not serve the page. ",
    "downloaded": "No file arrived. ",
    "opens": "No page opened. ",
    "expect": "The page did not do what the step expects. ",
    "shows": "The page did not answer as it did when recorded. ",
    "heading": "The page shows another view. ",
    "dialog_closed": "A dialog stayed open. ",
    "known_errors": "The page showed an error that was not recorded. ",
}


def run_reply(macro: Macro, runner: MacroRunner, is_read_command: Callable[[str], bool]) -> Json:
    """The keys of `macro run`'s reply."""
    stopped_at = runner.stopped_at
    passed = [(index, executed) for index, executed in enumerate(runner.executed) if executed.passed]
    reply: Json = {
        "ok": stopped_at is None,
        "macro": macro.name,
        "steps_run": len(passed),
        "steps": [_passed_step_summary(index, executed) for index, executed in passed],
        "unguarded_steps": macro.unguarded_steps,
        "output": [
            {
                "step": index,
                "cmd": cmd,
                **{key: value for key, value in executed.reply.items() if key != "ok"},
            }
            for index, executed in passed
            if (cmd := executed.step.do["cmd"]) not in _NO_OUTPUT
            and (is_read_command(cmd) or cmd == "download" or "verdict" not in executed.reply)
        ],
    }
    if stopped_at is None:
        return reply
    executed = runner.executed[stopped_at]
    code, problem, hint = _explain_failure(executed)
    if executed.successor:
        reply["successor"] = {"uid": executed.successor.uid, **executed.successor.target}
    if repaired := [str(index) for index, each in passed if each.tried_successor]:
        problem += f" Before that, the guards of step {', '.join(repaired)} held on a new target."
    if (later := len(runner.executed) - 1) > stopped_at:
        problem += f" That came to light only during step {later}."
    return reply | {
        "stopped_at": stopped_at,
        "stopped_by": "guard" if executed.guard_failure else "error",
        "cmd": executed.step.do["cmd"],
        "code": code,
        "error": f"Macro {macro.name!r} stopped at step {stopped_at} ({executed.step.do['cmd']}). {problem}",
        "hint": hint,
        "reply": {key: value for key, value in executed.reply.items() if key not in _OMITTED_REPLY_KEYS}
        or None,
        **(executed.guard_failure._asdict() if executed.guard_failure else {}),
    }


def step_results(
    runner: MacroRunner, steps: list[Step], requests: list[Json], secrets: Secrets
) -> list[StepResult]:
    results = []
    for index, (step, request) in enumerate(zip(steps, requests, strict=True)):
        executed = runner.executed[index] if index < len(runner.executed) else None
        result = StepResult(
            request=redact_request(request, executed.reply if executed else {}, secrets), state="skipped"
        )
        results.append(result)
        if executed is None:
            continue
        result.state = "failed" if executed.guard_failure else "error" if executed.failure else "passed"
        result.reply, result.seconds, result.guards = executed.reply, executed.seconds, _guard_names(step)
        if executed.attempt:
            fallback = step.fallbacks[executed.attempt - 1]
            result.note = f"Fallback {executed.attempt} matched: {describe_request(fallback)}"
        if executed.successor and executed.tried_successor:
            result.note = (
                f"Its target is gone, so it was run on {describe_request(executed.successor.target)}"
            )
        if not executed.passed:
            result.kind, result.problem, result.hint = _explain_failure(executed)
        if executed.guard_failure:
            result.kind, result.comparison = (
                executed.guard_failure.guard,
                (executed.guard_failure.expected, executed.guard_failure.observed),
            )
    return results


def _passed_step_summary(index: int, executed: ExecutedStep) -> Json:
    step = executed.step
    summary: Json = {"step": index, "cmd": step.do["cmd"], "guards": _guard_names(step)}
    summary |= {key: executed.reply[key] for key in ("verdict", "matches") if key in executed.reply}
    if not step.guarded:
        summary["unguarded"] = step.unguarded or "it expects nothing"
    if executed.attempt:
        summary |= {"fallback": executed.attempt, "matched": step.fallbacks[executed.attempt - 1]}
    if executed.successor:
        summary["successor"] = executed.successor.target
    return summary


def _guard_names(step: Step) -> list[str]:
    return step.expect.names() + ["expect"] * bool(step.do.get("expect")) or [step.do["cmd"]] * step.guarded


def _explain_failure(executed: ExecutedStep) -> tuple[str, str, str]:
    """The code, the cause and the hint."""
    code, problem, hint = _explain_outcome(executed)
    if not (found := executed.successor):
        return code, problem, hint
    name = describe_request(found.target)
    if executed.tried_successor:
        return (
            code,
            f"Its target is gone, so {name} was tried; that is not written to the file. {problem}",
            hint,
        )
    advice = (
        f"A repair will not try it, because {found.risk}. If it is right, edit the step or record the macro again."
        if found.risk
        else "If that is right, run the macro with --repair, which keeps it if the step's guards hold."
    )
    return code, f"{problem} Its likeliest successor is {name}.", advice


def _explain_outcome(executed: ExecutedStep) -> tuple[str, str, str]:
    if executed.guard_failure:
        guard, expected, observed = executed.guard_failure
        what = "The assertion" if guard == "assert" else f"The guard {guard}"
        sent = executed.reply.get("dispatched", True) and "verdict" in executed.reply
        reason = None if guard in _GUARD_EXPLANATIONS else executed.reply.get("verdict_reason")
        explanation = next(
            (
                f"{rule.meaning} "
                for rule in RULES
                if (rule.verdict, rule.reason) == (executed.reply.get("verdict"), reason)
            ),
            "",
        )
        explanation = _GUARD_EXPLANATIONS.get(guard, explanation)
        said = _page_said(executed.reply)
        advice = (
            "Put right what the page objects to."
            if said
            else "If that text differs from run to run, put {{:any}} for it in the file. Otherwise record the macro again."
            if guard in ("shows", "heading")
            else "If the site has changed, record the macro again."
        )
        return (
            "guard_failed",
            f"{explanation}{what} did not hold: expected {as_json(expected)}, observed {as_json(observed)}.{said}",
            ("The page got this step's input, so do not repeat the run blindly. " if sent else "")
            + f"Run inspect: the page is as the run left it. {advice}",
        )
    assert executed.failure
    return executed.failure["code"], executed.failure["error"], executed.failure["hint"]


def _page_said(reply: Json) -> str:
    """The page's own words for why it did not comply, as a sentence to append."""
    texts = [each["text"] for each in reply.get("messages", ()) if each["tone"] not in ("success", "info")]
    texts += [each["error"] for each in reply.get("requests", ()) if "error" in each]
    texts += [reply["question"]["text"]] if "question" in reply else []
    return f" The page says {', '.join(map(as_json, texts[:3]))}." if texts else ""
