"""The `analyze` command, which takes scripts, bodies and captures apart without a browser."""

import asyncio
import base64
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.analysis.limits import MAX_BYTES, too_large
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.commands.base.output_paths import output_path
from chrome_agent.errors import Failure
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel

AnalysisKind = Literal[
    "js", "bytes", "body", "protobuf", "grpc", "http", "http2", "dns", "protocol", "wasm", "api"
]
_INPUTS = ("file", "hex", "base64", "text")
_JS_MODES = ("pattern", "function", "origin", "signs", "rewrite")
# The kinds that each option goes with.
_OPTION_KINDS = dict.fromkeys(_JS_MODES, ("js",)) | {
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


def _text(description: str) -> Meta:
    return Meta(min_length=1, description=description)


class AnalyzeRequest(CommandRequest, frozen=True, kw_only=True):
    """Take apart a script, a body, a capture or a HAR, without a browser.

    It never runs its input, and needs the analyze extra. `js` alone gives an outline. `api` sums up a HAR's calls.
    """

    kind: Annotated[AnalysisKind, Meta(description="What the input is. bytes tells you, if you do not know.")]
    file: (
        Annotated[list[str] | str, Meta(description="The input's path; - is stdin. Several are samples.")]
        | None
    ) = None
    hex: Annotated[list[str] | str, Meta(description="The input, as hex.")] | None = None
    base64: Annotated[list[str] | str, Meta(description="The input, as base64.")] | None = None
    text: Annotated[list[str] | str, Meta(description="The input itself.")] | None = None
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
                "Give a file, - for stdin, --hex, --base64 or --text.",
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
        needs = [("message", "descriptor"), ("status", "build")]
        needs += [("encode", "build")] * (self.kind != "bytes") + [("build", "descriptor")] * (
            self.kind == "protobuf"
        )
        for key, other in needs:
            if key in given and other not in given:
                raise Failure("bad_request", f"{key} needs {other}.", f"Add --{other}, or leave {key} out.")

    def traits(self) -> Json:
        return {"writes_files": self.out is not None}


class AnalyzeReply(ReplyModel):
    # Its keys depend on the kind.
    result: Json
    # The full length of each list or text that was cut, by its path in the result.
    truncated: dict[str, int] = {}
    path: str | None = None
    warnings: list[str] = []


def _as_list(value: list[str] | str | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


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
        adapt=_read_streams,
        show=_show,
    ),
    group="Debug",
    needs="nothing",
    writes_files=True,
    repeatable=True,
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
    found = await run_in_worker(job, context.settings.timeout or _DEFAULT_TIMEOUT_S)
    if out:
        write_private(out, found.product or b"")
    return AnalyzeReply(
        result=found.result,
        truncated=found.truncated,
        path=str(out) if out else None,
        warnings=found.warnings,
    )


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
