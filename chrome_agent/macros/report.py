"""A run as one page that needs nothing else: no script, no request."""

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


def render_html(outcome: RunResult) -> bytes:
    looks = [_display_state(row) for row in outcome.steps]
    bad = [at for at, look in enumerate(looks) if look in ("failed", "error")]
    look = "failed" if bad else "doubtful" if "doubtful" in looks else "passed"
    headline = _headline(outcome, looks, bad)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{_MARKS[look]} {outcome.name}: {headline}"),
        _tag("style", _Html(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    tally = [f"{looks.count(each)} {word}" for each, word in _STATE_LABELS.items() if each in looks]
    when = outcome.started.replace("T", " ").replace("Z", " UTC")
    header = _tag(
        "header",
        _tag("p", "macro " * (outcome.kind == "macro"), _tag("b", outcome.name), class_="kind"),
        _tag("h1", headline),
        _tag("p", _tag("a", outcome.steps[bad[0]].problem, href=f"#step-{bad[0]}"), class_="why")
        if bad
        else None,
        _tag(
            "nav",
            *(
                _tag(
                    "a",
                    href=f"#step-{at}",
                    class_=each,
                    aria_label=f"Step {at}, {_STATE_LABELS[each]}",
                    title=row.title,
                )
                for at, (each, row) in enumerate(zip(looks, outcome.steps, strict=True))
            ),
        ),
        _tag("p", " · ".join([*tally, _duration(outcome.seconds), when]), class_="quiet"),
        class_=look,
    )
    body = _tag(
        "body",
        header,
        _tag("main", *(_step(at, row) for at, row in enumerate(outcome.steps))),
        _screenshot(outcome.final_screenshot, "The page at the end"),
        _tag("footer", f"chrome-agent {__version__}", class_="quiet"),
    )
    return f"<!doctype html>\n{_tag('html', head, body, lang='en')}\n".encode(errors="replace")


def _display_state(row: StepResult) -> str:
    return "doubtful" if row.needs_review else row.state


def _headline(outcome: RunResult, looks: list[str], bad: list[int]) -> str:
    steps = f"{len(looks)} step{'s' * (len(looks) != 1)}"
    if bad and (outcome.kind == "macro" or "skipped" in looks):
        return f"Stopped at step {bad[0]}"
    if bad:
        return f"{len(bad)} of {steps} failed"
    if "doubtful" in looks:
        return f"{steps} ran, {looks.count('doubtful')} to check"
    unguarded = sum(row.guards == [] for row in outcome.steps)
    return f"{steps} passed" + (f", {unguarded} unguarded" if unguarded else "")


def _step(at: int, row: StepResult) -> _Html:
    look, reply = _display_state(row), row.reply
    cmd, _, subject = row.title.partition(" ")
    chip = reply.get("verdict") or (reply.get("landed") or {}).get("http_status") or reply.get("code")
    summary = [
        _tag("span", _MARKS[look], class_="mark", role="img", aria_label=_STATE_LABELS[look]),
        _tag("span", str(at), class_="number"),
        _tag("span", _tag("b", cmd), f" {subject}", class_="what"),
        _tag("span", "unguarded", class_="chip loose") if row.guards == [] else None,
        _tag("span", str(chip).replace("_", " "), class_="chip") if chip else None,
        _tag("span", "not run" if row.state == "skipped" else _duration(row.seconds), class_="time"),
    ]
    if row.state == "skipped":
        return _tag("div", _tag("div", *summary, class_="line"), class_="step skipped", id=f"step-{at}")
    whole = msgspec.json.format(msgspec.json.encode(reply)).decode()
    detail = _tag(
        "div",
        _tag("p", row.problem, class_="problem") if row.problem else None,
        _facts(row),
        _delta(reply.get("delta")),
        _screenshot(row.screenshot, "The page after this step"),
        _tag("details", _tag("summary", "The whole reply"), _tag("pre", _clipped(whole)), class_="raw"),
        class_="detail",
    )
    opened = {} if look == "passed" else {"open": ""}
    line = _tag("summary", *summary, _preview(reply), class_="line")
    return _tag("details", line, detail, class_=f"step {look}", id=f"step-{at}", **opened)


def _preview(reply: dict[str, Any]) -> _Html | None:
    """One line of what came of a step, for while it is folded."""
    lines = _delta_lines(reply.get("delta"))
    if reply.get("landed"):
        said = f"→ {reply.get('title') or reply['landed'].get('final')}"
    else:
        said = next((line for line in lines if line.startswith(("+", "~"))), "".join(lines[:1]))
    return _tag("span", said, class_="glimpse") if said else None


def _facts(row: StepResult) -> _Html:
    reply, receiver = row.reply, row.reply.get("intercepted_by")
    expected, observed = map(_display_text, row.comparison) if row.comparison else (None, None)
    facts = {
        "Expected": expected,
        "Observed": observed,
        "Verdict": row.verdict,
        "Covered by": receiver and f"<{receiver['tag']}> {receiver['text']}",
        "Alerts": "\n".join(reply.get("alerts", ())),
        "Page errors": "\n".join(map(_display_text, reply.get("errors", ()))),
        "Requests": "\n".join(
            f"{each.get('method')} {each.get('url')} → {each.get('status') or each.get('outcome') or 'no answer'}"
            for each in reply.get("requests", ())[:20]
        ),
        "URL": reply.get("url"),
        "Result": _clipped(_display_text(reply[key]), 2000) if (key := _result_key(reply)) else None,
        "Guards": ", ".join(row.guards or ()),
        "Note": row.note,
        "What next": row.hint or reply.get("verdict_hint") if _display_state(row) != "passed" else None,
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
    """A uid means nothing once the run is over."""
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
