"""The part of the HTML report that explains one step: what was expected, what the page said, and its pictures."""

import re
from typing import Any

import msgspec

from chrome_agent.macros import cause
from chrome_agent.macros.markup import Html, tag
from chrome_agent.macros.run_result import StepResult, as_json
from chrome_agent.macros.run_trace import PageEvidence, Picture

_DELTA_LINES = {"+": "added", "-": "removed", "~": "altered"}
_OUTLINE_LABELS = {"target": "target", "cover": "covers it", "message": "message"}
_REPLY_LIMIT = 20_000


def render_explanation(step: StepResult) -> Html:
    """Facts beside pictures, with the bulky parts folded below them."""
    evidence, reply = step.evidence or PageEvidence(), step.reply
    before = "Before the last action" if evidence.before_is_earlier else "Before"
    pictures = [render_picture(evidence.before, before), render_picture(evidence.after, "After")]
    reply_json = msgspec.json.format(msgspec.json.encode(reply)).decode()
    facts = tag(
        "div",
        *_comparisons(step, evidence),
        _facts(step, evidence),
        _delta(reply.get("delta")),
        _folded("All the page's text", evidence.text),
        _folded("The whole request", msgspec.json.format(as_json(step.request))) if reply else None,
        _folded("The whole reply", _clipped(reply_json)) if reply and not step.children else None,
        class_="facts",
    )
    return tag(
        "div",
        facts,
        tag("div", *pictures, class_="pictures") if any(pictures) else None,
        class_="explanation",
    )


def render_picture(picture: Picture | None, caption: str) -> Html | None:
    """A click enlarges it, and another puts it back. The checkbox does that without a script."""
    if not picture:
        return None
    outlines = [
        tag(
            "span",
            class_=f"outline {each.kind}",
            style=f"left:{each.left:.2%};top:{each.top:.2%};width:{each.width:.2%};height:{each.height:.2%}",
        )
        for each in sorted(picture.outlines)
    ]
    legend = [
        tag("span", _OUTLINE_LABELS[kind], class_=f"key {kind}")
        for kind in dict.fromkeys(each.kind for each in sorted(picture.outlines, reverse=True))
    ]
    image = tag("img", src=f"data:image/jpeg;base64,{picture.data}", alt=caption)
    toggle = tag("input", type="checkbox", aria_label=f"Enlarge: {caption}")
    return tag(
        "figure",
        tag("figcaption", caption, *legend),
        tag("label", toggle, tag("span", image, *outlines, class_="frame")),
    )


def delta_lines(delta: str | None) -> list[str]:
    """The delta's lines without their uids, which mean nothing once the run is over."""
    return [re.sub(r"^([-+~ ]*)uid=\w+ ", r"\1", line) for line in (delta or "").splitlines()]


def _comparisons(step: StepResult, evidence: PageEvidence) -> list[Html]:
    reply = step.reply
    pairs = [
        _pair(
            f"Requested in {check['name']}" if check.get("name") else "Requested",
            "Actual",
            *cause.value_pair(check),
        )
        for check in cause.unkept_values(reply)
    ]
    if step.comparison:
        (expected, actual), assertion = step.comparison, reply.get("assertion")
        subject = (
            f"{assertion['kind']} {assertion['comparator']}" if assertion else step.kind.replace("_", " ")
        )
        nearest = (assertion or {}).get("nearest") or _nearest_line(expected, actual, evidence.text)
        pairs.append(
            _pair(
                f"Expected: {subject}",
                "Nearest on the page" if nearest else "Actual",
                expected,
                nearest or actual,
            )
        )
    elif step.has_failed and not reply.get("expected", {}).get("held", True):
        actual = step.problem.partition(": ")[2].rstrip(".")
        pairs.append(_pair("Expected", "Actual", step.request.get("expect"), actual))
    return pairs


def _nearest_line(expected: Any, actual: Any, page_text: str) -> str | None:
    """When the actual value is the start of a long page, the line of it that is most like the expected text."""
    if not (isinstance(expected, str) and isinstance(actual, str) and len(actual) > 2 * len(expected) + 40):
        return None
    is_the_page = " ".join(page_text.split()).startswith(actual[:40])
    return cause.nearest_line(expected, page_text) if is_the_page else None


def _pair(expected_label: str, actual_label: str, expected: object, actual: object) -> Html:
    sides = (("expected", expected_label, expected), ("actual", actual_label, actual))
    return tag(
        "div",
        *(
            tag("div", tag("small", label), tag("p", _display_text(value)), class_=side)
            for side, label, value in sides
        ),
        class_="pair",
    )


def _facts(step: StepResult, evidence: PageEvidence) -> Html:
    reply, cover = step.reply, step.reply.get("intercepted_by")
    acted = "verdict" in reply
    requests = reply.get("requests", ()) if acted else ()
    failed = [
        tag("p", each.line, tag("samp", each.answer) if each.answer else None) for each in evidence.requests
    ]
    said = [f"{each['tone']}: {each['text']}" for each in reply.get("messages", ()) if acted]
    result_key = next((key for key in ("result", "items", "text", "path") if key in reply), None)
    is_problem = step.has_failed or step.needs_review
    facts: dict[str, Any] = {
        "Covered by": cover and f"{cause.describe_cover(cover)} {cover['text']}",
        "Dismiss with": ", ".join(map(_control, (cover or {}).get("dismiss_with", ()))),
        "The page said": "\n".join(said or reply.get("alerts", ())),
        "Invalid": "\n".join(f"{each['name']}: {each['message']}" for each in reply.get("invalid", ())),
        "Question": reply.get("question", {}).get("text", ""),
        "Dialogs": "\n".join(f"{each['message']} ({each['answer']})" for each in reply.get("dialogs", ())),
        "Failed request": tag("div", *failed)
        if failed
        else _request_lines(filter(cause.has_failed, requests)),
        "Console": _code(evidence.console or list(map(_display_text, reply.get("errors", ())))),
        "Nearest": ", ".join(map(_control, reply.get("candidates", ()))),
        "Stopped by": step.problem if step.guards is not None and step.problem not in step.cause else None,
        "What next": step.hint or reply.get("verdict_hint") if is_problem else None,
        "Note": step.note,
        "Verdict": step.verdict,
        "Requests": _request_lines(each for each in requests if not cause.has_failed(each)),
        "URL": evidence.url or reply.get("url"),
        "Result": _clipped(_display_text(reply[result_key]), 2000) if result_key else None,
        "Guards": ", ".join(step.guards or ()),
    }
    return tag(
        "dl", *(each for key, value in facts.items() if value for each in (tag("dt", key), tag("dd", value)))
    )


def _control(control: dict[str, Any]) -> str:
    return f"{control.get('role', '')} {as_json(control.get('name', ''))}"


def _code(texts: list[str]) -> Html | None:
    return tag("samp", "\n".join(texts)) if texts else None


def _request_lines(requests: Any) -> str:
    return "\n".join(
        f"{each['method']} {each['url']} → {each.get('status') or each.get('outcome') or 'no answer'}"
        + f" {each.get('error', '')}".rstrip()
        for each in requests
    )


def _delta(delta: str | None) -> Html | None:
    lines = [
        tag("span", f"{line}\n", class_=_DELTA_LINES.get(line[:1], "same")) for line in delta_lines(delta)
    ]
    return tag("pre", *lines, class_="delta") if lines else None


def _folded(title: str, text: str) -> Html | None:
    return tag("details", tag("summary", title), tag("pre", text), class_="raw") if text else None


def _display_text(value: object) -> str:
    return value if isinstance(value, str) and value else as_json(value)


def _clipped(text: str, limit: int = _REPLY_LIMIT) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n… {len(text) - limit:,} more characters"
