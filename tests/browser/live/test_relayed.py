"""The tests of commands and pages that use the shared `agent`, again through the relay."""

import inspect
from contextlib import closing
from importlib import import_module

import pytest

from tests.support.agent import Home
from tests.support.live import UsersChrome

pytestmark = [pytest.mark.slow, pytest.mark.browser]

MODULES = (
    "actions.gestures.test_click",
    "features.downloads.test_download",
    "actions.gestures.test_drag",
    "actions.widgets.test_forms",
    "commands.test_inspect",
    "commands.test_navigate",
    "screenshot.test_screenshot",
    "actions.gestures.test_scroll",
    "actions.widgets.test_select",
    "actions.widgets.test_upload",
    "page.test_dialogs",
    "page.test_frames",
    "page.test_popups",
    "actions.test_following",
)
# The limits in docs/live.md.
DIFFERENT = {
    "mailto:": "Chrome detaches extensions on such a link; test_live.py has what happens instead",
    "another_application": "the user's Chrome asks them whether to open it",
    "say_where_the_file_is_going": "a download that click starts stays in the user's folder",
}


@pytest.fixture(scope="module")
def agent(tmp_path_factory, site):
    home = Home(tmp_path_factory.mktemp("relayed"))
    with UsersChrome(home, tmp_path_factory.mktemp("user")), closing(home):
        yield home.pipe(site, "--connect", "live")


@pytest.fixture(autouse=True)
def _within_the_limits(request):
    for words, reason in DIFFERENT.items():
        if words in request.node.name:
            pytest.skip(reason)


for module in MODULES:
    for name, member in vars(import_module(f"tests.{module}")).items():
        if name.startswith("test_") and "agent" in inspect.signature(member).parameters:
            globals()[f"{module.rpartition('.')[2]}{name.removeprefix('test')}"] = member
        elif isinstance(member, type(agent)):
            globals()[name] = member
del member
