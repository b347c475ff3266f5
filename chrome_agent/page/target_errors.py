"""The errors for a target that matches nothing or several things. Both list candidates with their uids."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document
from chrome_agent.snapshot import lookup, name_matching
from chrome_agent.snapshot.node import SnapshotNode, quote
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.injected import results

Scrub = Callable[[str], str]
_MAX_CANDIDATES = 10
_MAX_TEXT_CHARS = 80
# A selector's strings, bare text, ids and classes.
_SELECTOR_PHRASE = re.compile(r""""([^"]+)"|'([^']+)'|(?:text|id|test)=([^>"']+)|[#.]([\w-]{3,})""")


def not_one(description: str, count: int, nth: int | None, candidates: list[Json]) -> Failure:
    """For a target with `count` matches, of which `nth` does not pick one."""
    if nth is not None:
        return Failure(
            "not_found",
            f"There is no nth {nth} among the {count} that match {description}.",
            "nth counts from 0, and from -1 at the end.",
            candidates=candidates,
        )
    return Failure(
        "ambiguous",
        f"{count} elements match {description}: {', '.join(each['uid'] for each in candidates)}.",
        "Use one of their uids, or add inside with some text from its row, or nth.",
        candidates=candidates,
    )


def line_candidates(root: SnapshotNode, lines: list[SnapshotNode], scrub: Scrub) -> list[Json]:
    rows = lookup.surroundings(root, lines) if len(lines) > 1 else [[]]
    return [
        _candidate(line, scrub)
        | {"inside": _short(next((each.name for each in row if each.name), ""), scrub)}
        for line, row in list(zip(lines, rows, strict=True))[:_MAX_CANDIDATES]
    ]


def element_candidates(document: Document, elements: "list[results.ListedElement]") -> list[Json]:
    scrub = document.tab.secrets.scrub
    return [
        {
            "uid": control.uid,
            "role": control.role,
            "name": _short(control.name or each["text"], scrub),
            "inside": _short(each["around"], scrub),
        }
        for each in elements
        for control in [document.control(each["node"])]
    ]


def selector_phrases(selector: str) -> list[str]:
    """The words in a selector that may be a name in the page, the last first."""
    phrases = ["".join(groups) for groups in _SELECTOR_PHRASE.findall(selector[:500])]
    return [re.sub(r"[-_]", " ", phrase) for phrase in reversed(phrases[-3:])]


def add_nearest(
    failure: Failure, root: SnapshotNode, role: str | None, phrases: list[str], scrub: Scrub
) -> None:
    lines = name_matching.nearest_lines(root, role, phrases)
    twins = len({name_matching.name_of(line) for line in lines}) < len(lines)
    candidates = line_candidates(root, lines, scrub) if twins else [_candidate(line, scrub) for line in lines]
    failure.evidence["candidates"] = candidates
    if candidates and "uid=" not in failure.hint:
        first = candidates[0]
        failure.hint = (
            f"The nearest is uid={first['uid']} {first['role']} {quote(first['name'])}. {failure.hint}"
        )


def _candidate(line: SnapshotNode, scrub: Scrub) -> Json:
    return {
        "uid": line.uid,
        "role": line.role,
        "name": _short(name_matching.name_of(line) or line.near, scrub),
    }


def _short(text: str, scrub: Scrub) -> str:
    return scrub(text)[:_MAX_TEXT_CHARS]
