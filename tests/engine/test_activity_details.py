"""Typed text that a page echoes in a later reply is kept out of the activity log."""

import pytest

from chrome_agent.engine.hooks.activity_details import DetailFilter
from chrome_agent.secrets.redaction import Secrets


@pytest.mark.parametrize(
    ("typed", "echoed", "kept"),
    [
        ("Ada Lovelace", "No user ADA LOVELACE here", "No user <withheld> here"),
        ("istanbul", "No city \u0130STANBUL here", "No city <withheld> here"),
        ("k\u0131rm\u0131z\u0131", "No colour KIRMIZI here", "No colour <withheld> here"),
        ("one line\nanother", "Bad: another", "Bad: <withheld>"),
        ("held", "held is <withheld>", "<withheld> is <withheld>"),
        ("a.b(c", "Nothing like aXb(c", "Nothing like aXb(c"),
        ("no", "There is no such user", "There is no such user"),
    ],
)
def test_an_echo_is_withheld_in_any_case(typed, echoed, kept):
    details = DetailFilter()
    details.remember("fill", {"cmd": "fill", "value": typed})
    _, _, reply = details.details({"cmd": "click"}, {"ok": False, "code": "io", "error": echoed}, Secrets())
    assert reply["error"] == kept
