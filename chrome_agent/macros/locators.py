"""Turning a uid into a role-and-name locator that finds the same element in a later run."""

from collections.abc import Callable

from chrome_agent.macros.placeholders import form_fields
from chrome_agent.snapshot import lookup
from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode, normalize_name, quote
from chrome_agent.snapshot.uids import is_uid
from chrome_agent.types import Json

# A locator (role, name and perhaps inside), or the reason why none could be made.
LocatorOrReason = dict[str, str] | str

_MAX_CANDIDATES = 12
_MAX_TEXT_CHARS = 200


def uid_fields(request: Json) -> list[tuple[Json, str]]:
    """Each object and key of the request that holds a uid."""
    nested = [each for key in ("from", "to", "submit") if isinstance(each := request.get(key), dict)]
    holders = [request, *form_fields(request), *nested]
    holders += [each["inside"] for each in holders if isinstance(each.get("inside"), dict)]
    fields = [(each, "uid") for each in holders if each.get("uid")]
    return fields + [
        (request, key)
        for key in ("from", "to", "target", "frame")
        if isinstance(request.get(key), str) and is_uid(request[key])
    ]


def locator_for(root: SnapshotNode, uid: str, scrub: Callable[[str], str]) -> LocatorOrReason:
    node = next((each for each in root.walk() if each.uid == uid), None)
    if node is None:
        return f"{uid} has no line of its own in the snapshot"
    name = node.full_name or node.name
    description = f"{node.role} {quote(scrub(name)[:60])}"
    if scrub(name) != name:
        return f"the name of {uid} holds a secret"
    locator = {"role": node.role, "name": name}
    matches = lookup.find_all(root, node.role, name)
    if len(matches) == 1 and name:
        return locator
    surroundings = dict(zip(matches, lookup.surroundings(root, matches), strict=True))
    own_surroundings = surroundings.pop(node, [])
    others = [{normalize_name(each.name) for each in nearby} for nearby in surroundings.values()]
    texts = [each for each in own_surroundings if each.name.strip() and len(each.name) <= _MAX_TEXT_CHARS]
    if not name:
        # A nameless control is known only by the label beside it.
        texts = [each for each in texts if each.name == node.near]
    for text in sorted(texts[:_MAX_CANDIDATES], key=_instability):
        if scrub(text.name) == text.name and not any(
            normalize_name(text.name) in nearby for nearby in others
        ):
            return locator | {"inside": text.name}
    if not name:
        return (
            locator if len(matches) == 1 and node.role in CONTROL_ROLES else f"{uid} has no accessible name"
        )
    return f"{len(matches)} elements are {description}, and no text around {uid} tells it from the others"


def _instability(node: SnapshotNode) -> tuple[bool, bool]:
    """Sort key that puts stable text first: a row's title changes less often than its position, price or date."""
    letters = sum(map(str.isalpha, node.name))
    return letters < 3 or letters <= sum(map(str.isdigit, node.name)), node.role == "button"
