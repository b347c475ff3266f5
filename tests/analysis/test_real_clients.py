"""Real client libraries and servers, with their traffic in Chromium."""

import json
import subprocess

import pytest

from tests.support.agent import verdict

pytestmark = pytest.mark.slow

# A service made of the well-known StringValue, so that nothing has to be generated.
SERVICE = """
const {create, createFileRegistry} = require('@bufbuild/protobuf'), wkt = require('@bufbuild/protobuf/wkt');
const text = {inputType: '.google.protobuf.StringValue', outputType: '.google.protobuf.StringValue'};
const Shop = createFileRegistry(create(wkt.FileDescriptorProtoSchema, {
  name: 'shop.proto', package: 'shop', syntax: 'proto3', dependency: ['google/protobuf/wrappers.proto'],
  service: [{name: 'Shop', method: [{name: 'Buy', ...text}, {name: 'Watch', ...text, serverStreaming: true}]}],
}), () => wkt.file_google_protobuf_wrappers).getService('shop.Shop');
"""
CLIENT = """
const transport = options => require('@connectrpc/connect-web').createGrpcWebTransport({baseUrl: location.origin, ...options});
const connect = options => require('@connectrpc/connect').createClient(Shop, transport(options));
const google = require('grpc-web'), {toBinary, fromBinary} = require('@bufbuild/protobuf');
const method = new google.MethodDescriptor('/shop.Shop/Buy', 'unary', Object, Object,
  value => toBinary(wkt.StringValueSchema, create(wkt.StringValueSchema, value)), bytes => fromBinary(wkt.StringValueSchema, bytes));
const withGoogle = format => value =>
  new google.GrpcWebClientBase({format}).unaryCall(location.origin + '/shop.Shop/Buy', {value}, {}, method);
const calls = {
  connect: value => connect().buy({value}),
  'connect-json': value => connect({useBinaryFormat: false}).buy({value}),
  'connect-stream': async value => { for await (const _ of connect().watch({value})); },
  google: withGoogle('binary'),
  'google-text': withGoogle('text'),
};
for (const button of document.querySelectorAll('button')) {
  button.onclick = () => calls[location.hash.slice(1)](button.id).catch(e => window.code = e.code).then(() => button.textContent = 'Next');
}
"""
SERVER = """
const {ConnectError, Code} = require('@connectrpc/connect'), http = require('http');
const check = value => { if (value !== 'tea') throw new ConnectError('sold out é', Code.NotFound); return {value: 'Sencha'}; };
const bundle = require('esbuild').buildSync({stdin: {contents: process.argv[1], resolveDir: '.'}, bundle: true, write: false});
const rpc = require('@connectrpc/connect-node').connectNodeAdapter({
  routes: router => router.service(Shop, {buy: ({value}) => check(value), async *watch({value}) { yield {value}; yield check(value); }}),
  fallback: (request, response) => response.setHeader('content-type', request.url == '/app.js' ? 'text/javascript' : 'text/html')
    .end(request.url == '/app.js' ? bundle.outputFiles[0].text : '<button id=tea>Tea</button><button id=rye>Rye</button><script src=/app.js></script>'),
});
// Connect's server lacks the text form, so it is translated, as Envoy would.
const server = http.createServer(async (request, response) => {
  if (!request.headers['content-type']?.includes('-text')) return rpc(request, response);
  const body = Buffer.from(await require('stream/consumers').text(request), 'base64');
  const answer = await fetch(`http://127.0.0.1:${server.address().port}${request.url}`, {method: 'POST', body, headers: {'content-type': 'application/grpc-web+proto'}});
  response.setHeader('content-type', 'application/grpc-web-text').end(Buffer.from(await answer.arrayBuffer()).toString('base64'));
}).listen(0, '127.0.0.1', () => console.log(server.address().port));
"""


@pytest.fixture(scope="module")
def shop(producers):
    command = ["node", "--input-type=commonjs", "-e", SERVICE + SERVER, SERVICE + CLIENT]
    with subprocess.Popen(command, cwd=producers, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.terminate()


@pytest.mark.parametrize("client", ["connect", "connect-json", "connect-stream", "google", "google-text"])
def test_grpc_web(agent, shop, client):
    agent.goto(url=f"{shop}/?{client}#{client}")
    assert verdict(agent.click(selector="#tea")) == ("changed", "tree_delta", "proceed")
    failed = agent.click(selector="#rye")
    assert verdict(failed) == ("changed", "request_failed", "confirm") and agent.js("code") == 5
    assert failed["requests"][0]["error"] == "gRPC status 5 NOT_FOUND: sold out é"
    good, bad = agent.network(filter="shop.Shop", decode=True)["requests"]
    assert "tea" in json.dumps(good["requestDecoded"]["data"]["messages"][0]["data"])
    assert "Sencha" in json.dumps(good["decoded"]["data"]["messages"][-1]["data"])
    assert bad["decoded"]["data"]["status"]["name"] == "NOT_FOUND"
