import random

import pytest

from chrome_agent.verdict.formatting import is_formatted


@pytest.mark.parametrize(
    ("requested", "actual"),
    [
        ("5550100123", "(555) 010-0123"), ("5550100123", "555.010.0123"), ("5550100123", "+1 (555) 010-0123"),
        ("555-010-0123", "5550100123"), ("+4791234567", "+47 912 34 567"), ("4242424242424242", "4242 4242 4242 4242"),
        ("1234.5", "$1,234.50"), ("1234.5", "1.234,50 €"), ("1234.5", "1\u202f234,5 kr"), ("1234", "1,234"), ("-5", "-$5.00"),
        ("-5", "\u22125"), ("12.50", "12.5"), ("1234567", "12,34,567"), ("5", "5 %"), ("12", "USD 12.00"), ("12", "12 kg"),
        ("123456", "123 456"), ("1230", "12:30"), ("1230", "12/30"), ("3/9/2031", "03/09/2031"), ("09032031", "09.03.2031"),
        ("de89370400440532013000", "DE89 3704 0044 0532 0130 00"), (" Ada ", "Ada"), ("5", "05"), (".5", "0.50"),
    ],
)  # fmt: skip
def test_text_that_is_only_dressed_up(requested, actual):
    assert is_formatted(requested, actual)


@pytest.mark.parametrize(
    ("requested", "actual"),
    [
        ("-5", "5"), ("5", "-5"), ("5", "(5)"), ("12.5", "125"), ("12,5", "125"), ("1234", "12.34"), ("1234", "$12.34"),
        ("1234", "1.234"), ("1234.56", "1,234.6"), ("1234.5", "1,234"), ("5550100123", "(555) 010-012"), ("007", "7"),
        ("55501", "(555) 01_-____"), ("+4791234567", "4791234567"), ("1/12/2031", "11/2/2031"), ("25", "10"), ("5", "5k"),
        ("ada", "ADA"), ("Ada King", "AdaKing"), ("a.b@c.d", "ab@c.d"), ("12", ""), ("", "0"), ("12.5", "12 5"), ("1-2", "12"),
        ("2031-03-09", "03/09/2031"), ("1.000", "1000"),
    ],
)  # fmt: skip
def test_text_that_lost_or_changed_something(requested, actual):
    assert not is_formatted(requested, actual)


def test_the_language_says_what_a_lone_mark_is():
    assert is_formatted("1234", "1.234", "de-AT") and not is_formatted("1234", "1,234", "de-AT")


def test_an_amount_is_kept_exactly_when_its_value_is():
    rng = random.Random(1)
    for _ in range(2000):
        cents = rng.randrange(1, 10 ** rng.randint(1, 10)) * rng.choice((1, -1))
        marks = str.maketrans(rng.choice(({}, {",": ".", ".": ","}, {",": " "})))
        prefix, suffix = rng.choice((("$", ""), ("", " €"), ("", "")))
        for held in (cents, -cents, cents * 10, cents + 1):
            shown = f"{'-' * (held < 0)}{prefix}{abs(held) / 100:,.2f}{suffix}".translate(marks)
            assert is_formatted(f"{cents / 100:.2f}", shown) == (held == cents), (cents, shown)
