"""The tests of commands and pages that use the shared `agent`, again through the relay."""

import inspect
from importlib import import_module

import pytest

from tests.support.agent import Home
from tests.support.live import UsersChrome

pytestmark = pytest.mark.slow

MODULES = (
    "commands.test_click",
    "commands.test_forms",
    "commands.test_look",
    "commands.test_navigate",
    "page.test_dialogs",
    "page.test_following",
)


@pytest.fixture(scope="module")
def agent(tmp_path_factory, site):
    home = Home(tmp_path_factory.mktemp("relayed"))
    chrome = UsersChrome(home, tmp_path_factory.mktemp("user"))
    yield home.pipe(site, "--connect", "live")
    home.close()
    chrome.quit()


for module in MODULES:
    for name, case in vars(import_module(f"tests.{module}")).items():
        if name.startswith("test_") and "agent" in inspect.signature(case).parameters:
            globals()[f"{module.partition('.')[2]}{name.removeprefix('test')}"] = case
