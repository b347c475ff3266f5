"""Which of the user's tabs `--tab` means."""

from chrome_agent.errors import Failure
from chrome_agent.types import Json
from chrome_agent.urls import without_query

# `tabs list` shows this much of an id. Less could be a word, such as "face".
_SHORT_ID_LENGTH = 8
_MAX_LISTED = 10


def find_tab(tabs: list[Json], word: str) -> Json:
    """`active`, an id, or text in a title or URL. Several matches are refused."""
    text = word.casefold()
    if word == "active":
        found = [tab for tab in tabs if tab["active"]]
    else:
        found = [
            tab
            for tab in tabs
            if word == str(tab["tabId"])
            or (len(word) >= _SHORT_ID_LENGTH and tab["targetId"].casefold().startswith(text))
        ] or [tab for tab in tabs if text in tab["title"].casefold() or text in tab["url"].casefold()]
    if not found:
        raise Failure(
            "not_found",
            f"No tab matches {word[:80]!r}.",
            "Give --tab `active`, an id from tabs list, or part of a title or URL.",
        )
    if len(found) > 1:
        listed = "; ".join(
            f"{tab['targetId'][:_SHORT_ID_LENGTH]} {tab['title'][:60]!r} {without_query(tab['url'])[:100]}"
            for tab in found[:_MAX_LISTED]
        )
        raise Failure("ambiguous", f"{len(found)} tabs match {word[:80]!r}: {listed}.", "Give --tab one id.")
    return found[0]
