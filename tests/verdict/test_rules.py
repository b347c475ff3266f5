import random

import msgspec
import pytest

from chrome_agent.verdict.evidence import (
    DialogInfo,
    DownloadInfo,
    Evidence,
    Interceptor,
    LostValue,
    OpenedPage,
    PendingWork,
    Question,
    RequestInfo,
)
from chrome_agent.verdict.rules import RULES, classify

SITE = "https://shop.example.com/cart"


def interceptor(modal):
    return Interceptor(
        uid="n1",
        tag="div",
        id="",
        class_="",
        z_index="1",
        text="",
        modal=modal,
        iframe=False,
        actionable=False,
    )


# The least evidence for each row, in the ladder's order.
ROWS = [
    ("unknown scroll_not_settled retry", {"delivery": "not_settled"}),
    ("unknown aim_point_off_target inspect", {"delivery": "off_target"}),
    ("intercepted modal_dialog dismiss", {"delivery": "intercepted", "interceptor": interceptor(True)}),
    ("intercepted hit_test_receiver dismiss", {"delivery": "intercepted", "interceptor": interceptor(False)}),
    ("unknown dialog_open dismiss", {"dialog_open": True}),
    ("unknown not_delivered inspect", {"event_missing": True}),
    ("not_checked reporting_disabled proceed", {"verdicts_on": False}),
    ("unchanged already_satisfied proceed", {"already_satisfied": True}),
    ("not_kept value_reverted stop", {"value": "reverted"}),
    ("not_kept value_rewritten stop", {"value": "rewritten"}),
    ("navigated page_alerted confirm", {"navigated": True, "alerted": True}),
    ("navigated document_replaced inspect", {"navigated": True, "value": "reverted"}),
    ("changed page_closed inspect", {"closed": True}),
    ("unknown read_failed inspect", {"unreadable": "read_failed"}),
    ("unknown identity_unreadable inspect", {"unreadable": "identity_unreadable"}),
    ("unknown no_baseline inspect", {"unreadable": "no_baseline"}),
    ("no_effect form_invalid stop", {"submit_stopped": True}),
    (
        "changed request_failed confirm",
        {"requests": [RequestInfo(method="GET", url=SITE, status=400)], "page_url": SITE},
    ),
    ("changed page_threw confirm", {"errors": ["TypeError"], "edits": 1}),
    ("changed page_alerted confirm", {"alerted": True}),
    (
        "changed page_asked confirm",
        {"question": Question(text="Replace it?", uid="n1", buttons=[]), "edits": 1},
    ),
    ("unknown tracker_failed inspect", {"tracker_failed": True, "edits": 1}),
    ("changed still_working confirm", {"overdue": True, "edits": 1}),
    ("unknown still_working inspect", {"pending": [PendingWork(kind="timer")]}),
    ("changed values_lost confirm", {"values_lost": [LostValue(uid="n1", role="textbox", name="", was="x")]}),
    ("changed opened_page inspect", {"opened": [OpenedPage(page="popup-1", url=SITE)]}),
    ("changed download_started proceed", {"download": DownloadInfo(url=SITE, suggested_filename="a")}),
    ("changed value_formatted proceed", {"value": "kept", "value_formatted": True, "edits": 1}),
    ("changed value_taken proceed", {"value_taken": True}),
    ("changed tree_delta proceed", {"edits": 1}),
    ("changed nodes_moved proceed", {"moves": 1}),
    ("changed value_kept proceed", {"value": "kept"}),
    ("changed keys_consumed proceed", {"keys_consumed": True}),
    ("changed transient_change proceed", {"transient": ["Saved"]}),
    ("changed url_changed proceed", {"url_changed": True}),
    ("changed scrolled proceed", {"scrolled": True}),
    ("changed pixels_changed proceed", {"pixels_changed": True}),
    ("changed copied proceed", {"copied": True}),
    ("changed expectation_held proceed", {"expectation_met": True}),
    ("changed request_sent confirm", {"requests": [RequestInfo(method="POST", url=SITE, status=200)]}),
    ("changed storage_written proceed", {"storage_written": True}),
    (
        "changed dialog_answered confirm",
        {"dialogs": [DialogInfo(type="confirm", message="", answer="accept")]},
    ),
    ("changed formatting_changed proceed", {"formatting_changed": True}),
    ("changed selection_changed proceed", {"selection_changed": True}),
    ("changed style_only confirm", {"restyled": True}),
    ("unknown unattributed_change inspect", {"unattributed": 1}),
    ("changed focus_only proceed", {"focus_moved": True}),
    ("no_effect delivered_no_change confirm", {"delivery": "target_hit", "observed_ms": 60}),
    ("unchanged identical_tree confirm", {"delivery": "target_hit", "observed_ms": 59}),
]


@pytest.mark.parametrize(("row", "facts"), ROWS)
def test_each_row(row, facts):
    assert " ".join(classify(Evidence(**facts))[:3]) == row


def test_the_order():
    assert [" ".join(row[:3]) for row in RULES] == [row for row, _ in ROWS]


@pytest.mark.parametrize(
    ("method", "url", "status", "outcome", "counts"),
    [
        ("GET", "https://api.example.com/", 404, None, True),
        ("GET", "https://api.example.com/", None, "failed", True),
        ("POST", "https://api.example.com/", None, "aborted", False),
        ("GET", "https://ads.test/", 500, None, False),
        ("POST", "https://pay.test/", 402, None, True),
        ("POST", "https://ads.test/", None, "failed", False),
    ],
)
def test_which_failed_requests_count(method, url, status, outcome, counts):
    request = RequestInfo(method=method, url=url, status=status, outcome=outcome)
    assert (
        classify(Evidence(edits=1, page_url=SITE, requests=[request])).reason == "request_failed"
    ) == counts


def test_bad_news_is_never_outweighed():
    dice = random.Random(1)
    good = [facts for row, facts in ROWS if row.startswith("changed") and row.endswith("proceed")]
    bad = [facts for row, facts in ROWS[:24] if not row.endswith("proceed") and "pending" not in facts]
    for _ in range(2000):
        evidence = Evidence()
        for facts in [*dice.sample(good, 3), dice.choice(bad)]:
            evidence = msgspec.structs.replace(evidence, **facts)
        # Work that has not ended is the one doubt here that an expectation may settle.
        if not (evidence.overdue and evidence.expectation_met):
            assert classify(evidence).next != "proceed", evidence
