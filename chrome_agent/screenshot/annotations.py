"""The uids of what can be acted on, drawn on a picture. The page itself is not touched."""

import asyncio
import io
from collections import defaultdict

from chrome_agent.page.frame import Document
from chrome_agent.page.geometry import to_tab
from chrome_agent.page.page import Page
from chrome_agent.page.reading import guarded, read
from chrome_agent.screenshot.viewport import Box, boxes_in_tab
from chrome_agent.snapshot.node import CONTROLS, SnapshotNode

_ANNOTATED_ROLES = CONTROLS | {"DisclosureTriangle", "Date", "DateTime", "InputTime", "ColorWell", "Canvas"}
_COLOURS = ("#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c", "#00695c")
_BATCH_SIZE = 500
_FONT_SIZE = 12


async def find_controls(page: Page, area: Box) -> list[tuple[SnapshotNode, Box]]:
    """In the snapshot's order: each control that shows in `area`, with its box on the tab."""
    root = await read(page.frames.main)
    items = [item for item in root.walk() if item.role in _ANNOTATED_ROLES or "clickable" in item.flags]
    documents = [each for frame in page.frames if (each := frame.current_document)]
    nodes: defaultdict[Document, dict[str, int]] = defaultdict(dict)
    for item in items:
        for document in documents:
            if (node := document.uids.node(item.uid)) and node in document.mirror.nodes:
                nodes[document][item.uid] = node
                break
    boxes: dict[str, Box] = {}
    for document, own in nodes.items():
        boxes |= await guarded(document.frame, _visible_boxes(document, own)) or {}
    shown = [(item, boxes[item.uid].intersection(area)) for item in items if item.uid in boxes]
    return [(item, box) for item, box in shown if not box.empty]


async def _visible_boxes(document: Document, nodes: dict[str, int]) -> dict[str, Box]:
    uids = list(nodes)
    found: dict[str, Box] = {}
    for at in range(0, len(uids), _BATCH_SIZE):
        some = uids[at : at + _BATCH_SIZE]
        remotes = await asyncio.gather(
            *(document.object_id(nodes[uid]) for uid in some), return_exceptions=True
        )
        live = {uid: remote for uid, remote in zip(some, remotes, strict=True) if isinstance(remote, str)}
        seen = await document.call("picture/boxes", True, nodes=tuple(live.values()))
        found |= {uid: Box.of(rect) for uid, rect in zip(live, seen, strict=True) if rect}
    boxes = dict(zip(found, await boxes_in_tab(document.frame, list(found.values())), strict=True))
    for frame in document.frame.self_and_ancestors():
        if frame.parent and (
            owner := await (await frame.parent.document()).element_for_node(await frame.owner_node())
        ):
            place = await to_tab(frame.parent)
            centres = [
                place.undo(box.left + box.width / 2, box.top + box.height / 2) for box in boxes.values()
            ]
            passed = await asyncio.gather(*(owner.call("passes", *centre) for centre in centres))
            boxes = {uid: boxes[uid] for uid, way in zip(boxes, passed, strict=True) if not way["receiver"]}
    return boxes


def draw_labels(
    data: bytes, marks: list[tuple[str, Box]], scale: float, format: str, quality: int | None
) -> bytes:
    """Outline each box and put its uid beside it. The boxes are in image pixels."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.open(io.BytesIO(data)).convert("RGB")
    pen, size = ImageDraw.Draw(image), round(_FONT_SIZE * max(scale, 1))
    font, line = ImageFont.load_default(size), max(round(1.5 * scale), 1)
    coloured = [(uid, box, _COLOURS[at % len(_COLOURS)]) for at, (uid, box) in enumerate(marks)]
    for _, box, colour in coloured:
        pen.rectangle(box, outline=colour, width=line)
    labels: list[Box] = []
    for uid, box, colour in coloured:
        label = _place_label(
            box, pen.textlength(uid, font) + size / 2, size * 1.15, image.size, labels, marks
        )
        labels.append(label)
        pen.rectangle(label, fill=colour)
        middle = (label.left + label.width / 2, label.top + label.height / 2)
        pen.text(middle, uid, fill="white", font=font, anchor="mm")
    out = io.BytesIO()
    image.save(out, format, quality=80 if quality is None else quality)
    return out.getvalue()


def _place_label(
    box: Box,
    width: float,
    height: float,
    size: tuple[int, int],
    labels: list[Box],
    marks: list[tuple[str, Box]],
) -> Box:
    """The place at the box's edge where a label hides least: other labels above all, then controls."""
    corners = [
        (box.left, box.top - height),
        (box.right, box.top),
        (box.left - width, box.top),
        (box.left, box.bottom),
        (box.right - width, box.top),
        (box.left, box.top),
    ]
    spots = [
        Box(0, 0, width, height).moved(max(min(x, size[0] - width), 0), max(min(y, size[1] - height), 0))
        for x, y in corners
    ]
    around = Box(box.left - width, box.top - height, box.right + width, box.bottom + height)
    weighted = [(label, 20) for label in labels] + [(other, 1 if other is box else 2) for _, other in marks]
    near = [
        (each, weight) for each, weight in weighted if each.top < around.bottom and each.bottom > around.top
    ]

    def hidden(spot: Box) -> float:
        overlaps = ((spot.intersection(each), weight) for each, weight in near)
        return sum(part.width * part.height * weight for part, weight in overlaps if not part.empty)

    return min(spots, key=hidden)
