"""Callers' regular expressions, run under a time limit."""

from collections.abc import Callable

from chrome_agent.errors import Failure

_MATCH_TIMEOUT_S = 1.0


def regex_matcher(pattern: str, *, ignore_case: bool = False) -> Callable[[str], bool]:
    import regex

    try:
        compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError, MemoryError) as error:
        raise Failure(
            "bad_request",
            f"{pattern[:200]!r} is not a valid regular expression: {error}.",
            "Escape brackets and other special characters with a backslash.",
        ) from error

    def matches(text: str) -> bool:
        try:
            return compiled.search(text, timeout=_MATCH_TIMEOUT_S) is not None
        except TimeoutError as error:
            raise Failure(
                "timeout",
                f"The regular expression took more than {_MATCH_TIMEOUT_S:g} s.",
                "Simplify it: nested repeats such as (a+)+ can take for ever.",
            ) from error

    return matches


def text_or_regex_matcher(pattern: str) -> Callable[[str], bool]:
    """Match `pattern` case-insensitively, as plain text or, if it is valid as one, as a regular expression."""
    plain = pattern.casefold()
    try:
        as_regex = None if pattern.replace(" ", "").isalnum() else regex_matcher(pattern, ignore_case=True)
    except Failure:
        as_regex = None
    return lambda text: plain in text.casefold() or (as_regex is not None and as_regex(text))
