"""Guards on what a step shows: choosing them from a recorded step, and checking a later run against them."""

from collections.abc import Callable, Iterable, Mapping

from chrome_agent.macros import observation, placeholders, text_patterns
from chrome_agent.macros.format import Step
from chrome_agent.macros.guards import GuardFailure
from chrome_agent.macros.observation import Observation, Shown, dialog_title, label, sentences
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import SnapshotNode, normalize_name
from chrome_agent.types import Json
from chrome_agent.verdict.word_tone import text_tone

# What these commands bring up, such as suggestions and tooltips, is no outcome.
_WITHOUT_OUTCOME = ("fill", "fill_form", "type", "hover", "scroll")
# These controls lead to content, whose text is data.
_BROWSING_ROLES = ("tab", "treeitem", "row", "DisclosureTriangle")
_MAX_GUARDS = 2
_MAX_OBSERVED = 5


def add_content_guards(
    step: Step, reply: Json, shown: Shown, params: Mapping[str, str], scrub: Callable[[str], str]
) -> None:
    """`params` has the value of each parameter that this step or an earlier one used, and no secret."""
    messages = reply.get("messages", ())

    def pattern(text: str) -> str:
        tone = next((each["tone"] for each in messages if each["text"] == text), None) or text_tone(text)
        return text_patterns.pattern_for(scrub(text), params, is_success=tone == "success")

    def patterns(texts: Iterable[str], *, with_param: bool = False) -> list[str]:
        found = dict.fromkeys(pattern(text) for text in texts if not _is_progress(text))
        return [
            each
            for each in found
            if text_patterns.is_specific(each) and (not with_param or placeholders.PLACEHOLDER.search(each))
        ]

    errors = [pattern(each["text"]) for each in messages if each["tone"] == "error"]
    if errors or "page_alerted" in step.tolerate:
        step.known_errors = list(dict.fromkeys(errors))
    if step.do["cmd"] in _WITHOUT_OUTCOME or reply.get("verdict_reason") == "still_working":
        return
    # Where a parameter chose the target or the option, other values may bring up quite other content.
    varies = bool(placeholders.used_names(step.do | {"expect": None, "fields": None}))
    is_browsing = reply.get("role") in _BROWSING_ROLES or (reply.get("role") == "link" and "url" in reply)
    toned = patterns(each["text"] for each in messages if each["tone"] not in ("info", "unknown"))
    said = toned or patterns((each["text"] for each in messages), with_param=is_browsing)
    if not (toned or is_browsing):
        texts = [text for text in shown.texts if not any(_overlap(text, each["text"]) for each in messages)]
        # Text that names the parameter or says how it went is the answer, and the rest is only its setting.
        answers = patterns(texts, with_param=True) or patterns(filter(text_tone, texts), with_param=varies)
        is_new_page = reply.get("verdict") == "navigated"
        said += answers or [
            each
            for each in patterns(texts, with_param=varies)
            # On a new page, text that starts with a number is usually a total or a pager.
            if not (text_patterns.is_counter(each) or (is_new_page and each.startswith("{{:number}}")))
        ]
        said += sorted(patterns(shown.row, with_param=True), key=len)[:1]
    step.expect.shows = list(dict.fromkeys(said))[:_MAX_GUARDS] or None
    # A selector may find another story next time, whose title is then the heading.
    repeats_target = "selector" in step.do and _overlap("".join(shown.headings[:1]), reply.get("name") or "")
    # If a lesser heading is the item's title, the first one names the view.
    names_view = any(map(placeholders.PLACEHOLDER.fullmatch, patterns(shown.headings[1:])))
    may_be_data = (varies or (is_browsing and repeats_target)) and not names_view
    step.expect.heading = next(iter(patterns(shown.headings[:1], with_param=may_be_data)), None)
    if shown.closed is not None:
        step.expect.dialog_closed = pattern(shown.closed) or text_patterns.ANY


def check_errors(step: Step, reply: Json) -> GuardFailure | None:
    """Catch an error message that the recording did not have, even where the step tolerates an alert."""
    if step.known_errors is None and "page_alerted" in step.tolerate:
        return None
    known = step.known_errors or []
    for message in reply.get("messages", ()):
        if message["tone"] == "error" and not any(
            text_patterns.matches(each, [message["text"]]) for each in known
        ):
            return GuardFailure("known_errors", known, message["text"])
    return None


def check_content(
    step: Step, reply: Json, seen: Observation, now: SnapshotNode | None, scrub: Callable[[str], str]
) -> GuardFailure | None:
    """The first content guard that does not hold. `now` is a later reading of the page, if one was made."""
    expect, effect = step.expect, seen.effect
    if not expect.reads_content or reply.get("verdict_reason") == "already_satisfied":
        return None
    before, after = (effect.before, now or effect.after) if effect else (seen.tree, now)
    arrived = [each for each in effect.changes if each.kind in ("added", "changed")] if effect else []
    later = observation.new_lines(before, now) if now else []
    # On the same document, text that was there before the step proves nothing about it.
    whole = observation.new_lines(None, after) if after and reply.get("verdict") == "navigated" else []
    messages = [each["text"] for each in reply.get("messages", ())]

    def failure(guard: str, expected: str, instead: Iterable[str]) -> GuardFailure:
        texts = list(dict.fromkeys(filter(None, instead)))[:_MAX_OBSERVED]
        return GuardFailure(guard, expected, [truncate(scrub(text), 200) for text in texts])

    sources = [*([text] for text in messages), *map(sentences, (arrived, later, whole))]
    for pattern in expect.shows or ():
        if not any(text_patterns.matches(pattern, lines) for lines in sources):
            summary = observation.summarize(effect, scrub) if effect else Shown()
            return failure("shows", pattern, [*messages, *summary.texts] or sentences(later or arrived))
    # A heading names the view, so it counts even if it was there already, as on a page that loaded faster this time.
    headings = [label(node) for node in after.walk() if node.role == "heading"] if after else []
    if expect.heading and not any(text_patterns.matches(expect.heading, [each]) for each in headings):
        return failure("heading", expect.heading, headings)
    if expect.dialog_closed and (still_open := _unclosed_dialogs(expect.dialog_closed, before, after)):
        return failure("dialog_closed", expect.dialog_closed, map(dialog_title, still_open))
    return None


def _unclosed_dialogs(
    pattern: str, before: SnapshotNode | None, after: SnapshotNode | None
) -> list[SnapshotNode]:
    """Empty if the dialog went. If none had that title, any of those that were open may be the one."""
    was_open, now_open = observation.dialogs(before), observation.dialogs(after or before)
    meant = [each for each in was_open if text_patterns.matches(pattern, [dialog_title(each)])] or was_open
    remaining = [
        each
        for each in meant
        if any(other.uid == each.uid or dialog_title(other) == dialog_title(each) for other in now_open)
    ]
    return remaining if len(remaining) == len(meant) else []


def _is_progress(text: str) -> bool:
    """A faster run may never show "Saving…"."""
    return len(text) < 60 and text.rstrip().endswith(("…", "..."))


def _overlap(one: str, other: str) -> bool:
    one, other = normalize_name(one), normalize_name(other)
    return bool(one and other) and (one in other or other in one)
