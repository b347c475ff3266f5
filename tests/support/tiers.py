"""A pytest plugin that tells the tests that need a browser from the rest, and holds the rest to that."""

import os
import tempfile
from pathlib import Path

import pytest

# A test that uses one of these, itself or through another fixture, is marked `browser` unless it has `no_browser`.
BROWSER_FIXTURES = {"home", "module_home", "shared_home", "display"}
# An executable that stands in for the browser, and leaves a file beside itself when it is run.
_TRAP = pytest.StashKey[Path]()


def pytest_addoption(parser):
    parser.addoption("--private", action="store_true", help="never fall back to a debugging port")
    parser.addoption("--port", action="store_true", help="launch every browser with a debugging port")


def pytest_configure(config):
    if config.getoption("private") or config.getoption("port"):
        os.environ["CHROME_AGENT_PRIVATE"] = "0" if config.getoption("port") else "1"
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    trap = config.stash[_TRAP] = Path(folder.name) / "browser"
    trap.write_text('#!/bin/sh\n: > "$0.ran"\nexit 1\n')
    trap.chmod(0o755)


def pytest_itemcollected(item):
    if BROWSER_FIXTURES & set(item.fixturenames) and not item.get_closest_marker("no_browser"):
        item.add_marker(pytest.mark.browser)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    # A hook, because an autouse fixture would run after the test's module and session fixtures.
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("browser"):
            patch.setenv("CHROME_AGENT_CHROME", str(item.config.stash[_TRAP]))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    yield
    ran = item.config.stash[_TRAP].with_suffix(".ran")
    if ran.exists():
        ran.unlink()
        pytest.fail("This test tried to launch a browser. Give it @pytest.mark.browser.", pytrace=False)


def slow(*values):
    """A case of a parametrized test that is left to the slow tier."""
    return pytest.param(*values, marks=pytest.mark.slow)


def slow_except(cases, *kept):
    """All the cases, with only those in `kept` in the default tier."""
    assert all(each in cases for each in kept)
    return [each if each in kept else slow(each) for each in cases]
