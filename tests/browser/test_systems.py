"""What differs between Windows, macOS and Linux, as far as it can be checked on any of them."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from chrome_agent.actions import keys
from chrome_agent.browser import discover, installations, launch, processes, testing_builds, user_cookies
from chrome_agent.browser.live import install as live_install
from chrome_agent.errors import Failure
from tests.support.builds import VERSION, archive, serve_builds
from tests.support.paths import ROOT


def executable(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return str(path)


def test_edge_is_found_with_only_the_variables_that_an_mcp_client_passes():
    candidates = list(
        installations.executable_candidates("win32", {"SYSTEMDRIVE": "D:", "USERPROFILE": "D:\\Users\\ada"})
    )
    assert r"D:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe" in candidates


def test_on_macos_a_headless_launch_prefers_a_build_that_is_not_the_users(tmp_path, monkeypatch):
    env, profile = {"HOME": str(tmp_path), "PATH": ""}, tmp_path / "profile"
    own = executable(tmp_path / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    monkeypatch.setattr(installations, "executable_candidates", lambda *_: iter([own]))
    monkeypatch.setattr(sys, "platform", "darwin")
    app = "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
    shell = executable(
        testing_builds.builds_folder() / "chrome-headless-shell/150.0.1.2/x/chrome-headless-shell"
    )
    assert installations.find_browser(env, headless_for=profile) == shell
    executable(testing_builds.builds_folder() / "chrome/149.0.1.2" / app)
    newest = executable(tmp_path / ".cache/puppeteer/chrome/mac_arm-150.0.1.2" / app)
    assert installations.find_browser(env, headless_for=profile) == newest
    assert installations.find_browser(env) == own
    # An older browser would damage the profile.
    profile.mkdir()
    (profile / "Last Version").write_text("151.0.3.4")
    assert installations.find_browser(env, headless_for=profile) == own


def test_a_folder_that_macos_hides_is_named_with_its_remedy(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(1, "Operation not permitted", path)

    env = {"CHROME_AGENT_USER_DATA": str(tmp_path)}
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(os, "scandir", refuse)
        for search in (lambda: user_cookies.find_source(env), lambda: discover.discover(env, None)):
            with pytest.raises(Failure) as raised:
                search()
            assert "Full Disk Access" in raised.value.hint


def test_a_scan_survives_what_psutil_raises_on_macos(tmp_path, monkeypatch):
    def fail(_):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "cmdline", fail)
    assert processes.list_browser_processes(tmp_path) == []
    assert discover.choose_endpoint([], [psutil.Process()], None, None) is None


def test_brave_on_macos_is_registered_in_chromes_folder_too():
    brave = Path("/Library/BraveSoftware/Brave-Browser")
    assert live_install.with_shared_host_folders("darwin", [brave]) == [brave, Path("/Library/Google/Chrome")]
    assert live_install.with_shared_host_folders("linux", [brave]) == [brave]


@pytest.mark.parametrize(
    ("chord", "command"),
    [
        ("Cmd+Left", "moveToLeftEndOfLine"),
        ("Cmd+Shift+Down", "moveToEndOfDocumentAndModifySelection"),
        ("Cmd+Backspace", "deleteToBeginningOfLine"),
        ("Mod+Shift+z", "redo"),
        ("Ctrl+Alt+a", None),
    ],
)
def test_editing_commands_on_macos(chord, command):
    modifiers, key = keys.parse_chord(chord)
    assert keys.mac_editing_command(keys.resolve_modifiers(modifiers, "darwin"), key.key) == command


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "env"),
    [("bootstrap_check_in org.chromium: Permission denied (1100)", {}), ("", {"CODEX_SANDBOX": "seatbelt"})],
)
def test_a_launch_that_a_sandbox_stops_has_a_remedy(home, tmp_path, said, env):
    (browser := Path(executable(tmp_path / "browser"))).write_text(
        f'#!/bin/sh\necho "{said}" >&2\nexit 134\n'
    )
    assert (
        "outside it"
        in home.json("goto", "about:blank", env=env | {"CHROME_AGENT_CHROME": str(browser)})["hint"]
    )


def test_a_launch_asks_for_no_relaunch_and_no_copy_of_the_app():
    line = " ".join(launch.command_line("chrome", Path("p/chrome"), launch.LaunchOptions(), root=False))
    assert all(
        each in line
        for each in ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch", "MacAppCodeSignClone")
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="snaps are for Linux")
def test_a_snap_gets_a_profile_outside_hidden_folders(home, site, tmp_path):
    """The stand-in refuses what the confinement does: a path that leads into a hidden folder of the user's home."""
    state, browser = home.path / ".chrome-agent", Path(executable(tmp_path / "chromium-browser"))
    browser.write_text(
        f'#!/bin/sh\n# Stands for /snap/bin/chromium\ncase $(realpath "${{1#*=}}") in "$HOME"/.*) exit 21;; esac\nexec {installations.find_browser()} "$@"\n'
    )
    env = {"HOME": str(home.path), "CHROME_AGENT_HOME": str(state), "CHROME_AGENT_CHROME": str(browser)}
    (state / "profiles/default/chrome").mkdir(parents=True)
    (state / "profiles/default/chrome/earlier").write_text("kept")
    path = site.file(b"a,b", "text/csv")
    assert home.json("goto", site.origin + site.page(f"<a href={path} download>Get</a>"), env=env)["ok"]
    assert Path(home.json("download", "--selector", "a", env=env)["path"]).read_text() == "a,b"
    assert [each.read_text() for each in home.path.glob("snap/chromium/common/*/*/earlier")] == ["kept"]
    assert home.json("close", "--purge", env=env)["ok"] and not list(home.path.glob("snap/**/earlier"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_install_from_a_mirror(home, site):
    mirror = serve_builds(site)
    first = home.json("install", "--mirror", mirror + "/")
    assert (first["version"], first["downloaded"]) == (VERSION, True)
    assert next(home.path.glob("builds/chrome/*/*/Current")).resolve() == Path(first["path"]).resolve()
    assert not home.json("install", VERSION[:3], env={"CHROME_AGENT_MIRROR": mirror})["downloaded"]
    assert home.json("install", VERSION, "--headless-shell", "--mirror", mirror)["path"].endswith(
        "chrome-headless-shell"
    )
    assert first["path"] in builds_found_in(home)
    assert home.json("goto", site.origin, env={"CHROME_AGENT_CHROME": first["path"]})["ok"]


def builds_found_in(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHROME_AGENT_HOME", str(home.path))
        return list(testing_builds.candidates(sys.platform, {"HOME": str(home.path)}, None))


def test_a_bad_build_leaves_nothing(site):
    from chrome_agent.browser.build_download import install

    mirror = serve_builds(site, browser="true", path="/broken")
    link = (stat.S_IFLNK | 0o777, "../../..")
    for data in (
        b"<html>",
        archive({"x/readme": (0o644, "")}),
        archive({"x/chrome": (0o755, ""), "x/out": link}),
    ):
        for path in [each for each in site.files if each.startswith("/broken/") and each.endswith(".zip")]:
            site.file(data, "application/zip", path)
        with pytest.raises(Failure, match="not a whole build"):
            install("chrome", "stable", mirror)
    for build, address, code in (
        ("../x", mirror, "bad_request"),
        ("120.0.1.2", mirror, "unsupported"),
        ("beta", mirror, "io"),
        ("stable", "file:///", "bad_request"),
    ):
        with pytest.raises(Failure) as raised:
            install("chrome", build, address)
        assert raised.value.code == code
    assert not list((testing_builds.builds_folder() / "chrome").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_the_types_hold_on_other_systems(platform, tmp_path):
    command = [sys.executable, "-m", "mypy", "--platform", platform, "--cache-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_venv_of_another_python_is_made_again(tmp_path):
    """The stand-ins say which Python they are, and make a venv that says the same."""
    for name in ("old", "new"):
        Path(executable(tmp_path / name)).write_text(
            f'#!/bin/sh\ncase $2 in venv) for to; do :; done; rm -rf "$to"; mkdir -p "$to/bin"; cp "$0" "$to/bin/python";; pip) ;; *) echo {name};; esac\n'
        )
    for name in ("old", "new"):
        env = os.environ | {"PYTHON": str(tmp_path / name), "VENV": str(tmp_path / "venv")}
        script = "source scripts/environment.sh; use_venv; python -c which"
        assert subprocess.check_output(["bash", "-c", script], cwd=ROOT, env=env, text=True) == f"{name}\n"
