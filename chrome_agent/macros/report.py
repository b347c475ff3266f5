"""Rendering a run as a self-contained HTML page, with no scripts or external requests.

The page leads with the step that stopped the run, and then lists every step.
"""

from itertools import takewhile
from pathlib import Path
from typing import Any

from chrome_agent.macros.markup import Html, tag
from chrome_agent.macros.report_step import delta_lines, render_explanation, render_picture
from chrome_agent.macros.run_result import RunResult, StepResult, walk_steps
from chrome_agent.snapshot.delta import truncate
from chrome_agent.version import __version__

_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MARKS = {"passed": "✓", "doubtful": "!", "failed": "✕", "error": "✕", "skipped": "·"}
_STATE_LABELS = {
    "passed": "passed",
    "doubtful": "to check",
    "failed": "failed",
    "error": "error",
    "skipped": "not run",
}
_MAX_CAUSE_CHARS = 400


def render_html(run: RunResult) -> bytes:
    states = [_display_state(step) for step in run.steps]
    state = (
        "failed" if {"failed", "error"} & set(states) else "doubtful" if "doubtful" in states else "passed"
    )
    number, lead = _leading_step(run.steps) or ("", None)
    headline = _headline(run, states, number)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=f"chrome-agent {__version__}"),
        tag("meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{_MARKS[state]} {run.name}: {headline}"),
        tag("style", Html(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    listed = run.steps if run.ending == "finished" else run.steps[:-1]
    counts = [
        f"{states[: len(listed)].count(each)} {word}"
        for each, word in _STATE_LABELS.items()
        if each in states[: len(listed)]
    ]
    when = run.started.replace("T", " ").replace("Z", " UTC")
    bars = [
        tag(
            "a",
            href=f"#step-{index}",
            class_=each,
            aria_label=f"Step {index}, {_STATE_LABELS[each]}",
            title=step.title,
        )
        for index, (each, step) in enumerate(zip(states, listed, strict=False))
    ]
    header = tag(
        "header",
        tag("h1", headline),
        tag(
            "p",
            "macro " * (run.kind == "macro"),
            tag("b", run.name),
            " · ".join(["", *counts, *[_duration(run.seconds)] * bool(listed), when]),
            class_="quiet",
        ),
        tag("nav", *bars) if bars else None,
        class_=state,
    )
    body = tag(
        "body",
        header,
        _lead(number if run.ending == "finished" else "", lead, run.steps) if lead else None,
        tag("main", *(_step(str(index), step, lead) for index, step in enumerate(listed)))
        if listed
        else None,
        render_picture(run.final_picture, "The page at the end"),
        tag("footer", f"chrome-agent {__version__}", class_="quiet"),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode(errors="replace")


def _display_state(step: StepResult) -> str:
    return "doubtful" if step.needs_review else step.state


def _leading_step(steps: list[StepResult]) -> tuple[str, StepResult] | None:
    """The innermost step that failed first, or else the first that is in doubt."""
    walked = list(walk_steps(steps))
    failed = [
        pair
        for pair in walked
        if pair[1].has_failed and not any(each.has_failed for each in pair[1].children)
    ]
    doubtful = [pair for pair in walked if pair[1].needs_review and not pair[1].children]
    return next(iter(failed or doubtful), None)


def _headline(run: RunResult, states: list[str], lead_number: str) -> str:
    if run.ending != "finished":
        return "Did not start" if run.ending == "refused" else "Did not finish"
    steps = f"{len(states)} step{'s' * (len(states) != 1)}"
    failed = states.count("failed") + states.count("error")
    if failed and (run.kind != "batch" or "skipped" in states):
        return f"Stopped at step {lead_number}"
    if failed:
        return f"{failed} of {steps} failed"
    if "doubtful" in states:
        return f"{steps} ran, {states.count('doubtful')} to check"
    unguarded = sum(step.guards == [] for step in run.steps)
    return f"{steps} passed" + (f", {unguarded} unguarded" if unguarded else "")


def _lead(number: str, step: StepResult, steps: list[StepResult]) -> Html:
    title = tag(
        "p",
        tag("span", f"Step {number}", class_="number") if number else None,
        _title(step),
        _chip(step),
        class_="line",
    )
    parts = [title, _cause(step), _earlier_doubt(step, steps), render_explanation(step)]
    return tag("section", *parts, id="lead", class_=_display_state(step))


def _earlier_doubt(lead: StepResult, steps: list[StepResult]) -> Html | None:
    """A check often fails because of an action before it."""
    earlier = takewhile(lambda pair: pair[1] is not lead, walk_steps(steps))
    doubtful = [(number, step) for number, step in earlier if step.needs_review and not step.children]
    if not doubtful:
        return None
    number, step = doubtful[-1]
    link = tag("a", f"step {number}", href=f"#step-{number}")
    return tag(
        "p",
        "Before this, ",
        link,
        f" was in doubt. {truncate(step.cause, _MAX_CAUSE_CHARS)}",
        class_="earlier doubtful",
    )


def _step(number: str, step: StepResult, lead: StepResult | None) -> Html:
    state, anchor = _display_state(step), f"step-{number}"
    summary = [
        tag("span", _MARKS[state], class_="mark", role="img", aria_label=_STATE_LABELS[state]),
        tag("span", number, class_="number"),
        _title(step),
        tag("span", "unguarded", class_="chip loose") if step.guards == [] else None,
        _chip(step),
        tag("span", "not run" if step.state == "skipped" else _duration(step.seconds), class_="time"),
    ]
    if step.state == "skipped" or step is lead:
        link = tag("a", "Explained at the top", href="#lead", class_="glimpse") if step is lead else None
        return tag("div", tag("div", *summary, link, class_="line"), class_=f"step {state}", id=anchor)
    if step.children:
        inner = (_step(f"{number}.{index}", each, lead) for index, each in enumerate(step.children))
        detail = tag("div", *inner, class_="inner")
    else:
        detail = tag("div", _cause(step), render_explanation(step), class_="detail")
    opened = {} if state == "passed" else {"open": ""}
    line = tag("summary", *summary, _preview(step.reply, len(step.children)), class_="line")
    return tag("details", line, detail, class_=f"step {state}", id=anchor, **opened)


def _title(step: StepResult) -> Html:
    cmd, _, subject = step.title.partition(" ")
    return tag("span", tag("b", cmd), f" {subject}", class_="what")


def _chip(step: StepResult) -> Html | None:
    reply = step.reply
    chip = reply.get("code") or reply.get("verdict") or (reply.get("landed") or {}).get("http_status")
    if step.state != "passed" or step.needs_review:
        chip = reply.get("code") or (reply.get("verdict") == "changed" and reply["verdict_reason"]) or chip
    return tag("span", str(chip).replace("_", " "), class_="chip") if chip else None


def _cause(step: StepResult) -> Html | None:
    text = step.cause or step.problem
    if step.comparison and text in (step.problem, step.reply.get("error")):
        # The values are shown side by side below.
        text = (
            f"The assertion did not hold: {text.partition('; found ')[0].removeprefix('Expected ')}."
            if "assertion" in step.reply
            else f"{text.partition(': expected ')[0]}."
        )
    return (
        tag("p", truncate(text, _MAX_CAUSE_CHARS) if step.reply else text, class_="problem") if text else None
    )


def _preview(reply: dict[str, Any], inner_steps: int) -> Html | None:
    """One line about a step's result, shown while the step is collapsed."""
    lines = delta_lines(reply.get("delta"))
    if inner_steps:
        text = f"{inner_steps} step{'s' * (inner_steps != 1)} inside"
    elif reply.get("landed"):
        text = f"→ {reply.get('title') or reply['landed'].get('final')}"
    else:
        text = next((line for line in lines if line.startswith(("+", "~"))), "".join(lines[:1]))
    return tag("span", text, class_="glimpse") if text else None


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
