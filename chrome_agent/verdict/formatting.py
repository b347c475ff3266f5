"""Whether a field only dressed its text up, as a mask or a number format does."""

import re
from decimal import Decimal

_SPACES = r"\s\u00a0\u202f"
# A currency or a unit: symbols, or a short word that stands apart or is in capitals.
_SYMBOL = rf"[{_SPACES}$%\u00a3-\u00a5\u00b0\u20a0-\u20cf]"
_AFFIX = rf"(?:{_SYMBOL}|[A-Z]{{1,3}}(?=[$ ]|\b)|(?<![\d.,])[^\W\d_]{{1,3}}\.?(?!\w)){{0,4}}"
_AMOUNT = re.compile(rf"([+-]?){_AFFIX}([+-]?)((?:\d[\d.,'\u2019{_SPACES}]*)?[.,]?\d)[.,]?{_AFFIX}")
_DIGIT_GROUPS = re.compile(rf"\+?[\d()./:{_SPACES}-]+")
_SHORTEST_PHONE = 7
_MAX_LENGTH = 100
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\ufeff") | {
    0x2026: "..."
}
_DECIMAL_COMMA = re.compile(
    "bg|ca|cs|da|de|el|es|et|fi|fr|hr|hu|id|it|lt|lv|nb|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|tr|uk|vi"
)


def is_formatted(requested: str, actual: str, language: str = "") -> bool:
    """The field's `language` settles whether 1.234 is more or less than a thousand."""
    decimal_mark = "," if _DECIMAL_COMMA.match(language.lower()) else "."
    requested, actual = requested.strip(), actual.strip().replace("\u2212", "-")
    if not requested or not actual:
        return False
    if requested == actual:
        return True
    if len(actual) > _MAX_LENGTH or len(requested) > _MAX_LENGTH:
        return False
    wanted, held = _amount(requested, "."), _amount(actual, decimal_mark)
    if wanted is not None and held is not None:
        lost_zeros = re.match(r"0\d", requested) and not re.match(r"\D*0", actual)
        lost_plus = requested[0] == "+" and "+" not in actual and len(requested) > _SHORTEST_PHONE
        return wanted == held and not (lost_zeros or lost_plus)
    if _DIGIT_GROUPS.fullmatch(requested) and _DIGIT_GROUPS.fullmatch(actual):
        return _same_digits(
            requested,
            actual,
            is_fraction=wanted is not None and wanted != int(wanted),
            is_number=held is not None,
        )
    return _same_code(requested, actual)


def _amount(text: str, decimal_mark: str) -> Decimal | None:
    """The value of a number with its grouping, currency or unit; None if the text is no single number."""
    match = _AMOUNT.fullmatch(text)
    if not match:
        return None
    body = re.sub(rf"['\u2019{_SPACES}]", " ", match[3])
    marks = re.findall("[.,]", body)
    # A lone mark before exactly three digits may be either. Any other last mark is the point unless it repeats.
    is_ambiguous = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", body)
    has_point = (
        bool(marks) and marks.count(marks[-1]) == 1 and (not is_ambiguous or marks[-1] == decimal_mark)
    )
    whole, _, fraction = body.rpartition(marks[-1]) if has_point else (body, "", "")
    if not re.fullmatch(r"\d*|\d{1,3}([., ])(?:\d{2,3}\1)*\d{3}", whole) or " " in fraction:
        return None
    sign = "-" if "-" in match[1] + match[2] else ""
    return Decimal(f"{sign}{re.sub(r'[., ]', '', whole) or 0}.{fraction or 0}")


def _same_digits(requested: str, actual: str, *, is_fraction: bool, is_number: bool) -> bool:
    """For a phone number, a date, a time or a card: groups of digits with something between them."""
    if is_fraction or any(
        text.startswith("-") or re.fullmatch(r"\([\d.]+\)", text) for text in (requested, actual)
    ):
        return False
    wanted, held = re.findall(r"\d+", requested), re.findall(r"\d+", actual)
    if requested.startswith("+") and not actual.startswith("+"):
        return False
    if (
        actual.startswith("+")
        and not requested.startswith("+")
        and len("".join(wanted)) >= _SHORTEST_PHONE
        and held[1:]
        and "".join(held[1:]) == "".join(wanted)
    ):
        # The mask has a fixed country code.
        return True
    if len(wanted) == len(held) > 1 and len("".join(wanted)) < _SHORTEST_PHONE + 2:
        # A date or a time keeps its groups, which may be padded: 3/9 is 03/09, and 1/12 is not 11/2.
        return all(now == was.zfill(len(now)) for was, now in zip(wanted, held, strict=True))
    if len(held) < len(wanted) and len("".join(wanted)) < _SHORTEST_PHONE:
        return False
    return "".join(wanted) == "".join(held) and not (is_number and re.search("[.,]", actual))


def _same_code(requested: str, actual: str) -> bool:
    """For an IBAN, a postcode or a licence key: letters and digits, in groups and perhaps in capitals."""
    if not (re.fullmatch(r"[A-Za-z\d -]+", requested) and re.search(r"\d", requested)) or "-" in (
        requested[0],
        actual[0],
    ):
        return False
    wanted, held = (re.sub(rf"[{_SPACES}-]", "", text) for text in (requested, actual))
    return held in (wanted, wanted.upper()) and len(actual) > len(requested)


def is_rich_text(typed: str, actual: str, before: str = "") -> bool:
    """Whether an editor that held `before` took the text, and only made formatting of its Markdown or curled its quotes."""
    added, now, kept = (" ".join(_without_markup(text)) for text in (typed, actual, before))
    places = re.finditer(re.escape(added), now) if added else ()
    return any(
        (now[: each.start()] + now[each.end() :]).replace(" ", "") == kept.replace(" ", "") for each in places
    )


def _without_markup(text: str) -> list[str]:
    text = re.sub(
        r"(?m)^\s*(?:(?:[-*+>]|#{1,6}|\d+[.)]|\[[ x]?\]) +)+",
        "",
        text.translate(_TYPOGRAPHY).replace("--", "-"),
    )
    text = re.sub(r"(?<!\w)(\*{1,3}|_{1,3}|~~|`)(\S(?:.{0,500}?\S)?)\1(?!\w)", r"\2", text)
    return text.split()
