"""What a command saw of the page, reduced to the few texts that a macro keeps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.diff import ActionEffect, Change
from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode

DIALOG_ROLES = ("dialog", "alertdialog")
_ROW_ROLES = frozenset({"row", "listitem", "article", "option", "treeitem", "log"})
_PAGE_FRAME_ROLES = frozenset({"banner", "navigation", "contentinfo", "complementary", "menu", "tooltip"})
_TEXT_ROLES = (
    "text",
    "paragraph",
    "generic",
    "status",
    "alert",
    "cell",
    "gridcell",
    "listitem",
    "definition",
)
# Up to this many new lines of text are an answer to the action. More are a view, whose text is data.
_FEW = 4
_MAX_HEADINGS = 3
_MAX_ROW_LINES = 8
_MAX_CHARS = 300


class Observation(NamedTuple):
    # The page that the command's uids are in: as it was before an action, or as a read left it.
    tree: SnapshotNode | None = None
    effect: ActionEffect | None = None


class Shown(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What an action brought up, apart from the messages in its reply."""

    # The highest in rank first.
    headings: list[str] = []
    texts: list[str] = []
    # The lines of a row that was added to a list.
    row: list[str] = []
    # The title of a dialog that went.
    closed: str | None = None


def label(node: SnapshotNode) -> str:
    return node.full_name or node.name


def dialog_title(dialog: SnapshotNode) -> str:
    return next((label(node) for node in dialog.walk() if label(node)), "")


def dialogs(root: SnapshotNode | None) -> list[SnapshotNode]:
    return [node for node in root.walk() if node.role in DIALOG_ROLES] if root else []


def walk_with_ancestors(root: SnapshotNode) -> Iterator[tuple[SnapshotNode, tuple[SnapshotNode, ...]]]:
    stack: list[tuple[SnapshotNode, tuple[SnapshotNode, ...]]] = [(root, ())]
    while stack:
        node, ancestors = stack.pop()
        yield node, ancestors
        below = (*ancestors, node)
        stack += [(child, below) for child in reversed(node.children)]


def new_lines(before: SnapshotNode | None, after: SnapshotNode) -> list[Change]:
    """The lines of `after` whose text `before` did not have, or had fewer times."""
    lines = [
        Change("added", node, None, ancestors, len(ancestors))
        for node, ancestors in walk_with_ancestors(after)
    ]
    return _without(lines[1:], list(before.walk()) if before else [])


def sentences(lines: Sequence[Change]) -> list[str]:
    """The text of each line, with the rest of its sentence where links cut that into several lines."""
    run_of: dict[SnapshotNode, tuple[SnapshotNode, ...]] = {}
    for parent in dict.fromkeys(line.ancestors[-1] for line in lines if line.ancestors):
        runs: list[list[SnapshotNode]] = []
        for child in parent.children:
            if runs and _continues(runs[-1][-1], child):
                runs[-1].append(child)
            else:
                runs.append([child])
        for run in runs:
            run_of |= dict.fromkeys(run, tuple(run))
    touched = dict.fromkeys(run_of[line.node] for line in lines if line.node in run_of)
    return list(filter(None, (_join([label(node) for node in run]) for run in touched)))


def summarize(effect: ActionEffect, scrub: Callable[[str], str]) -> Shown:
    def clean(text: str) -> str:
        return truncate(scrub(text), _MAX_CHARS)

    removed = [each.node for each in effect.changes if each.kind == "removed"]
    if effect.navigated:
        arrived = new_lines(effect.before, effect.after)
    else:
        # Text that only moved, as when a list closes up over a deleted row, is not new.
        replaced = [each.old_node for each in effect.changes if each.old_node]
        arrived = _without([c for c in effect.changes if c.kind in ("added", "changed")], removed + replaced)
    arrived = [each for each in arrived if _PAGE_FRAME_ROLES.isdisjoint(node.role for node in each.ancestors)]
    in_rows = [each.node for each in arrived if _is_in_new_row(each) and not each.node.children]
    prose = [each for each in arrived if not _is_in_new_row(each)]
    headings = sorted((each.node for each in prose if each.node.role == "heading"), key=_heading_level)
    text_lines = [each for each in prose if _is_text(each)]
    is_view = len(sentences(text_lines)) > _FEW
    aside = _lesser_sections(effect.after, headings[0]) if effect.navigated and headings else set()
    texts = [] if is_view else sentences([each for each in text_lines if each.node not in aside])
    row_was_added = not (effect.navigated or any(node.role in _ROW_ROLES for node in removed))
    still_open = {dialog_title(each.node) for each in effect.changes if _is_dialog(each, "added")}
    closed = [dialog_title(each.node) for each in effect.changes if _is_dialog(each, "removed")]
    return Shown(
        headings=[clean(label(node)) for node in headings[:_MAX_HEADINGS]],
        texts=list(map(clean, texts)),
        row=[clean(label(node)) for node in in_rows]
        if row_was_added and len(in_rows) <= _MAX_ROW_LINES
        else [],
        closed=next((clean(title) for title in closed if title not in still_open), None),
    )


def _without(lines: Sequence[Change], earlier: Sequence[SnapshotNode]) -> list[Change]:
    counts = Counter((node.role, label(node)) for node in earlier)
    fresh = []
    for line in lines:
        key = line.node.role, label(line.node)
        counts[key] -= 1
        if key[1] and counts[key] < 0:
            fresh.append(line)
    return fresh


def _lesser_sections(root: SnapshotNode, title: SnapshotNode) -> set[SnapshotNode]:
    """The lines under headings of lower rank than `title`, such as a dashboard's "Recent actions"."""
    found, is_lesser = set(), False
    for node in root.walk():
        if node.role == "heading":
            is_lesser = _heading_level(node) > _heading_level(title)
        elif is_lesser:
            found.add(node)
    return found


def _continues(previous: SnapshotNode, node: SnapshotNode) -> bool:
    """Text that is a block of its own has a `full_name`."""
    pair = (previous, node)
    return {each.role for each in pair} == {"text", "link"} and not any(each.full_name for each in pair)


def _join(pieces: list[str]) -> str:
    text = pieces[0]
    for piece in pieces[1:]:
        is_tight = text.endswith(tuple("([“«")) or piece.startswith(tuple(".,;:!?)]”»"))
        text += piece if is_tight else f" {piece}"
    return text


def _is_in_new_row(line: Change) -> bool:
    """A lone article is the page's own content, and a list of one item is often how a message is marked up."""
    if line.kind != "added":
        return False
    for parent, node in pairwise((*line.ancestors, line.node)[-line.depth - 2 :]):
        is_alone = node.role in ("article", "listitem") and not any(
            each.role == node.role and each is not node for each in parent.children
        )
        if parent.role == "log" or (node.role in _ROW_ROLES and not is_alone):
            return True
    return False


def _is_text(line: Change) -> bool:
    """Text, or the new caption of a button, as when Follow becomes Requested."""
    # The name of a line with others inside it is a label for screen readers.
    if line.node.children or any(
        node.role == "heading" or node.role in CONTROL_ROLES for node in line.ancestors
    ):
        return False
    return line.node.role in _TEXT_ROLES or (line.kind == "changed" and line.node.role == "button")


def _is_dialog(change: Change, kind: str) -> bool:
    return change.kind == kind and change.node.role in DIALOG_ROLES


def _heading_level(node: SnapshotNode) -> str:
    return next((flag for flag in node.flags if flag.startswith("level=")), "level=9")
