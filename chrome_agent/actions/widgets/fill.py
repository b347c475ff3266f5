"""Choosing how a target is filled: as a text field, or as one of the widgets that only look like one."""

from collections.abc import Sequence

from chrome_agent.actions.fields import Field, SetValueGesture, field_at
from chrome_agent.actions.widgets.code_boxes import FillCodeBoxes
from chrome_agent.actions.widgets.code_editor import FillCodeEditor
from chrome_agent.actions.widgets.commit import Commit
from chrome_agent.actions.widgets.date_segments import FillDateSegments
from chrome_agent.actions.widgets.editor_block import FillEditorBlock
from chrome_agent.actions.widgets.grid_cell import FillGridCell
from chrome_agent.actions.widgets.slider import SetRange
from chrome_agent.actions.widgets.text_field import Fill
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import field_query
from chrome_agent.page import targets
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element
from chrome_agent.secrets import hosts


async def fill_gesture(
    page_context: PageCommandContext,
    target: targets.Target | Element,
    text: str,
    *,
    secret: bool,
    only_on: Sequence[hosts.HostPattern],
    commit: Commit,
) -> SetValueGesture:
    """`only_on`: the hosts that a fetched secret is confined to. No frame is told of it before it is allowed."""
    secret = secret or bool(only_on)
    if secret:
        page_context.page.secrets.add([text])
    element = (
        target
        if isinstance(target, Element)
        else await targets.locate(page_context, target, "fill", None if only_on else field_query(text))
    )
    if only_on:
        hosts.require_allowed_origin(only_on, await element.document.probe.origin())
    field = await field_at(element, text)
    if field.variant == "boxes":
        return FillCodeBoxes(field.element, text, secret=secret, confined=bool(only_on), commit=commit)
    if field.variant is None or (only_on and field.variant != "terminal"):
        return Fill(field, text, secret=secret, confined=bool(only_on), commit=commit)
    gesture = _widget_gesture(field, text, commit)
    gesture.secret = secret
    return gesture


def _widget_gesture(field: Field, text: str, commit: Commit) -> SetValueGesture:
    match field.variant:
        case "code":
            return FillCodeEditor(field.element, text)
        case "segments":
            return FillDateSegments(field.element, text, commit)
        case "range":
            return SetRange(field.element, text)
        case "block":
            return FillEditorBlock(field.element, text)
        case "cell":
            return FillGridCell(field.element, text)
        case _:
            raise Failure(
                "not_actionable",
                f"{field.element.uid} is a terminal, which has no text to replace.",
                "Use type.",
            )
