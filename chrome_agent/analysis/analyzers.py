"""Runs a job with the analyzer of its kind. Each imports its parser only when it is used."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from chrome_agent.analysis import grpc, protobuf
from chrome_agent.analysis.encodings import decode_chain, encode_chain
from chrome_agent.analysis.jobs import AnalysisFindings, AnalysisJob
from chrome_agent.analysis.limits import MAX_BYTES, needs_extra
from chrome_agent.analysis.shortening import shorten
from chrome_agent.analysis.values import as_text
from chrome_agent.errors import Failure
from chrome_agent.store import text
from chrome_agent.types import Json

# Freeing a bundle's tree takes a quarter as long as parsing it, so the worker exits while it is still held here.
_last_script: list[object] = []
# So that one huge schema does not crowd the other operations out of a reply.
_SCHEMA_CHARS_PER_ENTRY = 30
# The kinds whose result holds their input's data, in which credentials can be recognised by name.
_DECODING_KINDS = ("protobuf", "grpc", "http", "http2")


def analyze(job: AnalysisJob) -> AnalysisFindings:
    with needs_extra():
        found = _ANALYZERS[job.kind](replace(job, inputs=_prepare_inputs(job)))
    if job.kind in ("traffic", "programs"):
        # These results are not for a reply as they are, and must not be cut.
        return found
    if job.redactor and job.kind in _DECODING_KINDS:
        found = replace(found, result=job.redactor.data(found.result))
    if b"" in job.inputs:
        found.warnings.append("An input is empty.")
    product = (_json_file(found.result) if found.product is None else found.product) if job.whole else None
    result, truncated = shorten(found.result, job.limit)
    return AnalysisFindings(result, product, found.warnings, found.truncated | truncated)


def _prepare_inputs(job: AnalysisJob) -> list[bytes]:
    inputs, budget = job.inputs, MAX_BYTES
    if job.options.get("lines"):
        inputs = [
            line.encode()
            for data in inputs
            for line in re.split(r"\r\n?|\n", text.decode(data, "replace"))
            if line.strip()
        ]
    decoded = []
    for number, data in enumerate(inputs, 1):
        try:
            decoded.append(decode_chain(data, job.options.get("decode", ""), budget))
        except Failure as failure:
            failure.error = f"Input {number}: {failure.error}" if len(inputs) > 1 else failure.error
            raise
        budget -= len(decoded[-1])
    return [_redact_input(job, each) for each in decoded]


def _redact_input(job: AnalysisJob, data: bytes) -> bytes:
    """Redact first where the result may show the input in a form, such as hex, in which no secret can be found."""
    if not job.redactor or job.kind in ("traffic", "body"):
        return data
    if job.kind in ("bytes", "protocol") and (plain := as_text(data)) is not None:
        return job.redactor.text(plain, job.options.get("content_type", "")).encode()
    return job.redactor.mask(data)


def _json_file(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def _only_input(job: AnalysisJob) -> bytes:
    if len(job.inputs) != 1:
        raise Failure(
            "bad_request", f"This takes one input, and got {len(job.inputs)}.", "Analyze them one at a time."
        )
    return job.inputs[0]


def _as_bytes(job: AnalysisJob, data: bytes) -> AnalysisFindings:
    data = encode_chain(data, job.options.get("encode", ""))
    plain = as_text(data)
    return AnalysisFindings(
        {"size": len(data)} | ({"hex": data.hex()} if plain is None else {"text": plain}), data
    )


def _js(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.js import functions, origins, outline, signs
    from chrome_agent.analysis.js.syntax import ScriptTree, source_bytes

    source, options, limit = source_bytes(_only_input(job)), job.options, None if job.whole else job.limit
    if "pattern" in options:
        from chrome_agent.analysis.js.search import search

        return AnalysisFindings(search(source, options["pattern"], limit))
    script = ScriptTree(source)
    _last_script[:] = [script]
    if options.get("rewrite"):
        from chrome_agent.analysis.js.rewrite.passes import rewrite

        result = rewrite(script)
    elif "function" in options:
        result = functions.extract_function(script, options["function"])
    elif "origin" in options:
        result = origins.trace_origin(script, options["origin"])
    else:
        result = signs.find_signs(script) if options.get("signs") else outline.outline(script, limit)
    warnings = [f"{error.error} What is near it may be missed."] if (error := script.syntax_error()) else []
    return AnalysisFindings(result, result["code"].encode() if "code" in result else None, warnings)


def _programs(job: AnalysisJob) -> AnalysisFindings:
    """The one or two functions that vectors are to be run on."""
    from chrome_agent.analysis.js.runnable import runnable_programs
    from chrome_agent.analysis.js.syntax import ScriptTree, source_bytes

    if len(job.inputs) > 2:
        raise Failure(
            "bad_request", f"vectors got {len(job.inputs)} scripts.", "Give one, or two to compare."
        )
    scripts = [ScriptTree(source_bytes(each)) for each in job.inputs]
    functions = [runnable_programs(scripts[0], job.options["function"])]
    if len(scripts) > 1 or "compare" in job.options:
        functions.append(
            runnable_programs(scripts[-1], job.options.get("compare") or job.options["function"])
        )
    return AnalysisFindings({"functions": functions})


def _bytes(job: AnalysisJob) -> AnalysisFindings:
    data = _only_input(job)
    if {"decode", "encode"} & job.options.keys() and "block" not in job.options:
        return _as_bytes(job, data)
    from chrome_agent.analysis.detection import describe_bytes

    return AnalysisFindings(describe_bytes(data, job.options.get("block")))


def _message_codec(job: AnalysisJob) -> tuple[Callable[[bytes], Json], Callable[[bytes], bytes]]:
    """The functions that decode a message, and that make one from an input."""
    if job.descriptor is None:
        return protobuf.decode_raw, bytes
    from chrome_agent.analysis.descriptors import MessageSchema

    schema = MessageSchema(job.descriptor, job.options.get("message"))
    return schema.decode, schema.encode


def _inferred_proto(samples: list[bytes]) -> AnalysisFindings:
    proto = protobuf.infer_proto(samples)
    return AnalysisFindings({"samples": len(samples), "proto": proto}, proto.encode())


def _protobuf(job: AnalysisJob) -> AnalysisFindings:
    decode, encode = _message_codec(job)
    if job.options.get("infer"):
        return _inferred_proto(job.inputs)
    if job.options.get("build"):
        return _as_bytes(job, encode(_only_input(job)))
    return AnalysisFindings({"messages": [decode(each) for each in job.inputs]})


def _grpc(job: AnalysisJob) -> AnalysisFindings:
    (decode, encode), options = _message_codec(job), job.options
    if options.get("build"):
        return _as_bytes(
            job, grpc.build_frames(map(encode, job.inputs), options.get("compression"), options.get("status"))
        )
    if options.get("infer"):
        bodies = (
            grpc.read_frames(each, options.get("compression"), MAX_BYTES // len(job.inputs))
            for each in job.inputs
        )
        return _inferred_proto([message for frames in bodies for message in grpc.messages_of(frames)])
    return AnalysisFindings(
        grpc.describe_frames(grpc.read_frames(_only_input(job), options.get("compression")), decode)
    )


def _body(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.bodies import decode_body

    body = decode_body(_only_input(job), job.options.get("content_type", ""), _message_codec(job)[0])
    data = job.redactor.data(body.data, is_form=body.format == "form") if job.redactor else body.data
    return AnalysisFindings(
        {"format": body.format, **({"guessed": True} if body.guessed else {}), "data": data}
    )


def _traffic(job: AnalysisJob) -> AnalysisFindings:
    """A page's bodies or messages. One that cannot be decoded has a `problem`, and does not fail the others."""
    from chrome_agent.analysis.bodies import decode_body

    assert job.redactor
    bodies: list[Json] = []
    for data, content_type in zip(job.inputs, job.options["content_types"], strict=True):
        try:
            body = decode_body(data, content_type)
        except Failure as failure:
            hint = f" {failure.hint}" if failure.code == "unsupported" else ""
            bodies.append({"problem": failure.error + hint})
            continue
        # Redact before cutting, which could leave half a secret.
        redacted = job.redactor.data(body.data, is_form=body.format == "form")
        if body.format == "binary":
            # A framing of the site's own often wraps text, which says more than the hex does.
            runs = re.findall(rb"[ -~]{6,}", bytes.fromhex(redacted["hex"]))
            redacted = ({"strings": [each.decode() for each in runs]} if runs else {}) | redacted
        shown, cuts = shorten({"data": redacted}, job.options["max_chars"], job.options["max_chars"])
        bodies.append(shown | {"format": body.format, "guessed": body.guessed, "truncated": bool(cuts)})
    return AnalysisFindings({"bodies": bodies})


def _http(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.http1 import parse_http

    return AnalysisFindings(parse_http(_only_input(job)))


def _http2(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.http2 import parse_hpack, parse_http2

    return AnalysisFindings((parse_hpack if job.options.get("hpack") else parse_http2)(_only_input(job)))


def _dns(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.dns_message import parse_dns

    return AnalysisFindings(parse_dns(_only_input(job)))


def _protocol(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.protocol import infer_protocol

    return AnalysisFindings(infer_protocol(job.inputs, job.options.get("type_field")))


def _wasm(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis.wasm import parse_wasm

    return AnalysisFindings(parse_wasm(_only_input(job)))


def _api(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis import har_calls

    archives = [har_calls.read_har(each) for each in job.inputs]
    calls = [call for found, _ in archives for call in found if job.options.get("filter", "") in call.url]
    found = _calls(replace(job, calls=calls))
    found.result["skipped"] = sum(len(found) + others for found, others in archives) - len(calls)
    if calls and not any(call.response_body for call in calls):
        found.warnings.append(
            "The HAR has no response bodies, so responses have no schemas. Save it with its content."
        )
    return found


def _calls(job: AnalysisJob) -> AnalysisFindings:
    from chrome_agent.analysis import api, openapi

    operations = api.summarize_api(job.calls)
    if job.redactor:
        # No value is kept, but a secret may have been used as a key.
        operations = _scrub_names(operations, job.redactor.scrub)
    warnings = [
        f"OpenAPI 3.1 cannot describe {each['method']} {each['path']}."
        for each in operations
        if job.whole and each["method"] not in openapi.METHODS
    ]
    brief = [api.abridge(each, max(job.limit, 50) * _SCHEMA_CHARS_PER_ENTRY) for each in operations]
    cuts = {
        f"operations.{index}": len(json.dumps(each))
        for index, each in enumerate(operations)
        if each != brief[index]
    }
    result = {"calls": len(job.calls), "operations": brief}
    return AnalysisFindings(result, _json_file(openapi.build_openapi(operations)), warnings, cuts)


def _scrub_names(value: Any, scrub: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_scrub_names(each, scrub) for each in value]
    if not isinstance(value, dict):
        return value
    scrubbed = {key: _scrub_names(each, scrub) for key, each in value.items()}
    # A schema's own words stay as they are, even if a secret happens to be one.
    if value.get("type") == "object" and "properties" in value:
        scrubbed["properties"] = {scrub(name): each for name, each in scrubbed["properties"].items()}
        if "required" in value:
            scrubbed["required"] = list(dict.fromkeys(map(scrub, value["required"])))
    return scrubbed


_ANALYZERS: dict[str, Callable[[AnalysisJob], AnalysisFindings]] = {
    "js": _js,
    "bytes": _bytes,
    "body": _body,
    "protobuf": _protobuf,
    "grpc": _grpc,
    "http": _http,
    "http2": _http2,
    "dns": _dns,
    "protocol": _protocol,
    "wasm": _wasm,
    "api": _api,
    "calls": _calls,
    "programs": _programs,
    "traffic": _traffic,
}
