"""From a uid to a target that will mean the same element on another day."""

from collections.abc import Callable

from chrome_agent.macros.placeholders import form_fields
from chrome_agent.snapshot import lookup
from chrome_agent.snapshot.node import CONTROLS, SnapshotNode, quote, tight
from chrome_agent.snapshot.uids import is_uid
from chrome_agent.types import Json

# Role, name and perhaps inside; or why there is none.
LocatorOrReason = dict[str, str] | str

_MAX_CANDIDATES = 12
_MAX_TEXT_CHARS = 200


def uid_fields(request: Json) -> list[tuple[Json, str]]:
    """Each object and key of the request that holds a uid."""
    ends = [end for key in ("from", "to") if isinstance(end := request.get(key), dict)]
    places = [(each, "uid") for each in (request, *form_fields(request), *ends) if each.get("uid")]
    return places + [
        (request, key)
        for key in ("from", "to", "target", "frame")
        if isinstance(request.get(key), str) and is_uid(request[key])
    ]


def locator_for(root: SnapshotNode, uid: str, scrub: Callable[[str], str]) -> LocatorOrReason:
    item = next((each for each in root.walk() if each.uid == uid), None)
    if item is None:
        return f"{uid} has no line of its own in the snapshot"
    name = item.full_name or item.name
    what = f"{item.role} {quote(scrub(name)[:60])}"
    if scrub(name) != name:
        return f"the name of {uid} holds a secret"
    located = {"role": item.role, "name": name}
    matches = lookup.named(root, item.role, name)
    if len(matches) == 1 and name:
        return located
    rows = dict(zip(matches, lookup.surroundings(root, matches), strict=True))
    own = rows.pop(item, [])
    others = [{tight(each.name) for each in row} for row in rows.values()]
    texts = [each for each in own if each.name.strip() and len(each.name) <= _MAX_TEXT_CHARS]
    if not name:
        # A nameless control is known only by the label beside it.
        texts = [each for each in texts if each.name == item.near]
    for text in sorted(texts[:_MAX_CANDIDATES], key=_instability):
        if scrub(text.name) == text.name and not any(tight(text.name) in row for row in others):
            return located | {"inside": text.name}
    if not name:
        return located if len(matches) == 1 and item.role in CONTROLS else f"{uid} has no accessible name"
    return f"{len(matches)} elements are {what}, and no text around {uid} tells it from the others"


def _instability(item: SnapshotNode) -> tuple[bool, bool]:
    """A row's title outlasts its position, price or date."""
    letters = sum(map(str.isalpha, item.name))
    return letters < 3 or letters <= sum(map(str.isdigit, item.name)), item.role == "button"
