"""A browser that an earlier release launched, with its helper processes, after the package is replaced under them."""

import io
import json
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.support.agent import eventually
from tests.support.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.browser]

FIRST_RELEASE = "1461a463aa61dd86953404e2becc628f217b2aa9"
PAGE = "<button id=b onclick='textContent = `Clicked ${++window.n}`'>Start</button><script>n = 0</script>"


@pytest.fixture
def installed(tmp_path):
    """A folder that holds the first release's package."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE, "chrome_agent"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "site", filter="data")
    return tmp_path / "site"


def run(home, installed, *words):
    command = [sys.executable, "-m", "chrome_agent", "--json", *words]
    env = home.env | {"PYTHONPATH": str(installed)}
    return json.loads(subprocess.run(command, cwd=installed.parent, env=env, capture_output=True).stdout)


def upgrade(installed):
    shutil.rmtree(installed / "chrome_agent")
    shutil.copytree(ROOT / "chrome_agent", installed / "chrome_agent")


def test_it_is_used_and_closed(home, site, installed):
    assert run(home, installed, "--deny-origin", site.other, "goto", site.origin + site.page(PAGE))["ok"]
    assert run(home, installed, "record", "start")["ok"]
    uid = run(home, installed, "click", "--selector", "#b")["uid"]
    running = " ".join(" ".join(each.cmdline()) for each in home.processes())
    assert "keeper.py" in running and "policy.warden" in running and "fronts.resident" in running
    upgrade(installed)
    clicked = run(home, installed, "click", uid)
    assert clicked["next"] == "proceed" and "Clicked 2" in clicked["delta"]
    assert run(home, installed, "goto", site.other)["code"] == "denied"
    assert run(home, installed, "record", "stop")["clicks"] == 2
    assert run(home, installed, "close")["ok"]
    eventually(lambda: not home.processes())


def test_its_watchdog_still_ends_it_when_idle(home, site, installed):
    assert run(home, installed, "goto", site.origin + site.page(PAGE))["ok"]
    upgrade(installed)
    (home.path / "config.toml").write_text("idle_minutes = 0.01")
    eventually(lambda: not home.processes(), 60)
