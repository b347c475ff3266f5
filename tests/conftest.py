import os
import subprocess
import sys
from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.tiers"]

from tests.support.agent import Home  # noqa: E402
from tests.support.site import Site  # noqa: E402


@pytest.fixture(autouse=True)
def _never_the_real_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("shared"))
    yield home
    home.close()


@pytest.fixture(scope="session")
def _shared_pipe(shared_home, site):
    return shared_home.pipe(site)


@pytest.fixture(scope="module")
def agent(_shared_pipe):
    """One pipe and one browser for every test that leaves them as it found them.

    A tab behaves differently behind another, so each file starts with the default page in front.
    """
    _shared_pipe.goto(url="about:blank")
    for tab in _shared_pipe.tabs()["tabs"]:
        if tab.get("page") != "default":
            # Refused while another client holds it.
            _shared_pipe.send("tabs", action="close", tab=tab["id"])
    _shared_pipe.tabs(action="activate", tab="default")
    yield _shared_pipe
    # A page that was left with a timer or an animation would use a core during the files that follow.
    _shared_pipe.send("goto", url="about:blank")


@pytest.fixture
def untracked(shared_home, site):
    """A pipe to the shared browser, on a page that has no tracker."""
    with closing(shared_home.pipe(site, "--stealth", "--page", "untracked")) as pipe:
        yield pipe
        pipe.tabs(action="close")


@pytest.fixture
def home(tmp_path):
    """A state folder of the test's own; whatever runs on it is ended afterwards."""
    home = Home(tmp_path / "home")
    yield home
    home.close()


@pytest.fixture(scope="module")
def module_home(tmp_path_factory):
    """A state folder that the tests of one file share."""
    home = Home(tmp_path_factory.mktemp("module"))
    yield home
    home.close()


@pytest.fixture(scope="session")
def display():
    """An X display for headed browsers."""
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    read, write = os.pipe()
    server = subprocess.Popen(["Xvfb", "-displayfd", str(write), "-nolisten", "tcp"], pass_fds=[write])
    os.close(write)
    with open(read) as number:
        yield f":{number.readline().strip()}"
    server.terminate()
    server.wait()
