"""The table by which scripts/accuracy scores a reply."""

import pytest

from scripts.accuracy_corpus.judge import Outcome, judge_accepted, judge_refused

GOES_ON = (Outcome.RIGHT, Outcome.FALSE_PROCEED, Outcome.FALSE_PROCEED)
DOUBTS = (Outcome.FALSE_ALARM, Outcome.UNABLE, Outcome.RIGHT)
FAILS = (Outcome.FALSE_ALARM, Outcome.UNABLE, Outcome.UNABLE)
NAVIGATED = {"ok": True, "verdict": "navigated", "next": "inspect"}


@pytest.mark.parametrize(
    ("reply", "outcomes"),
    [
        ({"ok": True, "verdict": "changed", "next": "proceed"}, GOES_ON),
        ({"ok": True, "verdict": "changed", "verdict_reason": "opened_page", "next": "inspect"}, GOES_ON),
        (NAVIGATED, GOES_ON),
        ({**NAVIGATED, "messages": [{"tone": "success"}, {"tone": "unknown"}]}, GOES_ON),
        ({**NAVIGATED, "messages": [{"tone": "error"}]}, DOUBTS),
        ({**NAVIGATED, "messages": [{"tone": "info"}, {"tone": "warning"}]}, DOUBTS),
        ({"ok": True, "verdict": "changed", "next": "confirm"}, DOUBTS),
        ({"ok": True, "verdict": "unknown", "next": "inspect"}, DOUBTS),
        ({"ok": False, "code": "not_found"}, FAILS),
    ],
)
def test_a_reply_is_scored_when_done_when_not_done_and_when_refused(reply, outcomes):
    assert (
        judge_accepted(reply, done=True),
        judge_accepted(reply, done=False),
        judge_refused(reply),
    ) == outcomes
