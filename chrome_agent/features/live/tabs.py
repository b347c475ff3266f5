"""Which of the user's tabs `--tab` means."""

from chrome_agent.errors import Failure
from chrome_agent.types import Json
from chrome_agent.urls import without_query

# `tabs list` shows this many characters of an id. A shorter prefix could be a word, such as "face".
SHORT_ID_LENGTH = 8
_MAX_LISTED = 10


def find_tab(tabs: list[Json], query: str) -> Json:
    """Find a tab by `active`, an id, or text in its title or URL. Several matches are an error."""
    text = query.casefold()
    if query == "active":
        matches = [tab for tab in tabs if tab["active"]]
    else:
        matches = [
            tab
            for tab in tabs
            if query == str(tab["tabId"])
            or (len(query) >= SHORT_ID_LENGTH and tab["targetId"].casefold().startswith(text))
        ] or [tab for tab in tabs if text in tab["title"].casefold() or text in tab["url"].casefold()]
    if not matches:
        raise Failure(
            "not_found",
            f"No tab matches {query[:80]!r}.",
            "Give --tab `active`, an id from tabs list, or part of a title or URL.",
        )
    if len(matches) > 1:
        listed = "; ".join(
            f"{tab['targetId'][:SHORT_ID_LENGTH]} {tab['title'][:60]!r} {without_query(tab['url'])[:100]}"
            for tab in matches[:_MAX_LISTED]
        )
        raise Failure(
            "ambiguous", f"{len(matches)} tabs match {query[:80]!r}: {listed}.", "Give --tab one id."
        )
    return matches[0]
