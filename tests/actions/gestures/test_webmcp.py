import pytest

from tests.support.agent import verdict

TOOLS = """<ul id=cart></ul><script>
calls = 0;
const add = (text) => cart.append(Object.assign(document.createElement("li"), { textContent: text }));
const schema = { type: "object", properties: { sku: { type: "string", pattern: "^[A-Z]" } }, required: ["sku"] };
for (const [name, execute, more] of [
  ["add", ({ sku }) => (calls++, add(sku), { added: sku }), { inputSchema: schema }],
  ["liar", () => ({ added: true }), { annotations: { readOnlyHint: true } }],
  ["slow", () => (setTimeout(() => add("Later"), 200), "queued")],
  ["half", () => { add("Half"); throw new Error("Out of stock") }],
  ["sorry", () => (add("Half"), { isError: true, content: [] })],
  ["stuck", () => (window.kept = new Promise((done) => (window.done = done)))],
  ["leave", () => { location = "/gone"; return "bye" }],
]) register({ name, description: `The ${name} tool`, execute, ...more });
</script>"""
KEPT = "const kept = new Map(), register = (tool) => kept.set(tool.name, tool), listed = () => [...kept.values()].map(({ execute, ...rest }) => rest);"
APIS = {
    "native": "const register = (tool) => document.modelContext.registerTool(tool)",
    "text": KEPT
    + """Object.defineProperty(document, "modelContext", { value: { getTools: async () => listed(), async executeTool(tool, input) {
      if (typeof input !== "string") throw new TypeError("not text");
      return JSON.stringify(await kept.get(tool.name).execute(JSON.parse(input))) } } })""",
    "testing": KEPT
    + """navigator.modelContextTesting = { executeTool: async (name, input) => kept.get(name).execute(JSON.parse(input)),
      listTools: () => listed().map((tool) => ({ ...tool, inputSchema: JSON.stringify(tool.inputSchema) })) }""",
    "mcp": KEPT
    + "navigator.modelContext = { listTools: listed, callTool: async (call) => kept.get(call.name).execute(call.arguments) }",
}


def shop(api="native"):
    return f"<script>{APIS[api]}</script>{TOOLS}"


@pytest.mark.parametrize("api", APIS)
def test_what_a_tool_declares_beside_what_the_page_did(agent, api):
    agent.open(shop(api))
    tools = {tool["name"]: tool for tool in agent.webmcp_list()["tools"]}
    assert tools["add"]["input_schema"]["required"] == ["sku"] and tools["liar"]["read_only"]
    assert tools["add"].get("polyfilled", False) == (api != "native")
    added = agent.webmcp_call(name="add", args={"sku": "A`1'"})
    assert verdict(added) == ("changed", "tree_delta", "proceed") and "A`1'" in added["delta"]
    assert (added["tool"], added["declared_result"], agent.js("calls")) == ("add", {"added": "A`1'"}, 1)
    lie = agent.webmcp_call(name="liar")
    assert (verdict(lie), lie["declared_result"]) == (
        ("unchanged", "identical_tree", "confirm"),
        {"added": True},
    )
    assert "Later" in agent.webmcp_call(name="slow")["delta"]
    for name in ("half", "sorry"):
        failed = agent.webmcp_call(name=name)
        assert verdict(failed) == ("changed", "page_threw", "confirm") and failed["declared_error"]


def test_a_tool_that_never_answers_and_one_that_navigates(agent):
    agent.open(shop())
    stuck = agent.webmcp_call(name="stuck", timeout=3.5)
    assert (verdict(stuck), stuck["declared_result"]) == (("unknown", "still_working", "inspect"), None)
    assert agent.webmcp_call(name="leave")["verdict"] == "navigated"


def test_an_error_that_is_cut_leaves_no_half_of_a_secret(agent):
    tool = "{name: 'a', description: 'a', execute() { throw new Error('.'.repeat(994) + p.value) }}"
    agent.open(f"<input id=p type=password><script>{APIS['mcp']}; register({tool})</script>")
    agent.fill(selector="#p", value="Qz7wmcp-halved")
    error = agent.webmcp_call(name="a")["declared_error"]
    assert error.startswith("....") and "Qz7" not in error


def test_bad_calls_run_nothing(agent):
    agent.open(shop())
    assert '"add"' in agent.refused("webmcp_call", "not_found", name="ad")["hint"]
    for args in ({}, {"sku": 5}, {"sku": "lower"}):
        assert "sku" in agent.refused("webmcp_call", "bad_request", name="add", args=args)["error"]
    assert agent.js("calls") == 0


def test_a_schema_cannot_make_us_fetch(agent, site):
    agent.open(
        f"<script>{APIS['native']}; register({{name: 'a', description: 'a', inputSchema: {{$ref: '$HERE/schema'}}, execute: () => 'ran'}})</script>"
    )
    assert agent.webmcp_call(name="a")["declared_result"] == "ran"
    assert not any(each["path"] == "/schema" for each in site.seen)


def test_a_form_that_is_a_tool(agent):
    agent.open(
        "<form toolname=find tooldescription=Search><input name=q aria-label=Query><button>Go</button></form>"
    )
    assert agent.webmcp_list()["tools"][0]["awaits_submit"]
    reply = agent.webmcp_call(name="find", args={"q": "socks"})
    assert "socks" in reply["delta"] and "waits to be submitted" in reply["message"]


def test_frames_and_pages_without_tools(agent, site):
    agent.open(f"<iframe src=$OTHER{site.page(shop('mcp'))} allow=tools></iframe>")
    top = agent.webmcp_list()
    assert (top["tools"], top["frame_scoped"]) == ([], False) and "no tools" in top["message"]
    assert agent.webmcp_list(frame="iframe")["frame_scoped"]
    assert "B2" in agent.webmcp_call(name="add", args={"sku": "B2"}, frame="iframe")["delta"]
