"""Things that other tools made. They are made as the tests run."""

import json
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from tests.support.analysis import findings, result

pytestmark = pytest.mark.slow

PROGRAM = """
function total(items, code) {
  var sum = 0;
  for (const item of items) { if (item.count > 0 && item.price) sum += item.price * item.count; }
  if (code === "WELCOME10") { sum = sum * 0.9; } else if (code) { throw new RangeError("Unknown code"); }
  const receipt = {label: "Total: " + sum.toFixed(2), url: "https://shop.example/api/cart", note: "Grüße 😀"};
  return receipt;
}
function hash(text) {
  var h = 0x811c9dc5; var n = text.length; out("hashing", n);
  for (var i = 0; i < n; i++) { h = Math.imul(h ^ text.charCodeAt(i), 16777619); }
  h = h >>> 0; out("hashed"); return h.toString(16);
}
class Basket { constructor() { this.items = []; } add(price, count = 1) { this.items.push({price, count}); return this; } }
const basket = new Basket().add(2.5, 4).add(7);
out(total(basket.items, "WELCOME10"), hash(`basket of ${basket.items.length}`));
try { total([], "other"); } catch (error) { out(error.message); }
"""
STRINGS = [
    "WELCOME10",
    "Unknown code",
    "Total: ",
    "https://shop.example/api/cart",
    "Grüße 😀",
    "hashing",
    ".charCodeAt(",
]
SOURCES = {
    "main.js": "import {load} from './api.js'; const sum = require('./sum.js'); import('./lazy.js'); window.go = id => load(sum(id, 1));",
    "api.js": "const KEY = 'session-key'; export const load = id => fetch(`/api/items/${id}`, {method: 'POST', body: localStorage.getItem(KEY)});",
    "sum.js": "module.exports = function (a, b) { return a + b; };",
    "lazy.js": "export default () => new WebSocket('wss://shop.example/feed');",
}
PROTO = """syntax = "proto3"; package shop;
message Order { string sku = 1; int64 count = 2; double price = 3; repeated Line lines = 4; message Line { string note = 1; sint32 delta = 2; } }"""


def node(folder, code, given=None):
    done = subprocess.run(
        [
            "node",
            "--input-type=commonjs",
            "-e",
            f"const given = JSON.parse(require('fs').readFileSync(0, 'utf8')); {code}",
        ],
        cwd=folder,
        input=json.dumps(given),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def obfuscate(folder, code, preset, seeds, package="javascript-obfuscator", **options):
    script = """const tool = require(given.package), base = tool.getOptionsByPreset(given.preset);
        process.stdout.write(JSON.stringify(given.seeds.map(seed => tool.obfuscate(given.code, {...base, ...given.options, seed}).getObfuscatedCode())))"""
    output = node(
        folder,
        script,
        {"code": code, "preset": preset, "seeds": list(seeds), "package": package, "options": options},
    )
    return json.loads(output[output.index('["') :])


@pytest.mark.parametrize(
    ("package", "preset", "options"),
    [
        ("javascript-obfuscator", "default", {}),
        ("javascript-obfuscator", "medium-obfuscation", {}),
        (
            "javascript-obfuscator",
            "medium-obfuscation",
            {
                "stringArrayEncoding": ["rc4", "base64", "none"],
                "stringArrayCallsTransform": True,
                "stringArrayCallsTransformThreshold": 1,
            },
        ),
        (
            "javascript-obfuscator",
            "medium-obfuscation",
            {"identifierNamesGenerator": "mangled", "simplify": False, "deadCodeInjection": False},
        ),
        ("javascript-obfuscator-4", "default", {}),
        ("javascript-obfuscator-4", "medium-obfuscation", {}),
    ],
)
def test_obfuscated_code_gets_its_strings_back_and_does_the_same(
    producers, run_scripts, package, preset, options
):
    obfuscated = obfuscate(producers, PROGRAM, preset, range(1, 5), package, **options)
    rewritten = [result("js", each, rewrite=True) for each in obfuscated]
    expected, *outputs = run_scripts([PROGRAM, *(each["code"] for each in rewritten)])
    assert len(expected) == 4 and outputs == [expected] * len(outputs)
    for original, found in zip(obfuscated, rewritten, strict=True):
        assert {each["what"] for each in found["left"]} <= {"formatting"}
        assert (
            all("checks this text" in each["why"] for each in found["left"])
            and found["code"].count("\n") > 30
        )
        assert [each for each in STRINGS if each not in found["code"]] == []
        assert "switch" not in found["code"] and "parseInt" not in found["code"]
        assert "rotated string array" in {
            each["sign"] for each in result("js", original, signs=True)["obfuscation"]
        }
    assert any("switches unflattened" in each["changes"] for each in rewritten) == (preset != "default")


@pytest.mark.parametrize("preset", ["default", "medium-obfuscation"])
def test_rewritten_code_gives_the_same_results_in_chromium(agent, producers, preset):
    plain = PROGRAM.replace("out(", "Array(")
    vectors = [[[{"price": 2.5, "count": 4}], code] for code in ("WELCOME10", None, "other")]
    for obfuscated in obfuscate(producers, plain, preset, [1, 2]):
        rewritten = result("js", obfuscated, rewrite=True)["code"]
        for other in (obfuscated, plain):
            reply = agent.analyze(
                kind="js", text=[rewritten, other], function="total", vectors=vectors, seconds=30
            )
            assert reply["result"]["same"] == 3 and "warnings" not in reply
        first, _, refused = reply["result"]["vectors"]
        assert (first["returned"]["label"], refused["threw"]) == ("Total: 9.00", "RangeError: Unknown code")


def test_dead_code_that_reuses_live_names_is_left_and_listed(producers, run_scripts):
    obfuscated = obfuscate(
        producers,
        PROGRAM,
        "medium-obfuscation",
        range(1, 5),
        identifierNamesGenerator="mangled",
        simplify=False,
    )
    rewritten = [result("js", each, rewrite=True) for each in obfuscated]
    expected, *outputs = run_scripts([PROGRAM, *(each["code"] for each in rewritten)])
    assert outputs == [expected] * len(outputs)
    assert "table of operators" in {left["what"] for each in rewritten for left in each["left"]}


@pytest.mark.parametrize("preset", [None, "default", "medium-obfuscation"])
def test_a_real_parser_still_parses_after_a_rewrite(producers, run_scripts, preset):
    source = node(
        producers,
        "process.stdout.write(require('esbuild').buildSync({stdin: {contents: 'globalThis.acorn = require(`acorn`)', resolveDir: '.'}, bundle: true, minify: true, write: false}).outputFiles[0].text)",
    )
    found = result("js", obfuscate(producers, source, preset, [1])[0] if preset else source, rewrite=True)
    use = f";out(JSON.stringify(acorn.parse({json.dumps(PROGRAM)}, {{ecmaVersion: 2022}})))"
    before, after = run_scripts([source + use, found["code"] + use])
    assert "WELCOME10" in before[0] and after == before
    assert "Unterminated string constant" in found["code"]
    assert not {"further changes", "string array", "encoded string"} & {
        each["what"] for each in found["left"]
    }
    assert found["code"].count("\n") > 1000 > source.count("\n")


@pytest.mark.parametrize("minify", [False, True])
@pytest.mark.parametrize("bundler", ["esbuild", "webpack"])
def test_bundles(producers, tmp_path, bundler, minify):
    for name, code in SOURCES.items():
        (tmp_path / name).write_text(code)
    builds = {
        "esbuild": "require('esbuild').buildSync({absWorkingDir: given.folder, entryPoints: ['main.js'], bundle: true, minify: given.minify, outdir: 'dist'})",
        "webpack": """require('webpack')({context: given.folder, entry: './main.js', mode: given.minify ? 'production' : 'development', devtool: false,
            output: {path: given.folder + '/dist'}}, (error, stats) => { if (error || stats.hasErrors()) throw error || stats.toString(); })""",
    }
    node(producers, builds[bundler], {"folder": str(tmp_path), "minify": minify})
    outlines = [result("js", path.read_bytes()) for path in (tmp_path / "dist").glob("*.js")]
    endpoints, storage, modules = (
        [item for each in outlines for item in each.get(key, ())]
        for key in ("endpoints", "storage", "modules")
    )
    assert {(each.get("method"), each["url"].partition("$")[0]) for each in endpoints} == {
        ("POST", "/api/items/"),
        (None, "wss://shop.example/feed"),
    }
    assert [each["key"] for each in storage] == ["session-key"]
    assert {each["bundler"] for each in modules} == {bundler}
    if minify:
        # The other modules are merged into one scope.
        assert len(modules) == {"esbuild": 1, "webpack": 2}[bundler]
    else:
        assert {each["id"].removeprefix("./") for each in modules} >= SOURCES.keys() - {"main.js"}


def test_the_algorithms_of_a_crypto_library(producers):
    def signs(name):
        return {
            each["sign"]
            for each in result(
                "js", (producers / f"node_modules/crypto-js/{name}.js").read_bytes(), signs=True
            )["crypto"]
        }

    assert (
        "SHA-2" in signs("sha512")
        and "SHA-1" in signs("sha1")
        and "RC4" in signs("rc4")
        and "Blowfish" in signs("blowfish")
    )


def test_a_wasm_from_npm(producers):
    path = producers / "node_modules/source-map/lib/mappings.wasm"
    script = """const module = new WebAssembly.Module(require('fs').readFileSync(given));
        console.log(JSON.stringify([WebAssembly.Module.imports(module), WebAssembly.Module.exports(module)]))"""
    imports, exports = json.loads(node(producers, script, str(path)))
    found = result("wasm", path.read_bytes())
    assert found["valid"] and exports and any(".rs" in each["text"] for each in found["strings"])
    assert [{key: each[key] for key in ("module", "name", "kind")} for each in found["imports"]] == imports
    assert [{key: each[key] for key in ("name", "kind")} for each in found["exports"]] == exports


def compile_proto(folder, text):
    (folder / "api.proto").write_text(text)
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--descriptor_set_out=api.pb", "api.proto"],
        cwd=folder,
        check=True,
    )
    return (folder / "api.pb").read_bytes()


def record_connection(listener, port):
    """Relays one connection to `port`, and returns what the client and the server sent."""
    sent = [bytearray(), bytearray()]

    def pump(source, target, record):
        try:
            while data := source.recv(65536):
                record += data
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:
        back = threading.Thread(target=pump, args=(server, client, sent[1]))
        back.start()
        pump(client, server, sent[0])
        back.join()
    return [bytes(each) for each in sent]


def test_grpcio_traffic(grpc_tools, tmp_path):
    import grpc

    descriptor = compile_proto(tmp_path, PROTO)
    order = {
        "sku": "tea " * 200,
        "count": "3",
        "price": 4.5,
        "lines": [{"note": "a", "delta": -1}, {"note": "b", "delta": 2}],
    }
    message = findings("protobuf", json.dumps(order), descriptor=descriptor, build=True).product

    def repeat(request, context):
        yield from (request, request)
        context.abort(grpc.StatusCode.NOT_FOUND, "sold out é")

    with ThreadPoolExecutor(3) as pool, socket.create_server(("127.0.0.1", 0)) as listener:
        server = grpc.server(
            pool,
            [
                grpc.method_handlers_generic_handler(
                    "shop.Shop", {"Repeat": grpc.unary_stream_rpc_method_handler(repeat)}
                )
            ],
        )
        recording = pool.submit(record_connection, listener, server.add_insecure_port("127.0.0.1:0"))
        server.start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with (
            grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)], grpc.Compression.Gzip) as channel,
            pytest.raises(grpc.RpcError),
        ):
            list(channel.unary_stream("/shop.Shop/Repeat")(message))
        server.stop(None).wait()
        [request], [response] = (result("http2", each)["streams"] for each in recording.result())
    raw = {
        "1": order["sku"],
        "2": 3,
        "3": {"fixed64": "4616752568008179712", "double": 4.5},
        "4": [{"1": "a", "2": 1}, {"1": "b", "2": 4}],
    }
    assert request["headers"][":path"] == "/shop.Shop/Repeat"
    assert [(each["compressed"], each["data"]) for each in request["body"]["data"]["messages"]] == [
        (True, raw)
    ]
    assert [each["data"] for each in response["body"]["data"]["messages"]] == [raw, raw]
    assert response["grpc_status"] == {"code": 5, "name": "NOT_FOUND", "message": "sold out é"}
    assert result("protobuf", message, descriptor=descriptor)["messages"] == [order]
    inferred = compile_proto(tmp_path, result("protobuf", message, infer=True)["proto"])
    assert result("protobuf", message, descriptor=inferred)["messages"] == [
        {
            "field_1": order["sku"],
            "field_2": "3",
            "field_3": 4.5,
            "field_4": [{"field_1": "a", "field_2": "1"}, {"field_1": "b", "field_2": "4"}],
        }
    ]


def test_h2_traffic(grpc_tools):
    from h2.config import H2Configuration
    from h2.connection import H2Connection

    client, server = (H2Connection(H2Configuration(client_side=each)) for each in (True, False))
    request = [
        (":method", "GET"),
        (":scheme", "https"),
        (":authority", "a"),
        (":path", "/"),
        ("x-long", "\x7e" * 30_000),
    ]
    client.initiate_connection()
    client.increment_flow_control_window(5000)
    client.send_headers(1, request, end_stream=True)
    server.initiate_connection()
    server.receive_data(sent := client.data_to_send())
    server.push_stream(1, 2, [*request[:3], (":path", "/pushed")])
    server.send_headers(1, [(":status", "103")])
    server.send_headers(1, [(":status", "200"), ("content-type", "application/json")])
    server.send_data(1, b"[1]", pad_length=7)
    server.send_headers(1, [("x-sum", "1")], end_stream=True)
    server.close_connection()
    found = result("http2", sent)
    settings = ";".join(f"{int(key)}:{value}" for key, value in client.local_settings.items())
    assert found["fingerprint"] == f"{settings}|5000|0|m,s,a,p" and found["streams"][0]["headers"] == dict(
        request
    )
    assert "CONTINUATION" in {each["type"] for each in found["frames"]}
    pushed, answer = result("http2", server.data_to_send())["streams"]
    assert (pushed["stream"], pushed["headers"][":path"]) == (2, "/pushed")
    assert (answer["earlier_headers"], answer["body"]["data"], answer["trailers"]) == (
        [{":status": "103"}],
        [1],
        {"x-sum": "1"},
    )


def test_openapi_from_a_real_servers_traffic(producers):
    script = """const tool = require('json-server'), posts = [1, 2].map(id => ({id, title: 'Tea', tags: id > 1 ? ['a'] : null}));
        const server = tool.create().use(tool.bodyParser).use(tool.router({posts, comments: [{id: 1, postId: 1, body: 'Yes'}]}))
            .listen(0, '127.0.0.1', () => console.log(server.address().port));"""
    calls = [
        ("GET", "/posts?_page=1&_limit=5", None),
        ("GET", "/posts/1", None),
        ("GET", "/posts/2?_embed=comments", None),
        ("GET", "/posts/9", None),
        ("GET", "/posts/1/comments", None),
        ("POST", "/posts", {"title": "Rye", "price": 1.5}),
        ("PATCH", "/posts/3", {"price": 2}),
        ("DELETE", "/posts/3", None),
    ]
    entries, opener = [], urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        ["node", "--input-type=commonjs", "-e", script], cwd=producers, stdout=subprocess.PIPE
    ) as server:
        try:
            origin = f"http://127.0.0.1:{int(server.stdout.readline())}"
            for method, path, body in calls:
                text = json.dumps(body) if body else ""
                try:
                    response = opener.open(
                        urllib.request.Request(
                            origin + path,
                            text.encode() or None,
                            {"Content-Type": "application/json"},
                            method=method,
                        )
                    )
                except urllib.error.HTTPError as error:
                    response = error
                entries.append(
                    {
                        "request": {
                            "method": method,
                            "url": origin + path,
                            "postData": {"mimeType": "application/json", "text": text},
                        },
                        "response": {
                            "status": response.status,
                            "content": {
                                "mimeType": response.headers["Content-Type"],
                                "text": response.read().decode(),
                            },
                        },
                    }
                )
        finally:
            server.terminate()
    document = json.loads(findings("api", json.dumps({"log": {"entries": entries}})).product)
    OpenAPIV31SpecValidator(document).validate()
    assert {path: sorted(item) for path, item in document["paths"].items()} == {
        "/posts": ["get", "post"],
        "/posts/{postId}": ["delete", "get", "patch"],
        "/posts/{postId}/comments": ["get"],
    }
    schema = document["paths"]["/posts/{postId}"]["get"]["responses"]["200"]["content"]["application/json"][
        "schema"
    ]
    jsonschema.validate(json.loads(entries[2]["response"]["content"]["text"]), schema)
    assert schema["required"] == ["id", "tags", "title"]
