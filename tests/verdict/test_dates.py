import pytest

from chrome_agent.errors import Failure
from chrome_agent.verdict.dates import split_date
from chrome_agent.verdict.formatting import is_rich_text


@pytest.mark.parametrize(
    ("text", "units", "typed"),
    [
        ("1990-03-09", "month day year", "03 09 1990"),
        ("9.3.1990", "day month year", "09 03 1990"),
        ("00:05", "hour minute period", "12 05 AM"),
        ("1:45 pm", "hour minute", "13 45"),
        ("2030-02-28T13:45", "year month day hour minute second period", "2030 02 28 01 45 00 PM"),
    ],
)
def test_what_each_segment_gets(text, units, typed):
    assert list(split_date(text, units.split()).values()) == typed.split()


@pytest.mark.parametrize("text", ["tomorrow", "1990-03", "1990-03-09T10:00", "1 2 PM", ""])
def test_text_that_does_not_fit_the_segments(text):
    with pytest.raises(Failure, match="segments"):
        split_date(text, ["month", "day", "year"])


@pytest.mark.parametrize(
    ("typed", "actual", "same"),
    [("- item", "item", True), ("## Title\n1. one", "Title\none", True), ("a **bold** move", "a bold move", True),
     ("it's", "it’s", True), ("-5", "5", False), ("a_b_c", "abc", False), ("- item", "ite", False)],
)  # fmt: skip
def test_markdown_that_an_editor_took(typed, actual, same):
    assert is_rich_text(typed, actual) == same
