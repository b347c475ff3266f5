"""Rendering a run as a self-contained HTML page, with no scripts or external requests."""

import re
from html import escape
from pathlib import Path
from typing import Any

import msgspec

from chrome_agent.macros.run_result import RunResult, StepResult, as_json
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
_DELTA_LINES = {"+": "added", "-": "removed", "~": "altered"}
_REPLY_LIMIT = 20_000


class _Html(str):
    """Markup that `_tag` made. Any other string is text."""


def _tag(name: str, /, *children: str | None, **attributes: str) -> _Html:
    keys = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"' for key, value in attributes.items()
    )
    if name in ("img", "meta"):
        return _Html(f"<{name}{keys}>")
    inner = "".join(each if isinstance(each, _Html) else escape(each) for each in children if each)
    return _Html(f"<{name}{keys}>{inner}</{name}>")


def render_html(run: RunResult) -> bytes:
    states = [_display_state(step) for step in run.steps]
    failed = [index for index, state in enumerate(states) if state in ("failed", "error")]
    state = "failed" if failed else "doubtful" if "doubtful" in states else "passed"
    headline = _headline(run, states, failed)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{_MARKS[state]} {run.name}: {headline}"),
        _tag("style", _Html(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    counts = [f"{states.count(each)} {word}" for each, word in _STATE_LABELS.items() if each in states]
    when = run.started.replace("T", " ").replace("Z", " UTC")
    header = _tag(
        "header",
        _tag("p", "macro " * (run.kind == "macro"), _tag("b", run.name), class_="kind"),
        _tag("h1", headline),
        _tag("p", _tag("a", run.steps[failed[0]].problem, href=f"#step-{failed[0]}"), class_="why")
        if failed
        else None,
        _tag(
            "nav",
            *(
                _tag(
                    "a",
                    href=f"#step-{index}",
                    class_=each,
                    aria_label=f"Step {index}, {_STATE_LABELS[each]}",
                    title=step.title,
                )
                for index, (each, step) in enumerate(zip(states, run.steps, strict=True))
            ),
        ),
        _tag("p", " · ".join([*counts, _duration(run.seconds), when]), class_="quiet"),
        class_=state,
    )
    body = _tag(
        "body",
        header,
        _tag("main", *(_step(index, step) for index, step in enumerate(run.steps))),
        _screenshot(run.final_screenshot, "The page at the end"),
        _tag("footer", f"chrome-agent {__version__}", class_="quiet"),
    )
    return f"<!doctype html>\n{_tag('html', head, body, lang='en')}\n".encode(errors="replace")


def _display_state(step: StepResult) -> str:
    return "doubtful" if step.needs_review else step.state


def _headline(run: RunResult, states: list[str], failed: list[int]) -> str:
    steps = f"{len(states)} step{'s' * (len(states) != 1)}"
    if failed and (run.kind != "batch" or "skipped" in states):
        return f"Stopped at step {failed[0]}"
    if failed:
        return f"{len(failed)} of {steps} failed"
    if "doubtful" in states:
        return f"{steps} ran, {states.count('doubtful')} to check"
    unguarded = sum(step.guards == [] for step in run.steps)
    return f"{steps} passed" + (f", {unguarded} unguarded" if unguarded else "")


def _step(index: int, step: StepResult) -> _Html:
    state, reply = _display_state(step), step.reply
    cmd, _, subject = step.title.partition(" ")
    chip = reply.get("verdict") or (reply.get("landed") or {}).get("http_status") or reply.get("code")
    summary = [
        _tag("span", _MARKS[state], class_="mark", role="img", aria_label=_STATE_LABELS[state]),
        _tag("span", str(index), class_="number"),
        _tag("span", _tag("b", cmd), f" {subject}", class_="what"),
        _tag("span", "unguarded", class_="chip loose") if step.guards == [] else None,
        _tag("span", str(chip).replace("_", " "), class_="chip") if chip else None,
        _tag("span", "not run" if step.state == "skipped" else _duration(step.seconds), class_="time"),
    ]
    if step.state == "skipped":
        return _tag("div", _tag("div", *summary, class_="line"), class_="step skipped", id=f"step-{index}")
    reply_json = msgspec.json.format(msgspec.json.encode(reply)).decode()
    detail = _tag(
        "div",
        _tag("p", step.problem, class_="problem") if step.problem else None,
        _facts(step),
        _delta(reply.get("delta")),
        _screenshot(step.screenshot, "The page after this step"),
        _tag("details", _tag("summary", "The whole reply"), _tag("pre", _clipped(reply_json)), class_="raw"),
        class_="detail",
    )
    opened = {} if state == "passed" else {"open": ""}
    line = _tag("summary", *summary, _preview(reply), class_="line")
    return _tag("details", line, detail, class_=f"step {state}", id=f"step-{index}", **opened)


def _preview(reply: dict[str, Any]) -> _Html | None:
    """One line about a step's result, shown while the step is collapsed."""
    lines = _delta_lines(reply.get("delta"))
    if reply.get("landed"):
        text = f"→ {reply.get('title') or reply['landed'].get('final')}"
    else:
        text = next((line for line in lines if line.startswith(("+", "~"))), "".join(lines[:1]))
    return _tag("span", text, class_="glimpse") if text else None


def _facts(step: StepResult) -> _Html:
    reply, interceptor = step.reply, step.reply.get("intercepted_by")
    expected, observed = map(_display_text, step.comparison) if step.comparison else (None, None)
    facts = {
        "Expected": expected,
        "Observed": observed,
        "Verdict": step.verdict,
        "Covered by": interceptor and f"<{interceptor['tag']}> {interceptor['text']}",
        "Messages": "\n".join(
            [f"{each['tone']}: {each['text']}" for each in reply.get("messages", ())]
            or reply.get("alerts", ())
        ),
        "Question": reply.get("question", {}).get("text", ""),
        "Page errors": "\n".join(map(_display_text, reply.get("errors", ()))),
        "Requests": "\n".join(
            f"{each.get('method')} {each.get('url')} → {each.get('status') or each.get('outcome') or 'no answer'}"
            for each in reply.get("requests", ())[:20]
        ),
        "URL": reply.get("url"),
        "Result": _clipped(_display_text(reply[key]), 2000) if (key := _result_key(reply)) else None,
        "Guards": ", ".join(step.guards or ()),
        "Note": step.note,
        "What next": step.hint or reply.get("verdict_hint") if _display_state(step) != "passed" else None,
    }
    return _tag(
        "dl",
        *(
            _tag(tag, text)
            for key, value in facts.items()
            if value
            for tag, text in (("dt", key), ("dd", str(value)))
        ),
    )


def _result_key(reply: dict[str, Any]) -> str | None:
    return next((key for key in ("result", "items", "text", "path") if key in reply), None)


def _delta(delta: str | None) -> _Html | None:
    lines = [
        _tag("span", f"{line}\n", class_=_DELTA_LINES.get(line[:1], "same")) for line in _delta_lines(delta)
    ]
    return _tag("pre", *lines, class_="delta") if lines else None


def _delta_lines(delta: str | None) -> list[str]:
    """The delta's lines without their uids, which mean nothing once the run is over."""
    return [re.sub(r"^([-+~ ]*)uid=\w+ ", r"\1", line) for line in (delta or "").splitlines()]


def _screenshot(data: str | None, caption: str) -> _Html | None:
    if not data:
        return None
    return _tag(
        "figure", _tag("figcaption", caption), _tag("img", src=f"data:image/jpeg;base64,{data}", alt=caption)
    )


def _display_text(value: object) -> str:
    return value if isinstance(value, str) and value else as_json(value)


def _clipped(text: str, limit: int = _REPLY_LIMIT) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n… {len(text) - limit:,} more characters"


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
