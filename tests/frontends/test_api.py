"""The Python API, and `run`."""

import asyncio
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import chrome_agent
from chrome_agent import AsyncBrowser, Browser, ChromeAgentError
from chrome_agent.commands.base.declaration import commands
from tests.frontends.flow import FLOW, FORM
from tests.support.agent import eventually, verdict

PAGE = (
    "<title>Form</title><input aria-label=Code maxlength=3><button onclick='textContent = `Done`'>Go</button>"
)


@pytest.fixture
def url(shared_home, site, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(shared_home.path))
    return site.origin + site.page(PAGE)


def test_the_public_surface():
    assert chrome_agent.__all__ == ["AsyncBrowser", "Browser", "ChromeAgentError", "Reply"]
    assert all(hasattr(Browser, name) or hasattr(Browser, f"{name}_") for name in commands())


def test_replies_have_attributes_and_defaults(url, tmp_path):
    with Browser(page="api") as browser:
        assert browser.goto(url).landed.http_status == 200
        report = browser.fill("12345", name="Code", commit="none")
        assert (report.next, report.value.actual, report.focus.from_) == ("stop", "123", None)
        assert (report.dispatched, report.requests, report.late, report.landed) == (True, [], [], None)
        assert "requests" not in report and report["value"] == report.to_dict()["value"]
        assert browser.eval("args", args={"items": [1]}).result == {"items": [1]}
        assert Path(browser.screenshot(out=tmp_path / "a.png").path).exists()
        with pytest.raises(AttributeError):
            _ = report.verdikt
        browser.tabs("close")


def test_failures_carry_code_and_hint(url):
    with Browser(page="api") as browser:
        browser.goto(url)
        for call, code in (
            (lambda: browser.click(selector="#none"), "not_found"),
            (lambda: browser.click(selctor="a"), "bad_request"),
            (lambda: browser.eval("1", args=object()), "bad_request"),
            (lambda: browser.assert_("text", contains="Absent"), "assertion_failed"),
            (lambda: Browser(heded=True), "bad_request"),
            (lambda: Browser(chrome_arg=["lang=de"]), "bad_request"),
        ):
            with pytest.raises(ChromeAgentError) as caught:
                call()
            assert pickle.loads(pickle.dumps(caught.value)).code == code
            assert caught.value.hint in str(caught.value)
        with pytest.raises(TypeError):
            browser.goto(url, url=url)
        browser.tabs("close")


@pytest.mark.slow
def test_the_same_verdicts_as_the_pipe_and_the_cli(agent, shared_home, site, url):
    url = site.origin + site.page(FORM)
    agent.goto(url=url)
    piped = [verdict(agent.send(name, **keys)) for name, keys in FLOW]
    shared_home.cli("goto", url, "--page", "verbs")
    typed = [
        verdict(
            shared_home.json(name, *(f"--{key}={value}" for key, value in keys.items()), "--page", "verbs")
        )
        for name, keys in FLOW
    ]
    with Browser(page="api") as browser:
        browser.goto(url)
        called = [verdict(getattr(browser, name)(**keys)) for name, keys in FLOW]
        for name in ("verbs", "api"):
            browser.tabs("close", name)
    assert piped == typed == called and len(set(piped)) >= 5


def test_pages_run_concurrently(url, site):
    async def main():
        async with AsyncBrowser() as browser:
            slow = asyncio.create_task(browser.goto(f"{url}?hold=api", page="slow"))
            await browser.goto(url, page="fast")
            assert "Done" in (await browser.click(selector="button", page="fast")).delta and not slow.done()
            site.release("api")
            assert (await slow).title == "Form"
            for name in ("slow", "fast"):
                await browser.tabs("close", name)

    asyncio.run(main())


def test_an_ephemeral_browser_ends_with_the_block(home, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(home.path))
    with Browser(browser="brief", ephemeral=True) as browser:
        assert browser.eval("1").result == 1
    eventually(lambda: not home.processes())
    assert not (home.path / "profiles" / "brief").exists()


def test_a_type_checker_knows_the_methods_and_replies(tmp_path):
    (tmp_path / "use.py").write_text(
        "from chrome_agent import Browser\n"
        "report = Browser(headed=True).click('n1', timeout=2)\n"
        "text: str = report.requests[0].url\n"
        "report.verdikt\n"
        "Browser().goto(uri='x')\n"
    )
    root = Path(chrome_agent.__file__).parent.parent
    said = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "use.py"], cwd=root, capture_output=True, text=True
    ).stdout
    assert {line.split(":")[1] for line in said.splitlines() if "use.py" in line and ": error:" in line} == {
        "4",
        "5",
    }, said


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("print(browser.goto(args[0]).title, args[1:])", 0, "Form ['--loud']"),
        ("browser.goto(args[0])\nbrowser.assert_('text', contains='Absent')", 2, "flow.py:2"),
        ("browser.click(selector='#none')", 1, "not_found"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("raise SystemExit(7)", 7, ""),
    ],
)
def test_run(shared_home, url, tmp_path, script, code, said):
    (tmp_path / "flow.py").write_text(script)
    done = shared_home.cli("run", "flow.py", "--page", "script", url, "--", "--loud", cwd=tmp_path)
    assert done.returncode == code and said in done.stdout + done.stderr and "runpy" not in done.stderr
