"""Why a command failed or is in doubt, in a sentence or two, for the report and the dashboard."""

import re
from urllib.parse import urlsplit

from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json
from chrome_agent.verdict.rules import RULES
from chrome_agent.verdict.strict import find_doubt

_MAX_QUOTED_CHARS = 160
_MAX_FINDINGS = 3
_MAX_COMPARED_LINES = 3000
_MAX_COMPARED_CHARS = 300


def is_doubtful(reply: Json) -> bool:
    """Whether the command's own outcome is in doubt. Its `late` entries are about other commands."""
    return _own_doubt(reply) is not None


def explain(reply: Json) -> str:
    """The most specific cause that the reply holds. Empty for a clear success."""
    if reply.get("ok", True) and not is_doubtful(reply):
        return ""
    if reply.get("code") == "intercepted" or reply.get("ok", True):
        landing = _own_doubt({"landed": reply.get("landed")})
        return " ".join(filter(None, [landing, *findings(reply)])) or _meaning(reply)
    return " ".join([str(reply.get("error", "")), *findings(reply)])


def findings(reply: Json) -> list[str]:
    """What was seen on the page that speaks against the command, the most telling first."""
    found = []
    if cover := reply.get("intercepted_by"):
        text = f" {_quoted(cover['text'])}" if cover.get("text") else ""
        found.append(f"The target is covered by {describe_cover(cover)}{text}.")
    found += map(_describe_value, unkept_values(reply))
    found += [
        f"{each['name'] or 'A field'} is invalid: {each['message']}" for each in reply.get("invalid", ())
    ]
    if "verdict" in reply:
        found += [describe_request_outcome(each) for each in reply.get("requests", ()) if has_failed(each)]
        said = [each["text"] for each in reply.get("messages", ()) if each["tone"] not in ("success", "info")]
        found += [f"The page said {_quoted(text)}." for text in said or reply.get("alerts", ())]
        found += [
            f"The page threw {_quoted(text.partition(chr(10))[0])}." for text in reply.get("errors", ())
        ]
    if question := reply.get("question"):
        found.append(f"The page asks {_quoted(question['text'])}.")
    found += [f"{each['name'] or 'A field'} was emptied." for each in reply.get("values_lost", ())]
    # A quotation that ends a sentence needs no second full stop.
    return [re.sub(r'([.!?]")\.$', r"\1", each) for each in found[:_MAX_FINDINGS]]


def nearest_line(expected: str, text: str) -> str | None:
    """The line of `text` that is most like `expected`, if any is much like it."""
    from difflib import get_close_matches

    lines = {" ".join(each.split())[:_MAX_COMPARED_CHARS] for each in text.splitlines()[:_MAX_COMPARED_LINES]}
    return next(iter(get_close_matches(expected[:_MAX_COMPARED_CHARS], lines, 1, 0.5)), None) or None


def unkept_values(reply: Json) -> list[Json]:
    checks = [reply["value"]] if isinstance(reply.get("value"), dict) else reply.get("values", ())
    return [each for each in checks if not (each.get("verbatim", True) or each.get("formatted"))]


def value_pair(check: Json) -> tuple[object, object]:
    """What was requested and what the control holds. Of a secret, only the lengths are known."""
    if check.get("redacted"):
        return _characters(check.get("requested_length", 0)), _characters(check.get("actual_length", 0))
    return check.get("requested", ""), check.get("actual", "")


def has_failed(request: Json) -> bool:
    return (request.get("status") or 0) >= 400 or request.get("outcome") == "failed" or "error" in request


def describe_cover(cover: Json) -> str:
    return f"<{cover['tag']}{'#' + cover['id'] if cover.get('id') else ''}>"


def describe_request_outcome(request: Json) -> str:
    answer = f"answered {request['status']}" if request.get("status") else "got no answer"
    reason = f" with {_quoted(request['error'])}" if request.get("error") else ""
    return f"{request['method']} {urlsplit(request['url']).path or request['url']} {answer}{reason}."


def _describe_value(check: Json) -> str:
    requested, actual = (
        _quoted(each) if isinstance(each, str) and not check.get("redacted") else each
        for each in value_pair(check)
    )
    return f"{check.get('name') or 'The field'} was given {requested}, and holds {actual}."


def _characters(count: int) -> str:
    return f"{count} character{'s' * (count != 1)}"


def _own_doubt(reply: Json) -> str | None:
    doubt = find_doubt({key: value for key, value in reply.items() if key != "late"})
    return doubt and doubt.problem


def _meaning(reply: Json) -> str:
    outcome = (reply.get("verdict"), reply.get("verdict_reason"))
    meanings = (rule.meaning for rule in RULES if (rule.verdict, rule.reason) == outcome)
    return next(meanings, str(reply.get("verdict_hint") or reply.get("error") or ""))


def _quoted(text: str) -> str:
    return quote(truncate(text, _MAX_QUOTED_CHARS))
