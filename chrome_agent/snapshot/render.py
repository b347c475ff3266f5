"""A tree as the text that `inspect` shows."""

from collections.abc import Callable, Collection

import msgspec

from chrome_agent.snapshot.ax_tree import unswept
from chrome_agent.snapshot.node import ALERTS, CONTROLS, SnapshotNode, describe

_ACTED_ON = CONTROLS | {"DisclosureTriangle", "Date", "DateTime", "InputTime", "ColorWell"}
_LANDMARKS = ALERTS | {"heading", "dialog", "status"}


class RenderOptions(msgspec.Struct, kw_only=True):
    """Which lines to show."""

    max_depth: int | None = None
    roles: Collection[str] = ()
    interactive: bool = False
    # Lines that match are kept with their ancestors.
    grep: Callable[[str], object] | None = None
    # The uids that are on screen.
    visible: Collection[str] | None = None
    urls: bool = False


@unswept()
def lines(root: SnapshotNode, chosen: RenderOptions, scrub: Callable[[str], str]) -> list[str]:
    narrowed = chosen.roles or chosen.interactive
    rows: list[tuple[int, str, bool]] = []
    # Each entry: the item, its depth in the output, whether an alert is around it, whether it is on screen.
    stack = [(root, 0, False, True)]
    after_invalid = False
    folded: set[int] = set()
    while stack:
        item, depth, alerting, on_screen = stack.pop()
        if chosen.visible is not None:
            on_screen = item.uid in chosen.visible or not set(item.sources).isdisjoint(chosen.visible)
        shown = id(item) not in folded
        if not narrowed and not chosen.grep and len(item.children) > 1 and all(map(_headed, item.children)):
            folded.update(map(id, item.children))
        if narrowed:
            message = alerting or (after_invalid and item.role in ("text", "paragraph"))
            shown = (not chosen.roles or item.role.lower() in chosen.roles) and (
                not chosen.interactive or message or item is root or _interactive(item)
            )
            after_invalid = "invalid" in item.flags
        if shown:
            if narrowed and not item.name and item.children and _leaves_name_out(item, chosen):
                item = msgspec.structs.replace(item, name=item.full_name or item.text()[:200])
            line = f"uid={item.uid} {scrub(describe(item, urls=chosen.urls))}"
            rows.append((depth, line, on_screen and (chosen.grep is None or bool(chosen.grep(line)))))
        if chosen.max_depth is None or depth + shown <= chosen.max_depth:
            alerting = alerting or item.role in ALERTS or item.role == "status"
            stack += [(child, depth + shown, alerting, on_screen) for child in reversed(item.children)]
    if chosen.grep or chosen.visible is not None:
        rows = _with_ancestors(rows)
    return ["  " * depth + line for depth, line, _ in rows]


def _headed(item: SnapshotNode) -> bool:
    """In a run of these, the headings already say where each begins."""
    return (
        item.role == "article"
        and not item.name
        and not item.flags
        and [c.role for c in item.children[:1]] == ["heading"]
    )


def _interactive(item: SnapshotNode) -> bool:
    return (
        item.role in _ACTED_ON
        or item.role in _LANDMARKS
        or not {"clickable", "unreadable"}.isdisjoint(item.flags)
    )


def _leaves_name_out(item: SnapshotNode, chosen: RenderOptions) -> bool:
    """Whether the lines that would have said its text are not shown."""
    if chosen.roles:
        return not any(each.role.lower() in chosen.roles for each in item.walk() if each is not item)
    captioned = item.role == "heading" or "clickable" in item.flags
    return captioned and not all(_interactive(child) for child in item.children)


def _with_ancestors(rows: list[tuple[int, str, bool]]) -> list[tuple[int, str, bool]]:
    kept = []
    needed = 0
    for row in reversed(rows):
        if row[2] or row[0] < needed:
            kept.append(row)
            needed = row[0]
    return kept[::-1]
