"""What a success lets a step expect, and whether a reply meets it."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple, get_args
from urllib.parse import unquote, urlsplit

from chrome_agent.macros.format import ExistsGuard, Guards, PageProblem, Step
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json

# Verdicts that saw nothing, which another day need not repeat.
_INCONCLUSIVE = ("unknown", "not_checked", "no_effect", "unchanged")
_FAILURES = ("request_failed", "page_threw", "page_alerted")


class GuardFailure(NamedTuple):
    guard: str
    expected: Any
    observed: Any


def infer_guards(reply: Json, url_before: str, variable: Collection[str], *, picked: bool) -> Guards:
    """The guards that `reply` supports. For the other arguments, see `path_pattern`."""
    guards = Guards(verbatim=_all_verbatim(reply) or None, downloaded=reply.get("downloaded") or None)
    reason = reply.get("verdict_reason")
    if reply.get("delivery") == "target_hit":
        guards.delivery = "target_hit"
    telling = reply.get("verdict") not in (None, *_INCONCLUSIVE) or reason == "dialog_open"
    if telling and reason != "still_working":
        guards.verdict, guards.next = reply["verdict"], reply.get("next")
    elif reason == "already_satisfied":
        guards.next = "proceed"
    if url := url_after(reply):
        guards.url_matches = path_pattern(url, url_before, variable, picked=picked)
    return guards


def url_after(reply: Json) -> str:
    """Where the page is now, if the reply says that it moved."""
    moved = "verdict" in reply or "landed" in reply
    return reply["url"] if moved and isinstance(reply.get("url"), str) else ""


def was_not_sent(reply: Json) -> bool:
    """Nothing was sent, and not because the page was already as wanted."""
    return reply.get("dispatched") is False and reply.get("next") != "proceed"


def page_problems(reply: Json) -> list[PageProblem]:
    seen = (reply.get("verdict_reason"), (reply.get("landed") or {}).get("serving"))
    return [each for each in get_args(PageProblem) if each in seen]


def path_pattern(url: str, before: str, variable: Collection[str], *, picked: bool) -> str | None:
    """A pattern for the URL's path, open where a segment is likely to differ on another run.

    That is an identifier, one that spells a `variable` text, and with `picked` (a parameter chose where
    to go) the last. A small number stays if the URL `before` had the same shape, as in /step/2.
    """
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return None
    segments = parts.path.rstrip("/").split("/")[1:]
    counting = re.sub(r"\d+", "", parts.path) == re.sub(r"\d+", "", urlsplit(before).path)
    spellings = [_padded_words(text) for text in variable if _padded_words(text).strip()]

    def pattern(at: int, segment: str) -> str:
        identifier = re.search(r"\d{3}", segment) or re.fullmatch(r"(?=.*\d)[\w-]{16,}|[\da-f]{8,}", segment)
        if (
            identifier
            or (segment.isdigit() and not counting)
            or REDACTED in segment
            or any(spelling in _padded_words(unquote(segment)) for spelling in spellings)
            or (picked and at == len(segments) - 1 > 0)
        ):
            return "[^/?#]+"
        return re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", segment)

    path = "".join(f"/{pattern(at, segment)}" for at, segment in enumerate(segments))
    return f"^[^/]*//[^/]*{path}/?([?#]|$)"


def check_reply(step: Step, reply: Json) -> GuardFailure | None:
    """The first guard that the reply alone shows not to hold."""
    expect, reason = step.expect, reply.get("verdict_reason")
    seen = {key: reply.get(key) for key in ("delivery", "verdict", "next", "downloaded")}
    seen["verbatim"] = _all_verbatim(reply)
    if reason == "already_satisfied":
        # The state that the step is there to reach was read from the control.
        seen |= {"delivery": expect.delivery, "verbatim": True}
        seen["verdict"] = "changed" if expect.verdict == "changed" else seen["verdict"]
    for guard in expect.names():
        if guard in seen and seen[guard] != getattr(expect, guard):
            return GuardFailure(guard, getattr(expect, guard), seen[guard])
    return check_page_problems(step, reply)


def check_page_problems(step: Step, reply: Json) -> GuardFailure | None:
    """A 500 can be as `navigated` as the real page, and a failed request as `confirm` as a cleared form."""
    for trouble in page_problems(reply) if step.guarded else ():
        if trouble in step.tolerate or (trouble == "page_alerted" and not step.expect.next):
            continue
        if trouble in _FAILURES:
            return GuardFailure("verdict_reason", f"not {trouble}", trouble)
        return GuardFailure("serving", "page", trouble)
    return None


def check_late_report(step: Step, late: Json) -> GuardFailure | None:
    """For an outcome that arrived after the step had passed."""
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
        wanted = {"selector": exists.selector, "min": exists.min}
        found.append(("exists", wanted, {"what": "exists", **wanted}))
    return [(guard, expected, {"cmd": "assert", **request}) for guard, expected, request in found]


def _all_verbatim(reply: Json) -> bool | None:
    readings = [reply["value"]] if isinstance(reply.get("value"), dict) else reply.get("values")
    return all(each.get("verbatim") for each in readings) if readings else None


def _padded_words(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return f" {words} "
