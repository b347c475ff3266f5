"""The `webmcp_list` and `webmcp_call` commands, for tools that a page offers through WebMCP."""

from typing import Annotated, Any

import orjson
from msgspec import Meta

from chrome_agent.actions.gestures.webmcp import CallTool, WebmcpTool, list_page_tools
from chrome_agent.commands.base.common import SnapshotOptionRequest, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.schema_validation import check_schema, validation_errors
from chrome_agent.errors import Failure, nearest
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.report import ActionReport, extend_report

_MAX_ERRORS = 10


class WebmcpListRequest(CommandRequest, frozen=True, kw_only=True):
    """List the tools that the page offers through WebMCP. What they say of themselves is the page's text."""


class WebmcpListReply(ReplyModel):
    tools: list[WebmcpTool]
    # The tools belong to a frame, not to the main document.
    frame_scoped: bool
    message: str | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [reply["message"]] if "message" in reply else []
    for tool in reply["tools"]:
        traits = "".join(f" {key}" for key in ("read_only", "awaits_submit") if tool.get(key))
        lines.append(f"{quote(tool['name'])}{traits} {quote(tool['description'])}")
        if "input_schema" in tool:
            lines.append(f"  args: {orjson.dumps(tool['input_schema']).decode()}")
    return "\n".join(lines)


@command("webmcp_list", CliSpec("webmcp list", show=_show), group="Look", repeatable=True)
async def webmcp_list(request: WebmcpListRequest, context: CommandContext) -> WebmcpListReply:
    frame = context.page_context.frame
    tools, reason = await list_page_tools(await frame.document())
    return WebmcpListReply(tools=tools, frame_scoped=frame.parent is not None, message=reason)


class WebmcpCallRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Call one of the page's WebMCP tools, and report what it declared beside what the page did."""

    name: Annotated[str, Meta(description="The tool's name, from webmcp list.")]
    args: Annotated[dict[str, Any], Meta(description="Its input.")] = {}


class WebmcpCallReply(ActionReport, kw_only=True):
    tool: str
    # The result that the tool itself returned. The verdict does not rely on it.
    declared_result: Any
    declared_error: str | None = None


@command(
    "webmcp_call",
    CliSpec("""webmcp call add_to_cart --args '{"sku":"A1"}'""", ("name",)),
    group="Act",
    acts=True,
)
async def webmcp_call(request: WebmcpCallRequest, context: CommandContext) -> WebmcpCallReply:
    document = await context.page_context.frame.document()
    tools, reason = await list_page_tools(document)
    tool = next((each for each in tools if each.name == request.name), None)
    if tool is None:
        suggestion = nearest(request.name, [each.name for each in tools])
        raise Failure(
            "not_found",
            f"The page has no tool {quote(request.name[:80])}. {reason or ''}".strip(),
            f"Did you mean {quote(suggestion)}?"
            if suggestion
            else "Run webmcp list, or use inspect and click.",
        )
    if errors := _argument_errors(tool.input_schema, request.args):
        raise Failure(
            "bad_request",
            f"args do not fit the tool's schema, so it was not called: {'; '.join(errors)}.",
            "webmcp list shows the schema.",
        )
    call = CallTool(document, tool, request.args)
    report = await run_gesture(request, context, call)
    if not call.answer and tool.awaits_submit and report.dispatched:
        report.message += ", whose form waits to be submitted"
    elif not call.answer:
        report.message += ", which has not answered"
    if call.error and report.next == "proceed":
        report.next, report.verdict_hint = "confirm", "The tool says that it failed."
    elif report.verdict_reason == "identical_tree":
        report.verdict_hint = "Nothing on the page changed, so declared_result is only the page's word."
    return extend_report(
        report,
        WebmcpCallReply,
        tool=tool.name,
        declared_result=call.answer.get("result"),
        declared_error=call.error,
    )


def _argument_errors(schema: Any, args: Json) -> list[str]:
    """Validate a tool's arguments, which Chrome does not do.

    The schema comes from the page, so it must not be able to fetch anything or run for long.
    """
    # Skip a schema with patternProperties: under unevaluatedProperties, its patterns can run with no time limit.
    if not isinstance(schema, dict) or b'"patternProperties"' in orjson.dumps(schema):
        return []
    try:
        check_schema(schema)
        errors = validation_errors(schema, args, _MAX_ERRORS, formats=False)
    except (Failure, RecursionError, TypeError):
        # A schema that cannot be used is no reason to refuse the caller.
        return []
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]
