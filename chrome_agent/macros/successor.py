"""Finding the control that has most likely taken the place of a step's target."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import msgspec

from chrome_agent.macros import locators, placeholders
from chrome_agent.macros.format import TARGET_KEYS, RecordedTarget, Step
from chrome_agent.macros.observation import label, walk_with_ancestors
from chrome_agent.snapshot import lookup
from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode, normalize_name
from chrome_agent.types import Json

# A redesign may swap a role for another of its group.
_ROLE_GROUPS = (
    {"button", "link", "menuitem", "tab"},
    {"textbox", "searchbox", "combobox", "spinbutton"},
    {"checkbox", "switch", "menuitemcheckbox"},
    {"radio", "menuitemradio"},
    {"combobox", "listbox"},
)
_NEIGHBORS = 3
_MAX_NAME_CHARS = 60
# A name at least this similar, or a place between the same two controls, is enough alone.
_ENOUGH = 0.6
_MIN_LEAD = 0.1
_DRASTIC_WORDS = re.compile(
    r"\b(?:delete|remove|discard|erase|destroy|clear|reset|cancel|revoke|reject|decline|deactivate|disable"
    r"|un(?:publish|subscribe|install|follow)|(?:log|sign) ?out|pay|buy|purchase)\b"
)


class Successor(NamedTuple):
    # Which of `target_holders(step.do)` is gone.
    position: int
    uid: str
    target: dict[str, str]
    # Why a repair must not try it, if so.
    risk: str | None
    recorded_target: RecordedTarget | None


def target_holders(request: Json) -> list[Json]:
    """The request, and each field or end of a drag in it."""
    drag_ends = [end for key in ("from", "to") if isinstance(end := request.get(key), dict)]
    return [request, *placeholders.form_fields(request), *drag_ends]


def retargeted(request: Json, position: int, target: Json) -> Json:
    copy = placeholders.map_strings(request, lambda text, *_: text)
    holder = target_holders(copy)[position]
    rest = {key: value for key, value in holder.items() if key not in TARGET_KEYS}
    holder.clear()
    holder.update({key: rest.pop(key) for key in ("cmd",) if key in rest} | target | rest)
    return copy


def describe_target(root: SnapshotNode, uid: str, scrub: Callable[[str], str]) -> RecordedTarget | None:
    """What a later run needs in order to know the control at `uid` under another name or selector."""
    controls = _controls(root)
    index = next((index for index, node in enumerate(controls) if node.uid == uid), None)
    if index is None:
        return None

    def names(nodes: Sequence[SnapshotNode]) -> list[str]:
        return [scrub(label(node))[:_MAX_NAME_CHARS] for node in nodes]

    locator = locators.locator_for(root, uid, scrub)
    return RecordedTarget(
        role=controls[index].role,
        name=scrub(label(controls[index])),
        inside=None if isinstance(locator, str) else locator.get("inside"),
        follows=names(controls[max(0, index - _NEIGHBORS) : index]),
        precedes=names(controls[index + 1 : index + 1 + _NEIGHBORS]),
    )


def without_values(
    target: RecordedTarget, values: Collection[str], scrub: Callable[[str], str]
) -> RecordedTarget | None:
    """`target` without the texts that hold a parameter's value, which belongs to one run only."""

    def clean(text: str) -> str:
        return (
            ""
            if any(len(each) > 2 and each.casefold() in text.casefold() for each in values)
            else scrub(text)
        )

    if clean(target.name) != target.name:
        return None
    return RecordedTarget(
        role=target.role,
        name=target.name,
        inside=clean(target.inside or "") or None,
        follows=list(map(clean, target.follows)),
        precedes=list(map(clean, target.precedes)),
    )


def find_successor(
    step: Step, template: Step, root: SnapshotNode, scrub: Callable[[str], str]
) -> Successor | None:
    """For a step whose target was not found. `template` is the step as the file has it, with placeholders."""
    holders = zip(target_holders(step.do), target_holders(template.do), strict=True)
    for position, (holder, written) in enumerate(holders):
        old = _missing_target(holder, step.recorded_target if position == 0 else None, root)
        if old is None:
            continue
        # A target that a parameter names is missing from the data, and has not been renamed.
        if placeholders.used_names({key: written.get(key) for key in ("name", "selector")}):
            return None
        node = _best_candidate(old, root, by_name="selector" not in holder)
        locator = locators.locator_for(root, node.uid, scrub) if node else ""
        if node is None or isinstance(locator, str):
            return None
        target = locator | ({"inside": old.inside} if old.inside else {})
        described = describe_target(root, node.uid, scrub) if position == 0 else step.recorded_target
        return Successor(position, node.uid, target, _risk(step, holder, old, node), described)
    return None


def _missing_target(
    holder: Json, recorded: RecordedTarget | None, root: SnapshotNode
) -> RecordedTarget | None:
    if "nth" in holder:
        return None
    if "name" not in holder or holder.get("match", "whole") != "whole":
        if recorded is None or not holder.keys() & {"selector", "name"}:
            return None
        return msgspec.structs.replace(recorded, inside=holder.get("inside", recorded.inside))
    role = holder.get("role") or (recorded.role if recorded else "")
    # If the name is still there, it is the row that has gone.
    if lookup.find_all(root, role, holder["name"]):
        return None
    return RecordedTarget(
        role=role,
        name=holder["name"],
        inside=holder.get("inside"),
        follows=recorded.follows if recorded else [],
        precedes=recorded.precedes if recorded else [],
    )


def _best_candidate(old: RecordedTarget, root: SnapshotNode, *, by_name: bool) -> SnapshotNode | None:
    """None unless one control is both likely enough and clearly ahead of the rest."""
    controls, in_rows = _controls(root), _controls_in_rows(root)
    # A control that stood beside the target, such as "Save and add another", has a job of its own.
    neighbors = {normalize_name(name) for name in (*old.follows, *old.precedes)} - {normalize_name(old.name)}
    scored = []
    for index, node in enumerate(controls):
        if not _has_role_like(node, old.role) or _short_name(node) in neighbors:
            continue
        is_renamed = normalize_name(label(node)) != normalize_name(old.name)
        if node in in_rows and not old.inside and (is_renamed or not by_name):
            # Nothing shows that this is the same row.
            continue
        score = _similarity(old.name, label(node)) + _place_score(old, controls, index)
        scored.append((score - 0.1 * (node.role != old.role), node))
    ranked = sorted((each for each in scored if each[0] >= _ENOUGH - _MIN_LEAD), key=lambda each: -each[0])
    if old.inside:
        ranked = [each for each in ranked[:200] if _is_inside(root, each[1], old.inside)]
    if not ranked or ranked[0][0] < _ENOUGH or (ranked[1:] and ranked[0][0] - ranked[1][0] < _MIN_LEAD):
        return None
    return ranked[0][1]


def _similarity(old: str, new: str) -> float:
    from difflib import SequenceMatcher

    old_words, new_words = (set(re.findall(r"\w+", name.casefold())) for name in (old, new))
    if not (old_words and new_words):
        return 0
    ratio = SequenceMatcher(None, normalize_name(old)[:200], normalize_name(new)[:200]).ratio()
    if old_words <= new_words or new_words <= old_words:
        return 0.7 + 0.3 * ratio
    # Unrelated names share letters by chance.
    return ratio if ratio >= 0.75 else len(old_words & new_words) / max(len(old_words), len(new_words))


def _place_score(old: RecordedTarget, controls: list[SnapshotNode], index: int) -> float:
    """Half of what is enough for each side on which the same control, or the page's edge, is still next to it."""
    if not (old.follows or old.precedes):
        return 0 if len(controls) > 1 else _ENOUGH
    sides = (
        (old.follows[-1:], controls[max(0, index - 1) : index]),
        (old.precedes[:1], controls[index + 1 :][:1]),
    )
    same = [list(map(normalize_name, names)) == list(map(_short_name, nodes)) for names, nodes in sides]
    return sum(same) * _ENOUGH / 2


def _risk(step: Step, holder: Json, old: RecordedTarget, node: SnapshotNode) -> str | None:
    """Guards are checked only after the input, which cannot be taken back."""
    if not step.guarded:
        return "the step has no guard that could confirm it"
    if set(_DRASTIC_WORDS.findall(label(node).lower())) - set(_DRASTIC_WORDS.findall(old.name.lower())):
        return "its name suggests something that cannot be undone"
    if (holder.get("secret") or holder.get("value_from")) and _similarity(old.name, label(node)) < _ENOUGH:
        return "a secret would be typed into a field with an unrelated name"
    return None


def _controls(root: SnapshotNode) -> list[SnapshotNode]:
    return [
        node
        for node in root.walk()
        if (node.role in CONTROL_ROLES and node.role != "option") or "clickable" in node.flags
    ]


def _controls_in_rows(root: SnapshotNode) -> set[SnapshotNode]:
    """The lines in a table or a list of data. The items of a menu are not data."""
    found = set()
    for node, ancestors in walk_with_ancestors(root):
        roles = {each.role for each in (*ancestors, node)}
        if roles & {"row", "listitem", "article", "treeitem"} and not roles & {
            "navigation",
            "banner",
            "menu",
        }:
            found.add(node)
    return found


def _has_role_like(node: SnapshotNode, role: str) -> bool:
    return not role or node.role == role or any({node.role, role} <= group for group in _ROLE_GROUPS)


def _is_inside(root: SnapshotNode, node: SnapshotNode, inside: str) -> bool:
    return lookup.keep_inside(root, lookup.find_all(root, node.role, label(node)), inside, str) == [node]


def _short_name(node: SnapshotNode) -> str:
    return normalize_name(label(node)[:_MAX_NAME_CHARS])
