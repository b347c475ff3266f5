"""Drawing the uids of controls on a screenshot. The page itself is not changed."""

import asyncio
import io
from collections import defaultdict

from chrome_agent.page.frame import Document
from chrome_agent.page.geometry import frame_to_tab_transform
from chrome_agent.page.page import Page
from chrome_agent.page.reading import guarded, read
from chrome_agent.screenshot.viewport import Box, boxes_in_tab
from chrome_agent.snapshot.node import CONTROL_ROLES, SnapshotNode

_ANNOTATED_ROLES = CONTROL_ROLES | {
    "DisclosureTriangle",
    "Date",
    "DateTime",
    "InputTime",
    "ColorWell",
    "Canvas",
}
_COLOURS = ("#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c", "#00695c")
_BATCH_SIZE = 500
_FONT_SIZE = 12


async def find_controls(page: Page, area: Box) -> list[tuple[SnapshotNode, Box]]:
    """In the snapshot's order: each control that shows in `area`, with its box on the tab."""
    root = await read(page.frames.main)
    controls = [
        control for control in root.walk() if control.role in _ANNOTATED_ROLES or "clickable" in control.flags
    ]
    documents = [each for frame in page.frames if (each := frame.current_document)]
    nodes: defaultdict[Document, dict[str, int]] = defaultdict(dict)
    for control in controls:
        for document in documents:
            if (node := document.uids.node(control.uid)) and node in document.mirror.nodes:
                nodes[document][control.uid] = node
                break
    boxes: dict[str, Box] = {}
    for document, document_nodes in nodes.items():
        boxes |= await guarded(document.frame, _visible_boxes(document, document_nodes)) or {}
    shown = [(control, boxes[control.uid].intersection(area)) for control in controls if control.uid in boxes]
    return [(control, box) for control, box in shown if not box.empty]


async def _visible_boxes(document: Document, nodes: dict[str, int]) -> dict[str, Box]:
    uids = list(nodes)
    found: dict[str, Box] = {}
    for index in range(0, len(uids), _BATCH_SIZE):
        batch = uids[index : index + _BATCH_SIZE]
        object_ids = await asyncio.gather(
            *(document.object_id(nodes[uid]) for uid in batch), return_exceptions=True
        )
        resolved = {
            uid: object_id
            for uid, object_id in zip(batch, object_ids, strict=True)
            if isinstance(object_id, str)
        }
        rects = await document.probe.visible_boxes(resolved.values(), uncovered=True)
        found |= {uid: Box.of(rect) for uid, rect in zip(resolved, rects, strict=True) if rect}
    boxes = dict(zip(found, await boxes_in_tab(document.frame, list(found.values())), strict=True))
    for frame in document.frame.self_and_ancestors():
        if frame.parent and (
            owner := await (await frame.parent.document()).element_for_node(await frame.owner_node())
        ):
            transform = await frame_to_tab_transform(frame.parent)
            centres = [
                transform.apply_inverse(box.left + box.width / 2, box.top + box.height / 2)
                for box in boxes.values()
            ]
            hits = await asyncio.gather(*(owner.probe.hit_test_frame(*centre) for centre in centres))
            boxes = {uid: boxes[uid] for uid, hit in zip(boxes, hits, strict=True) if not hit["receiver"]}
    return boxes


def draw_labels(
    data: bytes, marks: list[tuple[str, Box]], scale: float, format: str, quality: int | None
) -> bytes:
    """Outline each box and put its uid beside it. The boxes are in image pixels."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.open(io.BytesIO(data)).convert("RGB")
    pen, size = ImageDraw.Draw(image), round(_FONT_SIZE * max(scale, 1))
    font, line = ImageFont.load_default(size), max(round(1.5 * scale), 1)
    coloured = [(uid, box, _COLOURS[index % len(_COLOURS)]) for index, (uid, box) in enumerate(marks)]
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
    """The position at the box's edge where a label covers least. Covering labels is worse than covering controls."""
    corners = [
        (box.left, box.top - height),
        (box.right, box.top),
        (box.left - width, box.top),
        (box.left, box.bottom),
        (box.right - width, box.top),
        (box.left, box.top),
    ]
    candidates = [
        Box(0, 0, width, height).moved(max(min(x, size[0] - width), 0), max(min(y, size[1] - height), 0))
        for x, y in corners
    ]
    around = Box(box.left - width, box.top - height, box.right + width, box.bottom + height)
    weighted = [(label, 20) for label in labels] + [(other, 1 if other is box else 2) for _, other in marks]
    near = [
        (each, weight) for each, weight in weighted if each.top < around.bottom and each.bottom > around.top
    ]

    def hidden_area(candidate: Box) -> float:
        overlaps = ((candidate.intersection(each), weight) for each, weight in near)
        return sum(
            overlap.width * overlap.height * weight for overlap, weight in overlaps if not overlap.empty
        )

    return min(candidates, key=hidden_area)
