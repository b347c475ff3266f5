"""The `analyze` command, which takes scripts, bodies and captures apart."""

import asyncio
import base64
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from chrome_agent.analysis.limits import MAX_BYTES, too_large
from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.commands.base.output_paths import output_path
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel

if TYPE_CHECKING:
    from chrome_agent.analysis.jobs import AnalysisFindings, AnalysisJob

AnalysisKind = Literal[
    "js", "bytes", "body", "protobuf", "grpc", "http", "http2", "dns", "protocol", "wasm", "api"
]
# Spelled out, since an MCP schema cannot say that any value will do.
_Argument = str | int | float | bool | dict[str, Any]
_INPUTS = ("file", "hex", "base64", "text", "script", "request")
_JS_MODES = ("pattern", "function", "origin", "signs", "rewrite")
# The kinds that each option goes with.
_OPTION_KINDS = dict.fromkeys((*_JS_MODES, "vectors"), ("js",)) | {
    "lines": ("protobuf", "grpc", "protocol"),
    "encode": ("bytes", "protobuf", "grpc"),
    "block": ("bytes",),
    "content_type": ("body",),
    "descriptor": ("protobuf", "grpc", "body"),
    "message": ("protobuf", "grpc", "body"),
    "infer": ("protobuf", "grpc"),
    "build": ("protobuf", "grpc"),
    "compression": ("grpc",),
    "status": ("grpc",),
    "hpack": ("http2",),
    "type_field": ("protocol",),
    "filter": ("api",),
}
_DEFAULT_TIMEOUT_S = 600
_DEFAULT_CALL_LIMIT_S = 5


def _text(description: str) -> Meta:
    return Meta(min_length=1, description=description)


class AnalyzeRequest(CommandRequest, frozen=True, kw_only=True):
    """Take apart a script, a body, a capture or a HAR, from a file or from the page.

    It needs the analyze extra. `js` alone gives an outline. `api` sums up a HAR's calls. Only `vectors` runs the
    input, in a throw-away page with no network.
    """

    kind: Annotated[AnalysisKind, Meta(description="What the input is. bytes tells you, if you do not know.")]
    file: (
        Annotated[list[str] | str, Meta(description="The input's path; - is stdin. Several are samples.")]
        | None
    ) = None
    hex: Annotated[list[str] | str, Meta(description="The input, as hex.")] | None = None
    base64: Annotated[list[str] | str, Meta(description="The input, as base64.")] | None = None
    text: Annotated[list[str] | str, Meta(description="The input itself.")] | None = None
    script: (
        Annotated[str, _text("The input is this loaded script or original file, by its name's end.")] | None
    ) = None
    request: (
        Annotated[
            list[int | str] | int | str,
            Meta(
                description='The input is this request of network: its body or messages; "12.3" is one message.'
            ),
        ]
        | None
    ) = None
    direction: (
        Annotated[Literal["sent", "received"], Meta(description="request: only what went this way.")] | None
    ) = None
    credentials: Annotated[bool, Meta(description="request: show cookies, tokens and keys.")] = False
    lines: Annotated[bool, Meta(description="Each line of the input is a sample.")] = False
    decode: (
        Annotated[str, _text("Undo these first, as in base64,gzip. Also hex, url, deflate, brotli, zstd.")]
        | None
    ) = None
    encode: (
        Annotated[str, _text("bytes, build: apply these, or a digest such as sha256, to the output.")] | None
    ) = None
    pattern: Annotated[str, _text("js: find code like fetch($URL, $$$).")] | None = None
    function: (
        Annotated[str, _text("js: this function, by name or LINE:COLUMN, with all that it uses.")] | None
    ) = None
    origin: (
        Annotated[str, _text("js: where this variable, or the value at LINE:COLUMN, comes from.")] | None
    ) = None
    signs: Annotated[bool, Meta(description="js: signs of obfuscation, cryptography and risky sinks.")] = (
        False
    )
    rewrite: Annotated[bool, Meta(description="js: undo obfuscation, and format.")] = False
    vectors: (
        Annotated[
            list[list[_Argument | list[Any] | None] | _Argument | None],
            Meta(
                min_length=1,
                max_length=10_000,
                description="js: run function on each of these lists of arguments.",
            ),
        ]
        | None
    ) = None
    compare: (
        Annotated[str, _text("vectors: the function to compare with. Two inputs are compared too.")] | None
    ) = None
    seconds: (
        Annotated[float, Meta(gt=0, le=600, description="vectors: the most that one call may take: 5.")]
        | None
    ) = None
    block: (
        Annotated[int, Meta(ge=16, description="bytes: the size of the blocks whose entropy is given.")]
        | None
    ) = None
    content_type: (
        Annotated[str, _text("body: its Content-Type, or a word like cbor. Otherwise it is guessed.")] | None
    ) = None
    descriptor: (
        Annotated[str, _text("The path of a protobuf descriptor set, for names and types.")] | None
    ) = None
    message: Annotated[str, _text("The message's type in the descriptor.")] | None = None
    infer: Annotated[bool, Meta(description="protobuf, grpc: write a .proto that fits the samples.")] = False
    build: Annotated[
        bool, Meta(description="protobuf, grpc: encode the inputs. With a descriptor they are JSON.")
    ] = False
    compression: (
        Annotated[Literal["gzip", "deflate", "zstd"], Meta(description="grpc: of the frames.")] | None
    ) = None
    status: (
        Annotated[int, Meta(ge=0, description="grpc build: add gRPC-web trailers with this status.")] | None
    ) = None
    hpack: Annotated[bool, Meta(description="http2: the input is one header block.")] = False
    type_field: (
        Annotated[str, _text("protocol: where a message's type is: OFFSET, OFFSET:SIZE or a JSON key.")]
        | None
    ) = None
    filter: Annotated[str, _text("api: only calls whose URL contains this.")] | None = None
    limit: Annotated[int, Meta(ge=1, description="Most entries of each list.")] = 50
    out: (
        Annotated[
            str, _text("A path for the code, bytes, .proto or OpenAPI; otherwise for the whole result.")
        ]
        | None
    ) = None

    def given(self) -> Json:
        return {
            key: value
            for key, value in msgspec.structs.asdict(self).items()
            if value is not None and value is not False
        }

    def check(self) -> None:
        given = self.given()
        if sum(key in given and given[key] != [] for key in _INPUTS) != 1:
            raise Failure(
                "bad_request",
                "analyze needs one kind of input.",
                "Give a file, - for stdin, --hex, --base64, --text, --script or --request.",
            )
        for each in self.references:
            if not re.fullmatch(r"#?[0-9]{1,9}(\.[0-9]{1,9})?", each):
                raise Failure(
                    "bad_request",
                    f"{each[:80]!r} is no request's number.",
                    "Give one from network, like 12 or 12.3.",
                )
        if self.kind == "api" and self.reads_page:
            raise Failure(
                "bad_request", "analyze api reads HAR files.", "For the page's calls, run network api."
            )
        for key, kinds in _OPTION_KINDS.items():
            if key in given and self.kind not in kinds:
                raise Failure(
                    "bad_request", f"{key} does not go with {self.kind}.", f"It is for {' and '.join(kinds)}."
                )
        for choices in (_JS_MODES, ("infer", "build"), ("infer", "descriptor"), ("block", "encode")):
            if len(both := [key for key in choices if key in given]) > 1:
                raise Failure(
                    "bad_request", f"{both[0]} and {both[1]} do not go together.", "Give one of them."
                )
        needs = [("message", "descriptor"), ("status", "build"), ("vectors", "function")]
        needs += [
            ("compare", "vectors"),
            ("seconds", "vectors"),
            ("direction", "request"),
            ("credentials", "request"),
        ]
        needs += [("encode", "build")] * (self.kind != "bytes") + [("build", "descriptor")] * (
            self.kind == "protobuf"
        )
        for key, other in needs:
            if key in given and other not in given:
                raise Failure("bad_request", f"{key} needs {other}.", f"Add --{other}, or leave {key} out.")

    def traits(self) -> Json:
        runs_script = self.vectors is not None
        return {
            "writes_files": self.out is not None,
            "runs_script": runs_script,
            "needs": "page" if self.reads_page else "browser" if runs_script else "nothing",
        }

    def timeout_s(self, timeout: float | None) -> float:
        return timeout or _DEFAULT_TIMEOUT_S

    @property
    def references(self) -> list[str]:
        listed = self.request if isinstance(self.request, list) else [self.request]
        return [str(each) for each in listed if each is not None]

    @property
    def reads_page(self) -> bool:
        return self.script is not None or bool(self.references)


class AnalyzeReply(ReplyModel):
    # Its keys depend on the kind.
    result: Json
    # The full length of each list or text that was cut, by its path in the result.
    truncated: dict[str, int] = {}
    path: str | None = None
    warnings: list[str] = []


def _as_list(value: list[str] | str | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


async def _adapt_cli_args(values: Json, shell: Shell) -> Json:
    if "vectors" in values:
        # The parser takes a list that may hold text for a flag to be repeated, and here each flag is JSON.
        hint = "Give a list, like '[[1, 2], [3, 4]]', or \"$(cat FILE)\"."
        parsed = (json_input.parse(each.encode(), "--vectors", hint) for each in values["vectors"])
        values["vectors"] = [
            vector for each in parsed for vector in (each if isinstance(each, list) else [each])
        ]
    return await _read_streams(values, shell)


async def _read_streams(values: Json, shell: Shell) -> Json:
    """Stdin and a shell's <(…) can be opened only by the caller's own process."""
    names = _as_list(values.get("file"))
    streams = [
        name for name in names if name == "-" or name.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/fd/"))
    ]
    if not streams or values.keys() & set(_INPUTS[1:]):
        return values
    if streams != names:
        raise Failure(
            "bad_request", "analyze got both files and a stream.", "Save the stream to a file first."
        )
    contents = [await shell.read_input(name, MAX_BYTES + 1) for name in names]
    if sum(map(len, contents)) > MAX_BYTES:
        raise too_large("The input")
    return values | {"file": None, "base64": [base64.b64encode(each).decode() for each in contents]}


def _show(reply: Json, _: Json) -> str:
    from chrome_agent.analysis.result_text import format_result

    lines = [format_result(reply["result"], with_documents="path" not in reply)]
    if "path" in reply:
        lines.append(f"Wrote {reply['path']}")
    elif cuts := [f"{path} has {length}" for path, length in reply.get("truncated", {}).items()]:
        lines.append(f"… Cut short: {', '.join(cuts[:8])}. Raise --limit, or write all of it with --out.")
    return "\n".join(lines)


@command(
    "analyze",
    CliSpec(
        "analyze bytes --base64 H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA==",
        ("kind", "file"),
        adapt=_adapt_cli_args,
        show=_show,
    ),
    group="Debug",
    needs="nothing",
    writes_files=True,
    repeatable=True,
    during_dialog=True,
    recorded=False,
)
async def analyze(request: AnalyzeRequest, context: CommandContext) -> AnalyzeReply:
    from chrome_agent.analysis.jobs import AnalysisJob
    from chrome_agent.analysis.worker import run_in_worker

    paths = [context.resolve_path(name) for name in _as_list(request.file)]
    descriptors = [context.resolve_path(name) for name in _as_list(request.descriptor)]
    out = output_path(context, None, request.out, "", "") if request.out else None
    if out and out.exists() and any(each.exists() and out.samefile(each) for each in paths + descriptors):
        raise Failure(
            "bad_request", f"{out} is also an input.", "Give out another path, so that the original is kept."
        )
    job = AnalysisJob(
        kind=request.kind,
        inputs=await asyncio.to_thread(lambda: _read_files(paths) or _inline_inputs(request)),
        options={key: value for key, value in request.given().items() if key not in _INPUTS},
        descriptor=next(iter(_read_files(descriptors)), None),
        limit=request.limit,
        whole=out is not None,
    )
    if request.reads_page:
        job = await _with_page_inputs(job, request, context)
    timeout_s = request.timeout_s(context.settings.timeout)
    if request.vectors:
        found = await _run_vectors(
            request, context, await run_in_worker(replace(job, kind="programs"), timeout_s)
        )
    else:
        found = await run_in_worker(job, timeout_s)
    if out:
        write_private(out, found.product or b"")
    return AnalyzeReply(
        result=found.result,
        truncated=found.truncated,
        path=str(out) if out else None,
        warnings=found.warnings,
    )


async def _with_page_inputs(
    job: "AnalysisJob", request: AnalyzeRequest, context: CommandContext
) -> "AnalysisJob":
    from chrome_agent.features.devtools.loaded_file import read_loaded_file
    from chrome_agent.features.network.analysis_inputs import read_traffic
    from chrome_agent.features.network.request_viewer import RequestViewer

    page = context.page
    debugger = page.feature(DevToolsState).debugger
    if page.dialogs.open or not (debugger and debugger.pause):
        page.raise_if_blocked()
        await (await page.frames.main.document()).collect_secrets()
    if request.script is not None:
        return replace(
            job, inputs=[(await read_loaded_file(page, request.script, context.resolve_path)).encode()]
        )
    viewer = RequestViewer(page, show_credentials=request.credentials)
    inputs, content_type = await read_traffic(page, viewer, request.references, request.direction)
    if sum(map(len, inputs)) > MAX_BYTES:
        raise too_large("The input")
    options = {"content_type": content_type} | job.options
    return replace(job, inputs=inputs, options=options, redactor=viewer.redactor)


async def _run_vectors(
    request: AnalyzeRequest, context: CommandContext, prepared: "AnalysisFindings"
) -> "AnalysisFindings":
    from chrome_agent.analysis.shortening import shorten
    from chrome_agent.features.vectors.runner import run_vectors

    result, warnings = await run_vectors(
        context.pages.chrome.root,
        prepared.result["functions"],
        request.vectors or (),
        request.seconds or _DEFAULT_CALL_LIMIT_S,
    )
    shown, truncated = shorten(context.engine.secrets.scrub_all(result), request.limit)
    product = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
    return replace(prepared, result=shown, product=product, warnings=warnings, truncated=truncated)


def _read_files(paths: list[Path]) -> list[bytes]:
    for path in paths:
        # Opening a pipe could block the engine for ever.
        if path.exists() and not path.is_file():
            raise Failure(
                "bad_request", f"{path} is not a regular file.", "Give a file, or pipe the input to -."
            )
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise too_large("The input")
    return [path.read_bytes() for path in paths]


def _inline_inputs(request: AnalyzeRequest) -> list[bytes]:
    from chrome_agent.analysis.encodings import from_base64, from_hex

    inputs = [
        *(from_hex(each.encode()) for each in _as_list(request.hex)),
        *(from_base64(each.encode()) for each in _as_list(request.base64)),
        *(each.encode() for each in _as_list(request.text)),
    ]
    if sum(map(len, inputs)) > MAX_BYTES:
        raise too_large("The input")
    return inputs
