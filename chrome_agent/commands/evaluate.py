"""The `eval` and `cdp` commands, which run a caller's JavaScript or DevTools Protocol call."""

from typing import Annotated, Any, Literal

import orjson
from msgspec import Meta

from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.common import TargetRequest
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.commands.base.schema_validation import Schema, check_schema, validate_result
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.cdp_events import CdpEventBuffer
from chrome_agent.page import targets
from chrome_agent.page.evaluation import evaluate
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.types import Json, ReplyModel


class EvalRequest(TargetRequest, frozen=True, kw_only=True):
    """Run JavaScript in the page and give its value.

    An expression, or statements with `return`. Promises are awaited. There is no verdict, and the
    result is not redacted. The script sees a target as `el`, and runs in its frame.
    """

    expression: Annotated[str, Meta(description="The script.")]
    args: Annotated[Any, Meta(description="JSON that the script sees as `args`.")] = None
    selector: Annotated[str, Meta(description="An element that the script sees as `el`.")] | None = None
    schema: Schema | None = None

    def check(self) -> None:
        super().check()
        check_schema(self.schema)


class ResultReply(ReplyModel):
    result: Any


class _EvalFlags(ReplyModel):
    file: (
        Annotated[str, Meta(description="Read the script from this file; `-` alone reads stdin.")] | None
    ) = None


async def _script_from_file(values: Json, shell: Shell) -> Json:
    if "file" in values and "expression" in values:
        raise Failure("bad_request", "Both a script and --file are given.", "Give one of them.")
    if "file" in values or values.get("expression") == "-":
        values["expression"] = await shell.read(values.pop("file", "-"))
    return values


def _show(reply: Json, _: Json) -> str:
    return orjson.dumps(reply["result"]).decode()


@command(
    "eval",
    CliSpec(
        'eval "document.title"', ("expression",), ("js", "execute"), _EvalFlags, _script_from_file, _show
    ),
    group="Look",
    runs_script=True,
    unredacted=("result",),
)
async def eval_(request: EvalRequest, context: CommandContext) -> ResultReply:
    element = await targets.locate(context.page_context, request, "exist") if request.target else None
    document = element.document if element else await context.page_context.frame.document()
    try:
        result = await evaluate(document, request.expression, args=request.args, element=element)
    except DocumentGone:
        # The script itself may have navigated the page, so it must not be treated as not run.
        context.page_context.input_sent = True
        raise
    validate_result(request.schema, result, context.page.secrets.scrub)
    return ResultReply(result=result)


class CdpRequest(CommandRequest, frozen=True, kw_only=True):
    """Send one DevTools Protocol call. The result is not redacted."""

    method: Annotated[str, Meta(description="Domain.method")]
    params: Annotated[dict[str, Any], Meta(description="Its parameters.")] = {}
    scope: Annotated[Literal["page", "browser"], Meta(description="The session to send it on.")] = "page"


@command(
    "cdp",
    CliSpec("cdp Browser.getVersion --scope browser", ("method", "params"), show=_show),
    group="Browser",
    runs_script=True,
    exposes_cdp=True,
    during_dialog=True,
    unredacted=("result",),
)
async def cdp(request: CdpRequest, context: CommandContext) -> ResultReply:
    session = context.page.session if request.scope == "page" else context.pages.chrome.root
    try:
        result = await session.send(request.method, **request.params)
    except CdpError as error:
        context.page.raise_if_blocked()
        if isinstance(error, Failure):
            raise
        raise Failure(
            "bad_request",
            f"Chrome refused {request.method}: {error.message}",
            "Check the method and its params against the DevTools Protocol, or try the other scope.",
        ) from error
    if request.scope == "page":
        context.page.feature(CdpEventBuffer).record_call(request.method)
    return ResultReply(result=result)
