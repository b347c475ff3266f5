from pathlib import Path

import pytest

from chrome_agent.browser import health
from tests.support.agent import eventually


def by_name(reply):
    assert all("remedy" in check for check in reply["checks"] if check["status"] != "ok")
    return {check["name"]: check for check in reply["checks"]}


def test_a_working_machine_is_healthy_and_left_as_it_was(home):
    reply = home.json("doctor")
    assert reply["healthy"] and "starts and answers" in by_name(reply)["browser"]["detail"]
    assert not list(home.path.glob("profiles/*"))
    eventually(lambda: not home.processes())


@pytest.mark.no_browser
def test_a_browser_that_does_not_start(home, tmp_path, site):
    fake = tmp_path / "chrome"
    fake.write_text("#!/bin/sh\n# exec /snap/bin/chromium\necho 'No usable sandbox!' >&2\nexit 1\n")
    fake.chmod(0o755)
    env = {"CHROME_AGENT_CHROME": str(fake), "HTTPS_PROXY": site.origin.replace("//", "//ada:hunter@2@")}
    checks = by_name(home.json("doctor", env=env))
    assert [checks[name]["status"] for name in ("browser", "confinement", "proxy")] == [
        "fail",
        "warn",
        "warn",
    ]
    done = home.cli("doctor", env=env)
    assert done.returncode == 1 and "user namespaces" in done.stdout and "hunter" not in done.stdout
    assert not list(home.path.glob("profiles/*"))


@pytest.mark.no_browser
def test_a_state_folder_or_config_that_cannot_be_used(home, tmp_path):
    (tmp_path / "file").touch()
    checks = by_name(home.json("doctor", env={"CHROME_AGENT_HOME": str(tmp_path / "file/home")}))
    assert checks["state folder"]["status"] == "fail"
    home.path.mkdir()
    home.path.chmod(0o755)
    (home.path / "config.toml").write_text("idle_minuts = 3")
    checks = by_name(home.json("doctor"))
    assert (checks["state folder"]["status"], checks["config"]["status"]) == ("warn", "fail")


def test_the_sandbox(tmp_path):
    def status(**facts):
        return health.check_sandbox(tmp_path, **{"root": False, "flags": (), "started": False} | facts).status

    assert [status(), status(started=True), status(root=True), status(flags=("--no-sandbox",))] == [
        "note",
        "ok",
        "warn",
        "warn",
    ]
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    assert status() == "warn"


@pytest.mark.parametrize(
    ("executable", "folder", "status"),
    [
        ("/snap/bin/chromium", ".chrome-agent", "ok"),
        ("/snap/bin/chromium", "/srv/state", "warn"),
        ("/snap/bin/chromium", "snap/chromium/common/chrome-agent", "ok"),
        ("/var/lib/flatpak/exports/bin/org.chromium.Chromium", ".chrome-agent", "warn"),
        ("/opt/none/chrome", ".chrome-agent", "ok"),
    ],
)
def test_confinement(executable, folder, status):
    assert health.check_confinement(executable, Path.home() / folder).status == status
