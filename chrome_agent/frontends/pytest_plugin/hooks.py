"""The options and fixtures. pytest loads this in every run, so the engine is imported only when a test asks."""

import re
import uuid
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from chrome_agent.frontends.pytest_plugin.page import ChromePage

_PAGE = pytest.StashKey["ChromePage"]()
_REPORT_PROPERTY = "chrome_agent_report"
_MAX_NAME_CHARS = 120


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chrome-agent")
    group.addoption("--chrome-headed", action="store_true", help="Give each test's browser a window.")
    group.addoption(
        "--chrome-reports",
        metavar="FOLDER",
        default="chrome-agent-reports",
        help="Where a test that failed leaves its HTML report (default: %(default)s).",
    )


@pytest.fixture
def chrome_flags(pytestconfig: pytest.Config) -> dict[str, Any]:
    """The global flags of `chrome_page`, as for chrome_agent.Browser. Override it to set your own."""
    return {"headed": pytestconfig.getoption("chrome_headed")}


@pytest.fixture
def chrome_page(request: pytest.FixtureRequest, chrome_flags: dict[str, Any]) -> Iterator["ChromePage"]:
    """A page in a browser of this test's own, which raises on a failure or a doubtful verdict."""
    from chrome_agent.frontends.pytest_plugin.page import ChromePage

    own_browser: dict[str, Any] = {"browser": f"pytest-{uuid.uuid4().hex[:12]}", "ephemeral": True}
    with ChromePage(**(own_browser | chrome_flags)) as page:
        request.node.stash[_PAGE] = page
        yield page
        del request.node.stash[_PAGE]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    page = item.stash.get(_PAGE, None)
    if page is None or call.when == "teardown":
        return report
    path = _report_path(item)
    try:
        if report.failed:
            page.write_report(path, item.nodeid, call.excinfo.value if call.excinfo else None)
            report.sections.append(("chrome-agent report", str(path)))
            item.user_properties.append((_REPORT_PROPERTY, str(path)))
        else:
            # The report of an earlier run would say that the test still fails.
            path.unlink(missing_ok=True)
    except OSError as error:
        report.sections.append(("chrome-agent report", f"Not written: {error}"))
    return report


def _report_path(item: pytest.Item) -> Path:
    folder: Path = item.config.invocation_params.dir / item.config.getoption("chrome_reports")
    name = re.sub(r"[^A-Za-z0-9_]+", "-", item.nodeid).strip("-")[-_MAX_NAME_CHARS:]
    # Ids that differ only in punctuation must not share a file.
    return folder / f"{name}-{zlib.crc32(item.nodeid.encode(errors='replace')):08x}.html"
