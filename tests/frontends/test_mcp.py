import asyncio
import base64
import json
import re
import signal
import subprocess

import httpx2
import jsonschema
import pytest
from mcp import MCPError

from chrome_agent.commands.base.declaration import commands
from chrome_agent.frontends.mcp import tools
from tests.frontends.flow import FLOW, FORM
from tests.support.agent import EXECUTABLE, eventually
from tests.support.mcp import bearer, call, http_server, over_http, over_stdio
from tests.support.tiers import slow

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}


@pytest.fixture(scope="module")
def served(module_home):
    """A state folder whose browser the servers of these tests share, one after another."""
    return module_home


@pytest.fixture(scope="module")
def http_url(served):
    """It lingers on its pages, so they are its own."""
    with http_server(served, "--tools", "browser", "--page", "http") as url:
        yield url


@pytest.fixture(scope="module")
def piped(agent):
    """The flow's replies through the pipe."""
    agent.open(FORM)
    return [agent.send(name, **keys) for name, keys in FLOW]


async def reached(site, gate):
    await asyncio.to_thread(eventually, lambda: any(gate in each["path"] for each in site.seen))


@pytest.mark.parametrize("mode", [slow("legacy"), "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_everyday_loop(served, http_url, piped, site, transport, mode):
    url = site.origin + site.page(FORM)
    assert len({reply["verdict_reason"] for reply in piped}) >= 5

    async def same_verdicts(client):
        await call(client, "goto", url=url)
        assert re.search(r'\n n\d+ button "Works"', await call(client, "inspect"))
        assert re.search(r'uid=n\d+ button "Works"', await call(client, "inspect", format="full"))
        for (name, keys), reply in zip(FLOW, piped, strict=True):
            verdict = f"{reply['verdict']} ({reply['verdict_reason']}) next={reply['next']}"
            assert verdict in await call(client, name, **keys)

    async def failures_and_pictures(client):
        assert "error (not_found)" in await call(client, "click", selector="#none", fails=True)
        assert "`selector`" in await call(client, "click", selecter="#none", fails=True)
        with pytest.raises(MCPError, match="'click'") as unknown:
            await call(client, "clik")
        assert unknown.value.code == -32602
        assert "--tools pdf" in await call(client, "pdf", fails=True)
        assert "`cmd`" in await call(client, "text", cmd="pdf", fails=True)
        assert "\ufffd" in await call(client, "eval", expression="'\\ud800'")
        _, picture = (await client.call_tool("screenshot", {"format": "jpeg"})).content
        assert picture.mime_type == "image/jpeg" and base64.b64decode(picture.data).startswith(b"\xff\xd8")

    async def a_slow_page_holds_up_no_other_and_can_be_cancelled(client):
        gate, page = f"never-{transport}-{mode}", f"slow-{transport}"
        await call(client, "goto", url=url, page=page)
        slow = asyncio.create_task(
            call(client, "goto", url=f"{site.origin}/?hold={gate}", page=page, timeout=600)
        )
        await reached(site, gate)
        assert "Next" in await call(client, "text")
        assert not slow.done()
        slow.cancel()
        assert "Works" in await call(client, "text", page=page)

    async def main():
        connection = (
            over_http(served, http_url, mode=mode) if transport == "http" else over_stdio(served, mode=mode)
        )
        async with connection as client:
            await same_verdicts(client)
            await failures_and_pictures(client)
            await a_slow_page_holds_up_no_other_and_can_be_cancelled(client)

    asyncio.run(main())


def test_the_default_tools_are_few_and_annotated(home):
    async def listed():
        async with over_stdio(home) as client:
            return await client.list_tools()

    result = asyncio.run(listed())
    assert len(json.dumps(result.model_dump(mode="json", by_alias=True, exclude_none=True))) <= 16_000
    hints = {tool.name: tool.annotations for tool in result.tools}
    assert list(hints) == tools.DEFAULT_TOOLS
    assert hints["inspect"].read_only_hint and hints["text"].read_only_hint
    assert all(
        hints[name].destructive_hint and not hints[name].read_only_hint
        for name in ("click", "eval", "wait", "close")
    )
    assert not hints["goto"].read_only_hint and not hints["goto"].destructive_hint
    assert not home.path.joinpath("profiles").exists()


def test_every_command_can_be_a_tool_with_a_plain_schema():
    assert not [
        offer
        for offer in tools.select_tools(set(tools.tool_groups()) - {"cdp"})
        if "cdp" in offer.command.name
    ]
    described = {tool["name"]: tool for tool in tools.describe_tools(tools.select_tools(["all,cdp"]))}
    assert set(described) == set(commands())
    for tool in described.values():
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert tool["description"] and "$ref" not in json.dumps(tool)
    assert not any(described[name]["annotations"]["readOnlyHint"] for name in ("emulate", "frame", "console"))
    schema = described["fill_form"]["inputSchema"]
    jsonschema.validate({"pairs": [{"uid": "n1", "value": True}], "page": "a"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"pairs": [{"uid": 1, "value": "x"}]}, schema)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--tools", "automat"], "automate"),
        (["--port", "1"], "--http"),
        (["--allow-origin", "a/b"], "not an origin"),
    ],
)
@pytest.mark.no_browser
def test_a_bad_flag_stops_the_server_from_starting(home, flags, said):
    done = home.cli("mcp", *flags, input="")
    assert (done.returncode, done.stdout) == (1, "") and said in done.stderr


def test_long_output_is_cut_and_none_of_it_is_lost(served, http_url, site):
    lines = [f"Paragraph {n:04} of a page that goes on and on." for n in range(1200)]

    async def main():
        async with over_http(served, http_url) as client:
            await call(client, "goto", url=site.origin + site.page("".join(f"<p>{line}" for line in lines)))
            parts = [await call(client, "text")]
            while more := re.search(r'"more":"(\w+)"', parts[-1]):
                parts.append(await call(client, "text", more=more[1]))
            views = [await call(client, "inspect")]
            while more := re.search(r"offset\D+(\d+)", views[-1]):
                views.append(await call(client, "inspect", offset=int(more[1])))
            for pieces in (parts, views):
                assert len(pieces) > 2 and max(map(len, pieces)) <= 20_000
                assert re.findall(r"Paragraph \d+ [a-z ]+\.", "".join(pieces)) == lines
            await call(client, "text", more="unknown", fails=True)

    asyncio.run(main())


def test_a_client_has_no_cdp_and_keeps_to_its_folders_but_other_callers_do_not(served, site, tmp_path):
    work, secret = tmp_path / "work", tmp_path / "secret.html"
    work.mkdir()
    secret.write_text("<p>Hidden words")
    (work / "page.html").write_text(f"<p>Own words<iframe src={secret.as_uri()}></iframe>")
    version = {"method": "Browser.getVersion"}

    async def main():
        async with over_stdio(served, "--tools", "batch", cwd=work) as client:
            assert "denied" in await call(client, "cdp", **version, fails=True)
            assert "denied" in await call(client, "batch", commands=[{"cmd": "cdp", **version}], fails=True)
            assert "denied" in await call(client, "cdp_events", action="poll", fails=True)
            for url in (secret.as_uri(), "chrome://version"):
                assert "denied" in await call(client, "goto", url=url, fails=True)
            await call(client, "goto", url=(work / "page.html").as_uri())
            shown = await call(client, "inspect")
            assert "Own words" in shown and "Hidden words" not in shown
            assert "files-root" in await call(client, "screenshot", out="../a.png", fails=True)
            await call(client, "screenshot", out="a.png")
            await call(client, "screenshot", out=str(served.path / "tmp" / "a.png"))
        async with over_stdio(served, "--tools", "cdp", cwd=work) as client:
            assert "Chrome" in await call(client, "cdp", **version)

    asyncio.run(main())
    assert (work / "a.png").exists() and not (tmp_path / "a.png").exists()
    assert served.json("screenshot", "--out", tmp_path / "a.png")["ok"]


def test_http_checks_the_token_the_host_and_the_origin(home):
    with http_server(home, "--allow-host", "box.test") as url, httpx2.Client(trust_env=False) as http:

        def status(headers):
            return http.post(
                url, json=HELLO, headers={"Accept": "application/json, text/event-stream"} | headers
            ).status_code

        file, first = home.path / "mcp-token", bearer(home)
        assert url.startswith("http://127.0.0.1:") and file.stat().st_mode & 0o777 == 0o600
        assert status(first) == status(first | {"Host": "box.test:1"}) == 200
        assert status(first | {"Origin": url.removesuffix("/mcp")}) == 200
        assert (
            status({})
            == status({"Authorization": "Bearer wrong"})
            == status({"Authorization": "Bearer"})
            == 401
        )
        assert status(first | {"Host": "evil.test"}) == 421
        for origin in ("http://evil.test", "http://127.0.0.1:1", "null"):
            assert status(first | {"Origin": origin}) == status({"Origin": origin}) == 403

        assert home.json("mcp", "--renew-token") == {"ok": True, "path": str(file)}
        assert (status(first), status(bearer(home))) == (401, 200)
        file.chmod(0o644)
        assert status(bearer(home)) == 401
        assert "0600" in home.cli("mcp", "--http", "--port", "0").stderr


def test_each_http_session_has_its_own_frame(served, http_url, site):
    page = site.origin + site.page("<p>Outer</p><iframe srcdoc='<p>Inner'></iframe>")

    async def main():
        async with (
            over_http(served, http_url, mode="legacy") as one,
            over_http(served, http_url, mode="legacy") as other,
        ):
            await call(one, "goto", url=page)
            await call(one, "frame", target="iframe")
            assert "Inner" in await call(one, "text", selector="p")
            assert "Outer" in await call(other, "text", selector="p")

    asyncio.run(main())


@pytest.mark.parametrize(("ending", "code"), [("stdin", 0), ("interrupt", 130)])
@pytest.mark.slow
def test_the_server_ends_in_the_middle_of_a_call(served, site, ending, code):
    gate = f"unanswered-{ending}"
    arguments = {"url": f"{site.origin}/?hold={gate}", "timeout": 600}
    messages = [
        HELLO,
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {
            "jsonrpc": "2.0",
            "id": 2,
            "method": "tools/call",
            "params": {"name": "goto", "arguments": arguments},
        },
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([EXECUTABLE, "mcp"], env=served.env, text=True, **pipes) as server:
        try:
            print("not JSON", *map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            eventually(lambda: any(gate in each["path"] for each in site.seen), 60)
            if ending == "interrupt":
                server.send_signal(signal.SIGINT)
                server.wait(60)
            out, _ = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == code
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in out.splitlines())
    assert served.json("text")["ok"]
