import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chrome_agent.browser.live import install, native
from tests.support.agent import eventually
from tests.support.paths import SAMPLES


@pytest.fixture
def live(home, tmp_path):
    """The verb, for a user whose own folder is a temporary one."""
    env = {"HOME": str(tmp_path / "user"), "XDG_CONFIG_HOME": "", "CHROME_CONFIG_HOME": ""}

    def run(*words):
        return home.json("live", *words, env=env)

    run.usual = install.default_folders(sys.platform, env)
    return run


def test_it_registers_with_each_browser_that_the_user_has(live, tmp_path):
    assert live("install")["code"] == "not_found"
    assert "live install" in live("status")["hint"]
    for folder in live.usual[::3]:
        folder.mkdir(parents=True)
    reply = live("install")
    assert [Path(path).parents[1] for path in reply["manifests"]] == live.usual[::3]
    assert reply["extension"] in reply["hint"]
    manifest = json.loads(Path(reply["manifests"][0]).read_text())
    assert manifest["allowed_origins"] == [f"chrome-extension://{reply['extension_id']}/"]

    manifests = [*reply["manifests"], *live("install", "--user-data-dir", tmp_path / "odd")["manifests"]]
    assert live("status")["manifests"] == live("uninstall")["removed"] == manifests
    assert not any(Path(path).exists() for path in [*manifests, manifest["path"]])
    assert live("uninstall") == {"ok": True, "removed": []}


@pytest.mark.no_browser
def test_another_state_folders_registration_is_left(live, home, tmp_path):
    words = ("--user-data-dir", tmp_path / "chrome")
    (theirs,) = home.json("live", "install", *words, env={"CHROME_AGENT_HOME": str(tmp_path / "other")})[
        "manifests"
    ]
    assert live("uninstall", *words)["removed"] == [] and Path(theirs).exists()


@pytest.mark.no_browser
def test_the_list_of_installs_is_versioned(live, home, tmp_path):
    stored = home.path / "live/installs.json"
    stored.parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "live-installs-v1.json", stored)
    live("install", "--user-data-dir", tmp_path / "chrome")
    assert json.loads(stored.read_text())["user_data_dirs"] == [
        "/home/ada/work-chrome",
        str(tmp_path / "chrome"),
    ]
    for text, code in (('{"version": 2}', "unsupported"), ("{", "io")):
        stored.write_text(text)
        reply = live("install", "--user-data-dir", tmp_path / "chrome")
        assert (reply["code"], stored.read_text()) == (code, text) and str(stored) in reply["error"]


@pytest.mark.no_browser
def test_with_no_extension_nothing_is_launched(home):
    assert "live status" in home.json("--connect", "live", "inspect")["hint"]
    assert "--connect live" in home.json("--tab", "active", "inspect")["hint"]
    assert home.json("status")["browsers"] == []


def test_a_copied_profile_gets_a_socket_of_its_own(live, home, tmp_path):
    (manifest,) = live("install", "--user-data-dir", tmp_path / "chrome")["manifests"]
    launcher = json.loads(Path(manifest).read_text())["path"]
    hosts = [subprocess.Popen([launcher], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    ready = native.encode_frame({"ready": True})
    try:
        for host in hosts:
            host.stdin.write(native.encode_frame({"hello": "chrome-1a2b"}))
            host.stdin.flush()
            assert host.stdout.read(len(ready)) == ready
        assert {path.stem for path in home.path.glob("live/*.sock")} == {"chrome-1a2b", "chrome-1a2b-2"}
    finally:
        for host in hosts:
            host.communicate()
    eventually(lambda: not list(home.path.glob("live/*.sock")))
