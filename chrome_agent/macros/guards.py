"""Inferring a step's guards from a successful reply, and checking later replies against them."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple, get_args
from urllib.parse import unquote, urlsplit

from chrome_agent.macros.format import ExistsGuard, Guards, PageProblem, Step
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json

# Verdicts that observed no effect. Another run may differ, so they do not become guards.
_INCONCLUSIVE = ("unknown", "not_checked", "no_effect", "unchanged")
_FAILURES = ("request_failed", "page_threw", "page_alerted")


class GuardFailure(NamedTuple):
    guard: str
    expected: Any
    observed: Any


def infer_guards(
    reply: Json, url_before: str, param_texts: Collection[str], *, target_is_param: bool
) -> Guards:
    """The guards that `reply` supports. For the other arguments, see `path_pattern`."""
    guards = Guards(verbatim=_all_verbatim(reply) or None, downloaded=reply.get("downloaded") or None)
    reason = reply.get("verdict_reason")
    if reply.get("delivery") == "target_hit":
        guards.delivery = "target_hit"
    conclusive = reply.get("verdict") not in (None, *_INCONCLUSIVE) or reason == "dialog_open"
    if conclusive and reason != "still_working":
        guards.verdict, guards.next = reply["verdict"], reply.get("next")
    elif reason == "already_satisfied":
        guards.next = "proceed"
    if url := url_after(reply):
        guards.url_matches = path_pattern(url, url_before, param_texts, target_is_param=target_is_param)
    return guards


def url_after(reply: Json) -> str:
    """Where the page is now, if the reply says that it moved."""
    moved = "verdict" in reply or "landed" in reply
    return reply["url"] if moved and isinstance(reply.get("url"), str) else ""


def was_not_sent(reply: Json) -> bool:
    """Nothing was sent, and not because the page was already in the requested state."""
    return reply.get("dispatched") is False and reply.get("next") != "proceed"


def page_problems(reply: Json) -> list[PageProblem]:
    seen = (reply.get("verdict_reason"), (reply.get("landed") or {}).get("serving"))
    return [each for each in get_args(PageProblem) if each in seen]


def path_pattern(url: str, before: str, param_texts: Collection[str], *, target_is_param: bool) -> str | None:
    """A pattern for the URL's path, with a wildcard where a segment is likely to differ on another run.

    Those segments are identifiers, any that contains one of `param_texts`, and with `target_is_param` (a
    parameter chose where to go) the last. A small number stays if the URL `before` had the same shape, as in /step/2.
    """
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return None
    segments = parts.path.rstrip("/").split("/")[1:]
    same_shape = re.sub(r"\d+", "", parts.path) == re.sub(r"\d+", "", urlsplit(before).path)
    param_words = [_padded_words(text) for text in param_texts if _padded_words(text).strip()]

    def pattern(index: int, segment: str) -> str:
        identifier = re.search(r"\d{3}", segment) or re.fullmatch(r"(?=.*\d)[\w-]{16,}|[\da-f]{8,}", segment)
        if (
            identifier
            or (segment.isdigit() and not same_shape)
            or REDACTED in segment
            or any(words in _padded_words(unquote(segment)) for words in param_words)
            or (target_is_param and index == len(segments) - 1 > 0)
        ):
            return "[^/?#]+"
        return re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", segment)

    path = "".join(f"/{pattern(index, segment)}" for index, segment in enumerate(segments))
    return f"^[^/]*//[^/]*{path}/?([?#]|$)"


def check_reply(step: Step, reply: Json) -> GuardFailure | None:
    """The first guard that the reply alone shows not to hold."""
    expect, reason = step.expect, reply.get("verdict_reason")
    observed = {key: reply.get(key) for key in ("delivery", "verdict", "next", "downloaded")}
    observed["verbatim"] = _all_verbatim(reply)
    if reason == "already_satisfied":
        # The control was already in the requested state, which satisfies the guards about changing it.
        observed |= {"delivery": expect.delivery, "verbatim": True}
        observed["verdict"] = "changed" if expect.verdict == "changed" else observed["verdict"]
    for guard in expect.names():
        if guard in observed and observed[guard] != getattr(expect, guard):
            return GuardFailure(guard, getattr(expect, guard), observed[guard])
    return check_page_problems(step, reply)


def as_first_recorded(step: Step, reply: Json, *, is_last: bool) -> Json:
    """The reply as the verdicts of format 1 would have worded it, where today's differ only by correcting them."""
    expect, reason = step.expect, reply.get("verdict_reason")
    tones = {message["tone"] for message in reply.get("messages", ())}
    if reason == "value_formatted" and expect.verdict == "not_kept":
        return reply | {"verdict": "not_kept", "next": "stop"}
    if expect.next == "confirm" and reply.get("next") == "proceed":
        # An alert may have been a success or a widget's narration, and any other doubt may be settled now.
        is_alert_excused = bool(tones) or "value" in reply or "values" in reply or step.do["cmd"] == "drag"
        if not step.tolerate or (step.tolerate == ["page_alerted"] and is_alert_excused):
            return reply | {"next": "confirm"}
    # A question is answered by the next step. A warning that is no alert went unnoticed.
    was_unnoticed = reason == "page_alerted" and "error" not in tones and "alerts" not in reply
    if expect.next == "proceed" and ((reason == "page_asked" and not is_last) or was_unnoticed):
        return reply | {"next": "proceed", "verdict_reason": "tree_delta"}
    return reply


def check_page_problems(step: Step, reply: Json) -> GuardFailure | None:
    """Catch what guards miss: a 500 page is also `navigated`, and a failed request also gives `confirm`."""
    for problem in page_problems(reply) if step.guarded else ():
        if problem in step.tolerate or (problem == "page_alerted" and not step.expect.next):
            continue
        if problem in _FAILURES:
            return GuardFailure("verdict_reason", f"not {problem}", problem)
        return GuardFailure("serving", "page", problem)
    return None


def check_late_report(step: Step, late: Json) -> GuardFailure | None:
    """Check an outcome that arrived after the step had passed."""
    if late["verdict"] == "not_kept" and step.guarded and step.expect.verdict != "not_kept":
        return (
            GuardFailure("verdict", step.expect.verdict, "not_kept")
            if step.expect.verdict
            else GuardFailure("verbatim", True, False)
        )
    if page_problems(late) and step.expect.next == "proceed":
        return GuardFailure("next", "proceed", late["next"])
    return check_page_problems(step, late)


def page_assertions(expect: Guards) -> list[tuple[str, Any, Json]]:
    """For each guard that needs the page: its name, what it expects and the `assert` that checks it."""
    found: list[tuple[str, Any, Json]] = []
    if expect.url_matches:
        request = {"what": "url", "matches": expect.url_matches, "frame": "main"}
        found.append(("url_matches", expect.url_matches, request))
    if expect.text_contains:
        found.append(
            ("text_contains", expect.text_contains, {"what": "text", "contains": expect.text_contains})
        )
    if expect.exists is not None:
        exists = ExistsGuard(selector=expect.exists) if isinstance(expect.exists, str) else expect.exists
        expected_value = {"selector": exists.selector, "min": exists.min}
        found.append(("exists", expected_value, {"what": "exists", **expected_value}))
    return [(guard, expected, {"cmd": "assert", **request}) for guard, expected, request in found]


def _all_verbatim(reply: Json) -> bool | None:
    readings = [reply["value"]] if isinstance(reply.get("value"), dict) else reply.get("values")
    return all(each.get("verbatim") or each.get("formatted") for each in readings) if readings else None


def _padded_words(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return f" {words} "
