"""The `inspect`, `diff` and `text` commands, which read the page."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.actions.gestures.scroll import Wheel
from chrome_agent.actions.runner import run_action
from chrome_agent.commands.base.common import TargetRequest, prefers_compact
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.patterns import text_or_regex_matcher
from chrome_agent.commands.base.settings import MaxDepth
from chrome_agent.errors import Failure
from chrome_agent.page import reading, targets
from chrome_agent.page.frame import Document
from chrome_agent.page.page import Page
from chrome_agent.snapshot import render
from chrome_agent.snapshot.delta import ChangeCounts, count_changes, render_delta, render_overview
from chrome_agent.snapshot.diff import diff as difference
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.snapshot.outline import render_outline, section_of
from chrome_agent.types import Json, ReplyModel

ViewportOnly = Annotated[bool, Meta(description="Only what is on screen.")]
_MAX_SCROLL_STEPS = 30
_SCROLL_PIXELS = 700


class InspectRequest(TargetRequest, frozen=True, kw_only=True):
    """Show the page as a tree of roles, names and uids.

    A uid stays valid for as long as its node lives.
    """

    uid: Annotated[str, Meta(description="Only this node and what is in it.")] | None = None
    outline: Annotated[bool, Meta(description="Only landmarks, headings and forms, with their sizes.")] = (
        False
    )
    section: Annotated[bool, Meta(description="With a heading's uid: also what stands under it.")] = False
    format: (
        Annotated[Literal["full", "compact"], Meta(description="`compact` is shorter; the default over MCP.")]
        | None
    ) = None
    interactive: Annotated[bool, Meta(description="Only controls, headings, dialogs and messages.")] = False
    filter: Annotated[str, Meta(description="Only these roles, separated by commas.")] | None = None
    grep: (
        Annotated[str, Meta(description="Only lines that match, in any case, and their ancestors.")] | None
    ) = None
    viewport: ViewportOnly = False
    max_depth: MaxDepth | None = None
    urls: Annotated[bool, Meta(description="Show where links lead.")] = False
    verbose: Annotated[bool, Meta(description="Every node, as Chrome has it.")] = False
    scroll: Annotated[bool, Meta(description="First scroll down, so that lazy content loads.")] = False
    limit: (
        Annotated[int, Meta(ge=1, description="Most lines; with scroll, stop when there are so many.")] | None
    ) = None
    max_chars: Annotated[int, Meta(ge=1, description="Most characters; go on from next_offset.")] | None = (
        None
    )
    offset: Annotated[int, Meta(ge=0, description="The character to start from.")] = 0

    def check(self) -> None:
        if not targets.is_specified(self) and self.section:
            raise Failure(
                "bad_request", "section needs a uid or another target.", "Give a heading, from outline."
            )
        if self.outline and (self.interactive or self.filter or self.grep or self.viewport or self.verbose):
            raise Failure(
                "bad_request",
                "outline takes no filter but uid.",
                "Leave out the others, or leave out outline.",
            )


class InspectReply(ReplyModel):
    snapshot: str
    total_chars: int
    truncated: bool
    next_offset: int | None


def _show_snapshot(reply: Json, _: Json) -> str:
    """The text that is printed after the snapshot."""
    if reply["truncated"]:
        return f"… cut, of {reply['total_chars']} characters; go on with --offset {reply['next_offset']}"
    return "" if reply["snapshot"] else "Nothing matches."


@command(
    "inspect",
    CliSpec("inspect --interactive", aliases=("snap", "snapshot", "tree"), show=_show_snapshot),
    group="Look",
    repeatable=True,
)
async def inspect(request: InspectRequest, context: CommandContext) -> InspectReply:
    lines = await _snapshot_lines(request, context)
    if request.scroll:
        lines = await _scroll_through(request, context, lines)
    full_text = "\n".join(lines)
    end = (
        len(full_text)
        if request.max_chars is None
        else min(len(full_text), request.offset + request.max_chars)
    )
    text = full_text[request.offset : end]
    if request.limit is not None and text.count("\n") >= request.limit:
        text = "\n".join(text.split("\n", request.limit)[: request.limit]) + "\n"
    elif end < len(full_text) and "\n" in text:
        text = text[: text.rindex("\n") + 1]
    end = request.offset + len(text)
    truncated = end < len(full_text)
    return InspectReply(
        snapshot=text, total_chars=len(full_text), truncated=truncated, next_offset=end if truncated else None
    )


async def _snapshot_lines(request: InspectRequest, context: CommandContext) -> list[str]:
    page, frame = context.page, context.page_context.frame
    # The root's uid names the document, which is no element.
    located = None
    if request.target and (request.uid is None or request.inside is not None):
        located = await targets.locate(context.page_context, request, "container")
    # Verbose output needs a full read, since the AX mirror does not track Chrome's nodes inside a field.
    root = await reading.read_visible(frame, from_chrome=request.verbose)
    if frame.parent is None:
        page.last_snapshot = root
    document = await frame.document()
    subtrees, node = [root], document.node
    if located or request.uid not in (None, root.uid):
        element = located or await targets.by_uid(page, request.uid or "")
        document, node = element.document, element.node
        await reading.read_visible(document.frame)
        subtrees = document.snapshot.branch(node)
        if request.section or request.outline:
            subtrees = list(section_of(root, element.uid) or subtrees)
    if request.outline:
        top = SnapshotNode(located.uid if located else request.uid or "", "section", children=tuple(subtrees))
        return render_outline(subtrees[0] if len(subtrees) == 1 else top, page.secrets.scrub)
    if request.verbose and node in document.mirror.nodes:
        subtrees = [_verbose_tree(document, node)]
    options = render.RenderOptions(
        max_depth=context.settings.max_depth if request.max_depth is None else request.max_depth,
        roles={role.strip().lower() for role in (request.filter or "").split(",")} - {""},
        interactive=request.interactive,
        grep=text_or_regex_matcher(request.grep) if request.grep else None,
        visible=await _uids_on_screen(page) if request.viewport else None,
        urls=request.urls,
        compact=request.format == "compact" if request.format else prefers_compact(context),
    )
    return [
        line for subtree in subtrees for line in render.render_lines(subtree, options, page.secrets.scrub)
    ]


async def _scroll_through(request: InspectRequest, context: CommandContext, lines: list[str]) -> list[str]:
    """Scroll down and return the snapshot's lines.

    With `filter`, lines that a virtual list has since dropped are kept. Otherwise the final tree is returned.
    """
    seen = dict.fromkeys(lines)
    for _ in range(_MAX_SCROLL_STEPS):
        if (
            len(seen if request.filter else lines) >= (request.limit or float("inf"))
            or context.page_context.time_left < 5
        ):
            break
        wheel = Wheel("down", _SCROLL_PIXELS, None)
        report = await run_action(context.page_context, wheel)
        context.page_context.input_sent = False
        lines = await _snapshot_lines(request, context)
        seen.update(dict.fromkeys(lines))
        if not (wheel.scrolled and wheel.scrolled.by_y) and not report.delta:
            break
    return list(seen) if request.filter else lines


def _verbose_tree(document: Document, node: int) -> SnapshotNode:
    def child_frame_tree(owner: int) -> SnapshotNode | None:
        frame = document.frame.child_for_owner(owner)
        child_document = frame and frame.current_document
        return (
            _verbose_tree(child_document, child_document.node)
            if child_document and child_document.node in child_document.mirror.nodes
            else None
        )

    return document.snapshot.raw_tree(node, document.uids, child_frame_tree)


async def _uids_on_screen(page: Page) -> set[str]:
    uids: set[str] = set()
    for frame in page.frames:
        document = frame.current_document
        parent_document = frame.parent and frame.parent.current_document
        if not document or (
            parent_document and parent_document.uids.uid(await frame.owner_node()) not in uids
        ):
            continue
        nodes = document.mirror.nodes
        for id in await reading.guarded(frame, document.probe.nodes_on_screen()) or ():
            children = [nodes[child] for child in nodes[id].children if child in nodes] if id in nodes else []
            texts = [child.id for child in children if child.role.value == "StaticText" and child.id > 0]
            uids.update(map(document.uids.uid, (id, *texts)))
    return uids


class DiffRequest(CommandRequest, frozen=True, kw_only=True):
    """Show what has changed since the last inspect."""


class DiffReply(ChangeCounts, kw_only=True):
    diff: str


@command(
    "diff",
    CliSpec("diff", show=lambda reply, _: reply["diff"] or "No change."),
    group="Look",
    repeatable=True,
)
async def diff(request: DiffRequest, context: CommandContext) -> DiffReply:
    page = context.page
    before = page.last_snapshot
    if before is None:
        raise Failure(
            "not_found",
            "There is no earlier snapshot of this page in this engine.",
            "Run inspect first. Between CLI commands, that takes the daemon.",
        )
    after = await reading.read_visible(page.frames.main)
    if after.uid != before.uid:
        return DiffReply(
            added=after.size, document_changed=True, diff=render_overview(after, 0, page.secrets.scrub)
        )
    snapshot_diff = difference(before, after)
    counts = msgspec.structs.asdict(count_changes(snapshot_diff.changes, after, snapshot_diff.replaced))
    return DiffReply(**counts, diff=render_delta(snapshot_diff.changes, 0, page.secrets.scrub))


class TextRequest(TargetRequest, frozen=True, kw_only=True):
    """Give the rendered text of the page, or of one element."""

    viewport: ViewportOnly = False
    truncate: Annotated[int, Meta(ge=0, description="Most characters.")] | None = None


class TextReply(ReplyModel):
    text: str
    truncated: bool = False
    full_length: int | None = msgspec.field(default=None, name="fullLength")
    matches: int | None = None


def _show_text(reply: Json, _: Json) -> str:
    return str(reply["text"]) + (
        f"\n… cut, of {reply['fullLength']} characters" if "truncated" in reply else ""
    )


@command(
    "text",
    CliSpec("text --selector main --truncate 2000", ("uid",), show=_show_text),
    group="Look",
    repeatable=True,
)
async def text(request: TextRequest, context: CommandContext) -> TextReply:
    frame, secrets = context.page_context.frame, context.page.secrets
    element = await targets.locate(context.page_context, request) if request.target else None
    inner_frame = element and await targets.content_frame(element)
    if element and not inner_frame:
        rendered = await element.probe.text(viewport_only=request.viewport)
        secrets.add(rendered["secrets"])
        reply = TextReply(
            text=secrets.scrub(rendered["text"]), matches=element.matches if element.matches > 1 else None
        )
    else:
        reply = TextReply(text=await reading.text(inner_frame or frame, viewport=request.viewport))
    if request.truncate is not None and len(reply.text) > request.truncate:
        reply.text, reply.truncated, reply.full_length = reply.text[: request.truncate], True, len(reply.text)
    return reply
