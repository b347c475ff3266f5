"""Patterns for what a page says: its words, with a gap for each part that differs from run to run."""

import re
from collections.abc import Callable, Iterable, Mapping

from chrome_agent.macros import placeholders
from chrome_agent.secrets.redaction import REDACTED

ANY = "{{:any}}"
GAP = re.compile(r"\{\{:(any|count|date|id|number)\}\}")
NUMERIC_GAPS = ("count", "number")
_GAP_OR_PLACEHOLDER = re.compile(rf"(\{{\{{[:!]*{placeholders.NAME}\}}\}})")
_MAX_CHARS = 160
_MIN_PARAM_CHARS = 3
_MATCH_TIMEOUT_S = 1.0

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:19|20)\d\d"
_UNIT = r"(?:moment|sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?"
_SPAN = rf"(?:(?:about|less than|over) )?(?:\d+|an?|a few) ?(?:{_UNIT}|[smhdw])(?:,? \d+ {_UNIT})?"
_DATE_PART = "|".join(
    [
        r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?",
        rf"\d\d?[./-]\d\d?[./-]{_YEAR}|{_YEAR}[./]\d\d?[./]\d\d?|\d\d?/\d\d?/\d\d",
        r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?(?: (?:UTC|GMT)[+\d:-]*(?: \([\w ]+\))?)?",
        r"\d\d? ?[ap]\.?m\b\.?|noon|midnight",
        # In any language, the word between a day and a year is a month, and one before them and a comma is a weekday.
        rf"(?:[^\W\d]+\.?, )?{_DAY} (?:de )?[^\W\d]{{3,}}\.?,? (?:de )?{_YEAR}",
        rf"(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? {_YEAR})?",
        rf"{_MONTH} {_YEAR}|{_WEEKDAY}|today|yesterday|tomorrow|just now|{_SPAN} ago|in {_SPAN}",
        r"(?<=good )(?:morning|afternoon|evening)",
    ]
)
_DATE = rf"(?i:(?<![a-z\d])(?:{_DATE_PART})(?:,? (?:at )?(?:{_DATE_PART}))*(?![a-z\d]))"
_NUMBER = r"\d+(?:[.,' ]\d+)*(?:st|nd|rd|th| (?:[kKMG]i?B|B|bytes?|ms|s)\b)?"
_ID_CHARS = r"[A-Za-z\d]+(?:[_-]+[A-Za-z\d]+)*"
_GAP_REGEXES = {
    "any": ".*?",
    "count": rf"(?=[1-9]){_NUMBER}",
    "date": _DATE,
    "number": _NUMBER,
    # A random code may happen to have no digit.
    "id": r"(?:[\w-]*\d[\w-]*|(?-i:[A-Z_-]{4,}|[a-f-]{4,})|[\w-]{12,})",
}
_VERB_FORMS = (("is", "are"), ("was", "were"), ("has", "have"))


def pattern_for(text: str, params: Mapping[str, str], *, is_success: bool = False) -> str:
    """`text` with a placeholder for each value of `params`, and gaps for dates, numbers, ids and secrets.

    In a message of success a count may not fall to nothing, as it does in "Deleted 0 rows".
    """
    pattern = placeholders.escape_placeholders(" ".join(text.split())).replace("{{:", "{{ :")
    pattern = pattern.replace(REDACTED, ANY)
    values = sorted(params.items(), key=lambda pair: -len(pair[1]))
    for name, value in values:
        if len(value.strip()) >= _MIN_PARAM_CHARS:
            words = " ".join(map(re.escape, value.split()))
            pattern = _replace(pattern, _whole_words(words), placeholders.placeholder_for(name))
    pattern = _replace(pattern, _DATE, "{{:date}}")
    for _, value in values:
        pattern = _open_derived_text(pattern, value)
    pattern = _replace(pattern, _ID_CHARS, lambda match: "{{:id}}" if _is_id(match[0]) else match[0])
    if is_success:
        pattern = _replace(pattern, r"(?<![\d.,#])[1-9]\d*(?= [^\W\d]{3})", "{{:count}}")
    pattern = _shorten(_replace(pattern, _NUMBER, "{{:number}}"))
    return re.sub(rf"{re.escape(ANY)}(?:\W*?{re.escape(ANY)})+", ANY, pattern)


def is_specific(pattern: str) -> bool:
    """Whether the pattern has a word or a parameter, so that other text could fail it."""
    return bool(re.search(r"[^\W\d_]{2}", GAP.sub(" ", pattern)) or placeholders.PLACEHOLDER.search(pattern))


def is_counter(pattern: str) -> bool:
    """Whether it is mostly numbers, as "3 of 10 selected" is, and so says nothing once they are left open."""
    numbers = sum(gap in NUMERIC_GAPS for gap in GAP.findall(pattern))
    words = re.findall(r"[^\W\d_]+", GAP.sub(" ", pattern))
    return numbers >= len(words) and all(map(str.isascii, words))


def matches(pattern: str, lines: Iterable[str]) -> bool:
    """Whether one whole line, or several in a row, say what `pattern` does. Case and spacing do not count.

    Part of a line is not enough, since "Not saved" contains "saved".
    """
    import regex

    parts = GAP.split(pattern)
    source = r"\s*".join(
        f"(?:{_GAP_REGEXES[part]})"
        if index % 2
        else _literal_regex(part, is_counted=index > 0 and parts[index - 1] in NUMERIC_GAPS)
        for index, part in enumerate(parts)
        if part.strip()
    )
    text = "\n".join(" ".join(line.split()) for line in lines)
    try:
        flags = regex.IGNORECASE | regex.MULTILINE
        return bool(text and regex.search(f"^{source}$", text, flags, timeout=_MATCH_TIMEOUT_S))
    except TimeoutError:
        return False


def _literal_regex(text: str, *, is_counted: bool) -> str:
    """Any word may gain or lose a plural s. After a number (`is_counted`), so may other endings and the verb."""

    def spelled(word: str) -> str:
        # A page may group the digits of a parameter's value.
        return "".join(re.escape(each) + ("[.,']?" if each.isdigit() else "") + r"\s*" for each in word)

    words = text.split()
    sources = [
        rf"{spelled(plain[1])}s?\s*{spelled(plain[2])}"
        if (plain := re.fullmatch(r"([A-Za-z]{3,}?)s?(\W*)", word))
        else spelled(word)
        for word in words
    ]
    if is_counted and (noun := re.fullmatch(r"([^\W\d]{3,}?)(?:ies|es|en|[esy])?(\W*)", words[0])):
        sources[0] = rf"{spelled(noun[1])}(?:ies|es|en|[ensy])?\s*{spelled(noun[2])}"
    for index, word in enumerate(words[:3] if is_counted else ()):
        if forms := next((forms for forms in _VERB_FORMS if word in forms), None):
            sources[index] = rf"(?:{'|'.join(forms)})\s*"
    return "".join(sources)


def _replace(pattern: str, source: str, replacement: str | Callable[[re.Match[str]], str]) -> str:
    """Replace in the text between the pattern's gaps and placeholders."""
    parts = _GAP_OR_PLACEHOLDER.split(pattern)
    return "".join(
        part if index % 2 else re.sub(source, replacement, part) for index, part in enumerate(parts)
    )


def _whole_words(source: str) -> str:
    """Only Latin letters and digits continue a word, since some scripts put no space between words."""
    return rf"(?i)(?<![a-z\d])(?:{source})(?![a-z\d])"


def _open_derived_text(pattern: str, value: str) -> str:
    """Leave open what a page made from a value: a slug, a shortened title, the name in an address."""
    words = [] if "://" in value else re.findall(r"[^\W_]+", value)
    if len(words) > 1 and re.search(r"[^\W\d_]{3}", value):
        runs = [r"[\W_]+".join(words[:count]) for count in range(min(len(words), 12), 1, -1)]
        first = [words[0]] if len(words[0]) >= _MIN_PARAM_CHARS and words[0].lower() != "the" else []
        pattern = _replace(pattern, _whole_words("|".join(runs + first)) + r"(?: ?\w*(?:…|\.\.\.))?", ANY)
    return pattern


def _is_id(word: str) -> bool:
    if re.search(r"\d", word):
        return not re.fullmatch(r"\d+(?:st|nd|rd|th)?", word)
    is_unpronounceable = word.isupper() and len(word) >= 5 and re.search("[^AEIOUY_-]{5}", word)
    return bool(is_unpronounceable) or len(re.findall("[a-z][A-Z]", word)) >= 3


def _shorten(pattern: str) -> str:
    """Cut a long pattern between words. The start of a text says what happened."""
    if len(pattern) <= _MAX_CHARS:
        return pattern
    head = pattern[:_MAX_CHARS]
    head = head.rpartition(" ")[0] or head.partition("{{")[0]
    return f"{head} {ANY}"
