"""The pytest plugin, as installed, in a project of its own."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

PAGE = (
    "<button id=dead>Dead</button><input id=p type=password><p id=o></p>"
    "<button id=add onclick='o.append(`n=${localStorage.n=+(localStorage.n||0)+1}`)'>Add</button>"
)
TESTS = """
import pytest
from chrome_agent import ChromeAgentError

@pytest.fixture
def shop(chrome_page):
    chrome_page.goto(URL)
    return chrome_page

@pytest.mark.parametrize("turn", range(3))
def test_isolated(shop, turn):
    assert shop.click(selector="#add", expect={"text": "n=1"}, timeout=20).expected.held

def test_allowed(shop):
    with shop.allow("delivered_no_change"):
        assert shop.click(selector="#dead").verdict == "no_effect"
    with pytest.raises(ChromeAgentError, match="delivered_no_change"):
        shop.click(selector="#dead")

def test_doubt(shop):
    shop.fill("hunter2-secret", selector="#p")
    shop.click(selector="#dead")

def test_own_assertion(shop):
    assert shop.text().text == "<b>other</b>"
"""


def run_pytest(folder, *arguments, env=None):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=170)


@pytest.mark.browser
@pytest.mark.slow
def test_a_suite_under_xdist(home, site, tmp_path):
    (tmp_path / "test_shop.py").write_text(f"URL = {site.origin + site.page(PAGE)!r}\n{TESTS}")
    done = run_pytest(tmp_path, "-n2", "--junit-xml=junit.xml", "test_shop.py", env=home.env)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    failed = {case.get("name") for case in cases if case.find("failure") is not None}
    assert (failed, "2 failed, 4 passed" in done.stdout) == ({"test_doubt", "test_own_assertion"}, True), (
        done.stdout
    )
    assert "chrome_page.allow('delivered_no_change')" in done.stdout

    doubt, own = sorted((tmp_path / "chrome-agent-reports").iterdir())
    assert str(doubt) in done.stdout
    assert "Stopped at step 2" in doubt.read_text() and "data:image/jpeg" in doubt.read_text()
    assert "hunter2" not in doubt.read_text()
    assert "&lt;b&gt;other" in own.read_text()
    assert not list(home.path.glob("profiles/*/chrome"))


def test_a_run_that_does_not_use_it_loads_no_engine(tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    assert 'chrome_agent.frontends.pytest_plugin.hooks' in sys.modules\n"
        "    assert 'chrome_agent.engine' not in sys.modules\n"
    )
    done = run_pytest(tmp_path)
    assert done.returncode == 0, done.stdout
