"""Which lines a name alone, a role alone or a part of a name may mean, and which are nearest to a miss."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode, normalize_name

# What a command will do with its target. `set` is a form's field of any kind, and `exist` asks nothing of it.
Purpose = Literal["click", "point", "fill", "select", "check", "set", "upload", "read", "container", "exist"]

_TYPED_ROLES = frozenset(
    ("textbox", "searchbox", "combobox", "spinbutton", "slider", "Date", "DateTime", "InputTime", "ColorWell")
)
_LIST_ROLES = frozenset(("combobox", "listbox"))
_CHECKED_ROLES = frozenset(("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"))
_FIELD_ROLES: dict[Purpose, frozenset[str]] = {
    "fill": _TYPED_ROLES,
    "select": _LIST_ROLES,
    "check": _CHECKED_ROLES,
    "set": _TYPED_ROLES | _LIST_ROLES | _CHECKED_ROLES,
}
_ALL_CONTROL_ROLES = CONTROL_ROLES | _TYPED_ROLES | {"DisclosureTriangle"}
# The colon and the asterisk of a label, and the glyphs of icon fonts.
_DECORATION = re.compile(r"[\ue000-\uf8ff]|^\s*\*|[\s:*\uff1a]+$")
_MAX_NEAREST = 5
_MAX_COMPARED = 3000
_MIN_SIMILARITY = 0.55


class NameQuery(NamedTuple):
    role: str | None
    name: str | None
    # Tests a name that the page gives.
    accepts: Callable[[str], bool]
    # Whether `name` is all of the name, and not a part or a pattern.
    whole: bool

    def accepts_label(self, label: str) -> bool:
        return bool(label) and (self.accepts(label) or self.accepts(_DECORATION.sub("", label)))


def name_of(line: SnapshotNode) -> str:
    return line.full_name or line.name


def is_control(line: SnapshotNode) -> bool:
    return line.role in _ALL_CONTROL_ROLES or "clickable" in line.flags


def has_role(line: SnapshotNode, role: str) -> bool:
    role = role.lower()
    return line.role.lower() == {"img": "image", "statictext": "text"}.get(role, role)


class Tier(NamedTuple):
    """One reading of a name. The first tier that has any match decides."""

    lines: list[SnapshotNode]
    by: Literal["name", "label", "near"]

    def matches(self, query: NameQuery, labelled_uids: Collection[str]) -> list[SnapshotNode]:
        if self.by == "name":
            return [line for line in self.lines if name_of(line) and query.accepts(name_of(line))]
        if self.by == "near":
            return [line for line in self.lines if query.accepts_label(line.near)]
        return [
            line for line in self.lines if line.uid in labelled_uids or query.accepts_label(name_of(line))
        ]


def tiers(root: SnapshotNode, purpose: Purpose) -> Iterator[Tier]:
    """The kind of field that the command sets, then any control, then anything else."""
    lines = [line for line in root.walk() if line.role != "RootWebArea"]
    if purpose == "container":
        yield Tier([line for line in lines if line.children and not is_control(line)], "name")
        yield Tier([line for line in lines if line.role == "heading"], "name")
    if roles := _FIELD_ROLES.get(purpose):
        fields = [line for line in lines if line.role in roles]
        # An open list has the name of its combobox.
        yield Tier([line for line in fields if line.role != "listbox"], "name")
        yield from (Tier(fields, "name"), Tier(fields, "label"), Tier(fields, "near"))
        groups = [line for line in lines if line.role == "group"]
        yield Tier([group for group in groups if any(line.role in roles for line in group.walk())], "label")
    closed_lists = [line for line in lines if line.role == "combobox" and "expanded" not in line.flags]
    folded = {each for line in closed_lists for each in line.walk() if each.role == "option"}
    controls = [line for line in lines if is_control(line) and line not in folded]
    others = [line for line in lines if not is_control(line)]
    yield from (Tier(controls, "name"), Tier(controls, "label"), Tier(others, "name"), Tier(others, "label"))


def without_nested(matches: list[SnapshotNode], *, keep_outer: bool) -> list[SnapshotNode]:
    """One line for each thing: a menu item and the link in it have one name."""
    matched, dropped = set(matches), set()
    for line in matches:
        if inner := [each for each in line.walk() if each is not line and each in matched]:
            dropped.update(inner if keep_outer else [line])
    return [line for line in matches if line not in dropped]


def nearest_lines(root: SnapshotNode, role: str | None, phrases: Iterable[str]) -> list[SnapshotNode]:
    """The lines whose names are most like any of `phrases`; failing that, some with the role."""
    from difflib import SequenceMatcher

    lines = [line for line in root.walk() if line.role != "RootWebArea"]
    named = sorted(
        (line for line in lines if name_of(line) or line.near), key=lambda line: not is_control(line)
    )
    scores: dict[SnapshotNode, float] = {}
    for phrase in filter(None, (normalize_name(each)[:64] for each in phrases)):
        matcher = SequenceMatcher(None, "", phrase)
        for line in named[:_MAX_COMPARED]:
            name = normalize_name(name_of(line) or line.near)
            shorter, longer = sorted((name, phrase), key=len)
            if shorter in longer and (shorter == phrase or len(shorter) > 2):
                score = 0.6 + 0.4 * len(shorter) / len(longer)
            else:
                matcher.set_seq1(name[:128])
                score = matcher.ratio() if matcher.quick_ratio() >= _MIN_SIMILARITY else 0
            if score >= _MIN_SIMILARITY:
                score += 0.2 * (has_role(line, role) if role else is_control(line))
                scores[line] = max(score, scores.get(line, 0))
    ranked = sorted(scores, key=lambda line: -scores[line])
    return (ranked or [line for line in lines if role and has_role(line, role)])[:_MAX_NEAREST]
