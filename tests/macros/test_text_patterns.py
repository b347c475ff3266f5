"""What is left open in a text, and what then matches it."""

import pytest

from chrome_agent.macros import placeholders
from chrome_agent.macros.text_patterns import is_specific, matches, pattern_for


@pytest.mark.parametrize(
    ("recorded", "pattern", "same", "other"),
    [
        ("Saved", "Saved", " saved ", "Not saved"),
        ("Saved.", "Saved.", "Saved .", "Saved. The email could not be sent."),
        (
            "Booked at 2031-03-09T10:00:00.000Z",
            "Booked at {{:date}}",
            "Booked at 2032-11-30T23:59:01.250Z",
            "Booked at no time",
        ),
        (
            "Due Friday, Dec. 29, 2026, 2:45 a.m.",
            "Due {{:date}}",
            "Due Monday, May 3, 2027, noon",
            "Due never",
        ),
        (
            "Fällig am 29. Dezember 2026",
            "Fällig am {{:date}}",
            "Fällig am 1. März 2027",
            "Storniert am 1. März 2027",
        ),
        ("Edited just now", "Edited {{:date}}", "Edited 2 minutes ago", "Edited by Ada"),
        ("Good morning", "Good {{:date}}", "Good evening", "Good bye"),
        (
            "Order A-1042 confirmed",
            "Order {{:id}} confirmed",
            "Order QXKTRB confirmed",
            "Order A-7 not confirmed",
        ),
        ("Key 9f8c2b1e-77aa-4c1d-9e0b-5a6d7e8f9a0b made", "Key {{:id}} made", "Key 1-a made", "Key not made"),
        (
            "1 entry was moved",
            "{{:number}} entry was moved",
            "1,200 entries were moved",
            "No entry was moved",
        ),
        ("Total $12.50 paid", "Total ${{:number}} paid", "Total $1,003.00 paid", "Total $3.00 due"),
        ("Sent 900 B", "Sent {{:number}}", "Sent 1.2 kB", "Sent nothing"),
        (
            "Delete the selected tickets?",
            "Delete the selected tickets?",
            "Delete the selected ticket?",
            "Keep the selected ticket?",
        ),
        ("3件を保存しました", "{{:number}}件を保存しました", "12件を保存しました", "12件を保存できません"),
        ("Your key is <redacted>", "Your key is {{:any}}", "Your key is open sesame", "No key"),
        ("Use {{:any}} (or .*)", "Use {{ :any}} (or .*)", "Use {{:any}} (or .*)", "Use this (or that)"),
    ],
)
def test_a_pattern_holds_on_other_data_and_not_on_another_outcome(recorded, pattern, same, other):
    assert pattern_for(recorded, {}) == pattern
    assert (matches(pattern, [recorded]), matches(pattern, [same]), matches(pattern, [other])) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("text", "value", "pattern"),
    [
        ("Page 'NEW PIER 2' added", "New pier 2", "Page '{{x}}' added"),
        ("Saved as new-pier", "New pier", "Saved as {{:any}}"),
        ("Welcome, Ada", "ada@example.org", "Welcome, {{:any}}"),
        ("Added 3 to the basket", "3", "Added {{:number}} to the basket"),
        ("Team saved", "tea", "Team saved"),
    ],
)
def test_a_parameter_is_put_in(text, value, pattern):
    assert pattern_for(text, {"x": value}) == pattern


def test_a_value_stays_data():
    (pattern,) = placeholders.substitute({"shows": ["Added {{x}}"]}, {"x": "{{:any}}"})["shows"]
    assert matches(pattern, ["Added {{:any}}"]) and not matches(pattern, ["Added tea"])


def test_a_success_may_not_count_nothing():
    pattern = pattern_for("Deleted 2 rows", {}, is_success=True)
    assert [matches(pattern, [f"Deleted {each}"]) for each in ("1 row", "10 rows", "0 rows")] == [
        True,
        True,
        False,
    ]


def test_a_long_text_is_cut_and_one_without_words_is_no_guard():
    text = "It went well " * 30
    assert len(pattern_for(text, {})) < 200 and matches(pattern_for(text, {}), [text])
    assert not is_specific(pattern_for("12:30 (4)", {}))
