"""Sums up HTTP calls as operations, with their parameters and the schemas of their bodies. No value is kept."""

import json
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from genson import SchemaBuilder

from chrome_agent.analysis.api_calls import ApiCall
from chrome_agent.analysis.api_paths import PathShape, is_identifier, path_shapes, path_template, segments_of
from chrome_agent.analysis.bodies import DecodedBody, decode_body, load_json, media_type
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_DESCRIBED_FORMATS = ("json", "form", "multipart", "msgpack", "cbor")
_MAX_SHOWN_DEPTH = 6
_OWN_HEADER = re.compile(r"x-(?!requested-with|client-data|forwarded-).*|idempotency-key|if-match|api-?key")


def summarize_api(calls: Sequence[ApiCall]) -> list[Json]:
    """One operation for each method and path template, sorted by path."""
    replies = [_decode(call.response_body, call.response_type) for call in calls]
    shapes = path_shapes([urlsplit(call.url).path for call in calls], [_reply_kind(each) for each in replies])
    groups: dict[tuple[PathShape, str], list[int]] = {}
    for index, (call, shape) in enumerate(zip(calls, shapes, strict=True)):
        groups.setdefault((shape, call.method.upper()), []).append(index)
    operations = [
        _operation(method, shape, [calls[each] for each in indexes], [replies[each] for each in indexes])
        for (shape, method), indexes in groups.items()
    ]
    return sorted(operations, key=lambda each: (each["path"], each["method"]))


def _decode(body: bytes, content_type: str) -> DecodedBody | None:
    try:
        decoded = decode_body(body, content_type)
        # Decoding gives very large numbers as text, but the schema has to describe what was sent.
        return decoded._replace(data=load_json(body)) if decoded.format == "json" else decoded
    except Failure as failure:
        if failure.code == "unsupported":
            raise
        return None


def _reply_kind(reply: DecodedBody | None) -> Hashable:
    if reply is None or reply.format not in _DESCRIBED_FORMATS or not isinstance(reply.data, dict):
        return None
    return frozenset(reply.data)


def _operation(
    method: str, shape: PathShape, calls: list[ApiCall], replies: list[DecodedBody | None]
) -> Json:
    template, names = path_template(shape)
    urls = [urlsplit(call.url) for call in calls]
    parameters = [
        _parameter(name, "path", [[segments_of(url.path)[position]] for url in urls], len(calls))
        for position, name in names.items()
    ]
    parameters += _named_parameters("query", [parse_qsl(url.query, keep_blank_values=True) for url in urls])
    parameters += _named_parameters(
        "header",
        [[pair for pair in call.request_headers.items() if _OWN_HEADER.fullmatch(pair[0])] for call in calls],
    )
    by_status: dict[int, list[tuple[str, DecodedBody | None]]] = {}
    for call, reply in zip(calls, replies, strict=True):
        if 100 <= call.status <= 599:
            by_status.setdefault(call.status, []).append((call.response_type, reply))
    schemes = {call.request_headers.get("authorization", "").partition(" ")[0].lower() for call in calls}
    optional = {
        "parameters": parameters,
        "auth": sorted(schemes & {"basic", "bearer", "digest"}),
        "request": _content(
            (call.request_type, _decode(call.request_body, call.request_type))
            for call in calls
            if call.request_body
        ),
        "responses": {str(status): _content(bodies) for status, bodies in sorted(by_status.items())},
    }
    origins = sorted({f"{url.scheme}://{url.netloc.rpartition('@')[2]}" for url in urls})
    return {"method": method, "path": template, "origins": origins, "calls": len(calls)} | {
        key: value for key, value in optional.items() if value
    }


def _named_parameters(location: str, pairs_by_call: list[list[tuple[str, str]]]) -> list[Json]:
    by_name: dict[str, dict[int, list[str]]] = {}
    for index, pairs in enumerate(pairs_by_call):
        for name, value in pairs:
            # A bare number or token, as in ?1712345678, defeats a cache and is no parameter's name.
            if name and not is_identifier(name):
                by_name.setdefault(name, {}).setdefault(index, []).append(value)
    return [
        _parameter(name, location, list(seen.values()), len(pairs_by_call)) for name, seen in by_name.items()
    ]


def _parameter(name: str, location: str, values_by_call: list[list[str]], calls: int) -> Json:
    forms = {"integer": r"-?(0|[1-9]\d*)", "number": r"-?(0|[1-9]\d*)(\.\d+)?", "boolean": "true|false"}
    values = {value for each in values_by_call for value in each}
    kind = next(
        (kind for kind, form in forms.items() if all(re.fullmatch(form, each) for each in values)), "string"
    )
    schema: Json = {"type": kind}
    if any(len(each) > 1 for each in values_by_call):
        schema = {"type": "array", "items": schema}
    return {"name": name, "in": location, "required": len(values_by_call) == calls, "schema": schema}


def _content(bodies: Iterable[tuple[str, DecodedBody | None]]) -> Json:
    """A schema for each media type. It is empty where no body of that type was readable data."""
    samples: dict[str, list[Any]] = {}
    for content_type, body in bodies:
        mime = media_type(content_type)
        if "/" not in mime and (body is None or body.format == "empty"):
            continue
        found = samples.setdefault(mime if "/" in mime else "*/*", [])
        if body and body.format == "multipart":
            # A file's part is a string to OpenAPI, and not the description that decoding gives.
            found.append({name: _files_as_text(value) for name, value in body.data.items()})
        elif body and body.format in _DESCRIBED_FORMATS:
            found.append(body.data)
    return {mime: infer_schema(found) for mime, found in samples.items()}


def _files_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return [_files_as_text(each) for each in value]
    return "" if isinstance(value, dict) and {"filename", "content"} <= value.keys() else value


def infer_schema(samples: Iterable[Any]) -> Json:
    """A JSON Schema that every sample fits. A key is required if no sample lacks it."""
    builder = SchemaBuilder(schema_uri=None)
    for sample in samples:
        builder.add_object(_merge_identifier_keys(sample))
    schema: Json = _as_maps(builder.to_schema())
    return schema


# Stands for all the keys of an object that are ids. They are values, which the schema must not repeat.
_ANY_KEY = "\0"


def _merge_identifier_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_merge_identifier_keys(each) for each in value]
    if not isinstance(value, dict):
        return value
    merged: Json = {}
    for key, each in value.items():
        if key == _ANY_KEY or is_identifier(key):
            merged.setdefault(_ANY_KEY, []).append(_merge_identifier_keys(each))
        else:
            merged[key] = _merge_identifier_keys(each)
    return merged


def _as_maps(schema: Json) -> Json:
    properties = schema.get("properties", {})
    for each in (*properties.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        _as_maps(each)
    if _ANY_KEY in properties:
        schema["additionalProperties"] = properties.pop(_ANY_KEY)["items"]
        schema["required"] = [key for key in schema.get("required", ()) if key != _ANY_KEY]
    for key in ("properties", "required"):
        if not schema.get(key, True):
            del schema[key]
    return schema


def abridge(operation: Json, max_chars: int) -> Json:
    """The operation with each schema cut to the depth at which it fits. A part that was cut has `x-cut`."""

    def fitted(content: Json) -> Json:
        return {mime: _fit(schema, max_chars) for mime, schema in content.items()}

    brief = dict(operation)
    if "request" in brief:
        brief["request"] = fitted(brief["request"])
    if "responses" in brief:
        brief["responses"] = {status: fitted(content) for status, content in brief["responses"].items()}
    return brief


def _fit(schema: Json, max_chars: int) -> Json:
    for depth in range(_MAX_SHOWN_DEPTH, 0, -1):
        if len(json.dumps(schema)) <= max_chars:
            break
        schema = _to_depth(schema, depth)
    return schema


def _to_depth(schema: Json, depth: int) -> Json:
    """Keeps `depth` levels of objects."""
    if schema.keys() & {"properties", "additionalProperties"} and not depth:
        return {"type": schema["type"], "x-cut": True}
    kept = dict(schema)
    if "anyOf" in kept:
        kept["anyOf"] = [_to_depth(each, depth) for each in kept["anyOf"]]
    if "items" in kept:
        kept["items"] = _to_depth(kept["items"], depth)
    if "additionalProperties" in kept:
        kept["additionalProperties"] = _to_depth(kept["additionalProperties"], depth - 1)
    if "properties" in kept:
        kept["properties"] = {name: _to_depth(each, depth - 1) for name, each in kept["properties"].items()}
    return kept
