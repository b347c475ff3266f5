"""Finding the lines that a role or a name means, with what only the DOM knows: labels, placeholders and rows."""

import asyncio
from collections.abc import AsyncIterator

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document, Element, Frame
from chrome_agent.page.reading import guarded
from chrome_agent.page.uid_lookup import element_for_uid
from chrome_agent.snapshot import name_matching
from chrome_agent.snapshot.name_matching import NameQuery, Purpose
from chrome_agent.snapshot.node import SnapshotNode

# The probe holds only so many elements at once.
_MAX_NARROWED = 1500


async def find_lines(
    frame: Frame, root: SnapshotNode, query: NameQuery, inside: Element | str | None, purpose: Purpose
) -> list[SnapshotNode]:
    """The matches of the first reading that has any, in the order of the page."""
    async for lines in _readings(frame, root, query, purpose):
        if lines and inside is not None:
            lines = await _keep_inside(frame, lines, inside)
        if lines:
            return lines
    return []


async def _readings(
    frame: Frame, root: SnapshotNode, query: NameQuery, purpose: Purpose
) -> AsyncIterator[list[SnapshotNode]]:
    if query.role is not None:
        lines = [line for line in root.walk() if name_matching.has_role(line, query.role)]
        yield [line for line in lines if query.accepts(name_matching.name_of(line))]
        return
    labelled: set[str] | None = None
    for tier in name_matching.tiers(root, purpose):
        if tier.by == "label" and labelled is None:
            labelled = await _labelled_uids(frame, root, query)
        matches = tier.matches(query, labelled or ())
        yield name_matching.without_nested(matches, keep_outer=purpose == "container")
    if query.whole and query.name:
        # A snapshot joins a text to its neighbours, and leaves out one that a control's name repeats.
        yield [
            SnapshotNode(document.uids.uid(node), "text", query.name)
            for document in _documents(frame, root)
            for node in await guarded(document.frame, document.probe.elements_showing(query.name)) or ()
        ]


def _documents(frame: Frame, root: SnapshotNode) -> list[Document]:
    """The documents that the snapshot shows."""
    uids = {line.uid for line in root.walk() if line.role == "RootWebArea"}
    opened = [each.current_document for each in frame.page_frames.values() if each.is_responsive]
    return [each for each in opened if each and each.snapshot.root and each.snapshot.root.uid in uids]


async def _labelled_uids(frame: Frame, root: SnapshotNode, query: NameQuery) -> set[str]:
    return {
        document.uids.uid(control["node"])
        for document in _documents(frame, root)
        for control in await guarded(document.frame, document.probe.control_labels()) or ()
        if any(map(query.accepts_label, control["labels"]))
    }


async def _keep_inside(frame: Frame, lines: list[SnapshotNode], inside: Element | str) -> list[SnapshotNode]:
    if len(lines) > _MAX_NARROWED:
        raise Failure(
            "ambiguous",
            f"{len(lines)} elements match, too many to look through.",
            "Give a name, or a selector.",
        )
    elements = await asyncio.gather(*(element_for_uid(frame, line.uid) for line in lines))
    return [line for line, kept in zip(lines, await are_inside(elements, inside), strict=True) if kept]


async def are_inside(elements: list[Element], inside: Element | str) -> list[bool]:
    """For each element, whether it is in the container, or goes with the text."""
    kept: set[Element] = set()
    for document in dict.fromkeys(element.document for element in elements):
        own = [element for element in elements if element.document is document]
        if isinstance(inside, str) or inside.document is document:
            answers = await document.probe.are_inside(inside, own)
            kept.update(element for element, answer in zip(own, answers, strict=True) if answer)
        elif parent := document.frame.parent:
            owner = await (await parent.document()).element_for_node(await document.frame.owner_node())
            if owner and (await are_inside([owner], inside))[0]:
                kept.update(own)
    return [element in kept for element in elements]
