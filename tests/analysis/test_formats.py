"""Encodings, bodies and wire formats, against what other libraries write."""

import base64
import gzip
import json
import random
import re
import struct
from contextlib import suppress

import brotli
import cbor2
import dns.message
import dns.rrset
import hpack
import msgpack
import pytest
import wasmtime
import zstandard
from google.protobuf import descriptor_pb2, empty_pb2, unknown_fields
from google.protobuf.message import DecodeError
from hyperframe import frame as frames

from chrome_agent.analysis import grpc, protobuf
from chrome_agent.analysis.bodies import decode_body
from chrome_agent.analysis.encodings import decode_chain, encode_chain
from chrome_agent.analysis.event_stream import parse_events
from chrome_agent.analysis.redaction import TrafficRedactor
from chrome_agent.analysis.result_text import format_result
from chrome_agent.errors import Failure
from tests.support.analysis import SEEDS, damage, findings, refusal, result

FIELD = descriptor_pb2.FieldDescriptorProto(
    name="total", number=-2, options={"deprecated": True}
).SerializeToString()
FIELD_DATA = {"1": "total", "3": -2, "8": {"3": 1}}
DESCRIPTOR = descriptor_pb2.FileDescriptorSet(
    file=[descriptor_pb2.FileDescriptorProto.FromString(descriptor_pb2.DESCRIPTOR.serialized_pb)]
).SerializeToString()
TRAILERS = b"grpc-status: 5\r\nGrpc-Message: no%20such\r\n"
WEB_FRAMES = [b"\0" + len(FIELD).to_bytes(4) + FIELD, b"\x80" + len(TRAILERS).to_bytes(4) + TRAILERS]
MULTIPART = (
    b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--b\r\nContent-Disposition: form-data; name="f"; '
    b'filename="\xc3\xa9.bin"\r\nContent-Type: image/png\r\n\r\n\x00\r\n--bb\r\n--b--\r\n'
)
HTTP = (
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Encoding: gzip\r\n"
    b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\nX-Sum: 1\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"
) % (len(packed := gzip.compress(b'{"a":1}')), packed)
WASM = bytes(
    wasmtime.wat2wasm("""(module $shop (@producers (language "Rust" "1.80"))
    (type $point (struct (field i32))) (import "env" "log" (func $log (param i32 f64))) (import "env" "top" (global (mut i32)))
    (memory (export "memory") 1 2) (func $add (export "add") (param i32 i32) (result i32) local.get 0)
    (data (i32.const 11) "\\00secret sauce\\00ab"))""")
)


def dns_reply():
    reply = dns.message.make_response(dns.message.make_query("shop.example", "A", id=7))
    reply.answer.append(dns.rrset.from_text("shop.example.", 60, "IN", "A", "192.0.2.1"))
    return reply.to_wire()


def http2_client():
    encoder = hpack.Encoder()
    head = [
        (":method", "POST"),
        (":authority", "a"),
        (":scheme", "https"),
        (":path", "/"),
        ("content-type", "application/json"),
    ]
    block = encoder.encode(head)
    sent = [
        frames.SettingsFrame(0, {1: 65536, 4: 131072}),
        frames.WindowUpdateFrame(0, 1000),
        frames.PriorityFrame(3, depends_on=0, stream_weight=200),
        frames.HeadersFrame(1, block[:3]),
        frames.ContinuationFrame(1, block[3:], flags=["END_HEADERS"]),
        frames.DataFrame(1, b"[1,"),
        frames.HeadersFrame(5, encoder.encode(head), flags=["END_HEADERS"]),
        frames.DataFrame(1, b"2]", flags=["END_STREAM"]),
    ]
    return b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"".join(each.serialize() for each in sent)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_chain_comes_back(seed):
    rng = random.Random(seed)
    for _ in range(60):
        data = rng.randbytes(rng.choice([0, 1, 50, 1500])) * rng.randint(1, 3)
        chain = rng.choices(
            ["base64", "base64url", "hex", "url", "gzip", "deflate", "deflate-raw", "brotli", "zstd"], k=3
        )
        assert decode_chain(encode_chain(data, ",".join(chain)), ",".join(chain[::-1])) == data


@pytest.mark.parametrize(
    ("chain", "given"),
    [
        *[
            ("hex", each)
            for each in (b"68 69", b"68:69\r\n", b"0x68, 0x69", rb"\x68\x69", "6869".encode("utf-16"))
        ],
        *[("base64", each) for each in (b"aGk", b"aG\r\nk=\n", b"aA==aQ==", b"\xef\xbb\xbfaGk=")],
        ("gzip", gzip.compress(b"h", mtime=0) + gzip.compress(b"i", mtime=0)),
        ("br", brotli.compress(b"hi")),
        ("zstd", zstandard.compress(b"hi")),
    ],
)
def test_input_as_people_have_it(chain, given):
    assert result("bytes", given, decode=chain)["text"] == "hi"


def test_digests():
    assert result("bytes", "abc", encode="sha1")["hex"] == "a9993e364706816aba3e25717850c26c9cd0d89d"
    assert result("bytes", "123456789", encode="crc32,hex")["text"] == "cbf43926"
    assert "cannot be undone" in refusal("bytes", "a", decode="md5").error


@pytest.mark.parametrize("name", ["gzip", "deflate", "brotli", "zstd"])
def test_decompression_stops_at_the_limit_and_names_a_cut(name):
    data = encode_chain(bytes(3_000_000), name)
    assert len(decode_chain(data, name, 3_000_000)) == 3_000_000
    with pytest.raises(Failure, match="decompresses to"):
        decode_chain(data, name, 2_999_999)
    assert refusal("bytes", data[:-2], decode=name).evidence == {"offset": len(data) - 2}


def test_detection_and_entropy():
    found = result("bytes", base64.b64encode(gzip.compress(b'{"a": 1}')))
    assert (found["format"], found["inside"]) == (
        "base64",
        {"decode": "base64,gzip", "format": "json", "size": 8},
    )
    formats = [
        result("bytes", each)["format"]
        for each in (WASM, FIELD, WEB_FRAMES[0], HTTP, b"two words", b"", b"\x89PNG\r\n\x1a\n")
    ]
    assert formats == ["wasm", "protobuf", "grpc", "http", "text", "empty", "png"]
    blocks = result("bytes", bytes(256) + bytes(range(256)) + b"ab", block=256)["blocks"]
    assert [each["entropy"] for each in blocks] == [0, 8, 1]


@pytest.mark.parametrize(
    ("content_type", "body", "data"),
    [
        (
            "Application/Problem+JSON; charset=utf-8",
            b')]}\',\n{"id": 9007199254740993}',
            {"id": "9007199254740993"},
        ),
        ("application/x-ndjson", b"1\n\n[2]\n", [1, [2]]),
        ("application/x-www-form-urlencoded", b"a=1&a=%C3%A9+x&b=", {"a": ["1", "é x"], "b": ""}),
        *[
            (
                each,
                MULTIPART,
                {
                    "a": "1",
                    "f": {
                        "filename": "é.bin",
                        "type": "image/png",
                        "size": 7,
                        "content": {"hex": "000d0a2d2d6262"},
                    },
                },
            )
            for each in ('multipart/form-data; boundary="b"', "multipart")
        ],
        ("application/x-protobuf", FIELD, FIELD_DATA),
        (
            "application/msgpack",
            msgpack.packb({1: b"\1", "e": msgpack.ExtType(5, b"a")}),
            {"1": {"hex": "01"}, "e": {"ext": 5, "hex": "61"}},
        ),
        (
            "application/cbor",
            cbor2.dumps([cbor2.CBORTag(999, 1), float("nan")]),
            [{"tag": 999, "value": 1}, "nan"],
        ),
        ("application/cbor", bytes.fromhex("d81c81d81d00"), {"tag": 28, "value": [{"tag": 29, "value": 0}]}),
        ("application/cbor-seq", b"\1\2", {"(sequence)": [1, 2]}),
        ("text/html", b"{}", "{}"),
    ],
)
def test_a_body_by_its_type(content_type, body, data):
    assert decode_body(body, content_type)[1:] == (data, False)


def test_a_message_without_a_type_is_a_guess():
    for name, body in {
        "json": b'{"a":1}',
        "msgpack": msgpack.packb({"a": 1}),
        "cbor": cbor2.dumps({"a": 1}),
    }.items():
        assert decode_body(body) == (name, {"a": 1}, True)
    assert decode_body(FIELD) == ("protobuf", FIELD_DATA, True)
    assert decode_body(b"\xff\xff") == ("binary", {"hex": "ffff"}, False)


def test_credentials_are_redacted_after_decoding():
    body = msgpack.packb({"user": {"password": [1]}, "next": "https://a.example/?token=abc", "n": 1})
    assert TrafficRedactor((), hide_credentials=True).data(decode_body(body).data) == {
        "user": {"password": "<redacted>"},
        "next": "https://a.example/?token=<redacted>",
        "n": 1,
    }


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/grpc-web+proto", b"".join(WEB_FRAMES)),
        ("application/grpc-web-text", b"".join(map(base64.b64encode, WEB_FRAMES))),
    ],
)
def test_grpc_web(content_type, body):
    data = decode_body(body, content_type).data
    assert [each["data"] for each in data["messages"]] == [FIELD_DATA]
    assert data["status"] == {"code": 5, "name": "NOT_FOUND", "message": "no such"}


@pytest.mark.parametrize("seed", SEEDS)
def test_built_frames_split_again(seed):
    rng = random.Random(seed)
    for _ in range(50):
        messages = [rng.randbytes(rng.choice([0, 1, 300])) for _ in range(rng.randint(1, 4))]
        body = grpc.build_frames(
            messages, rng.choice([None, "gzip", "deflate", "zstd"]), status := rng.randrange(17)
        )
        found = grpc.read_frames(rng.choice([bytes, base64.b64encode])(body))
        assert (
            grpc.messages_of(found) == messages
            and grpc.call_status(grpc.trailers_of(found))["code"] == status
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_wire_reader_agrees_with_protobufs_own(seed):
    def flatten(fields):
        return [
            (n, t, flatten(v) if t == 3 else int.from_bytes(v, "little") if t in (1, 5) else v)
            for n, t, v in fields
        ]

    def theirs(fields):
        return [(f.field_number, f.wire_type, theirs(f.data) if f.wire_type == 3 else f.data) for f in fields]

    rng, accepted = random.Random(seed), 0
    sample = FIELD + b"\x0d" + struct.pack("<f", 1.5) + b"\x11" + bytes(8) + b"\x1b\x08\x01\x1c"
    for _ in range(1500):
        data = damage(rng, sample)
        try:
            ours = flatten(protobuf.read_fields(data))
        except Failure as failure:
            ours = None
            assert 0 <= failure.evidence["offset"] <= len(data)
        try:
            expected = theirs(unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data)))
        except DecodeError:
            expected = None
        # Inside a group, protobuf's own reader lets the field number 0 pass.
        if expected is None or "(0, " not in str(expected):
            assert ours == expected, data.hex()
        accepted += ours is not None
    assert accepted > 100


def test_protobuf_with_a_descriptor():
    schema = {"descriptor": DESCRIPTOR, "message": "google.protobuf.FieldDescriptorProto"}
    data = {"name": "total", "number": -2, "options": {"deprecated": True}}
    assert result("protobuf", FIELD + b"\xf8\x07\x01", **schema)["messages"] == [
        data | {"(unknown)": {"127": 1}}
    ]
    assert findings("protobuf", json.dumps(data), build=True, **schema).product == FIELD
    assert findings("grpc", json.dumps(data), build=True, **schema).product == WEB_FRAMES[0]
    assert refusal("protobuf", FIELD[:3], **schema).evidence == {"offset": 2}
    assert refusal("protobuf", FIELD, descriptor=DESCRIPTOR, message="Nope").code == "not_found"
    assert "protoc" in refusal("protobuf", FIELD, descriptor=b'syntax = "proto3";').hint


def test_an_inferred_proto():
    proto = result(
        "protobuf", FIELD, b"\x0a\x01a\x0a\x00\x25" + struct.pack("<f", 1.5) + b"\x2a\x01\xff", infer=True
    )["proto"]
    assert " ".join(proto.split()) == (
        'syntax = "proto3"; message Message { repeated string field_1 = 1; int64 field_3 = 3; float field_4 = 4; '
        "bytes field_5 = 5; message Field8 { int64 field_3 = 3; } Field8 field_8 = 8; }"
    )


def test_http():
    first, second, third = result("http", HTTP)["messages"]
    assert (first["status"], third["status"], second["body"]["data"], second["trailers"]) == (
        100,
        204,
        {"a": 1},
        {"X-Sum": "1"},
    )
    assert result("http", "GET /a HTTP/1.1\nHost: x")["messages"][0]["headers"] == {"Host": "x"}
    assert (
        "ends inside"
        in result("http", "POST / HTTP/1.1\nHost: x\nContent-Length: 9\n\nabc")["messages"][0]["problem"]
    )


def test_the_bodies_of_a_capture_share_the_limit_on_decompression(monkeypatch):
    monkeypatch.setattr("chrome_agent.analysis.http1.MAX_BYTES", 25_000)
    body = grpc.build_frames([bytes(10_000)], "gzip")
    message = b"HTTP/1.1 200 OK\r\nContent-Type: application/grpc\r\nContent-Length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )
    assert len(result("http", message * 2)["messages"]) == 2
    assert refusal("http", message * 3).code == "too_large"


def test_http2():
    found = result("http2", http2_client())
    assert found["fingerprint"] == "1:65536;4:131072|1000|3:0:0:201|m,a,s,p"
    first, second = found["streams"]
    assert (first["body"]["data"], first["ended"], second["ended"]) == ([1, 2], True, False)
    assert first["headers"] == second["headers"] and first["headers"][":method"] == "POST"
    assert result("http2", b"\x82\x84", hpack=True) == {"headers": {":method": "GET", ":path": "/"}}


def test_dns_over_udp_and_tcp():
    wire = dns_reply()
    assert result("dns", wire)["answer"] == [
        {"name": "shop.example.", "class": "IN", "type": "A", "ttl": 60, "data": "192.0.2.1"}
    ]
    assert result("dns", len(wire).to_bytes(2) + wire) == result("dns", wire)


def test_wasm():
    found = result("wasm", WASM)
    assert found["valid"] and (found["module"], found["producers"]) == ("shop", {"language": ["Rust 1.80"]})
    assert [(each["name"], each["type"]) for each in found["imports"]] == [
        ("log", "(i32, f64) -> ()"),
        ("top", "i32"),
    ]
    assert found["exports"][1] == {
        "name": "add",
        "kind": "function",
        "index": 1,
        "type": "(i32, i32) -> (i32)",
    }
    assert [each["name"] for each in found["names"]] == ["log", "add"]
    assert found["strings"] == [{"offset": WASM.index(b"secret"), "text": "secret sauce"}]
    assert not result("wasm", bytes(wasmtime.wat2wasm("(module (func (result i32)))")))["valid"]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_modules_agree_with_wasmtime(seed):
    rng = random.Random(seed)
    for _ in range(8):
        signatures = [
            " ".join(rng.choices(["i32", "i64", "f32", "f64"], k=rng.randrange(4)))
            for _ in range(rng.randint(1, 150))
        ]
        imports = "".join(f'(import "m" "f{n}" (func (param {each})))' for n, each in enumerate(signatures))
        exports = "".join(f'(export "e{n}" (func {rng.randrange(len(signatures))}))' for n in range(5))
        data = bytes(wasmtime.wat2wasm(f'(module (import "m" "t" (table 1 funcref)) {imports} {exports})'))
        module, found = wasmtime.Module(wasmtime.Engine(), data), result("wasm", data)
        assert [(each["name"], each["type"]) for each in found["imports"][1:] + found["exports"]] == [
            (each.name, f"({', '.join(map(str, each.type.params))}) -> ()")
            for each in [*module.imports[1:], *module.exports]
        ]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_fields_of_a_made_up_protocol(seed):
    rng = random.Random(seed)
    # The counter carries into its high byte, without which it could not be told from one of a single byte.
    order, first = rng.choice(["big", "little"]), 256 * rng.randint(1, 255) - 10
    bodies = [rng.randbytes(rng.randint(0, 600)) for _ in range(30)]
    samples = [
        b"\xca\xfe"
        + bytes([(1, 2, 2)[n % 3]])
        + (first + n).to_bytes(2, order)
        + len(body).to_bytes(4, order)
        + body
        for n, body in enumerate(bodies)
    ]
    found = result("protocol", "\r\n".join(each.hex() for each in samples), lines=True, decode="hex")
    assert found["fields"][:4] == [
        {"offset": 0, "size": 2, "role": "constant", "hex": "cafe"},
        {"offset": 2, "size": 1, "role": "choice", "values": ["01", "02"]},
        {"offset": 3, "size": 2, "role": "counter", "endian": order, "first": first, "step": 1},
        {"offset": 5, "size": 4, "role": "length", "endian": order, "counts_from": 9},
    ]
    assert "t0 --> t1: 10\n  t1 --> t1: 10\n  t1 --> t0: 9" in found["diagram"]


def test_a_json_protocol_whose_types_stay_text_in_the_diagram():
    found = result(
        "protocol",
        *(json.dumps({"type": name, "seq": n, "v": 2}) for n, name in enumerate(["hi", 'a"\nb', "hi"])),
    )
    assert [each["role"] for each in found["fields"]] == ["choice", "counter", "constant"]
    assert 'state "a#34;#10;b" as t1' in found["diagram"]


@pytest.mark.parametrize(
    ("kind", "data", "options", "offset", "expected"),
    [
        ("bytes", "68 6g", {"decode": "hex"}, 3, "two hex digits"),
        ("bytes", "aG*k", {"decode": "base64"}, 2, "a letter"),
        ("protobuf", b"\x08\x01\x12\x05ab", {}, 4, "5 bytes of field 2, found 2"),
        ("protobuf", b"\x08\x01\x0f", {}, 2, "wire type"),
        ("grpc", WEB_FRAMES[0] + b"\0\0", {}, len(WEB_FRAMES[0]) + 1, "a frame's length"),
        ("body", '{"é": }', {"content_type": "json"}, 7, "value"),
        ("body", MULTIPART[:-8], {"content_type": "multipart"}, len(MULTIPART) - 8, "closing boundary"),
        ("body", b"\x92\x01", {"content_type": "msgpack"}, 2, "rest of a value"),
        ("body", b"\x82\x01", {"content_type": "cbor"}, 2, "whole value"),
        ("http", b"GET / HTTP/1.0\r\n\r\nnonsense\r\n\r\n", {}, 18, "start line"),
        ("http2", http2_client()[:30], {}, 24, "a frame's header"),
        ("dns", dns_reply()[:-2], {}, 42, "records"),
        ("wasm", WASM[:12], {}, 10, "the type section"),
    ],
)
def test_bad_input_names_the_offset_and_what_was_expected(kind, data, options, offset, expected):
    error = refusal(kind, data, **options)
    assert f"offset {offset}:" in error.error and expected in error.error


@pytest.mark.parametrize(
    ("content_type", "data"),
    [
        ("json", b"[" * 101 + b"1" + b"]" * 101),
        ("json", b"[" * 10**5),
        ("msgpack", b"\x91" * 10**5),
        ("cbor", b"\x81" * 10**5),
        ("protobuf", b"\x0b" * 10**5),
    ],
    ids=lambda each: str(each[:8]),
)
def test_deep_nesting_is_refused(content_type, data):
    assert refusal("body", data, content_type=content_type).code == "too_large"


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_input_gives_a_result_or_a_failure(seed):
    rng, value = random.Random(seed), {"a": [1, -2.5, "é", b"\0", None, {"b": 2**63}]}
    script = b"import a from 'a'; const k = `/api/${a}`; class A { m(b) { return fetch(k + b, {method: 'PUT'}) } } function f(c) { if (!1) localStorage.x = c; eval(new A().m(c)) }"
    cases = [
        *[
            (kind, data, {})
            for kind, data in (
                ("http", HTTP),
                ("http2", http2_client()),
                ("dns", dns_reply()),
                ("wasm", WASM),
            )
        ],
        ("grpc", b"".join(WEB_FRAMES), {}),
        ("protobuf", FIELD, {"infer": True}),
        ("bytes", base64.b64encode(zstandard.compress(FIELD)), {}),
        ("body", MULTIPART, {"content_type": "multipart"}),
        ("body", msgpack.packb(value), {"content_type": "msgpack"}),
        ("body", cbor2.dumps(value), {"content_type": "cbor"}),
        *[
            ("js", script, each)
            for each in ({}, {"signs": True}, {"rewrite": True}, {"function": "f"}, {"origin": "b"})
        ],
    ]
    for kind, data, options in cases:
        for _ in range(200 if seed else 25):
            with suppress(Failure):
                found = result(kind, damage(rng, data), **options)
                assert json.dumps(found, allow_nan=False) and format_result(found)


@pytest.mark.parametrize("seed", SEEDS)
def test_server_sent_events_come_back_however_they_are_written(seed):
    rng = random.Random(seed)
    for _ in range(200):
        end, body, events, last_id = (
            rng.choice(["\n", "\r\n", "\r"]),
            rng.choice(["", "\ufeff"]),
            [],
            "",
        )
        for _ in range(rng.randrange(5)):
            name, id = rng.choice(["", "tick"]), rng.choice([None, "7", ""])
            lines = [
                "".join(rng.choices(" :a\u2028é\x0b", k=rng.randrange(4))) for _ in range(rng.randrange(3))
            ]
            fields = [
                ": comment",
                "retry: 5",
                *[f"event:{name}"] * bool(name),
                *[f"id: {id}"] * (id is not None),
            ]
            body += "".join(each + end for each in [*fields, *(f"data: {line}" for line in lines), ""])
            last_id = last_id if id is None else id
            events += [(name or "message", last_id, "\n".join(lines))] * bool(lines)
        data = body.encode()
        assert parse_events(data) == parse_events(data + b"data: unfinished\n") == events
        cut = parse_events(data[: rng.randint(0, len(data))])
        assert cut == events[: len(cut)]
        parse_events(damage(rng, data))


@pytest.mark.parametrize(
    ("headers", "body", "failure"),
    [
        (
            {"grpc-status": "7", "grpc-message": "no%20entry"},
            b"",
            "gRPC status 7 PERMISSION_DENIED: no entry",
        ),
        ({}, grpc.build_frames([b"\x08\x01"], status=5), "gRPC status 5 NOT_FOUND"),
        ({}, b"\x01\0\0\0\x01?" + grpc.build_frames([], status=5), "gRPC status 5 NOT_FOUND"),
        ({}, grpc.build_frames([b"grpc-status: 5\r\n"], status=0), None),
        ({}, grpc.build_frames([b""], status=5)[:-3], None),
        ({"grpc-status": "0"}, b"", None),
        ({}, b"<html>", None),
    ],
)
def test_whether_a_grpc_call_failed(headers, body, failure):
    assert grpc.call_failure(headers, body) == failure


@pytest.mark.parametrize("seed", SEEDS)
def test_hex_dumps_give_their_bytes_and_not_their_offsets_or_text(seed):
    rng = random.Random(seed)
    for _ in range(200):
        data = bytes(rng.choices(b"ab 01\0\xff|", k=rng.randint(1, 70)))
        rows = [
            (at, row, re.sub(rb"[^ -~]", b".", row).decode())
            for at in range(0, len(data), 16)
            if (row := data[at : at + 16])
        ]
        dumps = [
            [f"{at:08x}: {row.hex(' ', -2):39}  {text}" for at, row, text in rows],
            [
                *(
                    f"{at:08x}  {row[:8].hex(' '):23}  {row[8:].hex(' '):23}  |{text}|"
                    for at, row, text in rows
                ),
                f"{len(data):08x}",
            ],
            [f"{at:04x}   {row.hex(' '):47}   {text}" for at, row, text in rows],
            [f"{at:04x}   {row.hex(' ')}" for at, row, _ in rows],
            [*(f"{at:06x} {row.hex(' ')}" for at, row, _ in rows), f"{len(data):06x}"],
        ]
        for lines in dumps:
            assert decode_chain(("\r\n".join(lines) + "\n").encode(), "hex") == data, lines
            if len(rows) > 2:
                gap = refusal("bytes", "\n".join([lines[0], *lines[2:]]), decode="hex")
                assert "offset 0x10" in gap.error
    assert decode_chain("0000 0001\xa002".encode(), "hex") == b"\0\0\0\x01\x02"


def test_a_saved_event_stream_keeps_its_last_event():
    assert decode_body(b"data: [1]\n\ndata: two", "text/event-stream").data == [
        {"event": "message", "data": [1]},
        {"event": "message", "unfinished": True, "data": "two"},
    ]
